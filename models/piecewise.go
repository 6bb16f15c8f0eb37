package models

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// maxSegments bounds a piecewise model.
const maxSegments = 16

// fitPiecewise fits lines between breakpoints of its own finding. It minimises
// relative error, since times span six orders of magnitude, and weighs far
// points down (Huber), so that a few slow sizes move neither lines nor breakpoints.
func fitPiecewise(m *table.Model, points []point, o Options) {
	fitSegments(m, points, o, maxSegments)
}

func fitSegments(m *table.Model, points []point, o Options, most int) {
	points = without(m, points, spikes(points))
	f := segmenter{most: most, minPoints: o.MinPoints}
	m.RelErr = crossValidate(points, f.fit)
	c := f.fit(points)
	f.addParams(m, c)
	judge(m, c, points, cmp.Or(o.MaxError, defaultMaxError))
}

// segmenter fits a curve, and keeps its working memory from one fit to the next.
type segmenter struct {
	most, minPoints int

	points    []point
	weights   []float64
	residuals []float64 // relative, signed
	noise     float64   // the relative error below which a fit is not worth improving
	starts    []int     // each segment's first point, then len(points)
	curve     Curve
	scratch   []float64
	splitter
}

// fit returns the curve of points, valid until the next call.
func (f *segmenter) fit(points []point) Curve {
	f.points = points
	f.weights, f.residuals = resize(f.weights, len(points)), resize(f.residuals, len(points))
	f.startWeights()
	f.starts = append(f.starts[:0], 0, len(points))
	if f.most > 1 {
		f.split()
	}
	for range 4 {
		f.fitLines()
		f.huber(1.5)
	}
	f.fitLines()
	for i := 1; i < len(f.curve); i++ {
		f.curve[i].From = breakpoint(points, f.starts[i], f.curve[i-1], f.curve[i])
	}
	return f.curve
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// startWeights takes the noise floor from the points' own intervals, and on
// dense data the first weights from a running median, which follows jumps but not spikes.
func (f *segmenter) startWeights() {
	const leastNoise, usualNoise, mostNoise = 0.001, 0.004, 0.01
	f.scratch = f.scratch[:0]
	for i, p := range f.points {
		f.weights[i] = 1
		if width := p.hi - p.lo; width >= 0 {
			f.scratch = append(f.scratch, width/4/p.time)
		}
	}
	f.noise = usualNoise
	if len(f.scratch) > 0 {
		f.noise = min(max(stats.MedianInPlace(f.scratch), leastNoise), mostNoise)
	}
	const reach = 3
	if len(f.points) < 100 {
		return
	}
	var window [2*reach + 1]float64
	for i, p := range f.points {
		k := min(reach, i, len(f.points)-1-i)
		for j, q := range f.points[i-k : i+k+1] {
			window[j] = q.time
		}
		slices.Sort(window[:2*k+1])
		f.residuals[i] = p.time/window[k] - 1
	}
	f.huber(3)
}

func (f *segmenter) fitLines() {
	f.curve = f.curve[:0]
	for i, first := range f.starts[:len(f.starts)-1] {
		end := f.starts[i+1]
		m := sumMoments(f.points[first:end], f.weights[first:end])
		s := m.segment()
		switch lo, hi := f.points[first].size, f.points[end-1].size; {
		case lo == hi && outgrowsLines(f.points, first):
			s = Segment{Intercept: m.y / m.x * envelope, Slope: m.y / m.x}
		case hi-lo < lo/50 && first > 0 && end < len(f.points):
			s = Segment{Intercept: m.y} // so narrow that its slope would be noise
		}
		for j, p := range f.points[first:end] {
			f.residuals[first+j] = 1 - (s.Intercept+s.Slope*float64(p.size))/p.time
		}
		f.curve = append(f.curve, s)
	}
}

// huber gives full weight to residuals within k median residuals, and to the rest in inverse proportion.
func (f *segmenter) huber(k float64) {
	// On dense data, an even sample of the residuals gives their scale as well as all do.
	f.scratch = f.scratch[:0]
	for i := 0; i < len(f.residuals); i += 1 + len(f.residuals)/512 {
		f.scratch = append(f.scratch, math.Abs(f.residuals[i]))
	}
	// Where each line has few points it passes close to them, and residuals understate the noise.
	n := float64(len(f.points))
	freedom := n / max(n-3*float64(len(f.curve)), 1)
	limit := k * max(stats.MedianInPlace(f.scratch)*freedom, f.noise)
	for i, r := range f.residuals {
		f.weights[i] = limit / max(math.Abs(r), limit)
	}
}

// breakpoint places a change of segment in the gap below point i: where the
// lines cross, if they do. A jump could lie anywhere in the gap, so it is put
// on the upper size if that is a power of two, as most limits are. Otherwise,
// and for the gradual change as a cache overflows, it is put halfway.
func breakpoint(points []point, i int, left, right Segment) int64 {
	below, above := points[i-1].size, points[i].size
	at := (right.Intercept - left.Intercept) / (left.Slope - right.Slope)
	if crosses := at > float64(below) && at < float64(above); !crosses {
		if gradual := above > 1<<18 && outgrowsLines(points, i); !gradual && bits.OnesCount64(uint64(above)) == 1 {
			return above
		}
		at = math.Sqrt(float64(below) * float64(above))
	}
	return min(max(int64(math.Ceil(at)), below+1), above)
}

// addParams writes the last fit into m. Intervals are for the lines given the breakpoints.
func (f *segmenter) addParams(m *table.Model, c Curve) {
	residuals := make([]residual, len(f.points))
	for i, p := range f.points {
		residuals[i] = residual{x: float64(p.size), scale: 1 / p.time, value: f.residuals[i]}
		if p.hi > p.lo && len(c) > 1 {
			const errorsWide = 7.5 // an interval in standard errors: 8.6 for three visits, and 6.4 for four
			residuals[i].least = (p.hi - p.lo) / errorsWide / p.time
		}
	}
	for i, first := range f.starts[:len(c)] {
		asHuber(residuals[first:f.starts[i+1]])
	}
	all := scatterOf(residuals, len(f.points)-3*len(c)+1)
	for i, first := range f.starts[:len(c)] {
		intercept, slope := lineScatter(residuals[first:f.starts[i+1]], all)
		addSegment(m, c, i, f.starts[i+1]-first, intercept, slope)
	}
}
