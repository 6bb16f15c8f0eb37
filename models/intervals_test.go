package models

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// coverage counts, by parameter, the intervals that held the truth.
type coverage map[string]struct{ held, all float64 }

func (c coverage) add(p table.Param, truth float64) {
	n := c[p.Name]
	if math.IsNaN(p.CILo) {
		return
	}
	if p.CILo <= truth && truth <= p.CIHi {
		n.held++
	}
	n.all++
	c[p.Name] = n
}

// check wants 92% to 98% for each parameter. The interval of one that is named as wide may hold more often.
func (c coverage) check(t *testing.T, what string, parameters int, wide string) {
	t.Helper()
	if len(c) != parameters {
		t.Errorf("%s: %d parameters have intervals, want %d", what, len(c), parameters)
	}
	for name, n := range c {
		t.Logf("%s, %s: %.3f of %g", what, name, n.held/n.all, n.all)
		if share := n.held / n.all; share < 0.92 || share > 0.98 && name != wide {
			t.Errorf("%s: the intervals of %s held the truth in %.3f of %g fits", what, name, share, n.all)
		}
	}
}

// visitedSummary cleans five visits of four samples, which differ within and between visits by a share of the time.
func visitedSummary(random *rand.Rand, key table.Key, time, noise float64) table.Summary {
	s := table.Series{Key: key}
	for visit := range 5 {
		level := time * math.Exp(noise*random.NormFloat64())
		for range 4 {
			s.Times = append(s.Times, level*math.Exp(noise*random.NormFloat64()))
		}
		s.Starts = append(s.Starts, int64(visit+1), 0, 0, 0)
	}
	return transform.Summarise(&s, transform.Rule{})
}

func TestLinesIntervalsHold(t *testing.T) {
	even := func(int64) float64 { return 0.03 }
	fading := func(size int64) float64 { return 0.005 + 0.06/(1+float64(size)/2000) }
	for name, c := range map[string]struct {
		model, sizes string
		truth        Curve
		noise        func(size int64) float64
	}{
		"three protocols":            {"piecewise", "0:4MiB", threeProtocols, even},
		"noise that fades by size":   {"piecewise", "0:4MiB", threeProtocols, fading},
		"one line":                   {"hockney", "0:4MiB", threeProtocols[:1], even},
		"one line, noise that fades": {"hockney", "0:4MiB", threeProtocols[:1], fading},
		"five sizes":                 {"hockney", "8,512,4KiB,32KiB,1MiB", threeProtocols[:1], even},
		"classic":                    {"classic", "0:8000:200", threeProtocols[:1], even},
	} {
		sizes, _, _ := units.ParseSizes(c.sizes)
		random, held := rand.New(rand.NewPCG(1, 1)), coverage{}
		for range 600 {
			var summaries []table.Summary
			for _, size := range sizes {
				summaries = append(summaries, visitedSummary(random, summaryAt(size, 0).Key, c.truth.Time(size), c.noise(size)))
			}
			m, _ := fitOne(t, c.model, summaries, Options{})
			for _, p := range m.Params {
				// Whichever segments were found, each that lies within one protocol is held to that line.
				last := sizes[len(sizes)-1]
				if p.SizeHi.Known {
					last = p.SizeHi.N - 1
				}
				inside := slices.DeleteFunc(slices.Clone(sizes), func(size int64) bool { return size < p.SizeLo.N || size > last })
				line := c.truth.At(inside[0])
				if line == c.truth.At(inside[len(inside)-1]) {
					held.add(p, map[string]float64{"intercept": line.Intercept, "slope": line.Slope}[p.Name])
				}
			}
		}
		// With uneven noise, weighing far points down gains precision that the interval does not count on.
		held.check(t, name, 2, map[string]string{"one line, noise that fades": "slope"}[name])
	}
}

