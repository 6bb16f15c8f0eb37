// Package visits gives the interval of a series' median. Samples taken back to
// back share a level, so the evidence lies in the visits to a size, not in their
// repetitions. An interval covers one launch: the next may have another level.
package visits

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

const (
	// Least is the fewest visits that give an interval.
	Least = 3

	// leastSamples is the fewest samples without visits that give one.
	leastSamples = 8

	// mostGroups bounds the groups that are taken as independent. Neighbouring
	// visits are merged down to it, so that a slow spell counts once.
	mostGroups = 10

	// blocks is the number of stretches that stand in for visits where none are marked.
	blocks = 5
)

// Median returns the median of a series' valid samples and its 95% interval,
// whose ends are NaN where there is too little to tell.
func Median(s *table.Series) (median, lo, hi float64) {
	sorted := make([]float64, 0, len(s.Times))
	for i, t := range s.Times {
		if s.Valid(i) {
			sorted = append(sorted, t)
		}
	}
	slices.Sort(sorted)
	lo, hi = Interval(s, sorted, 0, 0)
	return stats.Quantile(sorted, 0.5), lo, hi
}

// Interval is Median's interval for a caller that has sorted the valid times, and
// has set the lowest and the highest so many aside as outliers. It holds the
// median with them and the median without them, each 95% of the time: nothing
// says whether they were disturbances or the tail of the distribution.
func Interval(s *table.Series, sorted []float64, below, above int) (lo, hi float64) {
	if len(sorted) < Least {
		return math.NaN(), math.NaN()
	}
	times, starts := inOrder(s, len(sorted))
	e := estimator{sorted: sorted, keptRank: 0.5 + float64(below-above)/2/float64(len(sorted)-1)}

	var groups [mostGroups][]float64
	switch {
	case len(starts) == 0 && len(times) < leastSamples, len(starts) > 0 && len(starts) < Least:
		return math.NaN(), math.NaN()
	case len(starts) == 0 && !isDependent(times, sorted):
		return e.independent()
	case len(starts) == 0, len(starts) == len(times):
		return e.fromMedians(evenGroups(times, groups[:min(blocks, len(times))]))
	case len(starts) < mostGroups:
		return e.fromMedians(visitGroups(times, starts, groups[:len(starts)]))
	}
	return e.fromShares(visitGroups(times, starts, groups[:]))
}

// evenGroups fills groups with stretches of times that are about as long.
func evenGroups(times []float64, groups [][]float64) [][]float64 {
	for g := range groups {
		groups[g] = times[g*len(times)/len(groups) : (g+1)*len(times)/len(groups)]
	}
	return groups
}

// visitGroups fills groups with whole visits, about as many in each.
func visitGroups(times []float64, starts []int, groups [][]float64) [][]float64 {
	for g := len(groups) - 1; g >= 0; g-- {
		first := starts[g*len(starts)/len(groups)]
		times, groups[g] = times[:first], times[first:]
	}
	return groups
}
