package topology

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/disjoint"
)

// merge is a step of a dendrogram: the joining of the clusters of hosts a and b, and the distances between them.
type merge struct {
	a, b         int
	count        float64
	sum, squares float64
}

func (m *merge) add(o merge) {
	m.count, m.sum, m.squares = m.count+o.count, m.sum+o.sum, m.squares+o.squares
}

func (m *merge) mean() float64 { return m.sum / m.count }

// scatter is the sum of squared deviations from the mean.
func (m *merge) scatter() float64 { return max(m.squares-m.sum*m.sum/m.count, 0) }

// averageLinkage returns the merges by height, through nearest-neighbour chains in O(n²).
// Clusters with no measured pair between them are never merged.
func averageLinkage(d *Matrix) []merge {
	n := d.n
	members, rest := make([][]int, n), make([]int, n)
	for i := range n {
		members[i], rest[i] = []int{i}, i
	}
	mean, counts := slices.Clone(d.cells), make([]float32, n*n)
	for i, v := range mean {
		if counts[i] = 1; v != v {
			mean[i], counts[i] = float32(math.Inf(1)), 0
		}
	}
	var merges []merge
	var chain []int
	for len(rest) > 1 {
		if len(chain) == 0 {
			chain = append(chain, rest[0])
		}
		a, b := chain[len(chain)-1], -1
		if len(chain) > 1 {
			b = chain[len(chain)-2] // it wins ties, which ends the chain
		}
		before := b
		for _, c := range rest {
			if c != a && (b < 0 || mean[a*n+c] < mean[a*n+b]) {
				b = c
			}
		}
		if b != before {
			chain = append(chain, b)
			continue
		}
		chain, rest = chain[:len(chain)-2], slices.DeleteFunc(rest, func(c int) bool { return c == b })
		if m := between(d, members[a], members[b]); m.count > 0 {
			merges = append(merges, m)
		}
		members[a] = append(members[a], members[b]...)
		for _, c := range rest {
			if wa, wb := counts[a*n+c], counts[b*n+c]; wa == 0 {
				mean[a*n+c] = mean[b*n+c]
			} else if wb > 0 {
				mean[a*n+c] += (mean[b*n+c] - mean[a*n+c]) * wb / (wa + wb)
			}
			counts[a*n+c] += counts[b*n+c]
			mean[c*n+a], counts[c*n+a] = mean[a*n+c], counts[a*n+c]
		}
	}
	slices.SortStableFunc(merges, func(x, y merge) int { return cmp.Compare(x.mean(), y.mean()) })
	return merges
}

func between(d *Matrix, as, bs []int) merge {
	m := merge{a: as[0], b: bs[0]}
	for _, a := range as {
		for _, b := range bs {
			if v := d.At(a, b); !math.IsNaN(v) {
				m.add(merge{count: 1, sum: v, squares: v * v})
			}
		}
	}
	return m
}

// partition labels each of n hosts with one host of its cluster, after the merges.
func partition(n int, merges []merge) []int {
	sets := disjoint.New(n)
	for _, m := range merges {
		sets.Join(m.a, m.b)
	}
	label := make([]int, n)
	for i := range label {
		label[i] = sets.Root(i)
	}
	return label
}
