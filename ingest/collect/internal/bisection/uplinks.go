package bisection

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// Uplink is one direction between a switch and the rest of the tree.
type Uplink struct {
	name      string
	isOutward bool
	nodes     []int
	// beyond has the uplinks through which its streams go on: those of the other switches under the same one.
	beyond []*Uplink
	rate   float64 // of all its streams together, when it was scouted
}

// streams is how many nodes send at once: each needs a partner beyond.
func (u *Uplink) streams() int {
	partners := 0
	for _, other := range u.beyond {
		partners += len(other.nodes)
	}
	return min(len(u.nodes), partners)
}

// SetTree finds the uplinks of a tree, which has the layout's hosts and no others. It leaves out those that only one
// stream could cross, since that would show a node's card and nothing more.
func (s *Study) SetTree(tree *topology.Tree) {
	for level := 1; level < len(tree.Levels); level++ {
		names, of := tree.Groups(level)
		_, parentOf := tree.Groups(level + 1)
		members := make([][]int, len(names))
		for node, group := range of {
			members[group] = append(members[group], node)
		}
		siblings := map[int][][2]*Uplink{}
		for group, nodes := range members {
			both := [2]*Uplink{{name: names[group], isOutward: true, nodes: nodes}, {name: names[group], nodes: nodes}}
			siblings[parentOf[nodes[0]]] = append(siblings[parentOf[nodes[0]]], both)
		}
		for _, parent := range slices.Sorted(maps.Keys(siblings)) {
			s.addSiblings(siblings[parent])
		}
	}
}

// addSiblings takes the two directions of each switch under one parent.
func (s *Study) addSiblings(siblings [][2]*Uplink) {
	for _, own := range siblings {
		for direction, u := range own {
			for _, other := range siblings {
				if other != own {
					u.beyond = append(u.beyond, other[1-direction])
				}
			}
			if u.streams() > 1 {
				s.Uplinks = append(s.Uplinks, u)
			}
		}
	}
}

// crossings draws, for as many of an uplink's nodes as may be, the streams with a partner each. The partners are spread
// over the other switches by what those can carry, so that a weak uplink does not make the others look weak.
func (s *Study) crossings(u *Uplink) [][]layout.Pair {
	isScouted := !slices.ContainsFunc(u.beyond, func(other *Uplink) bool { return other.rate == 0 && other.streams() > 1 })
	type seat struct {
		node int
		load float64 // on its own uplink, if it is taken
	}
	var seats []seat
	for _, other := range u.beyond {
		room := float64(len(other.nodes))
		if isScouted {
			room = cmp.Or(other.rate, u.rate/float64(u.streams()))
		}
		for taken, i := range s.Random.Perm(len(other.nodes)) {
			seats = append(seats, seat{other.nodes[i], (float64(taken) + s.Random.Float64()) / max(room, 1e-9)})
		}
	}
	slices.SortStableFunc(seats, func(a, b seat) int { return cmp.Compare(a.load, b.load) })
	var all [][]layout.Pair
	for i, own := range s.Random.Perm(len(u.nodes))[:u.streams()] {
		if u.isOutward {
			all = append(all, s.streamsBetween(u.nodes[own], seats[i].node))
		} else {
			all = append(all, s.streamsBetween(seats[i].node, u.nodes[own]))
		}
	}
	return all
}

// Scout takes a first figure of what each uplink carries, unless it has one.
func (s *Study) Scout(crew *team.Crew[Request]) error {
	for _, u := range s.Uplinks {
		if u.rate > 0 || crew.Ledger.TimeLeft() <= 0 {
			continue
		}
		var p pace
		rate, err := p.run(crew, Request{Pairs: slices.Concat(s.crossings(u)...), Size: slices.Max(s.Sizes)})
		if err != nil {
			return err
		}
		u.rate = rate * float64(u.streams())
	}
	return nil
}

// mostAlone is how many of an uplink's nodes are also timed alone for each sample.
const mostAlone = 4

// MeasureUplinks times the mean stream across each of some uplinks while all its nodes send, and while each sends
// alone. It reports whether time lasted.
func (s *Study) MeasureUplinks(crew *team.Crew[Request], uplinks []*Uplink) (finished bool, err error) {
	var trials []*team.Trial
	for _, u := range uplinks {
		for _, size := range s.Sizes {
			variant := ops.UplinkVariant(u.name, u.isOutward)
			keys := []table.Key{s.key(ops.Uplink, variant, size, u.streams()), s.key(ops.Uplink, variant, size, 1)}
			trials = append(trials, crew.NewSlowTrial(s.uplinkSampler(crew, u, size), keys...))
		}
	}
	return crew.Sweep(trials)
}

func (s *Study) uplinkSampler(crew *team.Crew[Request], u *Uplink, size int64) func() ([]float64, error) {
	var together, apart pace
	return func() ([]float64, error) {
		crossings := s.crossings(u)
		loaded, err := together.run(crew, Request{Pairs: slices.Concat(crossings...), Size: size})
		if err != nil {
			return nil, err
		}
		crossings = crossings[:min(len(crossings), mostAlone)]
		alone := 0.0
		for _, pairs := range crossings {
			rate, err := apart.run(crew, Request{Pairs: pairs, Size: size})
			if err != nil {
				return nil, err
			}
			alone += rate / float64(len(crossings))
		}
		return []float64{1 / loaded, 1 / alone}, nil
	}
}
