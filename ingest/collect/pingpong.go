package collect

import (
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/launchcheck"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/pingpong"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

const pingPongSizes = "0:4MiB"

var pingPongCollector = collector{
	name:  "pingpong",
	short: "Time round trips between every two nodes, by message size",
	long: `Time round trips between every two nodes, by message size, in tournament rounds.

With several ranks on a node, its first two are measured too. On one machine,
every two ranks are. Every repetition is kept, as half a round trip.`,
	example: `  mpirun --map-by ppr:1:node pongfit collect pingpong -o run
  mpirun -np 2 pongfit collect pingpong --sizes 8,1KiB,1MiB --reps 100 -o run`,
	flags: func(f *flagSet, o *Options) {
		f.addRefinedSizes(o, pingPongSizes, "find protocol switches to the byte")
		f.addRule(o, pingPongRule)
		f.addRetests(o)
		f.addSchedule(o)
	},
	prepare: func(o *Options) error {
		o.Sizes = distinct(sizesOr(o.Sizes, pingPongSizes))
		o.defaultRule(pingPongRule)
		return nil
	},
	run: runPingPong,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		sizes := o.Sizes
		if o.Refine { // both sides of a few protocol switches
			sizes = slices.Concat(sizes, slices.Repeat([]int64{16 << 10}, 8))
		}
		for _, size := range sizes {
			sum.Add(launch.rounds, launch.pairs, 2*sum.Message(size))
		}
	},
}

func runPingPong(s *session) error {
	lead := func(l *link.Link, order *rounds.Order, task rounds.Task) (rounds.Outcome, error) {
		if order.Scouting {
			scout := pingpong.New(l, table.OpBisect)
			jumps, err := scout.Scout(s.Sizes)
			return rounds.Outcome{Series: scout.Series(), Switches: jumps, Finished: !l.Expired()}, err
		}
		if task.IsWithinNode() {
			return sweepPair(l, &s.Options, order.ExtraSizes.WithinNode)
		}
		return sweepPair(l, &s.Options, order.ExtraSizes.BetweenNodes)
	}
	settings := s.withRule(map[string]any{"sizes_bytes": s.Sizes, "refine": s.Refine})
	return s.runPairs(lead, settings, func(director *rounds.Director, plan [][]layout.Pair) error {
		return directPingPong(s, director, plan)
	})
}

func directPingPong(s *session, director *rounds.Director, plan [][]layout.Pair) error {
	extraSizes, err := findSwitches(s, director, plan)
	if err != nil {
		return err
	}
	transport := launchcheck.Transport{Layout: s.layout}
	director.Observe = transport.Add
	if err := director.Measure(plan, extraSizes); err != nil {
		return err
	}
	if warning := transport.Warning(); warning != "" {
		s.ledger.Warn("%s", warning)
	}
	return nil
}

// sweepPair measures one pair, at the options' sizes and on both sides of each protocol switch.
func sweepPair(l *link.Link, o *Options, switchSizes []int64) (rounds.Outcome, error) {
	pinger := pingpong.New(l, table.OpPingPong)
	finished, err := pinger.Sweep(distinct(o.Sizes, switchSizes), o.rule())
	if err != nil || !finished {
		return rounds.Outcome{Series: pinger.Series()}, err
	}
	// This tells the fit which switch is the eager limit, in case its jump is too small to see.
	probe := pinger.EagerProbe()
	probe.FirstHeld(distinct(switchSizes))
	return rounds.Outcome{Series: append(probe.Series, pinger.Series()...), Finished: true}, probe.Err
}

// findSwitches has rank 0 run the scouts, in at most a quarter of the time left.
// It returns the sizes on both sides of each protocol switch.
func findSwitches(s *session, director *rounds.Director, plan [][]layout.Pair) (rounds.ExtraSizes, error) {
	if !s.Refine || len(s.Sizes) < 2 {
		return rounds.ExtraSizes{}, nil
	}
	deadline := time.Now().Add(s.ledger.TimeLeft() / 4)
	earlier := s.ledger.earlier.Last.Switches
	isSettled := earlier != nil || s.ledger.Measured() > 0 // all pairs of a run have the same sizes
	switches := map[string][]int64{}
	for _, kind := range []string{betweenNodes, withinNode} {
		found := earlier[kind]
		if !isSettled {
			isOtherKind := func(p layout.Pair) bool { return s.layout.IsWithinNode(p) != (kind == withinNode) }
			jumps, err := runScouts(director, slices.DeleteFunc(slices.Concat(plan...), isOtherKind), deadline)
			if err != nil {
				return rounds.ExtraSizes{}, err
			}
			found = pingpong.Strongest(jumps)
		}
		if len(found) > 0 {
			switches[kind] = found
		}
	}
	s.ledger.UpdateProvenance(func(p *provenance.Record) { p.Switches = switches })
	s.ledger.publishProvenance()
	return rounds.ExtraSizes{
		WithinNode: bothSides(switches[withinNode]), BetweenNodes: bothSides(switches[betweenNodes]),
	}, nil
}

// The kinds of pair, as the provenance names them.
const betweenNodes, withinNode = "between_nodes", "within_node"

func bothSides(switches []int64) []int64 {
	var sizes []int64
	for _, size := range switches {
		sizes = append(sizes, size-1, size)
	}
	return sizes
}

// runScouts has up to three of the pairs search for switches, one pair at a time.
func runScouts(director *rounds.Director, pairs []layout.Pair, deadline time.Time) ([]pingpong.Jump, error) {
	var jumps []pingpong.Jump
	note := func(_ layout.Pair, outcome rounds.Outcome) {
		jumps = append(jumps, outcome.Switches...)
		if !outcome.Finished {
			director.Ledger.Warn("the time limit cut the search for protocol switches short")
		}
	}
	scouts := min(3, len(pairs))
	for i := 0; i < scouts && director.Ledger.TimeLeft() > 0; i++ {
		scout := pairs[i*len(pairs)/scouts]
		order := rounds.Order{Scouting: true, Time: time.Until(deadline)}
		if err := director.Round([]layout.Pair{scout}, order, note); err != nil {
			return nil, err
		}
	}
	return jumps, nil
}
