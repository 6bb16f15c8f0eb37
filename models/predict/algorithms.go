package predict

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
)

// round is one step of a collective on one rank: a send of so many times the call's size, a receive, both, or neither (-1).
type round struct {
	to, from int32
	blocks   float64
}

var idle = round{-1, -1, 0}

// lastStep lies beyond the end of every algorithm.
const lastStep = maxProcs

// algorithm returns round k of rank r of p, where the root is rank 0, and whether there is one.
type algorithm func(r, p, k int32) (round, bool)

// algorithms has the usual one for each of joined.
var algorithms = []algorithm{
	disseminate, // barrier
	func(r, p, k int32) (round, bool) { return downTree(r, p, k, false) },
	func(r, p, k int32) (round, bool) { return upTree(r, p, k, false) },
	doubleUp,
	func(r, p, k int32) (round, bool) { return upTree(r, p, k, true) },
	func(r, p, k int32) (round, bool) { return downTree(r, p, k, true) },
	func(r, p, k int32) (round, bool) { // allgather, by Bruck's algorithm
		step, more := disseminate(r, p, k)
		if more {
			step.blocks = float64(min(1<<k, p-1<<k))
		}
		return step, more
	},
	func(r, p, k int32) (round, bool) { return round{(r + k + 1) % p, (r - k - 1 + p) % p, 1}, k < p-1 }, // alltoall, pairwise
	disseminate, // sync
}

func ceil(v float64) float64 { return math.Ceil(v * (1 - 1e-12)) }

func depth(p int32) int32 { return int32(bits.Len32(uint32(p - 1))) }

func disseminate(r, p, k int32) (round, bool) {
	if k >= depth(p) {
		return idle, false
	}
	return round{(r + 1<<k) % p, (r - 1<<k + p) % p, 0}, true
}

// upTree goes up a binomial tree. If whole, a rank passes on a block for each in its subtree.
func upTree(r, p, k int32, whole bool) (round, bool) {
	if k < 0 || k >= depth(p) {
		return idle, false
	}
	step := round{-1, -1, 1}
	switch span := int32(1) << k; {
	case r%(2*span) == span:
		if step.to = r - span; whole {
			step.blocks = float64(min(span, p-r))
		}
	case r%(2*span) == 0 && r+span < p:
		if step.from = r + span; whole {
			step.blocks = float64(min(span, p-r-span))
		}
	}
	return step, true
}

func downTree(r, p, k int32, whole bool) (round, bool) {
	step, more := upTree(r, p, depth(p)-1-k, whole)
	step.to, step.from = step.from, step.to
	return step, more
}

// doubleUp is allreduce by recursive doubling. Ranks beyond a power of two first hand their data to one within it, and last get the result.
func doubleUp(r, p, k int32) (round, bool) {
	rounds := int32(bits.Len32(uint32(p))) - 1
	core, step := int32(1)<<rounds, round{-1, -1, 1}
	switch {
	case k > rounds+1:
		return idle, false
	case k > 0 && k <= rounds:
		if r < core {
			step.to, step.from = r^1<<(k-1), r^1<<(k-1)
		}
		return step, true
	case r >= core:
		step.to = r - core
	case r+core < p:
		step.from = r + core
	}
	if k > 0 {
		step.to, step.from = step.from, step.to
	}
	return step, true
}

// longVector is the size from which libraries cut an allreduce up, so that no rank sends it all several times.
const longVector = 16 << 10

// recordedAlgorithm returns the usual one for a collective of a trace.
func recordedAlgorithm(action string, procs int, size int64) algorithm {
	switch known := slices.Index(lang.Collectives, action); {
	case action == "allreduce" && size >= longVector && procs > 2:
		return func(r, p, k int32) (round, bool) { return aroundRing(r, p, 1/float64(p)), k < 2*(p-1) }
	case known >= 0:
		return algorithms[known]
	case action == "reduce_scatter":
		return func(r, p, k int32) (round, bool) { return aroundRing(r, p, 1), k < p-1 }
	case action == "scan":
		return doubleForward
	}
	return func(int32, int32, int32) (round, bool) { return idle, false } // it is only its parts
}

func aroundRing(r, p int32, blocks float64) round { return round{(r + 1) % p, (r - 1 + p) % p, blocks} }

// doubleForward is a scan, in which each rank's sum goes twice as far in each round.
func doubleForward(r, p, k int32) (round, bool) {
	if k >= depth(p) {
		return idle, false
	}
	step := round{r + 1<<k, r - 1<<k, 1}
	if step.to >= p {
		step.to = -1
	}
	return step, true
}
