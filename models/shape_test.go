package models

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

func histogramOf(n int, seed uint64, draw func(*rand.Rand) float64) *table.Histogram {
	random, s := rand.New(rand.NewPCG(seed, 5)), table.Series{}
	for range n {
		s.Times = append(s.Times, draw(random))
	}
	h, _ := transform.Histogram(&s)
	return &h
}

func TestModesAreCounted(t *testing.T) {
	around := func(r *rand.Rand, median, sigma float64) float64 { return median * math.Exp(sigma*r.NormFloat64()) }
	for name, c := range map[string]struct {
		modes int
		draw  func(*rand.Rand) float64
	}{
		"narrow":       {1, func(r *rand.Rand) float64 { return around(r, 1e-6, 0.01) }},
		"wide":         {1, func(r *rand.Rand) float64 { return around(r, 1e-6, 0.8) }},
		"flat":         {1, func(r *rand.Rand) float64 { return 1e-6 * (1 + r.Float64()) }},
		"coarse timer": {1, func(r *rand.Rand) float64 { return math.Ceil(around(r, 10, 0.15)) * 1e-8 }},
		"with a tail":  {1, func(r *rand.Rand) float64 { return around(r, 1e-5, 0.1) + 0.2*float64(r.IntN(1000)/999) }},
		"close":        {2, func(r *rand.Rand) float64 { return around(r, 1e-6*(1+0.3*float64(r.IntN(2))), 0.04) }},
		"unequal":      {2, func(r *rand.Rand) float64 { return around(r, 1e-6*(1+2*float64(r.IntN(10)/9)), 0.05) }},
		"two values":   {2, func(r *rand.Rand) float64 { return 1e-6 * float64(1+r.IntN(2)) }},
		"three":        {3, func(r *rand.Rand) float64 { return around(r, 1e-6*float64(1+r.IntN(3)), 0.05) }},
	} {
		for seed := range uint64(30) {
			if modes := Modes(histogramOf([]int{600, 3000, 30000}[seed%3], seed, c.draw)); len(modes) != c.modes {
				t.Errorf("%s, seed %d: %v", name, seed, modes)
			}
		}
	}
}

func TestFormulasReturnTheTruth(t *testing.T) {
	for _, want := range []Formula{{Family: "lognormal", Shift: 5e-6, Scale: 2e-6, Shape: 0.7}, {Family: "gamma", Shift: 5e-6, Scale: 1e-6, Shape: 2}} {
		got := Formulas(histogramOf(100_000, 1, func(r *rand.Rand) float64 {
			x := math.Exp(want.Shape * r.NormFloat64())
			if want.Family == "gamma" {
				x = distuv.Gamma{Alpha: want.Shape, Beta: 1, Src: r}.Rand()
			}
			return want.Shift + want.Scale*x + 0.2*float64(r.IntN(1000)/999)
		}))[0]
		if got.Family != want.Family || !got.Good {
			t.Fatal(got)
		}
		testkit.Near(t, "shift", got.Shift, want.Shift, 0.02)
		testkit.Near(t, "scale", got.Scale, want.Scale, 0.05)
		testkit.Near(t, "shape", got.Shape, want.Shape, 0.05)
	}
	if got := Formulas(histogramOf(5000, 1, func(r *rand.Rand) float64 { return 1e-6 * (float64(1+3*r.IntN(2)) + r.Float64()/5) })); got[0].Good {
		t.Errorf("two modes have a good formula: %v", got)
	}
}
