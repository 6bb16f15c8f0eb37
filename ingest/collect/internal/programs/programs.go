// Package programs has the reference programs that predictions are held against.
//
// A program is run and timed whole. Its kernel is timed too, in loops of its own without
// a message, so that no prediction rests on the times that it is held against.
package programs

import (
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/verify"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// Program describes a reference program.
type Program struct {
	Name        string
	LeastProcs  int
	LargestSize int64

	start        func(t mpi.Team, procs int, size int64) (part, error)
	kernelMetric string
	// flops lists the varieties of its kernel; nil if so many ranks cannot take the size.
	flops func(procs int, size int64) []int64
}

// Takes reports whether so many ranks can work on a problem of that size.
func (p *Program) Takes(procs int, size int64) bool { return p.flops(procs, size) != nil }

// part is one rank's part in a program of one size.
type part interface {
	// reset prepares for a run, outside its time.
	reset()
	// run returns a result that does not depend on the ranks, and serial the same without them.
	run() (float64, error)
	serial() float64
	// kernel does its piece of computing once, and reports whether this rank has any.
	kernel(variety int) bool
}

type request struct {
	Size    int64
	Reps    int
	Variety int // of the kernel, or wholeProgram
}

const wholeProgram = -1

// Run is called by every rank. It times the program and its kernels at each size, on each of rank 0's process counts.
func (p *Program) Run(l *team.Launch, counts []int, sizes []int64, kernelsOnly bool) error {
	join := func(t mpi.Team, procs int) team.Member[request] {
		m := &member{
			program: p, now: l.Comm.Now, team: t, procs: procs,
			parts: map[int64]part{}, expected: map[int64]float64{},
		}
		return m.serve
	}
	return team.Run(l, team.FirstRanks(counts), join, func(crew *team.Crew[request]) (bool, error) {
		var trials []*team.Trial
		for _, size := range sizes {
			if !kernelsOnly {
				trials = append(trials, p.programTrial(crew, size))
			}
			for variety, flops := range p.flops(crew.Procs(), size) {
				trials = append(trials, p.kernelTrial(crew, size, variety, flops))
			}
		}
		return l.Sweep(trials)
	})
}

func (p *Program) programTrial(crew *team.Crew[request], size int64) *team.Trial {
	return crew.NewTrial(func(n int) ([]table.Series, error) {
		answers, err := crew.Call(request{Size: size, Reps: n, Variety: wholeProgram})
		if err != nil {
			return nil, err
		}
		off := math.Float64frombits(uint64(answers[0][n]))
		if !verify.IsRounding(off) {
			crew.Ledger.Fail(fmt.Errorf("%s of size %d on %d ranks is off its serial result by %.1g; "+
				"this MPI or a node is faulty", p.Name, size, crew.Procs(), off))
			return nil, nil
		}
		crew.Ledger.UpdateProvenance(func(r *provenance.Record) { r.ResultError = max(r.ResultError, off) })
		return []table.Series{team.Slowest(answers, n, 0, 1)}, nil
	}, table.Key{Op: p.Name, Metric: table.MetricRankMax, ProblemSize: table.Some(size)})
}

func (p *Program) kernelTrial(crew *team.Crew[request], size int64, variety int, flops int64) *team.Trial {
	key := team.KernelKey(p.Name, size, flops)
	key.Metric = p.kernelMetric
	turn := 0
	return crew.NewTrial(func(n int) ([]table.Series, error) {
		answers, err := crew.Call(request{Size: size, Reps: n, Variety: variety})
		series := team.Slowest(answers, n, 0, 1)
		busy := slices.DeleteFunc(answers, func(a []int64) bool { return a[0] == 0 })
		if key.Metric == table.MetricRankTime && len(busy) > 0 {
			// Where ranks do not wait for one another, each repetition gives one rank's own time, by turns.
			for i := range n {
				series.Times[i] = float64(busy[turn%len(busy)][i]) / 1e9
				turn++
			}
		}
		return []table.Series{series}, err
	}, key)
}

// member is one rank's part in a team.
type member struct {
	program  *Program
	now      func() int64
	team     mpi.Team
	procs    int
	parts    map[int64]part    // by size
	expected map[int64]float64 // the serial results, on rank 0
}

func (m *member) serve(r request) ([]int64, error) {
	if m.parts[r.Size] == nil {
		p, err := m.program.start(m.team, m.procs, r.Size)
		if err != nil {
			return nil, err
		}
		m.parts[r.Size] = p
	}
	if r.Variety == wholeProgram {
		return m.timeRuns(r)
	}
	return m.timeKernels(r)
}

// timeRuns answers with each run's nanoseconds, and then the bits of the worst result's error.
func (m *member) timeRuns(r request) ([]int64, error) {
	p := m.parts[r.Size]
	if _, known := m.expected[r.Size]; !known && m.team.Rank() == 0 {
		m.expected[r.Size] = p.serial()
	}
	answer, worst := make([]int64, r.Reps), 0.0
	for i := range answer {
		p.reset()
		if err := m.team.Barrier(); err != nil {
			return nil, err
		}
		start := m.now()
		result, err := p.run()
		if err != nil {
			return nil, err
		}
		answer[i] = m.now() - start
		if want := m.expected[r.Size]; want != 0 {
			worst = max(worst, math.Abs(result/want-1))
		}
	}
	return append(answer, int64(math.Float64bits(worst))), nil
}

// timeKernels answers with each repetition's nanoseconds, which are 0 on a rank that has no kernel.
func (m *member) timeKernels(r request) ([]int64, error) {
	p, answer := m.parts[r.Size], make([]int64, r.Reps)
	for i := range answer {
		if err := m.team.Barrier(); err != nil {
			return nil, err
		}
		start := m.now()
		busy := p.kernel(r.Variety)
		if busy {
			answer[i] = m.now() - start
		}
	}
	return answer, nil
}
