package models

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// fitSupersteps fits four ranks' supersteps whose noise has Student's tails, and in a tenth of the samples Pareto's.
func fitSupersteps(seed uint64, truth func(puts, bytes float64) float64) *table.Model {
	random, cases := rand.New(rand.NewPCG(seed, 3)), [][2]int64{{0, 0}}
	for h := int64(4); h <= 256; h += 18 {
		cases = append(cases, [2]int64{h, 8})
	}
	for block := int64(16); block <= 1<<20; block *= 2 {
		cases = append(cases, [2]int64{3 * max(block>>15, 1), min(block, 1<<15)})
	}
	var subject []table.Summary
	for _, c := range cases {
		s := table.Series{Key: table.Key{Op: table.OpSuperstep, NProcs: table.Some(4), Msgs: table.Some(c[0]), SizeBytes: table.Some(c[1])}}
		for range 200 {
			noise := math.Exp(0.04 * random.NormFloat64() / math.Sqrt(random.ExpFloat64()))
			if random.IntN(10) == 0 {
				noise *= 1.5 / random.Float64()
			}
			s.Times = append(s.Times, noise*truth(float64(c[0]), float64(c[0]*c[1])))
		}
		subject = append(subject, transform.Summarise(&s, transform.Rule{}))
	}
	vector := table.Key{Op: table.OpKernel, Variant: table.KernelVector, Flops: table.Some(4000)}
	return &fitBSP(append(subject, table.Summary{Key: vector, Time: 2e-6}), Options{})[0]
}

func TestBSPReturnsTheTruthUnderHeavyTails(t *testing.T) {
	truth := map[string]float64{"L": 20e-6, "o": 300e-9, "g": 2e-9, "g_classic": 316e-9, "L_classic": 20e-6, "g_classic_flops": 632, "r": 2e9}
	covered, intervals := 0, 0
	for seed := range uint64(20) {
		m := fitSupersteps(seed, func(puts, bytes float64) float64 { return 20e-6 + 300e-9*puts + 2e-9*bytes })
		if len(paramsNamed(m, "g")) != 1 || m.RelErr > 0.02 || m.Warning != "" {
			t.Fatalf("seed %d: %+v", seed, m)
		}
		for name, want := range truth {
			p := paramsNamed(m, name)[0]
			if testkit.Near(t, name, p.Value, want, 0.03); name == "L" || name == "o" || name == "g" {
				if intervals++; p.CILo <= want && want <= p.CIHi {
					covered++
				}
			}
		}
	}
	if covered < intervals*8/10 {
		t.Errorf("%d of %d intervals hold the truth", covered, intervals)
	}
}

func TestBSPBreaksWhereOneLineFails(t *testing.T) {
	truth := func(puts, bytes float64) float64 {
		if bytes >= 20000 {
			return 90e-6 + 300e-9*puts + 1e-9*bytes
		}
		return 5e-6 + 300e-9*puts + 2e-9*bytes
	}
	m := fitSupersteps(1, truth)
	b, err := BSPOf(m)
	if err != nil || len(b.Lines) < 2 {
		t.Fatal(m, err)
	}
	for _, c := range [][2]float64{{100, 800}, {3, 6000}, {3, 90000}, {90, 3e6}} {
		testkit.Near(t, "a superstep", b.Superstep(int64(c[1]), c[0]), truth(c[0], c[1]), 0.03)
	}
	for _, p := range fitSupersteps(1, func(puts, _ float64) float64 { return 1e-6 + 1e-9*puts*puts }).Params {
		if p.Value < 0 {
			t.Errorf("%s is %v", p.Name, p.Value)
		}
	}
}
