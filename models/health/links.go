package health

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
)

// wildlyUneven is the ratio, between the slowest tenth of similar pairs and the quickest, from which a network is
// a finding by itself. Real clouds reach 1.7, and the far corners of a large torus about 2.
const wildlyUneven = 3

// blameUnevenness reports whether similar pairs differ so much that no single one can be judged.
func (a *attribution) blameUnevenness() bool {
	c := &cause{shape: uneven}
	for _, r := range a.staticViews() {
		pairs := upTo(len(a.pairs), func(p int32) bool { return known(r.left[p]) && !a.isWithinNode(p) })
		sorted := stats.Sorted(knownOf(r.left, pairs))
		at := func(share float64) float64 { return stats.Quantile(sorted, share) }
		// Without a tree, near and far pairs may differ by as much. But then the slowest are much alike.
		isLevels := a.layout.isSparse && at(0.95)-at(0.8) < r.least
		if at(0.9)-at(0.1) >= max(math.Log(wildlyUneven), r.least) && !isLevels {
			c.pairs, c.seenIn = pairs, append(c.seenIn, r)
		}
	}
	if c.seenIn != nil {
		a.causes = append(a.causes, c)
	}
	return c.seenIn != nil
}

// pairNoise is what is left of each pair in one view when its class and its two nodes are accounted for.
type pairNoise struct {
	*residuals
	own    []float32 // by pair, on the scale of sigma even if its class is noisier
	sigma  float64
	count  int
	slowAt float64 // from which a lone pair is slow
}

// leastPartners is how many pairs a node needs for its own effect to be taken off them.
const leastPartners = 6

func (r *residuals) pairNoise() *pairNoise {
	n := &pairNoise{residuals: r, own: slices.Clone(r.left)}
	effects := r.nodeEffects(eitherEnd)
	byClass := make([][]int32, r.classCount())
	for p, ends := range r.pairs {
		for _, h := range ends {
			if effects.counts[h] >= leastPartners && ends[0] != ends[1] {
				n.own[p] -= float32(effects.sizes[h])
			}
		}
		if known(n.own[p]) {
			byClass[r.classes[p]], n.count = append(byClass[r.classes[p]], int32(p)), n.count+1
		}
	}
	n.sigma = stats.RobustSigmaInPlace(knownOf(n.own, slices.Concat(byClass[r.classesPerLevel():]...)))
	floor := max(n.sigma, priorShare*r.least)
	for class, pairs := range byClass {
		own := stats.RobustSigmaInPlace(knownOf(n.own, pairs))
		for _, p := range pairs {
			if len(pairs) < 3 { // too few to say which of them is odd
				n.own[p] = unknown
			} else if own > floor && (len(pairs) >= 20 || r.levelOfClass(int32(class)) == 0) {
				n.own[p] *= float32(floor / own)
			}
		}
	}
	n.slowAt = max(linkFactor*r.least, r.bar(n.sigma, n.count, n.count))
	return n
}

// isOnlyFar reports whether a pair is no slower than the farthest class. An inferred tree may have put it too near.
func (a *attribution) isOnlyFar(p int32, band int) bool {
	r := a.views[band]
	if a.layout.isSupplied || a.isWithinNode(p) || a.bands[band].isTail() {
		return false
	}
	return float64(r.values[p]) < r.levels[a.layout.classAt(a.classes[p], a.layout.top())]+r.least
}

// blamePairs explains the slow pairs that remain: by nodes that have many, by links, or by the way they were measured.
func (a *attribution) blamePairs() {
	var noises []*pairNoise
	for _, r := range a.views {
		n := r.pairNoise()
		noises = append(noises, n)
		if n.count >= 3 {
			a.linkBars[r.band] = min(a.linkBars[r.band], max(n.slowAt, 8*n.sigma)+2*n.sigma)
		}
	}
	for _, n := range noises {
		a.blamePartlySlowNodes(n, noises)
	}
	slow := a.slowPairs(noises)
	a.dropSpikes(slow, noises)
	links := a.chooseLinks(slow, noises)
	for _, p := range links {
		c := &cause{shape: onePair, hosts: new(undirected(a.pairs[p]))[:], pairs: []int32{p}, seenIn: slow[p].seenIn}
		if a.isWithinNode(p) {
			c.shape, c.hosts = withinNode, c.hosts[:1]
		}
		a.accept(c)
		delete(slow, p)
	}
	a.explainScattered(slow)
}

