package transform

import (
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Histogram counts a series' valid samples, outliers included. Times that are
// means or the like say nothing of a distribution; it counts those apart.
func Histogram(s *table.Series) (h table.Histogram, averaged int) {
	indices := make([]uint16, 0, len(s.Times))
	for i, t := range s.Times {
		switch {
		case !s.Valid(i):
		case s.StatAt(i) != table.Raw:
			averaged++
		default:
			indices = append(indices, uint16(table.BinOf(t)))
		}
	}
	slices.Sort(indices)
	h.Key = s.Key
	for i, index := range indices {
		if i == 0 || index != indices[i-1] {
			h.Bins = append(h.Bins, table.Bin{Index: int(index)})
		}
		h.Bins[len(h.Bins)-1].N++
	}
	return h, averaged
}

// Sum adds histograms up. What differs in anything but pair and night stays apart.
type Sum struct {
	Pairs  bool // across pairs and ranks. Pairs within a node keep its name, so that they never mix with the others.
	Nights bool // across nights and runs

	sums map[table.Key]*table.Histogram
}

// Add takes in a histogram.
func (s *Sum) Add(h *table.Histogram) {
	key := h.Key
	if s.Nights {
		key.Night, key.RunID, key.Attempt = "", "", table.Int{}
	}
	if s.Pairs {
		if key.SrcRank, key.DstRank = (table.Int{}), (table.Int{}); key.SrcHost != key.DstHost {
			key.SrcHost, key.DstHost = "", ""
		}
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
