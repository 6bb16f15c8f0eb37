package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// Segment is the line time = Intercept + Slope·size, from a size up to the next segment's.
type Segment struct {
	From             int64   // bytes
	Intercept, Slope float64 // seconds, seconds per byte
}

// Curve is time by size: segments in order, the first from size 0.
type Curve []Segment

// At returns the segment that holds size.
func (c Curve) At(size int64) Segment {
	return c[max(sort.Search(len(c), func(i int) bool { return c[i].From > size })-1, 0)]
}

// Time returns the seconds that size bytes take.
func (c Curve) Time(size int64) float64 {
	s := c.At(size)
	return s.Intercept + s.Slope*float64(size)
}

// CurveOf returns a model's time by size.
func CurveOf(m *table.Model) (Curve, error) {
	k, err := kindNamed(m.Name)
	if err != nil {
		return nil, err
	}
	if k.curve == nil {
		return nil, fmt.Errorf("the %s model gives no time by size, and pongfit fit prints what it does give; "+
			"name a run of collect pingpong or stream too", m.Name)
	}
	if m.Status == table.Failed {
		return nil, fmt.Errorf("%s: %s was not fitted: %s", labels.Beside(m.Label(), m.Labels), m.Name, m.Warning)
	}
	c, err := k.curve(m)
	if err == nil && (len(c) == 0 || slices.ContainsFunc(c, func(s Segment) bool {
		return math.IsNaN(s.Intercept+s.Slope) || math.IsInf(s.Intercept+s.Slope, 0)
	})) {
		err = errors.New("a parameter is missing")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: the %s model is incomplete (%w); fit it again, or keep all of its rows", m.Label(), m.Name, err)
	}
	return c, nil
}

// IsOneWay reports whether a model gives the time of a lone message between two ranks.
func IsOneWay(m *table.Model) bool {
	return ops.Of(m.Op).LoneMessage || m.Metric == table.MetricOneWay && m.Concurrency.N <= 1
}

// lineCurve reads a model of intercepts and slopes.
func lineCurve(m *table.Model) (Curve, error) {
	return curveFrom(m, "intercept", "slope")
}

// curveFrom pairs two parameters that are given for the same ranges of sizes.
func curveFrom(m *table.Model, intercept, slope string) (Curve, error) {
	intercepts, slopes := paramsNamed(m, intercept), paramsNamed(m, slope)
	if len(intercepts) != len(slopes) {
		return nil, fmt.Errorf("%d rows of %s, %d of %s", len(intercepts), intercept, len(slopes), slope)
	}
	c := make(Curve, len(slopes))
	for i, p := range slopes {
		if p.SizeLo != intercepts[i].SizeLo || i > 0 && slopes[i-1].SizeHi != p.SizeLo {
			return nil, fmt.Errorf("its segments do not meet at %d bytes", p.SizeLo.N)
		}
		c[i] = Segment{p.SizeLo.N, intercepts[i].Value, p.Value}
	}
	if len(c) > 0 && (c[0].From != 0 || slopes[len(c)-1].SizeHi.Known) {
		return nil, errors.New("its segments must run from size 0, and the last must have no end")
	}
	return c, nil
}

// paramsNamed returns m's parameters of one name, by size.
func paramsNamed(m *table.Model, name string) []table.Param {
	var found []table.Param
	for _, p := range m.Params {
		if p.Name == name {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b table.Param) int { return cmp.Compare(a.SizeLo.N, b.SizeLo.N) })
	return found
}

// LeftOut reports, for each of the summaries that m was fitted to with options o, whether the fit set it aside.
func LeftOut(m *table.Model, summaries []table.Summary, o Options) []bool {
	points := pointsOf(summaries)
	var dropped []bool
	switch m.Name {
	case "classic":
		_, dropped = classicSegments(points, o)
	case "piecewise", "hockney":
		dropped = spikes(points)
	}
	out := make([]bool, len(summaries))
	for i, d := range dropped {
		out[points[i].index] = d
	}
	return out
}
