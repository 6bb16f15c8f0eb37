package health

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// calm has four switches of 8 nodes, and no spikes.
var calm = newFabric(32, tree(8), func(f *fabric) { f.spikes = 0 })

// tonight judges a night of a fabric after some healthy ones.
func (f fabric) tonight(t *testing.T, seed uint64, earlier int, o Options, launches ...slowdown) *Verdict {
	t.Helper()
	v, err := Check(f.night(seed, earlier, true, launches...), f.earlier(seed, earlier), o)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantCauses(t *testing.T, what string, v *Verdict, want ...string) {
	t.Helper()
	slices.Sort(want)
	if !slices.Equal(causes(v), want) {
		t.Errorf("%s: %v, want %v\n%v", what, causes(v), want, v.Doubts)
	}
}

func wantText(t *testing.T, texts []string, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(texts, "\n"), part) {
		t.Errorf("no %q in %q", part, texts)
	}
}

func span(from, to int) (hosts []int) {
	for h := from; h < to; h++ {
		hosts = append(hosts, h)
	}
	return hosts
}

func group(from, to int) string {
	var names []string
	for _, h := range span(from, to) {
		names = append(names, name(h))
	}
	return "group " + strings.Join(names, ",")
}

func slowLink(a, b int, factor float64) slowdown {
	return func(x, y int, _ int64) float64 { return when(x == a && y == b || x == b && y == a, factor) }
}

func slowUplink(from, to int, factor float64) slowdown {
	isInside := func(h int) bool { return h >= from && h < to }
	return func(a, b int, _ int64) float64 { return when(isInside(a) != isInside(b), factor) }
}

func everywhere(factor float64) slowdown { return func(int, int, int64) float64 { return factor } }

func both(first, second slowdown) slowdown {
	return func(a, b int, size int64) float64 { return first(a, b, size) * second(a, b, size) }
}

func TestEachKindOfFaultGetsItsOwnBlame(t *testing.T) {
	for what, c := range map[string]struct {
		fault slowdown
		want  []string
	}{
		"a link":           {slowLink(2, 20, 2), []string{"link n003,n021"}},
		"a link to a near": {slowLink(2, 3, 2.5), []string{"link n003,n004"}},
		"three links": {
			both(slowLink(2, 20, 2), both(slowLink(5, 9, 3), slowLink(11, 30, 2))),
			[]string{"link n003,n021", "link n006,n010", "link n012,n031"},
		},
		"an uplink":            {slowUplink(8, 16, 1.6), []string{group(8, 16)}},
		"a whole switch":       {slowNodes(2, false, span(8, 16)...), []string{group(8, 16)}},
		"an uplink and a node": {both(slowUplink(8, 16, 2), slowNodes(2, false, 9)), []string{group(8, 16), "node n010"}},
		"between two switches": {
			func(a, b int, _ int64) float64 { return when(a/8 == 0 && b/8 == 1, 2) }, []string{group(0, 16)},
		},
		"a node at the largest sizes": {
			func(a, b int, size int64) float64 { return when((a == 4 || b == 4) && size >= 1<<20, 1.3) }, nodes(4),
		},
	} {
		for _, earlier := range []int{0, 1, 4} {
			v := calm.tonight(t, 1, earlier, Options{}, c.fault)
			wantCauses(t, fmt.Sprint(what, ", earlier nights: ", earlier), v, c.want...)
		}
	}
}

func TestOnlyEarlierNightsShowSomeFaults(t *testing.T) {
	two := newFabric(16, tree(8), nil)
	wantCauses(t, "the cluster", calm.tonight(t, 1, 4, Options{}, everywhere(1.3)), "cluster ")
	wantCauses(t, "one of two uplinks", two.tonight(t, 1, 4, Options{}, slowUplink(0, 8, 2)), group(0, 8))
	inside := func(a, b int, _ int64) float64 { return when(a/8 == 1 && b/8 == 1, 1.5) }
	wantCauses(t, "inside a switch", calm.tonight(t, 1, 4, Options{}, inside), group(8, 16))
	wantText(t, calm.tonight(t, 1, 0, Options{}, everywhere(1.3)).Notes, "whole cluster cannot be seen")
}

func TestNodesThatRecoverDoNotMakeTheOthersSlow(t *testing.T) {
	earlier := []*Night{calm.night(1, 0, false, slowNodes(2, true, 1, 5, 9, 12, 17, 22, 30))}
	v := judge(t, append(earlier, calm.night(1, 1, true, nil)))
	wantCauses(t, "the night after", v)
}

