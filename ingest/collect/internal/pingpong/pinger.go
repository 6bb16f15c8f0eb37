// Package pingpong times one pair's round trips, and finds the sizes at which its library changes protocol.
package pingpong

import (
	"maps"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/table"
)

// Pinger times round trips on a link, and keeps every one.
type Pinger struct {
	link    *link.Link
	op      string
	tallies map[int64]*sampling.Tally // by size
}

// New returns a pinger whose series have the given op.
func New(l *link.Link, op string) *Pinger { return &Pinger{l, op, map[int64]*sampling.Tally{}} }

// EagerProbe returns a probe of the sizes that the pinger has measured.
func (p *Pinger) EagerProbe() *EagerProbe {
	return &EagerProbe{Link: p.link, RoundTrip: func(size int64) time.Duration { return p.tally(size).Each }}
}

func (p *Pinger) tally(size int64) *sampling.Tally {
	t := p.tallies[size]
	if t == nil {
		key := table.Key{Op: p.op, Metric: table.MetricHalfRTT, SizeBytes: table.Some(size), Msgs: table.Some(1)}
		t = &sampling.Tally{Series: table.Series{Key: key}}
		p.tallies[size] = t
	}
	return t
}

// batch makes warmups + n round trips in one C call, and returns half of each of the last n.
func (p *Pinger) batch(size int64, warmups, n int) ([]float64, error) {
	stamps := make([]int64, warmups+n+1)
	if err := p.link.PeerAnswers(size, 1, size, warmups+n); err != nil {
		return nil, err
	}
	if err := p.link.World.Ping(p.link.Peer, size, stamps); err != nil {
		return nil, err
	}
	t, times := p.tally(size), make([]float64, warmups+n)
	t.Each = sampling.Forever
	for i := range times {
		trip := stamps[i+1] - stamps[i]
		times[i] = float64(trip) / 2e9
		t.Each = min(t.Each, time.Duration(max(trip, 1)))
	}
	t.Spent += time.Duration(stamps[len(times)] - stamps[0])
	t.Add(times, warmups, p.link.Epoch+stamps[0])
	return times[warmups:], nil
}

// WarmUp makes n round trips that do not count.
func (p *Pinger) WarmUp(size int64, n int) error {
	_, err := p.batch(size, n, 0)
	return err
}

// visit counts the round trips of a size that wanted asks for, knowing what one takes. It first
// warms the size up, since the one before has left caches and windows as it needed them.
func (p *Pinger) visit(size int64, wanted func(*sampling.Tally) int) ([]float64, error) {
	t, warmups := p.tally(size), 2
	if t.Each == 0 {
		if err := p.WarmUp(size, 1); err != nil {
			return nil, err
		}
		warmups = 8
	}
	return p.batch(size, t.Affordable(sampling.WarmupTime, 0, warmups), wanted(t))
}

// Connect lets the library open its connection and set up its fast paths, which takes it some messages.
func (p *Pinger) Connect(size int64) error {
	if err := p.WarmUp(size, 1); err != nil {
		return err
	}
	if p.tally(size).Each > time.Second {
		return nil
	}
	if err := p.WarmUp(size, 1); err != nil {
		return err
	}
	return p.WarmUp(size, p.tally(size).Affordable(sampling.VisitTime, 0, 64))
}

// Sweep visits the sizes again and again in a fresh random order, so that a slow spell falls on
// all of them and not on a few, until each has enough repetitions. It reports whether time lasted.
func (p *Pinger) Sweep(sizes []int64, rule stopping.Rule) (finished bool, err error) {
	if err := p.Connect(sizes[0]); err != nil {
		return false, err
	}
	open := slices.Clone(sizes)
	for len(open) > 0 && !p.link.Expired() {
		p.link.Random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
		for _, size := range open {
			if p.link.Expired() {
				break
			}
			if _, err := p.visit(size, rule.Next); err != nil {
				return false, err
			}
		}
		open = slices.DeleteFunc(open, func(size int64) bool { return rule.Next(p.tally(size)) == 0 })
	}
	return len(open) == 0, nil
}

// Series returns what was measured, by size.
func (p *Pinger) Series() []table.Series {
	var all []table.Series
	for _, size := range slices.Sorted(maps.Keys(p.tallies)) {
		if t := p.tallies[size]; len(t.Counted) > 0 {
			all = append(all, t.Series)
		}
	}
	return all
}
