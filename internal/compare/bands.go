package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// bands returns the stretches of neighbouring points that have one direction other than 0.
func bands(points []point, direction func(*point) int) [][]point {
	var all [][]point
	for len(points) > 0 {
		n := 1
		for n < len(points) && direction(&points[n]) == direction(&points[0]) {
			n++
		}
		if direction(&points[0]) != 0 {
			all = append(all, points[:n])
		}
		points = points[n:]
	}
	return all
}

func sign(change float64) int { return int(math.Copysign(1, change)) }

// established is the direction of a change that the interval shows.
func established(p *point) int {
	if p.verdict == table.Slower || p.verdict == table.Faster {
		return sign(p.logRatio)
	}
	return 0
}

// seen is the direction of a change that is large enough to mention, though nothing may show that it is real.
func seen(p *point) int {
	const worthMentioning = 0.095 // 10%
	if math.Abs(p.logRatio) >= worthMentioning && p.verdict == table.Unsure {
		return sign(p.logRatio)
	}
	return 0
}

func (m *match) hasIntervals() bool {
	return slices.ContainsFunc(m.points, func(p point) bool { return p.hasInterval() })
}

// widestBand returns the band with the most change in all, among those established or, without intervals, seen.
func (m *match) widestBand() (widest []point, found bool) {
	direction := seen
	if m.hasIntervals() {
		direction = established
	}
	var most float64
	for _, band := range bands(m.points, direction) {
		if total := math.Abs(meanLogRatio(band)) * float64(len(band)); total > most {
			widest, most = band, total
		}
	}
	return widest, widest != nil
}

func meanLogRatio(points []point) float64 {
	var total float64
	for i := range points {
		total += points[i].logRatio
	}
	return total / float64(len(points))
}

// phrases words each band, less an offset. Many bands of one direction are taken together.
func phrases(all [][]point, offset float64, word func(least, most float64) string) []string {
	const mostBands, alike = 4, 0.1
	if len(all) > mostBands {
		var slower, faster []point
		for _, band := range all {
			if band[0].logRatio > offset {
				slower = append(slower, band...)
			} else {
				faster = append(faster, band...)
			}
		}
		var words []string
		for _, points := range [][]point{slower, faster} {
			if points != nil {
				where := sizeRange(points[0].size, points[len(points)-1].size)
				if len(points) > 1 {
					where = " at " + units.Count(len(points), "size") + where
				}
				words = append(words, word(extremes(points, offset))+where)
			}
		}
		return words
	}
	var words []string
	for _, band := range all {
		least, most := extremes(band, offset)
		if math.Abs(most-least) < alike {
			least = meanLogRatio(band) - offset
			most = least
		}
		words = append(words, word(least, most)+sizeRange(band[0].size, band[len(band)-1].size))
	}
	return words
}

// extremes returns the smallest and the largest change, whatever their sign.
func extremes(points []point, offset float64) (least, most float64) {
	least = math.Inf(1)
	for i := range points {
		change := points[i].logRatio - offset
		if math.Abs(change) < math.Abs(least) {
			least = change
		}
		if math.Abs(change) > math.Abs(most) {
			most = change
		}
	}
	return least, most
}

// headline answers whether the other side is slower, and where.
func (m *match) headline(least float64) string {
	baseName, name := m.sides[base].name, m.sides[other].name
	if !m.hasIntervals() {
		changes := phrases(bands(m.points, seen), 0, took)
		if changes == nil {
			return fmt.Sprintf("Unsure: %s came within 10%% of %s at every size.", name, baseName)
		}
		return fmt.Sprintf("Unsure: against %s, %s took %s.", baseName, name, text.List(changes))
	}
	var unsure, same int
	var doubt float64 // the largest change that an unsure size may hide
	for _, p := range m.points {
		switch p.verdict {
		case table.Unsure:
			unsure++
			if p.hasInterval() {
				doubt = max(doubt, math.Abs(p.logRatio)+p.half)
			}
		case table.Same:
			same++
		}
	}
	hidden := "a change of any size"
	if doubt > 0 && doubt < math.Ln2 {
		hidden = "up to " + percent(math.Expm1(doubt))
	} else if doubt > 0 {
		hidden = "a factor of two or more"
	}
	changes := phrases(bands(m.points, established), 0, isBy)
	switch {
	case changes == nil && unsure == 0:
		return fmt.Sprintf("%s is the same as %s at every size, to within %s.", name, baseName, percent(math.Expm1(least)))
	case changes == nil:
		return fmt.Sprintf("No difference shows between %s and %s, but %d of %s are unsure, and could hide %s.",
			baseName, name, unsure, units.Count(len(m.points), "size"), hidden)
	}
	for i := 1; i < len(changes); i++ {
		changes[i] = strings.TrimPrefix(changes[i], "is ")
	}
	sentence := fmt.Sprintf("Against %s, %s %s%s", baseName, name, text.List(changes), m.rates())
	switch {
	case unsure > 0:
		return fmt.Sprintf("%s; no difference shows elsewhere, but %s could hide %s.",
			sentence, units.Count(unsure, "unsure size"), hidden)
	case same > 0:
		return sentence + "; no difference elsewhere."
	}
	return sentence + "."
}

// rates gives the two rates at the end of the widest band, if the times stand for rates.
func (m *match) rates() string {
	band, _ := m.widestBand()
	p := band[len(band)-1]
	if !ops.IsRate(&m.key.Key) || p.size <= 0 {
		return ""
	}
	rate := func(side int) string { return units.Rate(float64(p.size) / math.Exp(p.logTime(side))) }
	return fmt.Sprintf(" (%s in place of %s at %s)", rate(other), rate(base), units.Size(p.size))
}

// shapeSentence names the unsure sizes that changed unlike most others. The launches' levels cancel there.
func (m *match) shapeSentence(least float64) string {
	const leastSizes = 5
	if len(m.points) < leastSizes {
		return ""
	}
	var logRatios []float64
	for _, p := range m.points {
		logRatios = append(logRatios, p.logRatio)
	}
	level := stats.Median(logRatios)
	changed := bands(m.points, func(p *point) int {
		change := p.logRatio - level
		if p.verdict == table.Unsure && math.Abs(change) > least && math.Abs(change) > p.shapeScatter.half(m.shapeMiss) {
			return sign(change)
		}
		return 0
	})
	if changed == nil {
		return ""
	}
	return fmt.Sprintf("The curve's shape did change: beside its other sizes, %s took %s.",
		m.sides[other].name, text.List(phrases(changed, level, took)))
}
