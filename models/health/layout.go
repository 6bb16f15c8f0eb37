package health

import (
	"github.com/pongfit/pongfit/internal/topology"
)

// layout is what makes healthy pairs differ: where their nodes are in the tree, and of which kinds they are.
type layout struct {
	tree       *topology.Tree
	isSupplied bool
	isSparse   bool    // too few pairs were measured to find a tree, so it is flat
	groupOf    [][]int // by level from 0, and host
	kindOf     []int   // by host
	kinds      int
}

// newLayout takes a nil tree for one that could not be found, and nil kinds for a cluster of one kind.
func newLayout(hosts []string, tree *topology.Tree, kindOf []int) *layout {
	l := &layout{tree: tree, isSparse: tree == nil, kindOf: kindOf, kinds: 1}
	if tree == nil {
		l.tree = topology.Flat(hosts)
	}
	if kindOf == nil {
		l.kindOf = make([]int, len(hosts))
	}
	l.groupOf = [][]int{make([]int, len(hosts))}
	for h := range hosts {
		l.groupOf[0][h], l.kinds = h, max(l.kinds, l.kindOf[h]+1)
	}
	for level := 1; level <= l.top(); level++ {
		_, of := l.tree.Groups(level)
		l.groupOf = append(l.groupOf, of)
	}
	return l
}

func (l *layout) top() int { return len(l.tree.Levels) }

// level returns the lowest level at which a pair's ends share a group: 0 within a node.
func (l *layout) level(ends [2]int32) int {
	level := 0
	for l.groupOf[level][ends[0]] != l.groupOf[level][ends[1]] {
		level++
	}
	return level
}

// class numbers a pair's level together with the kinds of its ends.
func (l *layout) class(ends [2]int32) int32 {
	a, b := l.kindOf[ends[0]], l.kindOf[ends[1]]
	return int32(l.level(ends)*l.classesPerLevel() + min(a, b)*l.kinds + max(a, b))
}

func (l *layout) classesPerLevel() int { return l.kinds * l.kinds }

func (l *layout) classCount() int { return (l.top() + 1) * l.classesPerLevel() }

func (l *layout) levelOfClass(class int32) int { return int(class) / l.classesPerLevel() }

// classAt returns the class of the same kinds of node at another level.
func (l *layout) classAt(class int32, level int) int32 {
	return class + int32((level-l.levelOfClass(class))*l.classesPerLevel())
}

func (l *layout) classesOf(g *graph) []int32 {
	classes := make([]int32, len(g.pairs))
	for p, ends := range g.pairs {
		classes[p] = l.class(ends)
	}
	return classes
}

// groups returns the names and the hosts of a level's groups.
func (l *layout) groups(level int) (names []string, members [][]int32) {
	names, _ = l.tree.Groups(level)
	members = make([][]int32, len(names))
	for h, g := range l.groupOf[level] {
		members[g] = append(members[g], int32(h))
	}
	return names, members
}

// findTree returns the tree that the scores show, or nil if too few pairs were measured.
// What the kinds of node add is taken off first.
func findTree(hosts []string, g *graph, byBand [][]float32, kindOf []int) *topology.Tree {
	flat := newLayout(hosts, nil, kindOf)
	classes := flat.classesOf(g)
	var usual [][]float64
	for _, scores := range byBand {
		usual = append(usual, make([]float64, flat.classCount()))
		if flat.kinds > 1 {
			usual[len(usual)-1] = classMedians(scores, classes, flat.classCount(), func(int32) bool { return true })
		}
	}
	distances := make([]topology.Distance, 0, len(g.pairs))
	for p, ends := range g.pairs {
		d := topology.Distance{Ends: ends, Logs: [3]float32{unknown, 0, unknown}}
		for b, scores := range byBand {
			distance := scores[p] - float32(usual[b][classes[p]])
			d.Logs[1] += distance / float32(len(byBand))
			if b == 0 {
				d.Logs[0] = distance
			} else {
				d.Logs[2] = distance
			}
		}
		if len(byBand) == 1 {
			d.Logs[1] = unknown // it would only repeat the first
		}
		if ends[0] != ends[1] {
			distances = append(distances, d)
		}
	}
	return topology.Find(hosts, distances)
}
