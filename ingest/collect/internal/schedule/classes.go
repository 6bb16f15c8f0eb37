package schedule

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/topology"
)

// node is a host from which pairs are drawn.
type node struct {
	rank  int // its first
	index int // in the tree
	turn  int // among the nodes of its switch
	uses  int // by the pairs drawn so far
}

func pairOf(a, b *node) layout.Pair { return ordered(a.rank, b.rank) }

// drawByClass draws up to n pairs of each class, spread over the switches and with as few hosts used twice as may be.
func drawByClass(l *layout.Layout, tree *topology.Tree, n int, seed uint64) []layout.Pair {
	random := rand.New(rand.NewPCG(seed, 0))
	pairs := withinNodes(l)
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	pairs = pairs[:min(len(pairs), n)]

	var nodes []*node
	turns := map[string]int{}
	for _, i := range random.Perm(len(l.Hosts)) {
		index, _ := tree.Index(l.Hosts[i])
		leaf := tree.Levels[0][index]
		turns[leaf]++
		nodes = append(nodes, &node{rank: l.Ranks[l.Hosts[i]][0], index: index, turn: turns[leaf]})
	}
	for level := 1; level <= len(tree.Levels); level++ {
		pairs = append(pairs, drawAtLevel(nodes, tree, level, n)...)
	}
	return pairs
}

// drawAtLevel draws up to n pairs that meet at one level of the tree, always from the least used nodes.
func drawAtLevel(nodes []*node, tree *topology.Tree, level, n int) []layout.Pair {
	var pairs []layout.Pair
	taken := map[layout.Pair]bool{}
	exhausted := map[*node]bool{} // has no partner left
	for len(pairs) < n && len(exhausted) < len(nodes) {
		slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Or(a.uses-b.uses, a.turn-b.turn) })
		for _, a := range nodes {
			if exhausted[a] {
				continue
			}
			i := slices.IndexFunc(nodes, func(b *node) bool {
				return tree.Level(a.index, b.index) == level && !taken[pairOf(a, b)]
			})
			if i < 0 {
				exhausted[a] = true
				continue
			}
			b := nodes[i]
			pairs = append(pairs, pairOf(a, b))
			taken[pairOf(a, b)] = true
			a.uses++
			b.uses++
			break
		}
	}
	return pairs
}
