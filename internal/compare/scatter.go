package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pongfit/pongfit/internal/stats"
)

// scatter is the variance of an estimate, and its degrees of freedom. Without any, nothing is known.
type scatter struct{ variance, dof float64 }

// half returns the half-width of the interval that misses the truth with a probability, or NaN.
func (s scatter) half(miss float64) float64 {
	if !(s.dof > 0) {
		return math.NaN()
	}
	return -distuv.StudentsT{Sigma: 1, Nu: s.dof}.Quantile(miss/2) * math.Sqrt(s.variance)
}

// sum returns the scatter of a sum of independent estimates, with Satterthwaite's degrees of freedom.
func sum(parts ...scatter) scatter {
	var variance, spread float64
	for _, part := range parts {
		variance += part.variance
		spread += part.variance * part.variance / part.dof
	}
	return scatter{variance, variance * variance / spread}
}

// leastVariance keeps equal times from giving an interval of no width: launches differ by at least 0.01%.
const leastVariance = 1e-8

// findScatter sets each point's scatter, and as how many independent tests the points count.
func (m *match) findScatter() {
	// A launch's level is what its sizes have in common; the rest of a residual is shape.
	type launchOf struct {
		side   int
		launch int32
	}
	sums, counts := map[launchOf]float64{}, map[launchOf]float64{}
	for _, p := range m.points {
		for _, u := range p.units {
			sums[launchOf{u.side, u.launch}] += u.residual
			counts[launchOf{u.side, u.launch}]++
		}
	}
	whole := m.variances(func(u unit) float64 { return u.residual })
	shape := m.variances(func(u unit) float64 {
		n := counts[launchOf{u.side, u.launch}]
		return (u.residual - sums[launchOf{u.side, u.launch}]/n) * math.Sqrt(n/max(n-1, 1))
	})

	var ownShares []float64
	for i := range m.points {
		p := &m.points[i]
		p.scatter, p.shapeScatter = p.scatterOf(whole[i]), p.scatterOf(shape[i])
		if p.scatter.dof > 0 {
			ownShares = append(ownShares, min(p.shapeScatter.variance/p.scatter.variance, 1))
		} else if m.pairing.byLaunch {
			p.scatter = p.scatterOfVisits()
			p.fromVisits = p.scatter.dof > 0
		}
	}
	// Sizes that move together are fewer tests than sizes: one if all is level, and each its own if all is shape.
	m.tests = float64(len(m.points))
	if ownShares != nil {
		share, _ := stats.MeanStddev(ownShares)
		m.tests = math.Pow(m.tests, math.Sqrt(share))
	}
}

// variances returns each point's variance between launches, by side; NaN where a side cannot show it.
//
// Among many sizes, a few launches agree at some by chance, the more often if they fall into two modes.
// So a size is given at least the median variance of its neighbourhood.
func (m *match) variances(residual func(unit) float64) [][2]float64 {
	const reach = 3
	own := make([][2]float64, len(m.points))
	for i, p := range m.points {
		var squares [2]float64
		for _, u := range p.units {
			squares[u.side] += math.Pow(residual(u), 2)
		}
		for side := range squares {
			dof := p.launches[side] - 1
			own[i][side] = squares[side]
			if p.strata > 1 {
				own[i][side], dof = squares[base]+squares[other], len(p.units)-p.strata-1
			}
			own[i][side] /= float64(dof)
			if dof == 0 {
				own[i][side] = math.NaN()
			}
		}
	}
	floored, tick := make([][2]float64, len(own)), m.tick()
	for i := range own {
		first := max(min(i-reach, len(own)-2*reach-1), 0)
		for side := range own[i] {
			var near []float64
			for _, neighbour := range own[first:min(first+2*reach+1, len(own))] {
				if !math.IsNaN(neighbour[side]) {
					near = append(near, neighbour[side])
				}
			}
			rounding := tick / 2 / math.Exp(m.points[i].logTime(side))
			floored[i][side] = max(own[i][side], stats.Median(near), rounding*rounding, leastVariance)
		}
	}
	return floored
}

// tick returns 10 ns if all times are multiples of it, as those printed in microseconds to two places are, or else 0.
func (m *match) tick() float64 {
	const tick = 1e-8
	for _, observations := range m.observations {
		for _, o := range observations {
			if math.Abs(math.Remainder(math.Exp(o.logTime), tick)) > tick/1000 {
				return 0
			}
		}
	}
	return tick
}

// scatterOf turns the variances between launches into the scatter of the ratio.
func (p *point) scatterOf(variances [2]float64) scatter {
	if p.strata > 1 {
		return scatter{variances[base] / p.weight, float64(len(p.units) - p.strata - 1)}
	}
	few, many := base, other
	if p.launches[few] > p.launches[many] {
		few, many = many, few
	}
	nFew, nMany := float64(p.launches[few]), float64(p.launches[many])
	switch {
	case nMany == 1:
		return scatter{}
	case nFew == 1:
		return scatter{variances[many] * (1 + 1/nMany), nMany - 1}
	case nFew == nMany || variances[few] > 2*variances[many]: // Welch's
		return sum(scatter{variances[few] / nFew, nFew - 1}, scatter{variances[many] / nMany, nMany - 1})
	}
	// A few launches may agree by chance, so they are taken to vary at least as much as the many.
	excess := max(variances[few]-variances[many], 0)
	return sum(scatter{variances[many] * (1/nFew + 1/nMany), nMany - 1}, scatter{excess / nFew, nFew - 1})
}

// scatterOfVisits is the scatter of sides that were measured in turns within one launch, from their summaries'
// intervals. Those do not say how many visits they had. Taking five is close to right for three to ten, since
// an error in the standard error and one in its degrees of freedom then cancel.
func (p *point) scatterOfVisits() scatter {
	const dof = 4
	var parts [2]scatter
	for side, observations := range p.observations {
		var half float64
		for _, o := range observations {
			half += float64(o.halfWidth) / float64(len(observations))
		}
		if math.IsNaN(half) {
			return scatter{}
		}
		parts[side] = scatter{max(math.Pow(half/stats.StudentT(0.95, dof), 2), leastVariance), dof}
	}
	return sum(parts[:]...)
}
