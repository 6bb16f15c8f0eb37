// Package overheads measures one pair's PLogP parameters, after Kielmann, Bal and Verstoep (2000).
//
// For each size it times the send call (os) and the round trip to an empty reply (rtt),
// the receive of a message that has arrived (or), and a flood of sends (gap).
package overheads

import (
	"cmp"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/pingpong"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// Plan says what to measure, and how well.
type Plan struct {
	Sizes    []int64 // ascending, from 0
	Refine   bool    // add sizes where the curves bend
	MaxSizes int
	MaxDiff  float64 // how far a size may lie off its neighbours' line before one between is measured

	Reps             int // exactly so many; 0 for the rule that follows
	MinReps, MaxReps int
	Confidence       float64
	Precision        float64 // the half-width of a mean's interval over the mean
	Budget           time.Duration

	DerivedGaps bool // from round trips, instead of a flood at every size
	NonBlocking bool

	ClockCost time.Duration // of one reading
}

// Measure returns a pair's series, and whether time lasted.
func Measure(l *link.Link, plan Plan) (series []table.Series, finished bool, err error) {
	p := &prober{link: l, Plan: plan}
	p.run()
	return p.series(), !p.cutShort, p.err
}

// prober is one pair's measuring. Its first error sticks, and ends it.
type prober struct {
	Plan
	link *link.Link

	rows     []*row         // by size
	probes   []table.Series // of the search for the eager limit
	cutShort bool
	err      error
}

// row is what has been measured at one size.
type row struct {
	size             int64
	os, or, rtt, gap sampling.Tally
	flood            int // messages in a flood; 0 until that has been found
}

func (r *row) roundTrip() time.Duration { return time.Duration(stats.Median(r.rtt.Counted) * 1e9) }

// stopped reports whether measuring must end. Ask only with work left: it notes if time has cut that work short.
func (p *prober) stopped() bool {
	p.cutShort = p.cutShort || p.link.Expired()
	return p.cutShort || p.err != nil
}

func (p *prober) variant() string {
	if p.NonBlocking {
		return "isend"
	}
	return "send"
}

func (p *prober) run() {
	p.err = pingpong.New(p.link, "").Connect(0)
	if p.err != nil {
		return
	}
	p.measure(p.Sizes)
	if p.stopped() {
		return
	}
	probe := pingpong.EagerProbe{Link: p.link, Variant: p.variant(), RoundTrip: func(size int64) time.Duration {
		return p.rows[slices.Index(p.Sizes, size)].roundTrip()
	}}
	limit, found := probe.Limit(p.Sizes)
	p.probes, p.err = probe.Series, probe.Err
	if p.stopped() || !p.Refine {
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
		i, have := slices.BinarySearchFunc(p.rows, size, func(r *row, size int64) int {
			return cmp.Compare(r.size, size)
		})
		if !have && len(p.rows) < p.MaxSizes {
			r := &row{size: size}
			open = append(open, r)
			p.rows = slices.Insert(p.rows, i, r)
		}
	}
	// Floods are planned by the round trip of size 0, which therefore goes first in the first pass.
	for len(open) > 0 {
		var unfinished []*row
		for _, r := range open {
			if p.stopped() {
				return
			}
			lacked := p.visit(r)
			if lacked {
				unfinished = append(unfinished, r)
			}
		}
		open = unfinished
		p.link.Random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	}
}

// visit takes a batch of whatever a row still lacks, and reports whether it lacked anything.
func (p *prober) visit(r *row) bool {
	if r.rtt.Each == 0 {
		p.timeSends(r, 1, 0)
	}
	rule := p.rule(r.size, p.Budget/4)
	warmups := r.rtt.Affordable(sampling.WarmupTime, 0, 4)
	trips := max(rule.Next(&r.os), rule.Next(&r.rtt))
	if trips > 0 {
		p.timeSends(r, warmups, trips)
	}
	r.or.Each = 2 * r.rtt.Each // each receive waits for a round trip first
	receives := rule.Next(&r.or)
	if receives > 0 {
		p.timeReceives(r, warmups, receives)
	}
	floods := 0
	if r.size == 0 || !p.DerivedGaps {
		floods = p.visitGap(r)
	}
	return trips+receives+floods > 0
}

// visitGap times the floods of one visit, and returns their number.
func (p *prober) visitGap(r *row) int {
	if r.flood == 0 {
		p.saturate(r)
	}
	wanted := p.rule(r.size, p.Budget/2).Next(&r.gap)
	floods := r.gap.Affordable(floodTime, min(wanted, 1), wanted)
	if r.gap.Each == 0 { // on a slow link, no flood has been timed yet
		floods = min(floods, 1)
	}
	for range floods {
		p.timeFlood(r, r.flood, 0)
	}
	if p.err == nil {
		r.gap.JoinLast(floods)
	}
	return floods
}

// rule returns the stopping rule of one metric of a size.
func (p *prober) rule(size int64, budget time.Duration) stopping.Rule {
	most := p.MaxReps
	switch { // small messages are cheap and noisy
	case size <= 1<<10:
		most *= 4
	case size <= 64<<10:
		most *= 2
	}
	return stopping.Rule{
		Reps: p.Reps, Precision: p.Precision, MinReps: p.MinReps, MaxReps: most, Budget: budget, MeanLevel: p.Confidence,
	}
}

// series returns the rows that have every metric, and the probes.
func (p *prober) series() []table.Series {
	all := p.probes
	for _, r := range p.rows {
		if len(r.rtt.Counted) == 0 || len(r.or.Counted) == 0 {
			continue
		}
		metrics := []string{table.MetricGap, table.MetricOR, table.MetricOS, table.MetricRTT}
		for i, t := range []*sampling.Tally{&r.gap, &r.or, &r.os, &r.rtt} {
			t.Series.Key = table.Key{
				Op: table.OpPLogP, Metric: metrics[i], Variant: p.variant(),
				SizeBytes: table.Some(r.size), Msgs: table.Some(1),
			}
			all = append(all, t.Series)
		}
	}
	return all
}
