package models

import (
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestClassicFindsTwoLinesAndTheOutlier(t *testing.T) {
	truth := Curve{{0, 100e-6, 2e-8}, {1000, 400e-6, 1e-8}}
	summaries := noisy(truth, "0:1990:10", 0, 0)
	summaries[20].Time *= 3
	m, c := fitOne(t, "classic", summaries, Options{})
	if len(c) != 2 || c[1].From != 1000 || m.NOutliers.N < 1 || !LeftOut(&m, summaries, Options{})[20] {
		t.Fatalf("%v with %d outliers", c, m.NOutliers.N)
	}
	for i, want := range truth {
		testkit.Near(t, "intercept", c[i].Intercept, want.Intercept, 1e-9)
		testkit.Near(t, "slope", c[i].Slope, want.Slope, 1e-9)
	}
}
