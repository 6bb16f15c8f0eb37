package topology

import (
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/stats"
)

// seating adds hosts to the tree of the core. A host is placed by how its own pairs differ from one another,
// which its being slow does not change.
type seating struct {
	distances *Matrix
	core      []int
	coreTree  *Tree
	usual     []float64 // by level from 1: the median distance in the core
	noise     float64   // of one distance about that
	groups    [][]int   // by level below the top, and host: one host of its group
}

func newSeating(d *Matrix, core []int, tree *Tree) *seating {
	s := &seating{distances: d, core: core, coreTree: tree, usual: make([]float64, len(tree.Levels)+1)}
	byLevel := make([][]float64, len(s.usual))
	for i, a := range core {
		for j, b := range core[:i] {
			if distance := d.At(a, b); !math.IsNaN(distance) {
				level := tree.Level(i, j)
				byLevel[level] = append(byLevel[level], distance)
			}
		}
	}
	var deviations []float64
	for level, distances := range byLevel {
		s.usual[level] = stats.MedianInPlace(distances)
		for _, distance := range distances {
			deviations = append(deviations, distance-s.usual[level])
		}
	}
	s.noise = stats.RobustSigmaInPlace(deviations)
	for level := 1; level < max(len(tree.Levels), 2); level++ { // a flat core may turn out to be one group of several
		groups := partition(d.n, nil)
		names, of := tree.Groups(level)
		first := slices.Repeat([]int{-1}, len(names))
		for i, h := range core {
			if first[of[i]] < 0 {
				first[of[i]] = h
			}
			groups[h] = first[of[i]]
		}
		s.groups = append(s.groups, groups)
	}
	return s
}

// seat places the hosts that are not of the core.
func (s *seating) seat(others []int) *seating {
	var alone []int
	for _, h := range others {
		neighbour, level := s.place(h)
		for l := level; l < len(s.coreTree.Levels); l++ {
			s.groups[l-1][h] = s.groups[l-1][s.core[neighbour]]
		}
		if level > 1 || len(s.coreTree.Levels) == 1 {
			alone = append(alone, h)
		}
	}
	joined := s.joinNear(alone)
	if len(s.coreTree.Levels) == 1 && !joined {
		s.groups = nil
	}
	return s
}

// place returns a host of the core, and the lowest level at which h shares its group.
func (s *seating) place(h int) (neighbour, level int) {
	top := len(s.coreTree.Levels)
	neighbour = s.nearestGroup(h)
	byLevel := make([][]float64, top+1)
	for i, c := range s.core {
		if distance := s.distances.At(h, c); !math.IsNaN(distance) {
			level := max(s.coreTree.Level(neighbour, i), 1)
			byLevel[level] = append(byLevel[level], distance)
		}
	}
	for level = 1; level < top; level++ {
		above := level + 1
		for above < top && len(byLevel[above]) == 0 {
			above++
		}
		contrast := stats.Quantile(stats.Sorted(byLevel[above]), 0.35) - stats.MedianInPlace(byLevel[level])
		// A delay that a slow host adds to every pair shrinks the contrast, so a quarter of the usual step will do.
		if contrast >= max((s.usual[above]-s.usual[level])/4, 3*s.noise/math.Sqrt(float64(len(byLevel[level])))) {
			break
		}
	}
	return neighbour, level
}

// nearestGroup returns a member, as a place in the core, of the lowest group that h is most surely near to.
func (s *seating) nearestGroup(h int) int {
	byGroup := map[int][]float64{}
	for _, c := range s.core {
		if distance := s.distances.At(h, c); !math.IsNaN(distance) {
			byGroup[s.groups[0][c]] = append(byGroup[s.groups[0][c]], distance)
		}
	}
	best, least := 0, math.Inf(1)
	for i, c := range s.core {
		if distances := byGroup[c]; distances != nil {
			atMost := stats.MedianInPlace(distances) + 2*s.noise/math.Sqrt(float64(len(distances)))
			if atMost < least {
				best, least = i, atMost
			}
		}
	}
	return best
}

// joinNear makes groups of hosts that have none in the core and are near each other, such as all of a slow switch.
// It reports whether there was one.
func (s *seating) joinNear(alone []int) (joined bool) {
	toCore := make([]float64, s.distances.n)
	for _, h := range alone {
		toCore[h] = s.distance(h, s.core, 0.75)
	}
	var groups [][]int
	for _, h := range alone {
		isNear := func(members []int) bool {
			own := min(toCore[h], toCore[members[0]])
			step := (own - s.usual[1]) / 2 // beside a flat core, half the way to being as quick as it
			if len(s.coreTree.Levels) > 1 {
				step = s.usual[len(s.coreTree.Levels)] - (s.usual[1]+s.usual[2])/2
			}
			chance := 5 * s.noise / math.Sqrt(float64(len(members))) // every two of these hosts are tried
			return own-s.distance(h, members, 0.5) >= max(step, leastStep, chance)
		}
		at := slices.IndexFunc(groups, isNear)
		if at < 0 {
			groups = append(groups, []int{h})
			continue
		}
		groups[at], joined = append(groups[at], h), true
		for _, level := range s.groups {
			level[h] = level[groups[at][0]]
		}
	}
	return joined
}

// distance returns a quantile of the distances from h to some others.
func (s *seating) distance(h int, others []int, quantile float64) float64 {
	var distances []float64
	for _, other := range others {
		if distance := s.distances.At(h, other); !math.IsNaN(distance) {
			distances = append(distances, distance)
		}
	}
	return stats.Quantile(stats.Sorted(distances), quantile)
}

func (s *seating) tree(hosts []string) *Tree {
	t := &Tree{Hosts: hosts}
	for _, groups := range s.groups {
		t.addLevel(groups)
	}
	t.Levels = append(t.Levels, Flat(hosts).Levels[0])
	return t
}

// addLevel appends a level, given a number for each host's group. A group is named after its first host.
func (t *Tree) addLevel(groups []int) {
	names, first := make([]string, len(groups)), map[int]string{}
	for h, g := range groups {
		if first[g] == "" {
			first[g] = "l" + strconv.Itoa(len(t.Levels)+1) + "-" + t.Hosts[h]
		}
		names[h] = first[g]
	}
	t.Levels = append(t.Levels, names)
}
