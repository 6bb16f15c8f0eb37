package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"

	"github.com/pongfit/pongfit/table"
)

// draw gives an error in log time.
type draw func(*rand.Rand) float64

func normal(sigma float64) draw { return func(r *rand.Rand) float64 { return sigma * r.NormFloat64() } }

func heavyTailed(r *rand.Rand) float64 { return 0.03 * r.NormFloat64() / math.Sqrt(r.ExpFloat64()) }

func skewed(r *rand.Rand) float64 { return 0.05 * (r.ExpFloat64() - 1) }

func twoModes(r *rand.Rand) float64 { return 0.4*(float64(r.IntN(2))-0.5) + 0.01*r.NormFloat64() }

// experiment invents two sides, a and b, at the 16 sizes from 8 B to 256 KiB.
type experiment struct {
	launches     [2]int
	level, shape draw    // of a launch, and of each of its sizes
	noisier      float64 // what b's errors are beyond a's, as a fraction
	fading       bool    // the errors shrink with size
	pairs        int     // that each launch measures; 0 is one
	among        int     // the pairs from which a launch draws those; 0 is the same ones each time
	logPerPair   bool    // launch i measures pair i alone
	slowdown     float64 // of b, within the band
}

func inBand(size int64) bool { return size >= 1<<10 && size <= 64<<10 }

func pingPong(run, src, dst string, size int64, seconds float64) *table.Summary {
	return &table.Summary{N: 1, Time: seconds, CILo: math.NaN(), CIHi: math.NaN(), Key: table.Key{
		RunID: run, Op: table.OpPingPong, Metric: table.MetricHalfRTT, SrcHost: src, DstHost: dst,
		SizeBytes: table.Some(size),
	}}
}

func usualTime(size int64) float64 { return 1.234e-6 + 1e-10*float64(size) }

func (e experiment) run(t *testing.T, r *rand.Rand) *Result {
	study := &Study{}
	for side, name := range []string{"a", "b"} {
		for launch := range e.launches[side] {
			pairs := r.Perm(max(e.among, e.pairs, 1))[:max(e.pairs, 1)]
			if e.logPerPair {
				pairs = []int{launch}
			}
			level, scale := e.level(r), 1+float64(side)*e.noisier
			for size := int64(8); size <= 256<<10; size *= 2 {
				seconds := usualTime(size) * math.Exp(scale*(level+e.shape(r)))
				if e.fading {
					scale *= 0.7
				}
				if side == other && inBand(size) {
					seconds *= 1 + e.slowdown
				}
				for _, p := range pairs {
					own := float64(1+p) * math.Exp(0.002*r.NormFloat64())
					study.Add(name, pingPong(strconv.Itoa(launch), "n", "n"+strconv.Itoa(p), size, own*seconds))
				}
			}
		}
	}
	result, err := study.Compare(Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func isDecided(row table.Comparison) bool {
	return row.Verdict == table.Slower || row.Verdict == table.Faster
}

func TestLikeAgainstLikeRarelyGivesAVerdict(t *testing.T) {
	testkit.Slow(t)
	usual, slight := normal(0.05), normal(0.01)
	for name, e := range map[string]experiment{
		"8 launches a side":        {launches: [2]int{8, 8}, level: usual, shape: slight},
		"2 a side":                 {launches: [2]int{2, 2}, level: usual, shape: slight},
		"3 a side":                 {launches: [2]int{3, 3}, level: usual, shape: normal(0.03)},
		"20 a side":                {launches: [2]int{20, 20}, level: normal(0.1), shape: normal(0.05)},
		"all level":                {launches: [2]int{8, 8}, level: normal(0.1), shape: normal(0)},
		"all shape":                {launches: [2]int{8, 8}, level: normal(0), shape: normal(0.1)},
		"heavy tails":              {launches: [2]int{6, 6}, level: heavyTailed, shape: heavyTailed},
		"skewed":                   {launches: [2]int{6, 6}, level: skewed, shape: skewed},
		"skewed, 10 against 3":     {launches: [2]int{10, 3}, level: skewed, shape: skewed},
		"launches in two modes":    {launches: [2]int{8, 8}, level: twoModes, shape: slight},
		"3 launches in two modes":  {launches: [2]int{3, 3}, level: twoModes, shape: slight},
		"sizes in two modes":       {launches: [2]int{8, 8}, level: slight, shape: twoModes},
		"3 a side, sizes in modes": {launches: [2]int{3, 3}, level: slight, shape: twoModes},
		"effects that fade":        {launches: [2]int{5, 5}, level: normal(0.2), shape: usual, fading: true},
		"one side noisier":         {launches: [2]int{6, 6}, level: usual, shape: slight, noisier: 3},
		"the fewer noisier":        {launches: [2]int{12, 4}, level: usual, shape: slight, noisier: 2},
		"the fewer quieter":        {launches: [2]int{4, 12}, level: usual, shape: slight, noisier: 2},
		"8 against 1":              {launches: [2]int{8, 1}, level: usual, shape: slight},
		"the same pairs":           {launches: [2]int{4, 4}, level: usual, shape: slight, pairs: 3},
		"some of the pairs":        {launches: [2]int{6, 6}, level: usual, shape: slight, pairs: 3, among: 8},
		"a log for each pair":      {launches: [2]int{6, 6}, level: usual, shape: slight, logPerPair: true},
	} {
		const trials = 500
		random, alarms, misses := rand.New(rand.NewPCG(1, 1)), 0, 0
		for range trials {
			rows := e.run(t, random).Rows
			if slices.ContainsFunc(rows, isDecided) {
				alarms++
			}
			if slices.ContainsFunc(rows, func(r table.Comparison) bool { return r.CILo > 1 || r.CIHi < 1 }) {
				misses++
			}
		}
		t.Logf("%-26s verdicts in %.1f%%, a missed interval in %.1f%%", name, 100.0*float64(alarms)/trials,
			100.0*float64(misses)/trials)
		if alarms > 0.05*trials || misses > 0.08*trials {
			t.Errorf("%s: of %d tables, %d have a verdict, and %d an interval that misses", name, trials, alarms, misses)
		}
	}
}

func TestASlowBandIsFoundThereAndOnlyThere(t *testing.T) {
	for name, e := range map[string]experiment{
		"level":           {launches: [2]int{8, 8}, level: normal(0.05), shape: normal(0.01)},
		"shape":           {launches: [2]int{8, 8}, level: normal(0.01), shape: normal(0.05)},
		"both, skewed":    {launches: [2]int{8, 8}, level: skewed, shape: normal(0.03)},
		"pairs that vary": {launches: [2]int{8, 8}, level: normal(0.05), shape: normal(0.01), pairs: 4, among: 6},
	} {
		const trials = 200
		e.slowdown = 0.3
		random, right := rand.New(rand.NewPCG(2, 2)), 0
		for range trials {
			isWrong := func(r table.Comparison) bool {
				return (r.Verdict == table.Slower) != inBand(r.SizeBytes.N) || r.Verdict == table.Faster
			}
			if !slices.ContainsFunc(e.run(t, random).Rows, isWrong) {
				right++
			}
		}
		t.Logf("%-16s %.1f%%", name, 100.0*float64(right)/trials)
		if right < 0.9*trials {
			t.Errorf("%s: right in %d of %d", name, right, trials)
		}
	}
}
