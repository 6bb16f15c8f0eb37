package collect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/mpi"
)

// The BSP and FFT collectors both work on a window, so one kind of member serves both.

// windowRequest asks for one thing.
type windowRequest struct {
	Open  int64 // words
	Close bool

	Reps     int
	Relation *relation
	Vector   bool
	FFT      int64 // its length
	Kernel   bool  // without the FFT's communication
}

type windowMember struct {
	*session
	team   mpi.Team
	procs  int
	window mpi.Window
	steps  uint64
	ffts   map[int64]*parallelFFT
}

func (s *session) joinWindow(team mpi.Team, procs int) member[windowRequest] {
	m := &windowMember{session: s, team: team, procs: procs, ffts: map[int64]*parallelFFT{}}
	return m.serve
}

func (m *windowMember) serve(r windowRequest) (answer []int64, err error) {
	switch {
	case r.Open > 0:
		// A failure is an answer, so that rank 0 alone reports it.
		if m.window, err = m.team.Window(int(r.Open), !m.CreateWindow); err != nil {
			if m.rank == 0 {
				m.fail(m.explain(err))
			}
			return []int64{1}, nil
		}
		return []int64{0}, nil
	case r.Close:
		return nil, m.window.Close()
	case r.Relation != nil:
		return m.exchange(*r.Relation, r.Reps)
	case r.Vector:
		for i := 0; i < r.Reps && err == nil; i++ {
			err = m.team.Barrier()
			_, elapsed := m.team.VectorUpdates(vectorPasses)
			answer = append(answer, int64(elapsed))
		}
		return answer, err
	}
	if m.ffts[r.FFT] == nil {
		m.ffts[r.FFT] = newParallelFFT(int(r.FFT), m.procs, m.rank, m.Chunk)
	}
	return m.transform(m.ffts[r.FFT], r.Reps, r.Kernel)
}

func (m *windowMember) explain(err error) error {
	advice := "try the other kind with --window"
	if m.world.Info().ABI == "openmpi" && len(m.layout.hosts) > 1 {
		advice = "between hosts over TCP, Open MPI 4 needs: mpirun --mca osc pt2pt (Open MPI 5: --mca osc ucx)"
	} else if m.world.Info().ABI == "openmpi" {
		advice += ", or: mpirun --mca osc pt2pt"
	}
	return fmt.Errorf("cannot make a window for one-sided operations (%w); %s", err, advice)
}

// exchange answers with each superstep's time, and then the count of faulty words. Loading and checking lie outside the
// time, and leave the caches as a program would: the source freshly written, and the destination last touched by its owner.
func (m *windowMember) exchange(r relation, reps int) ([]int64, error) {
	answer, transfers := make([]int64, reps+1), r.transfers(m.rank)
	for i := range reps {
		m.steps++
		r.load(m.window, m.rank, transfers, m.Get, m.steps)
		elapsed, err := m.window.Superstep(transfers, m.Get, true)
		if err != nil {
			return nil, err
		}
		answer[i] = int64(elapsed)
		answer[reps] += r.faults(m.window, m.rank, transfers, m.Get, m.steps)
	}
	return answer, nil
}

// transform answers with the times of each transform's three phases and their sum, and then the bits of its error.
func (m *windowMember) transform(f *parallelFFT, reps int, kernel bool) ([]int64, error) {
	answer := make([]int64, 0, 4*reps+1)
	for range reps {
		// The kernels start together too, since ranks that share a node also share its caches and its memory's bandwidth.
		if err := m.window.Fence(); err != nil {
			return nil, err
		}
		t0 := m.world.Now()
		f.begin(m.window)
		t1 := m.world.Now()
		if !kernel {
			if _, err := m.window.Superstep(f.transfers, false, false); err != nil {
				return nil, err
			}
		}
		t2 := m.world.Now()
		f.finish(m.window)
		t3 := m.world.Now()
		answer = append(answer, t1-t0, t2-t1, t3-t2, t3-t0)
	}
	if kernel {
		return append(answer, 0), nil
	}
	return append(answer, int64(math.Float64bits(f.relativeError()))), nil
}

// withWindow has rank 0 open a window, start the run if this is its first, and sweep the trials.
func withWindow(c *crew[windowRequest], words int64, start func(), trials []*trial) (finished bool, err error) {
	answers, err := c.call(windowRequest{Open: max(words, 1)})
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(answers, func(a []int64) bool { return a[0] != 0 }); i >= 0 {
		c.fail(fmt.Errorf("rank %d cannot make a window of %d bytes; use smaller sizes", i, 8*words))
		return false, nil
	}
	if !c.begun {
		start()
	}
	if finished, err = c.sweep(trials); err != nil {
		return false, err
	}
	_, err = c.call(windowRequest{Close: true})
	return finished, err
}

// prepareWindow fills in and checks the options that both collectors have.
func prepareWindow(o *Options) error {
	o.Chunk = cmp.Or(o.Chunk, defaultChunk)
	if o.Chunk < 16 || o.Chunk%16 != 0 || o.Chunk > mpi.MaxMessage {
		return usagef("--chunk must be a multiple of 16 bytes, up to 1 GiB")
	}
	for _, n := range o.ProblemSizes {
		if n < 4 || n > longestFFT || n&(n-1) != 0 {
			return usagef("the FFT cannot take the length %d; --problem-sizes must be powers of two from 4 to %d", n, longestFFT)
		}
	}
	o.prepareReps(0.01, 400, programBudget)
	return nil
}

func (o *Options) windowVariant() string {
	call, kind := "put", "allocate"
	if o.Get {
		call = "get"
	}
	if o.CreateWindow {
		kind = "create"
	}
	return call + "/" + kind
}
