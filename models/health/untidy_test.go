package health

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

var seeds = flag.Uint64("seeds", 1, "how many clusters of each kind the trials invent")

// earlierNights is the history of the trials that have one.
const earlierNights = 4

// trial is one planted fault, or none: what it should be blamed on, and how to invent the night that has it.
type trial struct {
	fault string
	want  []string
	night func() *Night
}

// blame returns the findings that name hosts.
func blame(v *Verdict) []string {
	return slices.DeleteFunc(causes(v), func(c string) bool { return strings.HasPrefix(c, table.FindingCluster) })
}

func nodes(hosts ...int) (want []string) {
	for _, h := range hosts {
		want = append(want, "node "+name(h))
	}
	slices.Sort(want)
	return want
}

// score counts right answers by row.
type score struct {
	sync.Mutex
	right, all map[string]int
}

func (s *score) add(row string, isRight bool) {
	s.Lock()
	defer s.Unlock()
	if s.all == nil {
		s.right, s.all = map[string]int{}, map[string]int{}
	}
	s.all[row]++
	if isRight {
		s.right[row]++
	}
}

const healthy = "healthy nights blame nobody"

// run judges some trials. A fault must be blamed on its cause and on nothing else, not even the cluster.
func (s *score) run(t *testing.T, seed uint64, earlier []*Night, trials []trial) {
	t.Helper()
	for _, one := range trials {
		v := judge(t, append(slices.Clone(earlier), one.night()))
		got := causes(v)
		if one.fault == healthy {
			got = blame(v)
			s.add("(healthy nights have no finding at all)", len(v.Findings) == 0)
			s.add("(healthy nights are called healthy)", v.Answer() == Healthy)
			if v.Answer() != Healthy && testing.Verbose() {
				t.Logf("seed %d, %d earlier nights: %s: %v %v", seed, len(earlier), v.Answer(), causes(v), v.Doubts)
			}
		}
		s.add(one.fault, slices.Equal(got, one.want))
		if !slices.Equal(got, one.want) {
			t.Logf("WRONG seed %d, %d earlier nights, %s: %.150s, want %.60s", seed, len(earlier), one.fault,
				strings.Join(got, "; "), strings.Join(one.want, "; "))
		}
	}
}

// check holds each row to its target, and prints it for make bench. Rows in brackets have no target.
// A few trials cannot show 97%, so a row may always miss one.
func (s *score) check(t *testing.T, generator string) {
	t.Helper()
	for _, row := range slices.Sorted(maps.Keys(s.all)) {
		wrong, target := s.all[row]-s.right[row], 0.97
		allowed := max(int((1-target)*float64(s.all[row])), 1)
		if row == healthy {
			target, allowed = 364.0/365, s.all[row]/365
		}
		if strings.HasPrefix(row, "(") {
			target, allowed = 0, s.all[row]
		}
		t.Logf("SCORE\t%s: %s\t%d\t%d\t%g", generator, row, s.right[row], s.all[row], target)
		if wrong > allowed {
			t.Errorf("%s: %s: %d of %d wrong", generator, row, wrong, s.all[row])
		}
	}
}

// histories returns the numbers of earlier nights with which a background is tried.
func histories(background string) []int {
	if strings.Contains(background, "generation") || strings.Contains(background, "changed") {
		return []int{earlierNights}
	}
	return []int{0, earlierNights}
}

var synthBackgrounds = map[string]func(*synth.Options){
	"tidy":            func(*synth.Options) {},
	"ragged":          func(o *synth.Options) { o.Groups, o.Switches = nil, []int{20, 14, 8, 3, 2, 1} },
	"two generations": func(o *synth.Options) { o.Older = []float64{0.25, 0.4, 0.5, 0.7}[o.Seed%4] },
	"collisions":      func(o *synth.Options) { o.Collisions = 0.05 },
	"busy round":      func(o *synth.Options) { o.BusyRound = true },
	"sampled":         func(o *synth.Options) { o.Partners = 16 },
	"5% scatter":      func(o *synth.Options) { o.Spread = 0.05 },
	"15% scatter":     func(o *synth.Options) { o.Spread = 0.15 },
	"changed sizes":   func(o *synth.Options) { o.EarlierSizes = []int64{1, 16, 512, 4 << 10, 128 << 10, 1 << 20} },
}

