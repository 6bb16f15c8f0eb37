package compare

import (
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// pairing says what the two sides of a match have in common, and so what cancels in their ratio.
type pairing struct {
	byPair   bool // they measured the same pairs
	byLaunch bool // each launch measured both
}

// point is one size of a match.
type point struct {
	size         int64
	observations [2][]observation
	units        []unit
	launches     [2]int
	strata       int     // groups of launches that share no pair with each other
	weight       float64 // the ratio's variance is that of one launch over this
	logBase      float64
	logRatio     float64

	scatter      scatter // of logRatio
	shapeScatter scatter // of logRatio less that of the other sizes
	fromVisits   bool    // the scatter is that within one launch

	half    float64 // the half-width of the interval, or NaN
	verdict string
	needed  int
}

// measure works out the ratio and its scatter at each size that both sides have.
func (m *match) measure() {
	for i, one := range m.sides {
		m.observations[i] = sortedBySize(one.curves[m.own[i]])
		one.curves[m.own[i]] = m.observations[i] // so that only one copy is kept
	}
	m.choosePairing()
	sizes := [2]map[int64][]observation{usualSizes(m.observations[base]), usualSizes(m.observations[other])}
	for _, size := range slices.Sorted(maps.Keys(sizes[base])) {
		p := point{size: size, observations: [2][]observation{sizes[base][size], sizes[other][size]}}
		if p.estimate(m.pairing) {
			m.points = append(m.points, p)
		}
	}
	if len(m.points) == 0 {
		return
	}
	m.noteSizes(sizes)
	m.findScatter()
}

// choosePairing pairs the sides by pair, unless that would cost half the launches of either, or half the pairs of both.
func (m *match) choosePairing() {
	launches := [2]map[int32]bool{launchesOf(m.observations[base]), launchesOf(m.observations[other])}
	pairs := [2]map[int32]bool{{}, {}}
	for i, observations := range m.observations {
		for _, o := range observations {
			pairs[i][o.pair] = true
		}
	}
	sharedPairs := countShared(pairs)
	m.pairing.byPair = 2*sharedPairs >= min(len(pairs[base]), len(pairs[other]))
	kept := m.observations
	for i := range kept {
		if sharedPairs < len(pairs[i]) {
			kept[i] = slices.DeleteFunc(slices.Clone(kept[i]), func(o observation) bool { return !pairs[1-i][o.pair] })
			m.pairing.byPair = m.pairing.byPair && 2*len(launchesOf(kept[i])) >= len(launches[i])
		}
	}
	if m.pairing.byPair {
		m.observations = kept
		for i := range pairs {
			if lone := len(pairs[i]) - sharedPairs; lone > 0 {
				m.leaveOut(i, m.titled(units.Count(lone, "pair")+m.loneHosts(pairs[i], pairs[1-i])), true)
			}
		}
	}

	// Other programs' launches may share a name by chance, such as "1". Pairing those is valid, but costly among few.
	const enoughToSpare = 6
	shared := countShared(launches)
	isOurs := m.study.launches.Values[m.observations[base][0].launch].source == "native"
	m.pairing.byLaunch = shared == max(len(launches[base]), len(launches[other])) && (isOurs || shared >= enoughToSpare)
}

func launchesOf(observations []observation) map[int32]bool {
	launches := map[int32]bool{}
	for _, o := range observations {
		launches[o.launch] = true
	}
	return launches
}

func countShared(sets [2]map[int32]bool) int {
	shared := 0
	for member := range sets[base] {
		if sets[other][member] {
			shared++
		}
	}
	return shared
}

// loneHosts names the hosts that are in some of our pairs and in none of theirs.
func (m *match) loneHosts(ours, theirs map[int32]bool) string {
	hosts := map[string]bool{}
	for number := range ours {
		p := m.study.pairs.Values[number]
		hosts[p.src], hosts[p.dst] = true, true
	}
	for number := range theirs {
		p := m.study.pairs.Values[number]
		delete(hosts, p.src)
		delete(hosts, p.dst)
	}
	delete(hosts, "")
	if len(hosts) == 0 {
		return ""
	}
	return ", with all those of " + hostList(slices.Collect(maps.Keys(hosts)))
}

// sortedBySize returns observations in order of size, and otherwise as they came. There may be millions of them
// at a few sizes, so it is a counting sort.
func sortedBySize(observations []observation) []observation {
	counts := map[int64]int{}
	for _, o := range observations {
		counts[o.size]++
	}
	next, start := map[int64]int{}, 0
	for _, size := range slices.Sorted(maps.Keys(counts)) {
		next[size] = start
		start += counts[size]
	}
	sorted := make([]observation, len(observations))
	for _, o := range observations {
		sorted[next[o.size]] = o
		next[o.size]++
	}
	return sorted
}

// bySize cuts observations that are in order of size.
func bySize(observations []observation) map[int64][]observation {
	sizes := map[int64][]observation{}
	for len(observations) > 0 {
		n := 1
		for n < len(observations) && observations[n].size == observations[0].size {
			n++
		}
		sizes[observations[0].size], observations = observations[:n], observations[n:]
	}
	return sizes
}

// usualSizes is bySize without the sizes beside a protocol switch that at most half of the launches came upon.
func usualSizes(observations []observation) map[int64][]observation {
	sizes, launches := bySize(observations), len(launchesOf(observations))
	usual := maps.Clone(sizes)
	for size, at := range sizes {
		if isBisected(sizes, size) && 2*len(launchesOf(at)) <= launches {
			delete(usual, size)
		}
	}
	return usual
}

// isBisected reports whether a size lies one byte from another, as the search for switches leaves them, and is not
// a power of two, which would have been measured anyway.
func isBisected(sizes map[int64][]observation, size int64) bool {
	return size > 4 && size&(size-1) != 0 && (sizes[size-1] != nil || sizes[size+1] != nil)
}

// noteSizes says which sizes were not compared.
func (m *match) noteSizes(sizes [2]map[int64][]observation) {
	compared := map[int64]bool{}
	for _, p := range m.points {
		compared[p.size] = true
	}
	for i := range sizes {
		var names []string
		matters := false
		for _, size := range slices.Sorted(maps.Keys(sizes[i])) {
			if !compared[size] {
				names, matters = append(names, sizeName(size)), matters || !isBisected(sizes[i], size)
			}
		}
		if len(names) > text.MostListed {
			names = []string{units.Count(len(names), "size") + " from " + names[0] + " to " + names[len(names)-1]}
		}
		if names != nil {
			m.leaveOut(i, m.titled(text.List(names)), matters)
		}
	}
}

// logTime returns a side's mean log time.
func (p *point) logTime(side int) float64 { return p.logBase + float64(side)*p.logRatio }

// hasInterval reports whether anything showed how far the ratio may be off.
func (p *point) hasInterval() bool { return !math.IsNaN(p.half) }
