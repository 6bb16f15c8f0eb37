package programs

import (
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/table"
)

// Farm has rank 0 deal tasks of n doubles out to whichever worker is free.
// models/predict/programs/farm.pf describes it.
var Farm = &Program{
	Name: "farm", LeastProcs: 2, LargestSize: 1 << 24, kernelMetric: table.MetricRankTime,
	start: func(team mpi.Team, procs int, n int64) (part, error) {
		f := &farm{team: team, procs: procs, tasks: max(24, 4*(procs-1))}
		var err error
		for _, buffer := range []*[]float64{&f.task, &f.result} {
			*buffer, err = team.Floats(int(n))
			if err != nil {
				return nil, err
			}
		}
		for i := range f.task {
			f.task[i] = float64(i%100) / 101
		}
		return f, nil
	},
	flops: func(_ int, n int64) []int64 { return []int64{64 * n, 128 * n, 192 * n} },
}

// A task's first word is its number, and a result's the worker's rank.
type farm struct {
	team         mpi.Team
	procs, tasks int
	task, result []float64
}

func (*farm) reset() {}

// work evaluates a polynomial at each of a task's values, of a degree that differs from task to task.
func (f *farm) work(number int) {
	degree := 32 * (1 + number%3)
	for i := 1; i < len(f.task); i++ {
		x, y := f.task[i], float64(number)
		for range degree {
			y = y*x + 0.5
		}
		f.result[i] = y
	}
}

func (f *farm) kernel(variety int) bool {
	if f.team.Rank() > 0 {
		f.work(variety)
	}
	return f.team.Rank() > 0
}

func (f *farm) serial() (sum float64) {
	for number := 1; number <= f.tasks; number++ {
		f.work(number)
		sum += f.result[len(f.result)-1] * float64(number)
	}
	return sum
}

func (f *farm) run() (sum float64, err error) {
	if f.team.Rank() > 0 {
		return 0, f.serve()
	}
	given, dealt := make([]int, f.procs), 0
	deal := func(worker int) error {
		dealt++
		given[worker], f.task[0] = dealt, float64(dealt)
		if dealt > f.tasks {
			return f.team.SendFloats(worker, nil)
		}
		return f.team.SendFloats(worker, f.task)
	}
	for worker := 1; worker < f.procs; worker++ {
		if err := deal(worker); err != nil {
			return 0, err
		}
	}
	for range f.tasks {
		if err := f.team.RecvFloats(mpi.AnySource, f.result); err != nil {
			return 0, err
		}
		worker := min(max(int(f.result[0]), 1), f.procs-1)
		sum += f.result[len(f.result)-1] * float64(given[worker])
		if err := deal(worker); err != nil {
			return 0, err
		}
	}
	return sum, nil
}

func (f *farm) serve() error {
	for {
		f.task[0] = 0 // an empty message leaves it so
		if err := f.team.RecvFloats(0, f.task); err != nil {
			return err
		}
		if f.task[0] == 0 {
			return nil
		}
		f.work(int(f.task[0]))
		f.result[0] = float64(f.team.Rank())
		if err := f.team.SendFloats(0, f.result); err != nil {
			return err
		}
	}
}
