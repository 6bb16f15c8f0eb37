package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// blameNodes finds the nodes that are slow to most partners. Those among them that are quick to one another are not
// slow themselves: they are a group that the tree does not show.
func (a *attribution) blameNodes() {
	var nodes, groups, doubtful []*cause
	for _, r := range a.views {
		for _, e := range r.settleCore() {
			slow, unsure := r.outliers(e)
			if e.role == eitherEnd {
				a.noteNodeBar(r, e)
				var found []*cause
				found, slow = a.hiddenGroups(r, e, slow)
				for _, c := range found {
					groups = mergedOverlapping(groups, c)
				}
			}
			nodes, doubtful = a.addNodes(nodes, slow, r, e.role), a.addNodes(doubtful, unsure, r, e.role)
		}
	}
	var explained []int32
	isExplained := make([]bool, len(a.hosts))
	explain := func(c *cause) {
		explained = append(explained, c.pairs...)
		for _, h := range c.hosts {
			isExplained[h] = true
		}
	}
	for _, c := range groups {
		c.pairs = a.pairsLeaving(c.hosts)
		explain(c)
		a.judgeHiddenGroup(c)
	}
	nodes = slices.DeleteFunc(nodes, func(c *cause) bool { return isExplained[c.hosts[0]] && !a.exceeds(c, groups) })
	for _, c := range a.joinRows(a.joinWholeGroups(nodes)) {
		explain(c)
		a.acceptUnlessFar(c, a.hopOfLoneNode(c))
	}
	for _, c := range doubtful {
		if !isExplained[c.hosts[0]] && !a.bands[a.mainView(c).band].isTail() {
			a.doubts = append(a.doubts, fmt.Sprintf(
				"%s is %s slower than similar nodes, but they differ too much or are too few to be sure; %s",
				a.hostList(c.hosts), percent(a.excessOf(c, a.mainView(c))), a.confirmation(c)))
		}
		explain(c)
	}
	a.setAside(explained)
}

// addNodes adds a cause for each of some hosts, in a role.
func (a *attribution) addNodes(causes []*cause, hosts []int32, r *residuals, as role) []*cause {
	for _, h := range hosts {
		pairs := filter(a.ofHost[h], func(p int32) bool { return a.hasRole(p, h, as) })
		if a.hasSlowed(r, pairs) && (as != eitherEnd || !a.isSlowOneWay(r, h)) {
			causes = merged(causes, &cause{shape: wholeNode, hosts: []int32{h}, pairs: pairs, seenIn: []*residuals{r}})
		}
	}
	return causes
}

// isSlowOneWay reports whether a node was measured in both directions, and is as quick as others in one of them.
func (a *attribution) isSlowOneWay(r *residuals, host int32) bool {
	if !a.isDirected {
		return false
	}
	sent, received := r.corePairsOf(host, sender), r.corePairsOf(host, receiver)
	return min(len(sent), len(received)) >= 2 && min(medianOf(r.left, sent), medianOf(r.left, received)) < r.least/2
}

func (a *attribution) noteNodeBar(r *residuals, e *nodeEffects) {
	if e.peers < 2 || e.usualCount < 2 && e.peers > 2 { // with one partner each, a node cannot be told from a link
		return
	}
	sigma := max(e.sigma, medianError(r.sigma, e.usualCount))
	// A node at the bar is found half of the time; two deviations above it, nearly always.
	a.nodeBars[r.band] = min(a.nodeBars[r.band], max(r.nodeBar(e, sigma), 2*r.sigma)+2*sigma)
}

// hiddenGroups splits slow nodes into groups that are quick inside, and the nodes that remain.
func (a *attribution) hiddenGroups(r *residuals, e *nodeEffects, slow []int32) (groups []*cause, remaining []int32) {
	if len(slow) == 0 || a.bands[r.band].isTail() {
		return nil, slow
	}
	isQuick := stats.Quantile(r.background(), 0.05) + max(r.least, 2*r.sigma)
	isTaken := make([]bool, len(a.hosts))
	for _, first := range slow {
		if isTaken[first] {
			continue
		}
		halfway, members := e.sizes[first]/2, []int32{first}
		for i := 0; i < len(members); i++ {
			for _, p := range a.ofHost[members[i]] {
				other := a.partner(p, members[i])
				if float64(r.left[p]) < min(isQuick, halfway) && !isTaken[other] && !slices.Contains(members, other) &&
					r.isMostlySlow(other, halfway) {
					members = append(members, other)
				}
			}
		}
		if len(members) == 1 || !r.isQuickInside(members, min(isQuick, halfway)) {
			continue
		}
		members = append(members, inRowOf(members, r.strays(e, slow, members), len(a.hosts))...)
		for _, h := range members {
			isTaken[h] = true
		}
		slices.Sort(members)
		groups = append(groups, &cause{shape: uplink, hosts: members, seenIn: []*residuals{r}})
	}
	return groups, filter(slow, func(h int32) bool { return !isTaken[h] })
}

// isMostlySlow reports whether a host's pairs with the core are so slow that it could be behind a slow uplink.
func (r *residuals) isMostlySlow(host int32, from float64) bool {
	pairs := r.corePairsOf(host, eitherEnd)
	return len(pairs) > 0 && 2*countFrom(r.left, pairs, from) >= len(pairs)
}

