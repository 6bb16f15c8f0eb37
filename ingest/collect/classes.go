package collect

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
)

// readTopology has rank 0 read the tree that the options name, if any, and record it with the run.
func (s *session) readTopology() (*topology.Tree, error) {
	if s.Topology.Read == nil {
		return nil, nil
	}
	data, err := s.Topology.Read()
	if err != nil {
		return nil, err
	}
	tree, err := topology.Parse(s.Topology.Name, data)
	if err != nil {
		return nil, usageError{err}
	}
	tree, strangers := tree.Including(s.layout.hosts)
	if len(strangers) == len(s.layout.hosts) {
		return nil, usagef("%s names none of this launch's hosts (%s); check that it is this cluster's", s.Topology.Name, text.Few(strangers))
	} else if strangers != nil {
		s.warn("%s does not name %s, each of which counts as a switch of its own", s.Topology.Name, text.Few(strangers))
	}
	s.noting(func(p *provenance.Record) { p.Topology = tree })
	return tree, nil
}

// somePairs draws up to n pairs of each class, spread over the switches and with as few hosts used twice as may be.
func somePairs(l *layout, tree *topology.Tree, n int, seed uint64) []pair {
	random := rand.New(rand.NewPCG(seed, 0))
	pairs := withinNodes(l)
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	pairs = pairs[:min(len(pairs), n)]

	type node struct{ rank, at, turn, uses int }
	var nodes []*node
	turns := map[string]int{}
	for _, i := range random.Perm(len(l.hosts)) {
		at, _ := tree.Index(l.hosts[i])
		turns[tree.Levels[0][at]]++
		nodes = append(nodes, &node{rank: l.ranks[l.hosts[i]][0], at: at, turn: turns[tree.Levels[0][at]]})
	}
	taken := map[pair]bool{}
	for level := 1; level <= len(tree.Levels); level++ {
		spent := map[*node]bool{} // has no partner left at this level
		for count := 0; count < n && len(spent) < len(nodes); {
			slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Or(a.uses-b.uses, a.turn-b.turn) })
			for _, a := range nodes {
				if spent[a] {
					continue
				}
				with := func(b *node) pair { return pair{min(a.rank, b.rank), max(a.rank, b.rank)} }
				i := slices.IndexFunc(nodes, func(b *node) bool { return tree.Level(a.at, b.at) == level && !taken[with(b)] })
				if spent[a] = true; i >= 0 {
					delete(spent, a)
					pairs, taken[with(nodes[i])] = append(pairs, with(nodes[i])), true
					a.uses, nodes[i].uses, count = a.uses+1, nodes[i].uses+1, count+1
					break
				}
			}
		}
	}
	return pairs
}
