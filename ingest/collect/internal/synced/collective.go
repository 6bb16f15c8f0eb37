package synced

import (
	"errors"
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
			request := Request{Call: op, Size: size.N}
			trials = append(trials, c.collectiveTrial(request, c.keysOf(op, size, rankTimes), nil))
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

// keysOf returns those of a series of spans, one of the slowest rank's times, and if asked one for each rank.
func (c *Conductor) keysOf(op string, size table.Int, rankTimes bool) []table.Key {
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
	return keys
}

// How a member's batch of collectives went. It follows the stamps in its answer.
const (
	rightResult = iota
	wrongResult
	refused
)

// collectiveTrial has a series for the first so many of keysOf. It sets isRefused if a forced algorithm does not apply.
func (c *Conductor) collectiveTrial(r Request, keys []table.Key, isRefused *bool) *team.Trial {
	var p pace
	return c.NewTrial(func(n int) ([]table.Series, error) {
		r.Reps = n
		reps, answers, err := c.batch(r, &p)
		if err != nil {
			return nil, err
		}
		rank := slices.IndexFunc(answers, func(a []int64) bool { return a[stampsPerRep*n] != rightResult })
		switch {
		case rank < 0:
			return c.seriesOf(reps, len(keys)), nil
		case answers[rank][stampsPerRep*n] == refused:
			*isRefused = true
		default:
			c.Ledger.Fail(fmt.Errorf("rank %d on %s got a wrong result from %s of %d bytes on %d ranks%s; "+
				"this MPI or this node is faulty", rank, c.Layout.Host(rank), r.Call, r.Size, c.Procs(), r.Force))
		}
		return nil, nil
	}, keys...)
}

func (c *Conductor) seriesOf(reps []repetition, count int) []table.Series {
	series, bound := make([]table.Series, count), c.clock.WidestBound()
	for _, rep := range reps {
		whole, longest := rep.stamps[0], rep.stamps[0]
		for member, own := range rep.stamps {
			whole = stamp{min(whole.begun, own.begun), max(whole.ended, own.ended)}
			if own.ended-own.begun > longest.ended-longest.begun {
				longest = own
			}
			if count > 2 {
				c.record(&series[2+member], own, 0, rep.late)
			}
		}
		c.record(&series[0], whole, bound, rep.late)
		if count > 1 {
			c.record(&series[1], longest, 0, rep.late)
		}
	}
	return series
}

// serveCollective answers with a batch's stamps, and then with how it went.
func serveCollective(t mpi.Team, procs int, r *Request) ([]int64, error) {
	out, in, err := t.Buffers(bufferFor(r.Call, r.Size, procs))
	if err != nil {
		return nil, err
	}
	settings, err := r.Force.On(t)
	if err != nil {
		return nil, err
	}
	c := contents{r.Call, t.Rank(), procs, int(r.Size)}
	c.load(out, in)
	stamps := make([]int64, stampsPerRep*r.Reps)
	err = t.Collective(r.Plans[t.Rank()], r.Call, r.Size, settings, stamps)
	switch {
	case errors.Is(err, mpi.ErrRefused):
		clear(stamps)
		return append(stamps, refused), nil
	case err != nil:
		return nil, err
	case !c.arrived(in):
		return append(stamps, wrongResult), nil
	}
	return append(stamps, rightResult), nil
}
