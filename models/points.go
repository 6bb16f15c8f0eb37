package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// point is one size's cleaned time.
type point struct {
	size   int64
	time   float64
	lo, hi float64 // the time's interval, or NaN
	notch  float64 // the interval's half-width if the samples were independent, or NaN
	kept   int64   // samples behind it
	index  int     // of its summary
	held   bool    // a probe showed that it is the first size to wait for its receive
}

// pointsOf returns the summaries that have a size and a positive time, by size.
func pointsOf(summaries []table.Summary) []point {
	points := make([]point, 0, len(summaries))
	for i := range summaries {
		if s := &summaries[i]; s.SizeBytes.Known && s.Time > 0 && !math.IsInf(s.Time, 0) {
			points = append(points, point{s.SizeBytes.N, s.Time, s.CILo, s.CIHi, notch(s), s.N - s.NOutliers, i, false})
		}
	}
	return points
}

// notch is that of a box plot.
func notch(s *table.Summary) float64 {
	if s.N < 8 {
		return math.NaN()
	}
	return 1.57 * (s.P75 - s.P25) / math.Sqrt(float64(s.N))
}

// bySize makes a fitter of time against size into one of a subject: it is run
// on each stretch of summaries whose keys differ in size alone.
func bySize(fit func(m *table.Model, points []point, o Options)) func([]table.Summary, Options) []table.Model {
	return func(subject []table.Summary, o Options) []table.Model {
		var fitted []table.Model
		for _, s := range stretches(subject, schema.AcrossSizes) {
			if s.summaries[len(s.summaries)-1].SizeBytes.Known && isTimeBySize(&s.key) {
				m := newModel(s.key)
				points, limit := pointsOf(s.summaries), probedLimit(subject, s.key.Variant)
				for i := range points {
					points[i].held = limit.lo.Known && limit.hi == table.Some(points[i].size)
				}
				if describePoints(&m, s.summaries, points) {
					fit(&m, points, o)
				}
				fitted = append(fitted, m)
			}
		}
		return fitted
	}
}

// stretch is neighbouring summaries, and the part of the key that they share.
type stretch struct {
	key       table.Key
	summaries []table.Summary
}

// stretches cuts summaries where their keys differ in more than the size and some other columns.
func stretches(summaries []table.Summary, across schema.Projection) (all []stretch) {
	across |= schema.AcrossSizes
	for len(summaries) > 0 {
		key, n := across.Of(&summaries[0].Key), 1
		for n < len(summaries) &&
			(schema.SameButForSize(&summaries[n-1].Key, &summaries[n].Key) || across.Of(&summaries[n].Key) == key) {
			n++
		}
		all, summaries = append(all, stretch{key, summaries[:n]}), summaries[n:]
	}
	return all
}

// isTimeBySize reports whether a line in size is the model of what key measured.
func isTimeBySize(key *table.Key) bool {
	traits := ops.Of(key.Op)
	return !traits.Probe && !traits.OwnModel && !key.ProblemSize.Known &&
		key.Metric != table.MetricOS && (key.Metric != table.MetricRankTime || key.SrcHost == "")
}

// describePoints records what m is fitted to, and reports whether that is enough for a line.
func describePoints(m *table.Model, summaries []table.Summary, points []point) bool {
	m.NOutliers = table.Some(0)
	for i := range summaries {
		m.NOutliers.N += summaries[i].NOutliers
	}
	if len(points) == 0 {
		fail(m, "no size has a valid time; check the measurements")
		return false
	}
	m.MinSize, m.MaxSize = table.Some(points[0].size), table.Some(points[len(points)-1].size)
	if len(points) == 1 {
		fail(m, "only one size (%s) has a time, and a line needs two; measure more sizes", units.Size(points[0].size))
	}
	return len(points) > 1
}

