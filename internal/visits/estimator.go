package visits

import (
	"math"
	"sort"

	"github.com/pongfit/pongfit/internal/stats"
)

// estimator makes intervals for the median of sorted, and for that of the samples that cleaning kept.
type estimator struct {
	sorted   []float64
	keptRank float64 // the kept samples' median, as a quantile of all
}

// critical returns how many standard errors an interval reaches beyond two estimates that lie gap
// of them apart. The further apart they are, the nearer each comes to erring on one side alone
// (Imbens and Manski, Econometrica 72, 2004).
func critical(oneSided, twoSided, gap float64) float64 {
	if math.IsNaN(gap) { // no gap, and no error
		return twoSided
	}
	return oneSided + (twoSided-oneSided)*math.Exp(-3.5*gap/twoSided)
}

// oneSidedT has Student's 95% quantile by degrees of freedom.
var oneSidedT = func() (t [mostGroups]float64) {
	for dof := range t {
		t[dof] = stats.StudentT(0.9, dof)
	}
	return t
}()

// independent is the interval from order statistics, for samples that are independent.
func (e estimator) independent() (lo, hi float64) {
	n := float64(len(e.sorted))
	standardError := 0.5 / math.Sqrt(n)
	return e.quantiles(standardError * critical(1.6449, 1.96, math.Abs(e.keptRank-0.5)/standardError))
}

// quantiles returns the times that lie a share of the samples beyond the two medians.
func (e estimator) quantiles(share float64) (lo, hi float64) {
	lo = stats.Quantile(e.sorted, max(min(e.keptRank, 0.5)-share, 0))
	hi = stats.Quantile(e.sorted, min(max(e.keptRank, 0.5)+share, 1))
	return lo, hi
}

// fromShares is Woodruff's interval: the groups differ in their share of samples below the median,
// that gives the standard error of the median's rank, and ranks give times. It assumes no shape.
func (e estimator) fromShares(groups [][]float64) (lo, hi float64) {
	// Under a coarse timer many samples equal the median. They go to the side that splits all most evenly.
	n, limit := len(e.sorted), stats.Quantile(e.sorted, 0.5)
	under, upTo := sort.SearchFloat64s(e.sorted, limit), sort.SearchFloat64s(e.sorted, math.Nextafter(limit, math.Inf(1)))
	if upTo+under < n {
		under, limit = upTo, math.Nextafter(limit, math.Inf(1))
	}
	var squares float64
	for _, group := range groups {
		excess := -float64(under) / float64(n) * float64(len(group))
		for _, t := range group {
			if t < limit {
				excess++
			}
		}
		squares += excess * excess
	}
	dof := len(groups) - 1
	standardError := math.Sqrt(squares*float64(dof+1)/float64(dof)) / float64(n)
	reach := critical(oneSidedT[dof], stats.StudentT(0.95, dof), math.Abs(e.keptRank-0.5)/standardError)
	return e.quantiles(standardError * reach)
}

// fromMedians is Student's interval over the groups' medians, on log times where all are positive.
// Few groups need it, since the truth may then lie beyond every sample.
func (e estimator) fromMedians(groups [][]float64) (lo, hi float64) {
	all, kept := stats.Quantile(e.sorted, 0.5), stats.Quantile(e.sorted, e.keptRank)
	var space [mostGroups]float64
	var scratch [256]float64
	levels, positive := space[:0], min(all, kept) > 0
	for _, group := range groups {
		median := stats.MedianInPlace(append(scratch[:0], group...))
		levels, positive = append(levels, median), positive && median > 0
	}
	shift := kept - all
	if positive {
		shift = math.Log(kept / all)
		for i, level := range levels {
			levels[i] = math.Log(level / all)
		}
	}
	mean, stddev := stats.MeanStddev(levels)
	dof := len(levels) - 1
	standardError := stddev / math.Sqrt(float64(len(levels)))
	half := standardError * critical(oneSidedT[dof], stats.StudentT(0.95, dof), math.Abs(shift)/standardError)
	lo, hi = mean+min(shift, 0)-half, mean+max(shift, 0)+half
	if positive {
		lo, hi = all*math.Exp(lo), all*math.Exp(hi)
	}
	return min(lo, all, kept), max(hi, all, kept)
}
