package collect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
)

// planPairs has rank 0 begin a run of pairs, and returns the rounds that the run still lacks.
func planPairs(s *session, settings map[string]any) [][]layout.Pair {
	rounds, err := scheduleRounds(s)
	s.ledger.Fail(err)
	rounds, done := s.ledger.earlier.Remaining(rounds, s.layout, s.Sizes, s.Pairs.Read != nil)
	planned := done
	for _, round := range rounds {
		planned += len(round)
	}
	settings["serial"], settings["rounds"] = s.Serial, len(rounds)
	if s.Partners > 0 {
		settings["partners"] = s.Partners
	}
	s.ledger.Write(nil, done)
	s.ledger.begin("pair", max(planned, s.ledger.earlier.Planned), settings)
	return rounds
}

func scheduleRounds(s *session) ([][]layout.Pair, error) {
	tree, err := readTopology(s)
	if err != nil {
		return nil, err
	}
	listed, err := readPairs(s)
	if err != nil {
		return nil, err
	}
	request := schedule.Request{
		Listed: listed, PerClass: cmp.Or(s.PairsPerClass, 8), Seed: s.Seed, Partners: s.Partners, Serial: s.Serial,
	}
	if s.Partners > 0 {
		night, err := time.Parse(time.DateOnly, s.ledger.report.Night)
		if err != nil {
			return nil, fmt.Errorf("--partners are chosen by the run's night, which is not a date: %w", err)
		}
		const secondsPerDay = 24 * 60 * 60
		request.Night = int(max(night.Unix(), 0) / secondsPerDay)
	}
	if !s.AllPairs {
		request.Tree = tree
	}
	return schedule.Rounds(s.layout, request), nil
}

// readPairs has rank 0 read the pairs that the options list, if any.
func readPairs(s *session) ([]layout.Pair, error) {
	if s.Pairs.Read == nil {
		return nil, nil
	}
	data, err := s.Pairs.Read()
	if err != nil {
		return nil, err
	}
	return schedule.ParsePairs(s.layout, s.Pairs.Name, data)
}

// readTopology has rank 0 read the tree that the options name, if any, and record it with the run.
func readTopology(s *session) (*topology.Tree, error) {
	file := s.Topology
	if file.Read == nil {
		return nil, nil
	}
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	tree, err := topology.Parse(file.Name, data)
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	tree, strangers := tree.Including(s.layout.Hosts)
	if len(strangers) == len(s.layout.Hosts) {
		return nil, usage.Errorf("%s names none of this launch's hosts (%s); check that it is this cluster's",
			file.Name, text.Few(strangers))
	}
	if strangers != nil {
		s.ledger.Warn("%s does not name %s, each of which counts as a switch of its own",
			file.Name, text.Few(strangers))
	}
	s.ledger.UpdateProvenance(func(p *provenance.Record) { p.Topology = tree })
	return tree, nil
}

// processCounts returns those that the options name, or else 2, 4, ... and all ranks. The
// largest comes first: what fails only between hosts then fails before a run folder is made.
func processCounts(s *session, least int) []int {
	launched := s.comm.Size
	counts := distinct(s.Procs)
	if len(counts) == 0 {
		for p := 2; p < launched; p *= 2 {
			counts = append(counts, p)
		}
		counts = append(counts, launched)
	}
	isImpossible := func(n int) bool { return n < least || n > launched }
	if s.isRoot() && slices.ContainsFunc(counts, isImpossible) {
		s.ledger.Fail(usage.Errorf("--procs must be from %d to the %d ranks launched", least, launched))
	}
	counts = slices.DeleteFunc(counts, isImpossible)
	slices.Reverse(counts)
	return counts
}
