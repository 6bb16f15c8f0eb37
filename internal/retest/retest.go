// Package retest holds the one rule for which of a pair's attempts counts.
//
// A fault shows in every attempt, and a disturbance only in some. So a retest overrules the attempt before it in the
// same run if it took less time, by the geometric mean over the sizes that both have. It then stands for the range of
// sizes that it measured. Another launch is no retest, and overrules nothing.
package retest

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/table"
)

// Resolve returns the summaries that count of one pair's attempt and its retest, in table order.
func Resolve(first, again []table.Summary) []table.Summary {
	// An algorithm's second trial is made only where it won, to confirm that. It is for the rules alone.
	isConfirmation := len(first) > 0 && labels.Get(first[0].Labels, tuning.Label) != "" && first[0].DstHost == ""
	if isConfirmation || !isFaster(again, first) {
		return first
	}
	smallest, largest := int64(math.MaxInt64), int64(0)
	for i := range again {
		smallest, largest = min(smallest, again[i].SizeBytes.N), max(largest, again[i].SizeBytes.N)
	}
	counted := slices.Clip(again)
	for _, s := range first {
		if s.SizeBytes.N < smallest || s.SizeBytes.N > largest {
			s.Attempt, s.Concurrency = again[0].Attempt, again[0].Concurrency // they are fitted as one
			counted = append(counted, s)
		}
	}
	if len(counted) > len(again) {
		slices.SortStableFunc(counted, func(a, b table.Summary) int { return schema.CompareKeys(&a.Key, &b.Key) })
	}
	return counted
}

// isFaster compares two attempts by their ping-pongs or, if they share none, by whatever they share.
func isFaster(a, b []table.Summary) bool {
	type timed struct {
		op, metric, variant string
		size, msgs          table.Int
	}
	timedOf := func(s *table.Summary) timed { return timed{s.Op, s.Metric, s.Variant, s.SizeBytes, s.Msgs} }
	times := make(map[timed]float64, len(b))
	for i := range b {
		times[timedOf(&b[i])] = b[i].Time
	}
	var ofPingPongs, ofOthers float64
	sharePingPongs := false
	for i := range a {
		logRatio := math.Log(a[i].Time / times[timedOf(&a[i])])
		switch {
		case math.IsNaN(logRatio) || math.IsInf(logRatio, 0):
		case a[i].Op == table.OpPingPong:
			ofPingPongs, sharePingPongs = ofPingPongs+logRatio, true
		default:
			ofOthers += logRatio
		}
	}
	if sharePingPongs {
		return ofPingPongs < 0
	}
	return ofOthers < 0
}

// Follows reports whether next is of a retest of the pair that first is of.
func Follows(first, next *table.Key) bool {
	if next.Attempt.N <= first.Attempt.N {
		return false
	}
	a, b := schema.Subject(first), schema.Subject(next)
	a.Attempt = b.Attempt
	return a == b
}

// Counted returns the subjects that count among some in table order. A subject is the summaries of one attempt.
func Counted(subjects [][]table.Summary) [][]table.Summary {
	var counted [][]table.Summary
	for _, subject := range subjects {
		last := len(counted) - 1
		if last >= 0 && Follows(&counted[last][0].Key, &subject[0].Key) {
			counted[last] = Resolve(counted[last], subject)
		} else {
			counted = append(counted, subject)
		}
	}
	return counted
}

// Filter passes on the summaries that count, of those that it is given in table order.
type Filter struct {
	Each func(*table.Summary) error

	held    []table.Summary // what counts so far of the pair in hand
	current []table.Summary // the attempt that is being added
	subject table.Key       // of that attempt
}

// Add takes in a summary, and passes on those of the pair before once it is clear that no retest follows.
func (f *Filter) Add(s *table.Summary) error {
	if subject := schema.Subject(&s.Key); subject != f.subject {
		if Follows(&f.subject, &subject) {
			f.endAttempt()
		} else if err := f.Flush(); err != nil {
			return err
		}
		f.subject = subject
	}
	f.current = append(f.current, *s)
	return nil
}

func (f *Filter) endAttempt() {
	if len(f.held) == 0 {
		f.held, f.current = f.current, f.held
		return
	}
	f.held, f.current = Resolve(f.held, f.current), nil
}

// Flush passes on the last pair's summaries.
func (f *Filter) Flush() error {
	f.endAttempt()
	counted := f.held
	f.held = f.held[:0]
	for i := range counted {
		if err := f.Each(&counted[i]); err != nil {
			return err
		}
	}
	return nil
}

// Only turns a source of summaries in table order into one of those that count.
func Only(source func(each func(*table.Summary) error) error) func(each func(*table.Summary) error) error {
	return func(each func(*table.Summary) error) error {
		filter := Filter{Each: each}
		if err := source(filter.Add); err != nil {
			return err
		}
		return filter.Flush()
	}
}
