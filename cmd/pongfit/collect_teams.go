package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/units"
)

// The collectors here measure many ranks at once.

func addProcsFlag(f *pflag.FlagSet, o *collect.Options) {
	countsFlag(f, &o.Procs, "procs", "process counts: a `LIST`, each of the first so many ranks (default 2, 4, ... and all)")
}

func addWindowFlags(f *pflag.FlagSet, o *collect.Options) {
	choiceFlag(f, "window", "the `KIND` of window, by MPI_Win_allocate or MPI_Win_create", []string{"allocate", "create"},
		func(s string) { o.CreateWindow = s == "create" })
	f.Func("chunk", "split blocks into puts of at most `SIZE` (default 32KiB)", func(s string) (err error) {
		o.Chunk, err = units.ParseSize(s)
		return err
	})
	addRepFlags(f, o, "400", "500ms")
}

func (a *app) bspCommand() *cobra.Command {
	return a.collector(&cobra.Command{
		Use:   "bsp -o RUN",
		Short: "Time BSP supersteps of MPI_Put and MPI_Win_fence, by process count",
		Long: `Time BSP supersteps of MPI_Put and MPI_Win_fence on the slowest rank, by process count:
empty, with a put per word, and with a block for each other rank. It also times a vector
update, for the flop rate, and the FFT's two local kernels, for predict.`,
		Example: `  mpirun pongfit collect bsp -o bsp
  pongfit fit bsp`,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		addProcsFlag(f, o)
		sizesFlag(f, &o.Sizes, "bytes that a rank sends in blocks (default 16:4MiB)")
		countFlag(f, &o.MaxWords, "max-words", "a put per word for h from the process count up to `N` (default 256)")
		countsFlag(f, &o.ProblemSizes, "problem-sizes", "the `LIST` of FFT lengths whose kernels to time (default 1K:1M)")
		f.BoolVar(&o.Get, "get", false, "use MPI_Get")
		addWindowFlags(f, o)
		return nil
	})
}

func (a *app) fftCommand() *cobra.Command {
	return a.collector(&cobra.Command{
		Use:   "fft -o RUN",
		Short: "Run and time a parallel FFT, to hold predictions against",
		Example: `  mpirun -np 4 pongfit collect fft -o fft
  pongfit predict fft --mode bsp --from bsp --against fft`,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		addProcsFlag(f, o)
		countsFlag(f, &o.ProblemSizes, "problem-sizes", "a `LIST` of lengths, powers of two (default 4K:1M)")
		addKernelsFlag(f, o)
		addWindowFlags(f, o)
		return nil
	})
}

func addKernelsFlag(f *pflag.FlagSet, o *collect.Options) {
	f.BoolVar(&o.KernelsOnly, "kernels-only", false, "time only its computing, for predict's --from")
}

func (a *app) programCommand(name, about, sizes string) *cobra.Command {
	return a.collector(&cobra.Command{
		Use:     name + " -o RUN",
		Short:   "Run and time " + about + ", to hold predictions against",
		Example: "  mpirun pongfit collect " + name + " -o " + name + "\n  pongfit predict " + name + " --from oneway --against " + name,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		addProcsFlag(f, o)
		countsFlag(f, &o.ProblemSizes, "problem-sizes", "a `LIST` of "+sizes)
		addKernelsFlag(f, o)
		addRepFlags(f, o, "400", "500ms")
		return nil
	})
}

func addDistributionFlags(f *pflag.FlagSet, o *collect.Options) {
	countFlag(f, &o.Reps, "reps", "exactly `N` repetitions a case, late ones included (default: until one of the next two is reached)")
	countFlag(f, &o.MaxReps, "max-reps", "at most `N` repetitions a case (default 1000)")
	durationFlag(f, &o.SizeBudget, "size-budget", "at most about `D` on each case (default 200ms)")
}

func (a *app) oneWayCommand() *cobra.Command {
	return a.collector(&cobra.Command{
		Use:   "oneway -o RUN",
		Short: "Time single messages on a global clock, each direction apart, under contention",
		Long: `Time single messages on a global clock, each direction apart, while 1, 2, 4, ... pairs
of nodes times 1, 2, 4, ... ranks a node send at the same instant.`,
		Example: `  mpirun pongfit collect oneway -o oneway
  pongfit show oneway --sizes 64KiB`,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		sizesFlag(f, &o.Sizes, "message sizes (default nine from 0 to 1MiB)")
		f.StringSliceVar(&o.Calls, "calls", nil, "a `LIST` from send, isend, sendrecv, and fanout from one node to several (default all)")
		addDistributionFlags(f, o)
		addPairsFlag(f, o, "a `FILE` with a pair a line, of which the first 1, 2, 4, ... send together")
		addTopologyFlag(f, o, "sweep each of its levels, and not one half of the nodes against the other")
		return nil
	})
}

func (a *app) collectiveCommand() *cobra.Command {
	return a.collector(&cobra.Command{
		Use:     "collective -o RUN",
		Short:   "Time collective operations from a common start, by size and process count",
		Example: `  mpirun pongfit collect collective --ops barrier,allreduce -o collectives`,
	}, func(f *pflag.FlagSet, o *collect.Options) func() {
		addProcsFlag(f, o)
		f.StringSliceVar(&o.Ops, "ops", nil, "a `LIST` from barrier, bcast, reduce, allreduce, gather, scatter, allgather and alltoall (default all)")
		sizesFlag(f, &o.Sizes, "bytes from or to each rank (default eight from 8 to 1MiB)")
		f.BoolVar(&o.RankTimes, "rank-times", false, "also keep each rank's own time")
		addDistributionFlags(f, o)
		return nil
	})
}
