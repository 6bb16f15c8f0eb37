package collect

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/algorithms"
	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/synced"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/tuning"
)

var collectiveCollector = collector{
	name:  "collective",
	short: "Time collective operations from a common start, by size and process count",
	example: `  mpirun pongfit collect collective --ops barrier,allreduce -o collectives
  mpirun pongfit collect collective --algorithms all -o tuning`,
	flags: func(f *flagSet, o *Options) {
		f.addProcs(o)
		flags.Words(f.FlagSet, &o.Ops, "ops",
			"a `LIST` from barrier, bcast, reduce, allreduce, gather, scatter, allgather and alltoall (default all)")
		flags.Sizes(f.FlagSet, &o.Sizes, "bytes from or to each rank (default eight from 8 to 1MiB)")
		flags.Switch(f.FlagSet, &o.RankTimes, "rank-times", "also keep each rank's own time")
		flags.Words(f.FlagSet, &o.Algorithms, "algorithms",
			"time a `LIST` of the library's algorithms, or all, against its default, with the label algorithm")
		f.addRule(o, distributionRule)
	},
	prepare: func(o *Options) (err error) {
		o.Sizes = sizesOr(o.Sizes, "8,64,512,4KiB,16KiB,64KiB,256KiB,1MiB")
		o.defaultRule(distributionRule)
		o.Ops, err = chosen("--ops", o.Ops, mpi.Collectives)
		if o.Algorithms != nil && (o.RankTimes || labels.Get(o.Labels, tuning.Label) != "") {
			return usage.Errorf("--algorithms sets the label algorithm, and keeps only spans; " +
				"leave out --rank-times and that --label")
		}
		return err
	},
	run: runCollective,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		for _, procs := range o.procsAmong(launch.ranks) {
			turns, series := 1, 2
			if o.RankTimes {
				series += procs
			}
			if o.Algorithms != nil {
				const usualAlgorithms, secondTrials = 6, 3
				turns, series = usualAlgorithms+secondTrials, usualAlgorithms+secondTrials
			}
			for _, op := range o.Ops {
				for _, size := range o.Sizes {
					steps := 2 * cost.Doublings(procs)
					if synced.HoldsOneForEach(op) {
						steps = max(steps, procs)
					}
					sum.Add(turns, series, commonStart+float64(steps)*sum.Message(size))
				}
			}
		}
	},
}

func runCollective(s *session) error {
	counts := processCounts(s, 2)
	var library *tuning.Library
	if s.isRoot() {
		settings := map[string]any{"procs": counts, "sizes_bytes": s.Sizes, "ops": s.Ops, "rank_times": s.RankTimes}
		if s.Algorithms != nil {
			settings["algorithms"], library = s.Algorithms, findAlgorithms(s)
		}
		s.ledger.begin("process count", len(counts), s.withRule(settings))
	}
	lead := func(crew *team.Crew[synced.Request]) (bool, error) {
		conductor, err := synced.NewConductor(crew, nil)
		if err != nil {
			return false, err
		}
		if library != nil {
			return conductor.Algorithms(library, s.Ops, s.Sizes)
		}
		return conductor.Collectives(s.Ops, s.Sizes, s.RankTimes)
	}
	return team.Run(s.teams(), team.FirstRanks(counts), synced.Join, lead)
}

// openMPI starts MPI. To try algorithms it turns Open MPI's dynamic rules on, which by itself changes no choice.
func openMPI(o *Options) (mpi.World, error) {
	if _, isSet := os.LookupEnv(algorithms.DynamicRules); o.Algorithms != nil && !isSet {
		_ = os.Setenv(algorithms.DynamicRules, "1") // the name is valid, and the library is asked for the effect
		defer os.Unsetenv(algorithms.DynamicRules)
	}
	return mpi.Open(o.Library)
}

// findAlgorithms has rank 0 ask the library for the algorithms that the options name, and record them.
func findAlgorithms(s *session) *tuning.Library {
	library, err := algorithms.Discover(s.comm.World, s.Ops, len(s.layout.Hosts) > 1 && s.layout.PPN() > 1)
	if err != nil {
		s.ledger.Fail(usage.Errorf("--algorithms: %w", err))
		return nil
	}
	if !slices.Equal(s.Algorithms, []string{"all"}) {
		names := []string{tuning.Default}
		for op, all := range library.Algorithms {
			for _, a := range all {
				names = append(names, a.Name)
			}
			library.Algorithms[op] = slices.DeleteFunc(all, func(a tuning.Algorithm) bool {
				return !slices.Contains(s.Algorithms, a.Name) && a.Name != tuning.Unrivalled
			})
		}
		_, err = chosen("--algorithms", s.Algorithms, distinct(names))
		s.ledger.Fail(err)
	}
	s.ledger.UpdateProvenance(func(p *provenance.Record) { p.Algorithms, _ = json.Marshal(library) }) // it is plain data
	return library
}