func TestSmallClusters(t *testing.T) {
	for size := 2; size <= 6; size++ {
		f := newFabric(size, nil, nil)
		for seed := range uint64(10) {
			what := fmt.Sprintf("%d nodes, seed %d", size, seed)
			alone, slow := f.tonight(t, seed, 0, Options{}, nil), f.tonight(t, seed, 0, Options{}, slowNodes(2, false, 1))
			if size < 4 && (alone.Answer() != CannotTell || slow.Answer() != CannotTell) {
				t.Errorf("%s, without history: %s and %s", what, alone.Answer(), slow.Answer())
			}
			if size >= 4 {
				wantCauses(t, what, alone)
				wantCauses(t, what, slow, nodes(1)...)
			}
			wantCauses(t, what+", with history", f.tonight(t, seed, 4, Options{}, nil))
			want := nodes(1)
			if size == 2 {
				want = []string{"cluster "}
			}
			slow = f.tonight(t, seed, 4, Options{}, slowNodes(2, false, 1))
			wantCauses(t, what+", with history", slow, want...)
			if (slow.Drain() != "") != (size >= 4) {
				t.Errorf("%s: drains %q", what, slow.Drain())
			}
		}
	}
}

func TestOneSizeOnly(t *testing.T) {
	for op, size := range map[string]int64{table.OpPingPong: 8, "stream": 16 << 10} {
		f := newFabric(16, nil, func(f *fabric) { f.op, f.sizes, f.spikes = op, []int64{size}, 0 })
		wantCauses(t, op, f.tonight(t, 1, 0, Options{}, nil))
		wantCauses(t, op, f.tonight(t, 1, 0, Options{}, slowLink(1, 2, 3)), "link n002,n003")
		v := f.tonight(t, 1, 0, Options{}, slowNodes(1.5, false, 7))
		wantCauses(t, op, v, nodes(7)...)
		if isRate := v.Findings[0].Metric == bandwidthMetric; isRate != (op == "stream") {
			t.Errorf("%s: %+v", op, v.Findings[0])
		}
	}
}

func TestALargeCluster(t *testing.T) {
	f := newFabric(288, tree(18, 72), func(f *fabric) { f.sizes, f.collisions = []int64{8, 64, 1 << 20, 4 << 20}, 0.02 })
	slow := drawn(1).Perm(f.nodes)[:30]
	v := f.tonight(t, 1, 0, Options{}, slowNodes(1.5, true, slow...))
	wantCauses(t, "288 nodes", v, nodes(slow...)...)
	if levels := v.main.layout.top(); levels != 3 {
		t.Errorf("the tree has %d levels", levels)
	}
}

func TestTwoGenerationsOnTheFirstNight(t *testing.T) {
	for _, share := range []float64{0.25, 0.4, 0.5, 0.75} {
		f := newFabric(32, tree(8), func(f *fabric) { f.older = share })
		v := f.tonight(t, 1, 0, Options{}, nil)
		if v.Answer() == Healthy || v.Drain() != "" {
			t.Errorf("%g older: %s, drains %q", share, v.Answer(), v.Drain())
		}
		wantText(t, v.Doubts, "another kind of node")

		declared := Options{Kinds: map[string][]string{}}
		for h := range f.nodes {
			if f.isOlder(h) {
				declared.Kinds["old"] = append(declared.Kinds["old"], name(h)+".example")
			}
		}
		if v := f.tonight(t, 1, 0, declared, nil); v.Answer() != Healthy {
			t.Errorf("%g older, declared: %v %v", share, causes(v), v.Doubts)
		}
		// Host 0 is of the older kind, and host 9 of the newer: slowed so, it is still no slower than the older.
		v = f.tonight(t, 1, 0, declared, both(slowNodes(1.5, false, 0), slowNodes(1.3, false, 9)))
		wantCauses(t, "declared", v, nodes(0, 9)...)
	}
}

func TestALastingDifference(t *testing.T) {
	lasting := func(fault slowdown, from int) *Verdict {
		var nights []*Night
		for night := range 7 {
			nights = append(nights, calm.night(1, night, true, func(a, b int, size int64) float64 {
				return when(night >= from, fault(a, b, size))
			}))
		}
		return judge(t, nights)
	}
	many := []int{1, 5, 9, 12, 17, 22, 26, 30}
	v := lasting(slowNodes(2, false, many...), 0)
	wantCauses(t, "a quarter, always", v)
	wantText(t, v.Notes, "another kind of node")
	v = lasting(slowNodes(2, false, many...), 1)
	wantCauses(t, "a quarter, from the second night", v, nodes(many...)...)
	if v.Findings[0].Since != nightName(1) || v.Drain() == "" {
		t.Errorf("since %s; drains %q", v.Findings[0].Since, v.Drain())
	}
	v = lasting(slowNodes(2, false, 3), 0)
	wantCauses(t, "one node, always", v, nodes(3)...)
	wantText(t, []string{v.Findings[0].Evidence}, "on all the earlier nights too")
	wantCauses(t, "one link, always", lasting(slowLink(3, 20, 2), 0), "link n004,n021")
}

