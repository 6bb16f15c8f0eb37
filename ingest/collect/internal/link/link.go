// Package link lets the leading rank of a pair direct the other, batch by batch.
package link

import (
	"encoding/binary"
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

// command tells the peer which loop to enter, with the arguments of [mpi.Pairs.Answer].
type command struct{ Kind, Size, Burst, Reply, N int64 }

const (
	dismiss = iota
	answer
	hold
)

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
		}
		if err != nil {
			return err
		}
	}
}
