package synced

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// mostBuffer bounds the buffers of the collectives that hold a message for each rank.
const mostBuffer = 1 << 30

// Collectives times the operations at each size, and checks their results. It reports whether time lasted.
func (c *Conductor) Collectives(ops []string, sizes []int64, rankTimes bool) (finished bool, err error) {
	var trials []*team.Trial
	for _, op := range ops {
		for _, size := range c.sizesOf(op, sizes) {
			trials = append(trials, c.collectiveTrial(op, size, rankTimes))
		}
	}
	return c.sweep(trials)
}

// sizesOf returns the sizes that an operation can take. Sums are of 4-byte floats.
func (c *Conductor) sizesOf(op string, wanted []int64) []table.Int {
	if op == "barrier" {
		return []table.Int{{}}
	}
	var sizes []table.Int
	for _, size := range slices.Sorted(slices.Values(wanted)) {
		if op == "reduce" || op == "allreduce" {
			size = (size + 3) / 4 * 4
		}
		if bufferFor(op, size, c.Procs()) > mostBuffer {
			c.Ledger.Warn("on %d ranks, sizes from %s are left out where they would need buffers of over %s",
				c.Procs(), units.Size(size), units.Size(mostBuffer))
			break
		}
		sizes = append(sizes, table.Some(size))
	}
	return slices.Compact(sizes)
}

// HoldsOneForEach reports whether some rank holds a message for each of the others in a collective.
func HoldsOneForEach(op string) bool {
	return slices.Contains([]string{"gather", "scatter", "allgather", "alltoall"}, op)
}

func bufferFor(op string, size int64, procs int) int64 {
	if HoldsOneForEach(op) {
		return size * int64(procs)
	}
	return size
}

// collectiveTrial has a series of spans, one of the slowest rank's times, and if asked one for each rank.
func (c *Conductor) collectiveTrial(op string, size table.Int, rankTimes bool) *team.Trial {
	keys := []table.Key{
		{Op: op, Metric: table.MetricSpan, SizeBytes: size},
		{Op: op, Metric: table.MetricRankMax, SizeBytes: size},
	}
	if rankTimes {
		for _, rank := range c.Ranks {
			keys = append(keys, table.Key{
				Op: op, Metric: table.MetricRankTime, SizeBytes: size,
				SrcHost: c.Layout.Host(rank), SrcRank: table.Some(rank),
			})
		}
	}
	var p pace
	return c.NewTrial(func(n int) ([]table.Series, error) {
		reps, answers, err := c.batch(Request{Call: op, Size: size.N, Reps: n}, &p)
		if err != nil {
			return nil, err
		}
		if rank := slices.IndexFunc(answers, func(a []int64) bool { return a[stampsPerRep*n] != 0 }); rank >= 0 {
			c.Ledger.Fail(fmt.Errorf("rank %d on %s got a wrong result from %s of %d bytes on %d ranks; "+
				"this MPI or this node is faulty", rank, c.Layout.Host(rank), op, size.N, c.Procs()))
			return nil, nil
		}
		series, bound := make([]table.Series, len(keys)), c.clock.WidestBound()
		for _, rep := range reps {
			whole, longest := rep.stamps[0], rep.stamps[0]
			for member, own := range rep.stamps {
				whole = stamp{min(whole.begun, own.begun), max(whole.ended, own.ended)}
				if own.ended-own.begun > longest.ended-longest.begun {
					longest = own
				}
				if rankTimes {
					c.record(&series[2+member], own, 0, rep.late)
				}
			}
			c.record(&series[0], whole, bound, rep.late)
			c.record(&series[1], longest, 0, rep.late)
		}
		return series, nil
	}, keys...)
}

// serveCollective answers with a batch's stamps, and then 1 if its result is wrong.
func serveCollective(t mpi.Team, procs int, r *Request) ([]int64, error) {
	out, in, err := t.Buffers(bufferFor(r.Call, r.Size, procs))
	if err != nil {
		return nil, err
	}
	c := contents{r.Call, t.Rank(), procs, int(r.Size)}
	c.load(out, in)
	stamps := make([]int64, stampsPerRep*r.Reps)
	if err := t.Collective(r.Plans[t.Rank()], r.Call, r.Size, stamps); err != nil {
		return nil, err
	}
	if !c.arrived(in) {
		return append(stamps, 1), nil
	}
	return append(stamps, 0), nil
}
