package stats

import (
	"math"
	"slices"
	"sync"
)

// networkSize is the most values that go through a sorting network. On so few noisy times,
// quicksort mostly waits for mispredicted branches, and a network has none.
const networkSize = 256

// networks has for each count the pairs of places to put in order, from Batcher's merge exchange.
var networks = func() (all [networkSize + 1]func() [][2]uint8) {
	for n := range all {
		all[n] = sync.OnceValue(func() (pairs [][2]uint8) {
			for p := 1; p < n; p *= 2 {
				for k := p; k >= 1; k /= 2 {
					for j := k % p; j+k < n; j += 2 * k {
						for i := j; i < min(j+k, n-k); i++ {
							if i/(2*p) == (i+k)/(2*p) {
								pairs = append(pairs, [2]uint8{uint8(i), uint8(i + k)})
							}
						}
					}
				}
			}
			return pairs
		})
	}
	return all
}()

// Sort sorts values, none of which is NaN.
func Sort(values []float64) {
	if len(values) > networkSize {
		slices.Sort(values)
		return
	}
	// As integers, with the bits below the sign flipped for negative ones, floats keep their order.
	flip := func(k int64) int64 { return k ^ int64(uint64(k>>63)>>1) }
	var keys [networkSize]int64
	for i, v := range values {
		keys[i] = flip(int64(math.Float64bits(v)))
	}
	for _, pair := range networks[len(values)]() {
		a, b := keys[pair[0]], keys[pair[1]]
		keys[pair[0]], keys[pair[1]] = min(a, b), max(a, b)
	}
	for i := range values {
		values[i] = math.Float64frombits(uint64(flip(keys[i])))
	}
}
