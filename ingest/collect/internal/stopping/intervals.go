package stopping

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/visits"
	"github.com/pongfit/pongfit/table"
)

// Estimate is a mean, and the half-width of its interval, which is NaN where there is too little to tell.
type Estimate struct{ Mean, Half float64 }

// relativeHalfWidth returns that of the rule's interval after the first so many visits, or NaN.
func (r Rule) relativeHalfWidth(t *sampling.Tally, n int) float64 {
	early := sampling.Tally{Counted: t.Counted, Visits: t.Visits[:n]}
	if n < len(t.Visits) {
		early.Counted = t.Counted[:t.Visits[n]]
	}
	if r.MeanLevel > 0 {
		e := Mean(&early, r.MeanLevel)
		return e.Half / math.Abs(e.Mean)
	}
	s := table.Series{Times: early.Counted, Starts: make([]int64, len(early.Counted))}
	for _, first := range early.Visits {
		s.Starts[first] = int64(1 + first)
	}
	median, lo, hi := visits.Median(&s)
	return (hi - lo) / 2 / math.Abs(median)
}

// Mean gives the mean of the samples that the default outlier rule would keep, so that one slow sample neither
// spoils it nor keeps the measuring going. Its interval is Student's, over the same mean of each visit.
func Mean(t *sampling.Tally, level float64) Estimate {
	e := Estimate{Mean: keptMean(t.Counted), Half: math.NaN()}
	if len(t.Visits) < LeastVisits {
		return e
	}
	levels := make([]float64, len(t.Visits))
	for i := range levels {
		levels[i] = keptMean(t.Visit(i))
	}
	_, stddev := stats.MeanStddev(levels)
	e.Half = stats.StudentT(level, len(levels)-1) * stddev / math.Sqrt(float64(len(levels)))
	return e
}

func keptMean(times []float64) float64 {
	kept := stats.Sorted(times)
	if len(kept) >= 4 {
		median := stats.Quantile(kept, 0.5)
		reach := 3.5 * stats.MADToSigma * stats.MAD(kept, median)
		if reach == 0 {
			reach = math.Abs(median) / 2
		}
		kept = slices.DeleteFunc(kept, func(v float64) bool { return math.Abs(v-median) > reach })
	}
	mean, _ := stats.MeanStddev(kept)
	return mean
}
