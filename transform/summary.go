package transform

import (
	"sync"
	"time"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/visits"
	"github.com/pongfit/pongfit/table"
)

// validTimes spares each series of up to usualSamples an allocation.
var validTimes = sync.Pool{New: func() any { return new([usualSamples]float64) }}

const usualSamples = 1024

// Summarise describes a series under an outlier rule. Without a valid sample every time is NaN.
// The order of the samples matters to the interval alone, which comes from the series' visits.
func Summarise(s *table.Series, rule Rule) table.Summary {
	sum := table.Summary{Key: s.Key}
	space := validTimes.Get().(*[usualSamples]float64)
	defer validTimes.Put(space)
	all := space[:0]
	for i, t := range s.Times {
		if s.Valid(i) {
			all = append(all, t)
		} else if s.StatusAt(i) != table.Warmup {
			sum.NInvalid++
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
	stats.Sort(all)

	sum.N = int64(len(all))
	sum.Min, sum.Max = stats.Quantile(all, 0), stats.Quantile(all, 1)
	sum.P05, sum.P25 = stats.Quantile(all, 0.05), stats.Quantile(all, 0.25)
	sum.Median, sum.P75 = stats.Quantile(all, 0.5), stats.Quantile(all, 0.75)
	sum.P95, sum.P99 = stats.Quantile(all, 0.95), stats.Quantile(all, 0.99)
	sum.Mean, sum.Stddev = stats.MeanStddev(all)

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
	sum.KeptMean, sum.KeptStddev = stats.MeanStddev(kept)
	return sum
}
