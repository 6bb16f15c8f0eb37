package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func cluster(hosts, ppn int) *layout.Layout {
	var places []layout.Place
	for rank := range hosts * ppn {
		places = append(places, layout.Place{Host: fmt.Sprint("n", rank/ppn+1)})
	}
	return layout.New(places)
}

func TestTournamentCoversEachPairOnceInTheFewestRounds(t *testing.T) {
	for n := 2; n <= 40; n++ {
		rounds, met := allPairs(cluster(n, 1)), map[layout.Pair]bool{}
		for _, round := range rounds {
			busy := map[int]bool{}
			for _, p := range round {
				if busy[p.A] || busy[p.B] || p.A >= p.B || met[p] {
					t.Fatalf("%d nodes: %v clashes in %v", n, p, round)
				}
				busy[p.A], busy[p.B], met[p] = true, true, true
			}
		}
		if len(met) != n*(n-1)/2 || len(rounds) != n-1+n%2 {
			t.Errorf("%d nodes: %d pairs in %d rounds", n, len(met), len(rounds))
		}
	}
}

func TestListedPairsNeverShareANode(t *testing.T) {
	l := cluster(6, 2)
	rapid.Check(t, func(t *rapid.T) {
		var pairs []layout.Pair
		for _, n := range rapid.SliceOf(rapid.IntRange(0, 12*11-1)).Draw(t, "pairs") {
			pairs = append(pairs, layout.Pair{A: n / 11, B: (n/11 + 1 + n%11) % 12})
		}
		rounds := pack(l, pairs)
		for _, round := range rounds {
			busy := map[int]bool{}
			for _, p := range round {
				if busy[p.A/2] || busy[p.B/2] {
					t.Fatalf("%v", round)
				}
				busy[p.A/2], busy[p.B/2] = true, true
			}
		}
		if got := slices.Concat(rounds...); len(got) != len(pairs) {
			t.Fatalf("%d of %d pairs", len(got), len(pairs))
		}
	})
}

func FuzzParsePairs(f *testing.F) {
	f.Add([]byte("n1,n2\n# note\nn1:0 n1:1\n3;0\n"))
	l := cluster(3, 2)
	f.Fuzz(func(t *testing.T, data []byte) {
		pairs, err := ParsePairs(l, "pairs.txt", data)
		if err != nil && !strings.Contains(err.Error(), "pairs.txt") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		for _, p := range pairs {
			if p.A == p.B || min(p.A, p.B) < 0 || max(p.A, p.B) > 5 {
				t.Fatalf("%v", p)
			}
		}
	})
}

func TestDrawnPairsCoverEveryClass(t *testing.T) {
	tree, err := topology.Parse("f", []byte("SwitchName=a Nodes=n[0-9]\nSwitchName=b Nodes=n[10-19]\n"+
		"SwitchName=c Nodes=n20\nSwitchName=ab Switches=a,b\nSwitchName=top Switches=ab,c"))
	if err != nil {
		t.Fatal(err)
	}
	var places []layout.Place
	for h := range 21 {
		places = append(places, layout.Place{Host: fmt.Sprint("n", h)})
	}
	l := layout.New(places)
	for n, want := range map[int][4]int{4: {0, 4, 4, 4}, 95: {0, 90, 95, 20}} {
		var got [4]int
		seen := map[layout.Pair]bool{}
		for _, p := range drawByClass(l, tree, n, 1) {
			if !seen[p] {
				got[tree.Level(p.A, p.B)]++
			}
			seen[p] = true
		}
		if got != want {
			t.Errorf("%d a class gave %v by level, want %v", n, got, want)
		}
	}
}

func TestOneMachineRunsNoMorePairsThanItHasCoresFor(t *testing.T) {
	l := layout.New(slices.Repeat([]layout.Place{{Host: "h", CPUs: []int{0, 1, 2, 8, 9}}}, 8))
	if rounds := Rounds(l, Request{}); len(rounds) != 14 || len(rounds[0]) != 2 {
		t.Errorf("8 ranks on 5 cores: %v", rounds)
	}
}

func TestContentionDoublesNodesAndRanks(t *testing.T) {
	l := cluster(4, 2)
	want := "[[{0 4}] [{0 4} {1 5}] [{0 4} {2 6}] [{0 4} {1 5} {2 6} {3 7}] [{0 1}]]"
	if got := fmt.Sprint(ContentionLevels(l, nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := fmt.Sprint(Fans(l, 8)); got != "[[{0 2} {0 4}] [{0 2} {0 4} {0 6}]]" {
		t.Errorf("fans: %s", got)
	}
}

func TestRetestsTakeTheSlowestOfEachKind(t *testing.T) {
	l := cluster(4, 2)
	slow := map[layout.Pair][2]float64{{A: 0, B: 2}: {1.5, 1}, {A: 4, B: 6}: {1, 3}, {A: 2, B: 3}: {2, 1}}
	var retests Retests
	for _, pair := range slices.Concat(Rounds(l, Request{})...) {
		var series []table.Series
		for _, factor := range cmp.Or(slow[pair], [2]float64{1, 1}) {
			if l.IsWithinNode(pair) {
				factor /= 10
			}
			series = append(series, table.Series{Key: table.Key{Op: table.OpPingPong}, Times: []float64{factor}})
		}
		retests.Add(pair, series)
	}
	for most, want := range map[int]string{0: "[{4 6} {2 3} {0 2}]", 1: "[{4 6}]", -1: "[]"} {
		if got := fmt.Sprint(retests.Slowest(l, most)); got != want {
			t.Errorf("at most %d: got %s, want %s", most, got, want)
		}
	}
}
