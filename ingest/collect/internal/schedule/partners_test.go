package schedule

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/topology"
)

// anyCluster draws hosts under switches of any sizes, which stand under two or three more, with ranks in any order.
func anyCluster(t *rapid.T) (*layout.Layout, *topology.Tree) {
	switches := rapid.IntRange(2, 8).Draw(t, "switches")
	spines := rapid.IntRange(2, 3).Draw(t, "spines")
	tree := &topology.Tree{Levels: make([][]string, 3)}
	var places []layout.Place
	for h := range rapid.IntRange(5, 60).Draw(t, "hosts") {
		host, leaf := fmt.Sprint("n", h), rapid.IntRange(0, switches-1).Draw(t, "leaf")
		tree.Hosts, places = append(tree.Hosts, host), append(places, layout.Place{Host: host})
		for level, name := range []string{fmt.Sprint("leaf", leaf), fmt.Sprint("spine", leaf%spines), "top"} {
			tree.Levels[level] = append(tree.Levels[level], name)
		}
	}
	return layout.New(rapid.Permutation(places).Draw(t, "ranks")), tree
}

func TestPartnersCoverEveryNodeAndUplinkEachNightAndEveryPairInTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, tree := anyCluster(t)
		n := len(l.Hosts)
		k, first := rapid.IntRange(2, n-2).Draw(t, "partners"), rapid.IntRange(0, 30000).Draw(t, "night")
		seen := map[layout.Pair]bool{}
		for night := range n/max(k/2, 1) + 1 {
			rounds := Rounds(l, Request{Tree: tree, Partners: k, Night: first + night})
			pairs := slices.Concat(rounds...)
			if len(rounds) > k+1 || len(layout.RanksOf(pairs)) != n {
				t.Fatalf("%d rounds have %d of the nodes", len(rounds), len(layout.RanksOf(pairs)))
			}
			for _, round := range rounds {
				if len(layout.RanksOf(round)) != 2*len(round) {
					t.Fatalf("a node is twice in %v", round)
				}
			}
			for _, groups := range tree.Levels[:2] {
				isCrossed := map[string]bool{}
				for _, p := range pairs {
					a, _ := tree.Index(l.Host(p.A))
					b, _ := tree.Index(l.Host(p.B))
					isCrossed[groups[a]] = isCrossed[groups[a]] || groups[a] != groups[b]
					isCrossed[groups[b]] = isCrossed[groups[b]] || groups[a] != groups[b]
					seen[p] = true
				}
				for name, crossed := range isCrossed {
					if !crossed && len(isCrossed) > 1 {
						t.Fatalf("no pair crosses the uplink of %s", name)
					}
				}
			}
		}
		if len(seen) != n*(n-1)/2 {
			t.Fatalf("%d of %d pairs were seen", len(seen), n*(n-1)/2)
		}
	})
}

func TestTenThousandNodesGetNearAndFarPartners(t *testing.T) {
	var places []layout.Place
	for h := range 10_000 {
		places = append(places, layout.Place{Host: fmt.Sprint("n", h)})
	}
	rounds := Rounds(layout.New(places), Request{Partners: 20, Night: 20_000})
	near, all := make([]int, len(places)), make([]int, len(places))
	for _, p := range slices.Concat(rounds...) {
		all[p.A]++
		all[p.B]++
		if p.A/usualSwitch == p.B/usualSwitch {
			near[p.A]++
			near[p.B]++
		}
	}
	if len(rounds) != 20 || slices.Min(all) < 18 || slices.Max(all) > 20 || slices.Min(near) < 9 || slices.Max(near) > 11 {
		t.Errorf("%d rounds; %d to %d partners, of which %d to %d are near",
			len(rounds), slices.Min(all), slices.Max(all), slices.Min(near), slices.Max(near))
	}
}
