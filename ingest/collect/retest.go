package collect

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// pairTimes has a pair's median ping-pong at its smallest size and at its largest; 0 if it has none.
type pairTimes struct {
	pair
	times [2]float64
}

func timesOf(p pair, all []table.Series) pairTimes {
	t := pairTimes{pair: p}
	all = slices.DeleteFunc(slices.Clone(all), func(s table.Series) bool { return s.Op != table.OpPingPong })
	for i := 0; i < 2 && len(all) > 0; i++ {
		t.times[i] = stats.Median(all[i*(len(all)-1)].Times)
	}
	return t
}

// retestAbove is how much slower than the median of its kind a pair must be to be measured again.
const retestAbove = 1.25

// slowest returns the pairs to retest, the worst first. Pairs within a node are held against each other.
func (s *session) slowest(timed []pairTimes) (pairs []pair) {
	excess := map[pair]float64{}
	for _, within := range []bool{false, true} {
		kind := slices.DeleteFunc(slices.Clone(timed), func(t pairTimes) bool { return s.layout.isWithin(t.pair) != within })
		for size := 0; size < 2 && len(kind) >= 3; size++ {
			var times []float64
			for _, t := range kind {
				times = append(times, t.times[size])
			}
			usual := stats.MedianInPlace(times)
			for _, t := range kind {
				if ratio := t.times[size] / usual; ratio > retestAbove {
					excess[t.pair] = max(excess[t.pair], ratio)
				}
			}
		}
	}
	pairs = slices.SortedFunc(maps.Keys(excess), func(a, b pair) int { return cmp.Or(cmp.Compare(excess[b], excess[a]), a.A-b.A, a.B-b.B) })
	most := cmp.Or(s.Retests, min(max(len(s.layout.hosts)/4, 4), 32))
	return pairs[:min(len(pairs), max(most, 0))]
}
