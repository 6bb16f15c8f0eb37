package collect

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/mpi"
)

// knot is a measured size's os, or and g.
type knot struct {
	size   int64
	values [3]estimate
}

// nextSizes returns the sizes that the rows so far call for, most needed first; nil when there are none, or no room.
func (p *prober) nextSizes() []int64 {
	if len(p.rows) >= p.o.MaxSizes {
		return nil
	}
	level := p.o.Confidence
	g0, rtt0 := p.rows[0].gap.estimate(level), p.rows[0].rtt.estimate(level)
	knots := make([]knot, len(p.rows))
	for i, r := range p.rows {
		g := r.gap.estimate(level)
		if p.o.DerivedGaps {
			g = r.rtt.estimate(level)
			g.mean += g0.mean - rtt0.mean
		}
		knots[i] = knot{r.size, [3]estimate{r.os.estimate(level), r.or.estimate(level), g}}
		for k := range knots[i].values {
			knots[i].values[k].half += p.cost.Seconds() / 2 // the clock's cost is itself not exact
		}
	}
	if size := extension(knots, min(8*slices.Max(p.o.Sizes), mpi.MaxMessage), p.o.Precision); size > 0 {
		return []int64{size}
	}
	return midpoints(knots, p.o.MaxDiff, p.o.Precision)
}

// extension returns twice the largest size if the gap per byte is still falling there by more than eps, or else 0.
func extension(knots []knot, most int64, eps float64) int64 {
	last := knots[len(knots)-1]
	i := slices.IndexFunc(knots, func(k knot) bool { return k.size > last.size/2 }) - 1
	perByte := func(k knot) float64 { return k.values[2].mean / float64(k.size) }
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

// miss returns by what fraction value k at target lies off the line through far and near, beyond what their intervals explain.
func miss(far, near, target knot, k int) float64 {
	lever := float64(target.size-near.size) / float64(near.size-far.size)
	if lever > 8 {
		return math.Inf(1) // two sizes so close, as on either side of a switch, give no line
	}
	a, b, c := far.values[k], near.values[k], target.values[k]
	doubt := math.Hypot(c.half, math.Hypot((1+lever)*b.half, lever*a.half))
	return (math.Abs(b.mean+lever*(b.mean-a.mean)-c.mean) - doubt) / max(b.mean, c.mean)
}
