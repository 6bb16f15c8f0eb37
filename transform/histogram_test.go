package transform

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

func TestHistogramsAddUpAndKeepQuantiles(t *testing.T) {
	times := rapid.SliceOfN(rapid.Map(rapid.Float64Range(-20.7, 3), math.Exp), 1, 200)
	rapid.Check(t, func(t *rapid.T) {
		a, b, q := times.Draw(t, "a"), times.Draw(t, "b"), rapid.Float64Range(0, 1).Draw(t, "q")
		sum, _ := Histogram(&table.Series{Times: a})
		other, _ := Histogram(&table.Series{Times: b})
		both, _ := Histogram(&table.Series{Times: slices.Concat(a, b)})
		if sum.Add(&other); !reflect.DeepEqual(sum, both) {
			t.Fatal(sum, both)
		}
		if got, want := both.Quantile(q), stats.Quantile(stats.Sorted(slices.Concat(a, b)), q); math.Abs(math.Log2(got/want)) > 1.0/table.BinsPerDoubling {
			t.Fatalf("quantile %v is %v, want %v", q, got, want)
		}
	})
}

func TestEveryEdgeStartsItsBin(t *testing.T) {
	for i := 1; i <= 64*table.BinsPerDoubling; i++ {
		if lo := (table.Bin{Index: i}).Lo(); table.BinOf(lo) != i || table.BinOf(math.Nextafter(lo, 0)) != i-1 {
			t.Fatalf("bin %d starts at %v", i, lo)
		}
	}
	h, _ := Histogram(&table.Series{Times: []float64{-1e-8, 1e-9, 1, 1e300}, Status: []table.Status{table.BelowClock, table.OK, table.Late, table.OK}})
	if want := []table.Bin{{Index: 0, N: 1}, {Index: 1, N: 1}, {Index: 2048, N: 1}}; !slices.Equal(h.Bins, want) {
		t.Errorf("%v, want %v", h.Bins, want)
	}
}

func TestAPassCountsAndSummarisesAsTheSingleStagesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		odd := rapid.SampledFrom([]float64{0, -1e-8, 1e-9, 1e-12, 1e30, 1e300, math.NaN(), table.Bin{Index: 99}.Hi()})
		s := table.Series{Times: rapid.SliceOf(rapid.OneOf(odd, rapid.Float64Range(1e-6, 2e-6))).Draw(t, "times")}
		if rapid.Bool().Draw(t, "has statuses") {
			status := rapid.SampledFrom([]table.Status{table.OK, table.Warmup, table.Late, table.BelowClock})
			s.Status = rapid.SliceOfN(status, len(s.Times), len(s.Times)).Draw(t, "statuses")
		}
		got := (&Pass{Summaries: true, Histograms: true}).Run(&s)
		want, _ := Histogram(&s)
		if !slices.Equal(got.Histogram.Bins, want.Bins) || got.Summary.N != want.N() {
			t.Fatalf("got %v of %d samples, want %v", got.Histogram.Bins, got.Summary.N, want.Bins)
		}
	})
}
