package onesided

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	vectorPasses = 64
	wordSteps    = 16 // values of h with a put per word
)

// AddSupersteps adds h-relations closed by a fence, timed on the slowest rank: the empty
// one, a put per word for h from the team's size up to maxWords, and blocks of each size.
func (p *Plan) AddSupersteps(maxWords int, sizes []int64) {
	for _, r := range relations(p.crew.Procs(), maxWords, sizes, p.style.Chunk) {
		p.trials = append(p.trials, p.relationTrial(r))
		p.words = max(p.words, r.window())
	}
}

func relations(procs, maxWords int, sizes []int64, chunk int64) []relation {
	all := []relation{{Procs: procs}}
	lo, hi := int64(procs), int64(max(maxWords, 2*procs))
	for i := range int64(wordSteps) {
		all = append(all, relation{Procs: procs, Puts: lo + (hi-lo)*i/(wordSteps-1), Words: 1})
	}
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		if size > 0 {
			all = append(all, blockRelation(procs, size, chunk))
		}
	}
	return slices.Compact(all)
}

func (p *Plan) relationTrial(r relation) *team.Trial {
	key := table.Key{
		Op: table.OpSuperstep, Metric: table.MetricRankMax, Variant: p.style.Variant(),
		SizeBytes: table.Some(8 * r.Words), Msgs: table.Some(r.Puts),
	}
	crew := p.crew
	return crew.NewTrial(func(n int) ([]table.Series, error) {
		answers, err := crew.Call(request{Relation: &r, Reps: n})
		for rank, answer := range answers {
			if faults := answer[n]; faults != 0 {
				crew.Ledger.Fail(fmt.Errorf("rank %d on %s found %s missing or wrong after %d puts of %d bytes; %s",
					rank, crew.Layout.Host(rank), units.Count(faults, "word"), r.Puts, 8*r.Words, faultAdvice))
			}
		}
		return []table.Series{team.Slowest(answers, n, 0, 1)}, err
	}, key)
}

const faultAdvice = "this MPI's one-sided operations are faulty, so try the other --window"

// AddVectorUpdates adds the computing that gives BSP's flop rate.
func (p *Plan) AddVectorUpdates() {
	flops, _ := p.crew.Team.VectorUpdates(vectorPasses)
	p.trials = append(p.trials, p.crew.NewTrial(func(n int) ([]table.Series, error) {
		answers, err := p.crew.Call(request{Vector: true, Reps: n})
		return []table.Series{team.Slowest(answers, n, 0, 1)}, err
	}, team.KernelKey(table.KernelVector, mpi.VectorLength, flops)))
}
