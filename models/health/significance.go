package health

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// falseAlarms is the chance that noise gives a finding on a healthy night. It is shared out among all that is tested.
const falseAlarms = 0.001

// doubts is the same for something that is worth a second measuring, though not a finding.
const doubts = 0.05

const (
	defaultSlowdown = 0.1
	defaultTail     = 0.5

	// linkFactor is how many least effects a lone pair must be slow by. A node's pairs bear each other out.
	linkFactor = 2.5

	// A spread from a few values may be far too small. So it is pooled with a prior belief,
	// worth priorCount values, that healthy things differ by priorShare of the least effect.
	priorShare = 0.35
	priorCount = 8
)

// criterion says what counts as slow in one band.
type criterion struct {
	least float64 // the least effect that matters, as a logarithm
	tests int     // how many bands, views and launches share the false alarms
}

// chance returns the chance of a false alarm that is allowed to each of so many candidates.
func (c criterion) chance(candidates int) float64 {
	return falseAlarms / float64(c.tests*max(candidates, 1))
}

// bar returns how far one of some candidates must lie above its peers, which scatter by sigma.
// This is the moderated t-test, with Bonferroni's correction.
func (c criterion) bar(sigma float64, peers, candidates int) float64 {
	own, prior := float64(max(peers-1, 0)), priorShare*c.least
	pooled := math.Sqrt((priorCount*prior*prior + own*sigma*sigma) / (priorCount + own))
	return max(c.least, criticalT(c.chance(candidates), priorCount+own)*pooled*math.Sqrt(1+1/float64(max(peers, 1))))
}

// doubtBar is the lower bar, from which something is worth measuring again.
func (c criterion) doubtBar(sigma float64, candidates int) float64 {
	return max(c.least, -distuv.UnitNormal.Quantile(doubts/float64(c.tests*max(candidates, 1)))*sigma)
}

// criticalValues spares each of a cluster's nodes the inversion of the distribution.
var criticalValues sync.Map

// criticalT returns the value that Student's t exceeds with a chance.
func criticalT(chance, freedom float64) float64 {
	key := [2]float64{chance, min(freedom, 1000)}
	if t, isKnown := criticalValues.Load(key); isKnown {
		return t.(float64)
	}
	t := -distuv.StudentsT{Sigma: 1, Nu: key[1]}.Quantile(chance)
	criticalValues.Store(key, t)
	return t
}

// binomialTail returns the chance of at least some hits in so many tries.
func binomialTail(hits, tries int, rate float64) float64 {
	switch {
	case hits <= 0 || rate >= 1:
		return 1
	case rate <= 0:
		return 0
	}
	return distuv.Binomial{N: float64(tries), P: 1 - rate}.CDF(float64(tries - hits))
}

// medianError is the standard error of the median of n values that scatter by sigma.
func medianError(sigma float64, n int) float64 {
	return sigma * math.Sqrt(min(math.Pi/2/float64(max(n, 1)), 1))
}

// tailLength is from how many values the tail of a distribution is learnt.
const tailLength = 30

// standApart returns how many of the largest values, at most so many, lie beyond a gap that the tail of the others
// does not explain. The values are in descending order, centred on zero, and scatter by sigma.
//
// Noise between pairs is seldom normal, so the tail is taken as exponential. If it is seen to be heavier than a normal
// one, it is taken as a power law, which is exponential in the logarithms.
func standApart(descending []float64, most int, sigma, chance float64) int {
	for count := min(most, len(descending)-2); count >= 1; count-- {
		rest := descending[count:]
		rest = rest[:min(len(rest), max(len(descending)/4, 2), tailLength+1)]
		scale, prior := func(v float64) float64 { return v }, sigma/2
		if rest[0] > 4.5*sigma && rest[len(rest)-1] > 0 {
			scale, prior = math.Log, 0.25
		}
		const priorValues = 4
		total := priorValues * prior
		for _, v := range rest {
			total += scale(v) - scale(rest[len(rest)-1])
		}
		gap := scale(descending[count-1]) - scale(rest[0])
		if math.Pow(1+float64(count)*gap/total, -float64(priorValues+len(rest)-1)) < chance {
			return count
		}
	}
	return 0
}
