// Package sampling keeps a series while it is measured, and paces its batches.
//
// A case, such as one size of one pair, is measured in visits: a short warm-up, and then some repetitions back to back.
package sampling

import (
	"math"
	"runtime/debug"
	"time"

	"github.com/pongfit/pongfit/table"
)

const (
	// VisitTime is the most that one visit should take.
	VisitTime = 50 * time.Millisecond
	// WarmupTime is the most that its warm-up should take.
	WarmupTime = 2 * time.Millisecond

	// Forever is longer than any run, and can still be added to a clock's reading.
	Forever = time.Duration(math.MaxInt64 / 4)
)

// WithoutGC runs timed work with the garbage collector off, whose workers would take a core from it.
func WithoutGC(work func() error) error {
	before := debug.SetGCPercent(-1)
	defer debug.SetGCPercent(before)
	return work()
}

// Tally is a series being measured.
type Tally struct {
	Series  table.Series
	Counted []float64     // the times that are not warm-up
	Visits  []int         // the place among them at which each visit starts
	Spent   time.Duration // on all its repetitions
	Each    time.Duration // what a repetition of the last batch took; 0 before the first
}

// Add records a batch that began at a Unix time, of which the first so many times are warm-up. The others
// are one visit. The start is stored with the batch's first sample alone; the rest follow back to back.
func (t *Tally) Add(times []float64, warmups int, start int64) {
	if len(times) > warmups {
		t.Visits = append(t.Visits, len(t.Counted))
	}
	s := &t.Series
	for i, seconds := range times {
		status := table.OK
		switch {
		case i < warmups:
			status = table.Warmup
		case seconds <= 0:
			status = table.BelowClock
		}
		s.Times = append(s.Times, seconds)
		s.Status = append(s.Status, status)
		s.Starts = append(s.Starts, start)
		start = 0
	}
	t.Counted = append(t.Counted, times[min(warmups, len(times)):]...)
}

// AddSeries is Add for a batch that may have statuses and starts of its own.
func (t *Tally) AddSeries(batch *table.Series, warmups int, start int64) {
	first := len(t.Series.Times)
	t.Add(batch.Times, warmups, start)
	copy(t.Series.Starts[first:], batch.Starts)
	if batch.Status != nil {
		copy(t.Series.Status[first+warmups:], batch.Status[warmups:])
	}
}

// JoinLast makes one visit of the last n, whose batches followed each other back to back.
func (t *Tally) JoinLast(n int) {
	if n > 1 {
		t.Visits = t.Visits[:len(t.Visits)-n+1]
	}
}

// Visit returns the counted times of one visit.
func (t *Tally) Visit(i int) []float64 {
	if i+1 < len(t.Visits) {
		return t.Counted[t.Visits[i]:t.Visits[i+1]]
	}
	return t.Counted[t.Visits[i]:]
}

// Affordable returns how many repetitions fit in a span, between least and most.
func (t *Tally) Affordable(span time.Duration, least, most int) int {
	return min(max(int(span/max(t.Each, 1)), least), most)
}
