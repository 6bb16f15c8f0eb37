package stopping

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/visits"
)

// source invents times about a microsecond: each visit has a level of its own, and repetitions scatter about that.
type source struct {
	visitEffect, noise float64 // as shares of the time
	skewed             bool    // the noise only ever adds, and has a spike in every fifty
}

func (s source) visit(random *rand.Rand, n int) []float64 {
	level := 1e-6 * math.Exp(s.visitEffect*random.NormFloat64())
	times := make([]float64, n)
	for i := range times {
		switch {
		case !s.skewed:
			times[i] = level * (1 + s.noise*random.NormFloat64())
		case random.IntN(50) == 0:
			times[i] = level * 10
		default:
			times[i] = level * (1 + s.noise*random.ExpFloat64())
		}
	}
	return times
}

// truth returns the median and the mean without outliers, from very many visits.
func (s source) truth() (median, mean float64) {
	random := rand.New(rand.NewPCG(0, 0))
	var all []float64
	for range 200_000 {
		all = append(all, s.visit(random, 1)...)
	}
	return stats.Median(all), keptMean(all)
}

// measure follows a rule to its end. Each visit has a warm-up, as a collector's has.
func measure(rule Rule, each time.Duration, visit func(n int) []float64) *sampling.Tally {
	t := &sampling.Tally{Each: each}
	for n := rule.Next(t); n > 0; n = rule.Next(t) {
		t.Add(visit(1+n), 1, 1+int64(t.Spent))
		t.Spent += time.Duration(1+n) * each
	}
	return t
}

// The cases run from one that stops at the first look to one that nearly always reaches the most repetitions.
// Optional stopping does most harm between the two.
func TestIntervalsHoldWhereTheRuleStops(t *testing.T) {
	testkit.NotShort(t)
	const trials = 1000
	for _, s := range []source{
		{noise: 0.03, skewed: true},
		{visitEffect: 0.014, noise: 0.03, skewed: true},
		{visitEffect: 0.02, noise: 0.03, skewed: true},
		{visitEffect: 0.03, noise: 0.03, skewed: true},
		{visitEffect: 0.02, noise: 0.02},
	} {
		median, mean := s.truth()
		random := rand.New(rand.NewPCG(1, 1))
		visit := func(n int) []float64 { return s.visit(random, n) }
		var mediansHeld, meansHeld, early float64
		for range trials {
			tally := measure(Rule{Precision: 0.01, MaxReps: 1000, Budget: time.Second}, time.Microsecond, visit)
			estimate, lo, hi := visits.Median(&tally.Series)
			if lo <= median && median <= hi {
				mediansHeld++
			}
			if len(tally.Counted) < 1000 {
				early++
				if half := (hi - lo) / 2 / estimate; !(half <= 0.01) {
					t.Fatalf("%+v: it stopped early, at ±%v", s, half)
				}
			}
			rule := Rule{Precision: 0.015, MaxReps: 400, Budget: time.Second, MeanLevel: 0.95}
			if e := Mean(measure(rule, time.Microsecond, visit), 0.95); math.Abs(e.Mean-mean) <= e.Half {
				meansHeld++
			}
		}
		t.Logf("%+v: medians %.1f%%, of which %.0f%% stopped early; means %.1f%%",
			s, 100*mediansHeld/trials, 100*early/trials, 100*meansHeld/trials)
		if min(mediansHeld, meansHeld) < 0.92*trials || max(mediansHeld, meansHeld) > 0.98*trials {
			t.Errorf("%+v: the intervals must hold the truth in 92%% to 98%% of cases", s)
		}
	}
}

func TestTightVisitsAtDifferentLevelsAreNotPrecise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	visit := func(n int) []float64 { return source{visitEffect: 0.2, noise: 1e-4}.visit(random, n) }
	for _, level := range []float64{0, 0.95} {
		rule := Rule{Precision: 0.01, MaxReps: 1000, Budget: time.Second, MeanLevel: level}
		if n := len(measure(rule, time.Microsecond, visit).Counted); n != rule.MaxReps {
			t.Errorf("it stopped after %d repetitions", n)
		}
	}
}

func TestEveryRuleMakesEnoughVisitsForAnInterval(t *testing.T) {
	steady := func(n int) []float64 { return slices.Repeat([]float64{1e-6}, n) }
	const budget = 250 * time.Millisecond
	for _, each := range []time.Duration{time.Microsecond, time.Millisecond, 30 * time.Millisecond, time.Minute} {
		rules := []Rule{
			{Precision: 0.01, MaxReps: 1000, Budget: budget},
			{Precision: 0.01, MaxReps: 7, Budget: budget},
			{Precision: 0.01, MaxReps: 1000, Budget: time.Nanosecond},
			{MaxReps: 1000, Budget: budget},
		}
		for _, reps := range []int{3, 4, 6, 20, 101, 5000} {
			rules = append(rules, Rule{Reps: reps})
		}
		for _, rule := range rules {
			tally := measure(rule, each, steady)
			n := len(tally.Counted)
			if _, lo, _ := visits.Median(&tally.Series); math.IsNaN(lo) {
				t.Errorf("%+v at %v: %d visits give no interval", rule, each, len(tally.Visits))
			}
			if rule.Reps > 0 && n != rule.Reps || rule.Reps == 0 && n > rule.MaxReps {
				t.Errorf("%+v at %v: %d repetitions", rule, each, n)
			}
			if tally.Spent < rule.Budget && n < rule.MaxReps && len(tally.Visits) < firstLook {
				t.Errorf("%+v at %v: it claimed precision after %d visits", rule, each, len(tally.Visits))
			}
		}
	}
}
