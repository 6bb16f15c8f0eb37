package emit

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// summariesOnly is a source without models.
type summariesOnly struct {
	Source
	rows []table.Summary
}

func (s summariesOnly) Summaries(of func(*table.Key) bool, each func(*table.Summary)) error {
	for i := range s.rows {
		if of(&s.rows[i].Key) {
			each(&s.rows[i])
		}
	}
	return nil
}

// noisyTrials gives each visit of 10 samples a level of its own, and each algorithm a second trial.
func noisyTrials(seed uint64, op string, factor func(algorithm string, attempt int, size int64) float64) summariesOnly {
	random := rand.New(rand.NewPCG(seed, 0))
	var src summariesOnly
	for _, a := range append(tuning.UsualOpenMPI().Algorithms[op], tuning.Algorithm{Name: tuning.Default}) {
		for attempt := range 2 {
			for size := int64(8); size <= 1<<20; size *= 8 {
				s := table.Series{Key: table.Key{
					Op: op, Metric: table.MetricSpan, Labels: "algorithm=" + a.Name, NProcs: table.Some(4),
					SizeBytes: table.Some(size), Attempt: table.Some(attempt),
				}}
				for visit := range 20 {
					level := factor(a.Name, attempt, size) * (1e-5 + 1e-9*float64(size)) * math.Exp(0.1*random.NormFloat64())
					for i := range 10 {
						s.Times = append(s.Times, level*math.Exp(0.05*random.NormFloat64()))
						s.Starts = append(s.Starts, int64(1e9*(1+visit)*max(1-i, 0)))
					}
				}
				src.rows = append(src.rows, transform.Summarise(&s, transform.Rule{}))
			}
		}
	}
	return src
}

func TestRulesNeedAConfirmedAndSafeGain(t *testing.T) {
	only := func(name string, wins func(attempt int, size int64) bool) func(string, int, int64) float64 {
		return func(algorithm string, attempt int, size int64) float64 {
			if algorithm == name && wins(attempt, size) {
				return 0.5
			}
			return 1
		}
	}
	always := func(int, int64) bool { return true }
	for _, c := range []struct {
		name, op   string
		factor     func(string, int, int64) float64
		rule, says string
	}{
		{"all are equal", "allreduce", only("", always), "", "No rule"},
		{"lucky once", "allreduce", only("rabenseifner", func(attempt int, _ int64) bool { return attempt == 0 }), "",
			"No rule"},
		{"a true gain", "allreduce", only("rabenseifner", always), "rabenseifner", "times as fast"},
		{"out of order", "allreduce", only("ring", always), "", "does not commute"},
		{"cut by count", "bcast", only("scatter_allgather", always), "", "different types"},
	} {
		wrong := 0
		for seed := range uint64(20) {
			got, err := tune(noisyTrials(seed, c.op, c.factor), tuning.OpenMPI, &Options{})
			if err != nil {
				t.Fatal(err)
			}
			rule := ""
			if got.sets != nil {
				rule = algorithmAt(got.sets[0].rules, 4096)
			}
			if rule != c.rule || !strings.Contains(strings.Join(got.account, "\n"), c.says) {
				wrong++
			}
		}
		if wrong > 0 {
			t.Errorf("%s: %d of 20 are wrong", c.name, wrong)
		}
	}
}
