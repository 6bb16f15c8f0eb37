package collect

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/bisection"
	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
)

var bisectionCollector = collector{
	name:  "bisection",
	short: "Measure what the network carries when all nodes send at once, and each uplink's capacity",
	long: `Measure what the network carries when all nodes send at once. Random pairings give
the effective bisection bandwidth. With --topology, all nodes of each switch then
send across its uplink, which gives its capacity and its oversubscription.`,
	example: `  mpirun --map-by ppr:1:node pongfit collect bisection --topology /etc/slurm/topology.conf -o run
  pongfit fit run`,
	flags: func(f *flagSet, o *Options) {
		flags.Sizes(f.FlagSet, &o.Sizes, "message sizes (default 1MiB)")
		flags.Count(f.FlagSet, &o.Reps, "reps", "`N` samples of each figure (default 5)")
		flags.Count(f.FlagSet, &o.Pairings, "pairings", "`N` random pairings, shared among the samples (default 100)")
		f.addTopology(o, "measure its uplinks")
	},
	prepare: func(o *Options) error {
		o.Sizes = distinct(sizesOr(o.Sizes, "1MiB"))
		o.Reps, o.Pairings = cmp.Or(o.Reps, 5), cmp.Or(o.Pairings, 100)
		if o.Sizes[0] == 0 || o.Pairings < 0 {
			return usage.Errorf("--sizes and --pairings must be above 0")
		}
		return nil
	},
	run:           runBisection,
	cost:          bisectionCost,
	wantsTopology: true,
}

func bisectionCost(o *Options, launch launchSize, sum *cost.Sum) {
	spellsASample := (o.Pairings + o.Reps - 1) / o.Reps
	if o.Topology.Read != nil { // each way through a switch of about 16 nodes: all together, and four alone
		spellsASample += 2 * 5 * (launch.nodes/16 + 1)
	}
	for _, size := range o.Sizes {
		const shortestSpell, messagesASpell = 0.05, 40
		spell := max(shortestSpell, messagesASpell*sum.Message(size*int64(launch.ranks/launch.nodes)))
		sum.Add(spellsASample, spellsASample, spell)
	}
}

// uplinksAStep are measured in turns, so that another job's traffic does not fall on one alone, and then stored.
const uplinksAStep = 16

func runBisection(s *session) error {
	study := &bisection.Study{
		Sizes: s.Sizes, Pairings: (s.Pairings + s.Reps - 1) / s.Reps, Random: rand.New(rand.NewPCG(s.Seed, 0)),
	}
	steps := []team.Lead[bisection.Request]{study.MeasurePairings}
	if s.isRoot() {
		planUplinks(s, study)
		for uplinks := range slices.Chunk(study.Uplinks, uplinksAStep) {
			steps = append(steps, func(crew *team.Crew[bisection.Request]) (bool, error) {
				if err := study.Scout(crew); err != nil {
					return false, err
				}
				return study.MeasureUplinks(crew, uplinks)
			})
		}
		s.ledger.begin("step", len(steps), s.withRule(map[string]any{"sizes_bytes": s.Sizes, "pairings": s.Pairings}))
	}
	teams := team.FirstRanks(slices.Repeat([]int{s.comm.Size}, len(steps)))
	takeNext := func(crew *team.Crew[bisection.Request]) (bool, error) {
		step := steps[0]
		steps = steps[1:]
		return step(crew)
	}
	return team.Run(s.teams(), teams, bisection.Join(s.comm.World), takeNext)
}

func planUplinks(s *session, study *bisection.Study) {
	study.SetNodes(s.layout)
	tree, err := readTopology(s)
	s.ledger.Fail(err)
	switch {
	case len(s.layout.Hosts) == 1:
	case tree == nil:
		s.ledger.Warn("no uplink was measured, since only --topology says where they are")
	default:
		study.SetTree(tree.Only(s.layout.Hosts))
		if study.Uplinks == nil {
			s.ledger.Warn("no uplink was measured: that takes two nodes under one switch, and two under others")
		}
	}
}
