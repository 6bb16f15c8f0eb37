package collect

import (
	"errors"
	"os"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/ingest/collect/internal/rail"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/mpi"
)

// useRail labels the run with its rail, unless the user has named that, and confines MPI to it.
func (o *Options) useRail() error {
	if o.Rail == "" {
		return nil
	}
	host := rail.Here()
	if err := host.Check(o.Rail); err != nil {
		name, _ := os.Hostname() // it only adds to the message
		return usage.Errorf("--rail on %s: %w", name, err)
	}
	o.Labels = labels.Merge(labels.Format(map[string]string{rail.Label: o.Rail}), o.Labels)
	for name, value := range host.Settings(o.Rail) {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// checkRail has every node send some bytes to another, and watch which of its devices they leave by. A library that
// does not know our settings would otherwise measure one rail under the name of each.
func (s *session) checkRail() error {
	if s.Rail == "" {
		return nil
	}
	var firstRanks []int
	for i := 0; s.isRoot() && i < len(s.layout.Hosts); i++ {
		firstRanks = append(firstRanks, s.layout.Ranks[s.layout.Hosts[i]][0])
	}
	firstRanks, err := comm.Broadcast(s.comm, firstRanks)
	if err != nil {
		return err
	}
	carrier, err := s.findCarrier(firstRanks)
	if err != nil {
		return err
	}
	carriers, err := comm.Gather(s.comm, carrier)
	if err != nil || !s.isRoot() {
		return err
	}
	if len(firstRanks) == 1 {
		s.ledger.Fail(usage.Errorf("--rail needs two nodes, since messages within one use no network device"))
	}
	for _, rank := range firstRanks {
		if carriers[rank] == "" {
			s.ledger.Warn("no counter shows that the messages went through %s; check the library's settings", s.Rail)
		} else if carriers[rank] != s.Rail {
			s.ledger.Fail(usage.Errorf("--rail %s: the messages of %s went through %s; "+
				"take any choice of device out of the launcher's flags, or set this library's own for each rail",
				s.Rail, s.layout.Host(rank), carriers[rank]))
		}
	}
	return nil
}

// findCarrier exchanges messages with the ranks before and after this one in a list.
// It returns the port that sent them.
func (s *session) findCarrier(ranks []int) (string, error) {
	at := slices.Index(ranks, s.comm.Rank)
	if at < 0 {
		return "", nil
	}
	host := rail.Here()
	before, sent := host.Sent(), int64(0)
	flow := mpi.Flow{Size: 256 << 10, Window: 2, Sends: true, Receives: true}
	step := 1 - 2*(at%2) // so that two neighbours come to each other at the same time
	for _, other := range []int{at + step, at - step} {
		if other < 0 || other >= len(ranks) {
			continue
		}
		flow.Peer = ranks[other]
		if _, err := s.comm.Stream(flow, make([]int64, 2)); err != nil && !errors.Is(err, mpi.ErrDamaged) {
			return "", err
		}
		sent += flow.Size * int64(flow.Window)
	}
	return host.Carrier(s.Rail, before, sent), nil
}
