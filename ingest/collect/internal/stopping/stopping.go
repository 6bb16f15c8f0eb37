// Package stopping decides how long each visit to a case is, and when the case has been measured enough.
//
// Repetitions taken back to back share their luck, so the evidence lies in the visits. Every rule
// therefore makes several, of about equal length, and intervals come from how they differ.
package stopping

import (
	"math"
	"math/bits"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/internal/visits"
)

const (
	// LeastVisits are made however slow a case is, since fewer give no interval.
	LeastVisits = visits.Least

	// firstLook is the number of visits before an interval may end a case.
	firstLook = 10

	// A visit has usualReps, but only fewReps if more would take longer than shortVisit.
	usualReps, fewReps = 20, 5
	shortVisit         = time.Millisecond
)

// Rule stops after exactly Reps repetitions or, if that is 0, at Precision, MaxReps or Budget.
type Rule struct {
	Reps int

	Precision float64 // the interval's half-width over its estimate; 0 never stops for that
	MinReps   int     // before Precision or Budget counts
	MaxReps   int
	Budget    time.Duration

	// MeanLevel, if set, asks for the mean's interval at that level, instead of the median's at 95%.
	MeanLevel float64
}

// Next returns how many repetitions the next visit should count, or 0 if there are enough.
// It goes by the time that the tally's last batch took.
func (r Rule) Next(t *sampling.Tally) int {
	if r.Reps > 0 {
		return nextOfFixed(t, r.Reps)
	}
	n := len(t.Counted)
	isSpent := t.Spent >= r.Budget && len(t.Visits) >= LeastVisits
	if n >= r.MaxReps || n >= r.MinReps && (isSpent || r.isPrecise(t)) {
		return 0
	}
	length := divideUp(r.MaxReps, 2*firstLook)
	if r.Precision > 0 {
		length = min(t.Affordable(shortVisit, fewReps, usualReps), divideUp(r.MaxReps, firstLook))
	}
	return t.Affordable(min(r.Budget/(2*firstLook), sampling.VisitTime), 1, min(length, r.MaxReps-n))
}

// nextOfFixed spreads so many repetitions evenly over five to ten visits, or more if they are slow.
func nextOfFixed(t *sampling.Tally, reps int) int {
	left := reps - len(t.Counted)
	if left <= 0 {
		return 0
	}
	planned := min(max(reps/usualReps, 5), firstLook)
	return t.Affordable(sampling.VisitTime, 1, divideUp(left, max(planned-len(t.Visits), 1)))
}

func divideUp(a, b int) int { return (a + b - 1) / b }

// isPrecise reports whether the interval is narrow enough to stop at.
//
// Whoever stops at the first narrow interval collects the lucky ones, which miss the truth more often than they say.
// So it looks only after 10, 20, 40, ... visits, and the first half of them must bear it out: an interval from half
// the data should be √2 times as wide.
func (r Rule) isPrecise(t *sampling.Tally) bool {
	n := len(t.Visits)
	isLook := n%firstLook == 0 && bits.OnesCount(uint(n/firstLook)) == 1
	if r.Precision == 0 || !isLook {
		return false
	}
	return r.relativeHalfWidth(t, n) <= r.Precision && r.relativeHalfWidth(t, n/2) <= math.Sqrt2*r.Precision
}
