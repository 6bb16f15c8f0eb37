package collect

import (
	"cmp"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	batchReps = 20 // counted round trips in one visit to a size
	leastReps = 3  // however slow a size is
	usualReps = 60 // before the interval is believed: three visits

	batchTime  = 50 * time.Millisecond // the most one visit should take
	warmupTime = 2 * time.Millisecond  // and its warm-up
)

func preparePingPong(o *Options) error {
	if o.Sizes == nil {
		o.Sizes, _, _ = units.ParseSizes("0:4MiB")
	}
	o.Sizes = slices.Compact(slices.Sorted(slices.Values(o.Sizes)))
	o.prepareReps(0.01, 1000, 250*time.Millisecond)
	return nil
}

func runPingPong(s *session) error {
	lead := func(l *link, o *order, i int) (outcome, error) {
		if o.Scouting {
			return scout(newPinger(l, table.OpBisect), s.Sizes)
		}
		extra := o.Between
		if o.Within[i] {
			extra = o.Inside
		}
		sizes := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Sizes, extra))))
		p := newPinger(l, table.OpPingPong)
		out, err := p.sweep(sizes, &s.Options)
		if err != nil || !out.Finished {
			return out, err
		}
		// This tells the fit which switch is the eager limit, in case its jump is too small to see.
		probe := p.eagerProbe()
		probe.firstHeld(slices.Compact(slices.Clone(extra)))
		out.Series = append(probe.series, out.Series...)
		return out, probe.err
	}
	if s.rank != 0 {
		return s.followRounds(lead)
	}
	rounds := s.planPairs(s.repSettings(map[string]any{"sizes_bytes": s.Sizes, "refine": s.Refine}))
	template, err := s.findSwitches(rounds, lead)
	if err != nil {
		return err
	}
	return s.measureRounds(rounds, template, lead)
}

// pinger times round trips on a link, and keeps every one.
type pinger struct {
	*link
	op      string
	tallies map[int64]*tally
}

func newPinger(l *link, op string) *pinger { return &pinger{l, op, map[int64]*tally{}} }

func (p *pinger) eagerProbe() *eagerProbe {
	return &eagerProbe{link: p.link, trip: func(size int64) time.Duration { return p.tally(size).each }}
}

func (p *pinger) tally(size int64) *tally {
	t := p.tallies[size]
	if t == nil {
		t = &tally{}
		t.series.Key = table.Key{Op: p.op, Metric: table.MetricHalfRTT, SizeBytes: table.Some(size), Msgs: table.Some(1)}
		p.tallies[size] = t
	}
	return t
}

// batch makes warmups + n round trips in one C call, and returns half of each of the last n.
func (p *pinger) batch(size int64, warmups, n int) ([]float64, error) {
	stamps := make([]int64, warmups+n+1)
	if err := p.tell(command{answer, size, 1, size, int64(warmups + n)}); err != nil {
		return nil, err
	}
	if err := p.world.Ping(p.peer, size, stamps); err != nil {
		return nil, err
	}
	t, times := p.tally(size), make([]float64, warmups+n)
	t.each = forever
	for i := range times {
		times[i] = float64(stamps[i+1]-stamps[i]) / 2e9
		t.each = min(t.each, time.Duration(max(stamps[i+1]-stamps[i], 1)))
	}
	t.spent += time.Duration(stamps[len(times)] - stamps[0])
	t.add(times, warmups, p.epoch+stamps[0])
	return times[warmups:], nil
}

// visit counts up to n round trips of a size, fewer if they are slow. It first
// warms the size up, since the one before has left caches and windows as it needed them.
func (p *pinger) visit(size int64, n int) ([]float64, error) {
	t, warmups := p.tally(size), 2
	if t.each == 0 {
		if _, err := p.batch(size, 1, 0); err != nil {
			return nil, err
		}
		warmups = 8
	}
	return p.batch(size, t.affordable(warmupTime, 0, warmups), t.affordable(batchTime, 1, n))
}

// connect lets the library open its connection and set up its fast paths, which takes it some messages.
func (p *pinger) connect(size int64) error {
	if _, err := p.batch(size, 1, 0); err != nil || p.tally(size).each > time.Second {
		return err
	}
	if _, err := p.batch(size, 1, 0); err != nil {
		return err
	}
	_, err := p.batch(size, p.tally(size).affordable(batchTime, 0, 64), 0)
	return err
}

// sweep visits the sizes again and again in a fresh random order, so that a
// slow spell falls on all of them and not on a few, until each has enough repetitions.
func (p *pinger) sweep(sizes []int64, o *Options) (outcome, error) {
	if err := p.connect(sizes[0]); err != nil {
		return outcome{}, err
	}
	open := slices.Clone(sizes)
	for len(open) > 0 && !p.expired() {
		p.random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
		for _, size := range open {
			if p.expired() {
				break
			}
			if _, err := p.visit(size, wanted(p.tally(size), o)); err != nil {
				return outcome{}, err
			}
		}
		open = slices.DeleteFunc(open, func(size int64) bool { return wanted(p.tally(size), o) == 0 })
	}
	return outcome{Series: p.series(), Finished: len(open) == 0}, nil
}

// wanted returns how many repetitions the next visit to a size should count; 0 when it has enough.
func wanted(t *tally, o *Options) int {
	n := len(t.counted)
	switch {
	case o.Reps > 0:
		return min(o.Reps-n, max(batchReps, o.Reps/10))
	case n >= leastReps && t.spent >= o.SizeBudget, n >= usualReps && o.Precision > 0 && t.isTight(o.Precision):
		return 0
	}
	return min(o.MaxReps-n, max(batchReps, n/4))
}

// series returns what was measured, by size.
func (p *pinger) series() []table.Series {
	var all []table.Series
	for _, t := range p.tallies {
		if len(t.counted) > 0 {
			all = append(all, t.series)
		}
	}
	slices.SortFunc(all, func(a, b table.Series) int { return cmp.Compare(a.SizeBytes.N, b.SizeBytes.N) })
	return all
}
