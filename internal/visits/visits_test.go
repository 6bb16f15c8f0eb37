package visits

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pongfit/pongfit/table"
)

// visited invents a series whose true median is 1 µs. Each visit starts with a warm-up row.
func visited(random *rand.Rand, visits, reps int, between, within float64) *table.Series {
	s := &table.Series{}
	for v := range visits {
		level := 1e-6 * math.Exp(between*random.NormFloat64())
		s.Times, s.Status = append(s.Times, 5*level), append(s.Status, table.Warmup)
		s.Starts = append(s.Starts, int64(v+1)*1e6)
		for range reps {
			s.Times = append(s.Times, level*math.Exp(within*random.NormFloat64()))
			s.Status, s.Starts = append(s.Status, table.OK), append(s.Starts, 0)
		}
	}
	return s
}

func TestTooLittleGivesNoInterval(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, s := range map[string]*table.Series{
		"nothing":                   {},
		"one visit":                 visited(random, 1, 500, 0.03, 0.03),
		"two visits":                visited(random, 2, 500, 0.03, 0.03),
		"seven samples of no visit": {Times: []float64{1, 3, 2, 5, 4, 7, 6}},
	} {
		if _, lo, hi := Median(s); !math.IsNaN(lo) || !math.IsNaN(hi) {
			t.Errorf("%s: %g to %g", name, lo, hi)
		}
	}
}

func TestRowsInAnyOrderGiveTheSameInterval(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, visits := range []int{3, 8, 25} {
		s := visited(random, visits, 20, 0.03, 0.03)
		mixed := &table.Series{}
		for _, i := range random.Perm(len(s.Times)) {
			row := table.Series{Times: s.Times[i : i+1], Status: s.Status[i : i+1], Starts: s.Starts[i : i+1]}
			row.Reps = []int64{int64(i)}
			mixed.Append(&row)
		}
		_, lo, hi := Median(s)
		if _, mixedLo, mixedHi := Median(mixed); lo != mixedLo || hi != mixedHi {
			t.Errorf("%d visits: %g to %g in order, %g to %g shuffled", visits, lo, hi, mixedLo, mixedHi)
		}
	}
}

func TestAStartOnEveryRowKeepsTheVisits(t *testing.T) {
	s := visited(rand.New(rand.NewPCG(3, 3)), 4, 20, 0.03, 0.01)
	_, lo, hi := Median(s)
	for i := range s.Starts {
		s.Starts[i] = int64(i + 1)
	}
	if _, stampedLo, stampedHi := Median(s); lo != stampedLo || hi != stampedHi {
		t.Errorf("%g to %g, and with every row stamped %g to %g", lo, hi, stampedLo, stampedHi)
	}
}

func TestIntervalsHoldTheMedian(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(4, 4))
	for _, visits := range []int{3, 5, 9, 10, 17} {
		for _, between := range []float64{0, 0.03, 0.15} {
			held := 0
			for range trials {
				if _, lo, hi := Median(visited(random, visits, 12, between, 0.03)); lo <= 1e-6 && 1e-6 <= hi {
					held++
				}
			}
			if held < 0.92*trials || held > 0.98*trials {
				t.Errorf("%d visits that differ by %g: held in %d of %d", visits, between, held, trials)
			}
		}
	}
}
