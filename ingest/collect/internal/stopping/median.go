// Package stopping decides when a case has been measured enough.
package stopping

import (
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/internal/stats"
)

const (
	// LeastReps are made however slow a case is.
	LeastReps = 3

	visitReps = 20 // counted in one visit
	usualReps = 60 // before the interval is believed: three visits
)

// Rule stops after exactly Reps repetitions or, if that is 0, when one of the other three is reached.
type Rule struct {
	Reps      int
	Precision float64 // the half-width of the median's 95% interval over the median; 0 never stops for that
	MaxReps   int
	Budget    time.Duration
}

// Next returns how many repetitions the next visit should count, or 0 if there are enough.
func (r Rule) Next(t *sampling.Tally) int {
	n := len(t.Counted)
	switch {
	case r.Reps > 0:
		return min(r.Reps-n, max(visitReps, r.Reps/10))
	case n >= LeastReps && t.Spent >= r.Budget:
		return 0
	case n >= usualReps && r.Precision > 0 && isTight(t, r.Precision):
		return 0
	}
	return min(r.MaxReps-n, max(visitReps, n/4))
}

// isTight reports whether the median's 95% interval is within precision of it, on average over both sides.
func isTight(t *sampling.Tally, precision float64) bool {
	slices.Sort(t.Counted)
	lo, hi := stats.MedianInterval(t.Counted)
	return hi-lo <= 2*precision*stats.Quantile(t.Counted, 0.5)
}
