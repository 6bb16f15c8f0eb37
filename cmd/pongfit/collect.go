package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) collectCommand() *cobra.Command {
	return group("collect COLLECTOR", "Measure the network, under mpirun or srun", "collector", a.pingPongCommand(), a.plogpCommand(),
		a.bspCommand(), a.oneWayCommand(), a.collectiveCommand(), a.fftCommand(),
		a.programCommand("jacobi", "Jacobi iteration on a cube", "edges of the cube (default 64,96,128,192)"),
		a.programCommand("farm", "a task farm", "doubles in a task (default 8K,32K,128K)"))
}

// collector makes the verb of one collector. Its own flags come from addFlags,
// which may return a step to run once they are parsed.
func (a *app) collector(cmd *cobra.Command, addFlags func(*pflag.FlagSet, *collect.Options) func()) *cobra.Command {
	var o collect.Options
	f := cmd.Flags()
	f.SortFlags = false
	out := addOutputFlag(cmd, true, "the `RUN` folder to create")
	finish := addFlags(f, &o)
	durationFlag(f, &o.TimeLimit, "time-limit", "stop after `D`, such as 20m, keeping what was measured (exit 3)")
	durationFlag(f, &o.StallLimit, "stall-limit", "end the run, naming the pair, if a rank gives no sign of life for `D` (default 10m; exit 3)")
	resume := f.Bool("resume", false, "if the run is there already, measure only what it lacks")
	f.Uint64Var(&o.Seed, "seed", 0, "seed `N` of the order in which cases are measured")
	f.StringVar(&o.Cluster, "cluster", "", "the cluster's `NAME` (default Slurm's)")
	f.StringVar(&o.Night, "night", "", "the `DATE` to file the run under, YYYY-MM-DD (default today)")
	f.StringVar(&o.Library, "mpi-library", os.Getenv("PONGFIT_MPI_LIBRARY"), "the MPI library `FILE` to load (default $PONGFIT_MPI_LIBRARY, else the launcher's)")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		if finish != nil {
			finish()
		}
		// Never stopped: a second signal, from the launcher, must not cut the last write short.
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		return pipelines.Collect(ctx, cmd.Name(), o, *out, *resume, a.console.log())
	}
	return cmd
}

// readLater returns a file that only the rank that needs it will read.
func readLater(path string) collect.File {
	return collect.File{Name: path, Read: func() ([]byte, error) { return store.ReadSmall(path) }}
}

func addScheduleFlags(f *pflag.FlagSet, o *collect.Options) {
	f.BoolVar(&o.Serial, "serial", false, "measure one pair at a time, instead of a round of disjoint pairs")
	addPairsFlag(f, o, "all, or a `FILE` with a pair a line: two hosts, host:rank or ranks (default all)")
	addTopologyFlag(f, o, "without --pairs measure only a few pairs of each class")
	countFlag(f, &o.PairsPerClass, "pairs-per-class", "with --topology, `N` pairs of each class (default 8)")
}

func addPairsFlag(f *pflag.FlagSet, o *collect.Options, usage string) {
	f.Func("pairs", usage, func(path string) error {
		if o.Pairs, o.AllPairs = (collect.File{}), path == "all"; !o.AllPairs {
			o.Pairs = readLater(path)
		}
		return nil
	})
}

func addTopologyFlag(f *pflag.FlagSet, o *collect.Options, effect string) {
	f.Func("topology", "Slurm's topology.conf `FILE`: record the tree, and "+effect, func(path string) error {
		o.Topology = readLater(path)
		return nil
	})
}

func addRepFlags(f *pflag.FlagSet, o *collect.Options, most, budget string) {
	countFlag(f, &o.Reps, "reps", "exactly `N` repetitions a case (default: until one of the next three is reached)")
	positiveFlag(f, &o.Precision, "precision", "half-width of the median's 95% interval, as a `FRACTION` of it (default 0.01)")
	countFlag(f, &o.MaxReps, "max-reps", "at most `N` repetitions a case (default "+most+")")
	durationFlag(f, &o.SizeBudget, "size-budget", "at most about `D` on each case (default "+budget+")")
}

// addRefinedSizes adds --sizes and --refine, and returns the step that settles the latter's default.
func addRefinedSizes(f *pflag.FlagSet, o *collect.Options, sizes, refine string) func() {
	hasRange := sizesFlag(f, &o.Sizes, "message sizes (default "+sizes+")")
	f.BoolVar(&o.Refine, "refine", false, refine+" (default on for a range of sizes, off for a list)")
	return func() {
		if !f.Changed("refine") {
			o.Refine = o.Sizes == nil || *hasRange
		}
	}
}

func (a *app) pingPongCommand() *cobra.Command {
	return a.collector(&cobra.Command{
		Use:   "pingpong -o RUN",
		Short: "Time round trips between every two nodes, by message size",
		Long: `Time round trips between every two nodes, by message size, in tournament rounds.

With several ranks on a node, its first two are measured too. On one machine,
every two ranks are. Every repetition is kept, as half a round trip.`,
		Example: `  mpirun --map-by ppr:1:node pongfit collect pingpong -o run
  mpirun -np 2 pongfit collect pingpong --sizes 8,1KiB,1MiB --reps 100 -o run`,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		finish := addRefinedSizes(f, o, "0:4MiB", "find protocol switches to the byte")
		addRepFlags(f, o, "1000", "250ms")
		f.Func("retests", "at the end, measure up to `N` of the slowest pairs again, alone (default 4 to 32, by the number of nodes)", func(s string) error {
			n, err := strconv.ParseUint(s, 10, 31)
			if o.Retests = cmp.Or(int(n), -1); err != nil {
				return errors.New("it must be a whole number from 0")
			}
			return nil
		})
		addScheduleFlags(f, o)
		return finish
	})
}

func (a *app) plogpCommand() *cobra.Command {
	return a.collector(&cobra.Command{
		Use:   "plogp -o RUN",
		Short: "Measure PLogP's overheads, gaps and round trips between every two nodes",
		Example: `  mpirun --map-by ppr:1:node pongfit collect plogp -o run
  pongfit emit boost run -o plogp.txt`,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		finish := addRefinedSizes(f, o, "0:256KiB", "add sizes where the curves bend, and beyond the last while the gap per byte falls")
		countFlag(f, &o.MaxSizes, "max-sizes", "at most `N` sizes a pair (default 100)")
		positiveFlag(f, &o.MaxDiff, "max-diff", "add a size where one lies this `FRACTION` off its neighbours' line (default 0.1)")
		countFlag(f, &o.Reps, "reps", "exactly `N` repetitions a size, in place of the stopping rule")
		countFlag(f, &o.MinReps, "min-reps", "at least `N` repetitions a size (default 5)")
		countFlag(f, &o.MaxReps, "max-reps", "at most `N`; twice that up to 64 KiB, and four times up to 1 KiB (default 100)")
		levelFlag(f, &o.Confidence, "confidence `LEVEL` of the intervals (default 0.95)")
		positiveFlag(f, &o.Precision, "eps", "stop when the interval's half-width is this `FRACTION` of the mean (default 0.025)")
		durationFlag(f, &o.SizeBudget, "size-budget", "beyond --min-reps, at most about `D` on each size of a pair (default 200ms)")
		choiceFlag(f, "gaps", "`HOW` to get g, by a flood at every size or from round trips", []string{"direct", "derived"},
			func(s string) { o.DerivedGaps = s == "derived" })
		f.BoolVar(&o.NonBlocking, "nonblocking", false, "use MPI_Isend and MPI_Irecv")
		addScheduleFlags(f, o)
		return finish
	})
}