func TestPLogPsIntervalsHold(t *testing.T) {
	random, held := rand.New(rand.NewPCG(2, 2)), coverage{}
	for range 400 {
		var subject []table.Summary
		for _, metric := range []string{"gap", "or", "os", "rtt"} {
			for _, size := range []int64{0, 8} {
				key := table.Key{Op: table.OpPLogP, Metric: metric, SizeBytes: table.Some(size)}
				subject = append(subject, visitedSummary(random, key, 1e-6, 0.03))
			}
		}
		for _, p := range fitPLogP(subject, Options{})[0].Params {
			held.add(p, 1e-6)
		}
	}
	held.check(t, "plogp", 4, "")
}

func TestBSPsIntervalsHold(t *testing.T) {
	truth := map[string]float64{
		"L": 20e-6, "o": 300e-9, "g": 2e-9, "g_classic": 316e-9, "L_classic": 20e-6, "L_empty": 20e-6,
	}
	cases := [][2]int64{{0, 0}}
	for h := int64(4); h <= 256; h += 18 {
		cases = append(cases, [2]int64{h, 8})
	}
	for block := int64(16); block <= 1<<20; block *= 2 {
		cases = append(cases, [2]int64{3, block})
	}
	random, held := rand.New(rand.NewPCG(3, 3)), coverage{}
	for range 500 {
		var subject []table.Summary
		for _, c := range cases {
			key := table.Key{Op: table.OpSuperstep, NProcs: table.Some(4), Msgs: table.Some(c[0]), SizeBytes: table.Some(c[1])}
			time := 20e-6 + 300e-9*float64(c[0]) + 2e-9*float64(c[0]*c[1])
			subject = append(subject, visitedSummary(random, key, time, 0.03))
		}
		for _, p := range fitBSP(subject, Options{})[0].Params {
			held.add(p, truth[p.Name])
		}
	}
	held.check(t, "bsp", len(truth), "L_classic")
}

func TestAClassOfSeveralLaunchesAllowsForThem(t *testing.T) {
	for _, launches := range []int{2, 5, 14} {
		random, held := rand.New(rand.NewPCG(4, 4)), coverage{}
		for range 600 {
			var pairs []*table.Model
			for launch := range launches {
				level := math.Exp(0.05 * random.NormFloat64())
				for range 6 {
					own := level * math.Exp(0.01*random.NormFloat64())
					m := table.Model{Key: table.Key{RunID: strconv.Itoa(launch)}, Name: "hockney"}
					addSegment(&m, Curve{{0, own, own}}, 0, 2, scatter{}, scatter{})
					pairs = append(pairs, &m)
				}
			}
			for _, p := range medianParams(pairs[0], pairs) {
				held.add(p, 1)
			}
		}
		held.check(t, strconv.Itoa(launches)+" launches", 2, "")
	}
}

func TestFewSizesNearOneLineGiveOneLine(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, list := range []string{
		"8,1KiB,64KiB,1MiB", "64KiB:512KiB", "0,8,64,1KiB", "0,1KiB,1MiB", "8,1KiB:8KiB", "128KiB:4MiB",
	} {
		sizes, _, _ := units.ParseSizes(list)
		for range 300 {
			var summaries []table.Summary
			for _, size := range sizes {
				off := max(min(0.12*random.Float64()-0.06, 0.04), -0.04)
				summaries = append(summaries, summaryAt(size, threeProtocols[:1].Time(size)*(1+off)))
			}
			if _, c := fitOne(t, "piecewise", summaries, Options{}); len(c) != 1 {
				t.Fatalf("%s: %v", list, c)
			}
		}
	}
}

func TestFewSizesStillShowALargeJump(t *testing.T) {
	truth := Curve{{0, 1e-6, 4e-10}, {4096, 8e-6, 2e-10}}
	if _, c := fitOne(t, "piecewise", noisy(truth, "8,1KiB,8KiB,1MiB", 0, 0), Options{}); len(c) != 2 {
		t.Errorf("%v", c)
	}
}
