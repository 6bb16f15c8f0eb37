package collect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// The BSP collector times h-relations closed by a fence, on the slowest rank, and the computing that a prediction needs beside them.

const (
	vectorPasses = 64
	wordSteps    = 16 // values of h with a put per word
)

func prepareBSP(o *Options) error {
	if o.Sizes == nil {
		o.Sizes, _, _ = units.ParseSizes("16:4MiB")
	}
	if o.ProblemSizes == nil {
		o.ProblemSizes, _, _ = units.ParseSizes("1K:1M")
	}
	if o.MaxWords = cmp.Or(o.MaxWords, 256); o.MaxWords < 0 || o.MaxWords > 1<<20 {
		return usagef("--max-words must be from 1 to %d", 1<<20)
	}
	return prepareWindow(o)
}

func runBSP(s *session) error {
	counts := s.processCounts(2)
	start := func() {
		s.begin("process count", len(counts), s.repSettings(map[string]any{
			"procs": counts, "sizes_bytes": s.Sizes, "max_words": s.MaxWords, "chunk_bytes": s.Chunk, "variant": s.windowVariant(), "problem_sizes": s.ProblemSizes,
		}))
	}
	return inTeams(s, firstRanks(counts), s.joinWindow, func(c *crew[windowRequest]) (bool, error) {
		trials, words := fftTrials(c, true)
		for _, r := range relations(c.procs, &s.Options) {
			trials, words = append(trials, relationTrial(c, r)), max(words, r.window())
		}
		flops, _ := c.team.VectorUpdates(vectorPasses)
		trials = append(trials, c.newTrial(func(n int) ([]table.Series, error) {
			answers, err := c.call(windowRequest{Vector: true, Reps: n})
			return []table.Series{slowest(answers, n, 0, 1)}, err
		}, kernelKey(table.KernelVector, mpi.VectorLength, flops)))
		return withWindow(c, words, start, trials)
	})
}

func kernelKey(name string, problemSize, flops int64) table.Key {
	return table.Key{Op: table.OpKernel, Metric: table.MetricRankMax, Variant: name, ProblemSize: table.Some(problemSize), Flops: table.Some(flops)}
}

// relations lists the empty superstep, a put per word for h from p up, and blocks of each size.
func relations(procs int, o *Options) []relation {
	all := []relation{{Procs: procs}}
	lo, hi := int64(procs), int64(max(o.MaxWords, 2*procs))
	for i := range int64(wordSteps) {
		all = append(all, relation{procs, lo + (hi-lo)*i/(wordSteps-1), 1})
	}
	for _, size := range slices.Sorted(slices.Values(o.Sizes)) {
		if size > 0 {
			all = append(all, blockRelation(procs, size, o.Chunk))
		}
	}
	return slices.Compact(all)
}

func relationTrial(c *crew[windowRequest], r relation) *trial {
	return c.newTrial(func(n int) ([]table.Series, error) {
		answers, err := c.call(windowRequest{Relation: &r, Reps: n})
		for rank, a := range answers {
			if a[n] != 0 {
				c.fail(fmt.Errorf("rank %d on %s found %s missing or wrong after %d puts of %d bytes; this MPI's one-sided operations are faulty, so try the other --window",
					rank, c.layout.places[rank].Host, units.Count(a[n], "word"), r.Puts, 8*r.Words))
			}
		}
		return []table.Series{slowest(answers, n, 0, 1)}, err
	}, table.Key{Op: table.OpSuperstep, Metric: table.MetricRankMax, Variant: c.windowVariant(), SizeBytes: table.Some(8 * r.Words), Msgs: table.Some(r.Puts)})
}
