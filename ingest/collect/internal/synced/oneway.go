package synced

import (
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/table"
)

// OneWay times the messages of the conductor's pairs, as MPIBench does (Grove and Coddington, 2004): they
// send at the same instant, and a sample is a receive's end less its send's start. It reports whether time lasted.
func (c *Conductor) OneWay(calls []string, sizes []int64) (finished bool, err error) {
	var ranks []int
	for _, member := range layout.RanksOf(c.pairs) {
		ranks = append(ranks, c.Ranks[member])
	}
	key := table.Key{
		Op: table.OpSend, Msgs: table.Some(1), NProcs: table.Some(len(ranks)), PPN: table.Some(c.Layout.PPNOf(ranks)),
	}
	var trials []*team.Trial
	for _, call := range calls {
		for _, size := range sizes {
			key.Variant, key.SizeBytes = call, table.Some(size)
			for _, flows := range flowsOf(call, c.pairs) {
				trials = append(trials, c.oneWayTrial(key, flows))
			}
		}
	}
	return c.sweep(trials)
}

// flowsOf returns the sets of messages that a call sends at once between some pairs.
func flowsOf(call string, pairs []layout.Pair) [][]layout.Pair {
	var back []layout.Pair
	for _, p := range pairs {
		back = append(back, p.Reversed())
	}
	switch {
	case schedule.IsFan(pairs) != (call == "fanout"):
		return nil
	case call == "fanout":
		return [][]layout.Pair{pairs}
	case call == "sendrecv":
		return [][]layout.Pair{slices.Concat(pairs, back)}
	}
	return [][]layout.Pair{pairs, back}
}

// oneWayTrial has a series of one-way times for each flow, and for MPI_Send one of the call's own time.
func (c *Conductor) oneWayTrial(key table.Key, flows []layout.Pair) *team.Trial {
	timesCall := key.Variant == "send"
	metrics := []string{table.MetricOneWay}
	if timesCall {
		metrics = append(metrics, table.MetricOS)
	}
	var keys []table.Key
	for _, metric := range metrics {
		key.Metric, key.Concurrency = metric, table.Some(len(flows))
		for _, flow := range flows {
			keys = append(keys, c.Layout.WithPair(key, layout.Pair{A: c.Ranks[flow.A], B: c.Ranks[flow.B]}))
		}
	}
	var p pace
	return c.NewTrial(func(n int) ([]table.Series, error) {
		reps, _, err := c.batch(Request{Pairs: flows, Call: key.Variant, Size: key.SizeBytes.N, Reps: n}, &p)
		series := make([]table.Series, len(keys))
		for _, rep := range reps {
			for i, flow := range flows {
				send, receive := rep.stamps[flow.A], rep.stamps[flow.B]
				c.record(&series[i], stamp{send.begun, receive.ended}, c.clock.Bound(flow.A, flow.B), rep.late)
				if timesCall {
					c.record(&series[len(flows)+i], send, 0, rep.late)
				}
			}
		}
		return series, err
	}, keys...)
}

func serveOneWay(t mpi.Team, r *Request) ([]int64, error) {
	to, from := -1, -1
	for _, p := range r.Pairs {
		if p.A == t.Rank() {
			to = p.B
		} else if p.B == t.Rank() {
			from = p.A
		}
	}
	if r.Call == "sendrecv" {
		partner := max(to, from)
		to, from = partner, partner
	}
	stamps := make([]int64, stampsPerRep*r.Reps)
	return stamps, t.OneWay(r.Plans[t.Rank()], r.Call, to, from, r.Size, stamps)
}
