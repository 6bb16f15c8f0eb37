package pingpong

import (
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/table"
)

// EagerProbe finds out which messages are sent without waiting for their
// receive. Unlike a jump in time, that shows however small its cost is.
type EagerProbe struct {
	Link      *link.Link
	Variant   string
	RoundTrip func(size int64) time.Duration // of a size that has been measured

	Series []table.Series // of the probes so far
	Err    error          // the first, which ends all probing
}

// Limit bisects between measured sizes for the largest eager one.
func (p *EagerProbe) Limit(sizes []int64) (size int64, found bool) {
	i := p.FirstHeld(sizes)
	if i < 1 {
		return 0, false
	}
	lo, hi := sizes[i-1], sizes[i]
	for hi-lo > 1 {
		mid := (lo + hi) / 2
		eager := p.probe(mid, sizes[i])
		if eager {
			lo = mid
		} else {
			hi = mid
		}
	}
	return lo, p.Err == nil && !p.Link.Expired()
}

// FirstHeld returns the index of the first measured size that is not eager, or -1.
func (p *EagerProbe) FirstHeld(sizes []int64) int {
	return slices.IndexFunc(sizes, func(size int64) bool { return !p.probe(size, size) })
}

// probe reports whether a send ends while its receive is held back,
// within a few round trips of a measured size that is no smaller.
func (p *EagerProbe) probe(size, measured int64) (eager bool) {
	s := table.Series{Key: table.Key{
		Op: table.OpBisect, Metric: table.MetricUnmatchedSend, Variant: p.Variant,
		SizeBytes: table.Some(size), Msgs: table.Some(1),
	}}
	// Only a success is proof: a failure may be a rank that had no core.
	for _, slack := range []time.Duration{time.Millisecond / 2, 2 * time.Millisecond, 8 * time.Millisecond} {
		if p.Err != nil || p.Link.Expired() {
			return false
		}
		var elapsed time.Duration
		p.Err = p.Link.PeerHolds(size)
		if p.Err == nil {
			elapsed, p.Err = p.Link.World.Unmatched(p.Link.Peer, size, 2*p.RoundTrip(measured)+slack)
		}
		eager = elapsed >= 0
		if eager {
			s.Times, s.Status = append(s.Times, max(elapsed, 1).Seconds()), append(s.Status, table.OK)
			break
		}
		s.Times, s.Status = append(s.Times, math.NaN()), append(s.Status, table.Timeout)
	}
	p.Series = append(p.Series, s)
	return eager
}