// blamePartlySlowNodes takes out, one at a time, the nodes that have more slow pairs than the rate among the others
// explains.
func (a *attribution) blamePartlySlowNodes(n *pairNoise, all []*pairNoise) {
	from := max(2*n.least, 2.5*n.sigma)
	isSlow := func(p int32) bool {
		return float64(n.own[p]) >= from && !a.isOnlyFar(p, n.band) && a.hasSlowed(n.residuals, []int32{p})
	}
	slowOf, slowCount := make([][]int32, len(a.hosts)), 0
	for _, p := range upTo(len(a.pairs), func(p int32) bool { return !a.isWithinNode(p) && isSlow(p) }) {
		for _, h := range a.pairs[p] {
			slowOf[h] = append(slowOf[h], p)
		}
		slowCount++
	}
	hosts := upTo(len(a.hosts), func(h int32) bool { return len(slowOf[h]) >= 3 })
	slices.SortStableFunc(hosts, func(x, y int32) int { return len(slowOf[y]) - len(slowOf[x]) })
	var causes []*cause
	for _, h := range hosts {
		pairs, tries := filter(slowOf[h], isSlow), len(knownOf(n.own, a.ofHost[h]))
		others := float64(slowCount-len(pairs)) + 0.5 // so that a rate is never taken for zero
		chance := binomialTail(len(pairs), tries, others/float64(max(n.count-tries, 1)))
		isClear := medianOf(n.own, pairs) >= max(linkFactor*n.least, 3.5*n.sigma)
		// Where no other pair is slow, the few pairs of a small cluster need not be unlikely as well.
		if a.partnersIn(pairs, h) < 3 || !isClear || chance >= n.chance(len(a.hosts)) && slowCount > len(pairs) {
			continue
		}
		causes = append(causes, &cause{shape: someOfNode, hosts: []int32{h}, pairs: pairs, seenIn: []*residuals{n.residuals}})
		slowCount -= len(pairs)
		for _, other := range all {
			for _, p := range a.ofHost[h] {
				other.own[p] = unknown
			}
		}
	}
	for _, c := range causes {
		c.seenIn = a.viewsShowing(c.pairs, n.residuals)
		a.accept(c)
	}
}

func (g *graph) partnersIn(pairs []int32, host int32) int {
	partners := map[int32]bool{}
	for _, p := range pairs {
		partners[g.partner(p, host)] = true
	}
	return len(partners)
}

// viewsShowing returns the view in which some pairs were found slow, and the others in which they are.
func (a *attribution) viewsShowing(pairs []int32, found *residuals) []*residuals {
	return slices.DeleteFunc(slices.Clone(a.views), func(r *residuals) bool {
		return r != found && !(medianOf(r.left, pairs) >= max(linkFactor*r.least, 3*r.sigma))
	})
}

// slowPair is a pair that is too slow for normal noise.
type slowPair struct {
	seenIn []*residuals
	excess float64 // as a logarithm: the second largest among the bands, since the largest may hold a spike
}

func (a *attribution) slowPairs(noises []*pairNoise) map[int32]*slowPair {
	slow := map[int32]*slowPair{}
	for _, n := range noises {
		for p := range int32(len(a.pairs)) {
			isSlow := float64(n.own[p]) >= n.slowAt && float64(n.left[p]) >= linkFactor*n.least
			if !isSlow || !n.isChange && a.isOnlyFar(p, n.band) || !a.hasSlowed(n.residuals, []int32{p}) {
				continue
			}
			if slow[p] == nil {
				slow[p] = &slowPair{}
			}
			slow[p].seenIn = append(slow[p].seenIn, n.residuals)
		}
	}
	for p, pair := range slow {
		byBand := map[int]float64{}
		for _, r := range pair.seenIn {
			byBand[r.band] = max(byBand[r.band], float64(r.left[p]))
		}
		pair.excess = slices.Sorted(maps.Values(byBand))[max(len(byBand)-2, 0)]
	}
	return slow
}

// dropSpikes forgets pairs that are slow at too few neighbouring sizes. How many it takes follows from how often
// a pair is slow at a single size, as is common in logs with one sample a size.
func (a *attribution) dropSpikes(slow map[int32]*slowPair, noises []*pairNoise) {
	if len(slow) == 0 {
		return
	}
	runs, lone := a.longestSlowRuns(), 0
	for _, run := range runs {
		if run == 1 {
			lone++
		}
	}
	cells := float64(len(a.pairs) * len(a.sweep.sizes))
	for p, pair := range slow {
		others := lone
		if runs[p] == 1 {
			others--
		}
		isTail := !slices.ContainsFunc(pair.seenIn, func(r *residuals) bool { return !a.bands[r.band].isTail() })
		isByChance := cells*math.Pow(float64(others)/cells, float64(runs[p])) > falseAlarms
		if !isTail && runs[p] > 0 && runs[p] < len(a.sweep.sizes) && (isByChance || a.isLoneSpike(p, runs[p], pair)) {
			delete(slow, p)
		}
	}
	for _, n := range noises { // nor do spikes belong to the tail that links are held against
		for p, run := range runs {
			if run <= 1 && slow[int32(p)] == nil && float64(n.own[p]) >= max(n.slowAt, 1.5*linkFactor*n.least) {
				n.own[p] = unknown
			}
		}
	}
}

