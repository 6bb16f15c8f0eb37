package overheads

import (
	"cmp"
	"slices"
	"testing"

	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
)

func TestRefinementGoesWhereTheCurvesBend(t *testing.T) {
	at := func(size int64) knot {
		t := 1e-6 + float64(size)*1e-10
		for _, jump := range []int64{700, 150_000} {
			if size >= jump {
				t *= 2
			}
		}
		return knot{size, [3]stopping.Estimate{{Mean: t}, {Mean: 1e-6}, {Mean: 1e-6}}}
	}
	knots := []knot{at(0)}
	for size := int64(1); size <= 1<<20; size *= 2 {
		knots = append(knots, at(size))
	}
	if first := midpoints(knots, 0.1, 0.025); !slices.Contains(first, 768) || !slices.Contains(first, 196608) {
		t.Fatalf("the first generation, %v, must reach both jumps", first)
	}
	for sizes := midpoints(knots, 0.1, 0.025); sizes != nil; sizes = midpoints(knots, 0.1, 0.025) {
		for _, size := range sizes {
			knots = append(knots, at(size))
		}
		slices.SortFunc(knots, func(a, b knot) int { return cmp.Compare(a.size, b.size) })
	}
	for jump, width := range map[int64]int64{700: 32, 150_000: 4000} {
		i := slices.IndexFunc(knots, func(k knot) bool { return k.size >= jump })
		if knots[i].size-knots[i-1].size > width || len(knots) > 36 {
			t.Errorf("%d sizes leave the jump at %d between %d and %d", len(knots), jump, knots[i-1].size, knots[i].size)
		}
	}
	if extension(knots, 8<<20, 0.025) != 2<<20 || extension(knots, 1<<20, 0.025) != 0 {
		t.Error("a gap that does not grow must be followed beyond the range, up to the limit")
	}
}
