package models

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pongfit/pongfit/table"
)

// The classic fitter gives the results of SimGrid's 2011 calibration method,
// from which SimGrid's default factors come. Whether a set of points passes is
// not monotone in its length, so each step below has to be exactly this one.

const (
	classicMaxError  = 0.15
	classicMinPoints = 30
	smallestNormal   = 0x1p-1022
)

// classicSet is points by size, in bytes and microseconds.
type classicSet struct {
	x, y  []float64
	index []int
}

func (s classicSet) slice(lo, hi int) classicSet {
	return classicSet{s.x[lo:hi], s.y[lo:hi], s.index[lo:hi]}
}

func (s classicSet) plus(o classicSet) classicSet {
	return classicSet{slices.Concat(s.x, o.x), slices.Concat(s.y, o.y), slices.Concat(s.index, o.index)}
}

func (s classicSet) minus(i int) classicSet {
	return classicSet{slices.Delete(s.x, i, i+1), slices.Delete(s.y, i, i+1), slices.Delete(s.index, i, i+1)}
}

// line is unweighted least squares, each coefficient then floored without refitting.
func (s classicSet) line() (intercept, slope float64) {
	if intercept = s.y[0]; len(s.x) > 1 {
		intercept, slope = stat.LinearRegression(s.x, s.y, nil, false)
	}
	return max(intercept, smallestNormal), max(slope, smallestNormal)
}

// worst returns the first point with the largest error under the set's own line, and that error.
func (s classicSet) worst() (at int, worst float64) {
	intercept, slope := s.line()
	for i, x := range s.x {
		predicted := intercept + slope*x
		if e := math.Abs(predicted-s.y[i]) / min(predicted, s.y[i]); e > worst {
			at, worst = i, e
		}
	}
	return at, worst
}

type classicFitter struct {
	maxError  float64
	minPoints int
}

func (f classicFitter) passes(s classicSet) bool {
	_, worst := s.worst()
	return worst <= f.maxError
}

// chunks cuts the points into stretches that each pass, by bisection.
func (f classicFitter) chunks(all classicSet) []classicSet {
	var chunks []classicSet
	for start := 0; start < len(all.x); {
		lo, hi := start, len(all.x)-1
		for hi-lo > 1 {
			if mid := (lo + hi) / 2; f.passes(all.slice(start, mid+1)) {
				lo = mid
			} else {
				hi = mid - 1
			}
		}
		if lo < hi && !f.passes(all.slice(start, hi+1)) {
			hi = lo
		}
		chunks, start = append(chunks, all.slice(start, hi+1)), hi+1
	}
	return chunks
}

// merge joins chunks into segments. A large chunk must fit as it is; a small
// one may join at the price of fewer deleted points than it brings.
func (f classicFitter) merge(chunks []classicSet) []classicSet {
	var segments []classicSet
	for i := 0; i < len(chunks); i++ {
		var set classicSet
		for j := i; j < len(chunks); j++ {
			trial, size := set.plus(chunks[j]), len(chunks[j].x)
			if size >= f.minPoints {
				if !f.passes(trial) {
					break
				}
				set, i = trial, j
				continue
			}
			for range size {
				at, worst := trial.worst()
				if worst <= f.maxError {
					set, i = trial, j
					break
				}
				trial = trial.minus(at)
			}
		}
		if len(set.x) >= f.minPoints {
			segments = append(segments, set)
		}
	}
	return segments
}

// classicSegments returns the segments, and marks the points that are in none.
func classicSegments(points []point, o Options) (segments []classicSet, dropped []bool) {
	var all classicSet
	for i, p := range points {
		all.x, all.y, all.index = append(all.x, float64(p.size)), append(all.y, p.time*1e6), append(all.index, i)
		dropped = append(dropped, true)
	}
	f := classicFitter{cmp.Or(o.MaxError, classicMaxError), cmp.Or(o.MinPoints, classicMinPoints)}
	segments = f.merge(f.chunks(all))
	for _, s := range segments {
		for _, i := range s.index {
			dropped[i] = false
		}
	}
	return segments, dropped
}

func classicCurve(segments []classicSet) Curve {
	// A floored coefficient stands for zero, and in seconds would be subnormal.
	seconds := func(us float64) float64 {
		if us == smallestNormal {
			return 0
		}
		return us / 1e6
	}
	var c Curve
	for i, s := range segments {
		intercept, slope := s.line()
		c = append(c, Segment{Intercept: seconds(intercept), Slope: seconds(slope)})
		if i > 0 {
			c[i].From = int64(s.x[0])
		}
	}
	return c
}

func fitClassic(m *table.Model, points []point, o Options) {
	segments, dropped := classicSegments(points, o)
	if len(segments) == 0 {
		fail(m, "no %d of the %d sizes lie within %g%% of one line; lower --min-points, raise --max-error, or use --model piecewise",
			cmp.Or(o.MinPoints, classicMinPoints), len(points), 100*cmp.Or(o.MaxError, classicMaxError))
		return
	}
	kept := without(m, points, dropped)
	c := classicCurve(segments)
	for i, s := range segments {
		var residuals []residual
		for j, x := range s.x {
			residuals = append(residuals, residual{x: x, scale: 1, value: s.y[j]/1e6 - c[i].Intercept - c[i].Slope*x})
		}
		intercept, slope := lineScatter(residuals, scatterOf(residuals, len(s.x)-2))
		addSegment(m, c, i, len(s.x), intercept, slope)
	}
	m.RelErr = crossValidate(points, func(train []point) Curve {
		segments, _ := classicSegments(train, o)
		return classicCurve(segments)
	})
	judge(m, c, points, defaultMaxError)
	if len(kept)*2 < len(points) {
		warn(m, "%d of %d sizes are in no segment", len(points)-len(kept), len(points))
	}
}
