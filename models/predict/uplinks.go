package predict

import (
	"iter"
	"math"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// uplinks are those that were seen to be full. The messages that cross one share it equally.
type uplinks struct {
	capacities []float64      // bytes a second: out of one switch, into it, out of the next, ...
	placeOf    map[[2]int]int // by level and group: that of its outward capacity
}

func (p *Predictor) readUplinks(all []table.Model) {
	links, unplaced := loaded.FullLinks(all, p.tree)
	p.uplinks.placeOf = map[[2]int]int{}
	for _, l := range links {
		p.uplinks.placeOf[[2]int{l.Level, l.Group}] = len(p.uplinks.capacities)
		p.uplinks.capacities = append(p.uplinks.capacities, l.Out, l.In)
	}
	if len(unplaced) > 0 {
		p.warn("the topology has no switch %s, so its measured uplink is not shared; name the one that "+
			"it was measured with", text.Few(unplaced))
	}
}

// crossed yields the places of the capacities that a message between two nodes uses.
func (f *fabric) crossed(nodes [2]int32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for level := 0; level < len(f.groups) && len(f.uplinks.capacities) > 0; level++ {
			groups := [2]int{-1, -2} // a node beyond the tree is far from all
			for end, node := range nodes {
				if int(node) < len(f.groups[level]) {
					groups[end] = f.groups[level][node]
				}
			}
			if groups[0] == groups[1] {
				return
			}
			for end, group := range groups {
				if place, isFull := f.uplinks.placeOf[[2]int{level + 1, group}]; isFull && !yield(place+end) {
					return
				}
			}
		}
	}
}

// timeInUplinks returns the nanoseconds that a whole message would take at its share of the fullest uplink on its way.
func (n *sampled) timeInUplinks(o *op) (longest float64) {
	ends, within := n.route(o)
	if within {
		return 0
	}
	for uplink := range n.crossed(ends) {
		longest = math.Max(longest, 1e9*o.amount*float64(n.crossing[uplink])/n.uplinks.capacities[uplink])
	}
	return longest
}
