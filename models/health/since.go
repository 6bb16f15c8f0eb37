package health

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// sinceOf returns the first of the earlier nights in a row on which a cause had at least half its effect.
// If it is new tonight, that is the number of earlier nights.
func (a *attribution) sinceOf(c *cause) int {
	if c.since != nil {
		return *c.since
	}
	r, since := a.mainView(c), len(a.history.nights)
	if c.shape == uneven {
		return a.unevenSince(r.band)
	}
	// Tonight's excess over similar pairs, and the part of it that the cause accounts for.
	level := a.excessOf(&cause{pairs: c.pairs}, a.views[r.band])
	effect := a.excessOf(&cause{pairs: c.pairs}, r)
	for i, old := range slices.Backward(a.history.nights) {
		excess := a.excessOn(old, c, r.band)
		if excess < level-effect/2 {
			break
		}
		if !math.IsNaN(excess) {
			since = i
		}
	}
	return since
}

// excessOn returns by how much a cause's pairs exceeded similar ones on an earlier night, or NaN.
func (a *attribution) excessOn(old *earlierNight, c *cause, band int) float64 {
	fit := old.fit(a, band)
	var pairs []int32
	for _, p := range c.pairs {
		if old.own[p] >= 0 {
			pairs = append(pairs, old.own[p])
		}
	}
	if (c.shape == wholeNode || c.shape == uplink) && 2*len(pairs) < len(c.pairs) { // other pairs were sampled
		pairs = fit.pairsLeaving(c.hosts)
	}
	var levels []float64
	if c.shape == uplink { // it may have so many of the far pairs as to bend their level
		levels = a.withoutOtherFaults(fit.levelsBeside(pairs), old, band, pairs)
	} else {
		levels = a.levelsOn(old, band)
	}
	var excess []float64
	for _, p := range pairs {
		excess = appendKnown(excess, fit.values[p]-float32(levels[fit.classes[p]]))
	}
	return stats.MedianInPlace(excess)
}

type nightBand struct {
	night *earlierNight
	band  int
}

// levelsOn returns by class the level of an earlier night's healthy pairs.
func (a *attribution) levelsOn(old *earlierNight, band int) []float64 {
	key := nightBand{old, band}
	if a.pastLevels[key] == nil {
		a.pastLevels[key] = a.withoutOtherFaults(old.fit(a, band).levels, old, band, nil)
	}
	return a.pastLevels[key]
}

// withoutOtherFaults corrects an earlier night's levels. No cause has been taken off that night, and one slow uplink
// can have half of the far pairs. So they are learnt again without the pairs given, those that are blamed tonight, and
// those that have since recovered. A class that is left with under a fifth of its pairs keeps its level.
func (a *attribution) withoutOtherFaults(levels []float64, old *earlierNight, band int, pairs []int32) []float64 {
	fit, isLeftOut := old.fit(a, band), make([]bool, len(old.pairs))
	for _, p := range pairs {
		isLeftOut[p] = true
	}
	for p, own := range old.own {
		if own >= 0 && (a.isBlamed[p] || float64(fit.values[own]-a.byBand[band][p]) >= fit.least) {
			isLeftOut[own] = true
		}
	}
	isHealthy := func(p int32) bool { return !isLeftOut[p] && fit.isCorePair(p) }
	all, healthy := make([]int, len(levels)), make([]int, len(levels))
	for p, class := range fit.classes {
		all[class]++
		if isHealthy(int32(p)) {
			healthy[class]++
		}
	}
	corrected := classMedians(fit.values, fit.classes, len(levels), isHealthy)
	for class := range corrected {
		if healthy[class] == 0 || 5*healthy[class] < all[class] {
			corrected[class] = levels[class]
		}
	}
	return corrected
}

func (a *attribution) unevenSince(band int) int {
	since := len(a.history.nights)
	for since > 0 {
		old := a.history.nights[since-1].fit(a, band).background()
		if !(stats.Quantile(old, 0.9)-stats.Quantile(old, 0.1) >= math.Log(wildlyUneven)/2) {
			break
		}
		since--
	}
	return since
}
