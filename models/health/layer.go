package health

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// Layer is one value for each pair of one launch, from which a map can be drawn.
type Layer struct {
	Op, Metric, Variant string
	Run                 string // named if the operation was measured in several launches
	Kind                string // latency, bandwidth or tail, as in a finding
	Size                int64
	IsDirected          bool // the first of a pair sends

	Pairs   [][2]int32 // places in Picture.Hosts
	Classes []int32    // by pair: those that are alike have the same number
	// Now and Before are by pair: the logarithm of seconds tonight, and of their median over earlier nights.
	// For a tail it is that of the 95th percentile over the median, and there is no Before.
	Now, Before []float32

	of *attribution
}

// addLayers adds the smallest and the largest size of each operation's first launch.
func (p *Picture) addLayers(v *Verdict) {
	for _, a := range v.judged {
		if !a.isFirstLaunch {
			continue
		}
		smallest, largest := a.sweep.sizes[0], slices.Max(a.sweep.sizes)
		if a.metricAt(smallest) == latencyMetric {
			p.layerOf(a, smallest, false)
		}
		if a.metricAt(largest) == bandwidthMetric {
			p.layerOf(a, largest, false)
		}
	}
}

// layerOf returns the place of a layer, which it adds if need be.
func (p *Picture) layerOf(a *attribution, size int64, isTail bool) int {
	l := Layer{
		Op: a.sweep.op, Metric: a.sweep.metric, Variant: a.sweep.variant, Kind: a.metricAt(size), Size: max(size, 0),
		IsDirected: a.isDirected, Pairs: a.pairs, Classes: a.classes, of: a,
	}
	if isTail {
		l.Kind, l.Size = tailMetric, 0
	}
	isSame := func(old Layer) bool { return old.of == a && old.Kind == l.Kind && old.Size == l.Size }
	if at := slices.IndexFunc(p.Layers, isSame); at >= 0 {
		return at
	}
	if len(a.sweep.launches) > 1 {
		l.Run = a.sweep.runs[a.row(0).run]
	}
	all := upTo(len(a.pairs), func(int32) bool { return true })
	if isTail {
		for _, pair := range all {
			typical := a.row(pair).typical
			l.Now = append(l.Now, float32(math.Log(float64(typical.p95/typical.median))))
		}
	} else {
		l.Now, l.Before = a.logTimes(all, size), a.earlierLogTimes(all, size)
	}
	p.Layers = append(p.Layers, l)
	return len(p.Layers) - 1
}

// earlierLogTimes returns the logarithm of each pair's median time on the earlier nights, or nil if none has one.
func (a *attribution) earlierLogTimes(pairs []int32, size int64) []float32 {
	if len(a.history.nights) == 0 {
		return nil
	}
	logs := make([]float32, len(pairs))
	var times []float64
	for i, p := range pairs {
		times = times[:0]
		for _, old := range a.history.nights {
			times = appendKnown(times, old.time(p, size))
		}
		logs[i] = float32(math.Log(stats.MedianInPlace(times)))
	}
	if !slices.ContainsFunc(logs, known) {
		return nil
	}
	return logs
}
