package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// describe puts the contests in words: first the answers, then what would settle the rest, then what else differs.
func (s *Study) describe(contests []*contest, least float64) []string {
	var sentences []string
	for _, c := range contests {
		for _, m := range c.matches {
			about := []string{m.headline(least), m.shapeSentence(least), m.nodes.sentence()}
			for _, sentence := range append(about, m.switchSentences()...) {
				if sentence != "" {
					sentences = append(sentences, m.titled(sentence))
				}
			}
		}
	}
	sentences = append(sentences, ranking(contests)...)
	sentences = append(sentences, advice(contests)...)
	for _, c := range contests {
		for _, sentence := range slices.Concat(c.setupSentences(), c.caveats()) {
			if !slices.Contains(sentences, sentence) {
				sentences = append(sentences, sentence)
			}
		}
	}
	return sentences
}

// ranking names, among three sides or more, the one that took least time by size. The base keeps
// a size unless another is known to be faster there.
func ranking(contests []*contest) []string {
	type winner struct {
		name     string
		logRatio float64
	}
	var curves []*match
	winners := map[curveKey]map[int64]winner{}
	for _, c := range contests {
		for _, m := range c.matches {
			if winners[m.own[base]] == nil {
				winners[m.own[base]], curves = map[int64]winner{}, append(curves, m)
			}
			for _, p := range m.points {
				best := cmp.Or(winners[m.own[base]][p.size], winner{name: c.sides[base].name})
				if p.verdict == table.Faster && p.logRatio < best.logRatio {
					best = winner{c.sides[other].name, p.logRatio}
				}
				winners[m.own[base]][p.size] = best
			}
		}
	}
	var sentences []string
	for _, m := range curves {
		bySize := winners[m.own[base]]
		sizes := slices.Sorted(maps.Keys(bySize))
		var stretches []string
		for len(sizes) > 0 {
			name, n := bySize[sizes[0]].name, 1
			for n < len(sizes) && bySize[sizes[n]].name == name {
				n++
			}
			if name != m.sides[base].name {
				stretches = append(stretches, name+sizeRange(sizes[0], sizes[n-1]))
			}
			sizes = sizes[n:]
		}
		if len(contests) > 1 && stretches != nil {
			sentences = append(sentences, m.titled(fmt.Sprintf("Of the sides that beat %s, the least time took %s.",
				m.sides[base].name, text.List(stretches))))
		}
	}
	return sentences
}

// advice says what would settle the unsure sizes.
func advice(contests []*contest) []string {
	var needed []int
	var unreplicated, manyPairs bool
	var largest float64 // change in log time, among the curves without intervals
	for _, c := range contests {
		for _, m := range c.matches {
			for _, p := range m.points {
				if p.verdict == table.Unsure && p.hasInterval() {
					needed = append(needed, p.needed)
				}
			}
			if !m.hasIntervals() {
				unreplicated, manyPairs = true, manyPairs || len(m.points[0].observations[base]) > 1
				_, most := extremes(m.points, 0)
				largest = max(largest, math.Abs(most))
			}
		}
	}
	var sentences []string
	if unreplicated {
		sentences = adviceOnOneLaunch(largest, manyPairs)
	}
	if needed == nil {
		return sentences
	}
	slices.Sort(needed)
	half, all := needed[(len(needed)-1)/2], needed[len(needed)-1]
	sentence := "To settle the unsure sizes takes " + about(all) + " launches a side"
	if half < all {
		sentence += ", and half of them " + about(half)
	}
	if all > 10*leastAdvised {
		sentence += "; a larger --min-effect takes fewer"
	}
	return append(sentences, sentence+".")
}

// adviceOnOneLaunch says why one launch a side gives no verdict, given the largest change in log time.
func adviceOnOneLaunch(largest float64, manyPairs bool) []string {
	remedy := fmt.Sprintf("launch each side at least %d times, in turns, and compare a folder of each.", leastAdvised)
	if factor := math.Exp(largest); factor > 2 {
		return []string{
			fmt.Sprintf("The sides differ by a factor of up to %.1f, far more than launches usually do, "+
				"but one launch a side gives no verdict.", factor),
			"To get one, " + remedy,
		}
	}
	why := "One launch a side cannot tell the setting from the launch"
	if manyPairs {
		why = "One launch a side shows how the pairs changed, but cannot tell the setting from the launch"
	}
	return []string{why + ": launches often differ by 5% to 10%.", "To settle it, " + remedy}
}

func about(launches int) string {
	if launches >= mostAdvised {
		return fmt.Sprintf("over %d", mostAdvised)
	}
	return fmt.Sprintf("about %d", launches)
}

