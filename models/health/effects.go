package health

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// effectQuantile is the quantile of a node's residuals that is its effect. Being low, it asks that two thirds of the
// node's pairs show a slowdown, so that a few bad links or collisions make none.
const effectQuantile = 0.35

// nodeEffects is how much slower each node is than those of the core, in one role.
type nodeEffects struct {
	role   role
	sizes  []float64 // by host, as a logarithm; NaN without a pair
	counts []int     // by host: its pairs with the core

	sigma      float64 // of the sizes in the core
	peers      int     // in the core
	usualCount int
	pairSigma  float64
}

// nodeEffects measures every node against the core. Its sigma is a robust one.
func (r *residuals) nodeEffects(as role) *nodeEffects {
	hosts := len(r.ofHost)
	e := &nodeEffects{role: as, sizes: make([]float64, hosts), counts: make([]int, hosts), pairSigma: r.sigma}
	var core, counts, own []float64
	for h := range int32(hosts) {
		own = own[:0]
		for _, p := range r.ofHost[h] {
			if r.isCore[r.partner(p, h)] && r.hasRole(p, h, as) {
				own = appendKnown(own, r.left[p])
			}
		}
		e.sizes[h], e.counts[h] = math.NaN(), len(own)
		if len(own) > 0 {
			e.sizes[h] = stats.Select(own, int(effectQuantile*float64(len(own))))
		}
		if r.isCore[h] && len(own) > 0 {
			core, counts = append(core, e.sizes[h]), append(counts, float64(len(own)))
		}
	}
	centre := stats.MedianInPlace(core)
	for h := range e.sizes {
		e.sizes[h] -= centre
	}
	e.peers, e.sigma = len(core), stats.RobustSigmaInPlace(core)
	if len(counts) > 0 {
		e.usualCount = int(stats.MedianInPlace(counts))
	}
	return e
}

// sigmaOf is the noise in one node's effect, which is larger than that of its peers if it has fewer pairs.
func (e *nodeEffects) sigmaOf(host int32) float64 {
	own, usual := medianError(e.pairSigma, e.counts[host]), medianError(e.pairSigma, e.usualCount)
	return math.Sqrt(max(e.sigma*e.sigma, usual*usual) + max(own*own-usual*usual, 0))
}

// settleCore makes the core the nodes that are not clearly slower than the rest of it. That takes in nodes that are
// only far from all others, and leaves out slow ones whose nearest partner hid them. It keeps over half of them.
// It returns the effects by role.
func (r *residuals) settleCore() []*nodeEffects {
	const mostRounds = 4
	for round := 1; ; round++ {
		var all []*nodeEffects
		excess := make([]float64, len(r.isCore)) // over what the core allows, in the role that has most
		for _, as := range r.roles() {
			e := r.nodeEffects(as)
			all = append(all, e)
			for h := range int32(len(excess)) {
				if own := e.sizes[h] - max(r.least, 3*e.sigmaOf(h)); own > excess[h] {
					excess[h] = own
				}
			}
		}
		isCore := make([]bool, len(excess))
		most := r.majorityBound(excess)
		for h := range isCore {
			isCore[h] = excess[h] <= most
		}
		if round == mostRounds || slices.Equal(isCore, r.isCore) {
			return all
		}
		r.isCore = isCore
		r.fit()
	}
}

// majorityBound returns the least value that over half of the measured hosts stay within.
func (g *graph) majorityBound(byHost []float64) float64 {
	var values []float64
	for h, value := range byHost {
		if len(g.ofHost[h]) > 0 {
			values = append(values, value)
		}
	}
	return quantileInPlace(values, 0.5)
}

// nodeBar is by how much a node must be slower than the core.
func (r *residuals) nodeBar(e *nodeEffects, sigma float64) float64 {
	return r.bar(sigma, e.peers, len(r.ofHost)*len(r.roles()))
}

// outliers tests the nodes outside the core, from the least slow on. One that does not stand out joins its peers and
// widens their spread, so that the upper end of a smooth distribution is not taken for faults.
// The doubtful ones stand out from the core, but not by enough for a finding.
func (r *residuals) outliers(e *nodeEffects) (slow, doubtful []int32) {
	var squares float64
	var outside []int32
	for h, size := range e.sizes {
		switch {
		case math.IsNaN(size):
		case r.isCore[h]:
			// A node that is much quicker than the rest says nothing of how slow a healthy one may be.
			squares += math.Pow(max(size, -3*max(e.sigma, priorShare*r.least)), 2)
		case size >= r.least:
			outside = append(outside, int32(h))
		}
	}
	slices.SortStableFunc(outside, func(a, b int32) int { return cmp.Compare(e.sizes[a], e.sizes[b]) })
	e.sigma = math.Sqrt(squares / float64(max(e.peers-1, 1)))
	var usual background
	if len(outside) > 0 {
		usual = r.background()
	}
	for _, h := range outside {
		switch size := e.sizes[h]; {
		case !r.isBorneOut(h, e, usual):
		case size >= r.nodeBar(e, e.sigmaOf(h)):
			slow = append(slow, h)
		default:
			if size >= r.doubtBar(e.sigmaOf(h), len(r.ofHost)) {
				doubtful = append(doubtful, h)
			}
			squares, e.peers = squares+size*size, e.peers+1
			e.sigma = math.Sqrt(squares / float64(max(e.peers-1, 1)))
		}
	}
	return slow, doubtful
}

// ordinaryShare is the share of the core's pairs from which a time is an ordinary one, such as that of far pairs.
const ordinaryShare = 1.0 / 6

// isBorneOut reports whether a node has more slow pairs than it would draw by chance from among the core's.
func (r *residuals) isBorneOut(host int32, e *nodeEffects, usual background) bool {
	pairs := r.corePairsOf(host, e.role)
	typical := medianOf(r.left, pairs)
	halfway := typical - e.sizes[host]/2
	all := filter(r.ofHost[host], func(p int32) bool { return r.hasRole(p, host, e.role) })
	showing := countFrom(r.left, pairs, halfway)
	return countFrom(r.left, all, halfway) >= 2 && usual.shareFrom(typical) < ordinaryShare &&
		binomialTail(showing, len(pairs), usual.shareFrom(halfway)) < r.chance(len(r.ofHost))
}
