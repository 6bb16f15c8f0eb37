package health

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// meeting is the pairs of one class between two groups, or inside one.
type meeting struct {
	groups [2]int
	class  int32
	pairs  []int32
}

// meetingsAt sorts the pairs that accept takes by the groups of a level that their ends are in.
func (a *attribution) meetingsAt(level int, accept func(p int32) bool) []*meeting {
	var all []*meeting
	places := map[[3]int]*meeting{}
	for p, ends := range a.pairs {
		if !accept(int32(p)) {
			continue
		}
		g, h := a.layout.groupOf[level][ends[0]], a.layout.groupOf[level][ends[1]]
		key := [3]int{min(g, h), max(g, h), int(a.classes[p])}
		if places[key] == nil {
			places[key] = &meeting{groups: [2]int{key[0], key[1]}, class: a.classes[p]}
			all = append(all, places[key])
		}
		places[key].pairs = append(places[key].pairs, int32(p))
	}
	return all
}

// blameUplinks finds the groups whose levels to the other groups exceed those among the others, from the top down.
func (a *attribution) blameUplinks() {
	for level := a.layout.top() - 1; level >= 1; level-- {
		names, members := a.layout.groups(level)
		meetings := a.meetingsAt(level, func(p int32) bool { return a.layout.levelOfClass(a.classes[p]) > level })
		isDone := make([]bool, len(names))
		for range len(names) / 2 {
			group, seenIn := a.slowestUplink(meetings, members, isDone)
			if seenIn == nil {
				break
			}
			c := &cause{shape: uplink, hosts: members[group], name: names[group], seenIn: seenIn}
			for _, m := range meetings {
				if slices.Contains(m.groups[:], group) {
					c.pairs = append(c.pairs, m.pairs...)
				}
			}
			isDone[group] = true
			a.takeOffUplink(c)
		}
	}
}

// doubtLoneMeeting speaks up if the cluster falls into two parts between which large messages take far longer.
// There is no third part to show how long they should take.
func (a *attribution) doubtLoneMeeting() {
	top := a.layout.top()
	if top < 2 || a.layout.isSupplied || len(a.history.nights) > 0 {
		return
	}
	_, members := a.layout.groups(top - 1)
	if len(members) != 2 {
		return
	}
	smaller := slices.MinFunc(members, func(x, y []int32) int { return len(x) - len(y) })
	between := a.pairsLeaving(smaller)
	if len(between) == 0 {
		return
	}
	hop := a.views[a.timeBands()-1].hopBelow(a.classes[a.inCommonestClass(between)[0]])
	if hop > longestHop {
		a.doubts = append(a.doubts, fmt.Sprintf("%s takes %s longer to reach the others than its own neighbours. "+
			"Either the link between them is slow, or they are that far apart; give --topology or --history",
			a.hostList(smaller), percent(hop)))
	}
}

// takeOffUplink removes a slow uplink's effect, and accepts it as a cause unless the group may only be farther away.
func (a *attribution) takeOffUplink(c *cause) {
	for _, r := range a.views {
		r.takeOff(c.pairs, r.levelsBeside(c.pairs))
		r.fit()
	}
	class := a.classes[a.inCommonestClass(c.pairs)[0]]
	a.acceptUnlessFar(c, func(r *residuals) float64 { return r.hopBelow(class) })
}

// slowestUplink returns the group that stands out most, and the views in which it does; none if no group does.
func (a *attribution) slowestUplink(meetings []*meeting, members [][]int32, isDone []bool) (int, []*residuals) {
	seenIn, strengths := make([][]*residuals, len(members)), make([]float64, len(members))
	for _, r := range a.views {
		effects, pairs := r.uplinkEffects(meetings, len(members))
		var nodes *nodeEffects
		for g, effect := range effects {
			core := len(filter(members[g], func(h int32) bool { return r.isCore[h] }))
			if isDone[g] || core < 2 || !(effect >= r.least) || !a.hasSlowed(r, pairs[g]) {
				continue
			}
			if nodes == nil {
				nodes = r.nodeEffects(eitherEnd)
			}
			sigma := math.Hypot(r.sigmaWithinGroups(nodes)/math.Sqrt(float64(core)), medianError(r.sigma, len(pairs[g])))
			if others := slices.DeleteFunc(slices.Clone(effects), math.IsNaN); len(others) >= 6 {
				sigma = max(sigma, stats.RobustSigmaInPlace(others)) // on a mesh, healthy groups differ too
			}
			if effect >= r.bar(sigma, nodes.peers, len(members)) {
				seenIn[g], strengths[g] = append(seenIn[g], r), max(strengths[g], effect/r.least)
			}
		}
	}
	group := slices.Index(strengths, slices.Max(strengths))
	return group, seenIn[group]
}

