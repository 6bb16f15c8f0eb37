package collect

import (
	"cmp"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/onesided"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
)

var bspCollector = collector{
	name:  "bsp",
	short: "Time BSP supersteps of MPI_Put and MPI_Win_fence, by process count",
	long: `Time BSP supersteps of MPI_Put and MPI_Win_fence on the slowest rank, by process count:
empty, with a put per word, and with a block for each other rank. It also times a vector
update, for the flop rate, and the FFT's two local kernels, for predict.`,
	example: `  mpirun pongfit collect bsp -o bsp
  pongfit fit bsp`,
	flags: func(f *flagSet, o *Options) {
		f.addProcs(o)
		flags.Sizes(f.FlagSet, &o.Sizes, "bytes that a rank sends in blocks (default 16:4MiB)")
		flags.Count(f.FlagSet, &o.MaxWords, "max-words",
			"a put per word for h from the process count up to `N` (default 256)")
		flags.Counts(f.FlagSet, &o.ProblemSizes, "problem-sizes",
			"the `LIST` of FFT lengths whose kernels to time (default 1K:1M)")
		flags.Switch(f.FlagSet, &o.Get, "get", "use MPI_Get")
		f.addWindow(o)
	},
	prepare: prepareBSP,
	run:     runBSP,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		const wordCounts = 16
		sum.AddUnknown(len(o.procsAmong(launch.ranks)) * (wordCounts + len(o.Sizes) + 2*len(o.ProblemSizes)))
	},
}

func prepareBSP(o *Options) error {
	const mostWords = 1 << 20
	o.Sizes = sizesOr(o.Sizes, "16:4MiB")
	o.ProblemSizes = sizesOr(o.ProblemSizes, "1K:1M")
	o.MaxWords = cmp.Or(o.MaxWords, 256)
	if o.MaxWords < 0 || o.MaxWords > mostWords {
		return usage.Errorf("--max-words must be from 1 to %d", mostWords)
	}
	return prepareWindow(o)
}

func runBSP(s *session) error {
	counts, style := processCounts(s, 2), s.windowStyle()
	begin := func() {
		s.ledger.begin("process count", len(counts), s.withRule(map[string]any{
			"procs": counts, "sizes_bytes": s.Sizes, "max_words": s.MaxWords,
			"chunk_bytes": s.Chunk, "variant": style.Variant(), "problem_sizes": s.ProblemSizes,
		}))
	}
	return onesided.Run(s.teams(), counts, style, begin, func(plan *onesided.Plan) {
		plan.AddFFTKernels(s.ProblemSizes)
		plan.AddSupersteps(s.MaxWords, s.Sizes)
		plan.AddVectorUpdates()
	})
}

// addWindow defines the flags that BSP shares with the FFT.
func (f *flagSet) addWindow(o *Options) {
	flags.Choice(f.FlagSet, "window", "the `KIND` of window, by MPI_Win_allocate or MPI_Win_create",
		[]string{"allocate", "create"}, func(kind string) { o.CreateWindow = kind == "create" })
	f.Func("chunk", "split blocks into puts of at most `SIZE` (default 32KiB)", func(text string) (err error) {
		o.Chunk, err = units.ParseSize(text)
		return err
	})
	f.addRule(o, programRule)
}

// defaultChunk is the longest put. Over TCP, Open MPI sometimes sends longer ones one direction at a time.
const defaultChunk = 32 << 10

// prepareWindow fills in and checks the options that BSP shares with the FFT.
func prepareWindow(o *Options) error {
	o.Chunk = cmp.Or(o.Chunk, defaultChunk)
	if o.Chunk < 16 || o.Chunk%16 != 0 || o.Chunk > mpi.MaxMessage {
		return usage.Errorf("--chunk must be a multiple of 16 bytes, up to 1 GiB")
	}
	for _, n := range o.ProblemSizes {
		isPowerOfTwo := n&(n-1) == 0
		if n < 4 || n > onesided.LongestFFT || !isPowerOfTwo {
			return usage.Errorf("the FFT cannot take the length %d; --problem-sizes must be powers of two from 4 to %d",
				n, onesided.LongestFFT)
		}
	}
	o.defaultRule(programRule)
	return nil
}

func (o *Options) windowStyle() onesided.Style {
	return onesided.Style{Get: o.Get, Create: o.CreateWindow, Chunk: o.Chunk}
}
