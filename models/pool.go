package models

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// Typical returns the index of the curve that lies closest to the median of all, over the sizes that m was fitted to.
func Typical(curves []Curve, m *table.Model) int {
	distance, logs := make([]float64, len(curves)), make([]float64, len(curves))
	for _, size := range Span(m) {
		for i, c := range curves {
			logs[i] = math.Log(max(c.Time(size), 1e-12))
		}
		median := stats.MedianInPlace(slices.Clone(logs))
		for i := range curves {
			distance[i] += math.Abs(logs[i] - median)
		}
	}
	return slices.Index(distance, slices.Min(distance))
}

// Span returns sizes across those that m was fitted to, a doubling at a time.
func Span(m *table.Model) []int64 {
	hi := cmp.Or(m.MaxSize.N, 1<<20)
	var sizes []int64
	for size := m.MinSize.N; size < hi; size = max(2*size, 1) {
		sizes = append(sizes, size)
	}
	return append(sizes, hi)
}

// Pool makes one model for a class of pairs from their fitted models, all of one
// kind. It has the typical pair's ranges of sizes, and in each the median of the
// pairs' parameters, so that a few bad pairs do not move it. Its RelErr is how far
// the median pair lies from it. The key keeps the columns that all pairs share.
func Pool(class string, pairs []*table.Model) (table.Model, error) {
	curves := make([]Curve, len(pairs))
	for i, m := range pairs {
		var err error
		if curves[i], err = CurveOf(m); err != nil {
			return table.Model{}, err
		}
	}
	typical := pairs[Typical(curves, pairs[0])]
	pooled := newModel(sharedKey(pairs))
	pooled.Class, pooled.Name, pooled.MinSize, pooled.MaxSize = class, typical.Name, typical.MinSize, typical.MaxSize
	pooled.Params = medianParams(typical, pairs)
	distance := func(m *table.Model) float64 {
		c, _ := CurveOf(m) // it has the typical pair's rows
		var total float64
		errs := make([]float64, len(curves))
		for _, size := range Span(typical) {
			for i := range curves {
				errs[i] = math.Abs(curves[i].Time(size)/c.Time(size) - 1)
			}
			total += stats.MedianInPlace(errs)
		}
		return total / float64(len(Span(typical)))
	}
	// Where pairs break their lines at different sizes, the median intercept and the median slope may not go together.
	pooled.RelErr = distance(&pooled)
	if ofTypical := distance(typical); ofTypical < pooled.RelErr/1.2 {
		pooled.Params, pooled.RelErr = medianParams(typical, []*table.Model{typical}), ofTypical
	}
	return pooled, nil
}

func sharedKey(pairs []*table.Model) table.Key {
	across := schema.AcrossPairs | schema.AcrossLoads | schema.AcrossAttempts
	for _, m := range pairs {
		if m.RunID != pairs[0].RunID {
			across |= schema.AcrossRuns | schema.AcrossLayouts
		}
		if m.Source != pairs[0].Source {
			across |= schema.AcrossSources
		}
	}
	return across.Of(&pairs[0].Key)
}

func medianParams(typical *table.Model, pairs []*table.Model) []table.Param {
	params := slices.Clone(typical.Params)
	values := make([][]float64, len(params))
	launches := make([][]string, len(params)) // of each value
	for _, m := range pairs {
		byName := map[string][]table.Param{}
		for i, p := range params {
			if byName[p.Name] == nil {
				byName[p.Name] = paramsNamed(m, p.Name)
			}
			// The pair's row that holds the middle of this one's range, if it has one.
			lo, hi := max(p.SizeLo.N, typical.MinSize.N), cmp.Or(p.SizeHi.N, typical.MaxSize.N+1)
			size, own := max(int64(math.Sqrt(float64(lo)*float64(hi-1))), lo), byName[p.Name]
			at, _ := slices.BinarySearchFunc(own, size+1, func(q table.Param, size int64) int { return cmp.Compare(q.SizeLo.N, size) })
			if at--; at >= 0 && (!own[at].SizeHi.Known || size < own[at].SizeHi.N) && !math.IsNaN(own[at].Value) {
				values[i], launches[i] = append(values[i], own[at].Value), append(launches[i], m.RunID)
			}
		}
	}
	for i := range params {
		p := &params[i]
		p.CILo, p.CIHi = classInterval(values[i], launches[i])
		slices.Sort(values[i])
		if p.Value = stats.Quantile(values[i], 0.5); p.Unit == "B" || p.Name == "time" {
			p.Value = math.Floor(p.Value)
		}
		p.NPoints = table.Some(len(values[i]))
	}
	return params
}

// classInterval returns a 95% interval for the median of some pairs' values. The pairs of a launch share its level.
// So within one launch the interval is over pairs, and covers that launch only; over several it is over launches.
func classInterval(values []float64, launches []string) (lo, hi float64) {
	byLaunch := map[string][]float64{}
	for i, value := range values {
		byLaunch[launches[i]] = append(byLaunch[launches[i]], value)
	}
	if len(byLaunch) <= 1 {
		return rankInterval(values)
	}
	var medians []float64
	for _, launch := range slices.Sorted(maps.Keys(byLaunch)) {
		medians = append(medians, stats.MedianInPlace(byLaunch[launch]))
	}
	// A bad pair in a launch of its own must not widen the interval, so many launches go by rank.
	const enoughToRank = 12
	if len(medians) >= enoughToRank {
		lo, hi = rankInterval(medians)
	} else {
		mean, stddev := stats.MeanStddev(medians)
		half := stats.StudentT(0.95, len(medians)-1) * stddev / math.Sqrt(float64(len(medians)))
		lo, hi = max(mean-half, 0), mean+half
	}
	median := stats.Median(values)
	return min(lo, median), max(hi, median)
}

// rankInterval is a 95% interval for the median of independent values, from their ranks. It takes eight.
func rankInterval(values []float64) (lo, hi float64) {
	if len(values) < 8 {
		return math.NaN(), math.NaN()
	}
	sorted, reach := stats.Sorted(values), 1.96*0.5/math.Sqrt(float64(len(values)))
	return stats.Quantile(sorted, 0.5-reach), stats.Quantile(sorted, 0.5+reach)
}
