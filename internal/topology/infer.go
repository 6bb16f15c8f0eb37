package topology

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// Matrix holds a distance for each two hosts: the logarithm of a time, or NaN.
type Matrix struct {
	n     int
	cells []float32
}

// NewMatrix returns a matrix of unknown distances.
func NewMatrix(hosts int) *Matrix {
	return &Matrix{hosts, slices.Repeat([]float32{float32(math.NaN())}, hosts*hosts)}
}

// Set records a distance, both ways.
func (m *Matrix) Set(a, b int, v float64) {
	m.cells[a*m.n+b], m.cells[b*m.n+a] = float32(v), float32(v)
}

// At returns a distance.
func (m *Matrix) At(a, b int) float64 { return float64(m.cells[a*m.n+b]) }

// leastStep is by how much, as a logarithm, a level must be slower than the one below.
const leastStep = 0.08

// Infer finds the hierarchy of hosts, which are in natural order, from the
// distances in d, which it changes. Strength grows with the evidence for its levels.
//
// Average linkage gives a dendrogram. It is cut wherever that explains more of
// the distances than choosing among so many partitions could by chance, and each
// cut's groups are then corrected one member at a time. A slow host, link or uplink makes no level.
func Infer(hosts []string, d *Matrix) (t *Tree, strength float64) {
	d.removeHostEffects()
	merges := averageLinkage(d)
	cuts := findCuts(d.n, merges, 0, len(merges))
	t = &Tree{Hosts: hosts}
	units := partition(d.n, nil)
	for _, c := range cuts {
		groups := regroup(d, units, partition(d.n, merges[:c.at]), c)
		if !isLevel(units, groups) {
			continue
		}
		t.addLevel(groups)
		units, strength = groups, strength+c.strength
	}
	t.Levels = append(t.Levels, Flat(hosts).Levels[0])
	return t, strength
}

// removeHostEffects takes off each host what it adds to all its pairs, as seen in its far ones, and reins in the few slowest pairs.
func (m *Matrix) removeHostEffects() {
	far := make([]float64, m.n)
	var row []float64
	for a := range far {
		row = row[:0]
		for b := range far {
			if v := m.At(a, b); !math.IsNaN(v) {
				row = append(row, v)
			}
		}
		if slices.Sort(row); len(row) > 0 {
			far[a] = row[max(min(len(row)*9/10, len(row)-2), 0)]
		}
	}
	usual := stats.Median(far)
	for a := range far {
		for b := range a {
			m.Set(a, b, min(m.At(a, b)-far[a]-far[b]+usual, 0.3)) // far pairs are now near 0
		}
	}
}

// cut is a boundary between levels: the merges before it join nearer hosts than those after.
type cut struct {
	at           int
	below, above float64 // the mean distances of the levels on either side
	strength     float64
}

// findCuts splits merges[lo:hi] at its most significant cut, if it has one, and then each side.
func findCuts(n int, merges []merge, lo, hi int) []cut {
	own := centred(merges[lo:hi], partition(n, merges[:hi]))
	all, choices := total(own), newChoices(partition(n, merges[:lo]))
	var below merge
	var best cut
	for at := lo + 1; at < hi; at++ {
		below.add(own[at-1-lo])
		entropy := choices.merge(merges[at-1])
		above := merge{count: all.count - below.count, sum: all.sum - below.sum, squares: all.squares - below.squares}
		dof, left := max(all.count-2, 1), below.scatter()+above.scatter()
		variance, step := left/dof+1e-6, above.mean()-below.mean()
		// Chance gains twice the entropy from normal noise, and more where groups are so small that a few stray pairs make them.
		chance := 2.6*entropy*(1+3*float64(at-lo)/below.count) + 12*(1+8/dof)
		if strength := (all.scatter()-left)/variance - chance; step >= max(leastStep, 1.5*math.Sqrt(variance)) && strength > best.strength {
			best = cut{at: at, strength: strength}
		}
	}
	if best.at == 0 {
		return nil
	}
	below, above := total(merges[lo:best.at]), total(merges[best.at:hi])
	best.below, best.above = below.mean(), above.mean()
	lower, upper := findCuts(n, merges, lo, best.at), findCuts(n, merges, best.at, hi)
	if len(lower) > 0 {
		best.below = lower[len(lower)-1].above
	}
	if len(upper) > 0 {
		best.above = upper[0].below
	}
	return slices.Concat(lower, []cut{best}, upper)
}

