// Package rounds is the protocol of the collectors that measure pairs.
//
// Rank 0 announces a round; in each pair the leading rank directs the other, batch by batch;
// all meet at a barrier; and only then do the leaders send their samples to rank 0.
package rounds

import (
	"math/rand/v2"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/pingpong"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/table"
)

// Order is rank 0's announcement of a round. One without pairs ends the run.
type Order struct {
	Tasks      []Task
	Time       time.Duration // left for the round
	Attempt    int           // 1 for a retest
	Scouting   bool          // look for protocol switches, instead of measuring
	ExtraSizes ExtraSizes
}

// ExtraSizes are measured beside those of the options.
type ExtraSizes struct{ WithinNode, BetweenNodes []int64 }

// Task is one pair of a round, with what only rank 0 knows of it.
type Task struct {
	Pair       layout.Pair
	Name       string
	WithinNode bool
}

// Outcome is what one pair did in a round. Its series' keys lack the columns that rank 0 knows.
type Outcome struct {
	Series   []table.Series
	Back     []table.Series // of messages from the peer to the leader
	Fault    string         // that ends the run
	Switches []pingpong.Jump
	Finished bool
}

// Leader is the leading rank's part in a round.
type Leader func(*link.Link, *Order, Task) (Outcome, error)

// Player is any rank's part in the rounds.
type Player struct {
	Comm *comm.Comm
	Seed uint64
	Lead Leader
}

// Follow has a rank other than 0 take part in rounds until it is dismissed.
func (p *Player) Follow() error {
	for {
		order, err := comm.Broadcast(p.Comm, Order{})
		if err != nil || len(order.Tasks) == 0 {
			return err
		}
		mine, err := p.play(&order)
		if err != nil {
			return err
		}
		for _, task := range order.Tasks {
			if task.Pair.A != p.Comm.Rank {
				continue
			}
			if _, err := comm.SendToRoot(p.Comm, p.Comm.Rank, mine); err != nil {
				return err
			}
		}
	}
}

// play does this rank's part in a round, if it has one, and waits for the round's end.
func (p *Player) play(order *Order) (Outcome, error) {
	var outcome Outcome
	err := sampling.WithoutGC(func() (err error) {
		for _, task := range order.Tasks {
			pair := task.Pair
			if p.Comm.Rank != pair.A && p.Comm.Rank != pair.B {
				continue
			}
			p.Comm.Dog.Doing("the pair "+task.Name, pair.A, pair.B)
			if p.Comm.Rank == pair.A {
				outcome, err = p.lead(order, task)
			} else {
				err = link.Obey(p.Comm.World, pair.A)
			}
			if err != nil {
				return err
			}
		}
		return p.Comm.Meet()
	})
	return outcome, err
}

func (p *Player) lead(order *Order, task Task) (Outcome, error) {
	l := &link.Link{
		World:    p.Comm.World,
		Peer:     task.Pair.B,
		Random:   rand.New(rand.NewPCG(p.Seed, uint64(task.Pair.A)<<32|uint64(task.Pair.B))),
		Epoch:    p.Comm.Epoch,
		Deadline: p.Comm.Now() + int64(order.Time),
	}
	outcome, err := p.Lead(l, order, task)
	if err != nil {
		return outcome, err
	}
	return outcome, l.Dismiss()
}
