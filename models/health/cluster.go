package health

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
)

// clusterFactor is how many least effects the whole cluster must have slowed by. All its pairs bear that out.
const clusterFactor = 0.84

// leastInClass is how many pairs it takes for a class to have a level, unless they are all that there are.
const leastInClass = 4

// blameCluster holds the pairs of each level that nothing else explains against themselves on earlier nights.
func (a *attribution) blameCluster() {
	if len(a.history.nights) == 0 {
		return
	}
	byLevel := make([][]int32, a.layout.top()+1)
	for p, class := range a.classes {
		if !a.isBlamed[p] {
			level := a.layout.levelOfClass(class)
			byLevel[level] = append(byLevel[level], int32(p))
		}
	}
	c := &cause{shape: everyPair}
	var slowed []string
	measured, most := 0, 0
	for level, pairs := range byLevel {
		if len(pairs) == 0 || len(pairs) < leastInClass && len(a.pairs) > 2*leastInClass {
			continue
		}
		seenIn, since := a.stepsOf(pairs)
		if level > 0 || seenIn != nil {
			measured++
		}
		if seenIn == nil {
			continue
		}
		c.pairs, slowed = append(c.pairs, pairs...), append(slowed, topology.Class(level))
		if len(pairs) > most {
			c.seenIn, c.since, most = seenIn, &since, len(pairs)
		}
	}
	if c.seenIn == nil {
		return
	}
	if len(slowed) < measured {
		c.name = "of class " + strings.Join(slowed, " and ")
	}
	if top := a.layout.top(); top > 1 && c.name == "of class "+topology.Class(top) {
		if names, members := a.layout.groups(top - 1); len(names) == 2 { // either uplink would do it
			c.shape, c.hosts, c.name = uplink, members[0], names[0]+" or of "+names[1]
		}
	}
	a.accept(c)
}

// stepsOf returns the views in which some pairs are slower than they were, and the earlier night on which that began.
func (a *attribution) stepsOf(pairs []int32) (seenIn []*residuals, since int) {
	largest := 0.0
	var differences []float64
	for _, r := range a.views[len(a.bands):] {
		var levels []float64 // by night, relative to tonight
		var nights []int
		noise := 0.0
		for i, old := range a.history.nights {
			differences = differences[:0]
			for _, p := range pairs {
				differences = appendKnown(differences, old.score(r.band, p)-a.byBand[r.band][p])
			}
			if count := len(differences); old.sharesSizes[r.band] && count >= min(len(pairs), leastInClass) {
				levels, nights = append(levels, stats.MedianInPlace(differences)), append(nights, i)
				noise = max(noise, medianError(max(r.sigma, priorShare*r.least), count))
			}
		}
		if levels == nil {
			continue
		}
		least := max(clusterFactor*r.least, 5*noise)
		if len(levels) > 1 { // the night is the unit, so nights that differ among themselves raise the bar
			least += 5 * max(nightToNight(levels)-usualDrift, 0)
		}
		a.clusterBars[r.band] = min(a.clusterBars[r.band], caution(len(levels))*least+2*usualDrift)
		size, at := step(append(levels, 0), least)
		if size > 0 {
			seenIn = append(seenIn, r)
		}
		if size/r.least > largest {
			largest, since = size/r.least, append(nights, len(a.history.nights))[at]
		}
	}
	if len(pairs) < leastInClass && len(seenIn) == 1 && a.timeBands() > 3 { // so few pairs do not outvote a spike
		return nil, 0
	}
	return seenIn, since
}

// usualDrift is by how much healthy nights differ, as a logarithm. The least effect allows for that.
const usualDrift = 0.03

// caution widens the least effect where few nights came before, since they may themselves have been the odd ones.
func caution(nightsBefore int) float64 { return []float64{2.5, 1.25, 1}[min(nightsBefore, 3)-1] }

// step returns by how much the last of some nights' levels is raised, and on which night that began; or 0.
// A rise counts if it came at once and has held since, or, if it crept up, once it is over twice as large.
func step(levels []float64, least float64) (size float64, at int) {
	last := len(levels) - 1
	for at := 1; at <= last; at++ {
		before := stats.Median(levels[max(at-3, 0):at])
		if slices.Min(levels[at:])-before >= caution(at)*least && levels[at]-levels[at-1] >= 0.75*least {
			return levels[last] - before, at
		}
	}
	usual := stats.Median(levels[:last])
	size = levels[last] - usual
	if last < 3 || size < 2.25*least {
		return 0, 0
	}
	at = last
	for levels[at-1]-usual >= size/2 {
		at--
	}
	return size, at
}

// nightToNight returns the standard deviation of some nights' levels, or less if one step among them accounts for it.
func nightToNight(levels []float64) float64 {
	const medianMove = 0.954 // between two normal values, in standard deviations
	var moves []float64
	for i := 1; i < len(levels); i++ {
		moves = append(moves, math.Abs(levels[i]-levels[i-1]))
	}
	_, deviation := stats.MeanStddev(levels)
	return min(deviation, stats.MedianInPlace(moves)/medianMove)
}

// changes says what differs in the set-up of two nights.
func changes(before, after *Night) string {
	old, current := setupOf(before), setupOf(after)
	if len(old) == 0 || len(current) == 0 {
		return ""
	}
	all := maps.Clone(old)
	maps.Copy(all, current)
	var found []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if old[name] != current[name] {
			found = append(found, fmt.Sprintf("%s: %s → %s", name, cmp.Or(old[name], "unset"), cmp.Or(current[name], "unset")))
		}
	}
	return strings.Join(found, "; ")
}

func setupOf(n *Night) map[string]string {
	values := map[string][]string{}
	for _, r := range n.Runs {
		for name, value := range r.Setup {
			values[name] = append(values[name], value)
		}
	}
	joined := map[string]string{}
	for name, all := range values {
		joined[name] = strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), " and ")
	}
	return joined
}
