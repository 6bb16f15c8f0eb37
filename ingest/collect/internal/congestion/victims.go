// Package congestion times a few nodes, the victims, while their neighbours are in turn quiet and loud.
package congestion

import (
	"errors"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
)

// Request asks for one turn.
type Request struct {
	Victims []layout.Pair // of the world's ranks
	Load    string
	Size    int64         // of the load's messages
	Limit   time.Duration // on each probe
}

// The victims' stream has the size and the window of GPCNeT's.
const streamSize, streamWindow = 128 << 10, 8

const (
	mostTimes = 1000                  // of one probe in one turn
	settle    = 10 * time.Millisecond // for the load to fill the queues
)

// The probes, in the order of a turn.
const (
	latency = iota
	bandwidth
	allreduce
	probes
)

// answer has a word that says whether a payload was damaged, and for each probe a count and room for its nanoseconds.
type answer []int64

func newAnswer() answer { return make(answer, 1+probes*(1+mostTimes)) }

func (a answer) room(probe int) []int64 { return a[2+probe*(1+mostTimes):][:mostTimes] }

func (a answer) times(probe int) []int64 { return a.room(probe)[:a[1+probe*(1+mostTimes)]] }

func (a answer) set(probe int, times []int64) {
	a[1+probe*(1+mostTimes)] = int64(copy(a.room(probe), times))
}

func (a answer) isDamaged() bool { return a[0] != 0 }

// note records a damaged payload, and returns any other error.
func (a answer) note(err error) error {
	if errors.Is(err, mpi.ErrDamaged) {
		a[0] = 1
		return nil
	}
	return err
}

type member struct {
	world mpi.World
	team  mpi.Team
	camp  mpi.Camp
}

// Join returns how each rank of a world takes part.
func Join(world mpi.World) team.Join[Request] {
	return func(t mpi.Team, _ int) team.Member[Request] { return (&member{world: world, team: t}).serve }
}

func (m *member) serve(r Request) (_ []int64, err error) {
	rank := m.world.Info().Rank
	at := slices.IndexFunc(r.Victims, func(p layout.Pair) bool { return p.A == rank || p.B == rank })
	if m.camp == nil {
		m.camp, err = m.team.Camp(at >= 0)
		if err != nil {
			return nil, err
		}
	}
	a := newAnswer()
	if at < 0 {
		return a, a.note(m.camp.Load(r.Load, r.Size))
	}
	if err := m.team.Barrier(); err != nil {
		return nil, err
	}
	time.Sleep(settle)
	pair := r.Victims[at]
	for probe := range probes {
		if err := m.camp.Barrier(); err != nil {
			return nil, err
		}
		times, err := m.probe(probe, pair.A+pair.B-rank, pair.A == rank, r.Limit, a.room(probe))
		if err := a.note(err); err != nil {
			return nil, err
		}
		a.set(probe, times)
	}
	return a, m.camp.EndLoad()
}

func (m *member) probe(probe, peer int, leads bool, limit time.Duration, room []int64) ([]int64, error) {
	switch probe {
	case latency:
		return m.camp.RoundTrips(peer, leads, limit, room)
	case allreduce:
		return m.camp.Allreduces(limit, room)
	}
	flow := mpi.Flow{Peer: peer, Size: streamSize, Window: streamWindow, Sends: leads, Receives: !leads, Limit: limit}
	stamps, err := m.world.Stream(flow, room)
	var times []int64
	for i := 1; i < len(stamps) && leads; i++ {
		times = append(times, stamps[i]-stamps[i-1])
	}
	return times, err
}
