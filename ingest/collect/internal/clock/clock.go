// Package clock gives a team of ranks one clock: rank 0's.
//
// Each other member compares its clock with that of its parent in a tree, before and after every batch. Stamps stay
// as their ranks read them; rank 0 carries them up the tree, interpolating each offset between the two comparisons,
// which takes care of drift.
package clock

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/mpi"
)

const (
	exchanges     = 100
	patience      = 3 * time.Millisecond
	driftBaseline = time.Second // over which drift is estimated, for planning starts

	// No quartz is off by a thousandth; such a figure comes from two comparisons close together.
	mostDrift = 1e-3
)

// tree returns each member's parent, and -1 for member 0. The two sides of a
// pair are joined directly, which keeps the error between them least; the
// rest form a binomial tree. All comparisons take 1 + ⌈log₂ members⌉ steps.
func tree(members int, pairs []layout.Pair) []int {
	parents := slices.Repeat([]int{-1}, members)
	for _, p := range pairs {
		parents[max(p.A, p.B)] = min(p.A, p.B)
	}
	var trunk []int
	for member, parent := range parents {
		if parent >= 0 {
			continue
		}
		if i := len(trunk); i > 0 {
			highestBit := 1 << (bits.Len(uint(i)) - 1)
			parents[member] = trunk[i-highestBit]
		}
		trunk = append(trunk, member)
	}
	return parents
}

// Compare is a member's part in one comparison. It returns its offset to its parent, for [Global.Add].
func Compare(team mpi.Team, members int, pairs []layout.Pair) (answer []int64, err error) {
	me, parents := team.Rank(), tree(members, pairs)
	var own mpi.Offset
	if me > 0 {
		own, err = team.AskClock(parents[me], exchanges, patience)
		if err != nil {
			return nil, err
		}
	}
	// Children with children of their own go first, in the order of the binomial tree; a pair's other side has none.
	var branches, partners []int
	for child, parent := range parents {
		switch edge := (layout.Pair{A: me, B: child}); {
		case parent != me:
		case slices.Contains(pairs, edge) || slices.Contains(pairs, edge.Reversed()):
			partners = append(partners, child)
		default:
			branches = append(branches, child)
		}
	}
	for _, child := range slices.Concat(branches, partners) {
		if err := team.TellClock(child); err != nil {
			return nil, err
		}
	}
	return []int64{own.At, own.Offset, own.Bound}, nil
}

// Global is rank 0's knowledge of a team's clocks. It needs two comparisons before it can tell anything.
type Global struct {
	parents []int
	history [][]mpi.Offset // the comparisons of the last driftBaseline, and at least two; each by member
}

// New returns the clock of so many members, of which some are paired as in [Compare].
func New(members int, pairs []layout.Pair) *Global { return &Global{parents: tree(members, pairs)} }

// Add takes the members' answers to one comparison.
func (g *Global) Add(answers [][]int64) {
	offsets := make([]mpi.Offset, len(answers))
	for member, a := range answers {
		offsets[member] = mpi.Offset{At: a[0], Offset: a[1], Bound: a[2]}
	}
	g.history = append(g.history, offsets)
	for len(g.history) > 2 && time.Duration(offsets[1].At-g.history[1][1].At) > driftBaseline {
		g.history = g.history[1:]
	}
}

// through carries a member's stamp up to rank 0, along the lines through an earlier comparison and the last.
func (g *Global) through(earlier []mpi.Offset, member int, stamp int64) int64 {
	last := g.history[len(g.history)-1]
	for ; member > 0; member = g.parents[member] {
		a, b := earlier[member], last[member]
		drift := float64(b.Offset-a.Offset) / float64(max(b.At-a.At, 1))
		stamp += b.Offset + int64(math.Round(drift*float64(stamp-b.At)))
	}
	return stamp
}

// Correct returns the global time of a stamp taken between the last two comparisons.
func (g *Global) Correct(member int, stamp int64) int64 {
	return g.through(g.history[len(g.history)-2], member, stamp)
}

// Bound is the most that the difference of two members' corrected stamps can be off, if their clocks ran evenly
// between the comparisons. It is half the quickest round trip of each step between them: no exchange can tell how
// that divides.
func (g *Global) Bound(a, b int) (nanoseconds int64) {
	before, after := g.history[len(g.history)-2], g.history[len(g.history)-1]
	for a != b {
		if a < b { // a parent's number is below its child's
			a, b = b, a
		}
		nanoseconds += max(before[a].Bound, after[a].Bound) + 1
		a = g.parents[a]
	}
	return nanoseconds
}

// WidestBound is at least the bound of any two members.
func (g *Global) WidestBound() int64 {
	bounds := make([]int64, len(g.parents))
	for member := range bounds {
		bounds[member] = g.Bound(0, member)
	}
	slices.Sort(bounds)
	return bounds[len(bounds)-1] + bounds[len(bounds)-2]
}

// Plans tells each member how to reckon the global time for the next batch.
func (g *Global) Plans(slack time.Duration) []mpi.Plan {
	const second = int64(time.Second)
	plans := make([]mpi.Plan, len(g.parents))
	for member := range plans {
		at := g.history[len(g.history)-1][member].At
		now, later := g.through(g.history[0], member, at), g.through(g.history[0], member, at+second)
		drift := min(max(float64(later-now-second)/float64(second), -mostDrift), mostDrift)
		plans[member] = mpi.Plan{At: at, Offset: now - at, Drift: drift, Slack: int64(slack)}
	}
	return plans
}
