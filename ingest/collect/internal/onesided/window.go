// Package onesided times BSP supersteps, and the FFT that is built of them, on a window that a team shares.
package onesided

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
)

// Style says how the window is made and used.
type Style struct {
	Get    bool  // MPI_Get, instead of MPI_Put
	Create bool  // MPI_Win_create, instead of MPI_Win_allocate
	Chunk  int64 // the longest put, in bytes
}

// Variant returns the style's name in a key.
func (s Style) Variant() string {
	call, kind := "put", "allocate"
	if s.Get {
		call = "get"
	}
	if s.Create {
		kind = "create"
	}
	return call + "/" + kind
}

// request asks for one thing.
type request struct {
	Open  int64 // words
	Close bool

	Reps     int
	Relation *relation
	Vector   bool
	FFT      int64 // its length
	Kernel   bool  // without the FFT's communication
}

// Plan gathers one team's trials, on rank 0.
type Plan struct {
	crew   *team.Crew[request]
	style  Style
	trials []*team.Trial
	words  int64 // that the window needs
}

// Run is called by every rank. For each of rank 0's process counts it has fill choose the trials, and measures them.
// It calls begin once the first window is open, so that a launch that cannot make one leaves no run behind.
func Run(l *team.Launch, counts []int, style Style, begin func(), fill func(*Plan)) error {
	join := func(t mpi.Team, procs int) team.Member[request] {
		m := &member{launch: l, style: style, team: t, procs: procs, ffts: map[int64]*parallelFFT{}}
		return m.serve
	}
	begin = sync.OnceFunc(begin)
	return team.Run(l, team.FirstRanks(counts), join, func(crew *team.Crew[request]) (bool, error) {
		plan := &Plan{crew: crew, style: style}
		fill(plan)
		answers, err := crew.Call(request{Open: max(plan.words, 1)})
		if err != nil {
			return false, err
		}
		if rank := slices.IndexFunc(answers, func(a []int64) bool { return a[0] != 0 }); rank >= 0 {
			l.Ledger.Fail(fmt.Errorf("rank %d cannot make a window of %d bytes; use smaller sizes", rank, 8*plan.words))
			return false, nil
		}
		begin()
		finished, err := l.Sweep(plan.trials)
		if err != nil {
			return false, err
		}
		_, err = crew.Call(request{Close: true})
		return finished, err
	})
}

type member struct {
	launch *team.Launch
	style  Style
	team   mpi.Team
	procs  int
	window mpi.Window
	steps  uint64
	ffts   map[int64]*parallelFFT // by length
}

func (m *member) serve(r request) ([]int64, error) {
	switch {
	case r.Open > 0:
		return m.open(r.Open), nil
	case r.Close:
		return nil, m.window.Close()
	case r.Relation != nil:
		return m.exchange(*r.Relation, r.Reps)
	case r.Vector:
		return m.updateVectors(r.Reps)
	}
	if m.ffts[r.FFT] == nil {
		m.ffts[r.FFT] = newParallelFFT(int(r.FFT), m.procs, m.team.Rank(), m.style.Chunk)
	}
	return m.transform(m.ffts[r.FFT], r.Reps, r.Kernel)
}

// open answers with 1 if the window cannot be made, so that rank 0 alone reports it.
func (m *member) open(words int64) []int64 {
	window, err := m.team.Window(int(words), !m.style.Create)
	if err == nil {
		m.window = window
		return []int64{0}
	}
	if m.team.Rank() == 0 {
		m.launch.Ledger.Fail(fmt.Errorf("cannot make a window for one-sided operations (%w); %s", err, m.advice()))
	}
	return []int64{1}
}

func (m *member) advice() string {
	switch {
	case m.launch.Comm.Info().ABI != "openmpi":
		return "try the other kind with --window"
	case len(m.launch.Layout.Hosts) > 1:
		return "between hosts over TCP, Open MPI 4 needs: mpirun --mca osc pt2pt (Open MPI 5: --mca osc ucx)"
	}
	return "try the other kind with --window, or: mpirun --mca osc pt2pt"
}

func (m *member) updateVectors(reps int) ([]int64, error) {
	answer := make([]int64, reps)
	for i := range answer {
		if err := m.team.Barrier(); err != nil {
			return nil, err
		}
		_, elapsed := m.team.VectorUpdates(vectorPasses)
		answer[i] = int64(elapsed)
	}
	return answer, nil
}

// exchange answers with each superstep's time, and then the count of faulty words. Loading and checking lie outside
// the time, and leave the caches as a program would: the source freshly written, and the destination last touched
// by its owner.
func (m *member) exchange(r relation, reps int) ([]int64, error) {
	rank := m.team.Rank()
	answer, transfers := make([]int64, reps+1), r.transfers(rank)
	for i := range reps {
		m.steps++
		r.load(m.window, rank, transfers, m.style.Get, m.steps)
		elapsed, err := m.window.Superstep(transfers, m.style.Get, true)
		if err != nil {
			return nil, err
		}
		answer[i] = int64(elapsed)
		answer[reps] += r.faults(m.window, rank, transfers, m.style.Get, m.steps)
	}
	return answer, nil
}

// The times of one transform, as they lie in an answer.
const (
	beginTime = iota
	exchangeTime
	finishTime
	wholeTime
	timesPerFFT
)

// transform answers with each transform's times, and then the bits of its error.
func (m *member) transform(f *parallelFFT, reps int, kernel bool) ([]int64, error) {
	clock := m.launch.Comm.World
	answer := make([]int64, 0, timesPerFFT*reps+1)
	for range reps {
		// The kernels start together too, since ranks on one node share its caches and its memory's bandwidth.
		if err := m.window.Fence(); err != nil {
			return nil, err
		}
		started := clock.Now()
		f.begin(m.window)
		begun := clock.Now()
		if !kernel {
			if _, err := m.window.Superstep(f.transfers, false, false); err != nil {
				return nil, err
			}
		}
		exchanged := clock.Now()
		f.finish(m.window)
		finished := clock.Now()
		answer = append(answer, begun-started, exchanged-begun, finished-exchanged, finished-started)
	}
	if kernel {
		return append(answer, 0), nil
	}
	return append(answer, int64(math.Float64bits(f.relativeError()))), nil
}
