// Package rounds is the protocol of the collectors that measure pairs.
//
// Rank 0 announces a round; in each pair the leading rank directs the other, batch by batch; all meet at a barrier;
// and only then does each leader send its samples to a writer. In a small launch rank 0 is the only writer. In a large
// one several other ranks are, and rank 0 gets only their accounts.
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

// Order is rank 0's announcement of a round. One with neither pairs nor writers ends the run.
type Order struct {
	Tasks      []Task
	Time       time.Duration // left for the round
	Attempt    int           // 1 for a retest
	Scouting   bool          // look for protocol switches, instead of measuring
	ExtraSizes ExtraSizes

	Run             table.Key // the columns that all of the run's series have
	KeepsUnfinished bool      // store even the pairs that the time limit cuts short
	Writers         []int     // those beside rank 0, each of which gives an account after the round
	EndsParts       bool      // they then end their parts, for rank 0 to publish
}

// ExtraSizes are measured beside those of the options.
type ExtraSizes struct{ WithinNode, BetweenNodes []int64 }

// Task is one pair of a round, with what only rank 0 knows of it.
type Task struct {
	Pair         layout.Pair
	HostA, HostB string
	Writer       int // the rank that stores its samples
}

// IsWithinNode reports whether the pair's ranks share a host.
func (t Task) IsWithinNode() bool { return t.HostA == t.HostB }

// withPair returns a key with the pair's hosts and ranks filled in.
func (t Task) withPair(key table.Key) table.Key {
	key.SrcHost, key.SrcRank = t.HostA, table.Some(t.Pair.A)
	key.DstHost, key.DstRank = t.HostB, table.Some(t.Pair.B)
	return key
}

func (t Task) reversed() Task { return Task{t.Pair.Reversed(), t.HostB, t.HostA, t.Writer} }

func (t Task) name() string {
	key := t.withPair(table.Key{})
	return key.Label()
}

// Outcome is what one pair did in a round. The leader leaves the run's columns and the pair's out of its keys.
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
	Comm  *comm.Comm
	Seed  uint64
	Lead  Leader
	Store Store // nil where rank 0 alone can write

	unpublished int // finished pairs in this rank's open part
}

// Follow has a rank other than 0 take part in rounds until it is dismissed.
func (p *Player) Follow() error {
	for {
		order, err := comm.Broadcast(p.Comm, Order{})
		if err != nil || len(order.Tasks)+len(order.Writers) == 0 {
			return err
		}
		received, err := p.play(&order)
		if err != nil {
			return err
		}
		if err := p.storeAndAccount(&order, received); err != nil {
			return err
		}
	}
}

// play does this rank's part in a round, if it has one. It returns the results that this rank is to store.
func (p *Player) play(order *Order) ([]result, error) {
	var mine Outcome
	err := sampling.WithoutGC(func() (err error) {
		for _, task := range order.Tasks {
			pair := task.Pair
			if p.Comm.Rank != pair.A && p.Comm.Rank != pair.B {
				continue
			}
			p.Comm.Dog.Doing("the pair "+task.name(), pair.A, pair.B)
			if p.Comm.Rank == pair.A {
				mine, err = p.lead(order, task)
			} else {
				err = link.Obey(p.Comm.World, pair.A)
			}
			if err != nil {
				return err
			}
		}
		return p.Comm.Meet()
	})
	if err != nil {
		return nil, err
	}
	return p.deliver(order, mine)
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
