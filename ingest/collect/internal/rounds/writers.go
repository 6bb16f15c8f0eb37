package rounds

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/table"
)

// Store is a run that several ranks can write. The others' parts stay hidden until rank 0, which holds the run's
// lock, adopts them. So a writer that outlives its launch can do no harm.
type Store interface {
	// Invitation is called on rank 0, once the run has started. It returns what another rank needs to find the run.
	Invitation() ([]byte, error)
	// Join fails unless this rank can write to the very run of an invitation.
	Join(invitation []byte) error
	// Stage adds a series to this rank's open part.
	Stage(*table.Series) error
	// EndPart makes that part safe, and returns a receipt for it. That is nil if there was no part.
	EndPart() (receipt []byte, err error)
	// Adopt is called on rank 0. The part is published with the next progress report.
	Adopt(receipt []byte) error
}

// fewestToShare is the number of nodes from which rank 0 leaves the writing to others, unless it is told otherwise.
const fewestToShare = 16

// ChooseWriters returns so many ranks, on nodes spread evenly over the launch. If count is 0, it is the square root
// of the nodes, so that both the files and each writer's load grow slowly. None means that rank 0 writes.
func ChooseWriters(l *layout.Layout, count int) (writers []int) {
	nodes := l.Nodes()
	if count == 0 && len(nodes) >= fewestToShare {
		count = int(math.Ceil(math.Sqrt(float64(len(nodes)))))
	}
	nodes = slices.DeleteFunc(nodes, func(ranks []int) bool { return ranks[0] == 0 })
	count = min(count, len(nodes))
	if count < 2 {
		return nil
	}
	for i := range count {
		writers = append(writers, nodes[i*len(nodes)/count][0])
	}
	return writers
}

// invitation asks some ranks to write.
type invitation struct {
	Writers []int
	Text    []byte
}

// Invite is called by all ranks, and rank 0 names the writers. There it returns why any of them cannot write, by rank.
func Invite(c *comm.Comm, store Store, writers []int, text []byte) (refusals map[int]string, err error) {
	invited, err := comm.Broadcast(c, invitation{writers, text})
	if err != nil || invited.Writers == nil {
		return nil, err
	}
	refusal := ""
	if slices.Contains(invited.Writers, c.Rank) {
		refusal = join(store, invited.Text)
	}
	if err := c.Meet(); err != nil {
		return nil, err
	}
	refusals = map[int]string{}
	for _, rank := range invited.Writers {
		why, err := comm.Pass(c, rank, 0, refusal)
		if err != nil {
			return nil, err
		}
		if why != "" {
			refusals[rank] = why
		}
	}
	return refusals, nil
}

func join(store Store, text []byte) (refusal string) {
	if store == nil {
		return "its sink is rank 0's alone"
	}
	if err := store.Join(text); err != nil {
		return err.Error()
	}
	return ""
}

// account is what a writer tells rank 0 after a round.
type account struct {
	Digests []result
	Receipt []byte // of the part that it has ended
	Pairs   int    // finished ones in that part
	Fault   string // why it cannot write
}

// storeAndAccount is the end of a round on a rank other than 0.
func (p *Player) storeAndAccount(order *Order, received []result) error {
	if order.Writers == nil {
		return nil
	}
	var told account
	isWriter := slices.Contains(order.Writers, p.Comm.Rank)
	if isWriter {
		for _, r := range received {
			told.Digests = append(told.Digests, r.digest())
		}
		if err := p.store(order, received, &told); err != nil {
			told.Fault = err.Error()
		}
	}
	// While rank 0 waits in a meeting it listens for heartbeats, so it can name a writer that has hung.
	err := p.Comm.Meet()
	if err == nil && isWriter {
		_, err = comm.Pass(p.Comm, p.Comm.Rank, 0, told)
	}
	return err
}

func (p *Player) store(order *Order, received []result, told *account) error {
	for _, r := range received {
		for i := range r.Series {
			if !order.keeps(&r) || len(r.Series[i].Times) == 0 {
				continue
			}
			if err := p.Store.Stage(&r.Series[i]); err != nil {
				p.unpublished = 0
				return err
			}
		}
		if order.counts(&r) {
			p.unpublished++
		}
		if err := p.Comm.Heartbeat(); err != nil {
			return err
		}
	}
	if !order.EndsParts {
		return nil
	}
	receipt, err := p.Store.EndPart()
	told.Receipt, told.Pairs, p.unpublished = receipt, p.unpublished, 0
	return err
}
