// Package schedule decides which pairs of ranks are measured, and which of them at the same time.
package schedule

import (
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/topology"
)

// DefaultPerClass is how many pairs of each class are drawn from a tree, unless the user says.
const DefaultPerClass = 8

// Request says which pairs are wanted. The zero value asks for all.
type Request struct {
	Listed []layout.Pair // these, and no others

	// Without a list, PerClass pairs of each class are drawn from Tree, if there is one.
	Tree     *topology.Tree
	PerClass int
	Seed     uint64

	// Partners, if set, asks for about so many of each node in place of those. They change with the night's number.
	Partners, Night int

	Serial bool // one pair a round
}

// Rounds returns rounds of pairs that share no node or, on one machine, no rank.
func Rounds(l *layout.Layout, r Request) [][]layout.Pair {
	var rounds [][]layout.Pair
	switch {
	case r.Listed != nil:
		rounds = pack(l, r.Listed)
	case r.Partners > 0 && r.Partners < len(l.Hosts)-1:
		rounds = sampled(l, r.Tree, r.Partners, r.Night)
		if within := withinNodes(l); within != nil {
			rounds = append(rounds, within)
		}
	case r.Partners == 0 && r.Tree != nil && len(l.Hosts) > 1:
		rounds = pack(l, drawByClass(l, r.Tree, r.PerClass, r.Seed))
	default:
		rounds = allPairs(l)
	}
	switch {
	case r.Serial:
		return narrow(rounds, 1)
	case len(l.Hosts) == 1:
		// Ranks that wait for a core would measure the scheduler.
		return narrow(rounds, max(l.Cores(l.Ranks[l.Hosts[0]])/2, 1))
	}
	return rounds
}

// tournament returns rounds in which each two of the ranks meet once and none
// plays twice at a time: n-1 rounds for an even n, and n for an odd one.
func tournament(ranks []int) [][]layout.Pair {
	var rounds [][]layout.Pair
	for r := range TournamentRounds(len(ranks)) {
		if round := tournamentRound(ranks, r); round != nil {
			rounds = append(rounds, round)
		}
	}
	return rounds
}

// TournamentRounds returns the rounds in which so many players all meet each other.
func TournamentRounds(players int) int { return players + players%2 - 1 }

// tournamentRound returns one round by the circle method, in which the last seat stays and the others turn.
// After the last round comes the first again.
func tournamentRound(ranks []int, r int) (round []layout.Pair) {
	turning := TournamentRounds(len(ranks))
	r %= turning
	for k := range (turning + 1) / 2 {
		i, j := (r+k)%turning, (r-k+turning)%turning
		if k == 0 {
			j = turning
		}
		if j < len(ranks) {
			round = append(round, layout.Pair{A: ranks[min(i, j)], B: ranks[max(i, j)]})
		}
	}
	return round
}

// allPairs returns the rounds that cover a layout: every two nodes through
// their first ranks, and on each node its first two ranks. On one node, every two ranks.
func allPairs(l *layout.Layout) [][]layout.Pair {
	if len(l.Hosts) == 1 {
		return tournament(l.Ranks[l.Hosts[0]])
	}
	var firstRanks []int
	for _, host := range l.Hosts {
		firstRanks = append(firstRanks, l.Ranks[host][0])
	}
	if within := withinNodes(l); within != nil {
		return append([][]layout.Pair{within}, tournament(firstRanks)...)
	}
	return tournament(firstRanks)
}

func withinNodes(l *layout.Layout) []layout.Pair {
	var within []layout.Pair
	for _, host := range l.Hosts {
		if ranks := l.Ranks[host]; len(ranks) > 1 {
			within = append(within, layout.Pair{A: ranks[0], B: ranks[1]})
		}
	}
	return within
}

// pack puts each pair in the first round in which both its nodes are free; on one node, both its ranks.
func pack(l *layout.Layout, pairs []layout.Pair) [][]layout.Pair {
	type slot struct{ round, seat int }
	seatOf := func(rank int) int {
		if len(l.Hosts) == 1 {
			return rank
		}
		return l.Ranks[l.Host(rank)][0]
	}
	taken := map[slot]bool{}
	var rounds [][]layout.Pair
	for _, p := range pairs {
		a, b, r := seatOf(p.A), seatOf(p.B), 0
		for taken[slot{r, a}] || taken[slot{r, b}] {
			r++
		}
		taken[slot{r, a}], taken[slot{r, b}] = true, true
		if r == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[r] = append(rounds[r], p)
	}
	return rounds
}

// narrow splits rounds so that none has more than width pairs.
func narrow(rounds [][]layout.Pair, width int) [][]layout.Pair {
	var split [][]layout.Pair
	for _, round := range rounds {
		split = slices.AppendSeq(split, slices.Chunk(round, width))
	}
	return split
}

// Without returns some rounds without the given pairs, whichever rank leads them.
func Without(rounds [][]layout.Pair, pairs []layout.Pair) (kept [][]layout.Pair) {
	isGone := map[layout.Pair]bool{}
	for _, pair := range pairs {
		isGone[pair], isGone[pair.Reversed()] = true, true
	}
	for _, round := range rounds {
		round = slices.DeleteFunc(round, func(pair layout.Pair) bool { return isGone[pair] })
		if len(round) > 0 {
			kept = append(kept, round)
		}
	}
	return kept
}
