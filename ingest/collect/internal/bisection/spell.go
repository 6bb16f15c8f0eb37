// Package bisection measures the rates of streams that run at once: between random pairs, and across each uplink.
//
// They run for a time and not for a number of messages. Otherwise the quick ones would finish first, and leave the
// network to the slow ones.
package bisection

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
)

// Request asks some pairs of ranks to stream for a spell. Every rank of the launch is a member.
type Request struct {
	Pairs    []layout.Pair // the first of each sends
	BothWays bool
	Size     int64
	Window   int
	Spell    time.Duration
}

// mostWindows is more than the smallest messages pass in a spell.
const mostWindows = 1 << 16

// The words of a member's answer.
const (
	messagesAt    = iota // that it passed within the spell
	nanosecondsAt        // that those took
	damagedAt
	answerWords
)

// Join returns how each rank of a world takes part.
func Join(world mpi.World) team.Join[Request] {
	return func(t mpi.Team, _ int) team.Member[Request] {
		stamps := make([]int64, mostWindows+1)
		return func(r Request) ([]int64, error) { return serve(world, t, &r, stamps) }
	}
}

func serve(world mpi.World, t mpi.Team, r *Request, stamps []int64) ([]int64, error) {
	answer, rank := make([]int64, answerWords), t.Rank()
	at := slices.IndexFunc(r.Pairs, func(p layout.Pair) bool { return p.A == rank || p.B == rank })
	if at < 0 {
		err := t.Barrier()
		time.Sleep(r.Spell) // and leave the core to a rank that shares it
		return answer, err
	}
	pair := r.Pairs[at]
	flow := mpi.Flow{
		Peer: pair.A + pair.B - rank, Size: r.Size, Window: 1,
		Sends: r.BothWays || pair.A == rank, Receives: r.BothWays || pair.B == rank,
	}
	// One message opens the connection. If it is damaged, the spell will tell.
	if _, err := world.Stream(flow, stamps[:2]); err != nil && !errors.Is(err, mpi.ErrDamaged) {
		return nil, err
	}
	if err := t.Barrier(); err != nil {
		return nil, err
	}
	flow.Window, flow.Limit = r.Window, r.Spell
	ends, err := world.Stream(flow, stamps)
	if errors.Is(err, mpi.ErrDamaged) {
		answer[damagedAt], err = 1, nil
	}
	// After the spell, others may have stopped.
	windows := len(ends) - 1
	for windows > 1 && ends[windows]-ends[0] > int64(r.Spell) {
		windows--
	}
	answer[messagesAt], answer[nanosecondsAt] = int64(windows*r.Window), ends[windows]-ends[0]
	return answer, err
}

const (
	shortestSpell = 50 * time.Millisecond
	// A spell has so many windows of the slowest stream, so that little of it goes uncounted.
	windowsASpell = 10
)

// pace fits spells to the slowest stream of the spell before.
type pace struct {
	message time.Duration // 0 before the first
}

// run has some pairs stream for a spell, and returns their mean rate in messages a second.
func (p *pace) run(crew *team.Crew[Request], r Request) (float64, error) {
	if p.message == 0 {
		r.Window, r.Spell = 2, shortestSpell/windowsASpell
		if _, err := p.call(crew, r); err != nil {
			return 0, err
		}
	}
	r.Spell = max(shortestSpell, 2*windowsASpell*p.message)
	r.Window = min(int(r.Spell/windowsASpell/p.message), mpi.WidestWindow)
	return p.call(crew, r)
}

func (p *pace) call(crew *team.Crew[Request], r Request) (meanRate float64, err error) {
	answers, err := crew.Call(r)
	if err != nil {
		return 0, err
	}
	p.message = 1
	for _, pair := range r.Pairs {
		answer := answers[pair.B]
		if answer[damagedAt] != 0 {
			crew.Ledger.Fail(fmt.Errorf("%s: %w; this MPI, or the network between them, is faulty",
				crew.Layout.Name(pair), mpi.ErrDamaged))
		}
		p.message = max(p.message, time.Duration(answer[nanosecondsAt]/answer[messagesAt]))
		meanRate += 1e9 * float64(answer[messagesAt]) / float64(answer[nanosecondsAt]) / float64(len(r.Pairs))
	}
	return meanRate, nil
}
