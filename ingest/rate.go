package ingest

import (
	"math"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// What programs mean by "MB".
const (
	megabyte = 1e6
	mebibyte = 1 << 20
)

// addRate hands on a mean rate as the time per message of one stream. Empty messages have no rate, and add nothing.
func (r *reader) addRate(key *table.Key, size int64, bytesPerSecond float64, n int64) {
	switch {
	case size == 0:
	case bytesPerSecond == 0:
		r.skip("the rate is printed as 0, which gives no time")
	case bytesPerSecond > 0 && !math.IsInf(bytesPerSecond, 0):
		r.add(key, table.Some(size), float64(size)/bytesPerSecond, table.Mean, n)
	default:
		r.skip("the rate is %v; it must be a positive number", bytesPerSecond)
	}
}

// sizeRange holds the sizes that agree with figures which a program has rounded.
type sizeRange struct{ lo, hi float64 }

// productRange returns the sizes that are a times b, where each may be off by its error.
func productRange(a, aError, b, bError float64) sizeRange {
	return sizeRange{max(a-aError, 0) * max(b-bError, 0), (a + aError) * (b + bError)}
}

// narrowed returns the sizes that are in both ranges, or s if there are none.
func (s sizeRange) narrowed(other sizeRange) sizeRange {
	both := sizeRange{max(s.lo, other.lo), min(s.hi, other.hi)}
	if math.Ceil(both.lo) <= both.hi {
		return both
	}
	return s
}

func (s sizeRange) has(size int64) bool { return s.lo <= float64(size) && float64(size) <= s.hi }

// roundest returns the size that a person would have chosen: the multiple of the highest power of two or of ten.
func (s sizeRange) roundest() (size int64, ok bool) {
	if !(s.lo > 0 && s.hi <= units.MaxSize) {
		return 0, false
	}
	bestStep := 0.0
	for _, base := range []float64{2, 10} {
		for step := 1.0; step <= s.hi; step *= base {
			multiple := math.Ceil(s.lo/step) * step
			if multiple <= s.hi && step > bestStep {
				size, bestStep = int64(multiple), step
			}
		}
	}
	return size, bestStep > 0
}
