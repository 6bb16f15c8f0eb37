package health

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

func judge(t *testing.T, nights []*Night) *Verdict {
	t.Helper()
	v, err := Check(nights[len(nights)-1], nights[:len(nights)-1], Options{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// cluster has 64 nodes on four switches, with 3% noise, 1% spikes and 2% drift, measured more thinly than a real night.
func cluster(t *testing.T, seed uint64, nights int, faults func(*synth.Cluster) []string) []*Night {
	t.Helper()
	o := synth.Defaults()
	o.Nodes, o.Groups, o.Shuffle, o.Seed, o.Nights = 64, []int{16}, true, seed, max(nights, 2)
	o.Sizes, o.Reps = []int64{0, 8, 64, 256 << 10, 1 << 20, 4 << 20}, 20
	c, err := synth.New(o)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range faults(c) {
		f, err := synth.ParseFault(text)
		if c.Options.Faults = append(c.Options.Faults, f); err != nil {
			t.Fatal(err)
		}
	}
	var all []*Night
	for _, one := range c.Nights()[o.Nights-nights:] {
		night := &Night{Name: one.Options.Night}
		_ = one.Samples(func(s *table.Series) error {
			night.Add(new(transform.Summarise(s, transform.Rule{})))
			return nil
		})
		all = append(all, night)
	}
	return all
}

func causes(v *Verdict) (all []string) {
	for _, f := range v.Findings {
		all = append(all, f.Kind+" "+f.Hosts)
	}
	slices.Sort(all)
	return all
}

func name(i int) string { return fmt.Sprintf("n%03d", i+1) }

func neighbours(c *synth.Cluster, host string) string {
	var hosts []string
	for i := range c.Options.Nodes {
		if c.Places[name(i)][0] == c.Places[host][0] {
			hosts = append(hosts, name(i))
		}
	}
	return strings.Join(hosts, ",")
}

func TestPlantedFaultsGetTheRightBlameAlone(t *testing.T) {
	var wrong, alarms atomic.Int32
	t.Run("all", func(t *testing.T) {
		for _, kind := range []string{"node", "link", "uplink", "two", "cluster", "healthy"} {
			t.Run(kind, func(t *testing.T) {
				t.Parallel()
				for seed := range uint64(100) {
					picks := rand.New(rand.NewPCG(seed, 7)).Perm(64)
					node, link := name(picks[0]), name(min(picks[1], picks[2]))+","+name(max(picks[1], picks[2]))
					var want []string
					nights := map[string]int{"cluster": 3, "healthy": 3}[kind]
					all := cluster(t, seed, nights+1, func(c *synth.Cluster) (faults []string) {
						if kind == "two" {
							faults = []string{"node", "link", "uplink", "node"}[seed%3:][:2]
						}
						if kind != "two" && kind != "healthy" {
							faults = []string{kind}
						}
						for i, one := range faults {
							planted := map[string][2]string{
								"node": {"node:" + node + ":1.2", "node " + node}, "link": {"link:" + link + ":2:bandwidth", "link " + link},
								"uplink": {"uplink:" + name(picks[3]) + ":1.3", "group " + neighbours(c, name(picks[3]))}, "cluster": {"cluster:1.15", "cluster "},
							}[one]
							faults[i], want = planted[0], append(want, planted[1])
						}
						return faults
					})
					if slices.Sort(want); !slices.Equal(causes(judge(t, all)), want) {
						t.Logf("seed %d: %v, want %v", seed, causes(judge(t, all)), want)
						map[bool]*atomic.Int32{true: &alarms, false: &wrong}[want == nil].Add(1)
					}
				}
			})
		}
	})
	t.Logf("%d of 500 right; %d of 100 healthy nights with a finding", 500-wrong.Load(), alarms.Load())
	if wrong.Load() > 5 || alarms.Load() > 2 {
		t.Fail()
	}
}

func TestSinceWhenAndWhatChanged(t *testing.T) {
	for fault, want := range map[string]string{
		"node:n042:2:bandwidth@5": "node n042 is at 5", "cluster:1.3:latency@5": "the cluster has 1.", "missing:n007@5": "n007 went unmeasured",
		"node:n009:8:tail@5": "times its tail", "switch:n001:1.5@5": "group n[001",
	} {
		nights := cluster(t, 1, 7, func(*synth.Cluster) []string { return []string{fault} })
		for i, n := range nights {
			n.Runs = []table.Run{{Setup: map[string]string{"MPI": map[bool]string{true: "4.1", false: "5.0"}[i < 4]}}}
		}
		v := judge(t, nights)
		if f := v.Findings; len(f) != 1 || f[0].Since != nights[4].Name || f[0].Changed != "MPI: 4.1 → 5.0" || !strings.Contains(Sentence(&f[0]), want) {
			t.Errorf("%s: %+v", fault, f)
		}
	}
}

// madeUp gives nights of another generator: one mean a size, with each pair's latency and time per byte as factors from shape.
func madeUp(seed uint64, nodes, nights int, shape func(a, b, night int) (float64, float64)) (all []*Night) {
	random, walk := rand.New(rand.NewPCG(seed, 1)), 0.0
	for night := range nights {
		n := &Night{Name: fmt.Sprintf("2026-02-%02d", night+1)}
		walk += 0.02 * random.NormFloat64()
		own := func(i int) float64 { return rand.New(rand.NewPCG(seed, uint64(i+2))).NormFloat64() }
		for a := range nodes {
			for b := a + 1; b < nodes; b++ {
				lat, per := shape(a, b, night)
				level := walk + 0.015*(own(a)+own(b)) + 0.02*own(1000*(a+1)+b) + 0.02*random.NormFloat64()
				for _, size := range []int{1, 8, 64, 4096, 1 << 16, 1 << 18, 1 << 20} {
					time := (2e-6*lat + 1e-10*per*float64(size)) * math.Exp(level+0.03*random.NormFloat64())
					if random.Float64() < 0.002 {
						time *= 3
					}
					n.Add(&table.Summary{Key: table.Key{Op: table.OpPingPong, SrcHost: name(a), DstHost: name(b), SizeBytes: table.Some(size)}, N: 1, Time: time})
				}
			}
		}
		all = append(all, n)
	}
	return all
}

func TestOtherShapesOfCluster(t *testing.T) {
	apart := func(a, b int, sizes ...int) (n float64) {
		for _, size := range sizes {
			if a/size != b/size {
				n++
			}
		}
		return n
	}
	ring := func(a, b, n int) float64 { return float64(min((a-b+n)%n, (b-a+n)%n)) }
	for shapeName, shape := range map[string]struct {
		nodes int
		hops  func(a, b int) float64
	}{
		"flat":         {32, func(int, int) float64 { return 0 }},
		"five":         {5, func(int, int) float64 { return 0 }},
		"two switches": {16, func(a, b int) float64 { return apart(a, b, 8) }},
		"uneven":       {39, func(a, b int) float64 { return apart(a, b, 12) }},
		"three levels": {64, func(a, b int) float64 { return apart(a, b, 4, 16) }},
		"torus":        {36, func(a, b int) float64 { return (ring(a%6, b%6, 6) + ring(a/6, b/6, 6)) / 3 }},
	} {
		var wrong []string
		for seed := range uint64(20) {
			for _, fault := range []string{"", "node n003", "link n002,n005"} {
				nights := 1 + 5*int(seed%2)
				v := judge(t, madeUp(seed, shape.nodes, nights, func(a, b, night int) (lat, per float64) {
					lat, per = 1+0.7*shape.hops(a, b), 1+0.3*shape.hops(a, b)
					switch {
					case night < nights-1:
					case fault == "node n003" && (a == 2 || b == 2):
						return 1.4 * lat, 1.4 * per
					case fault == "link n002,n005" && a == 1 && b == 4:
						return lat, 2.5 * per
					}
					return lat, per
				}))
				if got := strings.Join(causes(v), "; "); got != fault {
					wrong = append(wrong, fmt.Sprintf("seed %d, %q: %s", seed, fault, got))
				}
			}
		}
		if len(wrong) > 3 {
			t.Errorf("%s: %d of 60 wrong:\n%s", shapeName, len(wrong), strings.Join(wrong, "\n"))
		}
	}
}

func TestARetestClearsAPassingSlowdown(t *testing.T) {
	once := func(a, b, _ int) (float64, float64) { return map[bool]float64{true: 3, false: 1}[a == 0 && b == 1], 1 }
	nights := madeUp(1, 8, 1, once)
	if got := causes(judge(t, madeUp(1, 8, 1, once))); len(got) != 1 {
		t.Fatal(got)
	}
	for _, size := range []int{1, 8, 64} {
		key := table.Key{Op: table.OpPingPong, SrcHost: "n002", DstHost: "n001", Attempt: table.Some(1), SizeBytes: table.Some(size)}
		nights[0].Add(&table.Summary{Key: key, N: 1, Time: 2e-6})
	}
	if got := causes(judge(t, nights)); got != nil {
		t.Error(got)
	}
}