func TestAFarSwitchIsNotASlowOne(t *testing.T) {
	f := newFabric(40, tree(8, 32), nil) // the fifth switch has a pod to itself
	if v := f.tonight(t, 1, 0, Options{}, nil); v.Answer() != CannotTell {
		t.Errorf("without history: %s %v", v.Answer(), causes(v))
	}
	if v := f.tonight(t, 1, 4, Options{}, nil); v.Answer() != Healthy {
		t.Errorf("with history: %v %v", causes(v), v.Doubts)
	}
	var rows []table.Membership
	for h := range f.nodes {
		for level, size := range []int{8, 32, 40} {
			rows = append(rows, table.Membership{Host: name(h), Level: int64(level + 1), Group: fmt.Sprint(size, "-", h/size)})
		}
	}
	if v := f.tonight(t, 1, 0, Options{Topology: rows}, nil); v.Answer() != Healthy {
		t.Errorf("with the tree: %v %v", causes(v), v.Doubts)
	}
}

func TestAnUplinkAmongSampledPairsDrainsNobody(t *testing.T) {
	f := newFabric(64, tree(16), func(f *fabric) { f.sampled = 0.3 })
	for seed := range uint64(5) {
		v := f.tonight(t, seed, 0, Options{}, slowUplink(16, 32, 2))
		wantCauses(t, fmt.Sprint("seed ", seed), v, group(16, 32))
	}
}

func TestWhoIsDrained(t *testing.T) {
	for what, c := range map[string]struct {
		launches      []slowdown
		drain, spared string
	}{
		"a few nodes": {[]slowdown{slowNodes(2, false, 3, 4, 20)}, "n[004-005,021]", ""},
		"too many":    {[]slowdown{slowNodes(2, false, 1, 3, 5, 9, 11, 17, 19, 25, 27)}, "", "over a quarter"},
		"few partners": {
			[]slowdown{both(slowLink(3, 9, 3), both(slowLink(3, 17, 3), slowLink(3, 28, 3)))}, "", "only a few partners",
		},
		"one launch of three": {[]slowdown{nil, slowNodes(2, false, 3), nil}, "", "most launches do not show it"},
	} {
		v := calm.tonight(t, 1, 4, Options{}, c.launches...)
		if v.Drain() != c.drain || len(v.Findings) == 0 {
			t.Errorf("%s: drains %q of %v", what, v.Drain(), causes(v))
		}
		wantText(t, v.Spared, c.spared)
	}
	rails := []*Verdict{
		calm.tonight(t, 1, 4, Options{}, slowNodes(2, false, 1, 9, 17, 25, 26)),
		calm.tonight(t, 2, 4, Options{}, slowNodes(2, false, 2, 10, 18, 19, 27)),
	}
	if hosts, spared := DrainAll(rails); hosts != nil || len(spared) != 1 || rails[0].Drain() == "" {
		t.Errorf("two rails drain %v, and spare %v", hosts, spared)
	}
}

func TestABadLaunchBesideAGoodOne(t *testing.T) {
	for _, launches := range [][]slowdown{{nil, everywhere(2)}, {everywhere(2), nil}} {
		v := calm.tonight(t, 1, 0, Options{}, launches...)
		wantCauses(t, "launches", v, "cluster ")
		if ratio := v.Findings[0].Ratio; math.Abs(ratio/2-1) > 0.15 {
			t.Errorf("the ratio is %g", ratio)
		}
	}
	wantCauses(t, "a usual difference", calm.tonight(t, 1, 0, Options{}, nil, everywhere(1.1)))
}

// retested measures a night's pair again in the same run, as if it had this fault.
func (f fabric) retested(night *Night, a, b int, fault slowdown) {
	f.summaries(2, 0, 0, true, fault, func(s *table.Summary) {
		if again := *s; s.SrcHost == name(a) && s.DstHost == name(b) {
			again.Attempt, again.Concurrency = table.Some(1), table.Some(1)
			night.Add(&again)
		}
	})
}

