package team

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/table"
)

const (
	usualSamples = 20_000_000  // what rank 0 holds of one team at most, unless --reps asks for more
	mostSamples  = 100_000_000 // even then
)

// Batch makes n repetitions. For each key of its trial it returns their times, and perhaps their statuses and starts.
type Batch func(n int) ([]table.Series, error)

// Trial is one thing that a team times, again and again.
type Trial struct {
	Tallies []*sampling.Tally // by key; the first decides when there are enough samples
	// IsDropped, if set, may end the trial before it has enough samples.
	IsDropped func() bool
	batch     Batch
}

// NewTrial returns a trial with a series for each key. Keys without a number of ranks get the team's.
func (c *Crew[R]) NewTrial(batch Batch, keys ...table.Key) *Trial {
	t := &Trial{batch: batch}
	ppn := c.Layout.PPNOf(c.Ranks)
	for _, key := range keys {
		if !key.NProcs.Known {
			key.NProcs, key.PPN = table.Some(c.Procs()), table.Some(ppn)
		}
		t.Tallies = append(t.Tallies, &sampling.Tally{Series: table.Series{Key: c.Ledger.Key(key)}})
	}
	return t
}

// NewSlowTrial is NewTrial for what warms itself up, and takes a whole visit for one time of each key.
func (c *Crew[R]) NewSlowTrial(sample func() ([]float64, error), keys ...table.Key) *Trial {
	t := c.NewTrial(func(n int) ([]table.Series, error) {
		series := make([]table.Series, len(keys))
		for range n {
			times, err := sample()
			if err != nil {
				return nil, err
			}
			for i, seconds := range times {
				series[i].Times = append(series[i].Times, seconds)
			}
		}
		return series, nil
	}, keys...)
	t.Tallies[0].Each = 2 * sampling.VisitTime
	return t
}

// Sweep visits the trials in shuffled passes until each has enough samples, and writes them.
// It reports whether time lasted.
func (l *Launch) Sweep(trials []*Trial) (finished bool, err error) {
	finished, err = l.Visit(trials, l.Rule)
	l.Store(trials)
	return finished, err
}

// Store writes what some trials have measured.
func (l *Launch) Store(trials []*Trial) {
	var measured []table.Series
	for _, trial := range trials {
		for _, t := range trial.Tallies {
			if len(t.Counted) > 0 {
				measured = append(measured, t.Series)
			}
		}
	}
	l.Ledger.Write(measured, 0)
}

// withinMemory holds a rule to what rank 0 can keep in memory.
func (l *Launch) withinMemory(rule stopping.Rule, trials []*Trial) stopping.Rule {
	series := 0
	for _, t := range trials {
		series += len(t.Tallies)
	}
	rule.MaxReps = min(rule.MaxReps, max(usualSamples/max(series, 1), stopping.LeastVisits))
	if rule.Reps*series > mostSamples {
		l.Ledger.Fail(usage.Errorf("%d series of %d repetitions are more than %d samples; ask for fewer",
			series, rule.Reps, mostSamples))
	}
	return rule
}

// Visit is Sweep by some rule, without the writing.
func (l *Launch) Visit(trials []*Trial, rule stopping.Rule) (finished bool, err error) {
	rule = l.withinMemory(rule, trials)
	random := rand.New(rand.NewPCG(l.Seed, uint64(len(trials))))
	open := slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool {
		return l.Ledger.Has(&t.Tallies[0].Series.Key)
	})
	for len(open) > 0 {
		random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
		for _, t := range open {
			if l.Ledger.TimeLeft() <= 0 {
				return false, nil
			}
			if err := l.visit(t, rule); err != nil {
				return false, err
			}
		}
		open = slices.DeleteFunc(open, func(t *Trial) bool {
			return rule.Next(t.Tallies[0]) == 0 || t.IsDropped != nil && t.IsDropped()
		})
	}
	return true, nil
}

func (l *Launch) visit(t *Trial, rule stopping.Rule) error {
	first := t.Tallies[0]
	if first.Each == 0 { // the first repetition sets things up, and only the second shows what one takes
		for range 2 {
			if err := l.batch(t, 1, 0); err != nil {
				return err
			}
			if l.Ledger.TimeLeft() <= 0 {
				return nil
			}
		}
		first.Spent = 0
	}
	// However slow it is, a repetition that follows another case finds the caches cold.
	leastWarmups := first.Affordable(sampling.VisitTime, 0, 1)
	warmups := first.Affordable(sampling.WarmupTime, leastWarmups, 4)
	// Short batches keep the clock's comparisons close together, also with a fixed number of repetitions.
	return l.batch(t, warmups, first.Affordable(rule.Budget/20, 1, rule.Next(first)))
}

func (l *Launch) batch(t *Trial, warmups, n int) error {
	start := l.Comm.Now()
	series, err := t.batch(warmups + n)
	if err != nil {
		return err
	}
	elapsed, first := time.Duration(l.Comm.Now()-start), t.Tallies[0]
	first.Each = max(elapsed/time.Duration(warmups+n), 1)
	first.Spent += elapsed
	for i := range series {
		t.Tallies[i].AddSeries(&series[i], warmups, l.Comm.Epoch+start)
	}
	return nil
}

// Slowest returns for each of n positions in the answers, from an offset and a stride apart,
// the most seconds that any rank took.
func Slowest(answers [][]int64, n, offset, stride int) table.Series {
	times := make([]float64, n)
	for _, nanoseconds := range answers {
		for i := range times {
			times[i] = max(times[i], float64(nanoseconds[offset+i*stride])/1e9)
		}
	}
	return table.Series{Times: times}
}

// KernelKey returns the key of a piece of computing that all members do at once.
func KernelKey(name string, problemSize, flops int64) table.Key {
	return table.Key{
		Op: table.OpKernel, Metric: table.MetricRankMax, Variant: name,
		ProblemSize: table.Some(problemSize), Flops: table.Some(flops),
	}
}
