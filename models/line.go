package models

import (
	"math"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// envelope is the header that SimGrid adds to every message. Lines are fitted
// in size + envelope with both coefficients non-negative, so that SimGrid can
// reproduce each of them exactly.
const envelope = 16

// moments are the weighted means and centred sums of a set of points. Centred
// sums merge without the cancellation that sizes up to 10⁹ cause in raw ones.
type moments struct{ w, x, y, xx, xy, yy float64 }

// momentsOf returns the moments of one point whose relative error has the given weight.
func momentsOf(p point, weight float64) moments {
	return moments{w: weight / (p.time * p.time), x: float64(p.size + envelope), y: p.time}
}

func (m *moments) add(o *moments) {
	w := m.w + o.w
	share := o.w / w
	dx, dy, cross := o.x-m.x, o.y-m.y, m.w*share
	m.xx += o.xx + cross*dx*dx
	m.xy += o.xy + cross*dx*dy
	m.yy += o.yy + cross*dy*dy
	m.w, m.x, m.y = w, m.x+share*dx, m.y+share*dy
}

// line returns the least-squares line y = a + b·x with a, b ≥ 0, and its weighted squared error.
func (m *moments) line() (a, b, sse float64) {
	if m.xy <= 0 {
		return m.y, 0, m.yy
	}
	b = m.xy / m.xx
	if a = m.y - b*m.x; a >= 0 {
		return a, b, max(m.yy-b*m.xy, 0)
	}
	xy := m.xy + m.w*m.x*m.y
	b = xy / (m.xx + m.w*m.x*m.x)
	return 0, b, max(m.yy+m.w*m.y*m.y-b*xy, 0)
}

func (m *moments) sse() float64 {
	_, _, sse := m.line()
	return sse
}

func (m *moments) segment() Segment {
	a, b, _ := m.line()
	return Segment{Intercept: a + b*envelope, Slope: b}
}

func sumMoments(points []point, weights []float64) moments {
	var m moments
	for i, p := range points {
		one := momentsOf(p, weights[i])
		m.add(&one)
	}
	return m
}

// standardErrors returns those of a line's intercept and slope, for a variance of unit weight.
func (m *moments) standardErrors(variance, xOfIntercept float64) (intercept, slope float64) {
	dx := m.x - xOfIntercept
	return math.Sqrt(variance * (1/m.w + dx*dx/m.xx)), math.Sqrt(variance / m.xx)
}

// addSegment appends a segment's rows to m, with 95% intervals from standard errors on dof degrees of freedom.
func addSegment(m *table.Model, c Curve, i, nPoints int, interceptErr, slopeErr float64, dof int) {
	var hi table.Int
	if i+1 < len(c) {
		hi = table.Some(c[i+1].From)
	}
	for _, p := range []table.Param{
		estimate("intercept", "s", c[i].Intercept, interceptErr, dof), estimate("slope", "s/B", c[i].Slope, slopeErr, dof),
	} {
		p.SizeLo, p.SizeHi, p.NPoints = table.Some(c[i].From), hi, table.Some(nPoints)
		m.Params = append(m.Params, p)
	}
}

// estimate returns a parameter that cannot be negative, with its 95% interval where there is one.
func estimate(name, unit string, value, standardError float64, dof int) table.Param {
	half := stats.StudentT(0.95, dof) * standardError
	if math.IsInf(half, 0) {
		half = math.NaN()
	}
	return table.Param{Name: name, Unit: unit, Value: value, CILo: max(value-half, 0), CIHi: value + half}
}
