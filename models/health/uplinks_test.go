package health

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// leaf is a switch whose nodes have cards of rate 1.
type leaf struct {
	nodes    int
	capacity float64
	slowCard bool // one of them has half
}

// loadedNight invents what collect bisection measures, with some noise from night to night.
func loadedNight(seed uint64, night int, noise float64, leaves ...leaf) *Night {
	n, random := &Night{Name: nightName(night)}, drawn(seed, night)
	for i, l := range leaves {
		demand := float64(l.nodes)
		if l.slowCard {
			demand -= 0.5
		}
		for _, isOutward := range []bool{true, false} {
			for _, one := range [][2]float64{{1, demand}, {float64(l.nodes), min(l.capacity, demand)}} {
				s := &table.Summary{N: 5, Time: float64(l.nodes) / one[1] * math.Exp(noise*random.NormFloat64())}
				s.Median, s.P95 = s.Time, s.Time*(1+noise)
				s.Op, s.Variant, s.RunID = ops.Uplink, ops.UplinkVariant(fmt.Sprint("s", i), isOutward), "run"
				s.SizeBytes, s.Concurrency = table.Some(1<<20), table.Some(int(one[0]))
				n.Add(s)
			}
		}
	}
	return n
}

func blamedUplinks(v *Verdict) (names []string) {
	for i := range v.Findings {
		names = append(names, strings.Fields(Sentence(&v.Findings[i]))[3])
	}
	return names
}

func TestOnlyAnUplinkThatCarriesLessIsBlamed(t *testing.T) {
	usual := leaf{nodes: 32, capacity: 16}
	for what, c := range map[string]struct {
		leaves []leaf
		want   []string
	}{
		"all oversubscribed alike": {[]leaf{usual, usual, usual}, nil},
		"a quarter lost":           {[]leaf{usual, {32, 12, false}, usual, usual}, []string{"s1"}},
		"two of five":              {[]leaf{{32, 8, false}, usual, usual, {32, 8, false}, usual}, []string{"s0", "s3"}},
		"a small switch":           {[]leaf{usual, usual, {nodes: 6, capacity: 16}}, nil},
		"a small one, built alike": {[]leaf{usual, usual, {nodes: 8, capacity: 4}}, nil},
		"one with more nodes":      {[]leaf{{16, 16, false}, {16, 16, false}, usual}, nil},
		"a slow card":              {[]leaf{{2, 2, false}, {2, 2, false}, {2, 2, true}}, nil},
	} {
		for seed := range uint64(20) {
			if got := blamedUplinks(judge(t, []*Night{loadedNight(seed, 0, 0.01, c.leaves...)})); !slices.Equal(got, c.want) {
				t.Errorf("%s, seed %d: %v, want %v", what, seed, got, c.want)
			}
		}
	}
}

func TestEarlierNightsShowAnUplinkWithoutItsLike(t *testing.T) {
	whole, halved := leaf{nodes: 16, capacity: 16}, leaf{nodes: 16, capacity: 8}
	if v := judge(t, []*Night{loadedNight(1, 0, 0.01, halved, halved)}); v.Answer() != CannotTell {
		t.Errorf("two alone: %s", v.Answer())
	}
	var nights []*Night
	for night, l := range []leaf{whole, whole, whole, halved, halved} {
		nights = append(nights, loadedNight(1, night, 0.01, l, l))
	}
	v := judge(t, nights)
	if len(v.Findings) != 2 || v.Findings[0].Since != nightName(3) {
		t.Errorf("%+v", v.Findings)
	}
}

func TestNoisyUplinksRaiseFewFalseAlarms(t *testing.T) {
	const trials = 1000
	leaves, alarms := slices.Repeat([]leaf{{nodes: 32, capacity: 16}}, 12), 0
	for seed := range uint64(trials) {
		alarms += min(len(judge(t, []*Night{loadedNight(seed, 0, 0.05, leaves...)}).Findings), 1)
	}
	if alarms > trials/365 {
		t.Errorf("%d of %d healthy nights blame an uplink", alarms, trials)
	}
}
