package watch

import (
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
)

// World is MPI with heartbeats between its blocking calls. Ranks send them only once a round has lasted a third
// of the stall limit, so normal measurements are not disturbed. Rank 0 answers each.
type World struct {
	mpi.World
	Dog *Dog

	isRoot    bool
	met       time.Time   // when all ranks last met
	exchanged time.Time   // when this one last sent or took heartbeats
	heard     []time.Time // by rank
}

// Over returns the world of a rank that has started MPI.
func (d *Dog) Over(world mpi.World) *World {
	d.Reset()
	info := world.Info()
	return &World{World: world, Dog: d, isRoot: info.Rank == 0, met: time.Now(), heard: make([]time.Time, info.Size)}
}

// Send is MPI's, after a heartbeat.
func (w *World) Send(to int, data []byte) error {
	if err := w.Heartbeat(); err != nil {
		return err
	}
	return w.World.Send(to, data)
}

// Recv is MPI's, before a heartbeat.
func (w *World) Recv(from int) ([]byte, error) {
	data, err := w.World.Recv(from)
	if err != nil {
		return nil, err
	}
	return data, w.Heartbeat()
}

// Heartbeat notes that this rank is getting on, and tells rank 0 if that is due.
func (w *World) Heartbeat() error {
	w.Dog.Reset()
	return w.exchangeIfDue()
}

func (w *World) exchangeIfDue() error {
	every := w.Dog.limit / 3
	if w.isRoot {
		every /= 8
	}
	if time.Since(w.met) < w.Dog.limit/3 || time.Since(w.exchanged) < every {
		return nil
	}
	w.exchanged = time.Now()
	if w.isRoot {
		return w.takeHeartbeats(w.Pulse)
	}
	if err := w.Pulse(0); err != nil {
		return err
	}
	return w.takeHeartbeats(noAnswer)
}

func noAnswer(int) error { return nil }

// takeHeartbeats receives those that have come, and calls answer with each sender.
func (w *World) takeHeartbeats(answer func(rank int) error) error {
	for {
		from, err := w.TakePulse()
		if err != nil || from < 0 {
			return err
		}
		w.heard[from] = time.Now()
		if err := answer(from); err != nil {
			return err
		}
	}
}

// Meet waits for all ranks, asleep. On rank 0 it returns a [Halt] if some have fallen silent.
func (w *World) Meet() error {
	start := time.Now()
	w.Dog.Doing("the wait for rank 0")
	w.Dog.AllowDouble()
	// A rank that stops within one barrier lets some through, who would then block and seem as dead. So there are two.
	for range 2 {
		if err := w.Rest(w.Dog.limit/24, func() error { return w.whileWaiting(start) }); err != nil {
			return err
		}
	}
	w.met = time.Now()
	w.Dog.Doing("the exchange between rounds")
	w.Dog.Reset()
	return nil
}

func (w *World) whileWaiting(since time.Time) error {
	if err := w.exchangeIfDue(); err != nil {
		return err
	}
	limit := w.Dog.limit
	if !w.isRoot {
		if time.Since(w.heard[0]) < limit/12 {
			w.Dog.AllowDouble()
		}
		return nil
	}
	w.Dog.Reset()
	// Nobody is silent before rank 0 has listened for long enough to hear a heartbeat of each.
	if time.Since(w.met) <= limit || time.Since(since) <= limit/3 {
		return nil
	}
	var silent []int
	for rank := 1; rank < len(w.heard); rank++ {
		if time.Since(w.heard[rank]) > limit {
			silent = append(silent, rank)
		}
	}
	if silent != nil {
		return w.Dog.silence(silent)
	}
	return nil
}

// Leave is the last meeting. It takes the heartbeats still on their way, which some libraries would complain of.
func (w *World) Leave() error {
	if err := w.Meet(); err != nil {
		return err
	}
	return w.takeHeartbeats(noAnswer)
}
