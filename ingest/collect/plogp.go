package collect

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// The PLogP collector follows Kielmann, Bal and Verstoep (2000). For each size
// it times the send call (os) and the round trip to an empty reply (rtt), the
// receive of a message that has arrived (or), and a flood of sends (gap).

const (
	leastVisits = 3 // before an interval is believed: one batch shares its luck

	firstFlood, longestFlood = 10, 2560 // messages
	floodTime                = 10 * time.Millisecond
)

func preparePLogP(o *Options) error {
	if o.Sizes == nil {
		o.Sizes, _, _ = units.ParseSizes("0:256KiB")
	}
	o.Sizes = slices.Compact(slices.Sorted(slices.Values(append([]int64{0}, o.Sizes...)))) // L comes from size 0
	o.MaxReps = cmp.Or(o.MaxReps, max(100, o.MinReps))
	o.MinReps = cmp.Or(o.MinReps, min(5, o.MaxReps))
	o.Confidence, o.Precision, o.MaxDiff = cmp.Or(o.Confidence, 0.95), cmp.Or(o.Precision, 0.025), cmp.Or(o.MaxDiff, 0.1)
	o.MaxSizes, o.SizeBudget = cmp.Or(o.MaxSizes, max(100, len(o.Sizes))), cmp.Or(o.SizeBudget, 200*time.Millisecond)
	switch {
	case o.MinReps < 0 || o.MinReps > o.MaxReps:
		return usagef("--min-reps %d is not from 1 to --max-reps, %d", o.MinReps, o.MaxReps)
	case !(o.Confidence > 0 && o.Confidence < 1):
		return usagef("--confidence is a level between 0 and 1, such as 0.95")
	case !(o.MaxDiff > 0):
		return usagef("--max-diff is a fraction above 0, such as 0.1")
	case len(o.Sizes) < 2 || o.MaxSizes < 2:
		return usagef("a PLogP model needs size 0 and one more; widen --sizes or raise --max-sizes")
	}
	o.Sizes = thin(o.Sizes, o.MaxSizes)
	return nil
}

// thin keeps at most so many sizes, evenly chosen and with both ends.
func thin(sizes []int64, most int) []int64 {
	if len(sizes) <= most {
		return sizes
	}
	kept := make([]int64, most)
	for i := range kept {
		kept[i] = sizes[i*(len(sizes)-1)/(most-1)]
	}
	return kept
}

func runPLogP(s *session) error {
	_, cost := s.world.Clock()
	lead := func(l *link, _ *order, _ int) (outcome, error) {
		p := &prober{link: l, o: &s.Options, cost: cost}
		p.run()
		return outcome{Series: p.series(), Finished: !p.cutShort}, p.err
	}
	if s.rank != 0 {
		return s.followRounds(lead)
	}
	settings := map[string]any{
		"sizes_bytes": s.Sizes, "refine": s.Refine, "max_sizes": s.MaxSizes, "max_diff": s.MaxDiff,
		"min_reps": s.MinReps, "max_reps": s.MaxReps, "confidence": s.Confidence, "eps": s.Precision, "size_budget_s": s.SizeBudget.Seconds(),
		"derived_gaps": s.DerivedGaps, "nonblocking": s.NonBlocking,
	}
	if s.Reps > 0 {
		settings["reps"] = s.Reps
	}
	return s.measureRounds(s.planPairs(settings), order{}, lead)
}

// prober measures one pair's PLogP parameters. Its first error sticks, and ends all measuring.
type prober struct {
	*link
	o    *Options
	cost time.Duration // of reading the clock

	rows     []*row         // by size
	probes   []table.Series // of the search for the eager limit
	cutShort bool
	err      error
}

// row is what has been measured at one size.
type row struct {
	size             int64
	os, or, rtt, gap tally
	flood            int // messages in a flood; 0 until that has been found
	visits           int
}

func (p *prober) stopped() bool {
	p.cutShort = p.cutShort || p.expired()
	return p.cutShort || p.err != nil
}

