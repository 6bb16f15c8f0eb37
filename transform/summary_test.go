package transform

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pongfit/pongfit/table"
)

// noise draws a factor whose median is 1.
type noise func(*rand.Rand) float64

func logNormal(sigma float64) noise {
	return func(r *rand.Rand) float64 { return math.Exp(sigma * r.NormFloat64()) }
}

// longTail is a floor and a delay, of which cleaning cuts an eighth.
func longTail(r *rand.Rand) float64 { return 0.95 + 0.05*math.Exp(1.2*r.NormFloat64()) }

func exponential(r *rand.Rand) float64 { return 1 + 0.1*(r.ExpFloat64()-math.Ln2) }

func heavyTails(r *rand.Rand) float64 {
	return math.Exp(0.03 * r.NormFloat64() / math.Sqrt(r.ExpFloat64()))
}

// spiky has the median 1 without its spikes.
func spiky(r *rand.Rand) float64 {
	if r.Float64() < 0.05 {
		return 2 + 20*r.Float64()
	}
	return math.Exp(0.03 * r.NormFloat64())
}

// measuring invents series whose true median is 1.
type measuring struct {
	visits, reps     int
	between, within  noise
	unmarked         bool    // no row has a start
	memory, wandered float64 // the correlation and the spread of a level that wanders from sample to sample
	least            float64 // the share that must hold, where a stated limit keeps it under 0.92
}

func (m measuring) series(r *rand.Rand) *table.Series {
	s := &table.Series{}
	wander := r.NormFloat64()
	for visit := range m.visits {
		level := 1.0
		if m.between != nil {
			level = m.between(r)
		}
		for range m.reps {
			wander = m.memory*wander + math.Sqrt(1-m.memory*m.memory)*r.NormFloat64()
			s.Times = append(s.Times, level*m.within(r)*math.Exp(m.wandered*wander))
		}
		if !m.unmarked {
			s.Starts = append(append(s.Starts, int64(visit+1)), make([]int64, m.reps-1)...)
		}
	}
	return s
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	const trials = 1000
	usual, none := logNormal(0.03), logNormal(0)
	for name, m := range map[string]measuring{
		"3 visits":               {visits: 3, reps: 20, between: usual, within: usual},
		"8 visits":               {visits: 8, reps: 20, between: usual, within: usual},
		"30 visits":              {visits: 30, reps: 10, between: usual, within: usual},
		"visits of one sample":   {visits: 4, reps: 1, between: usual, within: usual},
		"many of one sample":     {visits: 40, reps: 1, within: longTail},
		"heavy-tailed visits":    {visits: 8, reps: 20, between: heavyTails, within: usual},
		"skewed visits":          {visits: 8, reps: 20, between: exponential, within: logNormal(0.01)},
		"many skewed visits":     {visits: 20, reps: 10, between: longTail, within: logNormal(0.001)},
		"a long tail, 3 visits":  {visits: 3, reps: 20, within: longTail},
		"a long tail, 8 visits":  {visits: 8, reps: 20, within: longTail},
		"a long tail, 15 visits": {visits: 15, reps: 40, within: longTail},
		"wide visits and noise":  {visits: 8, reps: 20, between: logNormal(0.3), within: logNormal(0.6)},
		"spikes":                 {visits: 8, reps: 20, between: usual, within: spiky},
		"drift over visits":      {visits: 30, reps: 10, within: usual, memory: 0.9, wandered: 0.03, least: 0.9},
		"8 samples":              {visits: 1, reps: 8, within: usual, unmarked: true},
		"12 samples":             {visits: 1, reps: 12, within: usual, unmarked: true},
		"20 samples":             {visits: 1, reps: 20, within: exponential, unmarked: true},
		"100 samples":            {visits: 1, reps: 100, within: usual, unmarked: true},
		"100 with a long tail":   {visits: 1, reps: 100, within: longTail, unmarked: true},
		"600 with a long tail":   {visits: 1, reps: 600, within: longTail, unmarked: true},
		"600 with spikes":        {visits: 1, reps: 600, within: spiky, unmarked: true},
		"autocorrelated":         {visits: 1, reps: 200, within: none, memory: 0.8, wandered: 0.03, unmarked: true},
		"mildly so": {
			visits: 1, reps: 100, within: none, memory: 0.4, wandered: 0.03, unmarked: true, least: 0.83,
		},
		"unmarked visits": {visits: 8, reps: 20, between: usual, within: usual, unmarked: true, least: 0.83},
	} {
		random, held := rand.New(rand.NewPCG(1, 1)), 0
		for range trials {
			s := Summarise(m.series(random), Rule{})
			if !(s.CILo <= s.Time && s.Time <= s.CIHi) {
				t.Fatalf("%s: %g lies outside %g to %g", name, s.Time, s.CILo, s.CIHi)
			}
			if s.CILo <= 1 && 1 <= s.CIHi {
				held++
			}
		}
		share := float64(held) / trials
		t.Logf("%-24s %.3f", name, share)
		if share < cmp.Or(m.least, 0.92) || share > 0.98 {
			t.Errorf("%s: the interval held the truth in %.3f of the series", name, share)
		}
	}
}
