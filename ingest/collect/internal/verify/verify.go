// Package verify has what collectors need to tell a right result from a wrong one.
package verify

// Word returns what belongs at a place of a rank's memory in one step. It is never 0.
func Word(owner, place int64, step uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring places over all bits
	return ((uint64(owner)<<40^uint64(place))*golden + step<<1) | 1
}

// IsRounding reports whether a result's relative distance from the serial one is no more than rounding explains.
func IsRounding(relativeError float64) bool { return relativeError <= 1e-10 }
