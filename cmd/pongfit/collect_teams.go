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
		addWindowFlags(f, o)
		return nil
	})
}
