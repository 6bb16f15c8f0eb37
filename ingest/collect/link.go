package collect

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/pongfit/pongfit/internal/mpi"
)

// link is the leading rank's end of a pair.
type link struct {
	world    mpi.World
	peer     int
	random   *rand.Rand
	epoch    int64
	deadline int64
}

func (l *link) expired() bool { return l.world.Now() >= l.deadline }

// command tells the other rank of a pair which loop to enter, with the arguments of [mpi.Pairs.Answer].
type command struct{ kind, size, burst, reply, n int64 }

const (
	dismiss = iota
	answer
	hold
)

func (l *link) tell(c command) error {
	var data []byte
	for _, v := range []int64{c.kind, c.size, c.burst, c.reply, c.n} {
		data = binary.LittleEndian.AppendUint64(data, uint64(v))
	}
	return l.world.Send(l.peer, data)
}

func obey(world mpi.World, leader int) error {
	for {
		data, err := world.Recv(leader)
		if err != nil {
			return err
		}
		word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(data[8*i:])) }
		switch c := (command{word(0), word(1), word(2), word(3), word(4)}); c.kind {
		case dismiss:
			return nil
		case answer:
			err = world.Answer(leader, c.size, int(c.burst), c.reply, int(c.n))
		case hold:
			err = world.Hold(leader, c.size)
		}
		if err != nil {
			return err
		}
	}
}