// without returns the points not dropped, and counts the samples of the others as m's outliers.
func without(m *table.Model, points []point, dropped []bool) []point {
	rest := make([]point, 0, len(points))
	for i, p := range points {
		if dropped[i] {
			m.NOutliers.N += p.kept
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}

// spikes marks sizes that took over half as long again as the sizes on both
// sides. Noise only ever adds time, and no protocol is slow at one size alone.
func spikes(points []point) []bool {
	const factor = 1.5
	marked := make([]bool, len(points))
	for i := 1; i < len(points)-1; i++ {
		p := points[i]
		marked[i] = p.time > factor*max(points[i-1].time, points[i+1].time) &&
			!isSwitch(points, i) && !isSwitch(points, i+1)
	}
	return marked
}

// isSwitch reports whether a protocol switch was measured just below point i:
// the point before is one byte away, as only a bisection leaves it, and their
// times are apart by more than their noise and by more than 5%, or a probe found the eager limit there.
func isSwitch(points []point, i int) bool {
	if i < 1 || i >= len(points) {
		return false
	}
	a, b := points[i-1], points[i]
	dense := i > 3 && points[i-4].size == a.size-3 || i+3 < len(points) && points[i+3].size == b.size+3
	if b.size-a.size != 1 || a.size < 4 || dense {
		return false
	}
	// The bisection has confirmed the jump, so samples that lie apart will do where visits are too few to show it.
	isApart := a.hi < b.lo || b.hi < a.lo || math.Abs(a.time-b.time) > a.notch+b.notch
	return b.held || isApart && relativeJump(a, b) > 0.05
}

func relativeJump(a, b point) float64 { return math.Abs(b.time-a.time) / min(a.time, b.time) }

// switches returns the points just above the strongest measured protocol switches, in order.
func switches(points []point, most int) []int {
	var found []int
	for i := range points {
		if isSwitch(points, i) {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(i, j int) int {
		return cmp.Compare(relativeJump(points[j-1], points[j]), relativeJump(points[i-1], points[i]))
	})
	found = found[:min(len(found), most)]
	slices.Sort(found)
	return found
}

func relativeError(c Curve, p point) float64 { return math.Abs(c.Time(p.size)-p.time) / p.time }

// crossValidate returns the median relative error at sizes held out of fit,
// every fifth at a time. The ends and the two sides of a measured switch always
// stay in, for without them a fit would be judged on sizes it never claims to know.
func crossValidate(points []point, fit func([]point) Curve) float64 {
	const folds = 5
	errs := make([]float64, 0, len(points))
	train := make([]point, 0, len(points))
	var held []point
	for fold := range folds {
		train, held = train[:0], held[:0]
		for i, p := range points {
			if i%folds == fold && i > 0 && i < len(points)-1 && !isSwitch(points, i) && !isSwitch(points, i+1) {
				held = append(held, p)
			} else {
				train = append(train, p)
			}
		}
		if len(held) == 0 {
			continue
		}
		if c := fit(train); c != nil {
			for _, p := range held {
				errs = append(errs, relativeError(c, p))
			}
		}
	}
	return stats.Median(errs)
}

// judge warns where c describes the points poorly.
func judge(m *table.Model, c Curve, points []point, limit float64) {
	const far = 0.25
	misses := 0
	for _, p := range points {
		if relativeError(c, p) > max(far, limit) {
			misses++
		}
	}
	switch {
	case math.IsNaN(m.RelErr):
		warn(m, "too few sizes to check the fit")
	case m.RelErr > limit:
		warnPoor(m)
	case misses*10 > len(points):
		warn(m, "poor fit: %d of %d sizes are off by more than %s", misses, len(points), units.Percent(max(far, limit)))
	}
}

func warnPoor(m *table.Model) {
	warn(m, "poor fit: the median error at held-out sizes is %s", units.Percent(m.RelErr))
}

// defaultMaxError is the cross-validated error above which a fit is poor.
const defaultMaxError = 0.05
