package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func TestQuantileInterpolates(t *testing.T) {
	for q, want := range map[float64]float64{0: 1, 0.25: 2.5, 0.5: 4, 0.9: 6.4, 1: 7} {
		testkit.Near(t, "quantile", Quantile([]float64{1, 3, 5, 7}, q), want, 1e-15)
	}
}

func TestMADEqualsItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := Sorted(rapid.SliceOfN(rapid.Float64Range(-9, 9), 1, 40).Draw(t, "values"))
		median := Quantile(values, 0.5)
		var deviations []float64
		for _, v := range values {
			deviations = append(deviations, math.Abs(v-median))
		}
		if got, want := MAD(values, median), Median(deviations); math.Abs(got-want) > 1e-12 {
			t.Fatalf("MAD = %v, want %v", got, want)
		}
	})
}

func TestMedianIntervalCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{8, 12, 20, 100} {
		covered := 0
		for range 2000 {
			values := make([]float64, n)
			for i := range values {
				values[i] = random.ExpFloat64()
			}
			if lo, hi := MedianInterval(Sorted(values)); lo <= math.Ln2 && math.Ln2 <= hi {
				covered++
			}
		}
		if covered < 1880 || n == 100 && covered > 1960 {
			t.Errorf("with %d values the interval held the median in %d of 2000", n, covered)
		}
	}
}

func TestStudentTMatchesTables(t *testing.T) {
	for _, c := range []struct {
		level float64
		dof   int
		want  float64
	}{{0.95, 1, 12.706}, {0.95, 4, 2.776}, {0.95, 30, 2.042}, {0.90, 2, 2.920}, {0.90, 17, 1.740}, {0.99, 9, 3.250}, {0.95, 1000, 1.962}} {
		testkit.Near(t, "t", StudentT(c.level, c.dof), c.want, 3e-4)
	}
}

func TestNonNegative(t *testing.T) {
	rows := [][]float64{{1, 1e6}, {1, 2e6}, {1, 3e6}}
	x := NonNegative(rows, []float64{3, 5, 7})
	testkit.Near(t, "intercept", x[0], 1, 1e-9)
	testkit.Near(t, "slope", x[1], 2e-6, 1e-9)
	// Unconstrained, the intercept would be -1.
	if x = NonNegative(rows, []float64{1, 3, 5}); x[0] != 0 {
		t.Errorf("intercept = %v", x[0])
	}
	testkit.Near(t, "slope through the origin", x[1], 22.0/14*1e-6, 1e-9)
}

func TestMeanStddevOfFewOrEqualValues(t *testing.T) {
	if mean, stddev := MeanStddev(nil); !math.IsNaN(mean) || !math.IsNaN(stddev) {
		t.Errorf("no values: %v, %v", mean, stddev)
	}
	if mean, stddev := MeanStddev([]float64{3}); mean != 3 || !math.IsNaN(stddev) {
		t.Errorf("one value: %v, %v", mean, stddev)
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Float64Range(1e-9, 1).Draw(t, "value")
		values := slices.Repeat([]float64{value}, rapid.IntRange(2, 5000).Draw(t, "n"))
		if _, stddev := MeanStddev(values); !(stddev <= 1e-15*value) {
			t.Fatal(stddev)
		}
	})
}

func TestSortAgreesWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		least := rapid.SampledFrom([]float64{0, math.Inf(-1)}).Draw(t, "least")
		n := rapid.IntRange(0, shortList+20).Draw(t, "n")
		values := rapid.SliceOfN(rapid.Float64Range(least, math.Inf(1)), n, n).Draw(t, "values")
		want := Sorted(values)
		Sort(values)
		if !slices.Equal(values, want) {
			t.Fatal(values)
		}
	})
}

func TestMomentsAgreeWithTwoPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		level := rapid.SampledFrom([]float64{0, 1e-6, 1e6}).Draw(t, "level")
		values := rapid.SliceOfN(rapid.Float64Range(level+1e-9, level+1e-3), 2, 300).Draw(t, "values")
		cut := rapid.IntRange(0, len(values)).Draw(t, "cut")
		m := Moments{Centre: Median(values)}
		m.Add(values[:cut])
		m.Add(values[cut:])
		mean, stddev := m.MeanStddev()
		wantMean, wantStddev := MeanStddev(values)
		if !(math.Abs(mean/wantMean-1) < 1e-12 && math.Abs(stddev-wantStddev) <= 1e-9*wantStddev+1e-15*mean) {
			t.Fatalf("got %v and %v, want %v and %v", mean, stddev, wantMean, wantStddev)
		}
	})
}
