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

// pairPlan is the rounds that a run of pairs still lacks.
type pairPlan struct {
	*session
	rounds  [][]layout.Pair
	request schedule.Request
	done    int  // pairs of earlier launches
	isPilot bool // the rounds are only to show what one takes
}

// planPairs has rank 0 begin a run of pairs.
func planPairs(s *session, settings map[string]any) *pairPlan {
	p := &pairPlan{session: s}
	if s.PartnersToFit && s.Partners == 0 { // an earlier launch may have chosen
		chosen, _ := s.ledger.earlier.Last.Settings["partners"].(float64)
		s.Partners = int(chosen)
	}
	request, err := requestOf(s)
	s.ledger.Fail(err)
	if err == nil {
		p.request = request
		p.isPilot = p.needsPilot()
		p.rounds, p.done = p.remaining()
	}
	settings["serial"], settings["rounds"] = s.Serial, len(p.rounds)
	if s.Partners > 0 {
		settings["partners"] = s.Partners
	}
	s.ledger.Write(nil, p.done)
	pairs := countPairs(p.rounds)
	size := launchSize{len(s.layout.Hosts), len(s.layout.Places), len(p.rounds), pairs}
	s.ledger.setCost(s.collector.costOf(&s.Options, size))
	s.ledger.begin("pair", max(p.done+pairs, s.ledger.earlier.Planned), settings)
	return p
}

func (p *pairPlan) remaining() (rounds [][]layout.Pair, done int) {
	request := p.request
	if p.isPilot {
		request.Partners = pilotPartners
	}
	return p.ledger.earlier.Remaining(schedule.Rounds(p.layout, request), p.layout, p.Sizes, p.Pairs.Read != nil)
}

func countPairs(rounds [][]layout.Pair) (pairs int) {
	for _, round := range rounds {
		pairs += len(round)
	}
	return pairs
}

func requestOf(s *session) (schedule.Request, error) {
	request := schedule.Request{
		PerClass: cmp.Or(s.PairsPerClass, schedule.DefaultPerClass),
		Seed:     s.Seed, Partners: s.Partners, Serial: s.Serial,
	}
	tree, err := readTopology(s)
	if err != nil {
		return request, err
	}
	if !s.AllPairs {
		request.Tree = tree
	}
	night, err := time.Parse(time.DateOnly, s.ledger.report.Night)
	if err != nil && s.Partners > 0 {
		return request, fmt.Errorf("--partners are chosen by the run's night, which is not a date: %w", err)
	}
	const secondsPerDay = 24 * 60 * 60
	request.Night = int(max(night.Unix(), 0) / secondsPerDay)
	request.Listed, err = readPairs(s)
	return request, err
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
	counts := s.procsAmong(launched)
	isImpossible := func(n int) bool { return n < least || n > launched }
	if s.isRoot() && slices.ContainsFunc(counts, isImpossible) {
		s.ledger.Fail(usage.Errorf("--procs must be from %d to the %d ranks launched", least, launched))
	}
	counts = slices.DeleteFunc(counts, isImpossible)
	slices.Reverse(counts)
	return counts
}

func (o *Options) procsAmong(launched int) (counts []int) {
	if len(o.Procs) > 0 {
		return distinct(o.Procs)
	}
	for p := 2; p < launched; p *= 2 {
		counts = append(counts, p)
	}
	return append(counts, launched)
}
