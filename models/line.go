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
	// Equal times can leave a slope of rounding error, which would read as an enormous bandwidth.
	const rounding = 1e-14
	a, b, _ := m.line()
	if b*m.x < rounding*m.y {
		b = 0
	}
	return Segment{Intercept: a + b*envelope, Slope: b}
}

func sumMoments(points []point, weights []float64) moments {
	var m moments
	if len(points) == 1 {
		return momentsOf(points[0], weights[0])
	}
	for i := range points {
		one := momentsOf(points[i], weights[i])
		m.w, m.x, m.y = m.w+one.w, m.x+one.w*one.x, m.y+one.w*one.y
	}
	m.x, m.y = m.x/m.w, m.y/m.w
	for i := range points {
		one := momentsOf(points[i], weights[i])
		dx, dy := one.x-m.x, one.y-m.y
		m.xx, m.xy, m.yy = m.xx+one.w*dx*dx, m.xy+one.w*dx*dy, m.yy+one.w*dy*dy
	}
	return m
}

// scatter is a variance, and the degrees of freedom that it rests on.
type scatter struct{ variance, dof float64 }

// residual is a point of a fitted line: its size, the factor that its error was scaled by, and that scaled error.
type residual struct {
	x, scale, value float64
	least           float64 // the scaled standard error that the point's own interval shows, or 0
}

// asHuber makes the errors of a Huber fit stand for those of least squares. It cuts the far ones, which hardly moved
// the line, and raises all a little, since weighing points down costs precision where the noise is normal.
func asHuber(residuals []residual) {
	const farQuartiles, cost = 3, 1.08
	var space [32]float64
	sizes := space[:0]
	for _, r := range residuals {
		sizes = append(sizes, math.Abs(r.value))
	}
	limit := farQuartiles * stats.Select(sizes, 3*len(sizes)/4)
	for i, r := range residuals {
		residuals[i].value = cost * min(math.Abs(r.value), limit)
	}
}

func scatterOf(residuals []residual, dof int) scatter {
	all := scatter{dof: float64(dof)}
	for _, r := range residuals {
		all.variance += r.value * r.value / all.dof
	}
	return all
}

// lineScatter returns the variances of a line's intercept and slope. Noise differs by size, so each comes from the
// errors of the points that decide it (the sandwich estimate, HC2, with Bell and McCaffrey's freedom to first order).
// Where those are few, the scatter of all the fit's points counts as up to two more. A segment may have
// been chosen because its points happen to lie in line, so their own intervals set a floor.
func lineScatter(residuals []residual, all scatter) (intercept, slope scatter) {
	var sum moments
	for _, r := range residuals {
		sum.add(&moments{w: r.scale * r.scale, x: r.x})
	}
	of := func(influence func(x float64) float64) scatter {
		var squares, spread, own, freedom, least float64
		for _, r := range residuals {
			effect, dx := influence(r.x)*r.scale, r.x-sum.x
			square := effect * effect
			free := max(1-r.scale*r.scale*(1/sum.w+dx*dx/sum.xx), 1e-9)
			squares, spread = squares+square, spread+square*square
			own, freedom = own+square*r.value*r.value/free, freedom+square*free
			least += square * r.least * r.least
		}
		dof := min(squares*freedom/spread, float64(len(residuals)-2))
		borrowed := min(all.dof, 2, max(4-dof, 0))
		if !(all.dof > 0) {
			return scatter{math.NaN(), 0}
		}
		// What is borrowed comes from other sizes, so it is trusted no further than six points would be.
		both := dof + borrowed
		bothDOF := both * both / (dof + borrowed*borrowed/min(all.dof, 6))
		return scatter{max((dof*own+borrowed*squares*all.variance)/both, least), min(bothDOF, all.dof)}
	}
	intercept = of(func(x float64) float64 { return 1/sum.w - sum.x*(x-sum.x)/sum.xx })
	slope = of(func(x float64) float64 { return (x - sum.x) / sum.xx })
	return intercept, slope
}

// estimate returns a parameter of this scatter.
func (s scatter) estimate(name, unit string, value float64) table.Param {
	if math.IsNaN(s.variance + s.dof) {
		return estimate(name, unit, value, 0, 0)
	}
	return estimate(name, unit, value, math.Sqrt(s.variance), int(math.Round(s.dof)))
}

// addSegment appends a segment's rows to m, with 95% intervals.
func addSegment(m *table.Model, c Curve, i, nPoints int, intercept, slope scatter) {
	var hi table.Int
	if i+1 < len(c) {
		hi = table.Some(c[i+1].From)
	}
	for _, p := range []table.Param{
		intercept.estimate("intercept", "s", c[i].Intercept), slope.estimate("slope", "s/B", c[i].Slope),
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