// sigmaWithinGroups is how much the core's nodes differ from the others on their own switch.
func (r *residuals) sigmaWithinGroups(e *nodeEffects) float64 {
	var differences []float64
	last := map[int]float64{}
	for h, size := range e.sizes {
		if !r.isCore[h] || math.IsNaN(size) {
			continue
		}
		if other, hasOne := last[r.groupOf[1][h]]; hasOne {
			differences = append(differences, (size-other)/math.Sqrt2, (other-size)/math.Sqrt2)
		}
		last[r.groupOf[1][h]] = size
	}
	return stats.RobustSigmaInPlace(differences)
}

// fewGroups is the number of groups up to which one of them can move the median of all their meetings.
const fewGroups = 12

// uplinkEffects returns by group how much slower its meetings are than those of the same classes among the other
// groups, or NaN, and the core's pairs in them.
func (r *residuals) uplinkEffects(meetings []*meeting, groups int) (effects []float64, pairs [][]int32) {
	medians, own := make([]float64, len(meetings)), make([][]int, groups)
	pairs = make([][]int32, groups)
	for i, m := range meetings {
		core := filter(m.pairs, r.isCorePair)
		medians[i] = medianOf(r.values, core)
		for _, g := range m.groups {
			if len(core) > 0 {
				own[g], pairs[g] = append(own[g], i), append(pairs[g], core...)
			}
		}
	}
	for g := range groups {
		usual := r.levels
		if groups <= fewGroups {
			usual = levelsWithout(g, meetings, medians, r.classCount())
		}
		var excess []float64
		for _, i := range own[g] {
			excess = appendKnown(excess, float32(medians[i]-usual[meetings[i].class]))
		}
		effect := math.NaN()
		if len(excess) >= 2 { // a single meeting cannot tell one group's uplink from the other's
			effect = stats.Select(excess, int(effectQuantile*float64(len(excess))))
		}
		effects = append(effects, effect)
	}
	return effects, pairs
}

// levelsWithout returns by class the median of the meetings that a group has no part in.
func levelsWithout(group int, meetings []*meeting, medians []float64, classCount int) []float64 {
	byClass := make([][]float64, classCount)
	for i, m := range meetings {
		if !slices.Contains(m.groups[:], group) {
			byClass[m.class] = appendKnown(byClass[m.class], float32(medians[i]))
		}
	}
	levels := make([]float64, classCount)
	for class, own := range byClass {
		levels[class] = quantileInPlace(own, 0.49) // of two the quicker, since faults only slow
	}
	return levels
}

// hopBelow returns how much slower a class is than the one below it, or 0 if there is none.
func (r *residuals) hopBelow(class int32) float64 {
	level := r.levelOfClass(class)
	if level < 2 {
		return 0
	}
	hop := r.levels[class] - r.levels[r.classAt(class, level-1)]
	if math.IsNaN(hop) {
		return 0
	}
	return hop
}

// longestHop is the most, as a logarithm, that is put down to a level of the tree which only one node or group has.
const longestHop = 0.6

// acceptUnlessFar accepts a node or group that is slow towards all others, unless it may only be farther away.
// That is so if in no band it is slower than one more hop would make it, and it has not become so.
func (a *attribution) acceptUnlessFar(c *cause, hop func(*residuals) float64) {
	mayBeFar := !a.layout.isSupplied && !slices.ContainsFunc(c.seenIn, isChange)
	for _, r := range a.staticViews() {
		if a.excessOf(c, r) > min(hop(r)+r.least/2, longestHop) {
			mayBeFar = false
		}
	}
	if !mayBeFar || a.bands[a.mainView(c).band].isTail() {
		a.accept(c)
		return
	}
	since := a.sinceOf(c)
	remark := fmt.Sprintf("%s takes %s longer to reach the others, which is what one more switch on the way would add",
		a.hostList(c.hosts), percent(a.excessOf(c, a.mainView(c))))
	switch {
	case len(a.history.nights) == 0:
		a.doubts = append(a.doubts, remark+"; give --topology to tell whether it is farther away or slow")
	case since == 0:
		a.notes = append(a.notes, remark+"; that was so on every night, and is taken as its place (see --topology)")
	default:
		a.accept(c)
	}
}

