package synced

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect/internal/algorithms"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	// hopeless is by how much an algorithm's best visit must exceed another's typical one for it to be dropped.
	hopeless = 1.5
	// promising is the most of the default's time with which an algorithm gets a second trial, and finalists how many do.
	promising, finalists = 0.94, 2
	// However slow a collective is, its trials take so many repetitions, since its times often fall into two modes.
	leastInFirst, leastInSecond = 15, 45
)

// entrant is one algorithm at one size.
type entrant struct {
	*team.Trial
	algorithm tuning.Algorithm
	size      table.Int
	isRefused bool
}

// median returns that of the times which count, or infinity.
func (e *entrant) median() float64 {
	s := &e.Tallies[0].Series
	var times []float64
	for i, seconds := range s.Times {
		if status := s.StatusAt(i); status == table.OK || status == table.BelowClock {
			times = append(times, seconds)
		}
	}
	if times == nil {
		return math.Inf(1)
	}
	return stats.MedianInPlace(times)
}

// isHopelessAmong reports whether even its best visit was far slower than a rival that may go into a rule.
func (e *entrant) isHopelessAmong(rivals []*entrant) bool {
	tally := e.Tallies[0]
	if len(tally.Visits) < stopping.LeastVisits || e.algorithm.Name == tuning.Default {
		return false
	}
	best := math.Inf(1)
	for i := range tally.Visits {
		best = min(best, stats.Median(tally.Visit(i)))
	}
	return slices.ContainsFunc(rivals, func(rival *entrant) bool { return best > hopeless*rival.median() })
}

// contest is the algorithms of one collective on one team.
type contest struct {
	*Conductor
	library *tuning.Library
	op      string
	skipped map[string][]string // the sizes, by the algorithm and the reason
}

// Algorithms times the library's algorithms and its default against each other, one collective after another.
// It reports whether time lasted.
func (c *Conductor) Algorithms(library *tuning.Library, ops []string, sizes []int64) (finished bool, err error) {
	for _, op := range ops {
		finished, err := (&contest{c, library, op, map[string][]string{}}).run(sizes)
		if err != nil || !finished {
			return false, err
		}
		c.Ledger.Progress()
	}
	return true, nil
}

// run stores nothing unless both trials are finished, so that --resume makes them anew together.
func (c *contest) run(wanted []int64) (finished bool, err error) {
	sizes := c.sizesOf(c.op, wanted)
	var first []*entrant
	for _, size := range sizes {
		first = append(first, c.field(size)...)
	}
	rule := c.Rule
	rule.MinReps = min(leastInFirst, rule.MaxReps)
	finished, err = c.Visit(trialsOf(first), rule)
	if err != nil || !finished {
		return false, err
	}
	var second []*entrant
	for _, size := range sizes {
		second = append(second, c.final(first, size)...)
	}
	rule.MinReps, rule.Budget = min(leastInSecond, rule.MaxReps), 2*rule.Budget
	finished, err = c.Visit(trialsOf(second), rule)
	if err != nil || !finished {
		return false, err
	}
	all := trialsOf(slices.Concat(first, second))
	c.Store(all)
	c.warnOfLateStarts(all)
	c.nameSkipped(first, len(sizes))
	return true, nil
}

func trialsOf(entrants []*entrant) (trials []*team.Trial) {
	for _, e := range entrants {
		trials = append(trials, e.Trial)
	}
	return trials
}

// field returns the default, and the algorithms that apply at a size.
func (c *contest) field(size table.Int) []*entrant {
	field := []*entrant{c.enter(tuning.Algorithm{Name: tuning.Default}, size, 0)}
	usable := slices.Clone(field)
	for _, a := range c.library.Algorithms[c.op] {
		if why := c.library.Misfit(c.op, a, c.Procs(), size.N); why != "" {
			c.skip(a, size, why)
			continue
		}
		e := c.enter(a, size, 0)
		e.IsDropped = func() bool { return e.isRefused || c.Rule.Reps == 0 && e.isHopelessAmong(usable) }
		field = append(field, e)
		if c.library.Hazard(c.op, a.Name) == "" {
			usable = append(usable, e)
		}
	}
	return field
}

// final returns fresh trials of the default and of those that beat it, since the best of several has had some luck.
// Of those that may not go into a rule, only the winner has one.
func (c *contest) final(first []*entrant, size table.Int) (final []*entrant) {
	field := slices.DeleteFunc(slices.Clone(first), func(e *entrant) bool { return e.size != size })
	usual := field[0]
	slices.SortStableFunc(field, func(a, b *entrant) int { return cmp.Compare(a.median(), b.median()) })
	usable := 0
	for place, e := range field {
		isUsable := c.library.Hazard(c.op, e.algorithm.Name) == ""
		if e.median() >= promising*usual.median() || usable == finalists {
			break
		}
		if isUsable {
			usable++
		}
		if isUsable || place == 0 {
			final = append(final, c.enter(e.algorithm, size, 1))
		}
	}
	if final == nil {
		return nil
	}
	return append(final, c.enter(usual.algorithm, size, 1))
}

func (c *contest) enter(a tuning.Algorithm, size table.Int, attempt int) *entrant {
	e := &entrant{algorithm: a, size: size}
	request := Request{Call: c.op, Size: size.N, Force: algorithms.Forcing(c.library, c.op, a)}
	request.IsStaggered = true // a gain that needs the ranks in perfect step is none for a program
	e.Trial = c.collectiveTrial(request, []table.Key{{Op: c.op, Metric: table.MetricSpan, SizeBytes: size}}, &e.isRefused)
	key := &e.Tallies[0].Series.Key
	key.Labels = labels.Merge(key.Labels, labels.Format(map[string]string{tuning.Label: a.Name}))
	key.Attempt = table.Some(attempt)
	return e
}

func (c *contest) skip(a tuning.Algorithm, size table.Int, why string) {
	what := a.Name + "\x00" + why
	c.skipped[what] = append(c.skipped[what], units.Size(size.N))
}

func (c *contest) nameSkipped(entrants []*entrant, sizes int) {
	for _, e := range entrants {
		if e.isRefused {
			c.skip(e.algorithm, e.size, "the library says that it does not apply")
		}
	}
	for _, what := range slices.Sorted(maps.Keys(c.skipped)) {
		name, why, _ := strings.Cut(what, "\x00")
		at := ""
		if len(c.skipped[what]) < sizes {
			at = " at " + strings.Join(c.skipped[what], ", ")
		}
		c.Ledger.Warn("%s on %d ranks: %s is skipped%s, since %s", c.op, c.Procs(), name, at, why)
	}
}
