package compare

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	// falseAlarms is the chance that any interval of a table misses. What it leaves of 5% is for noise that is not normal.
	falseAlarms = 0.04

	// assumedSpread is by how much launches are taken to differ, for advice alone, where there are too few to show it.
	assumedSpread = 0.05

	// leastAdvised and mostAdvised bound the launches that are advised.
	leastAdvised, mostAdvised = 5, 1000
)

// judge gives every point its interval and verdict. least is the least change in log time that matters.
func judge(matches []*match, least float64) {
	var tests float64
	var sizes int
	for _, m := range matches {
		tests += m.tests
		sizes += len(m.points)
	}
	miss := falseAlarms / tests
	for _, m := range matches {
		m.shapeMiss = falseAlarms / float64(sizes)
		for i := range m.points {
			p := &m.points[i]
			p.half = p.scatter.half(miss)
			switch change := math.Abs(p.logRatio); {
			case change+p.half <= least:
				p.verdict = table.Same
			case change > p.half && p.logRatio > 0:
				p.verdict = table.Slower
			case change > p.half:
				p.verdict = table.Faster
			default:
				p.verdict, p.needed = table.Unsure, p.launchesFor(max(change, least-change), miss)
			}
		}
	}
}

// launchesFor returns the launches a side that would bring the interval's half-width safely under a target.
func (p *point) launchesFor(target, miss float64) int {
	const margin = 1.25 // the estimate will move too
	spread := math.Sqrt(p.scatter.variance * p.weight)
	if !p.hasInterval() || p.fromVisits {
		spread = assumedSpread
	}
	// The count for a spread that is known exactly, and Guenther's allowance for having to estimate it.
	z := distuv.UnitNormal.Quantile(miss / 2)
	tooWideBy := margin * spread * z / target
	needed := math.Ceil(2*tooWideBy*tooWideBy + z*z/4)
	return max(int(min(needed, mostAdvised)), min(p.launches[base], p.launches[other])+1, leastAdvised)
}

// rows returns the match's part of the table.
func (m *match) rows() []table.Comparison {
	key := m.sharedKey()
	rows := make([]table.Comparison, len(m.points))
	for i, p := range m.points {
		rows[i] = table.Comparison{
			Key: key, Class: m.class, Base: m.sides[base].value, Other: m.sides[other].value,
			BaseTime: fromLog(p.logTime(base)), OtherTime: fromLog(p.logTime(other)), Ratio: fromLog(p.logRatio),
			CILo: fromLog(p.logRatio - p.half), CIHi: fromLog(p.logRatio + p.half), Verdict: p.verdict,
			BaseLaunches: int64(p.launches[base]), OtherLaunches: int64(p.launches[other]),
		}
		if p.size != noSize {
			rows[i].SizeBytes = table.Some(p.size)
		}
		if p.verdict == table.Unsure {
			rows[i].LaunchesNeeded = table.Some(p.needed)
		}
	}
	return rows
}

// fromLog undoes a logarithm, to twelve digits, so that a time that went in as 1.67 µs comes out as that.
func fromLog(logarithm float64) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(math.Exp(logarithm), 'g', 12, 64), 64) // it reads what it wrote
	return value
}

// sharedKey returns the match's key, with the night, the run and the pair where all its observations have the same.
func (m *match) sharedKey() table.Key {
	key, first := m.key.Key, m.observations[base][0]
	launch, hosts := m.study.launches.Values[first.launch], m.study.pairs.Values[first.pair]
	key.Night, key.RunID, key.SrcHost, key.DstHost = launch.night, launch.runID, hosts.src, hosts.dst
	for _, observations := range m.observations {
		for _, o := range observations {
			if o.pair != first.pair {
				key.SrcHost, key.DstHost = "", ""
			}
			if m.study.launches.Values[o.launch].night != launch.night {
				key.Night = ""
			}
			if o.launch != first.launch {
				key.RunID = ""
			}
		}
	}
	return key
}

// gate says why a side is slower than allowed or, failing that, why that cannot be ruled out.
func gate(contests []*contest, allowed float64) (failure, doubt string) {
	limit := math.Log1p(allowed)
	var open, all int
	var worst float64
	for _, c := range contests {
		if c.lacks != "" {
			doubt = fmt.Sprintf("%s lacks %s; measure that too, or leave it out with --where or --step",
				c.sides[other].name, c.lacks)
		}
		for _, m := range c.matches {
			for _, p := range m.points {
				all++
				if p.verdict == table.Slower && p.logRatio > max(limit, worst) {
					worst = p.logRatio
					failure = m.titled(c.sides[other].name + " " + isBy(worst, worst) + sizeRange(p.size, p.size))
				}
				// Without a fraction, a change too small to matter passes.
				if !(p.logRatio+p.half <= limit) && p.verdict != table.Same {
					open++
				}
			}
			if m.nodes.hosts != nil && m.nodes.logRatio > limit {
				doubt = m.titled(fmt.Sprintf("in %s the pairs of %s took %s; run check on it",
					c.sides[other].name, hostList(m.nodes.hosts), took(m.nodes.logRatio, m.nodes.logRatio)))
			}
		}
	}
	switch {
	case failure != "":
		return fmt.Sprintf("%s, and %s is allowed", failure, percent(allowed)), ""
	case open > 0:
		doubt = fmt.Sprintf("it is not ruled out at %d of %s; launch both sides more often", open, units.Count(all, "size"))
	case doubt == "":
		return "", ""
	}
	return "", fmt.Sprintf("cannot tell whether there is a slowdown of over %s: %s", percent(allowed), doubt)
}
