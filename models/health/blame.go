package health

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// cause is something that slows a set of pairs.
type cause struct {
	kind  string
	hosts []int32
	what  string  // the pairs, in words
	pairs []int32 // which it slows

	view    *view    // in which it stands out most
	effects []effect // in each view
	since   *string  // set for the cluster, whose nights are compared directly
}

// inquiry looks for causes from the largest to the smallest, so that few explain all.
type inquiry struct {
	*survey
	views  []*view
	least  [aspects]float64 // effects that matter, as logarithms
	causes []*cause
}

func (v *survey) inquire(o *Options) *inquiry {
	q := &inquiry{survey: v}
	for a := range aspects {
		if q.least[a] = math.Log1p(cmp.Or(o.MinSlowdown, 0.1)); a == tail {
			q.least[a] = math.Log1p(cmp.Or(o.MinTail, 0.5))
		}
		if q.views = append(q.views, v.view(a, false, v.tonight[a])); v.earlier != nil {
			q.views = append(q.views, v.view(a, true, v.tonight[a]))
		}
	}
	noises := q.noises()
	if groups := q.groups(); q.blame(groups, noises, true) {
		noises = q.noises()
	}
	if q.blame(q.nodes(), noises, len(v.hosts) < 24) {
		noises = q.noises()
	}
	q.blameLinks(noises)
	q.blameCluster()
	return q
}

func (q *inquiry) noises() (all []noise) {
	for _, w := range q.views {
		all = append(all, w.noise())
	}
	return all
}

// groups lists the pairs that leave each group, and those inside it, from the top level down.
func (q *inquiry) groups() (suspects []*cause) {
	for _, tree := range []*topology.Tree{q.tree, q.other} {
		for level := 1; tree != nil && level < len(tree.Levels); level++ {
			names, of := tree.Groups(level)
			members := make([][]int32, len(names))
			for h, g := range of {
				members[g] = append(members[g], int32(h))
			}
			for g, hosts := range members {
				if len(hosts) < 2 || slices.ContainsFunc(suspects, func(c *cause) bool { return slices.Equal(c.hosts, hosts) }) {
					continue
				}
				uplink := &cause{kind: table.FindingGroup, hosts: hosts, what: "pairs through the uplink of " + names[g]}
				inside := &cause{kind: table.FindingGroup, hosts: hosts, what: "pairs inside " + names[g]}
				for _, h := range hosts {
					for _, p := range q.ofHost[h] {
						if a, b := q.pairs[p][0], q.pairs[p][1]; of[a] != of[b] {
							uplink.pairs = append(uplink.pairs, p)
						} else if a == h && tree.Level(int(a), int(b)) == level {
							inside.pairs = append(inside.pairs, p)
						}
					}
				}
				if suspects = append(suspects, uplink); len(inside.pairs) >= 3 {
					suspects = append(suspects, inside)
				}
			}
		}
	}
	return suspects
}

func (q *inquiry) nodes() (suspects []*cause) {
	for h, pairs := range q.ofHost {
		suspects = append(suspects, &cause{kind: table.FindingNode, hosts: []int32{int32(h)}, what: "its pairs", pairs: pairs})
	}
	return suspects
}

// blame accepts the suspects that stand out, and reports whether there was one. Where
// they share many pairs, it takes the one that explains most and looks at the rest again.
func (q *inquiry) blame(suspects []*cause, noises []noise, oneByOne bool) (found bool) {
	tests := len(suspects) * len(q.views)
	for {
		for _, c := range suspects {
			c.view, c.effects = nil, nil
		}
		for i, w := range q.views {
			q.weigh(suspects, w, &noises[i], tests)
		}
		guilty := slices.DeleteFunc(slices.Clone(suspects), func(c *cause) bool { return c.view == nil })
		if len(guilty) == 0 {
			return found
		}
		slices.SortStableFunc(guilty, func(a, b *cause) int {
			x, y := q.effectOf(a), q.effectOf(b)
			return cmp.Or(cmp.Compare(y.size*float64(y.showing), x.size*float64(x.showing)), len(a.hosts)-len(b.hosts))
		})
		if found = true; oneByOne {
			guilty = guilty[:1]
		}
		for _, w := range q.views {
			for _, c := range guilty {
				w.takeOff(c.pairs)
			}
			w.refresh()
		}
		q.causes = append(q.causes, guilty...)
		suspects = slices.DeleteFunc(suspects, func(c *cause) bool { return slices.Contains(guilty, c) })
	}
}

func (q *inquiry) effectOf(c *cause) effect { return c.effects[slices.Index(q.views, c.view)] }

