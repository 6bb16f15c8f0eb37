package clock

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
)

func TestClockTreeCorrectsEveryRankInLogSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, members := range []int{2, 3, 7, 64, 1000} {
		var pairs []layout.Pair
		for i := range members / 2 {
			pairs = append(pairs, layout.Pair{A: i + members/2, B: i})
		}
		c := New(members, pairs)
		shifts, drifts := make([]int64, members), make([]float64, members)
		for m := 1; m < members; m++ {
			shifts[m], drifts[m] = random.Int64N(1e15), 1e-4*random.NormFloat64()
		}
		local := func(m int, truth int64) int64 { return truth + shifts[m] + int64(drifts[m]*float64(truth)) }
		for _, truth := range []int64{1e9, 3e9} {
			answers := [][]int64{{0, 0, 0}}
			for m := 1; m < members; m++ {
				offset := local(c.parents[m], truth) - local(m, truth) + random.Int64N(201) - 100
				answers = append(answers, []int64{local(m, truth), offset, 103})
			}
			c.Add(answers)
		}
		// A parent serves its children one after another, so a member's step is its parent's plus its place among them.
		steps := make([]int, members)
		busy := make([]int, members)
		for m := 1; m < members; m++ {
			busy[c.parents[m]]++
			steps[m] = steps[c.parents[m]] + busy[c.parents[m]]
			e := c.Correct(m, local(m, 2e9)) - 2e9
			if max(e, -e) > c.Bound(0, m) || steps[m] > bits.Len(uint(members))+1 {
				t.Fatalf("member %d of %d is %d ns off, with a bound of %d, after %d steps",
					m, members, e, c.Bound(0, m), steps[m])
			}
		}
		if last := pairs[len(pairs)-1]; c.Bound(last.A, last.B) != 104 {
			t.Errorf("a pair's own bound is %d", c.Bound(last.A, last.B))
		}
	}
}
