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

	// Only [Verdict.Exhibited] fills these in.
	Earlier  [][]float32 // as Times: the median over earlier nights; nil for a size that none of them has
	Layers   []Layer
	Exhibits []Exhibit // by finding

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

// Picture returns the measurements that were judged first: the ping-pongs, if there are any. They are those of the
// first launch and, where directions were measured apart, of each pair's slower one.
// A night without pairs has an empty one.
func (v *Verdict) Picture() *Picture {
	a := v.main
	if a == nil {
		return &Picture{}
	}
	p := &Picture{
		Op: a.sweep.op, Metric: a.sweep.metric, Variant: a.sweep.variant, Hosts: a.hosts,
		Topology: a.layout.tree.Rows(v.Cluster, v.Night, false),
	}
	shown := a.slowerDirections()
	for _, pair := range shown {
		p.Pairs, p.Classes = append(p.Pairs, undirected(a.pairs[pair])), append(p.Classes, a.layout.level(a.pairs[pair]))
	}
	for _, size := range a.sweep.sizes {
		p.Sizes, p.Times = append(p.Sizes, max(size, 0)), append(p.Times, a.logTimes(shown, size))
	}
	for _, old := range a.history.nights {
		p.Nights = append(p.Nights, old.Name)
	}
	p.Nights = append(p.Nights, v.Night)
	if smallest := a.sweep.sizes[0]; a.metricAt(smallest) == latencyMetric && !a.isRate() {
		p.Metrics = append(p.Metrics, v.metric(shown, 0, smallest))
	}
	if largest := slices.Max(a.sweep.sizes); a.metricAt(largest) == bandwidthMetric {
		p.Metrics = append(p.Metrics, v.metric(shown, a.timeBands()-1, largest))
	}
	return p
}

// Exhibited returns the Picture, with all that it takes to show each finding's evidence.
func (v *Verdict) Exhibited() *Picture {
	p := v.Picture()
	if a := v.main; a != nil {
		shown := a.slowerDirections()
		for _, size := range a.sweep.sizes {
			p.Earlier = append(p.Earlier, a.earlierLogTimes(shown, size))
		}
	}
	p.addLayers(v)
	p.addExhibits(v)
	p.addTrendAtFault(v)
	return p
}

// addTrendAtFault adds the metric of the first finding whose sizes at fault include neither of the usual two.
func (p *Picture) addTrendAtFault(v *Verdict) {
	for i, e := range p.Exhibits {
		isShown := func(m Metric) bool { return e.Faulty[0] <= m.Size && m.Size <= e.Faulty[1] }
		r := v.reports[i]
		if r == nil || r.judged != v.main || r.Metric == tailMetric || slices.ContainsFunc(p.Metrics, isShown) {
			continue
		}
		if at := slices.IndexFunc(v.main.bands,
			func(b band) bool { return slices.Contains(b.sizes, r.quoted.size) }); at >= 0 {
			p.Metrics = append(p.Metrics, v.metric(v.main.slowerDirections(), at, r.quoted.size))
			return
		}
	}
}

func (a *attribution) slowerDirections() []int32 {
	if !a.isDirected {
		return upTo(len(a.pairs), func(int32) bool { return true })
	}
	places := indexOf(a.pairs)
	return upTo(len(a.pairs), func(p int32) bool {
		back, isMeasured := places[[2]int32{a.pairs[p][1], a.pairs[p][0]}]
		if !isMeasured || back == p {
			return true
		}
		return a.sweep.isSlower(a.rows[p], a.rows[back]) || p < back && !a.sweep.isSlower(a.rows[back], a.rows[p])
	})
}

func (a *attribution) logTimes(pairs []int32, size int64) []float32 {
	logs := make([]float32, len(pairs))
	for i, p := range pairs {
		logs[i] = float32(math.Log(float64(a.time(p, size))))
	}
	return logs
}

func (v *Verdict) metric(shown []int32, band int, size int64) Metric {
	a := v.main
	m := Metric{Name: a.metricAt(size), Size: max(size, 0), Now: a.logTimes(shown, size), Trends: map[string][]float64{}}
	for i := 0; i < len(shown) && len(a.history.nights) > 0; i++ {
		m.Before = append(m.Before, m.Now[i]-a.byBand[band][shown[i]]+a.history.baseline[band][shown[i]])
	}
	median := func(pairs []int32, time func(int32, int64) float32) float64 {
		var times []float64
		for _, p := range pairs {
			times = appendKnown(times, time(p, size))
		}
		return seconds(float32(stats.MedianInPlace(times)))
	}
	trend := func(pairs []int32) (all []float64) {
		for _, old := range a.history.nights {
			all = append(all, median(pairs, old.time))
		}
		return append(all, median(pairs, a.time))
	}
	for _, pairs := range a.ofHost {
		m.Nodes = append(m.Nodes, median(pairs, a.time))
		m.Slowdowns = append(m.Slowdowns, math.Exp(a.excessOf(&cause{pairs: pairs}, a.views[band])))
	}
	m.Trend = trend(upTo(len(a.pairs), func(p int32) bool { return !a.isWithinNode(p) }))
	for name, pairs := range v.blamed {
		m.Trends[name] = trend(pairs)
	}
	return m
}
