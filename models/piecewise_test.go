package models

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

var threeProtocols = Curve{{0, 1e-6, 4e-10}, {4096, 4e-6, 2e-10}, {65536, 2e-5, 9e-11}}

func summaryAt(size int64, time float64) table.Summary {
	key := table.Key{Op: table.OpPingPong, Metric: table.MetricHalfRTT, SizeBytes: table.Some(size)}
	return table.Summary{Key: key, N: 1, Time: time, CILo: math.NaN(), CIHi: math.NaN()}
}

func noisy(truth Curve, sizeList string, noise float64, seed uint64) []table.Summary {
	sizes, _, _ := units.ParseSizes(sizeList)
	slices.Sort(sizes)
	random := rand.New(rand.NewPCG(seed, 0))
	var summaries []table.Summary
	for _, size := range sizes {
		summaries = append(summaries, summaryAt(size, truth.Time(size)*(1+noise*random.NormFloat64())))
	}
	return summaries
}

func fitOne(t rapid.TB, name string, summaries []table.Summary, o Options) (table.Model, Curve) {
	t.Helper()
	fits, err := Fit([]string{name}, summaries, o)
	if err != nil || len(fits) != 1 {
		t.Fatal(len(fits), err)
	}
	c, err := CurveOf(&fits[0])
	if err != nil {
		t.Fatal(err)
	}
	return fits[0], c
}

func TestExactDataGiveTheTruth(t *testing.T) {
	for name, truth := range map[string]Curve{"piecewise": threeProtocols, "hockney": threeProtocols[:1]} {
		m, c := fitOne(t, name, noisy(truth, "0:4MiB", 0, 0), Options{})
		if len(c) != len(truth) || m.Warning != "" || m.RelErr > 1e-9 {
			t.Fatalf("%s: %v, %+v", name, c, m)
		}
		for i, want := range truth {
			testkit.Near(t, "breakpoint", float64(c[i].From), float64(want.From), 0)
			testkit.Near(t, "intercept", c[i].Intercept, want.Intercept, 1e-9)
			testkit.Near(t, "slope", c[i].Slope, want.Slope, 1e-9)
		}
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	right, covered, all := 0, 0, 0
	for seed := range uint64(300) {
		m, c := fitOne(t, "piecewise", noisy(threeProtocols, "0:4MiB", 0.01, seed), Options{})
		if len(c) != len(threeProtocols) {
			continue
		}
		right++
		for i, p := range m.Params {
			truth := []float64{threeProtocols[i/2].Intercept, threeProtocols[i/2].Slope}[i%2]
			if all++; p.CILo <= truth && truth <= p.CIHi {
				covered++
			}
		}
	}
	if share := float64(covered) / float64(all); right < 270 || share < 0.92 || share > 0.99 {
		t.Errorf("3 segments in %d of 300 fits; their 95%% intervals held %.3f of the truths", right, share)
	}
}

func TestDenseDataWithSpikes(t *testing.T) {
	truth := Curve{{0, 1e-6, 4e-10}, {5003, 4e-6, 2e-10}, {50021, 2e-5, 9e-11}}
	summaries := noisy(truth, "0:80000:10", 0.02, 1)
	for i := 7; i < len(summaries); i += 31 {
		summaries[i].Time *= 1.3 + float64(i%7)
	}
	m, c := fitOne(t, "piecewise", summaries, Options{})
	if len(c) != 3 || c[1].From <= 5000 || c[1].From > 5010 || c[2].From <= 50020 || c[2].From > 50030 || m.NOutliers.N < 200 {
		t.Fatalf("%v with %d outliers", c, m.NOutliers.N)
	}
	for _, size := range []int64{0, 3000, 20000, 80000} {
		testkit.Near(t, "time", c.Time(size), truth.Time(size), 0.01)
	}
}

func TestAMeasuredSwitchIsABreakpoint(t *testing.T) {
	// The jump is 7%, which the other sizes' noise would otherwise hide.
	truth := Curve{{0, 10e-6, 1e-10}, {19945, 10.85e-6, 1e-10}}
	for seed := range uint64(50) {
		summaries := noisy(truth, "0:4MiB,19944,19945", 0.03, seed)
		for i := range summaries {
			if s := &summaries[i]; s.SizeBytes.N/2 == 19944/2 {
				s.Time = truth.Time(s.SizeBytes.N)
				s.CILo, s.CIHi = s.Time*0.99, s.Time*1.01
			}
		}
		if _, c := fitOne(t, "piecewise", summaries, Options{}); c.At(19945).From != 19945 {
			t.Fatalf("seed %d: %v", seed, c)
		}
	}
}

func TestAnyDataGiveALegalModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var summaries []table.Summary
		sizes := rapid.SliceOfNDistinct(rapid.Int64Range(0, 1<<32), 2, 260, rapid.ID).Draw(t, "sizes")
		slices.Sort(sizes)
		for _, size := range sizes {
			s := summaryAt(size, rapid.Float64Range(1e-9, 100).Draw(t, "time"))
			s.CILo, s.CIHi = s.Time, s.Time
			summaries = append(summaries, s)
		}
		_, c := fitOne(t, "piecewise", summaries, Options{MinPoints: rapid.IntRange(0, 300).Draw(t, "least")})
		for i, s := range c {
			if len(c) > maxSegments || s.Slope < 0 || s.Intercept < envelope*s.Slope*(1-1e-12) || c.Time(s.From) <= 0 || i > 0 && s.From <= c[i-1].From {
				t.Fatalf("segment %d of %v", i, c)
			}
		}
	})
}

