package collect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// A rank that is stopped or cut off leaves its partners blocked in MPI for good, and MPI reports nothing.
//
// So between batches, and while they rest, ranks send rank 0 a pulse, but only once a round has lasted a third
// of the stall limit: a healthy run has no such traffic. Rank 0 answers each, and names the ranks that fall
// silent. A timer on every rank notices when that rank is itself blocked.

// halt is why a run ends while MPI may be blocked.
type halt struct {
	code  string
	why   string
	hosts []string // that gave no sign of life
}

func (h *halt) Error() string { return h.why }

// watch is what a rank's timer knows of its work.
type watch struct {
	mu    sync.Mutex
	limit time.Duration
	last  time.Time // the last sign that the others are there
	grace time.Duration

	work   string
	ranks  []int // that the work waits for
	places []place
	order  *order
}

func (w *watch) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *watch) begin(limit time.Duration) {
	w.limit, w.last, w.work = limit, time.Now(), "the start of MPI"
}

func (w *watch) beat()                { w.with(func() { w.last, w.grace = time.Now(), 0 }) }
func (w *watch) pause()               { w.with(func() { w.last, w.grace = time.Now(), w.limit }) }
func (w *watch) hosts(places []place) { w.with(func() { w.places = places }) }
func (w *watch) round(o *order)       { w.with(func() { w.order = o }) }

func (w *watch) doing(work string, ranks ...int) { w.with(func() { w.work, w.ranks = work, ranks }) }

// overdue returns why this rank should give up, if it should. The others wait longer than rank 0, which has the samples to save.
func (w *watch) overdue() (h *halt) {
	w.with(func() {
		limit := w.limit + w.grace
		if !Speaks() {
			limit += w.limit/2 + time.Second
		}
		if time.Since(w.last) > limit {
			h = w.stalled(w.work, w.ranks)
		}
	})
	return h
}

func (w *watch) stalled(what string, ranks []int) *halt {
	h := &halt{code: provenance.Stalled, why: fmt.Sprintf("%s stalled for %v", what, w.limit)}
	for _, rank := range ranks {
		if rank < len(w.places) && !slices.Contains(h.hosts, w.places[rank].Host) {
			h.hosts = append(h.hosts, w.places[rank].Host)
		}
	}
	return h
}

// silence names the ranks from which rank 0 has not heard, by their pairs if they have any.
func (w *watch) silence(ranks []int) (h *halt) {
	w.with(func() {
		var names, ends []string
		for i := 0; w.order != nil && i < len(w.order.Pairs); i++ {
			if p := w.order.Pairs[i]; slices.Contains(ranks, p.A) || slices.Contains(ranks, p.B) {
				names = append(names, w.order.Names[i])
			}
		}
		for _, rank := range ranks {
			ends = append(ends, table.End{Host: w.places[rank].Host, Rank: table.Some(rank)}.String())
		}
		if h = w.stalled("the run", ranks); names != nil {
			h = w.stalled("the pair "+text.Few(names), ranks)
		}
		h.why += ", with no sign of life from " + text.Few(ends)
	})
	return h
}

// watched is MPI with a pulse between its blocking calls.
type watched struct {
	mpi.World
	*watch
	rank        int
	met, pulsed time.Time   // when all ranks last met; when this one last sent or took pulses
	heard       []time.Time // by rank
}

func (w *watch) over(world mpi.World) *watched {
	w.beat()
	return &watched{World: world, watch: w, rank: world.Info().Rank, met: time.Now(), heard: make([]time.Time, world.Info().Size)}
}

func (w *watched) Send(to int, data []byte) error {
	if err := w.pulse(); err != nil {
		return err
	}
	return w.World.Send(to, data)
}

func (w *watched) Recv(from int) ([]byte, error) {
	data, err := w.World.Recv(from)
	if err != nil {
		return nil, err
	}
	return data, w.pulse()
}

func (w *watched) pulse() error {
	w.beat()
	return w.exchange(true)
}

func (w *watched) exchange(answering bool) error {
	every := w.limit / 3
	if w.rank == 0 {
		every /= 8
	}
	if answering && (time.Since(w.met) < w.limit/3 || time.Since(w.pulsed) < every) {
		return nil
	}
	if w.pulsed = time.Now(); w.rank != 0 && answering {
		if err := w.Pulse(0); err != nil {
			return err
		}
	}
	for {
		from, err := w.TakePulse()
		if err != nil || from < 0 {
			return err
		}
		if w.heard[from] = time.Now(); w.rank == 0 && answering {
			if err := w.Pulse(from); err != nil {
				return err
			}
		}
	}
}

// rest waits for all ranks. It does so twice: a rank that stops within one barrier lets some through, who would then block and seem as dead.
func (w *watched) rest() error {
	start := time.Now()
	w.doing("the wait for rank 0")
	w.pause()
	meanwhile := func() error {
		if err := w.exchange(true); err != nil || w.rank != 0 {
			if time.Since(w.heard[0]) < w.limit/12 {
				w.pause()
			}
			return err
		}
		w.beat()
		var silent []int
		for rank := 1; rank < len(w.heard) && min(time.Since(w.met), 3*time.Since(start)) > w.limit; rank++ {
			if time.Since(w.heard[rank]) > w.limit {
				silent = append(silent, rank)
			}
		}
		if silent != nil {
			return w.silence(silent)
		}
		return nil
	}
	for range 2 {
		if err := w.Rest(w.limit/24, meanwhile); err != nil {
			return err
		}
	}
	w.met = time.Now()
	w.doing("the exchange between rounds")
	w.beat()
	return nil
}

// part is the last meeting. It takes the pulses still on their way, which some libraries would complain of.
func (w *watched) part() error {
	if err := w.rest(); err != nil {
		return err
	}
	return w.exchange(false)
}

// await returns the run's result, or a halt if that will not come.
func (s *session) await(ctx context.Context, result <-chan error) error {
	tick := time.NewTicker(max(s.StallLimit/8, time.Millisecond))
	defer tick.Stop()
	for {
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return &halt{code: provenance.Signal, why: "it was told to stop"}
		case <-tick.C:
			if h := s.watch.overdue(); h != nil {
				return h
			}
			if Speaks() {
				s.sink.Alive()
			}
		}
	}
}

// abandon ends the run from outside the thread that runs it, which never gets the sink back.
func (s *session) abandon(h *halt) error {
	if !Speaks() {
		if h.code == provenance.Signal {
			time.Sleep(3 * time.Second) // the launcher ends rank 0 as soon as another rank exits
		}
		return fmt.Errorf("rank %d gives up: %w", mpi.Launched().Rank, h)
	}
	for wait := time.Now().Add(s.StallLimit); !s.mu.TryLock(); time.Sleep(time.Millisecond) {
		if time.Now().After(wait) {
			return fmt.Errorf("writing the run stalled for %v; check its file system", s.StallLimit)
		}
	}
	if !s.begun {
		return fmt.Errorf("nothing was measured: %w; check that a plain MPI program runs on these hosts", h)
	} else if s.report.Done {
		return nil
	}
	last := s.report
	last.Done, last.StopCode, last.Stopped, last.Stalled = true, h.code, h.why, h.hosts
	record, err := json.Marshal(s.provenance)
	if err == nil {
		last.Provenance = record
	}
	return errors.Join(err, s.sink.Progress(last))
}