func TestRetests(t *testing.T) {
	night := calm.night(1, 0, true, slowLink(2, 20, 3))
	calm.retested(night, 2, 20, nil)
	wantCauses(t, "a retest that is quick", judge(t, []*Night{night}))

	colliding := newFabric(32, tree(8), func(f *fabric) { f.collisions = 0.05 })
	night = colliding.night(1, 0, true, slowLink(2, 20, 2))
	calm.retested(night, 2, 20, slowLink(2, 20, 2))
	wantCauses(t, "a retest that is slow, among collisions", judge(t, []*Night{night}), "link n003,n021")
}

func TestSlowPairsWithNothingInCommon(t *testing.T) {
	colliding := func(share float64) fabric { return newFabric(48, tree(12), func(f *fabric) { f.collisions = share }) }
	v := colliding(0.05).tonight(t, 1, 0, Options{}, nil)
	wantCauses(t, "a few", v)
	wantText(t, v.Doubts, "--serial")
	if v = colliding(0.05).tonight(t, 1, 4, Options{}, nil); v.Answer() != Healthy {
		t.Errorf("every night: %v %v", causes(v), v.Doubts)
	}
	wantCauses(t, "many", colliding(0.2).tonight(t, 1, 0, Options{}, nil), "cluster ")
	earlier := colliding(0).earlier(1, 4)
	wantCauses(t, "new tonight", judge(t, append(earlier, colliding(0.05).night(1, 4, true, nil))), "cluster ")
	v = judge(t, append(earlier, fabrics["busy round"].night(1, 4, true, nil)))
	wantCauses(t, "one round", v)
	wantText(t, v.Doubts, "one round")
	wild := newFabric(16, nil, func(f *fabric) { f.nightScatter = 0.7 })
	wantCauses(t, "wildly uneven", wild.tonight(t, 1, 0, Options{}, nil), "cluster ")
}

func TestASlowUplinkNeverPassesForTheShapeOfTheTree(t *testing.T) {
	for seed := range uint64(5) {
		for _, factor := range []float64{1.3, 1.5, 2, 3, 10} {
			v := calm.tonight(t, seed, 0, Options{}, slowUplink(8, 16, factor))
			wantCauses(t, fmt.Sprint("four switches, by ", factor), v, group(8, 16))
		}
		v := fabrics["two switches"].tonight(t, seed, 0, Options{}, slowUplink(0, 24, 3))
		if v.Answer() == Healthy {
			t.Errorf("two switches, seed %d: healthy", seed)
		}
	}
}

func TestLimitsAreBlamedOnTheFewestCauses(t *testing.T) {
	// Healthy pairs take 2 and 3.2 µs, and reach 10 and 9 GB/s.
	limits := Options{MaxLatency: 4.2e-6, MinBandwidth: 7e9}
	for what, c := range map[string]struct {
		fault slowdown
		want  []string
	}{
		"nothing":    {nil, nil},
		"everything": {everywhere(3), []string{"cluster "}},
		"nodes":      {slowNodes(3, false, 4, 9), nodes(4, 9)},
		"a link":     {slowLink(2, 20, 2), []string{"link n003,n021"}},
		"an uplink":  {slowUplink(8, 16, 2), []string{group(8, 16)}},
	} {
		v := calm.tonight(t, 1, 0, limits, c.fault)
		wantCauses(t, what, v, c.want...)
		for _, f := range v.Findings {
			wantText(t, []string{f.Evidence}, "--max-latency 4.2 µs")
			wantText(t, []string{f.Evidence}, "--min-bandwidth 7 GB/s")
		}
	}
	wantCauses(t, "only far pairs", calm.tonight(t, 1, 0, Options{MaxLatency: 2.6e-6}, nil), "cluster ")
	pair := newFabric(2, nil, nil)
	if v := pair.tonight(t, 1, 0, limits, nil); v.Answer() != Healthy {
		t.Errorf("one pair within the limits: %v", v.Doubts)
	}
	wantCauses(t, "one pair", pair.tonight(t, 1, 0, limits, everywhere(3)), "link n001,n002")
	small := newFabric(8, nil, func(f *fabric) { f.sizes = []int64{8, 64} })
	wantText(t, small.tonight(t, 1, 0, limits, nil).Doubts, "--min-bandwidth was not applied")
}

var quoted = regexp.MustCompile(`([\d.]+ \S+) at ([\d]+ \S*B) \((\w+)(?:,| to )(\w+)\)`)

