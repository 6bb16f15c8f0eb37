package models

import (
	"cmp"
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
		median := stats.Median(logs)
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
			total += stats.Median(errs)
		}
		return total / float64(len(Span(typical)))
	}
	// Where pairs break their lines at different sizes, the median intercept and the median slope may not go together.
	if pooled.RelErr = distance(&pooled); distance(typical) < pooled.RelErr/1.2 {
		pooled.Params, pooled.RelErr = medianParams(typical, []*table.Model{typical}), distance(typical)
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
				values[i] = append(values[i], own[at].Value)
			}
		}
	}
	for i := range params {
		p := &params[i]
		slices.Sort(values[i])
		if p.Value = stats.Quantile(values[i], 0.5); p.Unit == "B" || p.Name == "time" {
			p.Value = math.Floor(p.Value)
		}
		p.CILo, p.CIHi = stats.MedianInterval(values[i])
		p.NPoints = table.Some(len(values[i]))
	}
	return params
}
