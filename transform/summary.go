package transform

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/visits"
	"github.com/pongfit/pongfit/table"
)

// validTimes spares each series of up to usualSamples an allocation.
var validTimes = sync.Pool{New: func() any { return new([usualSamples]float64) }}

const usualSamples = 1024

// sortedTimes returns a series' valid times in ascending order, in space if they fit.
func sortedTimes(s *table.Series, space []float64) []float64 {
	times := space[:0]
	isInvalid := func(t float64) bool { return !(t > 0 && t <= math.MaxFloat64) }
	if s.Status == nil && !slices.ContainsFunc(s.Times, isInvalid) {
		times = append(times, s.Times...)
	} else {
		for i, t := range s.Times {
			if s.Valid(i) {
				times = append(times, t)
			}
		}
	}
	stats.Sort(times)
	return times
}

// Summarise describes a series under an outlier rule. Without a valid sample every time is NaN.
// The order of the samples matters to the interval alone, which comes from the series' visits.
func Summarise(s *table.Series, rule Rule) (sum table.Summary) {
	space := validTimes.Get().(*[usualSamples]float64)
	defer validTimes.Put(space)
	summarise(&sum, s, sortedTimes(s, space[:]), rule)
	return sum
}

// summarise fills an empty summary, given all the series' valid times in order.
func summarise(sum *table.Summary, s *table.Series, all []float64, rule Rule) {
	sum.Key, sum.NInvalid = s.Key, int64(len(s.Times)-len(all))
	for _, status := range s.Status {
		if status == table.Warmup {
			sum.NInvalid--
		}
	}
	var first int64
	for _, start := range s.Starts {
		if start != 0 && (first == 0 || start < first) {
			first = start
		}
	}
	if first != 0 {
		sum.MeasuredAt = time.UnixMicro(first / 1000).UTC()
	}

	sum.N = int64(len(all))
	sum.Min, sum.Max = stats.Quantile(all, 0), stats.Quantile(all, 1)
	sum.P05, sum.P25 = stats.Quantile(all, 0.05), stats.Quantile(all, 0.25)
	sum.Median, sum.P75 = stats.Quantile(all, 0.5), stats.Quantile(all, 0.75)
	sum.P95, sum.P99 = stats.Quantile(all, 0.95), stats.Quantile(all, 0.99)

	sum.FenceLo, sum.FenceHi = rule.fences(all)
	below, above := 0, 0
	for below < len(all) && all[below] < sum.FenceLo {
		below++
	}
	for above < len(all) && all[len(all)-1-above] > sum.FenceHi {
		above++
	}
	kept := all[below : len(all)-above]
	sum.NOutliers = int64(len(all) - len(kept))
	sum.Time, sum.KeptMin = stats.Quantile(kept, 0.5), stats.Quantile(kept, 0)
	sum.CILo, sum.CIHi = visits.Interval(s, all, below, above)

	moments := stats.Moments{Centre: sum.Time}
	moments.Add(kept)
	sum.KeptMean, sum.KeptStddev = moments.MeanStddev()
	moments.Add(all[:below])
	moments.Add(all[len(all)-above:])
	sum.Mean, sum.Stddev = moments.MeanStddev()
}
