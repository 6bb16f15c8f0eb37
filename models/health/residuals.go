package health

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
)

// residuals is the model fitted to one band: either to its scores, or to their change from earlier nights.
// Levels and noise are learnt from the core alone, so that faults cannot bend them.
type residuals struct {
	*graph
	*layout
	criterion
	band     int
	isChange bool
	classes  []int32   // by pair
	values   []float32 // by pair; what causes explain is taken off as they are found
	isCore   []bool    // by host

	levels []float64 // by class
	left   []float32 // by pair: its value less its level
	sigma  float64   // of that, in the core
}

// newResiduals fits the levels to the nodes that have a fast partner.
func newResiduals(g *graph, l *layout, classes []int32, values []float32, c criterion) *residuals {
	r := &residuals{graph: g, layout: l, criterion: c, classes: classes, values: slices.Clone(values)}
	r.isCore = make([]bool, len(g.ofHost))
	for kind := range l.kinds {
		quickest := make([]float64, len(g.ofHost))
		for h := range int32(len(quickest)) {
			quickest[h] = math.NaN()
			if l.kindOf[h] == kind {
				quickest[h] = r.quickest(h)
			}
		}
		for h, isCore := range topology.Core(quickest, c.least) {
			r.isCore[h] = r.isCore[h] || isCore
		}
	}
	r.fit()
	return r
}

// shareCore gives a view of changes and that of tonight's times one core: the latter's, without the nodes that have
// slowed down to every partner. Tonight alone cannot show those where they are most of their kind.
func (r *residuals) shareCore(tonight *residuals) {
	changes := nodeQuantiles(r.graph, r.values, []float64{0, effectQuantile})
	leastChanges, usualChanges := changes[0], changes[1]
	ofHealthy := medianOf(usualChanges, upTo(len(usualChanges), func(int32) bool { return true }))
	for h, usual := range usualChanges {
		excess := float64(usual) - ofHealthy
		hasSlowed := excess >= r.least && float64(leastChanges[h])-ofHealthy >= excess/2
		r.isCore[h] = tonight.isCore[h] && !hasSlowed
	}
	r.fit()
	if !slices.Equal(r.isCore, tonight.isCore) {
		copy(tonight.isCore, r.isCore)
		tonight.fit()
	}
}

// quickest returns the value of a host's quickest pair, in the direction in which that is slower.
// It is NaN without one.
func (r *residuals) quickest(host int32) float64 {
	slowest := math.NaN()
	for _, as := range r.roles() {
		quickest, count := math.Inf(1), 0
		for _, p := range r.ofHost[host] {
			if known(r.values[p]) && r.hasRole(p, host, as) {
				quickest, count = min(quickest, float64(r.values[p])), count+1
			}
		}
		if count > 0 && (as == eitherEnd || 3*count >= len(r.ofHost[host])) && !(quickest < slowest) {
			slowest = quickest
		}
	}
	return slowest
}

func (r *residuals) isCorePair(p int32) bool {
	return r.isCore[r.pairs[p][0]] && r.isCore[r.pairs[p][1]] && !r.isWithinNode(p) && known(r.values[p])
}

// classMedians returns by class the median value of the pairs that counts accepts, or NaN.
func classMedians(values []float32, classes []int32, classCount int, counts func(p int32) bool) []float64 {
	byClass, sizes := make([][]float64, classCount), make([]int, classCount)
	for _, class := range classes {
		sizes[class]++
	}
	for class, size := range sizes {
		byClass[class] = make([]float64, 0, size)
	}
	for p, class := range classes {
		if counts(int32(p)) {
			byClass[class] = appendKnown(byClass[class], values[p])
		}
	}
	medians := make([]float64, classCount)
	for class, own := range byClass {
		medians[class] = stats.MedianInPlace(own)
	}
	return medians
}

