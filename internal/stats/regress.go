package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Regress returns the x ≥ 0 that fits rows·x to y with far residuals weighed
// down (Huber), and each coefficient's standard error, which is NaN where the rows cannot tell.
func Regress(rows [][]float64, y []float64) (x, standardErrors []float64) {
	width := len(rows[0])
	weights, residuals := slices.Repeat([]float64{1}, len(y)), make([]float64, len(y))
	weighted, target := mat.NewDense(len(y), width, nil), make([]float64, len(y))
	views := make([][]float64, len(y))
	for range 8 {
		for i, row := range rows {
			views[i], target[i] = floats.ScaleTo(weighted.RawRowView(i), math.Sqrt(weights[i]), row), math.Sqrt(weights[i])*y[i]
		}
		x = NonNegative(views, target)
		for i, row := range rows {
			residuals[i] = math.Abs(floats.Dot(row, x) - y[i])
		}
		limit := max(2*Median(residuals), 1e-9*floats.Norm(y, math.Inf(1)), math.SmallestNonzeroFloat64)
		for i, r := range residuals {
			weights[i] = limit / max(r, limit)
		}
	}

	// The variance of a Huber estimate: Σψ² over the share of points at full weight, squared.
	var squares, inside float64
	norms := make([]float64, width)
	for i, row := range rows {
		squares, inside = squares+weights[i]*weights[i]*residuals[i]*residuals[i], inside+math.Floor(weights[i])
		for j, v := range row {
			norms[j] = math.Hypot(norms[j], v)
		}
	}
	variance := squares / float64(len(y)-width) / math.Pow(inside/float64(len(y)), 2)
	for i, row := range rows {
		floats.DivTo(weighted.RawRowView(i), row, norms)
	}
	var normal, inverse mat.Dense
	normal.Mul(weighted.T(), weighted)
	standardErrors = slices.Repeat([]float64{math.NaN()}, width)
	if len(y) > width && floats.Min(norms) > 0 && inverse.Inverse(&normal) == nil {
		for j, norm := range norms {
			standardErrors[j] = math.Sqrt(variance*inverse.At(j, j)) / norm
		}
	}
	return x, standardErrors
}