func TestEvidenceIsInTheSummaries(t *testing.T) {
	rates := newFabric(32, tree(8), func(f *fabric) { f.op, f.bothWays = "stream", true })
	for _, f := range []fabric{calm, rates} {
		for _, fault := range []slowdown{slowNodes(2, false, 3), slowLink(2, 20, 3), slowUplink(8, 16, 2), everywhere(2)} {
			measured := map[string]float64{}
			var times []float64
			for night := range 4 {
				own := fault
				if night < 3 {
					own = nil
				}
				f.summaries(1, night, 0, true, own, func(s *table.Summary) {
					times = append(times, s.Time)
					measured[s.SrcHost+s.DstHost+units.Size(s.SizeBytes.N)] = s.Time // tonight's come last
				})
			}
			found := f.tonight(t, 1, 3, Options{}, fault).Findings[0]
			for _, value := range []float64{found.Observed, found.Expected} {
				if !slices.ContainsFunc(times, func(time float64) bool { return math.Abs(value/time-1) < 2e-7 }) {
					t.Errorf("nobody measured %g: %s", value, found.Evidence)
				}
			}
			quotes := quoted.FindAllStringSubmatch(found.Evidence, -1)
			for _, quote := range quotes {
				size, _ := units.ParseSize(quote[2])
				time := measured[quote[3]+quote[4]+quote[2]]
				if quote[1] != units.Seconds(time) && quote[1] != units.Rate(float64(size)/time) {
					t.Errorf("%s took %g s", quote[0], time)
				}
			}
			if _, command := Evidence(&found); quotes == nil || !strings.HasPrefix(command, "mpirun --host n0") {
				t.Errorf("no times or no command in: %s", found.Evidence)
			}
		}
	}
}

func TestAnAllClearWouldHaveSeenWhatItSays(t *testing.T) {
	claim := regexp.MustCompile(`(a node|a link|the whole cluster) (\d+)%`)
	for _, background := range []string{"one switch", "node scatter", "nightly scatter", "sampled"} {
		f := fabrics[background]
		f.nodes, f.spikes = 24, 0
		seen, tried := 0, 0
		for seed := range uint64(4) {
			earlier := int(seed/2) * 3
			for _, match := range claim.FindAllStringSubmatch(f.tonight(t, seed, earlier, Options{}, nil).Covered, -1) {
				percent, _ := strconv.ParseFloat(match[2], 64)
				fault := map[string]slowdown{
					"a node": slowNodes(1+percent/100, false, 5), "a link": slowLink(2, 20, 1+percent/100),
					"the whole cluster": everywhere(1 + percent/100),
				}[match[1]]
				if match[1] == "a link" && f.sampled > 0 { // it may not be among the pairs
					continue
				}
				tried++
				if f.tonight(t, seed, earlier, Options{}, fault).Answer() == Degraded {
					seen++
				} else {
					t.Logf("%s, seed %d: %s was not found", background, seed, match[0])
				}
			}
		}
		if tried < 6 || seen < tried-1 {
			t.Errorf("%s: %d of %d slowdowns were found", background, seen, tried)
		}
	}
}

func renamed(f fabric, night int, rename func(string) string) *Night {
	n := &Night{Name: nightName(night)}
	f.summaries(1, night, 0, false, nil, func(s *table.Summary) {
		own := *s
		own.SrcHost, own.DstHost = rename(s.SrcHost), rename(s.DstHost)
		n.Add(&own)
	})
	return n
}

func TestHistoryUnderOtherNames(t *testing.T) {
	for suffix, isSame := range map[string]bool{".cluster.example": true, "-ib": false} {
		var nights []*Night
		for night := range 3 {
			nights = append(nights, renamed(calm, night, func(host string) string { return host + suffix }))
		}
		v := judge(t, append(nights, calm.night(1, 3, true, everywhere(2))))
		if isSame {
			wantCauses(t, suffix, v, "cluster ")
		} else {
			wantCauses(t, suffix, v)
			wantText(t, v.Notes, "they have other hosts: n001-ib")
		}
	}
}

func TestANodeWithoutLargeSizesIsInDoubt(t *testing.T) {
	v := calm.tonight(t, 1, 0, Options{}, func(a, b int, size int64) float64 {
		return when((a == 4 || b == 4) && size >= 64<<10, math.NaN())
	})
	wantText(t, v.Doubts, "no pair of n005 has a time at 64 KiB")
}

func TestHostsStayTextInTheCommand(t *testing.T) {
	night := &Night{}
	calm.summaries(1, 0, 0, true, slowNodes(2, false, 0), func(s *table.Summary) {
		own := *s
		own.SrcHost = strings.Replace(s.SrcHost, "n001", "a'; b", 1)
		night.Add(&own)
	})
	_, command := Evidence(&judge(t, []*Night{night}).Findings[0])
	wantText(t, []string{command}, `--host 'a'\''; b,`)
}
