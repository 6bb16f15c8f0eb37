// Package fakempi stands in for MPI in tests: ranks are goroutines, and the network has known times.
package fakempi

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
)

// Network is one rank's view of a peer with known one-way times, on a clock of its own. It can only ping.
type Network struct {
	mpi.World
	// OneWay is called at the start of each batch, and what it returns for each round trip. Both may draw at random.
	OneWay func(size int64) func() (seconds float64)
	Eager  int64 // the largest size that is sent without waiting for its receive
	now    int64
}

// Noisy returns times for a Network that scatter log-normally about a truth, with a spike in every hundred.
func Noisy(truth func(size int64) float64, noise float64, random *rand.Rand) func(int64) func() float64 {
	return func(size int64) func() float64 {
		return func() float64 {
			seconds := truth(size) * math.Exp(noise*random.NormFloat64())
			if random.IntN(100) == 0 {
				seconds *= 20
			}
			return seconds
		}
	}
}

// Now reads the network's clock, which only round trips advance.
func (n *Network) Now() int64 { return n.now }

// Clock says that the clock is perfect.
func (*Network) Clock() (resolution, cost time.Duration) { return 1, 0 }

// Send drops a message.
func (*Network) Send(int, []byte) error { return nil }

// Ping stamps round trips.
func (n *Network) Ping(_ int, size int64, stamps []int64) error {
	oneWay := n.OneWay(size)
	stamps[0] = n.now
	for i := range stamps[1:] {
		n.now += int64(math.Round(2e9 * oneWay()))
		stamps[i+1] = n.now
	}
	return nil
}

// Unmatched succeeds up to the eager limit.
func (n *Network) Unmatched(_ int, size int64, _ time.Duration) (time.Duration, error) {
	if size > n.Eager {
		return -1, nil
	}
	return time.Microsecond, nil
}

// Answer has nothing to do.
func (*Network) Answer(int, int64, int, int64, int) error { return nil }

// Hold has nothing to do.
func (*Network) Hold(int, int64) error { return nil }

// World is one rank of a launch. It passes messages, meets the others, and pings them through its Network.
type World struct {
	*Network
	*launch
	rank int
}

// launch is what the ranks share.
type launch struct {
	messages [][]chan []byte // by receiver and sender
	pulses   []chan int      // by receiver

	mu      sync.Mutex
	waiting int
	release chan struct{}
}

// Launch returns the worlds of so many ranks, between which a message takes a microsecond.
func Launch(size int) []*World {
	const queue = 1024
	l := &launch{release: make(chan struct{})}
	var worlds []*World
	for rank := range size {
		inbox := make([]chan []byte, size)
		for from := range inbox {
			inbox[from] = make(chan []byte, queue)
		}
		l.messages = append(l.messages, inbox)
		l.pulses = append(l.pulses, make(chan int, queue))
		network := &Network{OneWay: func(int64) func() float64 { return func() float64 { return 1e-6 } }}
		worlds = append(worlds, &World{network, l, rank})
	}
	return worlds
}

// Info says which rank this is.
func (w *World) Info() mpi.Info { return mpi.Info{Rank: w.rank, Size: len(w.messages), ABI: "fake"} }

// Send queues a message.
func (w *World) Send(to int, data []byte) error {
	w.messages[to][w.rank] <- data
	return nil
}

// Recv waits for a message.
func (w *World) Recv(from int) ([]byte, error) { return <-w.messages[w.rank][from], nil }

// Share returns rank 0's data.
func (w *World) Share(data []byte) ([]byte, error) {
	if w.rank != 0 {
		return w.Recv(0)
	}
	for _, inbox := range w.messages[1:] {
		inbox[0] <- data
	}
	return data, nil
}

// Rest waits for all ranks.
func (w *World) Rest(every time.Duration, meanwhile func() error) error {
	release := w.arrive()
	for {
		select {
		case <-release:
			return nil
		case <-time.After(every):
			if err := meanwhile(); err != nil {
				return err
			}
		}
	}
}

func (l *launch) arrive() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	release := l.release
	l.waiting++
	if l.waiting == len(l.messages) {
		close(release)
		l.waiting, l.release = 0, make(chan struct{})
	}
	return release
}

// Pulse queues a sign of life.
func (w *World) Pulse(to int) error {
	w.pulses[to] <- w.rank
	return nil
}

// TakePulse returns the sender of one that has come, or -1.
func (w *World) TakePulse() (int, error) {
	select {
	case from := <-w.pulses[w.rank]:
		return from, nil
	default:
		return -1, nil
	}
}