func TestPoorFitsWarn(t *testing.T) {
	if m, _ := fitOne(t, "piecewise", noisy(threeProtocols, "0:100000:500", 0.15, 1), Options{}); !strings.Contains(m.Warning, "poor fit") {
		t.Errorf("15%% noise: %q, %v", m.Warning, m.RelErr)
	}
	if m, _ := fitOne(t, "hockney", noisy(threeProtocols, "0:4MiB", 0, 1), Options{}); !strings.Contains(m.Warning, "poor fit") {
		t.Errorf("one line through three protocols: %q", m.Warning)
	}
}

func TestAModelWithRowsMissingIsRefused(t *testing.T) {
	whole, _ := fitOne(t, "piecewise", noisy(threeProtocols, "0:4MiB", 0, 0), Options{})
	for _, gone := range [][2]int{{0, 2}, {2, 4}, {4, 6}, {3, 4}, {0, 6}} {
		m := whole
		m.Params = slices.Delete(slices.Clone(m.Params), gone[0], gone[1])
		if c, err := CurveOf(&m); err == nil {
			t.Errorf("without rows %v: %v", gone, c)
		}
	}
}

func TestHeldOutErrorOnRealData(t *testing.T) {
	read := func(name string) (summaries []table.Summary) {
		for _, line := range strings.Fields(testkit.Read(t, testkit.Corpus(t, "fit/"+name)))[1:] {
			size, us, _ := strings.Cut(line, ",")
			n, _ := strconv.ParseInt(size, 10, 64)
			v, _ := strconv.ParseFloat(us, 64)
			summaries = append(summaries, summaryAt(n, v/1e6))
		}
		return summaries
	}
	for name, bestPeer := range map[string]float64{"pingpong": 0.0085, "graphene": 0.0358} {
		m, c := fitOne(t, "piecewise", read(name+".train.csv"), Options{})
		var errs []float64
		for _, p := range pointsOf(read(name + ".test.csv")) {
			errs = append(errs, relativeError(c, p))
		}
		if stats.Median(errs) >= bestPeer || m.Warning != "" {
			t.Errorf("%s: median error %v; %s", name, stats.Median(errs), m.Warning)
		}
		testkit.Near(t, name+": the cross-validated error", m.RelErr, stats.Median(errs), 0.3)
	}
	if m, _ := fitOne(t, "piecewise", read("taurus.train.csv"), Options{}); !strings.Contains(m.Warning, "poor fit") {
		t.Errorf("taurus: %q", m.Warning)
	}
}

// OSU prints two decimals, so small sizes often have the very same time.
func TestEqualTimesHaveNoSlope(t *testing.T) {
	for hundredths := 100; hundredths < 400; hundredths++ {
		flat := Curve{{0, float64(hundredths) * 1e-8, 0}}
		for _, name := range []string{"piecewise", "hockney"} {
			_, c := fitOne(t, name, noisy(flat, "0:16", 0, 0), Options{})
			if len(c) != 1 || c[0].Slope != 0 {
				t.Fatalf("%s of %v is %v", name, flat, c)
			}
		}
	}
}
