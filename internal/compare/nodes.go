package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// nodeChange says where among the pairs a change lies.
type nodeChange struct {
	hosts    []string // whose pairs changed unlike the rest
	logRatio float64  // of their pairs
	rest     float64  // of the other pairs

	pairs, changed int    // all that were compared, and those that took part in the change
	most           string // the pair that changed most
}

// pairChange is one pair's log ratio over some sizes.
type pairChange struct {
	pair
	logRatio float64
}

// findNodes looks at the pairs' own ratios: at the sizes that changed most, and then at the small and at the large
// ones, since a slow node among hundreds hardly moves the mean.
func findNodes(m *match, pairs []pair) nodeChange {
	const leastPairs = 3
	if !m.pairing.byPair {
		return nodeChange{}
	}
	var found nodeChange
	third := (len(m.points) + 2) / 3
	stretches := [][]point{m.points[:third], m.points[len(m.points)-third:]}
	band, hasChanged := m.widestBand()
	if hasChanged {
		stretches = slices.Insert(stretches, 0, band)
	}
	for i, points := range stretches {
		changes := pairChanges(points, pairs)
		if len(changes) < leastPairs {
			continue
		}
		if hasChanged && i == 0 {
			found.count(changes, meanLogRatio(points))
		}
		found.hosts, found.logRatio, found.rest = oddHosts(changes)
		if found.hosts != nil {
			break
		}
	}
	return found
}

// count counts the pairs that changed by at least half of the mean change.
func (n *nodeChange) count(changes []pairChange, mean float64) {
	largest := math.Inf(-1)
	for _, c := range changes {
		n.pairs++
		share := c.logRatio / mean
		if share >= 0.5 {
			n.changed++
		}
		if share > largest {
			largest, n.most = share, c.src+","+c.dst
		}
	}
}

// pairChanges returns each pair's mean log ratio over some points. At each it takes the median of a side's
// launches, so that a node that was disturbed in one launch does not stand out.
func pairChanges(points []point, pairs []pair) []pairChange {
	sums, counts := make([]float64, len(pairs)), make([]float64, len(pairs))
	times := [2][][]float64{make([][]float64, len(pairs)), make([][]float64, len(pairs))}
	for _, p := range points {
		for side, observations := range p.observations {
			for _, o := range observations {
				times[side][o.pair] = append(times[side][o.pair], o.logTime)
			}
		}
		for i := range pairs {
			a, b := times[base][i], times[other][i]
			if len(a) > 0 && len(b) > 0 {
				sums[i] += stats.MedianInPlace(b) - stats.MedianInPlace(a)
				counts[i]++
			}
			times[base][i], times[other][i] = a[:0], b[:0]
		}
	}
	var changes []pairChange
	for i, hosts := range pairs {
		if counts[i] > 0 && hosts.src != "" && hosts.dst != "" {
			changes = append(changes, pairChange{hosts, sums[i] / counts[i]})
		}
	}
	return changes
}

// oddHosts returns up to a quarter of the hosts, whose pairs changed the same way and unlike all others: by 10% more,
// and by five times the spread among the others. It also returns the median change of their pairs, and of the rest.
func oddHosts(changes []pairChange) (hosts []string, theirs, rest float64) {
	const leastGap, spreads, leastPairs = 0.095, 5, 3
	byHost := map[string][]float64{}
	for _, c := range changes {
		byHost[c.src] = append(byHost[c.src], c.logRatio)
		if c.dst != c.src {
			byHost[c.dst] = append(byHost[c.dst], c.logRatio)
		}
	}
	for _, direction := range []float64{1, -1} {
		// A host's score is what three quarters of its pairs reach, so that one odd partner does not lift it.
		scores := map[string]float64{}
		for host, ratios := range byHost {
			if len(ratios) >= leastPairs {
				scores[host] = direction * stats.Quantile(stats.Sorted(ratios), 0.5-direction/4)
			}
		}
		ranked := slices.Sorted(maps.Keys(scores))
		slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
		for n := 1; n <= len(ranked)/4; n++ {
			if scores[ranked[n-1]]-scores[ranked[n]] < leastGap/2 {
				continue
			}
			inside, outside := splitByHosts(changes, ranked[:n])
			usual := stats.Median(outside)
			if scores[ranked[n-1]]-direction*usual >= max(leastGap, spreads*stats.RobustSigmaInPlace(outside)) {
				hosts, theirs, rest = ranked[:n], stats.Median(inside), usual
			}
		}
		if hosts != nil {
			break
		}
	}
	return hosts, theirs, rest
}

// splitByHosts returns the log ratios of the pairs that have one of the hosts, and of those that have none.
func splitByHosts(changes []pairChange, hosts []string) (inside, outside []float64) {
	for _, c := range changes {
		if slices.Contains(hosts, c.src) || slices.Contains(hosts, c.dst) {
			inside = append(inside, c.logRatio)
		} else {
			outside = append(outside, c.logRatio)
		}
	}
	return inside, outside
}

// sentence says where the change lies, if anything is known of that.
func (n *nodeChange) sentence() string {
	switch {
	case n.hosts != nil:
		return fmt.Sprintf("The change lies in %s, whose pairs took %s; the other pairs took %s.",
			hostList(n.hosts), took(n.logRatio, n.logRatio), took(n.rest, n.rest))
	case n.pairs == 0:
		return ""
	case n.changed == n.pairs:
		return fmt.Sprintf("The change is in all %d pairs.", n.pairs)
	case 4*n.changed >= 3*n.pairs:
		return fmt.Sprintf("The change is in nearly all pairs: %d of %d.", n.changed, n.pairs)
	}
	return fmt.Sprintf("The change is in %d of %d pairs, and greatest in %s; no one node accounts for it.",
		n.changed, n.pairs, n.most)
}
