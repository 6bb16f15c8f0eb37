package compare

import (
	"math"

	"github.com/pongfit/pongfit/internal/disjoint"
	"github.com/pongfit/pongfit/internal/numbering"
)

// unit is one launch of one side at one size: a unit of replication.
type unit struct {
	side     int
	launch   int32
	stratum  int     // launches are compared within a stratum
	value    float64 // its log time, less what its pairs usually take
	residual float64
}

// link says that a unit measured a block: a pair, where pairs are paired.
type link struct {
	unit, block int
	logTime     float64
}

// estimate sets the point's units and ratio, and reports whether the sides have anything in common there.
func (p *point) estimate(how pairing) bool {
	links, blocks := p.link(how)
	if len(links) == 0 {
		return false
	}
	p.findStrata(links, blocks)
	p.findValues(links, blocks)

	// Each stratum's difference counts by its precision, as in a regression on side and stratum.
	type tally struct{ n, sum [2]float64 }
	strata := make([]tally, p.strata)
	for _, u := range p.units {
		strata[u.stratum].n[u.side]++
		strata[u.stratum].sum[u.side] += u.value
		p.launches[u.side]++
	}
	for _, s := range strata {
		weight := s.n[base] * s.n[other] / (s.n[base] + s.n[other])
		p.logRatio += weight * (s.sum[other]/s.n[other] - s.sum[base]/s.n[base])
		p.weight += weight
	}
	p.logRatio /= p.weight
	for i := range p.units {
		u := &p.units[i]
		s := strata[u.stratum]
		level := (s.sum[base] + s.sum[other] - s.n[other]*p.logRatio) / (s.n[base] + s.n[other])
		u.residual = u.value - level - float64(u.side)*p.logRatio
	}

	counts := make([]float64, len(p.units))
	for _, l := range links {
		counts[l.unit]++
	}
	for _, l := range links {
		if p.units[l.unit].side == base {
			p.logBase += l.logTime / counts[l.unit] / float64(p.launches[base])
		}
	}
	return true
}

// link makes the units, and ties them to the blocks that both sides measured.
func (p *point) link(how pairing) (links []link, blocks int) {
	blockOf, blocks := p.numberBlocks(how)
	sides := make([][2]bool, blocks)
	for side, numbers := range blockOf {
		for _, block := range numbers {
			sides[block][side] = true
		}
	}
	var units numbering.Of[unit]
	links = make([]link, 0, len(blockOf[base])+len(blockOf[other]))
	for side, observations := range p.observations {
		for i, o := range observations {
			if block := blockOf[side][i]; sides[block][1-side] {
				links = append(links, link{int(units.Number(unit{side: side, launch: o.launch})), int(block), o.logTime})
			}
		}
	}
	p.units = units.Values
	return links, blocks
}

// numberBlocks returns the block of each observation, and a number above them all. Some numbers may go unused.
func (p *point) numberBlocks(how pairing) (blockOf [2][]int32, blocks int) {
	var ofLaunches numbering.Of[[2]int32]
	for side, observations := range p.observations {
		blockOf[side] = make([]int32, len(observations))
		for i, o := range observations {
			var block int32
			if how.byPair {
				block = o.pair
			}
			if how.byLaunch {
				block = ofLaunches.Number([2]int32{block, o.launch})
			}
			blockOf[side][i], blocks = block, max(blocks, int(block)+1)
		}
	}
	return blockOf, blocks
}

// findStrata puts units that share a block, directly or through others, in one stratum.
func (p *point) findStrata(links []link, blocks int) {
	sets := disjoint.New(len(p.units) + blocks)
	for _, l := range links {
		sets.Join(l.unit, len(p.units)+l.block)
	}
	var strata numbering.Of[int]
	for i := range p.units {
		p.units[i].stratum = int(strata.Number(sets.Root(i)))
	}
	p.strata = len(strata.Values)
}

// findValues splits log times into a unit's value and a block's, by least squares in turns. Where every launch has
// every pair, the first turn is exact, and a value is the launch's mean.
func (p *point) findValues(links []link, blocks int) {
	const mostTurns, closeEnough = 500, 1e-7
	unitCounts, blockCounts := make([]float64, len(p.units)), make([]float64, blocks)
	for _, l := range links {
		unitCounts[l.unit]++
		blockCounts[l.block]++
	}
	values, effects := make([]float64, len(p.units)), make([]float64, blocks)
	for range mostTurns {
		clear(values)
		for _, l := range links {
			values[l.unit] += (l.logTime - effects[l.block]) / unitCounts[l.unit]
		}
		moved := 0.0
		for i, value := range values {
			moved, p.units[i].value = max(moved, math.Abs(value-p.units[i].value)), value
		}
		if moved < closeEnough {
			return
		}
		clear(effects)
		for _, l := range links {
			effects[l.block] += (l.logTime - values[l.unit]) / blockCounts[l.block]
		}
	}
}
