package collect

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/table"
)

// Collectors of many ranks at once share one protocol. For each step some
// ranks, of which rank 0 is one, form a team while the others sleep. Rank 0 sends
// requests; every member, rank 0 too, serves each, and rank 0 gathers the answers.

// member is one rank's part in a team. Its answers to one request are equally long on all ranks.
type member[R any] func(request R) ([]int64, error)

// crew is a team as rank 0 sees it.
type crew[R any] struct {
	*session
	team  mpi.Team
	ranks []int // the members
	procs int   // their number
	serve member[R]
}

// call has every member serve a request, and returns their answers by rank.
func (c *crew[R]) call(request R) ([][]int64, error) {
	data, err := encode(request)
	if err = cmp.Or(err, c.world.pulse()); err == nil {
		_, err = c.team.Share(data)
	}
	if err != nil {
		return nil, err
	}
	return answerTo(c.team, c.serve, request)
}

func answerTo[R any](team mpi.Team, serve member[R], request R) ([][]int64, error) {
	mine, err := serve(request)
	if err != nil {
		return nil, err
	}
	return team.Gather(mine)
}

// inTeams runs, on every rank, the teams that rank 0 lists, while time lasts.
// lead runs on rank 0, and reports whether it measured all that it meant to.
func inTeams[R any](s *session, teams [][]int, join func(team mpi.Team, procs int) member[R], lead func(*crew[R]) (bool, error)) error {
	for i := 0; ; i++ {
		var ranks []int
		if s.rank == 0 && i < len(teams) && s.timeLeft() > 0 {
			ranks = teams[i]
		}
		ranks, err := share(s, ranks)
		if err != nil || len(ranks) == 0 {
			return err
		}
		s.watch.doing(fmt.Sprintf("the team of %d ranks", len(ranks)))
		team, err := s.world.Team(ranks)
		if team != nil {
			err = quietly(func() error { return (&crew[R]{s, team, ranks, len(ranks), join(team, len(ranks))}).work(lead) })
		}
		if err != nil {
			return err
		}
		if s.rank == 0 && s.begun {
			s.progress()
		}
	}
}

func (c *crew[R]) work(lead func(*crew[R]) (bool, error)) error {
	if c.rank == 0 {
		if c.layout.crowded(c.ranks) {
			c.warn(crowdedWarning)
		}
		finished, err := lead(c)
		if err != nil {
			return err
		}
		if finished {
			c.write(nil, 1)
		}
	}
	for { // an empty request dismisses the team
		data, err := c.team.Share(nil)
		if err != nil || len(data) == 0 {
			return cmp.Or(err, c.team.Close())
		}
		request, err := decode[R](data, c.world.pulse())
		if err == nil {
			_, err = answerTo(c.team, c.serve, request)
		}
		if err != nil {
			return err
		}
	}
}

// firstRanks returns a team of the first so many ranks for each count.
func firstRanks(counts []int) [][]int {
	teams := make([][]int, len(counts))
	for i, n := range counts {
		for rank := range n {
			teams[i] = append(teams[i], rank)
		}
	}
	return teams
}

// processCounts returns those that the options name, or else 2, 4, ... and all
// ranks. The largest comes first: what fails only between hosts then fails before a run folder is made.
func (s *session) processCounts(least int) []int {
	counts := slices.Clone(s.Procs)
	if counts == nil {
		for p := 2; p < s.size; p *= 2 {
			counts = append(counts, p)
		}
		counts = append(counts, s.size)
	}
	slices.Sort(counts)
	if counts = slices.Compact(counts); s.rank == 0 && (counts[0] < least || counts[len(counts)-1] > s.size) {
		s.fail(usagef("--procs must be from %d to the %d ranks launched", least, s.size))
	}
	counts = slices.DeleteFunc(counts, func(n int) bool { return n < least || n > s.size })
	slices.Reverse(counts)
	return counts
}

// trial is one thing that a team times, again and again.
type trial struct {
	tallies []*tally // the first decides when there are enough samples
	// run returns, for each tally, n repetitions' times, and perhaps their statuses and starts.
	run func(n int) ([]table.Series, error)
}

func (c *crew[R]) newTrial(run func(n int) ([]table.Series, error), keys ...table.Key) *trial {
	t := &trial{run: run}
	ppn := c.layout.ppnOf(c.ranks)
	for _, key := range keys {
		if !key.NProcs.Known {
			key.NProcs, key.PPN = table.Some(c.procs), table.Some(ppn)
		}
		t.tallies = append(t.tallies, &tally{series: table.Series{Key: c.runKey(key)}})
	}
	return t
}

// mostSamples bounds what rank 0 holds of one team, unless --reps asks for more.
const mostSamples = 20_000_000

// sweep visits the trials in shuffled passes until each has enough samples, and writes them. It reports whether time lasted.
func (s *session) sweep(trials []*trial) (finished bool, err error) {
	random, open := rand.New(rand.NewPCG(s.Seed, uint64(len(trials)))), slices.Clone(trials)
	open = slices.DeleteFunc(open, func(t *trial) bool { return s.earlier.has(&t.tallies[0].series.Key) })
	rule, series := s.Options, 0
	for _, t := range trials {
		series += len(t.tallies)
	}
	if rule.MaxReps = min(rule.MaxReps, max(mostSamples/max(series, 1), leastReps)); rule.Reps*series > 5*mostSamples {
		s.fail(usagef("%d series of %d repetitions are more than %d samples; ask for fewer", series, rule.Reps, 5*mostSamples))
	}
	for len(open) > 0 && s.timeLeft() > 0 && err == nil {
		random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
		open = slices.DeleteFunc(open, func(t *trial) bool {
			if err == nil && s.timeLeft() > 0 {
				err = s.visit(t, wanted(t.tallies[0], &rule))
			}
			return wanted(t.tallies[0], &rule) == 0
		})
	}
	var measured []table.Series
	for _, t := range trials {
		for _, one := range t.tallies {
			if len(one.counted) > 0 {
				measured = append(measured, one.series)
			}
		}
	}
	s.write(measured, 0)
	return len(open) == 0, err
}

func (s *session) visit(t *trial, n int) error {
	first := t.tallies[0]
	batch := func(warmups, n int) error {
		start := s.world.Now()
		times, err := t.run(warmups + n)
		elapsed := time.Duration(s.world.Now() - start)
		first.each, first.spent = max(elapsed/time.Duration(warmups+n), 1), first.spent+elapsed
		for i := range times {
			t.tallies[i].addSeries(&times[i], warmups, s.epoch+start)
		}
		return err
	}
	if first.each == 0 { // the first repetition sets things up, and only the second shows what one takes
		for i := 0; i < 2; i++ {
			if err := batch(1, 0); err != nil || s.timeLeft() <= 0 {
				return err
			}
		}
		first.spent = 0
	}
	// However slow it is, a repetition that follows another case finds the caches cold.
	return batch(first.affordable(warmupTime, min(int(batchTime/first.each), 1), 4), first.affordable(min(s.SizeBudget/20, batchTime), 1, n))
}

// slowest returns for each of n positions, from an offset and a stride apart, the most seconds that any rank took.
func slowest(answers [][]int64, n, offset, stride int) table.Series {
	times := make([]float64, n)
	for _, nanoseconds := range answers {
		for i := range times {
			times[i] = max(times[i], float64(nanoseconds[offset+i*stride])/1e9)
		}
	}
	return table.Series{Times: times}
}
