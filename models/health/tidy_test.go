package health

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"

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
		if err != nil {
			t.Fatal(err)
		}
		c.Options.Faults = append(c.Options.Faults, f)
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
	testkit.Slow(t)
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
								"node":    {"node:" + node + ":1.2", "node " + node},
								"link":    {"link:" + link + ":2:bandwidth", "link " + link},
								"uplink":  {"uplink:" + name(picks[3]) + ":1.3", "group " + neighbours(c, name(picks[3]))},
								"cluster": {"cluster:1.15", "cluster "},
							}[one]
							faults[i], want = planted[0], append(want, planted[1])
						}
						return faults
					})
					slices.Sort(want)
					got := causes(judge(t, all))
					if slices.Equal(got, want) {
						continue
					}
					t.Logf("seed %d: %v, want %v", seed, got, want)
					if want == nil {
						alarms.Add(1)
					} else {
						wrong.Add(1)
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
		"node:n042:2:bandwidth@5": "node n042 is at 5",
		"cluster:1.3:latency@5":   "the cluster has a latency of",
		"missing:n007@5":          "n007 went unmeasured",
		"node:n009:8:tail@5":      "has a tail",
		"switch:n001:1.5@5":       "group n[001",
	} {
		nights := cluster(t, 1, 7, func(*synth.Cluster) []string { return []string{fault} })
		for i, n := range nights {
			version := "4.1"
			if i >= 4 {
				version = "5.0"
			}
			n.Runs = []table.Run{{Setup: map[string]string{"MPI": version}}}
		}
		f := judge(t, nights).Findings
		if len(f) != 1 || f[0].Since != nights[4].Name || f[0].Changed != "MPI: 4.1 → 5.0" ||
			!strings.Contains(Sentence(&f[0]), want) {
			t.Errorf("%s: %+v", fault, f)
		}
	}
}
