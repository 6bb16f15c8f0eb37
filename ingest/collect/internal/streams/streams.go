// Package streams times windows of messages between one pair: each way, and both ways at once.
package streams

import (
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// longestWarmup bounds the window that is spent on warming up. The first after a pause gains from empty buffers.
const longestWarmup = 250 * time.Millisecond

// stream is one size in one direction, or in both. Its tally's repetitions are windows.
type stream struct {
	mpi.Flow
	sampling.Tally
}

// Result is a pair's series, in order of size. A sample is a window's time over its messages.
type Result struct {
	Forth, Back []table.Series // those of both ways at once are among the first
	Finished    bool           // time lasted
}

// Sweep visits a pair's streams again and again in a fresh random order, until each has enough windows.
func Sweep(l *link.Link, sizes []int64, rule stopping.Rule) (Result, error) {
	var all []*stream
	for _, size := range sizes {
		all = append(all, newStream(size, true, false), newStream(size, false, true), newStream(size, true, true))
	}
	open := slices.Clone(all)
	for len(open) > 0 && !l.Expired() {
		l.Random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
		for _, s := range open {
			if l.Expired() {
				break
			}
			if err := s.visit(l, rule); err != nil {
				return Result{}, err
			}
		}
		open = slices.DeleteFunc(open, func(s *stream) bool { return rule.Next(&s.Tally) == 0 })
	}
	result := Result{Finished: len(open) == 0}
	for _, s := range all {
		switch {
		case len(s.Counted) == 0:
		case s.Sends:
			result.Forth = append(result.Forth, s.Series)
		default:
			result.Back = append(result.Back, s.Series)
		}
	}
	return result, nil
}

func newStream(size int64, sends, receives bool) *stream {
	s := &stream{Flow: mpi.Flow{Size: size, Sends: sends, Receives: receives}}
	s.Series.Key = table.Key{Op: ops.Stream, Metric: table.MetricGap, SizeBytes: table.Some(size), Msgs: table.Some(1)}
	if sends && receives {
		s.Series.Op = ops.BidirectionalStream
	}
	return s
}

// chooseWindow takes the widest window that fits in a visit. Where that is a narrow one, its messages are so long
// that the latency hardly counts.
func (s *stream) chooseWindow(l *link.Link) error {
	s.Window = 1
	stamps, err := l.Stream(s.Flow, 2) // the first may open the connection
	if err != nil {
		return err
	}
	message := time.Duration(max(min(stamps[1]-stamps[0], stamps[2]-stamps[1]), 1))
	narrowest := min(max(int(longestWarmup/2/message), 2), 8)
	s.Window = min(max(int(sampling.VisitTime/message), narrowest), mpi.WidestWindow)
	s.Each = message * time.Duration(s.Window)
	return nil
}

func (s *stream) visit(l *link.Link, rule stopping.Rule) error {
	if s.Window == 0 {
		if err := s.chooseWindow(l); err != nil {
			return err
		}
	}
	warmups := s.Affordable(sampling.WarmupTime, s.Affordable(longestWarmup, 0, 1), 8)
	stamps, err := l.Stream(s.Flow, warmups+rule.Next(&s.Tally))
	if err != nil {
		return err
	}
	gaps := Gaps(stamps, s.Window)
	elapsed := time.Duration(stamps[len(gaps)] - stamps[0])
	s.Each, s.Spent = max(elapsed/time.Duration(len(gaps)), 1), s.Spent+elapsed
	s.Add(gaps, warmups, l.Epoch+stamps[0])
	return nil
}

// Gaps returns for each window between some stamps the seconds that one of its messages took.
func Gaps(stamps []int64, window int) []float64 {
	gaps := make([]float64, len(stamps)-1)
	for i := range gaps {
		gaps[i] = float64(stamps[i+1]-stamps[i]) / 1e9 / float64(window)
	}
	return gaps
}
