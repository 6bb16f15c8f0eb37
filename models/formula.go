package models

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pongfit/pongfit/table"
)

// Formula is a shifted distribution: time = Shift + Scale·X.
// For lognormal, ln X is normal with the deviation Shape; for gamma, X has the shape Shape.
type Formula struct {
	Family              string
	Shift, Scale, Shape float64
	// KS is the largest gap between its cumulative share and the histogram's. Good says that this is
	// under 0.02, or within the 1.63/√n that chance gives a true formula in 99 cases of 100.
	KS   float64
	Good bool
}

func (f *Formula) cdf(t float64) float64 {
	x := (t - f.Shift) / f.Scale
	switch {
	case !(x > 0):
		return 0
	case f.Family == "gamma":
		return mathext.GammaIncReg(f.Shape, x)
	}
	return distuv.UnitNormal.CDF(math.Log(x) / f.Shape)
}

// gaps returns the Cramér–von Mises and the Kolmogorov–Smirnov distance from h, at the edges of its bins.
func (f *Formula) gaps(h *table.Histogram) (squares, largest float64) {
	n, below := float64(h.N()), 0.0
	for _, b := range h.Bins {
		share := float64(b.N) / n
		lo, hi := f.cdf(b.At(0))-below, f.cdf(b.Hi())-below-share
		squares, largest, below = squares+share*(lo*lo+hi*hi), max(largest, math.Abs(lo), math.Abs(hi)), below+share
	}
	return squares, largest
}

// Formulas fits a shifted log-normal and a shifted gamma, the closer first. It minimises the distance between
// cumulative shares, which a far tail does not pull at. It returns none for fewer than 30 samples or four bins.
func Formulas(h *table.Histogram) []Formula {
	if h.N() < 30 || len(h.Bins) < 4 {
		return nil
	}
	fits := []Formula{fitFormula(h, "lognormal"), fitFormula(h, "gamma")}
	if fits[1].KS < fits[0].KS {
		fits[0], fits[1] = fits[1], fits[0]
	}
	return fits
}

func fitFormula(h *table.Histogram, family string) Formula {
	median := h.Quantile(0.5)
	spread := max((h.Quantile(0.84)-h.Quantile(0.16))/2, median/200)
	// The search is over the logarithms of the median's distance from the shift, and of the spread over that; and the median.
	formula := func(x []float64) Formula {
		reach := min(math.Exp(x[0])*spread, median)
		ratio := min(max(math.Exp(x[1])*spread/reach, 0.01), 10)
		f := Formula{Family: family, Shift: max(median+x[2]*spread-reach, 0), Scale: reach, Shape: ratio}
		if family == "gamma" {
			f.Shape = 1 / (ratio * ratio)
			f.Scale = reach / max(f.Shape-1.0/3, f.Shape/3)
		}
		return f
	}
	problem := optimize.Problem{Func: func(x []float64) float64 {
		squares, _ := new(formula(x)).gaps(h)
		return squares
	}}
	best := optimize.Location{X: []float64{0, 0, 0}, F: math.Inf(1)}
	for _, start := range []float64{0, 1.5} {
		result, _ := optimize.Minimize(problem, []float64{start, 0, 0}, &optimize.Settings{FuncEvaluations: 500}, &optimize.NelderMead{SimplexSize: 0.5})
		if result != nil && result.F < best.F { // a search that ran out of evaluations has a result too
			best = result.Location
		}
	}
	f := formula(best.X)
	_, f.KS = f.gaps(h)
	f.Good = f.KS < max(0.02, 1.63/math.Sqrt(float64(h.N())))
	return f
}
