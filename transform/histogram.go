package transform

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Histogram counts a series' valid samples, outliers included. Times that are
// means or the like say nothing of a distribution; it counts those apart.
func Histogram(s *table.Series) (h table.Histogram, averaged int) {
	// A bit for each bin that is in use gives them in order without sorting.
	var counts [table.Bins]uint32
	var used [table.Bins/64 + 1]uint64
	bins := 0
	for i, t := range s.Times {
		switch {
		case !s.Valid(i):
		case s.StatAt(i) != table.Raw:
			averaged++
		default:
			bin := table.BinOf(t)
			counts[bin]++
			used[bin/64] |= 1 << (bin % 64)
		}
	}
	for _, word := range used {
		bins += bits.OnesCount64(word)
	}
	h.Key, h.Bins = s.Key, slices.Grow(h.Bins, bins)
	for i, word := range used {
		for ; word != 0; word &= word - 1 {
			bin := 64*i + bits.TrailingZeros64(word)
			h.Bins = append(h.Bins, table.Bin{Index: bin, N: int64(counts[bin])})
		}
	}
	return h, averaged
}

// binsOfSorted counts times that are in ascending order.
func binsOfSorted(times []float64) []table.Bin {
	const usualBins = 16
	bins := make([]table.Bin, 0, min(len(times), usualBins))
	for len(times) > 0 {
		bin := table.Bin{Index: table.BinOf(times[0])}
		n, end := 1, bin.Hi()
		for n < len(times) && (times[n] < end || bin.Index == table.Bins-1) {
			n++
		}
		bin.N = int64(n)
		bins, times = append(bins, bin), times[n:]
	}
	return bins
}

// Sum adds histograms up. What differs in anything but pair and night stays apart.
type Sum struct {
	Pairs  bool // across pairs and ranks. Pairs within a node keep its name, so that they never mix with the others.
	Nights bool // across nights and runs

	sums map[table.Key]*table.Histogram
}

// Add takes in a histogram.
func (s *Sum) Add(h *table.Histogram) {
	var across schema.Projection
	if s.Nights {
		across |= schema.AcrossNights | schema.AcrossRuns | schema.AcrossAttempts
	}
	if s.Pairs {
		across |= schema.AcrossPairs
	}
	key := across.Of(&h.Key)
	if h.SrcHost == h.DstHost {
		key.SrcHost, key.DstHost = h.SrcHost, h.DstHost
	}
	if s.sums == nil {
		s.sums = map[table.Key]*table.Histogram{}
	}
	if s.sums[key] == nil {
		s.sums[key] = &table.Histogram{Key: key}
	}
	s.sums[key].Add(h)
}

// Histograms returns the sums in table order.
func (s *Sum) Histograms() []*table.Histogram {
	return slices.SortedFunc(maps.Values(s.sums), func(a, b *table.Histogram) int { return schema.CompareKeys(&a.Key, &b.Key) })
}
