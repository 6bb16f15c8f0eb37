package topology

import (
	"cmp"
	"math"
	"slices"
)

// Distance is how far apart two hosts are: the logarithms of their time for small messages, on average over the sizes,
// and for large messages. Any of these may be NaN.
type Distance struct {
	Ends [2]int32 // places among the hosts
	Logs [3]float32
}

// Find returns the tree that the distances show among hosts, which are in natural order. It is nil if fewer than half
// of the pairs were measured, so that memory stays in proportion to those that were.
//
// A level may show in latency or in bandwidth alone, so a tree is found for each, and the deepest is kept.
func Find(hosts []string, distances []Distance) *Tree {
	n := len(hosts)
	if 4*len(distances) < n*(n-1) {
		return nil
	}
	best, strongest := Flat(hosts), 0.0
	for which := range len(Distance{}.Logs) {
		d, isEmpty := NewMatrix(n), true
		for _, pair := range distances {
			a, b, distance := int(pair.Ends[0]), int(pair.Ends[1]), float64(pair.Logs[which])
			if a != b && !math.IsNaN(distance) && !(d.At(a, b) < distance) { // the quicker direction shows the way
				d.Set(a, b, distance)
				isEmpty = false
			}
		}
		if isEmpty {
			continue
		}
		tree, strength := inferFromCore(hosts, d)
		depth, detail := len(tree.Levels)-len(best.Levels), 0
		if tree.divides(best) {
			detail = 1
		} else if best.divides(tree) {
			detail = -1
		}
		if cmp.Or(depth, detail, cmp.Compare(strength, strongest)) > 0 {
			best, strongest = tree, strength
		}
	}
	return best
}

// divides reports whether t's lowest groups are those of other, with one of them in several parts of two hosts or more.
// The other has then seen only one group that is far from the rest, as a slow uplink makes it.
func (t *Tree) divides(other *Tree) bool {
	parts, partOf := t.Groups(1)
	wholes, wholeOf := other.Groups(1)
	sizes, within := make([]int, len(parts)), make([]int, len(parts))
	for h, part := range partOf {
		if sizes[part] > 0 && within[part] != wholeOf[h] {
			return false
		}
		sizes[part]++
		within[part] = wholeOf[h]
	}
	return len(slices.DeleteFunc(sizes, func(size int) bool { return size < 2 })) > len(wholes)
}

// Core reports which hosts have a fast partner: those whose quickest pair is within tolerance of the median host's.
// That is more than half of them. A slow host has no fast partner, while one that is only far from most others has.
// Quickest holds logarithms, and is NaN for a host without a pair.
func Core(quickest []float64, tolerance float64) []bool {
	sorted := slices.DeleteFunc(slices.Clone(quickest), math.IsNaN)
	slices.Sort(sorted)
	isCore := make([]bool, len(quickest))
	for h, own := range quickest {
		isCore[h] = len(sorted) > 0 && own <= sorted[len(sorted)/2]+tolerance
	}
	return isCore
}

// inferFromCore infers the tree of the core, which slow hosts cannot bend, and then gives the others their places.
func inferFromCore(hosts []string, d *Matrix) (*Tree, float64) {
	nearest := d.nearest(neighbours)
	d.dropStrayPairs(nearest)
	quickest := make([]float64, d.n)
	for h := range quickest {
		quickest[h] = math.NaN()
		if len(nearest[h]) > 0 {
			quickest[h] = d.At(h, nearest[h][0])
		}
	}
	var core, others []int
	var coreNames []string
	for h, isCore := range Core(quickest, leastStep) {
		if isCore {
			core, coreNames = append(core, h), append(coreNames, hosts[h])
		} else {
			others = append(others, h)
		}
	}
	if len(core) < 2 {
		return Flat(hosts), 0
	}
	tree, strength := Infer(coreNames, d.among(core))
	if len(others) == 0 {
		return tree, strength
	}
	return newSeating(d, core, tree).seat(others).tree(hosts), strength
}

// among returns the distances among some hosts.
func (m *Matrix) among(hosts []int) *Matrix {
	part := NewMatrix(len(hosts))
	for i, a := range hosts {
		for j, b := range hosts[:i] {
			part.Set(i, j, m.At(a, b))
		}
	}
	return part
}

// nearest returns up to count partners of each host, the nearest first.
func (m *Matrix) nearest(count int) [][]int {
	all := make([][]int, m.n)
	for a := range all {
		for b := range m.n {
			distance, at := m.At(a, b), len(all[a])
			for at > 0 && distance < m.At(a, all[a][at-1]) {
				at--
			}
			if at < count && !math.IsNaN(distance) {
				all[a] = slices.Insert(all[a], at, b)
				all[a] = all[a][:min(len(all[a]), count)]
			}
		}
	}
	return all
}

const (
	neighbours = 3   // that a pair's ends are compared with
	strayStep  = 0.2 // by how much, as a logarithm, a stray pair is slower than theirs
)

// dropStrayPairs forgets pairs that are much slower than those which the neighbours of either end have with the other
// end. In a tree there are none: they are bad links, or were disturbed.
func (m *Matrix) dropStrayPairs(nearest [][]int) {
	exceedsNeighbours := func(a, b int) bool {
		exceeded, compared := 0, 0
		for _, c := range nearest[a] {
			if excess := m.At(a, b) - m.At(c, b); !math.IsNaN(excess) {
				compared++
				if excess > strayStep {
					exceeded++
				}
			}
		}
		return exceeded >= 2 && exceeded == compared || compared > 2 && exceeded == compared-1
	}
	var stray [][2]int
	for a := range m.n {
		for b := range a {
			isNear := slices.Contains(nearest[a], b) || slices.Contains(nearest[b], a)
			if !isNear && exceedsNeighbours(a, b) && exceedsNeighbours(b, a) {
				stray = append(stray, [2]int{a, b})
			}
		}
	}
	for _, pair := range stray {
		m.Set(pair[0], pair[1], math.NaN())
	}
}
