package health

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/table"
)

// shape is the pattern of pairs that a cause slows.
type shape int

const (
	wholeNode  shape = iota // all of a node's pairs, or all in one direction
	someOfNode              // its pairs with some partners
	withinNode              // the pair of two of its own ranks
	onePair                 // a link
	uplink                  // the pairs that leave a group
	wholeGroup              // all pairs of all of a group's nodes
	block                   // the pairs inside a group, or between two
	scattered               // many pairs with nothing in common
	uneven                  // no pair in particular: they all differ
	everyPair               // all pairs, or those of some classes
)

func (s shape) kind() string {
	switch s {
	case wholeNode, someOfNode, withinNode:
		return table.FindingNode
	case onePair:
		return table.FindingLink
	case uplink, wholeGroup, block:
		return table.FindingGroup
	}
	return table.FindingCluster
}

// cause is something that slows a set of pairs.
type cause struct {
	shape shape
	hosts []int32
	name  string // of a group, or of classes
	pairs []int32

	seenIn []*residuals // the views in which it stands out
	since  *int         // the earlier night on which it began, where the detection itself tells
}

// attribution explains one launch's slow pairs. It takes causes from the widest to the narrowest, so that few explain
// all, and each in every band at once, so that a cause is not taken for another in a band where it is faint.
type attribution struct {
	*pairScores
	hosts      []string
	isOfRanks  bool
	layout     *layout
	classes    []int32
	history    *history
	confirming *confirming
	views      []*residuals // by band; with history, then by band again for the changes

	causes     []*cause
	isBlamed   []bool                  // by pair
	usualPairs map[[3]int64]int32      // by class, band and size
	pastLevels map[nightBand][]float64 // by class; they depend on isBlamed
	remarks

	// The least slowdown of a node, a link and the cluster that would have been found, by band, as a logarithm.
	nodeBars, linkBars, clusterBars []float64
}

// remarks is what is said beside the findings.
type remarks struct {
	notes  []string
	doubts []string // each says what cannot be told, and what to measure next
}

// leastToCompare is how many nodes it takes to tell a slow one from a far one. With earlier nights, one fewer will do.
const leastToCompare = 4

func (j *judging) newAttribution(scores *pairScores, l *layout, past *history, launches int) *attribution {
	a := &attribution{
		pairScores: scores, hosts: j.tonight.hosts, isOfRanks: j.tonight.ofRanks, layout: l, history: past,
		classes: l.classesOf(scores.graph), isBlamed: make([]bool, len(scores.pairs)), usualPairs: map[[3]int64]int32{},
		pastLevels: map[nightBand][]float64{}, confirming: j.confirming,
	}
	views := len(a.bands)
	if len(past.nights) > 0 {
		views *= 2
	}
	for i := range views {
		b := i % len(a.bands)
		c, values := criterion{least: j.options.least(a.bands[b]), tests: views * launches}, a.byBand[b]
		if i >= len(a.bands) {
			values = past.changeOf(b, values)
		}
		r := newResiduals(a.graph, l, a.classes, values, c)
		r.band, r.isChange = b, i >= len(a.bands)
		if r.isChange {
			r.shareCore(a.views[b])
		}
		a.views = append(a.views, r)
	}
	a.nodeBars = slices.Repeat([]float64{math.Inf(1)}, len(a.bands))
	a.linkBars, a.clusterBars = slices.Clone(a.nodeBars), slices.Clone(a.nodeBars)
	return a
}

func (a *attribution) explain() {
	if a.measuredHosts() >= leastToCompare-min(len(a.history.nights), 1) {
		a.blameUplinks()
		a.blameNodes()
		a.doubtLoneMeeting()
		a.blameBlocks()
		if !a.blameUnevenness() {
			a.blamePairs()
		}
	}
	a.blameCluster()
}

func (a *attribution) measuredHosts() int {
	return len(upTo(len(a.ofHost), func(h int32) bool { return len(a.ofHost[h]) > 0 }))
}

// accept records a cause, or adds to the same one from another view.
func (a *attribution) accept(c *cause) {
	for _, p := range c.pairs {
		a.isBlamed[p] = true
	}
	clear(a.pastLevels)
	a.causes = merged(a.causes, c)
}

func merged(causes []*cause, c *cause) []*cause {
	for _, old := range causes {
		if old.shape == c.shape && slices.Equal(old.hosts, c.hosts) {
			old.seenIn = append(old.seenIn, c.seenIn...)
			old.pairs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.pairs, c.pairs))))
			return causes
		}
	}
	return append(causes, c)
}

// setAside has every view forget some pairs.
func (a *attribution) setAside(pairs []int32) {
	if len(pairs) == 0 {
		return
	}
	for _, r := range a.views {
		r.setAside(pairs)
		r.fit()
	}
}

// staticViews returns the views of tonight's times, without the tail.
func (a *attribution) staticViews() []*residuals { return a.views[:a.timeBands()] }

// hasSlowed reports whether pairs whose change stands out have become slower, or others have only become quicker.
func (a *attribution) hasSlowed(r *residuals, pairs []int32) bool {
	return !r.isChange || medianOf(r.values, pairs) >= r.least/2
}

// mainView returns the view that shows a cause best. Slow comes before erratic, and tonight's times before their
// change, since a baseline takes in a fault that lasts.
func (a *attribution) mainView(c *cause) *residuals {
	order := func(r *residuals) (rank int) {
		if a.bands[r.band].isTail() {
			rank += 2
		}
		if r.isChange {
			rank++
		}
		return rank
	}
	// Of bands that show it about equally, people know the smallest messages best, and then the largest.
	strength := func(r *residuals) float64 {
		weight := 1.0
		if r.band == 0 && !a.isRate() {
			weight = 1.3
		} else if r.band == a.timeBands()-1 {
			weight = 1.15
		}
		if c.shape == uneven {
			return weight * r.sigma
		}
		return weight * a.excessOf(c, r)
	}
	return slices.MinFunc(c.seenIn, func(x, y *residuals) int {
		if order(x) != order(y) {
			return order(x) - order(y)
		}
		return cmp.Compare(strength(y), strength(x))
	})
}

// excessOf returns by how much a cause's median pair exceeds the level of its class in a view.
func (a *attribution) excessOf(c *cause, r *residuals) float64 {
	return quantileInPlace(a.excesses(c, r), 0.5)
}

// excesses returns that for each of its pairs.
// Where the level itself has risen, it is their excess over earlier nights.
func (a *attribution) excesses(c *cause, r *residuals) []float64 {
	var all []float64
	for _, p := range c.pairs {
		value := a.byBand[r.band][p]
		switch {
		case c.since != nil:
			value -= a.history.nights[max(*c.since-1, 0)].score(r.band, p)
		case r.isChange:
			value -= a.history.baseline[r.band][p] + float32(r.levels[a.classes[p]])
		default:
			value -= float32(r.levels[a.classes[p]])
		}
		all = appendKnown(all, value)
	}
	return all
}
