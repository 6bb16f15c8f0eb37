package collect

import (
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// A reference program is run and timed whole. Its kernel is timed too, in loops
// of its own without a message, so that no prediction rests on the times that it is held against.

// program is one rank's part in a reference program of one size.
type program interface {
	// run returns a result that does not depend on the ranks, and serial the same without them.
	run() (float64, error)
	serial() float64
	// kernel does its piece of computing once, and reports whether this rank has any.
	kernel(variety int) bool
}

// reference describes a reference program.
type reference struct {
	name         string
	leastProcs   int
	most         int64 // problem size
	new          func(team mpi.Team, procs int, n int64) program
	kernelMetric string
	// flops lists the varieties of its kernel; nil if so many ranks cannot take the size.
	flops func(procs int, n int64) []int64
}

type programRequest struct {
	N       int64
	Reps    int
	Variety int // of the kernel, or wholeProgram
}

const wholeProgram = -1

func (ref *reference) prepare(sizes ...int64) func(*Options) error {
	return func(o *Options) error {
		if o.ProblemSizes == nil {
			o.ProblemSizes = sizes
		}
		if slices.Min(o.ProblemSizes) < 2 || slices.Max(o.ProblemSizes) > ref.most {
			return usagef("%s takes --problem-sizes from 2 to %d", ref.name, ref.most)
		}
		o.prepareReps(0.01, 400, programBudget)
		return nil
	}
}

func (ref *reference) collect(s *session) error {
	counts := s.processCounts(ref.leastProcs)
	if s.rank == 0 {
		if n := slices.Min(s.ProblemSizes); len(counts) > 0 && ref.flops(counts[0], n) == nil {
			s.fail(usagef("%s of size %d cannot use %d ranks; raise --problem-sizes, or lower --procs", ref.name, n, counts[0]))
		}
		s.begin("process count", len(counts), s.repSettings(map[string]any{"procs": counts, "problem_sizes": s.ProblemSizes, "kernels_only": s.KernelsOnly}))
	}
	return inTeams(s, firstRanks(counts), func(team mpi.Team, procs int) member[programRequest] { return ref.join(s, team, procs) },
		func(c *crew[programRequest]) (bool, error) {
			var trials []*trial
			for _, n := range s.ProblemSizes {
				if !s.KernelsOnly {
					trials = append(trials, ref.programTrial(c, n))
				}
				for variety, flops := range ref.flops(c.procs, n) {
					trials = append(trials, ref.kernelTrial(c, n, variety, flops))
				}
			}
			return c.sweep(trials)
		})
}

// join answers with each repetition's nanoseconds, 0 for a kernel that the rank does not have, and then the bits of the result's error.
func (ref *reference) join(s *session, team mpi.Team, procs int) member[programRequest] {
	programs, expected := map[int64]program{}, map[int64]float64{}
	return func(r programRequest) (answer []int64, err error) {
		if programs[r.N] == nil {
			programs[r.N] = ref.new(team, procs, r.N)
		}
		p, worst := programs[r.N], 0.0
		if _, known := expected[r.N]; !known && r.Variety == wholeProgram && s.rank == 0 {
			expected[r.N] = p.serial()
		}
		for i := 0; i < r.Reps && err == nil; i++ {
			if resets, ok := p.(interface{ reset() }); ok && r.Variety == wholeProgram {
				resets.reset()
			}
			if err = team.Barrier(); err != nil {
				break
			}
			start, result, busy := s.world.Now(), 0.0, true
			if r.Variety == wholeProgram {
				result, err = p.run()
			} else {
				busy = p.kernel(r.Variety)
			}
			if answer = append(answer, s.world.Now()-start); !busy {
				answer[i] = 0
			}
			if want := expected[r.N]; want != 0 && r.Variety == wholeProgram {
				worst = max(worst, math.Abs(result/want-1))
			}
		}
		return append(answer, int64(math.Float64bits(worst))), err
	}
}

func (ref *reference) programTrial(c *crew[programRequest], size int64) *trial {
	return c.newTrial(func(n int) ([]table.Series, error) {
		answers, err := c.call(programRequest{size, n, wholeProgram})
		if err != nil {
			return nil, err
		}
		e := math.Float64frombits(uint64(answers[0][n]))
		if !(e <= resultError) {
			c.fail(fmt.Errorf("%s of size %d on %d ranks is off its serial result by %.1g; this MPI or a node is faulty", ref.name, size, c.procs, e))
			return nil, nil
		}
		c.noting(func(p *provenance.Record) { p.ResultError = max(p.ResultError, e) })
		return []table.Series{slowest(answers, n, 0, 1)}, nil
	}, table.Key{Op: ref.name, Metric: table.MetricRankMax, ProblemSize: table.Some(size)})
}

func (ref *reference) kernelTrial(c *crew[programRequest], size int64, variety int, flops int64) *trial {
	key, turn := kernelKey(ref.name, size, flops), 0
	key.Metric = ref.kernelMetric
	return c.newTrial(func(n int) ([]table.Series, error) {
		answers, err := c.call(programRequest{size, n, variety})
		times := slowest(answers, n, 0, 1)
		// Where ranks do not wait for one another, each repetition gives one rank's own time, by turns.
		busy := slices.DeleteFunc(answers, func(a []int64) bool { return a[0] == 0 })
		for i := 0; key.Metric == table.MetricRankTime && i < n && len(busy) > 0; i, turn = i+1, turn+1 {
			times.Times[i] = float64(busy[turn%len(busy)][i]) / 1e9
		}
		return []table.Series{times}, err
	}, key)
}
