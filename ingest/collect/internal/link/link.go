// Package link lets the leading rank of a pair direct the other, batch by batch.
package link

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"github.com/pongfit/pongfit/internal/mpi"
)

// Link is the leading rank's end of a pair. The peer is in [Obey].
type Link struct {
	World    mpi.World
	Peer     int
	Random   *rand.Rand
	Epoch    int64 // Unix nanoseconds at the zero of World.Now
	Deadline int64 // by World.Now
}

// Expired reports whether the pair's time is up.
func (l *Link) Expired() bool { return l.World.Now() >= l.Deadline }

// command tells the peer which loop to enter, with the arguments of [mpi.Pairs.Answer]. A stream's burst is its window.
type command struct {
	Kind, Size, Burst, Reply, N int64
	Sends, Receives             bool
}

const (
	dismiss = iota
	answer
	hold
	stream
)

// Stream passes n windows of a flow with the peer, and returns the time before the first and after each.
func (l *Link) Stream(f mpi.Flow, n int) ([]int64, error) {
	c := command{Kind: stream, Size: f.Size, Burst: int64(f.Window), N: int64(n), Sends: f.Receives, Receives: f.Sends}
	if err := l.send(c); err != nil {
		return nil, err
	}
	f.Peer = l.Peer
	return l.World.Stream(f, make([]int64, n+1))
}

// PeerAnswers has the peer receive a burst of messages of a size and then send one of reply bytes, n times.
func (l *Link) PeerAnswers(size int64, burst int, reply int64, n int) error {
	return l.send(command{Kind: answer, Size: size, Burst: int64(burst), Reply: reply, N: int64(n)})
}

// PeerHolds has the peer keep back its receive of one message.
func (l *Link) PeerHolds(size int64) error { return l.send(command{Kind: hold, Size: size}) }

// Dismiss has the peer return from Obey.
func (l *Link) Dismiss() error { return l.send(command{Kind: dismiss}) }

func (l *Link) send(c command) error {
	data, err := binary.Append(nil, binary.LittleEndian, c)
	if err != nil {
		return err
	}
	return l.World.Send(l.Peer, data)
}

// Obey is the other rank's part in a pair, until its leader dismisses it.
func Obey(world mpi.World, leader int) error {
	for {
		data, err := world.Recv(leader)
		if err != nil {
			return err
		}
		var c command
		if _, err := binary.Decode(data, binary.LittleEndian, &c); err != nil {
			return err
		}
		switch c.Kind {
		case dismiss:
			return nil
		case answer:
			err = world.Answer(leader, c.Size, int(c.Burst), c.Reply, int(c.N))
		case hold:
			err = world.Hold(leader, c.Size)
		case stream:
			f := mpi.Flow{Peer: leader, Size: c.Size, Window: int(c.Burst), Sends: c.Sends, Receives: c.Receives}
			_, err = world.Stream(f, make([]int64, c.N+1))
		}
		if err != nil && !errors.Is(err, mpi.ErrDamaged) { // the leader knows of that too
			return err
		}
	}
}
