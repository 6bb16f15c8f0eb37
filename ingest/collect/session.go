package collect

import (
	"errors"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/ingest/collect/internal/launchcheck"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/ingest/collect/internal/watch"
	"github.com/pongfit/pongfit/internal/mpi"
)

// session is one rank's part in a run: the options, and the parts from which a collector builds its work.
//
// A collector returns MPI's errors, after which nothing can go on. What goes wrong on rank 0 alone,
// such as a full disk, goes to the ledger instead, so that rank 0 can still tell the others to stop.
type session struct {
	Options
	collector *collector
	dog       *watch.Dog
	comm      *comm.Comm
	layout    *layout.Layout // on rank 0
	ledger    *ledger
}

func (s *session) isRoot() bool { return s.comm.Rank == 0 }

func (s *session) run(world mpi.World, c *collector) error {
	s.collector, s.comm = c, comm.New(s.dog.Over(world))
	if err := s.introduce(c); err != nil {
		return err
	}
	if err := s.checkRail(); err != nil {
		return err
	}
	err := c.run(s)
	if _, isHalt := errors.AsType[*watch.Halt](err); isHalt {
		return err
	}
	s.ledger.Fail(err)
	if s.isRoot() {
		s.ledger.end()
	}
	if err != nil {
		return err
	}
	return s.comm.Leave()
}

// introduction is what each rank tells rank 0 of itself.
type introduction struct {
	Place  layout.Place
	Labels string
	MPI    mpi.Info
}

// introduce has rank 0 learn where the ranks are, check that they agree, and open the ledger.
func (s *session) introduce(c *collector) error {
	ranks, err := comm.Gather(s.comm, introduction{layout.Here(), s.Labels, s.comm.Info()})
	if err != nil || !s.isRoot() {
		return err
	}
	var places []layout.Place
	var libraries []mpi.Info
	for _, rank := range ranks {
		places = append(places, rank.Place)
		libraries = append(libraries, rank.MPI)
	}
	s.layout = layout.New(places)
	s.dog.SetLayout(s.layout)
	if rank := slices.IndexFunc(ranks, func(r introduction) bool { return r.Labels != s.Labels }); rank >= 0 {
		s.ledger.Fail(usage.Errorf("rank 0 has %s, and rank %d on %s has %s; give every rank the same --label",
			describeLabels(s.Labels), rank, s.layout.Host(rank), describeLabels(ranks[rank].Labels)))
	}
	s.ledger.Fail(launchcheck.Names(s.layout))
	s.ledger.Fail(launchcheck.Expected(s.layout, s.ExpectHosts, s.ExpectPPN))
	record := newProvenance(c.name, s.comm.World, s.layout)
	record.Rail = s.Rail
	s.ledger.open(&s.Options, s.layout, record)
	s.ledger.setCost(c.costOf(&s.Options, sizeOf(&s.Options, len(s.layout.Hosts), s.layout.PPN())))
	for _, warning := range launchcheck.Libraries(s.layout, libraries) {
		s.ledger.Warn("%s", warning)
	}
	return nil
}

// director returns rank 0's part in rounds of pairs.
func (s *session) director(lead rounds.Leader) *rounds.Director {
	return &rounds.Director{Player: *s.player(lead), Layout: s.layout, Ledger: s.ledger, Retests: s.Retests}
}

// player returns another rank's part in rounds of pairs.
func (s *session) player(lead rounds.Leader) *rounds.Player {
	return &rounds.Player{Comm: s.comm, Seed: s.Seed, Lead: lead, Store: s.ledger.store}
}

// teams returns any rank's part in teams.
func (s *session) teams() *team.Launch {
	return &team.Launch{Comm: s.comm, Layout: s.layout, Ledger: s.ledger, Rule: s.rule(), Seed: s.Seed}
}