// fit learns the levels and the noise from the core as it now is.
func (r *residuals) fit() {
	measured := classMedians(r.values, r.classes, r.classCount(), func(p int32) bool {
		return r.isCorePair(p) || r.isWithinNode(p)
	})
	r.levels = slices.Clone(measured)
	for class := int32(r.classesPerLevel()); int(class) < len(measured); class++ {
		if math.IsNaN(measured[class]) {
			r.levels[class] = r.standIn(class, measured)
		}
	}
	if r.left == nil {
		r.left = make([]float32, len(r.values))
	}
	core := make([]float64, 0, len(r.values))
	for p := range int32(len(r.values)) {
		r.left[p] = r.values[p] - float32(r.levels[r.classes[p]])
		if r.isCorePair(p) {
			core = append(core, float64(r.left[p]))
		}
	}
	r.sigma = stats.RobustSigmaInPlace(core)
}

// standIn returns the level for a class of which the core has no pair: that of the next class up or, failing that,
// of the farthest below. A supplied tree says that far pairs are far, so there the second would be unfair.
func (r *residuals) standIn(class int32, measured []float64) float64 {
	own := r.levelOfClass(class)
	for level := own + 1; level <= r.top(); level++ {
		if usual := measured[r.classAt(class, level)]; !math.IsNaN(usual) {
			return usual
		}
	}
	for level := own - 1; level >= 1 && (!r.isSupplied || r.isChange); level-- {
		if usual := measured[r.classAt(class, level)]; !math.IsNaN(usual) {
			return usual
		}
	}
	return math.NaN()
}

// corePairsOf returns a host's pairs, in a role, whose other end is in the core.
func (r *residuals) corePairsOf(host int32, as role) []int32 {
	pairs := make([]int32, 0, len(r.ofHost[host]))
	for _, p := range r.ofHost[host] {
		if r.isCore[r.partner(p, host)] && known(r.left[p]) && r.hasRole(p, host, as) {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// levelsBeside returns the levels that the core shows without some pairs. A class that has no others gets NaN.
func (r *residuals) levelsBeside(pairs []int32) []float64 {
	isLeftOut := make([]bool, len(r.pairs))
	for _, p := range pairs {
		isLeftOut[p] = true
	}
	counts := func(p int32) bool { return !isLeftOut[p] && r.isCorePair(p) }
	return classMedians(r.values, r.classes, r.classCount(), counts)
}

// takeOff removes what one cause adds to some pairs, class by class, since a delay counts for less on far pairs.
// They are held against the levels given. The caller fits again.
func (r *residuals) takeOff(pairs []int32, levels []float64) {
	byClass := make([][]int32, r.classCount())
	for _, p := range pairs {
		byClass[r.classes[p]] = append(byClass[r.classes[p]], p)
	}
	for class, own := range byClass {
		if excess := medianOf(r.values, filter(own, r.isCorePair)) - levels[class]; excess > 0 {
			for _, p := range own {
				r.values[p] -= float32(excess)
			}
		}
	}
}

// setAside forgets some pairs, which a cause has explained. The caller fits again.
func (r *residuals) setAside(pairs []int32) {
	for _, p := range pairs {
		r.values[p], r.left[p] = unknown, unknown
	}
}

// background is the residuals of the core's pairs, ascending.
type background []float64

func (r *residuals) background() background {
	sorted := knownOf(r.left, upTo(len(r.left), r.isCorePair))
	slices.Sort(sorted)
	return sorted
}

// shareFrom returns the share of the core's pairs that are at least so slow.
func (b background) shareFrom(residual float64) float64 {
	below, _ := slices.BinarySearch(b, residual)
	return float64(len(b)-below) / float64(max(len(b), 1))
}

// countFrom counts the pairs whose value is at least so large.
func countFrom(values []float32, pairs []int32, least float64) int {
	count := 0
	for _, p := range pairs {
		if float64(values[p]) >= least {
			count++
		}
	}
	return count
}