// invent returns a cluster's nights, with a function that invents each.
func invent(t *testing.T, o synth.Options, faults ...string) (nights []func(into *Night) *Night) {
	t.Helper()
	for _, text := range faults {
		f, err := synth.ParseFault(text)
		if err != nil {
			t.Fatal(err)
		}
		o.Faults = append(o.Faults, f)
	}
	c, err := synth.New(o)
	if err != nil {
		t.Fatal(err)
	}
	for _, one := range c.Nights() {
		nights = append(nights, func(into *Night) *Night {
			launch := "first"
			if into == nil {
				into = &Night{Name: one.Options.Night}
			} else {
				launch = "second"
			}
			_ = one.Samples(func(s *table.Series) error { // it returns only this function's error
				s.RunID = launch
				into.Add(new(transform.Summarise(s, transform.Rule{})))
				return nil
			})
			return into
		})
	}
	return nights
}

func synthTrials(t *testing.T, o synth.Options) []trial {
	t.Helper()
	picks := drawn(o.Seed, 0).Perm(o.Nodes)
	list := func(count int) string {
		var names []string
		for _, h := range picks[:count] {
			names = append(names, name(h))
		}
		return "node:" + strings.Join(names, ",")
	}
	last := func(o synth.Options, faults ...string) func() *Night {
		return func() *Night { return invent(t, o, faults...)[o.Nights-1](nil) }
	}
	bothWays := o
	bothWays.BothWays = true
	return []trial{
		{healthy, nil, last(o)},
		{"one node twice as slow", nodes(picks[0]), last(o, list(1))},
		{"5 of 48 nodes twice as slow", nodes(picks[:5]...), last(o, list(5))},
		{"10 of 48 nodes twice as slow", nodes(picks[:10]...), last(o, list(10))},
		{"19 of 48 nodes twice as slow", nodes(picks[:19]...), last(o, list(19))},
		{"a node 3 times as slow from 256 B to 16 KiB", nodes(picks[0]), last(o, list(1)+":3:256-16KiB")},
		{"a node slow in one direction", nodes(picks[0]), last(bothWays, list(1)+[]string{":send", ":receive"}[o.Seed%2])},
		{"a node slow in one launch of two", nodes(picks[0]), func() *Night {
			return invent(t, o, list(1))[o.Nights-1](last(o)())
		}},
		{"(a node slow to 40% of its partners)", nodes(picks[0]), last(o, list(1)+":2.5:40%")},
	}
}

func TestUntidyClustersOfSynth(t *testing.T) {
	testkit.NotShort(t)
	var s score
	t.Run("all", func(t *testing.T) {
		for background, change := range synthBackgrounds {
			t.Run(background, func(t *testing.T) {
				t.Parallel()
				for seed := range *seeds {
					o := synth.Defaults()
					o.Nodes, o.Groups, o.Shuffle, o.Seed, o.Nights, o.Reps = 48, []int{12}, true, seed, earlierNights+1, 5
					o.Sizes = []int64{0, 8, 256, 1 << 10, 4 << 10, 16 << 10, 128 << 10, 1 << 20, 4 << 20}
					change(&o)
					var earlier []*Night
					for _, night := range invent(t, o)[:earlierNights] {
						earlier = append(earlier, night(nil))
					}
					for _, nights := range histories(background) {
						s.run(t, seed, earlier[:nights], synthTrials(t, o))
					}
				}
			})
		}
	})
	s.check(t, "synth")
}