func total(merges []merge) (all merge) {
	for _, m := range merges {
		all.add(m)
	}
	return all
}

// centred returns the merges less the mean of the group that each ends up in, so that groups that merely differ from one another make no cut.
func centred(merges []merge, groups []int) []merge {
	totals, out := make([]merge, len(groups)), slices.Clone(merges)
	for _, m := range merges {
		totals[groups[m.a]].add(m)
	}
	for i, m := range merges {
		mean := totals[groups[m.a]].mean()
		out[i].sum, out[i].squares = m.sum-mean*m.count, m.squares-2*mean*m.sum+mean*mean*m.count
	}
	return out
}

// choices follows the logarithm of the number of ways to put units into groups of the sizes that they have.
type choices struct {
	label   []int       // by host: a host of its group
	size    map[int]int // by label, in units
	ofSize  map[int]int // groups
	entropy float64
}

func newChoices(units []int) *choices {
	c := &choices{label: units, size: map[int]int{}}
	for _, u := range units {
		c.size[u] = 1
	}
	c.ofSize = map[int]int{1: len(c.size)}
	return c
}

// merge joins two groups, and returns ln(units! / Π size! / Π groups of one size!).
func (c *choices) merge(m merge) float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	a, b := c.label[m.a], c.label[m.b]
	for _, size := range []int{c.size[a], c.size[b]} {
		c.entropy += logFactorial(size) + math.Log(float64(c.ofSize[size]))
		c.ofSize[size]--
	}
	c.size[a] += c.size[b]
	c.ofSize[c.size[a]]++
	c.entropy -= logFactorial(c.size[a]) + math.Log(float64(c.ofSize[c.size[a]]))
	for h, label := range c.label {
		if label == b {
			c.label[h] = a
		}
	}
	return c.entropy
}

// regroup returns the groups of a level, by host. Each unit, a group of the level
// below, starts in its first host's group and moves to the one that is likeliest.
func regroup(d *Matrix, units, groups []int, c cut) []int {
	members := make([][]int, d.n)
	for h, u := range units {
		members[u] = append(members[u], h)
		groups[h] = groups[members[u][0]]
	}
	middle, to := (c.below+c.above)/2, make([]merge, 2*d.n)
	for pass, moved := 0, true; pass < 20 && moved; pass++ {
		moved = false
		for u, own := range members {
			if own == nil {
				continue
			}
			clear(to)
			for _, a := range own {
				for b, g := range groups {
					if v := d.At(a, b); units[b] != u && !math.IsNaN(v) {
						to[g].add(merge{count: 1, sum: min(v, 2*c.above-c.below)})
					}
				}
			}
			best := likeliest(to, middle)
			if best < 0 {
				best = clearlyNearest(to, c.above-c.below)
			}
			if best < 0 {
				best = d.n + u // alone
			}
			moved = moved || best != groups[own[0]]
			for _, a := range own {
				groups[a] = best
			}
		}
	}
	first := map[int]int{}
	for h, g := range groups {
		if _, seen := first[g]; !seen {
			first[g] = h
		}
		groups[h] = first[g]
	}
	return groups
}

// likeliest returns the group whose distances lie furthest below middle in sum, or -1 if none do.
func likeliest(to []merge, middle float64) int {
	best, most := -1, 0.0
	for g, m := range to {
		if gain := m.count*middle - m.sum; gain > most {
			best, most = g, gain
		}
	}
	return best
}

// clearlyNearest returns the group that is nearer than any other by half a step, or -1.
// A unit that is slow towards all, such as a switch with a bad uplink, still has one.
func clearlyNearest(to []merge, step float64) int {
	best, least, second := -1, math.Inf(1), math.Inf(1)
	for g, m := range to {
		if m.count == 0 {
			continue
		}
		if m.mean() < least {
			best, least, second = g, m.mean(), least
		} else {
			second = min(second, m.mean())
		}
	}
	if second-least < step/2 || math.IsInf(second, 1) {
		return -1
	}
	return best
}

// isLevel reports whether at least two groups each join several units, and those hold at least half of the hosts.
func isLevel(units, groups []int) bool {
	first, joins := map[int]int{}, map[int]bool{}
	for h, g := range groups {
		if u, seen := first[g]; !seen {
			first[g] = units[h]
		} else if u != units[h] {
			joins[g] = true
		}
	}
	inside := 0
	for _, g := range groups {
		if joins[g] {
			inside++
		}
	}
	return len(joins) >= 2 && 2*inside >= len(groups)
}
