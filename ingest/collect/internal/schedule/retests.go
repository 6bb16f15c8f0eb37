package schedule

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// retestAbove is how much slower than the median of its kind a pair must be to be measured again.
const retestAbove = 1.25

// Retests chooses the pairs to measure again alone. The zero value is ready for use.
type Retests struct{ timed []pairTimes }

// pairTimes has a pair's median time at its smallest size and at its largest, in its slower direction.
type pairTimes struct {
	pair  layout.Pair
	times [2]float64
}

// Add notes a pair's series, of which only ping-pongs and streams count. Each direction's are in order of size.
func (r *Retests) Add(p layout.Pair, series []table.Series) {
	series = slices.DeleteFunc(slices.Clone(series), func(s table.Series) bool {
		return s.Op != table.OpPingPong && s.Op != ops.Stream
	})
	if len(series) == 0 {
		return
	}
	timed := pairTimes{pair: p}
	for i, size := range []table.Int{series[0].SizeBytes, series[len(series)-1].SizeBytes} {
		for _, s := range series {
			if s.SizeBytes == size {
				timed.times[i] = max(timed.times[i], stats.Median(s.Times))
			}
		}
	}
	r.timed = append(r.timed, timed)
}

// Slowest returns up to most pairs to retest, the worst first. Pairs within a node are held against each other.
// If most is 0, it is a quarter of the hosts, from 4 to 32; if it is negative, there are none.
func (r *Retests) Slowest(l *layout.Layout, most int) []layout.Pair {
	var within, between []pairTimes
	for _, t := range r.timed {
		if l.IsWithinNode(t.pair) {
			within = append(within, t)
		} else {
			between = append(between, t)
		}
	}
	excess := map[layout.Pair]float64{}
	for _, kind := range [][]pairTimes{within, between} {
		if len(kind) < 3 {
			continue
		}
		for size := range 2 {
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
	pairs := slices.SortedFunc(maps.Keys(excess), func(a, b layout.Pair) int {
		return cmp.Or(cmp.Compare(excess[b], excess[a]), a.A-b.A, a.B-b.B)
	})
	return pairs[:min(len(pairs), MostRetests(most, len(l.Hosts)))]
}

// MostRetests turns the option into a count.
func MostRetests(option, hosts int) int {
	if option == 0 {
		return min(max(hosts/4, 4), 32)
	}
	return max(option, 0)
}