func TestEarlierNightsShowThatMostOfOneGenerationHasSlowed(t *testing.T) {
	o := synth.Defaults()
	o.Nodes, o.Groups, o.Nights, o.Reps, o.Older = 24, []int{12}, earlierNights+1, 5, 0.25
	o.Sizes = []int64{0, 8, 1 << 20, 4 << 20}
	var nights []*Night
	for _, night := range invent(t, o)[:earlierNights] {
		nights = append(nights, night(nil))
	}
	notes := strings.Join(judge(t, nights).Notes, "\n")
	list, _, _ := strings.Cut(notes, " have been about")
	older, err := topology.Expand(list[strings.LastIndex(list, "\n")+1:])
	if err != nil || len(older) != 6 {
		t.Fatal(notes, err)
	}
	var want []string
	for _, host := range older[:4] {
		want = append(want, "node "+host)
	}
	tonight := invent(t, o, "node:"+strings.Join(older[:4], ","))[earlierNights](nil)
	if got := causes(judge(t, append(nights, tonight))); !slices.Equal(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}

var fabrics = map[string]fabric{
	"one switch":      newFabric(48, nil, nil),
	"two switches":    newFabric(48, tree(24), nil),
	"three levels":    newFabric(48, tree(4, 16), nil),
	"ragged":          newFabric(48, ragged(30, 9, 4, 2, 1, 1, 1), nil),
	"torus":           newFabric(48, torus(true, 4, 4, 3), nil),
	"mesh":            newFabric(48, torus(false, 4, 4, 3), nil),
	"dragonfly":       newFabric(48, dragonfly, nil),
	"two generations": newFabric(48, tree(12), func(f *fabric) { f.older = 0.4 }),
	"collisions":      newFabric(48, tree(12), func(f *fabric) { f.collisions = 0.05 }),
	"busy round":      newFabric(48, tree(12), func(f *fabric) { f.busyRound = true }),
	"sampled":         newFabric(48, tree(12), func(f *fabric) { f.sampled = 0.35 }),
	"nightly scatter": newFabric(48, tree(12), func(f *fabric) { f.nightScatter = 0.12 }),
	"node scatter":    newFabric(48, tree(12), func(f *fabric) { f.nodeScatter = 0.05 }),
	"heavy tails":     newFabric(48, tree(12), func(f *fabric) { f.heavyTails, f.nightScatter = true, 0.03 }),
	"rates":           newFabric(48, tree(12), func(f *fabric) { f.op, f.bothWays = "stream", true }),
	"changed sizes":   newFabric(48, tree(12), func(f *fabric) { f.earlierSizes = []int64{4, 128, 2 << 10, 2 << 20} }),
}

func (f fabric) trials(seed uint64, night int) []trial {
	picks, compound := drawn(seed, 0).Perm(f.nodes), seed%2 == 1
	node, other := picks[0], picks[1]
	with := func(f fabric, launches ...slowdown) func() *Night {
		return func() *Night { return f.night(seed, night, true, launches...) }
	}
	many := func(count int) trial {
		fault := fmt.Sprintf("%d of %d nodes twice as slow", count, f.nodes)
		return trial{fault, nodes(picks[:count]...), with(f, slowNodes(2, compound, picks[:count]...))}
	}
	bothWays := f
	bothWays.bothWays = true
	trials := []trial{
		{healthy, nil, with(f, nil)},
		{"one node twice as slow", nodes(node), with(f, slowNodes(2, false, node))},
		many(5), many(10), many(19),
		{"a node 3 times as slow from 256 B to 16 KiB", nodes(node), with(f, func(a, b int, size int64) float64 {
			return when((a == node || b == node) && size >= 256 && size <= 16<<10, 3)
		})},
		{"a node slow in one direction", nodes(node), with(bothWays, func(a, _ int, _ int64) float64 {
			return when(a == node, 2)
		})},
		{"a node slow in one launch of two", nodes(node), with(f, nil, slowNodes(2, false, node))},
		{"(a node slow to a third of its partners)", nodes(node), with(f, func(a, b int, _ int64) float64 {
			return when(a == node && b%3 == 0 || b == node && a%3 == 0, 2.5)
		})},
	}
	if f.sampled == 0 {
		link := []string{"link " + name(min(node, other)) + "," + name(max(node, other))}
		trials = append(trials, trial{"(a link 4 times as slow)", link, with(f, func(a, b int, _ int64) float64 {
			return when(min(a, b) == min(node, other) && max(a, b) == max(node, other), 4)
		})})
	}
	return trials
}

func TestUntidyClustersOfOtherMake(t *testing.T) {
	testkit.NotShort(t)
	var s score
	t.Run("all", func(t *testing.T) {
		for background, f := range fabrics {
			t.Run(background, func(t *testing.T) {
				t.Parallel()
				for seed := range *seeds {
					earlier := f.earlier(seed, earlierNights)
					for _, nights := range histories(background) {
						s.run(t, seed, earlier[:nights], f.trials(seed, earlierNights))
					}
				}
			})
		}
	})
	s.check(t, "other")
}

func TestAmongSampledPairsASlowNodeIsNotCountedIntoAFarGroup(t *testing.T) {
	o := synth.Defaults()
	o.Nodes, o.Groups, o.Partners, o.Reps, o.Sizes = 4000, []int{20, 25}, 20, 10, []int64{8, 1 << 20}
	for o.Seed = range 4 { // two nodes of the group meet on some of these nights, and on others none
		night := invent(t, o, "node:n1042:2", "uplink:n3001:2")[0](nil)
		wantCauses(t, fmt.Sprint("seed ", o.Seed), judge(t, []*Night{night}), group(3000, 3020), "node n1042")
	}
}
