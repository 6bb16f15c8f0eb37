package health

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// Exhibit is where a finding can be seen. One of coverage has no layer and no switch.
type Exhibit struct {
	Layer  int    // its place in Picture.Layers, or -1
	Switch string // whose uplink has lost capacity

	IsOfLimit bool // the finding's expected value is an acceptance limit

	Pair   [2]int32 // the one whose numbers the finding quotes, as places in Picture.Hosts
	Faulty [2]int64 // the least and the largest size at fault

	// These are seconds by size. Beyond the first findings they are left out.
	Sizes   []int64
	Times   []float64
	Similar [3][]float64 // the 10th, 50th and 90th percentile of the unblamed pairs of its class
	Earlier [][]float64  // by night, for the same pair
}

// mostCurves is how many exhibits have curves.
const mostCurves = 200

// quotation is the measurement that a report quotes.
type quotation struct {
	pair   int32
	size   int64
	faulty [2]int64
}

// quote returns what to show of a cause. The sizes at fault are those of the bands in which it stands out.
func (a *attribution) quote(c *cause, pair int32, size int64) quotation {
	q := quotation{pair, size, [2]int64{size, size}}
	for _, r := range c.seenIn {
		if sizes := a.bands[r.band].sizes; sizes != nil {
			q.faulty = [2]int64{min(q.faulty[0], slices.Min(sizes)), max(q.faulty[1], slices.Max(sizes))}
		}
	}
	return q
}

func (p *Picture) addExhibits(v *Verdict) {
	for i := range v.Findings {
		e := Exhibit{Layer: -1, IsOfLimit: isOfLimit(&v.Findings[i])}
		if f := &v.Findings[i]; f.Metric == capacityMetric {
			e.Switch = switchOf(f)
		} else if r := v.reports[i]; r != nil {
			a, q := r.judged, r.quoted
			e.Layer = p.layerOf(a, q.size, f.Metric == tailMetric)
			e.Pair, e.Faulty = a.pairs[q.pair], [2]int64{max(q.faulty[0], 0), max(q.faulty[1], 0)}
			if i < mostCurves {
				a.addCurves(&e, q)
			}
		}
		p.Exhibits = append(p.Exhibits, e)
	}
}

func (a *attribution) addCurves(e *Exhibit, q quotation) {
	class := a.classes[a.usualPair(a.classes[q.pair], 0, q.size)]
	similar := upTo(len(a.pairs), func(p int32) bool { return a.classes[p] == class && !a.isBlamed[p] })
	if similar == nil {
		similar = upTo(len(a.pairs), func(p int32) bool { return a.classes[p] == class })
	}
	const enough = 1000
	stride := len(similar)/enough + 1
	e.Earlier = make([][]float64, len(a.history.nights))
	for _, size := range a.sweep.sizes {
		e.Sizes, e.Times = append(e.Sizes, max(size, 0)), append(e.Times, seconds(a.time(q.pair, size)))
		var times []float64
		for i := 0; i < len(similar); i += stride {
			times = appendKnown(times, a.time(similar[i], size))
		}
		slices.Sort(times)
		for i, share := range []float64{0.1, 0.5, 0.9} {
			time := math.NaN()
			if times != nil {
				time = stats.Quantile(times, share)
			}
			e.Similar[i] = append(e.Similar[i], time)
		}
		for night, old := range a.history.nights {
			e.Earlier[night] = append(e.Earlier[night], seconds(old.time(q.pair, size)))
		}
	}
}
