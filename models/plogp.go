package models

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// plogpSeries is one size's summaries, by metric.
type plogpSeries map[string]*table.Summary

// fitPLogP makes a model of each variant of a subject's PLogP series.
func fitPLogP(subject []table.Summary, o Options) (fitted []table.Model) {
	for _, group := range stretches(subject, schema.AcrossMetrics|schema.AcrossMsgs) {
		if group.key.Op == table.OpPLogP {
			m := newModel(group.key)
			fitOnePLogP(&m, group.summaries, cmp.Or(o.Confidence, 0.95))
			fitted = append(fitted, m)
		}
	}
	return fitted
}

func fitOnePLogP(m *table.Model, summaries []table.Summary, level float64) {
	bySize := map[int64]plogpSeries{}
	m.NOutliers = table.Some(0)
	for i := range summaries {
		if s := &summaries[i]; s.SizeBytes.Known && s.N > 0 && !math.IsNaN(s.KeptMean) {
			if bySize[s.SizeBytes.N] == nil {
				bySize[s.SizeBytes.N] = plogpSeries{}
			}
			bySize[s.SizeBytes.N][s.Metric] = s
			m.NOutliers.N += s.NOutliers
		}
	}
	all := len(bySize)
	maps.DeleteFunc(bySize, func(_ int64, s plogpSeries) bool {
		return s[table.MetricOS] == nil || s[table.MetricOR] == nil || s[table.MetricRTT] == nil
	})
	empty := bySize[0]
	if empty[table.MetricGap] == nil || len(bySize) < 2 {
		fail(m, "it needs os, or and rtt at size 0 and at one more, and the gap at size 0; measure with collect plogp")
		return
	}
	if all > len(bySize) {
		warn(m, "%d of %d sizes lack os, or or rtt, and are left out", all-len(bySize), all)
	}
	g0, rtt0 := empty[table.MetricGap].KeptMean, empty[table.MetricRTT].KeptMean
	p := plogp.Model{L: max(rtt0/2-g0, 0)}
	for _, size := range slices.Sorted(maps.Keys(bySize)) {
		p.Rows = append(p.Rows, bySize[size].row(size, g0-rtt0, level))
	}
	m.Params = p.Params()
	m.MinSize, m.MaxSize = table.Some(0), table.Some(p.Rows[len(p.Rows)-1].Size)
	for i := range m.Params {
		q := &m.Params[i]
		metric := map[string]string{"os": table.MetricOS, "or": table.MetricOR, "rtt": table.MetricRTT, "g": table.MetricGap}[q.Name]
		if s := bySize[q.SizeLo.N][metric]; s != nil {
			half := launchHalfWidth(s, level)
			q.CILo, q.CIHi, q.NPoints = max(q.Value-half, 0), q.Value+half, table.Some(s.N-s.NOutliers)
		}
	}
	m.RelErr = crossValidate(oneWayPoints(&p), func(train []point) Curve {
		var q plogp.Model
		for _, t := range train {
			q.Rows = append(q.Rows, p.Rows[t.index])
		}
		q.L = p.L
		return interpolate(&q)
	})
}

// row makes a size's row. Without a measured gap, g is its round trip plus offset: g(0) - RTT(0).
// A time too short for the clock may have a mean below zero, and is then zero.
func (s plogpSeries) row(size int64, offset, level float64) plogp.Row {
	r := plogp.NewRow(size)
	os, or, rtt := s[table.MetricOS], s[table.MetricOR], s[table.MetricRTT]
	g := rtt.KeptMean + offset
	if gap := s[table.MetricGap]; gap != nil {
		g = gap.KeptMean
	}
	if !rtt.MeasuredAt.IsZero() {
		r.Time = rtt.MeasuredAt.Unix()
	}
	for f, v := range [...]float64{
		plogp.RTT: rtt.KeptMean, plogp.RTTMin: rtt.KeptMin, plogp.G: g,
		plogp.OS: os.KeptMean, plogp.OSCnfInt: halfWidth(os, level), plogp.OSMin: os.KeptMin,
		plogp.OR: or.KeptMean, plogp.ORCnfInt: halfWidth(or, level), plogp.ORMin: or.KeptMin,
	} {
		r.Seconds[f] = max(v, 0)
	}
	return r
}

// halfWidth is that of the kept samples' mean: t(level, n-1)·s/√n. It is NaN for one sample.
func halfWidth(s *table.Summary, level float64) float64 {
	n := s.N - s.NOutliers
	return stats.StudentT(level, int(n)-1) * s.KeptStddev / math.Sqrt(float64(n))
}

// launchHalfWidth is that of an interval for the kept samples' mean which allows for visits: the summary's, brought
// to the level as if it had five visits, unless the samples' own is wider. It is NaN where the summary has none.
func launchHalfWidth(s *table.Summary, level float64) float64 {
	const dof = 4
	return max((s.CIHi-s.CILo)/2*stats.StudentT(level, dof)/stats.StudentT(0.95, dof), halfWidth(s, level))
}

// oneWayPoints returns L + g at the sizes where that is positive.
func oneWayPoints(p *plogp.Model) []point {
	var points []point
	for i, r := range p.Rows {
		if t := p.L + r.Seconds[plogp.G]; t > 0 {
			points = append(points, point{size: r.Size, time: t, lo: math.NaN(), hi: math.NaN(), notch: math.NaN(), index: i})
		}
	}
	return points
}

// interpolate returns L + g by size.
func interpolate(p *plogp.Model) Curve {
	var c Curve
	if first := p.Rows[0]; first.Size > 0 {
		c = Curve{{0, p.L + first.Seconds[plogp.G], 0}}
	}
	for i, r := range p.Rows {
		slope := p.Slope(plogp.G, i)
		if i+1 < len(p.Rows) && p.Rows[i+1].Size == r.Size+1 {
			slope = 0 // no size lies between
		}
		c = append(c, Segment{r.Size, p.L + r.Seconds[plogp.G] - slope*float64(r.Size), slope})
	}
	return c
}

func plogpCurve(m *table.Model) (Curve, error) {
	p, err := plogp.FromParams(m.Params)
	if err != nil {
		return nil, err
	}
	return interpolate(p), nil
}
