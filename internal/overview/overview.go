// Package overview says how the times of many pairs are spread, size by size.
package overview

import (
	"slices"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// Overview takes summaries together across pairs, launches and nights, for a glance at many.
// Clusters, labels, operations and variants stay apart.
type Overview struct {
	rows  []*Spread
	byKey map[table.Key]*Spread
}

// Spread is one size's times over all pairs of a kind.
type Spread struct {
	// Key is blank in the columns that the row spans. For pairs, RunID says where they lie, such as "between nodes".
	Key   table.Key
	First table.Summary
	Count int // of summaries

	Fastest, Median, Slowest float64
	SlowestPair              string

	times []float64
}

// Add takes in a summary. Of a pair's attempts it should be given only the one that counts.
func (o *Overview) Add(s *table.Summary) {
	if ops.Of(s.Op).Probe || s.N == 0 {
		return
	}
	key := spreadKey(&s.Key)
	row := o.byKey[key]
	if row == nil {
		if o.byKey == nil {
			o.byKey = map[table.Key]*Spread{}
		}
		row = &Spread{Key: key, First: *s}
		o.byKey[key] = row
		o.rows = append(o.rows, row)
	}
	row.times = append(row.times, s.Time)
	if s.Time > row.Slowest {
		row.Slowest, row.SlowestPair = s.Time, s.Label()
	}
}

func spreadKey(k *table.Key) table.Key {
	across := schema.AcrossNights | schema.AcrossRuns
	if k.DstHost == "" && k.NProcs.Known {
		return across.Of(k)
	}
	across |= schema.AcrossLaunches | schema.AcrossPairs | schema.AcrossProblems
	if !ops.IsRate(k) { // a stream's rate depends on its window
		across |= schema.AcrossMsgs
	}
	if !ops.Of(k.Op).Loaded {
		across |= schema.AcrossLoads | schema.AcrossLayouts
	}
	key := across.Of(k)
	key.NProcs = table.Int{} // a pair's time does not depend on how many other ranks were launched
	switch k.SrcHost {
	case "":
		key.RunID = "unknown hosts"
	case k.DstHost:
		key.RunID = "within a node"
	default:
		key.RunID = "between nodes"
	}
	return key
}

// Rows returns the spreads, in the order in which their first summaries came.
func (o *Overview) Rows() []*Spread {
	for _, row := range o.rows {
		slices.Sort(row.times)
		row.Count, row.Fastest, row.Median = len(row.times), row.times[0], stats.Quantile(row.times, 0.5)
	}
	return o.rows
}
