package table

import (
	"math"
)

// BinsPerDoubling sets the one grid that all histograms are on, so that any two add up. It starts at 1 ns, and bin 0 takes all below.
const BinsPerDoubling = 32

// lastBin ends at 2⁶⁴ ns, and also takes whatever lies beyond.
const lastBin = 64 * BinsPerDoubling

// Bins is the number of bins on the grid.
const Bins = lastBin + 1

var edges = func() (e [lastBin + 2]float64) {
	e[0] = math.NaN()
	for i := range lastBin + 1 {
		e[i+1] = math.Ldexp(1e-9*math.Exp2(float64(i%BinsPerDoubling)/BinsPerDoubling), i/BinsPerDoubling)
	}
	return e
}()

// binsBelow counts the edges of a doubling that lie at or below each 256th of it. At most one more lies within that 256th.
var binsBelow = func() (counts [256]uint8) {
	for i := range counts {
		counts[i] = uint8(BinsPerDoubling*math.Log2(1+float64(i)/256)) + 1
	}
	return counts
}()

// Bin is a bin of the grid, and its count.
type Bin struct {
	Index int
	N     int64
}

// BinOf returns the index of the bin that holds a time.
func BinOf(seconds float64) int {
	if !(seconds >= edges[1]) {
		return 0
	}
	word := math.Float64bits(min(seconds, 1e30) * 1e9)
	i := min((int(word>>52)-1023)*BinsPerDoubling+int(binsBelow[uint8(word>>44)]), lastBin)
	var next int // without a branch, which noisy times would make unpredictable
	if seconds >= edges[i+1] {
		next = 1
	}
	i = min(i+next, lastBin)
	for seconds < edges[i] {
		i--
	}
	return i
}

// Lo returns the bin's least time; NaN for bin 0, which has none.
func (b Bin) Lo() float64 { return edges[b.Index] }

// Hi returns the time at which the next bin starts.
func (b Bin) Hi() float64 { return edges[b.Index+1] }

// At returns the time a share of the way through the bin. Bin 0 counts from 0.
func (b Bin) At(share float64) float64 {
	if b.Index == 0 {
		return share * b.Hi()
	}
	return b.Lo() + share*(b.Hi()-b.Lo())
}

// Histogram is the distribution of a series' valid samples, before any cleaning. It is stored as a row per bin.
type Histogram struct {
	Key
	Bins []Bin // those that are not empty, in order
}

// N returns the number of samples.
func (h *Histogram) N() (n int64) {
	for _, b := range h.Bins {
		n += b.N
	}
	return n
}

// Add adds another histogram's counts to h.
func (h *Histogram) Add(other *Histogram) {
	sum := make([]Bin, 0, len(h.Bins)+len(other.Bins))
	a, b := h.Bins, other.Bins
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Index < b[0].Index:
			sum, a = append(sum, a[0]), a[1:]
		case a[0].Index > b[0].Index:
			sum, b = append(sum, b[0]), b[1:]
		default:
			sum, a, b = append(sum, Bin{a[0].Index, a[0].N + b[0].N}), a[1:], b[1:]
		}
	}
	h.Bins = append(append(sum, a...), b...)
}

// Quantile interpolates between order statistics as a summary does, with each bin's samples spread evenly over it. It is NaN without samples.
func (h *Histogram) Quantile(q float64) float64 {
	order := func(k int64) float64 {
		for _, b := range h.Bins {
			if k < b.N {
				return b.At((float64(k) + 0.5) / float64(b.N))
			}
			k -= b.N
		}
		return math.NaN()
	}
	position := q * float64(h.N()-1)
	lo, hi := order(int64(position)), order(int64(math.Ceil(position)))
	return lo + (hi-lo)*(position-math.Floor(position))
}

// Mean returns the mean of the bins' middles.
func (h *Histogram) Mean() (mean float64) {
	for _, b := range h.Bins {
		mean += float64(b.N) * b.At(0.5)
	}
	return mean / float64(h.N())
}
