package schedule

import (
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/topology"
)

// doublings returns 1, 2, 4, ... and n.
func doublings(n int) []int {
	var counts []int
	for k := 1; k < n; k *= 2 {
		counts = append(counts, k)
	}
	if n > 0 {
		counts = append(counts, n)
	}
	return counts
}

// Prefixes returns the first 1, 2, 4, ... and all of some pairs.
func Prefixes(pairs []layout.Pair) [][]layout.Pair {
	var levels [][]layout.Pair
	for _, n := range doublings(len(pairs)) {
		levels = append(levels, pairs[:n])
	}
	return levels
}

// ContentionLevels returns the sets of pairs that send together: 1, 2, 4, ... pairs of nodes times
// 1, 2, 4, ... ranks a node, and 1, 2, 4, ... pairs within the first node. The tree may be nil.
func ContentionLevels(l *layout.Layout, tree *topology.Tree) [][]layout.Pair {
	var levels [][]layout.Pair
	for _, pairing := range hostPairings(l, tree) {
		for _, n := range doublings(len(pairing)) {
			levels = append(levels, byRanksPerNode(l, pairing[:n])...)
		}
	}
	var within []layout.Pair
	ranks := l.Ranks[l.Host(0)]
	for i := range len(ranks) / 2 {
		within = append(within, layout.Pair{A: ranks[i], B: ranks[i+len(ranks)/2]})
	}
	return append(levels, Prefixes(within)...)
}

// byRanksPerNode returns the levels at which 1, 2, 4, ... ranks of each host send to the host paired with it.
func byRanksPerNode(l *layout.Layout, pairing [][2]string) [][]layout.Pair {
	fewest := len(l.Places)
	for _, hosts := range pairing {
		fewest = min(fewest, len(l.Ranks[hosts[0]]), len(l.Ranks[hosts[1]]))
	}
	var levels [][]layout.Pair
	for _, ranks := range doublings(fewest) {
		var pairs []layout.Pair
		for _, hosts := range pairing {
			for i := range ranks {
				pairs = append(pairs, layout.Pair{A: l.Ranks[hosts[0]][i], B: l.Ranks[hosts[1]][i]})
			}
		}
		levels = append(levels, pairs)
	}
	return levels
}

// hostPairings pairs the first half of the hosts with the second or, given a tree, as many as it can at each level.
func hostPairings(l *layout.Layout, tree *topology.Tree) [][][2]string {
	if tree == nil {
		var halves [][2]string
		for i := range len(l.Hosts) / 2 {
			halves = append(halves, [2]string{l.Hosts[i], l.Hosts[i+len(l.Hosts)/2]})
		}
		return [][][2]string{halves}
	}
	var indices []int
	for _, host := range l.Hosts {
		index, _ := tree.Index(host)
		indices = append(indices, index)
	}
	var pairings [][][2]string
	for level := 1; level <= len(tree.Levels); level++ {
		var pairing [][2]string
		for free := slices.Clone(indices); len(free) > 1; free = free[1:] {
			if i := slices.IndexFunc(free, func(b int) bool { return tree.Level(free[0], b) == level }); i > 0 {
				pairing = append(pairing, [2]string{tree.Hosts[free[0]], tree.Hosts[free[i]]})
				free = slices.Delete(free, i, i+1)
			}
		}
		pairings = append(pairings, pairing)
	}
	return pairings
}

// Fans returns the levels at which rank 0 sends to 2, 4, ... and at most widest other nodes at once.
// They show whether a node's messages share its link.
func Fans(l *layout.Layout, widest int) [][]layout.Pair {
	var pairs []layout.Pair
	for _, host := range l.Hosts {
		if first := l.Ranks[host][0]; first != 0 && len(pairs) < widest {
			pairs = append(pairs, layout.Pair{A: 0, B: first})
		}
	}
	slices.SortFunc(pairs, func(a, b layout.Pair) int { return a.B - b.B })
	return slices.DeleteFunc(Prefixes(pairs), func(level []layout.Pair) bool { return !IsFan(level) })
}

// IsFan reports whether a level is one of Fans.
func IsFan(pairs []layout.Pair) bool { return len(pairs) > 1 && pairs[0].A == pairs[1].A }