// weigh records each suspect's effect in a view, and notes the view if it is large enough, shared by its pairs, and beyond chance.
func (q *inquiry) weigh(suspects []*cause, w *view, n *noise, tests int) {
	var sizes []float64
	for _, c := range suspects {
		c.effects = append(c.effects, w.effectOn(c.pairs))
		sizes = appendKnown(sizes, float32(c.effects[len(c.effects)-1].size))
	}
	among := 0.0 // on a mesh or a torus, healthy groups differ too
	if len(sizes) >= 12 {
		among = 3 * stats.RobustSigmaInPlace(sizes)
	}
	for _, c := range suspects {
		e := c.effects[len(c.effects)-1]
		chance := math.Sqrt(n.node*n.node/float64(len(c.hosts)) + n.pair*n.pair/float64(max(e.pairs, 1)))
		if e.isShared() && e.size >= max(q.least[w.aspect]*w.caution(), among, sigmas(tests, len(q.hosts))*chance) {
			q.prefer(c, w, e)
		}
	}
}

// caution widens the least effect where a baseline rests on one night, which may itself have been the odd one.
func (w *view) caution() float64 {
	if w.isChange && len(w.earlier) == 1 {
		return 1.5
	}
	return 1
}

// prefer notes a view in which a cause stands out, unless it has a better one. Slow comes before
// erratic, and the class before the past: a baseline takes in a fault that lasts.
func (q *inquiry) prefer(c *cause, w *view, e effect) {
	weight := func(w *view, e effect) float64 {
		if w.isChange {
			e.size *= 0.7
		}
		if w.aspect == tail {
			e.size /= 1000
		}
		return e.size
	}
	if c.view == nil || weight(w, e) > weight(c.view, q.effectOf(c)) {
		c.view = w
	}
}

// linkFactor is by how much more a lone pair must be slow than a node, whose pairs bear each other out.
const linkFactor = 2.5

func (q *inquiry) blameLinks(noises []noise) {
	byPair := map[int32]*cause{}
	var links []*cause
	for i, w := range q.views {
		for class, pairs := range w.byClass {
			least := linkFactor * q.least[w.aspect] * w.caution()
			chance := sigmas(len(q.pairs)*len(q.views), len(pairs)) * noises[i].pairByClass[class]
			slow := slices.DeleteFunc(slices.Clone(pairs), func(p int32) bool {
				return len(pairs) < 3 || !(float64(noises[i].left[p]) >= max(chance, least/2) && float64(w.values[p])-w.usual[class] >= least)
			})
			// Many pairs that have always been alike are a class that the tree does not show, and far pairs are no fault.
			if !w.isChange && len(slow) >= max(3, len(pairs)/50) && stats.RobustSigmaInPlace(knownOf(w.values, slow)) < least/2 && len(slow) > len(q.hosts)/4 {
				continue
			}
			for _, p := range slow {
				if byPair[p] == nil {
					byPair[p] = q.link(p)
					links = append(links, byPair[p])
				}
				q.prefer(byPair[p], w, byPair[p].effects[i])
			}
		}
	}
	slices.SortFunc(links, func(a, b *cause) int { return slices.Compare(a.hosts, b.hosts) })
	q.causes = append(q.causes, q.gather(links)...)
}

func (q *inquiry) link(p int32) *cause {
	c := &cause{kind: table.FindingLink, hosts: q.pairs[p][:], what: "this pair", pairs: []int32{p}}
	if c.hosts[0] == c.hosts[1] {
		c.kind, c.hosts, c.what = table.FindingNode, c.hosts[:1], "the pair within it"
	}
	for _, w := range q.views {
		c.effects = append(c.effects, w.effectOn(c.pairs))
	}
	return c
}

// gather makes one cause of many slow links of one node, and one of a great many that have nothing in common.
func (q *inquiry) gather(links []*cause) (causes []*cause) {
	merge := func(kind, what string, hosts []int32, some []*cause) {
		c := &cause{kind: kind, hosts: hosts, what: what, view: some[0].view}
		for _, link := range some {
			c.pairs = append(c.pairs, link.pairs...)
		}
		for _, w := range q.views {
			c.effects = append(c.effects, w.effectOn(c.pairs))
		}
		causes = append(causes, c)
	}
	for len(links) > 0 {
		counts := make([]int, len(q.hosts))
		for _, link := range links {
			for _, h := range link.hosts {
				counts[h]++
			}
		}
		worst := int32(slices.Index(counts, slices.Max(counts)))
		if counts[worst] < max(3, len(q.ofHost[worst])/8) || len(causes) >= 8 {
			break
		}
		has := func(link *cause) bool { return slices.Contains(link.hosts, worst) }
		merge(table.FindingNode, "some of its pairs", []int32{worst}, slices.DeleteFunc(slices.Clone(links), func(link *cause) bool { return !has(link) }))
		if links = slices.DeleteFunc(links, has); len(causes) == 8 && len(links) > 0 {
			// So many nodes with part of their pairs slow have a cause between them.
			links, causes = append(links, causes...), nil
			merge(table.FindingCluster, "pairs with no node or switch in common", nil, links)
			return causes
		}
	}
	if len(links) > max(10, len(q.hosts)/4) {
		merge(table.FindingCluster, "pairs with no node or switch in common", nil, links)
		return causes
	}
	return append(causes, links...)
}
