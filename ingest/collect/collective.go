package collect

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// mostBuffer bounds the buffers of the collectives that hold a message for each rank.
const mostBuffer = 1 << 30

func prepareCollective(o *Options) (err error) {
	o.prepareDistribution("8,64,512,4KiB,16KiB,64KiB,256KiB,1MiB", 200*time.Millisecond)
	o.Ops, err = chosen("--ops", o.Ops, mpi.Collectives)
	return err
}

func runCollective(s *session) error {
	counts := s.processCounts(2)
	if s.rank == 0 {
		s.begin("process count", len(counts), s.repSettings(map[string]any{"procs": counts, "sizes_bytes": s.Sizes, "ops": s.Ops, "rank_times": s.RankTimes}))
	}
	return inTeams(s, firstRanks(counts), s.joinTimed, func(c *crew[timedRequest]) (bool, error) {
		d, err := newConductor(c, nil)
		if err != nil {
			return false, err
		}
		var trials []*trial
		for _, op := range s.Ops {
			for _, size := range d.sizesOf(op) {
				trials = append(trials, d.collectiveTrial(op, size))
			}
		}
		return d.sweep(trials)
	})
}

// sizesOf returns the sizes that an operation can take. Sums are of 4-byte floats.
func (d *conductor) sizesOf(op string) (sizes []table.Int) {
	if op == "barrier" {
		return []table.Int{{}}
	}
	for _, size := range slices.Sorted(slices.Values(d.Sizes)) {
		if op == "reduce" || op == "allreduce" {
			size = (size + 3) / 4 * 4
		}
		if bufferFor(op, size, d.procs) > mostBuffer {
			d.warn("on %d ranks, sizes from %s are left out where they would need buffers of over %s", d.procs, units.Size(size), units.Size(mostBuffer))
			break
		}
		sizes = append(sizes, table.Some(size))
	}
	return slices.Compact(sizes)
}

func bufferFor(op string, size int64, procs int) int64 {
	if slices.Contains([]string{"gather", "scatter", "allgather", "alltoall"}, op) {
		return size * int64(procs)
	}
	return size
}

func (d *conductor) collectiveTrial(op string, size table.Int) *trial {
	keys := []table.Key{{Op: op, Metric: table.MetricSpan, SizeBytes: size}, {Op: op, Metric: table.MetricRankMax, SizeBytes: size}}
	for rank := 0; d.RankTimes && rank < d.procs; rank++ {
		keys = append(keys, table.Key{Op: op, Metric: table.MetricRankTime, SizeBytes: size, SrcHost: d.layout.places[rank].Host, SrcRank: table.Some(rank)})
	}
	var p pace
	return d.newTrial(func(n int) ([]table.Series, error) {
		stamps, late, answers, err := d.batch(timedRequest{Call: op, Size: size.N, Reps: n}, &p)
		if rank := slices.IndexFunc(answers, func(a []int64) bool { return a[3*n] != 0 }); rank >= 0 {
			d.fail(fmt.Errorf("rank %d on %s got a wrong result from %s of %d bytes on %d ranks; this MPI or this node is faulty",
				rank, d.layout.places[rank].Host, op, size.N, d.procs))
			return nil, nil
		}
		series, bound := make([]table.Series, len(keys)), d.clock.widestBound()
		for i, at := range stamps {
			whole, longest := at[0], at[0]
			for rank, s := range at {
				if whole = (stamp{min(whole.begun, s.begun), max(whole.ended, s.ended)}); s.ended-s.begun > longest.ended-longest.begun {
					longest = s
				}
				if d.RankTimes {
					d.record(&series[2+rank], s.begun, s.ended, 0, late[i])
				}
			}
			d.record(&series[0], whole.begun, whole.ended, bound, late[i])
			d.record(&series[1], longest.begun, longest.ended, 0, late[i])
		}
		return series, err
	}, keys...)
}

// serveCollective answers with a batch's stamps, and then 1 if its result is wrong.
func serveCollective(team mpi.Team, procs int, r *timedRequest) ([]int64, error) {
	out, in, err := team.Buffers(bufferFor(r.Call, r.Size, procs))
	if err != nil {
		return nil, err
	}
	c := contents{r.Call, team.Rank(), procs, int(r.Size)}
	c.load(out, in)
	answer := make([]int64, 3*r.Reps+1)
	if err = team.Collective(r.Plans[team.Rank()], r.Call, r.Size, answer[:3*r.Reps]); err == nil && !c.arrived(in) {
		answer[3*r.Reps] = 1
	}
	return answer, err
}

// contents is what one rank gives to a collective whose root is rank 0, and what it must get.
type contents struct {
	op                string
	rank, procs, size int
}

// tile fills a buffer with repeats of a period, which is odd so that a misplaced block shows.
func tile(buffer []byte, word func(i int) uint32) []byte {
	var period []byte
	for i := range 61 {
		period = binary.LittleEndian.AppendUint32(period, word(i))
	}
	for n := copy(buffer, period); n < len(buffer); n *= 2 {
		copy(buffer[n:], buffer[:n])
	}
	return buffer
}

func message(buffer []byte, from, to int) []byte {
	return tile(buffer, func(i int) uint32 { return uint32(payload(int64(from), int64(to<<6+i), 0)>>32) | 1 })
}

// addends fills a buffer with the sum of some ranks' floats, which are small enough to add up exactly in any order.
func addends(buffer []byte, lo, hi int) []byte {
	return tile(buffer, func(i int) uint32 {
		var sum float32
		for rank := lo; rank < hi; rank++ {
			sum += float32(1 + (rank+i)%7)
		}
		return math.Float32bits(sum)
	})
}

func (c contents) block(buffer []byte, i int) []byte { return buffer[i*c.size:][:c.size] }

func (c contents) load(out, in []byte) {
	clear(in)
	switch c.op {
	case "bcast":
		if c.rank == 0 {
			message(in, 0, 0)
		}
	case "reduce", "allreduce":
		addends(out, c.rank, c.rank+1)
	case "gather", "allgather":
		message(c.block(out, 0), c.rank, 0)
	case "scatter", "alltoall":
		for to := range c.procs {
			message(c.block(out, to), c.rank, to)
		}
	}
}

func (c contents) arrived(in []byte) bool {
	want, senders, to := make([]byte, c.size), c.procs, 0
	switch c.op {
	case "reduce", "allreduce":
		return c.op == "reduce" && c.rank > 0 || bytes.Equal(in, addends(want, 0, c.procs))
	case "bcast":
		senders = 1
	case "scatter":
		senders, to = 1, c.rank
	case "alltoall":
		to = c.rank
	}
	for from := 0; from < senders && (c.op != "gather" || c.rank == 0); from++ {
		if !bytes.Equal(c.block(in, from), message(want, from, to)) {
			return false
		}
	}
	return true
}
