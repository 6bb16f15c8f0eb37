package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// probeKey is one launch's search for an eager limit.
type probeKey struct {
	launch     int32
	labels     string
	withinNode bool
}

// eagerLimit has the largest size that was sent at once, and the smallest that waited for its receive.
type eagerLimit struct{ sent, held table.Int }

func (to *side) addProbe(key probeKey, sum *table.Summary) {
	limit := to.probes[key]
	if limit == nil {
		limit = &eagerLimit{}
		to.probes[key] = limit
	}
	switch size := sum.SizeBytes; {
	case sum.N > 0 && size.N >= limit.sent.N:
		limit.sent = size
	case sum.N == 0 && (!limit.held.Known || size.N < limit.held.N):
		limit.held = size
	}
}

// eagerLimit returns the first size that waits for its receive, as most of a side's launches found it to the byte.
func (m *match) eagerLimit(side int) (size int64, found bool) {
	launches, votes := launchesOf(m.observations[side]), map[int64]int{}
	for key, limit := range m.sides[side].probes {
		isOurs := launches[key.launch] && key.withinNode == m.own[side].withinNode
		if isOurs && labels.Contains(m.own[side].Labels, key.labels) && limit.held == table.Some(limit.sent.N+1) {
			votes[limit.held.N]++
		}
	}
	for size, n := range votes {
		if 2*n > len(launches) {
			return size, true
		}
	}
	return 0, false
}

// measuredSwitches returns the sizes at which any of a side's launches found a switch, with the share that did.
func (m *match) measuredSwitches(side int) map[int64]float64 {
	sizes, launches := bySize(m.observations[side]), len(launchesOf(m.observations[side]))
	shares := map[int64]float64{}
	for size, at := range sizes {
		if size > 4 && sizes[size-1] != nil && sizes[size-2] == nil {
			shares[size] = float64(min(len(launchesOf(at)), len(launchesOf(sizes[size-1])))) / float64(launches)
		}
	}
	return shares
}

// switchSentences says which protocol switches moved: by the probes, by the collector's search, or by the curves.
func (m *match) switchSentences() []string {
	if m.key.Op != table.OpPingPong && m.key.Op != table.OpPLogP {
		return m.guessedSwitch()
	}
	var sentences []string
	from, foundFrom := m.eagerLimit(base)
	to, foundTo := m.eagerLimit(other)
	if foundFrom && foundTo && from != to {
		sentences = append(sentences, fmt.Sprintf("The eager limit moved from %s in %s to %s in %s.",
			sizeName(from-1), m.sides[base].name, sizeName(to-1), m.sides[other].name))
	}
	switches := [2]map[int64]float64{m.measuredSwitches(base), m.measuredSwitches(other)}
	for side := range switches {
		// A side without any switch may not have searched. One launch may miss a switch, or find a false one.
		if len(switches[1-side]) == 0 || min(m.points[0].launches[base], m.points[0].launches[other]) < 3 {
			continue
		}
		var own []string
		for _, size := range slices.Sorted(maps.Keys(switches[side])) {
			isEagerLimit := sentences != nil && (size == from || size == to)
			if switches[side][size] > 0.7 && switches[1-side][size] == 0 && !isEagerLimit {
				own = append(own, sizeName(size))
			}
		}
		if own != nil {
			sentences = append(sentences,
				fmt.Sprintf("Only %s changes protocol at %s.", m.sides[side].name, text.List(own)))
		}
	}
	if sentences == nil && (!foundFrom || !foundTo) {
		return m.guessedSwitch()
	}
	return sentences
}

// guessedSwitch describes a band that starts where the slower side's times jump, and ends where the faster side's do.
func (m *match) guessedSwitch() []string {
	const leastJump, mostDrop = 1.15, 0.9
	band, hasChanged := m.widestBand()
	if !hasChanged {
		return nil
	}
	first := slices.IndexFunc(m.points, func(p point) bool { return p.size == band[0].size })
	end := first + len(band)
	if first < 2 || end == len(m.points) {
		return nil
	}
	slow := base
	if band[0].logRatio > 0 {
		slow = other
	}
	fast := 1 - slow
	rejoins := math.Abs(m.points[end].logRatio) < math.Abs(meanLogRatio(band))/3
	jumps := m.jump(slow, first) > leastJump && m.jump(fast, first) < leastJump && m.jump(fast, end) > leastJump
	if !rejoins || !jumps || m.jump(slow, end) < mostDrop && len(band) > 1 {
		return nil
	}
	if len(band) == 1 && m.points[end].logTime(slow) < band[0].logTime(slow) {
		return nil
	}
	return []string{fmt.Sprintf("A protocol switch seems to have moved: times jump at %s in %s, and at %s in %s.",
		sizeName(band[0].size), m.sides[slow].name, sizeName(m.points[end].size), m.sides[fast].name)}
}

// jump returns a side's time at point i over what the line through the two points before predicts.
func (m *match) jump(side, i int) float64 {
	a, b, c := &m.points[i-2], &m.points[i-1], &m.points[i]
	slope := max(math.Exp(b.logTime(side))-math.Exp(a.logTime(side)), 0) / float64(b.size-a.size)
	return math.Exp(c.logTime(side)) / (math.Exp(b.logTime(side)) + slope*float64(c.size-b.size))
}
