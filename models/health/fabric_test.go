package health

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/pongfit/pongfit/table"
)

// fabric invents clusters from other assumptions than synth's. Times add up along a path: each end has an overhead,
// each hop adds a delay, and the slowest part sets the rate. It gives one mean for each size, as a benchmark does.
// Nodes differ for good, the cluster wanders from night to night, and single sizes have spikes.
type fabric struct {
	nodes int
	hops  func(a, b int) float64 // beyond the first switch; nil for none
	sizes []int64
	op    string // by default the ping-pong

	pairScatter  float64 // lasting
	nodeScatter  float64 // lasting
	nightScatter float64 // of each pair, anew each night
	heavyTails   bool    // that follows Student's t with 3 degrees of freedom
	spikes       float64 // the share of times that are three times as long
	collisions   float64 // the share of pairs that have half the rate and wait in a queue
	busyRound    bool
	older        float64 // the share of nodes with more overhead and a slower adapter
	sampled      float64 // the share of pairs that is measured, if not all; the same each night for odd seeds
	bothWays     bool
	earlierSizes []int64
}

var usualSizes = []int64{1, 8, 64, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20}

func newFabric(nodes int, hops func(a, b int) float64, change func(*fabric)) fabric {
	f := fabric{
		nodes: nodes, hops: hops, sizes: usualSizes, op: table.OpPingPong,
		pairScatter: 0.02, nodeScatter: 0.015, nightScatter: 0.02, spikes: 0.002,
	}
	if change != nil {
		change(&f)
	}
	return f
}

// slowdown returns the factor that a fault puts on the time from a to b.
type slowdown func(a, b int, size int64) float64

// drawn returns the random numbers of one thing.
func drawn(seed uint64, thing ...int) *rand.Rand {
	for _, n := range thing {
		seed = rand.NewPCG(seed, uint64(n)).Uint64()
	}
	return rand.New(rand.NewPCG(seed, 0))
}

func (f fabric) isOlder(h int) bool { return float64(h*7%f.nodes) < f.older*float64(f.nodes) }

func nightName(night int) string { return fmt.Sprintf("2026-02-%02d", night+1) }

// summaries invents one launch. Night 0 is the earliest, and isLast says that it is the one to be judged.
func (f fabric) summaries(seed uint64, night, launch int, isLast bool, fault slowdown, each func(*table.Summary)) {
	sizes, wander := f.sizes, 0.0
	if !isLast && f.earlierSizes != nil {
		sizes = f.earlierSizes
	}
	for before := range night + 1 {
		wander += 0.01 * drawn(seed, 1, before).NormFloat64()
	}
	own, names := make([]float64, f.nodes), make([]string, f.nodes)
	for h := range own {
		own[h], names[h] = f.nodeScatter*drawn(seed, 2, h).NormFloat64(), name(h)
	}
	sum := table.Summary{N: 1}
	sum.Op, sum.Night, sum.RunID = f.op, nightName(night), fmt.Sprint("launch", launch)
	for a := range f.nodes {
		for b := range f.nodes {
			if a == b || a > b && !f.bothWays {
				continue
			}
			pair := min(a, b)*f.nodes + max(a, b)
			if f.sampled > 0 && drawn(seed, 3, pair, night*int(1-seed%2)).Float64() >= f.sampled {
				continue
			}
			random := drawn(seed, 4, a*f.nodes+b, night, launch)
			level := wander + own[a] + own[b] + f.pairScatter*drawn(seed, 5, pair).NormFloat64() + f.scatter(random)
			delay, perByte := f.path(a, b, random)
			if f.busyRound && (a+b)%f.nodes == drawn(seed, 6, night, launch).IntN(f.nodes) {
				level += math.Log(1.8)
			}
			sum.SrcHost, sum.DstHost = names[a], names[b]
			for _, size := range sizes {
				sum.SizeBytes = table.Some(size)
				sum.Time = (delay + perByte*float64(size)) * math.Exp(level+0.02*random.NormFloat64())
				if random.Float64() < f.spikes {
					sum.Time *= 3
				}
				if fault != nil {
					sum.Time *= fault(a, b, size)
				}
				each(&sum)
			}
		}
	}
}

func (f fabric) scatter(random *rand.Rand) float64 {
	scatter := f.nightScatter * random.NormFloat64()
	if f.heavyTails {
		x, y, z := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		scatter /= math.Sqrt((x*x + y*y + z*z) / 3)
	}
	return scatter
}

func (f fabric) path(a, b int, random *rand.Rand) (delay, perByte float64) {
	delay, perByte = 2e-6, 1e-10
	for _, h := range []int{a, b} {
		if f.isOlder(h) {
			delay, perByte = delay+0.7e-6, 1.8e-10
		}
	}
	if f.hops != nil {
		delay, perByte = delay+1.2e-6*f.hops(a, b), perByte*(1+0.1*f.hops(a, b))
	}
	if random.Float64() < f.collisions {
		delay, perByte = delay*(1+random.Float64()), 2*perByte
	}
	return delay, perByte
}

// night invents a night with one launch for each of the faults, which may be nil.
func (f fabric) night(seed uint64, night int, isLast bool, launches ...slowdown) *Night {
	n := &Night{Name: nightName(night)}
	for launch, fault := range launches {
		f.summaries(seed, night, launch, isLast, fault, n.Add)
	}
	return n
}

// earlier invents some healthy nights.
func (f fabric) earlier(seed uint64, nights int) (all []*Night) {
	for night := range nights {
		all = append(all, f.night(seed, night, false, nil))
	}
	return all
}

// tree has groups of so many nodes at each level.
func tree(sizes ...int) func(a, b int) float64 {
	return func(a, b int) (hops float64) {
		for _, size := range sizes {
			if a/size != b/size {
				hops++
			}
		}
		return hops
	}
}

// ragged has switches of these sizes under one spine.
func ragged(sizes ...int) func(a, b int) float64 {
	var switchOf []int
	for number, size := range sizes {
		for range size {
			switchOf = append(switchOf, number)
		}
	}
	return func(a, b int) float64 {
		if switchOf[a] == switchOf[b] {
			return 0
		}
		return 1
	}
}

// torus wraps around in each of its dimensions; a mesh does not.
func torus(wraps bool, sides ...int) func(a, b int) float64 {
	return func(a, b int) (hops float64) {
		for _, side := range sides {
			apart := max(a%side-b%side, b%side-a%side)
			if wraps {
				apart = min(apart, side-apart)
			}
			hops, a, b = hops+float64(apart)/4, a/side, b/side
		}
		return hops
	}
}

// dragonfly has 4 nodes on a router and 4 routers in a group. One router of a group has the link to each other group.
func dragonfly(a, b int) float64 {
	if a/16 == b/16 {
		return tree(4)(a, b) / 3
	}
	hops := 1.5
	for _, ends := range [][2]int{{a, b}, {b, a}} {
		if ends[0]/4%4 != ends[1]/16%4 {
			hops++
		}
	}
	return hops / 3
}

// slowNodes slows every pair with one of some nodes. Two slow ends compound, or not.
func slowNodes(factor float64, compound bool, nodes ...int) slowdown {
	isSlow := map[int]bool{}
	for _, h := range nodes {
		isSlow[h] = true
	}
	return func(a, b int, _ int64) float64 {
		if compound && isSlow[a] && isSlow[b] {
			return factor * factor
		}
		return when(isSlow[a] || isSlow[b], factor)
	}
}

func when(condition bool, factor float64) float64 {
	if condition {
		return factor
	}
	return 1
}
