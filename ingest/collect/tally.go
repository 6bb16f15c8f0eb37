package collect

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// tally is a series being measured.
type tally struct {
	series  table.Series
	counted []float64     // the times that are not warm-up
	spent   time.Duration // on all its repetitions
	each    time.Duration // the quickest repetition of the last batch; 0 before the first
}

// add records a batch that began at a Unix time, of which the first so many times are warm-up.
// The start is stored with the batch's first sample alone; the rest follow back to back.
func (t *tally) add(times []float64, warmups int, start int64) {
	s := &t.series
	for i, v := range times {
		status := table.OK
		switch {
		case i < warmups:
			status = table.Warmup
		case v <= 0:
			status = table.BelowClock
		}
		s.Times, s.Status, s.Starts = append(s.Times, v), append(s.Status, status), append(s.Starts, start)
		start = 0
	}
	t.counted = append(t.counted, times[min(warmups, len(times)):]...)
}

// addSeries is add for a batch that may have statuses and starts of its own.
func (t *tally) addSeries(batch *table.Series, warmups int, start int64) {
	at := len(t.series.Times)
	t.add(batch.Times, warmups, start)
	if copy(t.series.Starts[at:], batch.Starts); batch.Status != nil {
		copy(t.series.Status[at+warmups:], batch.Status[warmups:])
	}
}

// isTight reports whether the median's 95% interval is within precision of it, on average over both sides.
func (t *tally) isTight(precision float64) bool {
	slices.Sort(t.counted)
	lo, hi := stats.MedianInterval(t.counted)
	return hi-lo <= 2*precision*stats.Quantile(t.counted, 0.5)
}

// estimate is a mean, and the half-width of its interval.
type estimate struct{ mean, half float64 }

// estimate gives the mean of the samples that the default outlier rule would
// keep, so that one slow sample neither spoils it nor keeps the measuring going.
func (t *tally) estimate(level float64) estimate {
	kept := stats.Sorted(t.counted)
	if len(kept) >= 4 {
		median := stats.Quantile(kept, 0.5)
		reach := cmp.Or(3.5*1.4826*stats.MAD(kept, median), math.Abs(median)/2)
		kept = slices.DeleteFunc(kept, func(v float64) bool { return math.Abs(v-median) > reach })
	}
	mean, stddev := stats.MeanStddev(kept)
	return estimate{mean, stats.StudentT(level, len(kept)-1) * stddev / math.Sqrt(float64(len(kept)))}
}

// affordable returns how many repetitions fit in a span, between least and most.
func (t *tally) affordable(span time.Duration, least, most int) int {
	return min(max(int(span/max(t.each, 1)), least), most)
}
