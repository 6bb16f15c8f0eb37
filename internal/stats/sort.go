package stats

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/segmentio/asm/qsort"
)

// shortList is the most values that go to qsort. It sorts noisy times in less than half the standard library's time,
// but nothing keeps it from taking quadratic time on a long list.
const shortList = 256

var sortKeys = sync.Pool{New: func() any { return new([8 * shortList]byte) }}

// Sort sorts values, none of which is NaN.
func Sort(values []float64) {
	if len(values) > shortList {
		slices.Sort(values)
		return
	}
	// The bits of floats without a sign are in the floats' own order.
	keys := sortKeys.Get().(*[8 * shortList]byte)
	defer sortKeys.Put(keys)
	for i, v := range values {
		if math.Signbit(v) {
			slices.Sort(values)
			return
		}
		binary.BigEndian.PutUint64(keys[8*i:], math.Float64bits(v))
	}
	qsort.Sort(keys[:8*len(values)], 8, nil)
	for i := range values {
		values[i] = math.Float64frombits(binary.BigEndian.Uint64(keys[8*i:]))
	}
}
