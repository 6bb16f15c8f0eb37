package collect

import (
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/table"
)

// eagerProbe finds out which messages are sent without waiting for their
// receive. Unlike a jump in time, that shows however small its cost is. Its first error sticks.
type eagerProbe struct {
	*link
	variant string
	trip    func(size int64) time.Duration // the round trip of a size that has been measured
	series  []table.Series
	err     error
}

// limit bisects between measured sizes for the largest eager one.
func (p *eagerProbe) limit(sizes []int64) (size int64, found bool) {
	i := p.firstHeld(sizes)
	if i < 1 {
		return 0, false
	}
	lo, hi := sizes[i-1], sizes[i]
	for hi-lo > 1 {
		if mid := (lo + hi) / 2; p.isEager(mid, sizes[i]) {
			lo = mid
		} else {
			hi = mid
		}
	}
	return lo, p.err == nil && !p.expired()
}

// firstHeld returns the index of the first measured size that is not eager, or -1.
func (p *eagerProbe) firstHeld(sizes []int64) int {
	return slices.IndexFunc(sizes, func(size int64) bool { return !p.isEager(size, size) })
}

// isEager reports whether a send ends while its receive is held back, within a few round trips of a measured size no smaller.
func (p *eagerProbe) isEager(size, measured int64) (eager bool) {
	s := table.Series{Key: table.Key{
		Op: table.OpBisect, Metric: table.MetricUnmatchedSend, Variant: p.variant, SizeBytes: table.Some(size), Msgs: table.Some(1),
	}}
	// Only a success is proof: a failure may be a rank that had no core.
	for _, slack := range []time.Duration{time.Millisecond / 2, 2 * time.Millisecond, 8 * time.Millisecond} {
		if p.err != nil || p.expired() {
			return false
		}
		var elapsed time.Duration
		if p.err = p.tell(command{kind: hold, size: size}); p.err == nil {
			elapsed, p.err = p.world.Unmatched(p.peer, size, 2*p.trip(measured)+slack)
		}
		if eager = elapsed >= 0; eager {
			s.Times, s.Status = append(s.Times, max(elapsed, 1).Seconds()), append(s.Status, table.OK)
			break
		}
		s.Times, s.Status = append(s.Times, math.NaN()), append(s.Status, table.Timeout)
	}
	p.series = append(p.series, s)
	return eager
}
