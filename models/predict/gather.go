package predict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// Tables streams what was measured of a machine, in table order. A nil function stands for a table that is lacking.
type Tables struct {
	Summaries  func(each func(*table.Summary) error) error
	Models     func(each func(*table.Model) error) error
	Topology   func() []table.Membership // of the last night; it is called after Models
	Histograms func(each func(*table.Histogram) error) error

	OnlyKernels bool // pass the network's distributions over
}

// mostPairs bounds the pairs' models that are kept. They only stand in where there are no classes.
const mostPairs = 1000

// Gather reads the tables, and keeps what a prediction needs. With an error it returns what it has read so far.
func Gather(t Tables) (Data, error) {
	g := gatherer{onlyKernels: t.OnlyKernels, pools: map[pool]*table.Histogram{}}
	if t.Summaries != nil {
		if err := t.Summaries(g.addSummary); err != nil {
			return g.Data, err
		}
	}
	if t.Models != nil {
		if err := t.Models(g.addModel); err != nil {
			return g.Data, err
		}
	}
	if t.Topology != nil {
		g.Topology = t.Topology()
		if tree, isTree := topology.FromRows(g.Topology); isTree {
			g.tree = tree
		}
	}
	if t.Histograms == nil {
		return g.Data, nil
	}
	err := t.Histograms(g.addHistogram)
	for _, p := range slices.SortedFunc(maps.Keys(g.pools), comparePools) {
		g.Messages = append(g.Messages, Messages{Histogram: *g.pools[p], Level: p.level})
	}
	return g.Data, err
}

type gatherer struct {
	Data
	onlyKernels bool
	tree        *topology.Tree
	pools       map[pool]*table.Histogram
	previous    table.Summary
}

// pool is the histograms that are added up: those of one class of pair, over all launches unless they are a kernel's.
type pool struct {
	key   table.Key
	level int
}

func comparePools(a, b pool) int {
	return cmp.Or(schema.CompareKeys(&a.key, &b.key), a.level-b.level)
}

func (g *gatherer) addSummary(s *table.Summary) error {
	switch {
	case ops.Of(s.Op).Compute:
		g.Kernels = append(g.Kernels, *s)
	case isEagerLimit(&g.previous, s):
		var withoutTree *topology.Tree
		g.EagerLimits[min(withoutTree.LevelOf(s.SrcHost, s.DstHost), 1)] = float64(g.previous.SizeBytes.N)
	}
	g.previous = *s
	return nil
}

// isEagerLimit reports whether an unmatched send returned at one size, and timed out a byte above it.
func isEagerLimit(at, above *table.Summary) bool {
	return at.Metric == table.MetricUnmatchedSend && above.Metric == at.Metric &&
		at.N > 0 && above.N == 0 && above.SizeBytes.N == at.SizeBytes.N+1
}

func (g *gatherer) addModel(m *table.Model) error {
	if m.DstHost == "" || len(g.Models) < mostPairs {
		g.Models = append(g.Models, *m)
	}
	return nil
}

func (g *gatherer) addHistogram(h *table.Histogram) error {
	traits := ops.Of(h.Op)
	if !traits.Compute && (g.onlyKernels || h.ProblemSize.Known || traits.Probe || traits.Averaged) {
		return nil
	}
	across := schema.AcrossClusters | schema.AcrossNights | schema.AcrossSources | schema.AcrossAttempts |
		schema.AcrossPairs
	if !traits.Compute {
		across |= schema.AcrossRuns
	}
	p := pool{across.Of(&h.Key), g.tree.LevelOf(h.SrcHost, h.DstHost)}
	p.key.ProblemSize = table.Int{} // a kernel goes by its flops
	if g.pools[p] == nil {
		g.pools[p] = &table.Histogram{Key: p.key}
	}
	g.pools[p].Add(h)
	return nil
}

// IsSynthetic reports whether any of the models was fitted to invented samples.
func (d *Data) IsSynthetic() bool {
	return slices.ContainsFunc(d.Models, func(m table.Model) bool { return m.Source == "synth" })
}

// BorrowKernels takes from other the kernels that d lacks, and reports whether there were any.
func (d *Data) BorrowKernels(other *Data) (borrowed bool) {
	has := map[string]bool{}
	for _, s := range d.Kernels {
		has[s.Variant] = true
	}
	for _, h := range d.Messages {
		if ops.Of(h.Op).Compute {
			has[h.Variant] = true
		}
	}
	for _, s := range other.Kernels {
		if !has[s.Variant] {
			d.Kernels = append(d.Kernels, s)
			borrowed = true
		}
	}
	for _, h := range other.Messages {
		if !has[h.Variant] {
			d.Messages = append(d.Messages, h)
		}
	}
	return borrowed
}
