package collect

import (
	"errors"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/ingest/collect/internal/streams"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/mpi"
)

const streamSizes = "8,64,256,1KiB,4KiB,16KiB,64KiB,256KiB,1MiB,4MiB"

var streamRule = stopping.Rule{Precision: 0.01, MaxReps: 400, Budget: 100 * time.Millisecond}

var streamCollector = collector{
	name:  "stream",
	short: "Measure the bandwidth and message rate between every two nodes, each way and both at once",
	long: `Measure the bandwidth and message rate between every two nodes, each way and both
at once, with up to 64 messages in flight. A repetition is one such window.
It is stored as osu_bw and osu_bibw are imported, so the two can be compared.`,
	example: `  mpirun --map-by ppr:1:node pongfit collect stream -o run
  pongfit check run --min-bandwidth 180Gbit/s`,
	flags: func(f *flagSet, o *Options) {
		flags.Sizes(f.FlagSet, &o.Sizes, "message sizes (default ten from 8 to 4MiB)")
		f.addRule(o, streamRule)
		f.addRetests(o)
		f.addSchedule(o)
	},
	prepare: func(o *Options) error {
		o.Sizes = distinct(sizesOr(o.Sizes, streamSizes))
		o.defaultRule(streamRule)
		return nil
	},
	run: runStream,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		for _, size := range o.Sizes {
			message := sum.Message(size) - 0.8*sum.Latency // those of a window overlap
			window := min(mpi.WidestWindow*message, max(sampling.VisitTime.Seconds(), 2*message))
			sum.Add(3*launch.rounds, 4*launch.pairs, window) // each way, and both at once
		}
	},
}

func runStream(s *session) error {
	lead := func(l *link.Link, _ *rounds.Order, _ rounds.Task) (rounds.Outcome, error) {
		result, err := streams.Sweep(l, s.Sizes, s.rule())
		if errors.Is(err, mpi.ErrDamaged) {
			return rounds.Outcome{Fault: err.Error() + "; this MPI, or the network between them, is faulty"}, nil
		}
		return rounds.Outcome{Series: result.Forth, Back: result.Back, Finished: result.Finished}, err
	}
	return s.runPairs(lead, s.withRule(map[string]any{"sizes_bytes": s.Sizes}), measureAll)
}
