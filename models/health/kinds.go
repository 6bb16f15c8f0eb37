package health

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// split is a division of the nodes into a quicker kind, 0, and a slower one, 1.
type split struct {
	kindOf []int // by host
	slower int   // how many are of the slower kind
	nodes  int   // how many were measured
	band   int   // in which it is clearest
	gap    float64
}

// leastSeparation is how many standard deviations apart two kinds must be. Closer ones pass for scatter.
const leastSeparation = 4.5

// findSplit looks for a quarter or more of the nodes that are alike, slower than the rest, and have no fast partner.
// It returns nil if there are none.
func findSplit(g *graph, byBand [][]float32, least float64) *split {
	var best *split
	clearest := leastSeparation
	for b, scores := range byBand {
		quantiles := nodeQuantiles(g, scores, []float64{0, 0.1, 0.2, effectQuantile})
		for _, levels := range quantiles[1:] { // the quickest pair alone is too much luck
			hosts := upTo(len(levels), func(h int32) bool { return known(levels[h]) })
			slices.SortStableFunc(hosts, func(x, y int32) int { return cmp.Compare(levels[x], levels[y]) })
			at := widestCut(knownOf(levels, hosts))
			if at == 0 {
				continue
			}
			lower, upper := hosts[:at], hosts[at:]
			gap := medianOf(levels, upper) - medianOf(levels, lower)
			within := math.Hypot(stats.RobustSigmaInPlace(knownOf(levels, lower)),
				stats.RobustSigmaInPlace(knownOf(levels, upper)))
			separation := gap / max(within/math.Sqrt2, least/10)
			quickest := quantileInPlace(knownOf(quantiles[0], upper), 0.25)
			hasNoFastPartner := quickest-medianOf(quantiles[0], lower) >= gap/2
			if gap >= least && hasNoFastPartner && separation > clearest {
				best = &split{kindOf: make([]int, len(levels)), slower: len(upper), nodes: len(hosts), band: b, gap: gap}
				clearest = separation
				for _, h := range upper {
					best.kindOf[h] = 1
				}
			}
		}
	}
	return best
}

// nodeQuantiles returns, by share and host, that quantile of the scores of the host's pairs.
func nodeQuantiles(g *graph, scores []float32, shares []float64) [][]float32 {
	quantiles := make([][]float32, len(shares))
	for _, pairs := range g.ofHost {
		own := knownOf(scores, pairs)
		for i, share := range shares {
			quantiles[i] = append(quantiles[i], float32(quantileInPlace(own, share)))
		}
	}
	return quantiles
}

// widestCut returns where ascending values are best cut in two, by the variance between the parts; or 0.
// The upper part has at least a quarter of them and the lower an eighth, and each has two.
func widestCut(sorted []float64) (at int) {
	n := len(sorted)
	if n < leastToCompare {
		return 0
	}
	leastBelow, leastAbove := max(2, (n+7)/8), max(2, (n+3)/4)
	// The few values at either end, such as those of faults, must not pull the cut their way.
	clamped := func(i int) float64 { return sorted[min(max(i, leastBelow-1), n-leastAbove)] }
	var total, below, widest float64
	for i := range n {
		total += clamped(i)
	}
	for i := range n - leastAbove {
		below += clamped(i)
		lower, upper := float64(i+1), float64(n-i-1)
		gap := (total-below)/upper - below/lower
		between := lower * upper * gap * gap
		if i+1 >= leastBelow && between > widest {
			at, widest = i+1, between
		}
	}
	return at
}

// refine moves each of some hosts to the kind whose levels its pairs fit best.
func (s *split) refine(hosts []string, movable []int32, g *graph, byBand [][]float32) {
	l := newLayout(hosts, findTree(hosts, g, byBand, s.kindOf), s.kindOf)
	scores := byBand[s.band]
	levels := classMedians(scores, l.classesOf(g), l.classCount(), func(int32) bool { return true })
	for _, h := range movable {
		var misfits [2]float64
		own := s.kindOf[h]
		for _, p := range g.ofHost[h] {
			var misfit [2]float64
			for kind := range misfit {
				s.kindOf[h] = kind
				misfit[kind] = math.Abs(float64(scores[p]) - levels[l.class(g.pairs[p])])
			}
			if !math.IsNaN(misfit[0] + misfit[1]) {
				misfits[0], misfits[1] = misfits[0]+misfit[0], misfits[1]+misfit[1]
			}
		}
		s.kindOf[h] = own
		if misfits[1-own] < misfits[own] {
			s.kindOf[h] = 1 - own
		}
	}
}

// telling is the gap, as a logarithm, from which a majority of slower nodes needs the user's word.
// Below it, nodes that share a switch in a cloud look the same.
const telling = 0.2

// settleKinds returns each host's kind, or nil if all are of one. They are those declared, or else those that the
// earliest night shows, since a difference that has lasted is no fault.
func (j *judging) settleKinds(scores *pairScores, past *history) []int {
	if len(j.options.Kinds) > 0 {
		return j.declaredKinds()
	}
	hosts, least := j.tonight.hosts, j.options.least(scores.bands[0])
	tonight := scores.byBand[:scores.timeBands()]
	for _, old := range past.nights {
		g, byBand := old.graphOf(scores.graph), old.byBand[:scores.timeBands()]
		isMeasured := func(h int32) bool { return len(g.ofHost[h]) > 0 }
		if 4*len(upTo(len(hosts), isMeasured)) < 3*len(hosts) {
			continue
		}
		s := findSplit(g, byBand, least)
		if s == nil {
			return nil
		}
		s.refine(hosts, upTo(len(hosts), isMeasured), g, byBand)
		s.refine(hosts, upTo(len(hosts), func(h int32) bool { return !isMeasured(h) }), scores.graph, tonight)
		j.note("%s have been about %s slower than the rest since %s at least, and are taken for another kind of node",
			j.slowerKind(s), percent(s.gap), cmp.Or(old.Name, "the earliest night"))
		return s.kindOf
	}
	s := findSplit(scores.graph, tonight, least)
	if s == nil || 2*s.slower < s.nodes { // a minority is left to be named as slow
		return nil
	}
	s.refine(hosts, upTo(len(hosts), func(int32) bool { return true }), scores.graph, tonight)
	remark := fmt.Sprintf("%s are about %s slower than the rest. Either they are slow, or they are another kind of node "+
		"or farther apart; say which with --kind, --topology or --history", j.slowerKind(s), percent(s.gap))
	if s.gap >= telling {
		j.doubt("%s", remark)
	} else {
		j.note("%s", remark)
	}
	return s.kindOf
}

func (j *judging) slowerKind(s *split) string {
	return hostList(j.tonight.hosts, upTo(len(s.kindOf), func(h int32) bool { return s.kindOf[h] == 1 }))
}

// declaredKinds numbers the kinds from 1, and leaves 0 to the hosts that none names.
func (j *judging) declaredKinds() []int {
	kindOf := make([]int, len(j.tonight.hosts))
	for kind, name := range slices.Sorted(maps.Keys(j.options.Kinds)) {
		measured := 0
		for _, host := range j.options.Kinds[name] {
			if h := j.roster.place(host); h >= 0 {
				kindOf[h], measured = kind+1, measured+1
			}
		}
		if measured == 0 {
			j.note("--kind %s names no measured host", name)
		} else if measured < 3 {
			j.note("--kind %s has too few measured nodes to compare one with the others", name)
		}
	}
	return kindOf
}
