package overheads

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/internal/mpi"
)

// knot is a measured size's os, or and g.
type knot struct {
	size   int64
	values [3]stopping.Estimate
}

// nextSizes returns the sizes that the rows so far call for, most needed first; nil when there are none, or no room.
func (p *prober) nextSizes() []int64 {
	if len(p.rows) >= p.MaxSizes {
		return nil
	}
	level := p.Confidence
	g0, rtt0 := stopping.Mean(&p.rows[0].gap, level), stopping.Mean(&p.rows[0].rtt, level)
	knots := make([]knot, len(p.rows))
	for i, r := range p.rows {
		g := stopping.Mean(&r.gap, level)
		if p.DerivedGaps {
			g = stopping.Mean(&r.rtt, level)
			g.Mean += g0.Mean - rtt0.Mean
		}
		knots[i] = knot{r.size, [3]stopping.Estimate{stopping.Mean(&r.os, level), stopping.Mean(&r.or, level), g}}
		for k := range knots[i].values {
			knots[i].values[k].Half += p.ClockCost.Seconds() / 2 // the clock's cost is itself not exact
		}
	}
	if size := extension(knots, min(8*slices.Max(p.Sizes), mpi.MaxMessage), p.Precision); size > 0 {
		return []int64{size}
	}
	return midpoints(knots, p.MaxDiff, p.Precision)
}

// extension returns twice the largest size if the gap per byte is still falling there by more than eps, or else 0.
func extension(knots []knot, most int64, eps float64) int64 {
	last := knots[len(knots)-1]
	i := slices.IndexFunc(knots, func(k knot) bool { return k.size > last.size/2 }) - 1
	perByte := func(k knot) float64 { return k.values[2].Mean / float64(k.size) }
	if 2*last.size <= most && i > 0 && perByte(last) < (1-eps)*perByte(knots[i]) {
		return 2 * last.size
	}
	return 0
}

// midpoints returns the middle of each interval across which neither the line
// from the left nor that from the right holds, worst first. All intervals are
// judged in each generation, so no end of the range can use up the rows.
func midpoints(knots []knot, maxDiff, eps float64) []int64 {
	var sizes []int64
	misses := map[int64]float64{}
	for i := 1; i < len(knots); i++ {
		lo, hi := knots[i-1], knots[i]
		if float64(hi.size-lo.size) <= max(32, eps*float64(hi.size)) {
			continue
		}
		mid := (lo.size + hi.size) / 2
		for k := range lo.values {
			least := math.Inf(1)
			if i > 1 {
				least = miss(knots[i-2], lo, hi, k)
			}
			if i+1 < len(knots) {
				least = min(least, miss(knots[i+1], hi, lo, k))
			}
			if least > misses[mid] { // never for NaN
				misses[mid] = least
			}
		}
		if misses[mid] > maxDiff {
			sizes = append(sizes, mid)
		}
	}
	slices.SortStableFunc(sizes, func(a, b int64) int { return cmp.Compare(misses[b], misses[a]) })
	return sizes
}

// miss returns by what fraction value k at target lies off the line through far and near,
// beyond what their intervals explain.
func miss(far, near, target knot, k int) float64 {
	lever := float64(target.size-near.size) / float64(near.size-far.size)
	if lever > 8 {
		return math.Inf(1) // two sizes so close, as on either side of a switch, give no line
	}
	a, b, c := far.values[k], near.values[k], target.values[k]
	doubt := math.Hypot(c.Half, math.Hypot((1+lever)*b.Half, lever*a.Half))
	return (math.Abs(b.Mean+lever*(b.Mean-a.Mean)-c.Mean) - doubt) / max(b.Mean, c.Mean)
}
