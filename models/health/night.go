// Package health finds a night's slow and missing pairs, and explains them by the fewest causes.
//
// Gather each night's summaries in a [Night], and give the last to [Check] with those before it.
//
// For each kind of time, launch and band of sizes, the model is
//
//	log time(a, b) = level(class of a and b) + fault(a, b) + noise
//
// in which faults are few, and only ever slow. The work has three steps. Scoring (pairScores) gives each pair one
// number a band. Detecting (residuals, and the tests in significance.go) fits the levels and the noise to the nodes
// that have a fast partner, and says what stands out. Explaining (attribution) takes groups, then nodes, then links,
// and removes each cause before it seeks the next. With earlier nights, the same is done to each pair's change.
package health

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/numbering"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Night is what was measured between the pairs of one cluster on one night, under one set of labels.
type Night struct {
	Cluster, Name string
	Labels        string // as in table.Key
	Runs          []table.Run

	uplinks []uplinkLoad
	alone   map[loadOf]uplinkLoad // that wait for their loaded times

	sweeps   []*sweep
	added    numbering.Of[string] // the hosts as they came, until the night is sealed
	hosts    []string             // in natural order, once it is sealed
	nameless bool                 // some pair's hosts are unknown
	isSealed bool
	ofRanks  bool // it has one machine, whose ranks stand for the nodes
}

// timed says what a sweep measured.
type timed struct {
	op, metric, variant string
	concurrency, ppn    table.Int // only where they were chosen as conditions
}

func timedOf(k *table.Key) timed {
	t := timed{op: k.Op, metric: k.Metric, variant: k.Variant}
	if k.Op != table.OpPingPong && ops.Of(k.Op).Loaded {
		t.concurrency, t.ppn = k.Concurrency, k.PPN
	}
	return t
}

// rank orders the times that can be compared between pairs, from 1 for the best. It is 0 for any other.
func (t timed) rank() int { return ops.JudgedRank(t.op, t.metric) }

// lastResort is the rank of times that are judged only on a night that has no others.
const lastResort = 3

// Add takes in a summary. Those of one pair in one run should come together, and a retest after what it repeats.
func (n *Night) Add(sum *table.Summary) {
	s := n.sweepOf(timedOf(&sum.Key))
	switch {
	case sum.Op == ops.Uplink && !n.isSealed:
		n.addLoad(sum)
	case s == nil || n.isSealed:
	case sum.SrcHost == "" || sum.DstHost == "":
		n.nameless = true
	default:
		if !s.isAdding(&sum.Key) {
			s.begin(&sum.Key, [2]int32{n.added.Number(sum.SrcHost), n.added.Number(sum.DstHost)})
		}
		s.add(sum)
	}
}

// sweepOf returns nil for times that are not judged.
func (n *Night) sweepOf(what timed) *sweep {
	for _, s := range n.sweeps {
		if s.timed == what {
			return s
		}
	}
	if what.rank() == 0 || n.isSealed {
		return nil
	}
	s := newSweep(what)
	n.sweeps = append(n.sweeps, s)
	return s
}

// seal ends the adding. It numbers the hosts in natural order, and sorts each sweep's pairs into launches.
func (n *Night) seal() {
	if n.isSealed {
		return
	}
	n.isSealed = true
	for _, s := range n.sweeps {
		s.end()
	}
	if len(n.added.Values) == 1 {
		n.takeRanksForNodes()
	}
	sorted := slices.SortedFunc(slices.Values(n.added.Values), schema.CompareNames)
	places := make([]int32, len(sorted))
	for place, host := range sorted {
		places[n.added.Number(host)] = int32(place)
	}
	n.hosts, n.added = sorted, numbering.Of[string]{}
	for _, s := range n.sweeps {
		s.seal(places)
	}
	n.sweeps = slices.DeleteFunc(n.sweeps, func(s *sweep) bool { return len(s.sizes) == 0 })
	slices.SortStableFunc(n.sweeps, func(a, b *sweep) int {
		return cmp.Or(a.rank()-b.rank(), len(b.launches[0])-len(a.launches[0]))
	})
}

func (n *Night) takeRanksForNodes() {
	machine := n.added.Values[0]
	n.added, n.ofRanks = numbering.Of[string]{}, true
	for _, s := range n.sweeps {
		for i := range s.rows {
			for side, rank := range s.rows[i].ranks {
				end := table.End{Host: machine, Rank: table.Int{N: int64(rank), Known: rank != noRank}}
				s.rows[i].ends[side] = n.added.Number(end.String())
			}
		}
	}
}

// Shrink drops what a night needs only if it is the one to be judged. Nothing can be added afterwards.
func (n *Night) Shrink() {
	n.seal()
	for _, s := range n.sweeps {
		s.shrink()
	}
}

var unknown = float32(math.NaN())

func known(v float32) bool { return !math.IsNaN(float64(v)) }

func unknowns(n int) []float32 { return slices.Repeat([]float32{unknown}, n) }
