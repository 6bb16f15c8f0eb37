package collect

import (
	"maps"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
)

// runPairs is any rank's part in a collector of pairs. On rank 0 it begins the run, and then calls direct.
func (s *session) runPairs(
	lead rounds.Leader, settings map[string]any, direct func(*rounds.Director, [][]layout.Pair) error,
) error {
	if !s.isRoot() {
		if _, err := rounds.Invite(s.comm, s.ledger.store, nil, nil); err != nil {
			return err
		}
		return s.player(lead).Follow()
	}
	plan := planPairs(s, settings)
	writers, err := s.inviteWriters()
	if err != nil {
		return err
	}
	director := s.director(lead)
	director.Writers, director.Revise = writers, plan.revise
	return direct(director, plan.rounds)
}

// measureAll directs rounds that need no scouts.
func measureAll(director *rounds.Director, plan [][]layout.Pair) error {
	return director.Measure(plan, rounds.ExtraSizes{})
}

// inviteWriters returns the ranks that will write in place of rank 0. It passes over those that cannot reach the run.
func (s *session) inviteWriters() ([]int, error) {
	writers := rounds.ChooseWriters(s.layout, s.Writers)
	var invitation []byte
	if writers != nil {
		invitation = s.ledger.invitation()
	}
	if invitation == nil {
		writers = nil
	}
	refusals, err := rounds.Invite(s.comm, s.ledger.store, writers, invitation)
	if err != nil {
		return nil, err
	}
	refusing := slices.Sorted(maps.Keys(refusals))
	writers = slices.DeleteFunc(writers, func(rank int) bool { return slices.Contains(refusing, rank) })
	if len(writers) == 0 {
		writers = nil
	}
	if refusing != nil {
		var hosts []string
		for _, rank := range refusing {
			hosts = append(hosts, s.layout.Host(rank))
		}
		s.ledger.Warn("%s cannot share the writing (%s); put the run on a shared file system, or give --writers 1",
			text.Few(hosts), refusals[refusing[0]])
	}
	s.ledger.UpdateProvenance(func(p *provenance.Record) { p.Writers = writers })
	s.ledger.publishProvenance()
	return writers, nil
}
