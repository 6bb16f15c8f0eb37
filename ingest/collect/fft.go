package collect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect/internal/onesided"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
)

var fftCollector = collector{
	name:  "fft",
	short: "Run and time a parallel FFT, to compare predictions with",
	example: `  mpirun -np 4 pongfit collect fft -o fft
  pongfit predict fft --mode bsp --from bsp --against fft`,
	flags: func(f *flagSet, o *Options) {
		f.addProcs(o)
		flags.Counts(f.FlagSet, &o.ProblemSizes, "problem-sizes", "a `LIST` of lengths, powers of two (default 4K:1M)")
		f.addKernelsOnly(o)
		f.addWindow(o)
	},
	prepare: func(o *Options) error {
		o.ProblemSizes = sizesOr(o.ProblemSizes, "4K:1M")
		return prepareWindow(o)
	},
	run:        runFFT,
	cost:       programCost,
	worksAlone: true,
}

func runFFT(s *session) error {
	counts, style := processCounts(s, 1), s.windowStyle()
	if s.isRoot() {
		s.ledger.Fail(checkFFTCounts(counts, s.comm.Size, slices.Min(s.ProblemSizes)))
	}
	begin := func() {
		s.ledger.begin("process count", len(counts), s.withRule(map[string]any{
			"procs": counts, "problem_sizes": s.ProblemSizes, "chunk_bytes": s.Chunk, "variant": style.Variant(),
		}))
	}
	return onesided.Run(s.teams(), counts, style, begin, func(plan *onesided.Plan) {
		plan.AddFFTKernels(s.ProblemSizes)
		if !s.KernelsOnly {
			plan.AddFFTs(s.ProblemSizes)
		}
	})
}

func checkFFTCounts(counts []int, launched int, shortest int64) error {
	i := slices.IndexFunc(counts, func(procs int) bool { return !onesided.FFTTakes(procs, shortest) })
	if i < 0 {
		return nil
	}
	var usable []string
	for procs := 1; procs <= launched && onesided.FFTTakes(procs, shortest); procs *= 2 {
		usable = append(usable, strconv.Itoa(procs))
	}
	return usage.Errorf("an FFT of %d points cannot use %d ranks, only a power of two up to the square root; "+
		"choose from --procs %s", shortest, counts[i], strings.Join(usable, ","))
}