// exchange puts the peer into a loop, and then runs this rank's side of it.
func (p *prober) exchange(c command, mine func() error) {
	if p.err == nil {
		p.err = p.tell(c)
	}
	if p.err == nil {
		p.err = mine()
	}
}

func (p *prober) variant() string {
	if p.o.NonBlocking {
		return "isend"
	}
	return "send"
}

func (p *prober) run() {
	if p.err = newPinger(p.link, "").connect(0); p.err != nil {
		return
	}
	p.measure(p.o.Sizes)
	if p.stopped() {
		return
	}
	probe := eagerProbe{link: p.link, variant: p.variant(), trip: func(size int64) time.Duration {
		return p.rows[slices.Index(p.o.Sizes, size)].roundTrip()
	}}
	limit, found := probe.limit(p.o.Sizes)
	if p.probes, p.err = probe.series, probe.err; p.stopped() || !p.o.Refine {
		return
	}
	if found {
		p.measure([]int64{limit, limit + 1})
	}
	for sizes := p.nextSizes(); sizes != nil && !p.stopped(); sizes = p.nextSizes() {
		p.measure(sizes)
	}
}

// measure adds rows while there is room for them, and visits them in shuffled passes until each has enough.
func (p *prober) measure(sizes []int64) {
	var open []*row
	for _, size := range sizes {
		i, have := slices.BinarySearchFunc(p.rows, size, func(r *row, size int64) int { return cmp.Compare(r.size, size) })
		if !have && len(p.rows) < p.o.MaxSizes {
			open = append(open, &row{size: size})
			p.rows = slices.Insert(p.rows, i, open[len(open)-1])
		}
	}
	// Floods are planned by the round trip of size 0, which therefore goes first in the first pass.
	for len(open) > 0 && !p.stopped() {
		open = slices.DeleteFunc(open, func(r *row) bool { return p.stopped() || !p.visit(r) })
		p.random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	}
}

// visit takes a batch of whatever a row still lacks, and reports whether it lacked anything.
func (p *prober) visit(r *row) bool {
	budget := p.o.SizeBudget / 4
	trips, receives, floods := max(p.wanted(r, &r.os, budget), p.wanted(r, &r.rtt, budget)), p.wanted(r, &r.or, budget), 0
	if r.size == 0 || !p.o.DerivedGaps {
		floods = p.wanted(r, &r.gap, 2*budget)
	}
	if r.visits++; r.visits == 1 {
		p.timeSends(r, 1, 0)
	}
	warmups := r.rtt.affordable(warmupTime, 0, 4)
	if trips > 0 {
		p.timeSends(r, warmups, r.rtt.affordable(batchTime, 1, trips))
	}
	if receives > 0 {
		p.timeReceives(r, warmups, r.rtt.affordable(batchTime/2, 1, receives))
	}
	if floods > 0 && r.flood == 0 {
		p.saturate(r)
	}
	for range r.gap.affordable(floodTime, min(floods, 1), floods) {
		p.timeFlood(r, r.flood, 0)
	}
	return trips+receives+floods > 0
}

// wanted returns how many samples the next batch should add to a tally; 0 when it has enough.
func (p *prober) wanted(r *row, t *tally, budget time.Duration) int {
	n, most := len(t.counted), p.o.MaxReps
	switch { // small messages are cheap and noisy
	case r.size <= 1<<10:
		most *= 4
	case r.size <= 64<<10:
		most *= 2
	}
	switch {
	case p.o.Reps > 0:
		return min(p.o.Reps-n, max(p.o.MinReps, p.o.Reps/10))
	case n < p.o.MinReps:
	case t.spent >= budget:
		return 0
	case r.visits >= leastVisits:
		if e := t.estimate(p.o.Confidence); e.half <= p.o.Precision*e.mean {
			return 0
		}
	}
	return min(most-n, max(p.o.MinReps, n/4))
}

