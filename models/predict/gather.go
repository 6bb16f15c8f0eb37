package predict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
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
	g := gatherer{Data: Data{network: labels.Settings{}}, onlyKernels: t.OnlyKernels, pools: map[pool]*table.Histogram{}}
	err := g.read(t)
	return g.Data, err
}

func (g *gatherer) read(t Tables) error {
	if t.Summaries != nil {
		if err := t.Summaries(g.addSummary); err != nil {
			return err
		}
	}
	if t.Models != nil {
		if err := t.Models(g.addModel); err != nil {
			return err
		}
	}
	if t.Topology != nil {
		g.Topology = t.Topology()
		if tree, isTree := topology.FromRows(g.Topology); isTree {
			g.tree = tree
		}
	}
	if t.Histograms == nil {
		return nil
	}
	err := t.Histograms(g.addHistogram)
	for _, p := range slices.SortedFunc(maps.Keys(g.pools), comparePools) {
		g.Messages = append(g.Messages, Messages{Histogram: *g.pools[p], Level: p.level})
	}
	return err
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
	case !g.onlyKernels && isCollective(s):
		g.network.Add(&s.Key)
		g.collectives = append(g.collectives, *s)
	case !g.onlyKernels && isEagerLimit(&g.previous, s):
		g.network.Add(&s.Key)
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
	if !models.IsOneWay(m) && m.Name != "bsp" && m.Name != loaded.UplinkModel {
		return nil
	}
	g.network.Add(&m.Key)
	if m.DstHost == "" || len(g.Models) < mostPairs {
		g.Models = append(g.Models, *m)
	}
	return nil
}

func (g *gatherer) addHistogram(h *table.Histogram) error {
	traits := ops.Of(h.Op)
	tellsOfMessages := !h.ProblemSize.Known && !traits.Probe && !traits.Averaged && !ops.IsRate(&h.Key) &&
		!ops.IsOfLoadModel(h.Op)
	if !traits.Compute && (g.onlyKernels || !tellsOfMessages) {
		return nil
	}
	across := schema.AcrossNights | schema.AcrossSources | schema.AcrossAttempts | schema.AcrossPairs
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

// BorrowKernels takes from other the kernels that d lacks, and reports whether there were any.
// Of several clusters or sets of labels it takes the one that goes with d's, and none if that is in doubt.
func (d *Data) BorrowKernels(other *Data) (borrowed bool) {
	machine, err := d.setting()
	if err != nil {
		return false
	}
	_, offered := other.settings()
	chosen, err := closestTo(machine, offered)
	if err != nil {
		return false
	}
	_, own := d.settings()
	filedUnder := machine // they become the machine's, whatever their runs were labelled
	if len(own) > 0 {
		filedUnder = preferNamed(own).Sorted()[0]
	}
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
		if !has[s.Variant] && isOf(&s.Key, &chosen) {
			s.Cluster, s.Labels = filedUnder.Cluster, filedUnder.Labels
			d.Kernels = append(d.Kernels, s)
			borrowed = true
		}
	}
	for _, h := range other.Messages {
		if !has[h.Variant] && isOf(&h.Key, &chosen) {
			h.Cluster, h.Labels = filedUnder.Cluster, filedUnder.Labels
			d.Messages = append(d.Messages, h)
		}
	}
	return borrowed
}
