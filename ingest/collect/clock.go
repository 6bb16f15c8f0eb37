package collect

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
)

// The global clock is rank 0's. Each other member of a team compares its clock
// with that of its parent in a tree, before and after every batch. Stamps stay
// as their ranks read them; rank 0 carries them up the tree, interpolating each
// offset between the two comparisons, which takes care of drift.

const (
	clockExchanges = 100
	clockPatience  = 3 * time.Millisecond
	driftBaseline  = time.Second // over which drift is estimated, for planning starts
)

// clockTree returns each member's parent, and -1 for member 0. The two sides of a
// pair are joined directly, which keeps the error between them least; the
// rest form a binomial tree. All comparisons take 1 + ⌈log₂ members⌉ steps.
func clockTree(members int, pairs []pair) []int {
	parents := slices.Repeat([]int{-1}, members)
	for _, p := range pairs {
		parents[max(p.A, p.B)] = min(p.A, p.B)
	}
	var trunk []int
	for member, parent := range parents {
		if i := len(trunk); parent < 0 {
			if trunk = append(trunk, member); i > 0 {
				parents[member] = trunk[i-1<<(bits.Len(uint(i))-1)]
			}
		}
	}
	return parents
}

// compareClocks is a member's part in one comparison. It answers with its offset to its parent.
func compareClocks(team mpi.Team, parents []int, pairs []pair) (answer []int64, err error) {
	me := team.Rank()
	var own mpi.Offset
	if me > 0 {
		own, err = team.AskClock(parents[me], clockExchanges, clockPatience)
	}
	// Children with children of their own go first, in the order of the binomial tree; a pair's other side has none.
	var partners []int
	for child, parent := range parents {
		if parent != me || err != nil {
			continue
		}
		if slices.Contains(pairs, pair{me, child}) || slices.Contains(pairs, pair{child, me}) {
			partners = append(partners, child)
		} else {
			err = team.TellClock(child)
		}
	}
	for i := 0; i < len(partners) && err == nil; i++ {
		err = team.TellClock(partners[i])
	}
	return []int64{own.At, own.Offset, own.Bound}, err
}

// clock is rank 0's knowledge of a team's clocks.
type clock struct {
	parents []int
	history [][]mpi.Offset // the comparisons of the last driftBaseline, and at least two; each by member
}

func (c *clock) add(answers [][]int64) {
	offsets := make([]mpi.Offset, len(answers))
	for member, a := range answers {
		offsets[member] = mpi.Offset{At: a[0], Offset: a[1], Bound: a[2]}
	}
	c.history = append(c.history, offsets)
	for len(c.history) > 2 && time.Duration(offsets[1].At-c.history[1][1].At) > driftBaseline {
		c.history = c.history[1:]
	}
}

// through carries a member's stamp up to rank 0, along the lines through an earlier comparison and the last.
func (c *clock) through(earlier []mpi.Offset, member int, stamp int64) int64 {
	for last := c.history[len(c.history)-1]; member > 0; member = c.parents[member] {
		a, b := earlier[member], last[member]
		stamp += b.Offset + int64(math.Round(float64(b.Offset-a.Offset)/float64(max(b.At-a.At, 1))*float64(stamp-b.At)))
	}
	return stamp
}

// global corrects a stamp taken between the last two comparisons.
func (c *clock) global(member int, stamp int64) int64 {
	return c.through(c.history[len(c.history)-2], member, stamp)
}

// bound is the most that the difference of two members' corrected stamps can be off, if their clocks ran evenly between the
// comparisons. It is half the quickest round trip of each step between them: no exchange can tell how that divides.
func (c *clock) bound(a, b int) (nanoseconds int64) {
	before, after := c.history[len(c.history)-2], c.history[len(c.history)-1]
	for a != b {
		if a < b { // a parent's number is below its child's
			a, b = b, a
		}
		nanoseconds, a = nanoseconds+max(before[a].Bound, after[a].Bound)+1, c.parents[a]
	}
	return nanoseconds
}

// widestBound is at least the bound of any two members.
func (c *clock) widestBound() int64 {
	bounds := make([]int64, len(c.parents))
	for member := range bounds {
		bounds[member] = c.bound(0, member)
	}
	slices.SortFunc(bounds, func(a, b int64) int { return cmp.Compare(b, a) })
	return bounds[0] + bounds[1]
}

// plans tells each member how to reckon the global time for the next batch.
func (c *clock) plans(slack time.Duration) []mpi.Plan {
	const second = int64(time.Second)
	plans := make([]mpi.Plan, len(c.parents))
	for member := range plans {
		at := c.history[len(c.history)-1][member].At
		now, later := c.through(c.history[0], member, at), c.through(c.history[0], member, at+second)
		// No quartz is off by a thousandth; such a figure comes from two comparisons close together.
		drift := min(max(float64(later-now-second)/float64(second), -1e-3), 1e-3)
		plans[member] = mpi.Plan{At: at, Offset: now - at, Drift: drift, Slack: int64(slack)}
	}
	return plans
}