func (p *prober) timeSends(r *row, warmups, n int) {
	n += warmups
	stamps := make([]int64, 2*n+1)
	p.exchange(command{answer, r.size, 1, 0, int64(n)}, func() error { return p.world.Sends(p.peer, r.size, p.o.NonBlocking, stamps) })
	if p.err != nil {
		return
	}
	sends, trips := make([]float64, n), make([]float64, n)
	r.rtt.each = forever
	for i := range n {
		trip := time.Duration(stamps[2*i+2] - stamps[2*i])
		sends[i], trips[i] = (time.Duration(stamps[2*i+1]-stamps[2*i]) - p.cost).Seconds(), (trip - 2*p.cost).Seconds()
		r.rtt.each, r.rtt.spent = min(r.rtt.each, max(trip, 1)), r.rtt.spent+trip
	}
	r.os.spent = r.rtt.spent
	r.os.add(sends, warmups, p.epoch+stamps[0])
	r.rtt.add(trips, warmups, p.epoch+stamps[0])
}

func (r *row) roundTrip() time.Duration { return time.Duration(stats.Median(r.rtt.counted) * 1e9) }

func (p *prober) timeReceives(r *row, warmups, n int) {
	n += warmups
	// A fifth of a round trip in shared memory is less than its jitter.
	pause := r.roundTrip() + max(r.roundTrip()/5, 2*time.Microsecond)
	elapsed, start := make([]int64, n), p.world.Now()
	p.exchange(command{answer, 0, 1, r.size, int64(n)}, func() error { return p.world.Receives(p.peer, r.size, p.o.NonBlocking, pause, elapsed) })
	if p.err != nil {
		return
	}
	times := make([]float64, n)
	for i, e := range elapsed {
		times[i] = (time.Duration(e) - p.cost).Seconds()
	}
	r.or.spent += time.Duration(p.world.Now() - start)
	r.or.add(times, warmups, p.epoch+start)
}

// timeFlood sends n messages and awaits one reply. That takes a round trip and n-1 gaps, of which it returns the mean.
func (p *prober) timeFlood(r *row, n, warmups int) (gap float64) {
	start, t := p.world.Now(), &r.gap
	p.exchange(command{answer, r.size, int64(n), 0, 1}, func() (err error) {
		t.each, err = p.world.Flood(p.peer, r.size, p.o.NonBlocking, n)
		return err
	})
	if p.err != nil {
		return math.NaN()
	}
	gap = (t.each - p.cost - r.roundTrip()).Seconds() / float64(n-1)
	t.spent += t.each
	t.add([]float64{gap}, warmups, p.epoch+start)
	t.series.Stats, t.series.Counts = append(t.series.Stats, table.Mean), append(t.series.Counts, int64(n))
	return gap
}

// saturate finds how long a flood must be: it doubles until the gap holds
// steady and the round trip is a small share, or until the flood takes too long.
func (p *prober) saturate(r *row) {
	empty := p.rows[0].roundTrip()
	limit := max(floodTime, 5*empty)
	// On a slow link even the first flood is long. It is not cut to the limit, since an idle link may let the first bytes through free.
	r.flood = min(max(int(10*limit/max(r.roundTrip()-empty, 1)), 2), firstFlood)
	for before := math.Inf(1); r.roundTrip() < limit && r.flood < longestFlood && !p.stopped(); r.flood *= 2 {
		gap := p.timeFlood(r, r.flood, 1)
		steady := math.Abs(gap-before) <= 0.01*gap && r.gap.each > 20*r.roundTrip()
		if steady || min(gap, before)*float64(2*r.flood) > limit.Seconds() { // the lesser, since one flood may have been held up
			return
		}
		before = gap
	}
}

// series returns the rows that have every metric, and the probes.
func (p *prober) series() []table.Series {
	all := p.probes
	for _, r := range p.rows {
		if len(r.rtt.counted) == 0 || len(r.or.counted) == 0 {
			continue
		}
		metrics := []string{table.MetricGap, table.MetricOR, table.MetricOS, table.MetricRTT}
		for i, t := range []*tally{&r.gap, &r.or, &r.os, &r.rtt} {
			t.series.Key = table.Key{Op: table.OpPLogP, Metric: metrics[i], Variant: p.variant(), SizeBytes: table.Some(r.size), Msgs: table.Some(1)}
			all = append(all, t.series)
		}
	}
	return all
}
