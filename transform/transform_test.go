package transform

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func rule(t testing.TB, s string) Rule {
	r, err := ParseRule(s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCoarseTimersKeepTheirGoodSamples(t *testing.T) {
	us := func(n int, v float64) []float64 { return slices.Repeat([]float64{v * 1e-6}, n) }
	for name, c := range map[string]struct {
		times    []float64
		outliers int64
	}{
		"all equal":         {us(100, 3), 0},
		"two ticks":         {slices.Concat(us(90, 1), us(10, 2)), 0},
		"ticks and a spike": {slices.Concat(us(8, 9), us(80, 10), us(9, 11), us(2, 12), us(1, 500)), 1},
		"a lone spike":      {slices.Concat(us(99, 1), us(1, 100)), 1},
		"rounding noise":    {slices.Concat(us(40, 1), us(40, 1+1e-9), us(19, 2), us(1, 80)), 1},
	} {
		for _, r := range []string{"mad", "tukey"} {
			if s := Summarise(&table.Series{Times: c.times}, rule(t, r)); s.NOutliers != c.outliers {
				t.Errorf("%s, %s: %d outliers between %g and %g, want %d", name, r, s.NOutliers, s.FenceLo, s.FenceHi, c.outliers)
			}
		}
	}
}

func TestFences(t *testing.T) {
	series := &table.Series{Times: []float64{1, 2, 3, 4, 5, 6, 7, 8, 100}}
	if s := Summarise(series, rule(t, "tukey:1")); s.FenceLo != -1 || s.FenceHi != 11 || s.Time != 4.5 || s.Median != 5 || s.NOutliers != 1 {
		t.Errorf("tukey: %+v", s)
	}
	if s := Summarise(series, rule(t, "none")); !math.IsNaN(s.FenceHi) || s.NOutliers != 0 || s.KeptMean != s.Mean {
		t.Errorf("none: %+v", s)
	}
}

func TestOnlyOKAndBelowClockCount(t *testing.T) {
	s := Summarise(&table.Series{
		Times:  []float64{50, 2, -1, 70, math.NaN(), 0},
		Status: []table.Status{table.Warmup, table.OK, table.BelowClock, table.Late, table.Timeout, table.OK},
	}, Rule{})
	if s.N != 2 || s.NInvalid != 3 || s.Min != -1 || s.Max != 2 {
		t.Errorf("%+v", s)
	}
}

func TestSummariesIgnoreOrderAndKeepTheMiddle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Float64Range(1e-9, 10), 1, 300).Draw(t, "times")
		r, _ := ParseRule(rapid.SampledFrom([]string{"mad", "mad:0.001", "tukey", "tukey:0.001", "none"}).Draw(t, "rule"))
		a, b := Summarise(&table.Series{Times: times}, r), Summarise(&table.Series{Times: rapid.Permutation(times).Draw(t, "order")}, r)
		if fmt.Sprint(a) != fmt.Sprint(b) || a.NOutliers >= a.N || a.IsOutlier(a.Median) || a.Time < a.Min || a.Time > a.Max {
			t.Fatalf("%+v\n%+v", a, b)
		}
	})
}

func FuzzParseRule(f *testing.F) {
	f.Add("mad:3")
	f.Add("tukey")
	f.Fuzz(func(t *testing.T, s string) {
		if r, err := ParseRule(s); err == nil && rule(t, r.String()) != r {
			t.Fatalf("%q prints as %q", s, r)
		}
	})
}
