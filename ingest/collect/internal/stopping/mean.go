package stopping

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/internal/stats"
)

// Estimate is a mean, and the half-width of its interval.
type Estimate struct{ Mean, Half float64 }

// Mean gives the mean of the samples that the default outlier rule would
// keep, so that one slow sample neither spoils it nor keeps the measuring going.
func Mean(t *sampling.Tally, level float64) Estimate {
	kept := stats.Sorted(t.Counted)
	if len(kept) >= 4 {
		median := stats.Quantile(kept, 0.5)
		reach := 3.5 * 1.4826 * stats.MAD(kept, median)
		if reach == 0 {
			reach = math.Abs(median) / 2
		}
		kept = slices.DeleteFunc(kept, func(v float64) bool { return math.Abs(v-median) > reach })
	}
	mean, stddev := stats.MeanStddev(kept)
	return Estimate{mean, stats.StudentT(level, len(kept)-1) * stddev / math.Sqrt(float64(len(kept)))}
}
