package health

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// Picture is the measurements behind a verdict, for drawing. Unknown values are NaN.
type Picture struct {
	Op, Metric, Variant string
	Hosts               []string
	Topology            []table.Membership

	Pairs   [][2]int32  // places in Hosts
	Classes []int       // by pair: its level in the tree
	Sizes   []int64     // those that most pairs have
	Times   [][]float32 // by size and pair: the logarithm of seconds

	// Metrics are latency and bandwidth, where they were measured.
	Metrics []Metric
	Nights  []string // the earlier ones and the one judged
}

// Metric is one way of being slow, as a time at one size.
type Metric struct {
	Name string
	Size int64
	// Now and Before are by pair: the logarithm of seconds tonight, and its median over earlier nights.
	Now, Before []float32
	// Nodes has by host the median seconds of its pairs, and Slowdowns their median ratio to their classes.
	Nodes, Slowdowns []float64
	// Trend has by night the median seconds of all pairs, and Trends the same for the pairs of the first findings.
	Trend  []float64
	Trends map[string][]float64
}

// Picture returns the measurements that were judged first: the ping-pongs, if there are any.
func (v *Verdict) Picture() *Picture {
	s := v.main
	p := &Picture{
		Op: s.sweep.op, Metric: s.sweep.metric, Variant: s.sweep.variant, Hosts: s.hosts, Topology: s.tree.Rows(v.Cluster, v.Night, false),
		Pairs: s.pairs, Classes: s.classes, Sizes: s.sweep.sizes(),
	}
	for _, size := range p.Sizes {
		column := s.sweep.bySize[size]
		p.Times = append(p.Times, append(column, slices.Repeat([]float32{unknown}, len(s.pairs)-len(column))...))
	}
	for _, old := range s.earlier {
		p.Nights = append(p.Nights, old.night.Name)
	}
	p.Nights = append(p.Nights, v.Night)
	for _, a := range []aspect{latency, bandwidth} {
		if s.bands[a] != nil {
			p.Metrics = append(p.Metrics, v.metric(a))
		}
	}
	return p
}

func (v *Verdict) metric(a aspect) Metric {
	s := v.main
	m := Metric{Name: a.String(), Size: s.bands[a][0], Now: slices.Clone(s.tonight[a]), Before: slices.Clone(s.baseline[a]), Trends: map[string][]float64{}}
	centre, w := s.centres[m.Size], s.view(a, false, s.tonight[a])
	for _, logs := range [][]float32{m.Now, m.Before} {
		for i := range logs {
			logs[i] += float32(centre)
		}
	}
	seconds := func(scores []float32, pairs []int32) float64 {
		return math.Exp(centre + stats.MedianInPlace(knownOf(scores, pairs)))
	}
	trend := func(pairs []int32) (all []float64) {
		for _, old := range s.earlier {
			all = append(all, seconds(old.scores[a], pairs))
		}
		return append(all, seconds(s.tonight[a], pairs))
	}
	for _, pairs := range s.ofHost {
		m.Nodes, m.Slowdowns = append(m.Nodes, seconds(s.tonight[a], pairs)), append(m.Slowdowns, math.Exp(w.effectOn(pairs).size))
	}
	m.Trend = trend(slices.Concat(w.byClass[1:]...))
	for name, pairs := range v.blamed {
		m.Trends[name] = trend(pairs)
	}
	return m
}
