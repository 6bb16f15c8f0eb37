package collect

import (
	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/synced"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/mpi"
)

var collectiveCollector = collector{
	name:    "collective",
	short:   "Time collective operations from a common start, by size and process count",
	example: `  mpirun pongfit collect collective --ops barrier,allreduce -o collectives`,
	flags: func(f *flagSet, o *Options) {
		f.addProcs(o)
		flags.Words(f.FlagSet, &o.Ops, "ops",
			"a `LIST` from barrier, bcast, reduce, allreduce, gather, scatter, allgather and alltoall (default all)")
		flags.Sizes(f.FlagSet, &o.Sizes, "bytes from or to each rank (default eight from 8 to 1MiB)")
		flags.Switch(f.FlagSet, &o.RankTimes, "rank-times", "also keep each rank's own time")
		f.addRule(o, distributionRule)
	},
	prepare: func(o *Options) (err error) {
		o.Sizes = sizesOr(o.Sizes, "8,64,512,4KiB,16KiB,64KiB,256KiB,1MiB")
		o.defaultRule(distributionRule)
		o.Ops, err = chosen("--ops", o.Ops, mpi.Collectives)
		return err
	},
	run: runCollective,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		for _, procs := range o.procsAmong(launch.ranks) {
			series := 2
			if o.RankTimes {
				series += procs
			}
			for _, op := range o.Ops {
				for _, size := range o.Sizes {
					steps := 2 * cost.Doublings(procs)
					if synced.HoldsOneForEach(op) {
						steps = max(steps, procs)
					}
					sum.Add(1, series, commonStart+float64(steps)*sum.Message(size))
				}
			}
		}
	},
}

func runCollective(s *session) error {
	counts := processCounts(s, 2)
	if s.isRoot() {
		s.ledger.begin("process count", len(counts), s.withRule(map[string]any{
			"procs": counts, "sizes_bytes": s.Sizes, "ops": s.Ops, "rank_times": s.RankTimes,
		}))
	}
	lead := func(crew *team.Crew[synced.Request]) (bool, error) {
		conductor, err := synced.NewConductor(crew, nil)
		if err != nil {
			return false, err
		}
		return conductor.Collectives(s.Ops, s.Sizes, s.RankTimes)
	}
	return team.Run(s.teams(), team.FirstRanks(counts), synced.Join, lead)
}
