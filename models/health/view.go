package health

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pongfit/pongfit/internal/stats"
)

// view is one aspect of every pair, to be compared within each class: either its score, or the change in that.
// The effect of each cause is taken off as it is found, so that what is left needs other causes.
type view struct {
	*survey
	aspect   aspect
	isChange bool
	values   []float32

	byClass [][]int32
	usual   []float64 // by class: the median
}

func (v *survey) view(a aspect, isChange bool, scores []float32) *view {
	w := &view{survey: v, aspect: a, isChange: isChange, values: slices.Clone(scores), byClass: make([][]int32, len(v.tree.Levels)+1)}
	if isChange {
		w.values = v.changeOf(a, scores)
	}
	for p, class := range v.classes {
		if known(w.values[p]) {
			w.byClass[class] = append(w.byClass[class], int32(p))
		}
	}
	w.refresh()
	return w
}

func (w *view) refresh() {
	w.usual = w.usual[:0]
	for _, pairs := range w.byClass {
		w.usual = append(w.usual, stats.MedianInPlace(knownOf(w.values, pairs)))
	}
}

// references returns by class what a suspect's pairs are held against: the median of the class's other pairs.
func (w *view) references(pairs []int32) []float64 {
	counts, references := make([]int, len(w.byClass)), slices.Clone(w.usual)
	for _, p := range pairs {
		counts[w.classes[p]]++
	}
	var own []bool
	others := func(among []int32) (values []float64) {
		if own == nil {
			own = make([]bool, len(w.values))
			for _, p := range pairs {
				own[p] = true
			}
		}
		for _, p := range among {
			if !own[p] {
				values = append(values, float64(w.values[p]))
			}
		}
		return values
	}
	for class, all := range w.byClass {
		if counts[class] == 0 || 10*counts[class] < len(all) { // too few to move the median
			continue
		}
		// A change can be held against that of any other pair.
		if references[class] = stats.MedianInPlace(others(all)); math.IsNaN(references[class]) && w.isChange && class > 0 {
			references[class] = stats.MedianInPlace(others(slices.Concat(w.byClass[1:]...)))
		}
	}
	return references
}

// effect is how much slower some pairs are than their references.
type effect struct {
	size           float64 // the median, as a logarithm; NaN if nothing can be compared
	pairs, showing int     // showing counts those with at least half of it
}

func (w *view) effectOn(pairs []int32) effect {
	references, excess := w.references(pairs), make([]float64, 0, len(pairs))
	for _, p := range pairs {
		excess = appendKnown(excess, w.values[p]-float32(references[w.classes[p]]))
	}
	e := effect{size: stats.MedianInPlace(excess), pairs: len(excess)}
	for _, v := range excess {
		if v >= e.size/2 {
			e.showing++
		}
	}
	return e
}

// isShared reports whether enough of the pairs show the effect for it to have one cause.
func (e effect) isShared() bool { return e.pairs >= 2 && 4*e.showing >= 3*e.pairs }

// takeOff removes a cause's effect, class by class, since a delay that it adds counts for less on far pairs.
func (w *view) takeOff(pairs []int32) {
	references, byClass, whole := w.references(pairs), make([][]int32, len(w.byClass)), w.effectOn(pairs).size
	for _, p := range pairs {
		byClass[w.classes[p]] = append(byClass[w.classes[p]], p)
	}
	for class, own := range byClass {
		if own == nil {
			continue
		}
		size := stats.MedianInPlace(knownOf(w.values, own)) - references[class]
		if math.IsNaN(size) {
			size = whole
		}
		for i := 0; size > 0 && i < len(own); i++ {
			w.values[own[i]] -= float32(size)
		}
	}
}

// noise is how much healthy nodes and pairs differ from their like.
type noise struct {
	nodes       []effect  // by host
	left        []float32 // by pair: what its class and its hosts do not account for
	node, pair  float64
	pairByClass []float64
}

func (w *view) noise() (n noise) {
	for _, pairs := range w.ofHost {
		n.nodes = append(n.nodes, w.effectOn(pairs))
	}
	// Nodes are compared with their own switch's, and pairs with their own nodes', so that neither spread holds a larger fault.
	_, switches := w.tree.Groups(1)
	bySwitch := make([][]float64, len(w.hosts))
	for h, e := range n.nodes {
		bySwitch[switches[h]] = appendKnown(bySwitch[switches[h]], float32(e.size))
	}
	var apart []float64
	for _, sizes := range bySwitch {
		for middle, i := stats.MedianInPlace(sizes), 0; len(sizes) >= 3 && i < len(sizes); i++ {
			apart = append(apart, sizes[i]-middle)
		}
	}
	n.left = slices.Clone(w.values)
	for p, ends := range w.pairs {
		n.left[p] -= float32(w.usual[w.classes[p]])
		for _, h := range ends {
			if e := n.nodes[h]; e.pairs >= 6 && ends[0] != ends[1] {
				n.left[p] -= float32(e.size)
			}
		}
	}
	if n.pair = spreadOfFaster(n.left, slices.Concat(w.byClass[1:]...)); len(apart) >= 6 {
		n.node = stats.RobustSigmaInPlace(apart)
	}
	for _, pairs := range w.byClass {
		own := n.pair
		if len(pairs) >= 8 {
			own = stats.RobustSigmaInPlace(knownOf(n.left, pairs))
		}
		n.pairByClass = append(n.pairByClass, own)
	}
	return n
}

// spreadOfFaster takes the spread from the faster half of the pairs, which on a small cluster is all that a bad node leaves.
func spreadOfFaster(values []float32, pairs []int32) float64 {
	if len(pairs) >= 28 {
		return stats.RobustSigmaInPlace(knownOf(values, pairs))
	} else if len(pairs) < 3 {
		return 0
	}
	sorted := stats.Sorted(knownOf(values, pairs))
	return stats.RobustSigmaInPlace(sorted[:(len(sorted)+1)/2]) * 1.6
}

// falseAlarms is the chance of a false finding in one night from each family of tests, were the noise normal.
const falseAlarms = 0.001

// sigmas returns how many deviations one of so many things must lie out. A spread from few values is itself in doubt.
func sigmas(tests, values int) float64 {
	z := distuv.UnitNormal.Quantile(1 - falseAlarms/float64(max(tests, 1)))
	return z * (1 + 2/float64(max(values, 4)))
}