// isLoneSpike reports whether a pair is slow at one size alone, though another near it would show a fault too.
// Only the smallest and the largest size can stand for themselves, where the next is over 8 times as far out.
func (a *attribution) isLoneSpike(p int32, run int, pair *slowPair) bool {
	sizes := a.sweep.sizes
	standsAlone := func(r *residuals) bool {
		return r.band == 0 && sizes[1] > 8*max(sizes[0], 8) ||
			r.band == a.timeBands()-1 && sizes[len(sizes)-1] > 8*sizes[len(sizes)-2]
	}
	return run == 1 && !slices.ContainsFunc(pair.seenIn, standsAlone) && !a.row(p).isRetested
}

// longestSlowRuns returns by pair the most neighbouring sizes at which it is slower than its class by a link's least.
func (a *attribution) longestSlowRuns() []int {
	longest, current := make([]int, len(a.pairs)), make([]int, len(a.pairs))
	for _, r := range a.staticViews() {
		margin := float32(math.Exp(max(linkFactor*r.least, 4*r.sigma)))
		for _, size := range a.bands[r.band].sizes {
			usual := a.centres[size]
			for p := range int32(len(a.pairs)) {
				if a.time(p, size) >= usual*margin*float32(math.Exp(float64(a.byBand[r.band][p]-r.left[p]))) {
					current[p]++
					longest[p] = max(longest[p], current[p])
				} else {
					current[p] = 0
				}
			}
		}
	}
	return longest
}

// few returns how many slow pairs can be that many links. More have a cause in common. Among pairs that were measured
// side by side it stays well below what collisions bring about.
func (a *attribution) few() int {
	few := max(3, min(len(a.pairs)/250, len(a.hosts)/8))
	if a.row(0).isInRound {
		few = min(few, max(len(a.pairs)/60, 1))
	}
	if a.isDirected {
		few *= 2
	}
	return few
}

// chooseLinks returns the slow pairs that are faults of their own: those far beyond all others, and those that have
// been slow too often for chance.
func (a *attribution) chooseLinks(slow map[int32]*slowPair, noises []*pairNoise) []int32 {
	pairs := slices.Sorted(maps.Keys(slow))
	if len(pairs) == 0 {
		return nil
	}
	beyond := 0.0 // among many slow pairs, a link must also be beyond the rest of those
	if len(pairs) > a.few() || a.isOneRound(pairs) {
		byExcess := slices.Clone(pairs)
		slices.SortFunc(byExcess, func(p, q int32) int { return cmp.Compare(slow[q].excess, slow[p].excess) })
		beyond = 1.5 * slow[byExcess[min(a.few(), len(pairs)-1)]].excess
	}
	standsApart := map[int32]bool{}
	for _, n := range noises {
		for _, p := range n.farthestOut(a.few(), slow) {
			standsApart[p] = slow[p].excess >= beyond
		}
	}
	passing := a.history.passingSlowPairs(a, slow)
	rate := max(float64(len(pairs))/float64(len(a.pairs)), passing.rate)
	repeated := filter(pairs, func(p int32) bool {
		repeats := a.history.nightsSlow(a, p, slow[p])
		isUnlikely := float64(len(a.pairs))*math.Pow(rate, float64(1+repeats)) < falseAlarms
		return repeats > 0 && isUnlikely || a.row(p).isRetested
	})
	return filter(pairs, func(p int32) bool {
		isRepeated := len(repeated) <= a.few() && slices.Contains(repeated, p)
		isUsual := passing.isCommon() && slow[p].excess < 1.5*passing.excess
		// One that lasts among others that pass is a link. If all last, only the gap tells it from a heavy tail.
		return standsApart[p] && !isUsual || isRepeated && (standsApart[p] || len(pairs) > 4*len(repeated))
	})
}

// farthestOut returns the slow pairs, at most so many, that lie beyond a gap in this view.
func (n *pairNoise) farthestOut(most int, slow map[int32]*slowPair) []int32 {
	isCandidate := func(p int32) bool { return slow[p] != nil && slices.Contains(slow[p].seenIn, n.residuals) }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(slow)), isCandidate) {
		return nil
	}
	pairs := upTo(len(n.own), func(p int32) bool { return known(n.own[p]) })
	slices.SortStableFunc(pairs, func(p, q int32) int { return cmp.Compare(n.own[q], n.own[p]) })
	if others := slices.IndexFunc(pairs, func(p int32) bool { return slow[p] == nil }); others >= 0 {
		most = min(most, others)
	}
	count := standApart(knownOf(n.own, pairs), most, max(n.sigma, priorShare*n.least/2), n.chance(1))
	return filter(pairs[:count], isCandidate)
}

