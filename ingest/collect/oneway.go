package collect

import (
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/pingpong"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/ingest/collect/internal/synced"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/table"
)

var oneWayCollector = collector{
	name:  "oneway",
	short: "Time single messages on a global clock, each direction apart, under contention",
	long: `Time single messages on a global clock, each direction apart, while 1, 2, 4, ... pairs
of nodes times 1, 2, 4, ... ranks a node send at the same instant.`,
	example: `  mpirun pongfit collect oneway -o oneway
  pongfit show oneway --sizes 64KiB`,
	flags: func(f *flagSet, o *Options) {
		flags.Sizes(f.FlagSet, &o.Sizes, "message sizes (default nine from 0 to 1MiB)")
		flags.Words(f.FlagSet, &o.Calls, "calls",
			"a `LIST` from send, isend, sendrecv, and fanout from one node to several (default all)")
		f.addRule(o, distributionRule)
		f.addPairs(o, "a `FILE` with a pair a line, of which the first 1, 2, 4, ... send together")
		f.addTopology(o, "sweep each of its levels, and not one half of the nodes against the other")
	},
	prepare: func(o *Options) (err error) {
		o.Sizes = distinct(sizesOr(o.Sizes, "0,8,64,512,4KiB,16KiB,64KiB,256KiB,1MiB"))
		o.defaultRule(distributionRule)
		o.Calls, err = chosen("--calls", o.Calls, mpi.Calls)
		return err
	},
	run: runOneWay,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		ppn := launch.ranks / launch.nodes
		levels := (cost.Doublings(launch.nodes/2) + 1) * cost.Doublings(ppn)
		trials := 2 * len(o.Calls) // each way
		for _, size := range o.Sizes {
			// The levels double, so together they have about four times the flows of the widest.
			sum.Add(levels*trials, 2*launch.ranks*trials, commonStart+3*sum.Message(size))
		}
	},
}

// commonStart is about the seconds that ranks wait for an agreed moment.
const commonStart = 50e-6

func runOneWay(s *session) error {
	var levels [][]layout.Pair
	var teams [][]int
	if s.isRoot() {
		var err error
		levels, err = planContention(s)
		s.ledger.Fail(err)
		for _, pairs := range levels {
			// Rank 0 conducts, even where it is in no pair.
			teams = append(teams, distinct([]int{0}, layout.RanksOf(pairs)))
		}
		settings := map[string]any{"sizes_bytes": s.Sizes, "calls": s.Calls}
		s.ledger.begin("contention level", len(levels), s.withRule(settings))
	}
	if err := probeEagerLimits(s, levels); err != nil {
		return err
	}
	level := 0
	return team.Run(s.teams(), teams, synced.Join, func(crew *team.Crew[synced.Request]) (bool, error) {
		conductor, err := synced.NewConductor(crew, levels[level])
		if err != nil {
			return false, err
		}
		level++
		return conductor.OneWay(s.Calls, s.Sizes)
	})
}

// planContention returns the sets of pairs that send together.
func planContention(s *session) ([][]layout.Pair, error) {
	tree, err := readTopology(s)
	if err != nil {
		return nil, err
	}
	listed, err := readPairs(s)
	if err != nil {
		return nil, err
	}
	if len(layout.RanksOf(listed)) < 2*len(listed) {
		return nil, usage.Errorf("%s names a rank twice, and its pairs are to send at once; "+
			"give each pair ranks of its own, as host:rank", s.Pairs.Name)
	}
	if listed != nil {
		return schedule.Prefixes(listed), nil
	}
	var levels [][]layout.Pair
	if !slices.Equal(s.Calls, []string{"fanout"}) {
		levels = schedule.ContentionLevels(s.layout, tree)
	}
	if slices.Contains(s.Calls, "fanout") {
		levels = append(levels, schedule.Fans(s.layout, mpi.WidestFan)...)
	}
	if levels == nil {
		return nil, usage.Errorf("fanout needs three nodes; add another call to --calls")
	}
	return levels, nil
}

// probeEagerLimits finds, for each pair that sends alone, from which size a send waits for its receive.
// Predictions need that.
func probeEagerLimits(s *session, levels [][]layout.Pair) error {
	lead := func(l *link.Link, _ *rounds.Order, _ rounds.Task) (rounds.Outcome, error) {
		// The probe's patience goes by each size's round trip, which only the second one shows.
		pinger := pingpong.New(l, table.OpBisect)
		for i := 0; i < 2*len(s.Sizes) && !l.Expired(); i++ {
			if err := pinger.WarmUp(s.Sizes[i/2], 1); err != nil {
				return rounds.Outcome{}, err
			}
		}
		probe := pinger.EagerProbe()
		probe.Limit(s.Sizes)
		return rounds.Outcome{Series: probe.Series}, probe.Err
	}
	if !s.isRoot() {
		return s.player(lead).Follow()
	}
	lonePairs := slices.DeleteFunc(slices.Clone(levels), func(pairs []layout.Pair) bool { return len(pairs) > 1 })
	return s.director(lead).Measure(lonePairs, rounds.ExtraSizes{})
}