// launches returns those of a side that were compared.
func (c *contest) launches(side int) []launch {
	numbers := map[int32]bool{}
	for _, m := range c.matches {
		maps.Copy(numbers, launchesOf(m.observations[side]))
	}
	var launches []launch
	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		launches = append(launches, c.study.launches.Values[number])
	}
	return launches
}

// setups returns what the provenance says of a side's launches, for those that have any.
func (c *contest) setups(side int) []map[string]string {
	var setups []map[string]string
	for _, l := range c.launches(side) {
		for _, run := range c.study.runs[l.input] {
			if run.ID == l.runID && run.Night == l.night && run.Setup != nil {
				setups = append(setups, run.Setup)
			}
		}
	}
	return setups
}

// setupSentences says what differs between the sides, in their keys and in their provenance.
func (c *contest) setupSentences() []string {
	differences := slices.Clone(c.differences)
	setups := [2][]map[string]string{c.setups(base), c.setups(other)}
	names := map[string]bool{}
	for _, setup := range slices.Concat(setups[:]...) {
		for name := range setup {
			names[name] = true
		}
	}
	var sentences []string
	for _, name := range slices.Sorted(maps.Keys(names)) {
		d := difference{name: name}
		for side := range setups {
			var values []string
			for _, setup := range setups[side] {
				values = append(values, cmp.Or(setup[name], "unset"))
			}
			slices.Sort(values)
			values = slices.Compact(values)
			d.values[side] = text.List(values)
			if len(values) > 1 {
				sentences = append(sentences, fmt.Sprintf("The launches of %s are not alike: their %s is %s.",
					c.sides[side].name, name, d.values[side]))
			}
		}
		if setups[base] != nil && setups[other] != nil && d.values[base] != d.values[other] {
			differences = append(differences, d)
		}
	}
	var parts []string
	for _, d := range differences {
		parts = append(parts, fmt.Sprintf("%s is %s, not %s",
			d.name, cmp.Or(d.values[other], "unset"), cmp.Or(d.values[base], "unset")))
	}
	switch name := c.sides[other].name; {
	case parts != nil:
		sentences = append(sentences, fmt.Sprintf("In %s, %s.", name, strings.Join(parts, "; ")))
	case setups[base] != nil && setups[other] != nil && !c.isWithinLaunches():
		sentences = append(sentences, fmt.Sprintf("%s has the same library, settings and kernel as %s.",
			name, c.sides[base].name))
	}
	return sentences
}

func (c *contest) isWithinLaunches() bool {
	return !slices.ContainsFunc(c.matches, func(m *match) bool { return !m.pairing.byLaunch })
}

// caveats says what the ratio includes beside the setting, and what the intervals assume.
func (c *contest) caveats() []string {
	var sentences []string
	launches := [2][]launch{c.launches(base), c.launches(other)}
	for _, m := range c.matches {
		if !m.pairing.byPair && m.namesHosts(base) && m.namesHosts(other) {
			sentences = append(sentences,
				"The sides were measured on different pairs of hosts, so the ratio includes how those differ.")
		}
		if m.points[0].fromVisits {
			sentences = append(sentences,
				"The sides were measured within one launch, so the intervals cover that launch only.")
		}
		if sources := [2]string{m.own[base].Source, m.own[other].Source}; sources[base] != sources[other] {
			sentences = append(sentences,
				"Different programs timed the sides. Most print means, which lie above pongfit's medians.")
		}
		for side, n := range m.points[0].launches {
			if n == 1 && m.points[0].launches[1-side] > 1 {
				sentences = append(sentences, fmt.Sprintf("%s has one launch, and is taken to vary as the %d of %s do.",
					c.sides[side].name, m.points[0].launches[1-side], c.sides[1-side].name))
			}
		}
	}
	isDecided := slices.ContainsFunc(c.matches, func(m *match) bool { return bands(m.points, established) != nil })
	for side := range c.sides {
		if isDecided && c.ranBefore(side, launches) {
			sentences = append(sentences, fmt.Sprintf(
				"All of %s ran before %s, so a drift of the machine would look the same; launch them in turns if you can.",
				c.sides[side].name, c.sides[1-side].name))
		}
	}
	return sentences
}

func (m *match) namesHosts(side int) bool {
	return m.study.pairs.Values[m.observations[side][0].pair] != pair{}
}

// ranBefore reports whether one side is known to have ended before the other began.
func (c *contest) ranBefore(side int, launches [2][]launch) bool {
	if last, first := c.sides[side].last, c.sides[1-side].first; !last.IsZero() && !first.IsZero() {
		return last.Before(first)
	}
	byNight := func(a, b launch) int { return cmp.Compare(a.night, b.night) }
	isDated := slices.MinFunc(launches[side], byNight).night != ""
	return isDated && slices.MaxFunc(launches[side], byNight).night < slices.MinFunc(launches[1-side], byNight).night
}