func (g *graph) pairsInside(hosts []int32) []int32 {
	var inside []int32
	for _, h := range hosts {
		for _, p := range g.ofHost[h] {
			if g.pairs[p][0] == h && slices.Contains(hosts, g.pairs[p][1]) {
				inside = append(inside, p)
			}
		}
	}
	return inside
}

// pairsLeaving returns the pairs with one end among some hosts, which are ascending.
func (g *graph) pairsLeaving(hosts []int32) []int32 {
	var leaving []int32
	for _, h := range hosts {
		for _, p := range g.ofHost[h] {
			if _, isInside := slices.BinarySearch(hosts, g.partner(p, h)); !isInside {
				leaving = append(leaving, p)
			}
		}
	}
	return leaving
}

func (r *residuals) isQuickInside(hosts []int32, below float64) bool {
	return medianOf(r.left, r.pairsInside(hosts)) < below
}

// strays returns the slow nodes that are as slow as a group's members and were measured with none of them.
// Among sampled pairs they most likely belong to it, unless its members meet so often that none would be left out.
func (r *residuals) strays(e *nodeEffects, slow, members []int32) []int32 {
	// The pairs by which the members were found say nothing of how often they meet.
	n := float64(len(members))
	meetingRate := (float64(len(r.pairsInside(members))) - (n - 1)) / (n * (n - 1) / 2)
	const rare = 0.05
	if leftOut := n * math.Pow(1-min(meetingRate, 1), n); leftOut < rare {
		return nil
	}
	var sizes []float64
	for _, h := range members {
		sizes = append(sizes, e.sizes[h])
	}
	usual := quantileInPlace(sizes, 0.75)
	return filter(slow, func(h int32) bool {
		meets := slices.ContainsFunc(r.ofHost[h], func(p int32) bool { return slices.Contains(members, r.partner(p, h)) })
		return !meets && !slices.Contains(members, h) && math.Abs(e.sizes[h]-usual) < max(r.least, 3*e.sigmaOf(h))
	})
}

// mergedOverlapping adds a group to others, as part of one that shares a host with it.
func mergedOverlapping(groups []*cause, c *cause) []*cause {
	for _, old := range groups {
		if slices.ContainsFunc(c.hosts, func(h int32) bool { return slices.Contains(old.hosts, h) }) {
			old.hosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.hosts, c.hosts))))
			old.seenIn = append(old.seenIn, c.seenIn...)
			return groups
		}
	}
	return append(groups, c)
}

// judgeHiddenGroup blames the uplink of a group that the tree does not show. But if its own pairs are like all the
// others, the others are one switch and it is a second, and nothing says how far apart two switches should be.
func (a *attribution) judgeHiddenGroup(c *cause) {
	inside := a.pairsInside(c.hosts)
	hop := func(r *residuals) float64 { return -medianOf(r.left, inside) }
	isSecondSwitch := !slices.ContainsFunc(a.staticViews(), func(r *residuals) bool { return hop(r) >= r.least })
	if isSecondSwitch && !slices.ContainsFunc(c.seenIn, isChange) {
		return
	}
	a.acceptUnlessFar(c, hop)
}

// exceeds reports whether a member of a hidden group is slow beyond what the group is.
func (a *attribution) exceeds(node *cause, groups []*cause) bool {
	r := a.mainView(node)
	return !slices.ContainsFunc(groups, func(group *cause) bool {
		return slices.Contains(group.hosts, node.hosts[0]) &&
			a.excessOf(node, r) < a.excessOf(group, r)+linkFactor*r.least
	})
}

// leastInSwitch is how many nodes a switch needs for their all being slow to be put down to it.
const leastInSwitch = 4

// joinWholeGroups makes one cause of the nodes of a switch, if all of them are slow and too few others are for
// that to be chance.
func (a *attribution) joinWholeGroups(nodes []*cause) []*cause {
	if a.layout.top() < 2 || len(nodes) < leastInSwitch {
		return nodes
	}
	names, members := a.layout.groups(1)
	byGroup := make([][]*cause, len(names))
	for _, c := range nodes {
		group := a.layout.groupOf[1][c.hosts[0]]
		byGroup[group] = append(byGroup[group], c)
	}
	var causes []*cause
	for g, own := range byGroup {
		elsewhere := float64(len(nodes)-len(own)) / float64(len(a.hosts)-len(members[g]))
		isByChance := float64(len(names))*math.Pow(elsewhere, float64(len(own))) > falseAlarms
		if len(own) < leastInSwitch || len(own) < len(members[g]) || isByChance {
			causes = append(causes, own...)
			continue
		}
		whole := &cause{shape: wholeGroup, hosts: members[g], name: names[g]}
		whole.pairs = append(a.pairsLeaving(whole.hosts), a.pairsInside(whole.hosts)...)
		for _, c := range own {
			whole.seenIn = append(whole.seenIn, c.seenIn...)
		}
		causes = append(causes, whole)
	}
	return causes
}

// hopOfLoneNode returns what one more hop would add to a node that has no neighbour. For other causes it is 0,
// since their slow pairs with their own neighbours show that they are not far.
func (a *attribution) hopOfLoneNode(c *cause) func(*residuals) float64 {
	nearest := slices.MinFunc(c.pairs, func(p, q int32) int { return int(a.classes[p] - a.classes[q]) })
	return func(r *residuals) float64 {
		if a.layout.levelOfClass(a.classes[nearest]) < max(a.layout.top(), 2) {
			return math.Inf(-1)
		}
		return r.hopBelow(a.classes[nearest])
	}
}