// leastInBlock is how many nodes each side of a meeting needs for a slowdown to be the switches' and not a node's.
const leastInBlock = 3

// blameBlocks gives the meetings of the lowest groups levels of their own, since real fabrics are not regular,
// and blames the few that are far slower than the others of their class.
func (a *attribution) blameBlocks() {
	if a.layout.top() < 2 {
		return
	}
	names, members := a.layout.groups(1)
	meetings := a.meetingsAt(1, func(p int32) bool { return !a.isWithinNode(p) })
	var causes []*cause
	for _, r := range a.views {
		for _, m := range r.levelBlocks(meetings) {
			g, h := m.groups[0], m.groups[1]
			c := &cause{shape: block, hosts: members[g], name: "inside " + names[g], seenIn: []*residuals{r}}
			if g != h {
				c.hosts = slices.Sorted(slices.Values(slices.Concat(members[g], members[h])))
				c.name = "between " + names[g] + " and " + names[h]
			}
			c.pairs = filter(m.pairs, func(p int32) bool { return !a.isBlamed[p] })
			if len(c.pairs) > 0 && (!r.isChange || a.history.medianChange(a.pairScores, r.band, c.pairs) >= r.least) {
				causes = merged(causes, c)
			}
		}
	}
	if len(causes) > max(len(names)/2, 2) {
		causes = []*cause{a.joinBlocks(causes)}
	}
	for _, c := range causes {
		a.accept(c)
		a.setAside(c.pairs)
	}
}

// joinBlocks makes one cause of many slow meetings.
func (a *attribution) joinBlocks(blocks []*cause) *cause {
	c := &cause{shape: scattered, name: fmt.Sprintf("between %d pairs of switches", len(blocks))}
	for _, one := range blocks {
		c.pairs, c.seenIn = append(c.pairs, one.pairs...), append(c.seenIn, one.seenIn...)
	}
	return c
}

// levelBlocks takes each large meeting's own median off its pairs, and returns the meetings that stand out.
func (r *residuals) levelBlocks(meetings []*meeting) []*meeting {
	offsets, errors := map[*meeting]float64{}, map[*meeting]float64{}
	var large []*meeting
	for _, m := range meetings {
		core := filter(m.pairs, r.isCorePair)
		if r.isSpreadOverNodes(core) {
			offsets[m], errors[m], large = medianOf(r.left, core), medianError(r.sigma, len(core)), append(large, m)
		}
	}
	slices.SortStableFunc(large, func(x, y *meeting) int { return cmp.Compare(offsets[y], offsets[x]) })
	var descending []float64
	for _, m := range large {
		descending = append(descending, offsets[m])
		for _, p := range m.pairs {
			r.values[p] -= float32(offsets[m])
		}
	}
	sigma := stats.RobustSigmaInPlace(slices.Collect(maps.Values(offsets)))
	count := len(large) // any number of them may have changed
	if !r.isChange {    // but many that are alike are a level that the tree lacks
		count = standApart(descending, 2, max(sigma, priorShare*r.least), r.chance(1))
	}
	slow := slices.DeleteFunc(large[:count], func(m *meeting) bool {
		return offsets[m] < max(2*r.least, r.bar(max(sigma, errors[m]), len(r.ofHost), len(offsets)))
	})
	r.fit()
	return slow
}

// isSpreadOverNodes reports whether some pairs are enough, and no node has over a third of them.
func (r *residuals) isSpreadOverNodes(pairs []int32) bool {
	if len(pairs) < leastInBlock*leastInBlock {
		return false
	}
	counts := map[int32]int{}
	for _, p := range pairs {
		counts[r.pairs[p][0]]++
		counts[r.pairs[p][1]]++
	}
	return leastInBlock*slices.Max(slices.Collect(maps.Values(counts))) <= len(pairs)
}
