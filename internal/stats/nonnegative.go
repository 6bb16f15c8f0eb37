package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// NonNegative returns the x ≥ 0 that minimises |rows·x − y|, or nil without
// rows. It tries every subset of the columns, so there must be few.
func NonNegative(rows [][]float64, y []float64) []float64 {
	if len(rows) == 0 {
		return nil
	}
	width := len(rows[0])
	norms := make([]float64, width)
	for _, row := range rows {
		for j, v := range row {
			norms[j] = math.Hypot(norms[j], v)
		}
	}
	best, least := make([]float64, width), floats.Dot(y, y)
	for subset := 1; subset < 1<<width; subset++ {
		x := solveSubset(rows, y, norms, subset)
		if x == nil || floats.Min(x) < 0 {
			continue
		}
		var sse float64
		for i, row := range rows {
			sse += math.Pow(floats.Dot(row, x)-y[i], 2)
		}
		if sse < least {
			best, least = x, sse
		}
	}
	return best
}

// solveSubset is least squares on some columns, scaled to unit norm since seconds and bytes lie far apart.
func solveSubset(rows [][]float64, y, norms []float64, subset int) []float64 {
	var columns []int
	for j, norm := range norms {
		if subset>>j&1 == 1 && norm > 0 {
			columns = append(columns, j)
		}
	}
	if len(columns) == 0 || len(columns) > len(rows) {
		return nil
	}
	a := mat.NewDense(len(rows), len(columns), nil)
	for i, row := range rows {
		for k, j := range columns {
			a.Set(i, k, row[j]/norms[j])
		}
	}
	var solution mat.VecDense
	if solution.SolveVec(a, mat.NewVecDense(len(y), y)) != nil {
		return nil
	}
	x := make([]float64, len(norms))
	for k, j := range columns {
		x[j] = solution.AtVec(k) / norms[j]
	}
	return x
}