// isOneRound reports whether some pairs could be those of one round: they are many, and hardly a node is in two.
func (a *attribution) isOneRound(pairs []int32) bool {
	hosts, distinct := map[int32]bool{}, map[[2]int32]bool{}
	for _, p := range pairs {
		hosts[a.pairs[p][0]], hosts[a.pairs[p][1]], distinct[undirected(a.pairs[p])] = true, true, true
	}
	isMany := len(pairs) > a.few() && 3*len(hosts) >= a.measuredHosts() || 4*len(hosts) >= 3*a.measuredHosts()
	return len(distinct) >= 2 && isMany && 10*len(hosts) >= 9*2*len(distinct) && !a.row(pairs[0]).isAlone
}

// Slow pairs with nothing in common are a finding from this share of the pairs, or from this ratio, on.
// Collisions in a shared uplink stay below both.
const (
	scatteredShare = 0.12
	scatteredRatio = 4
)

// explainScattered says what is to be made of slow pairs that have no node or switch in common.
func (a *attribution) explainScattered(slow map[int32]*slowPair) {
	c := &cause{shape: scattered, name: "with no node or switch in common"}
	var excesses []float64
	for _, p := range slices.Sorted(maps.Keys(slow)) {
		views := slices.DeleteFunc(slices.Clone(slow[p].seenIn), func(r *residuals) bool {
			return a.bands[r.band].isTail() || a.isOnlyFar(p, r.band)
		})
		if len(views) > 0 {
			c.pairs, excesses = append(c.pairs, p), append(excesses, slow[p].excess)
			c.seenIn = append(c.seenIn, slices.DeleteFunc(views, func(r *residuals) bool {
				return slices.Contains(c.seenIn, r)
			})...)
		}
	}
	if len(c.pairs) == 0 {
		return
	}
	typical, passing := stats.MedianInPlace(excesses), a.history.passingSlowPairs(a, slow)
	share := float64(len(c.pairs)) / float64(len(a.pairs))
	lasting := filter(c.pairs, func(p int32) bool { return a.history.nightsSlow(a, p, slow[p]) > 0 })
	alone := filter(c.pairs, func(p int32) bool { return a.row(p).isAlone || a.row(p).isRetested })
	isMany, isLasting := len(c.pairs) > a.few(), 2*len(lasting) > len(c.pairs)
	isWild := typical >= math.Log(scatteredRatio) || share >= scatteredShare && typical >= math.Log(1.5)
	isNew := len(a.history.nights) >= 3 && !passing.isCommon()
	remark := fmt.Sprintf("%s of %d took about %s longer than similar ones (%s)",
		units.Count(len(c.pairs), "pair"), len(a.pairs), percent(typical), a.worstOf(c.pairs, slow))
	const serially = "; measure again with collect pingpong --serial"
	switch {
	case passing.isCommon() && !isLasting && share <= 2*passing.rate+3/float64(len(a.pairs)) && share < scatteredShare:
		a.notes = append(a.notes, remark+"; other pairs did on earlier nights, so this is the cluster's noise")
	case a.isOneRound(c.pairs) && !isLasting:
		a.doubts = append(a.doubts, remark+"; they share no node, so one round was probably disturbed; measure again")
	case isMany && (isWild || isNew || len(alone) > a.few() && !isLasting && typical >= math.Log(1.5)):
		a.accept(c)
	case isLasting:
		a.notes = append(a.notes, remark+"; they did on earlier nights too, so their routes may be longer")
	case isMany && len(alone) < len(c.pairs):
		a.doubts = append(a.doubts, remark+"; they have nothing in common, and may have collided in their rounds"+serially)
	default:
		a.doubts = append(a.doubts, remark+", which may be this network's scatter; "+a.confirmation(c))
	}
}

// worstOf names the slowest of some slow pairs.
func (a *attribution) worstOf(pairs []int32, slow map[int32]*slowPair) string {
	worst := slices.MaxFunc(pairs, func(p, q int32) int { return cmp.Compare(slow[p].excess, slow[q].excess) })
	if len(pairs) == 1 {
		return a.pairName(worst)
	}
	return fmt.Sprintf("the slowest, %s, took %s longer", a.pairName(worst), percent(slow[worst].excess))
}
