package collect

import (
	"cmp"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/overheads"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
)

const plogpSizes = "0:256KiB"

var plogpCollector = collector{
	name:  "plogp",
	short: "Measure PLogP's overheads, gaps and round trips between every two nodes",
	example: `  mpirun --map-by ppr:1:node pongfit collect plogp -o run
  pongfit emit boost run -o plogp.txt`,
	flags:   plogpFlags,
	prepare: preparePLogP,
	run:     runPLogP,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		sum.Rule.MaxReps *= 4
		turns := 1
		if o.Refine { // it adds about as many sizes again
			turns = 2
		}
		const messagesARepetition, metrics = 20, 4
		for _, size := range o.Sizes {
			sum.Add(turns*launch.rounds, turns*metrics*launch.pairs, messagesARepetition*sum.Message(size))
		}
	},
}

func plogpFlags(f *flagSet, o *Options) {
	f.addRefinedSizes(o, plogpSizes,
		"add sizes where the curves bend, and beyond the last while the gap per byte falls")
	flags.Count(f.FlagSet, &o.MaxSizes, "max-sizes", "at most `N` sizes a pair (default 100)")
	flags.Positive(f.FlagSet, &o.MaxDiff, "max-diff",
		"add a size where one lies this `FRACTION` off its neighbours' line (default 0.1)")
	flags.Count(f.FlagSet, &o.Reps, "reps", "exactly `N` repetitions a size, in place of the stopping rule")
	flags.Count(f.FlagSet, &o.MinReps, "min-reps", "at least `N` repetitions a size (default 5)")
	flags.Count(f.FlagSet, &o.MaxReps, "max-reps",
		"at most `N`; twice that up to 64 KiB, and four times up to 1 KiB (default 100)")
	flags.Confidence(f.FlagSet, &o.Confidence, "confidence `LEVEL` of the intervals (default 0.95)")
	flags.Positive(f.FlagSet, &o.Precision, "eps",
		"stop when the interval's half-width is this `FRACTION` of the mean (default 0.025)")
	flags.Duration(f.FlagSet, &o.SizeBudget, "size-budget",
		"beyond --min-reps, at most about `D` on each size of a pair (default 200ms)")
	flags.Choice(f.FlagSet, "gaps", "`HOW` to get g, by a flood at every size or from round trips",
		[]string{"direct", "derived"}, func(how string) { o.DerivedGaps = how == "derived" })
	flags.Switch(f.FlagSet, &o.NonBlocking, "nonblocking", "use MPI_Isend and MPI_Irecv")
	f.addSchedule(o)
}

func preparePLogP(o *Options) error {
	o.Sizes = distinct([]int64{0}, sizesOr(o.Sizes, plogpSizes)) // L comes from size 0
	o.MaxReps = cmp.Or(o.MaxReps, max(100, o.MinReps))
	o.MinReps = cmp.Or(o.MinReps, min(5, o.MaxReps))
	o.Confidence = cmp.Or(o.Confidence, 0.95)
	o.Precision = cmp.Or(o.Precision, 0.025)
	o.MaxDiff = cmp.Or(o.MaxDiff, 0.1)
	o.MaxSizes = cmp.Or(o.MaxSizes, max(100, len(o.Sizes)))
	o.SizeBudget = cmp.Or(o.SizeBudget, 200*time.Millisecond)
	switch {
	case o.MinReps < 0 || o.MinReps > o.MaxReps:
		return usage.Errorf("--min-reps %d is not from 1 to --max-reps, %d", o.MinReps, o.MaxReps)
	case !(o.Confidence > 0 && o.Confidence < 1):
		return usage.Errorf("--confidence is a level between 0 and 1, such as 0.95")
	case !(o.MaxDiff > 0):
		return usage.Errorf("--max-diff is a fraction above 0, such as 0.1")
	case len(o.Sizes) < 2 || o.MaxSizes < 2:
		return usage.Errorf("a PLogP model needs size 0 and one more; widen --sizes or raise --max-sizes")
	}
	o.Sizes = thin(o.Sizes, o.MaxSizes)
	return nil
}

// thin keeps at most so many sizes, evenly chosen and with both ends.
func thin(sizes []int64, most int) []int64 {
	if len(sizes) <= most {
		return sizes
	}
	kept := make([]int64, most)
	for i := range kept {
		kept[i] = sizes[i*(len(sizes)-1)/(most-1)]
	}
	return kept
}

func runPLogP(s *session) error {
	_, clockCost := s.comm.Clock()
	plan := overheads.Plan{
		Sizes: s.Sizes, Refine: s.Refine, MaxSizes: s.MaxSizes, MaxDiff: s.MaxDiff,
		Reps: s.Reps, MinReps: s.MinReps, MaxReps: s.MaxReps,
		Confidence: s.Confidence, Precision: s.Precision, Budget: s.SizeBudget,
		DerivedGaps: s.DerivedGaps, NonBlocking: s.NonBlocking, ClockCost: clockCost,
	}
	lead := func(l *link.Link, _ *rounds.Order, _ rounds.Task) (rounds.Outcome, error) {
		series, finished, err := overheads.Measure(l, plan)
		return rounds.Outcome{Series: series, Finished: finished}, err
	}
	settings := map[string]any{
		"sizes_bytes": s.Sizes, "refine": s.Refine, "max_sizes": s.MaxSizes, "max_diff": s.MaxDiff,
		"min_reps": s.MinReps, "max_reps": s.MaxReps,
		"confidence": s.Confidence, "eps": s.Precision, "size_budget_s": s.SizeBudget.Seconds(),
		"derived_gaps": s.DerivedGaps, "nonblocking": s.NonBlocking,
	}
	if s.Reps > 0 {
		settings["reps"] = s.Reps
	}
	return s.runPairs(lead, settings, measureAll)
}
