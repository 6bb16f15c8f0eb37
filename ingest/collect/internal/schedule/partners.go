package schedule

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/topology"
)

// usualSwitch is how many neighbouring names are taken to share a switch where no tree says which do.
const usualSwitch = 16

// sampled returns about k rounds for the night of some number, in which each node meets about k others.
//
// Almost half of the rounds stay under each switch, since only near partners tell a slow node from a slow uplink.
// One crosses from each half of the tree to the other. The rest are the next rounds of a tournament of all nodes,
// which therefore comes to every pair in time. A node or uplink that is still left out gets a pair of its own.
func sampled(l *layout.Layout, tree *topology.Tree, k, night int) [][]layout.Pair {
	places := pathsOf(l, tree)
	switches := places.bySwitch()
	near := (k - 1) / 2
	rounds := make([][]layout.Pair, near)
	for _, ranks := range switches {
		for r := range min(near, TournamentRounds(len(ranks))) {
			rounds[r] = append(rounds[r], tournamentRound(ranks, night*near+r)...)
		}
	}
	all := slices.Concat(switches...)
	if k > 1 {
		rounds = append(rounds, halves(all, night))
	}
	// A tournament's rounds pair seats by their numbers, so the seats must say nothing of the tree.
	seats, far := scrambled(l, all), k-len(rounds)
	for r := range far {
		rounds = append(rounds, tournamentRound(seats, night*far+r))
	}
	rounds = withoutRepeats(rounds)
	return append(rounds, pack(l, places.uncovered(all, slices.Concat(rounds...)))...)
}

// paths has, for the first rank of each host, the groups that it is in: from the top down to the host itself.
type paths map[int][]string

func pathsOf(l *layout.Layout, tree *topology.Tree) paths {
	all := paths{}
	for h, host := range l.Hosts {
		path := []string{strconv.Itoa(h / usualSwitch)}
		if tree != nil {
			path = nil
			at, _ := tree.Index(host)
			for _, groups := range slices.Backward(tree.Levels) {
				path = append(path, groups[at])
			}
		}
		all[l.Ranks[host][0]] = append(path, host)
	}
	return all
}

// bySwitch returns the ranks by their lowest switch, with near switches together.
func (p paths) bySwitch() (switches [][]int) {
	ranks := slices.SortedFunc(maps.Keys(p), func(a, b int) int { return slices.Compare(p[a], p[b]) })
	lowest := len(p[ranks[0]]) - 2
	for i, rank := range ranks {
		if i == 0 || p[rank][lowest] != p[ranks[i-1]][lowest] {
			switches = append(switches, nil)
		}
		switches[len(switches)-1] = append(switches[len(switches)-1], rank)
	}
	return switches
}

// uncovered returns a pair for each host or group that none of some pairs leaves, as can happen with an odd number
// of hosts or with a switch that has most of them.
func (p paths) uncovered(ranks []int, pairs []layout.Pair) (more []layout.Pair) {
	for level := range p[ranks[0]] {
		isLeft := map[string]bool{}
		for _, pair := range slices.Concat(pairs, more) {
			if a, b := p[pair.A][level], p[pair.B][level]; a != b {
				isLeft[a], isLeft[b] = true, true
			}
		}
		for i, rank := range ranks {
			if isLeft[p[rank][level]] {
				continue
			}
			for step := range ranks {
				other := ranks[(i+len(ranks)/2+step)%len(ranks)]
				if p[other][level] != p[rank][level] {
					more = append(more, ordered(rank, other))
					isLeft[p[other][level]] = true
					break
				}
			}
			isLeft[p[rank][level]] = true // the top has no way out
		}
	}
	return more
}

// halves pairs the first half of some ranks with the second, which is turned by so many places.
func halves(ranks []int, turn int) (round []layout.Pair) {
	first, second := ranks[:len(ranks)/2], ranks[len(ranks)/2:]
	for i, a := range first {
		round = append(round, ordered(a, second[(i+turn)%len(second)]))
	}
	return round
}

// scrambled returns some ranks in an order that depends on their hosts' names alone, and so is the same every night.
func scrambled(l *layout.Layout, ranks []int) []int {
	digests := map[int]string{}
	for _, rank := range ranks {
		digest := sha256.Sum256([]byte(l.Host(rank)))
		digests[rank] = string(digest[:])
	}
	return slices.SortedFunc(slices.Values(ranks), func(a, b int) int { return cmp.Compare(digests[a], digests[b]) })
}

func withoutRepeats(rounds [][]layout.Pair) (kept [][]layout.Pair) {
	isTaken := map[layout.Pair]bool{}
	for _, round := range rounds {
		var fresh []layout.Pair
		for _, pair := range round {
			pair = ordered(pair.A, pair.B)
			if !isTaken[pair] {
				isTaken[pair] = true
				fresh = append(fresh, pair)
			}
		}
		if fresh != nil {
			kept = append(kept, fresh)
		}
	}
	return kept
}

func ordered(a, b int) layout.Pair { return layout.Pair{A: min(a, b), B: max(a, b)} }
