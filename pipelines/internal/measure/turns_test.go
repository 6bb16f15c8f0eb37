package measure

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// order spells the collectors of a night's launches by their names, which are single letters.
func order(seed string, collectors ...*recipe.Collect) string {
	var names strings.Builder
	for _, t := range turns(collectors, seed) {
		names.WriteString(t.Name)
	}
	return names.String()
}

func TestLaunchesTakeShuffledTurns(t *testing.T) {
	collectors := []*recipe.Collect{
		{Name: "a", Launches: 8}, {Name: "z", Launches: 1}, {Name: "b", Launches: 8}, {Name: "y", Launches: 1},
		{Name: "c", Launches: 8},
	}
	const nights = 200
	firsts := map[byte]int{}
	for night := range nights {
		launches := order(fmt.Sprint(night), collectors...)
		if !strings.HasPrefix(launches, "zy") || launches != order(fmt.Sprint(night), collectors...) {
			t.Fatalf("single launches do not come first, or the order is not the seed's: %s", launches)
		}
		for round := range slices.Chunk([]byte(launches[2:]), 3) {
			firsts[round[0]]++
			if sorted := string(slices.Sorted(slices.Values(round))); sorted != "abc" {
				t.Fatalf("a turn lacks a collector: %s", launches)
			}
		}
	}
	for name, count := range firsts {
		if share := float64(count) / (8 * nights); share < 0.28 || share > 0.39 {
			t.Errorf("%c is first in %.2f of the turns", name, share)
		}
	}
}

func TestFewerLaunchesAreSpreadOverTheNight(t *testing.T) {
	launches := order("seed", &recipe.Collect{Name: "a", Launches: 2}, &recipe.Collect{Name: "b", Launches: 6})
	if strings.Count(launches[:4], "a") != 1 || strings.Count(launches[4:], "a") != 1 {
		t.Error(launches)
	}
}

func TestEveryRankGetsACollectorsEnvironment(t *testing.T) {
	r := &recipe.Recipe{Launch: recipe.Launch{Env: []string{"A=0"}, Hosts: []string{"n1", "n2"}}}
	l := NewLauncher(r, Placement{Hosts: r.Launch.Hosts}, "pongfit")
	own := &recipe.Collect{Launcher: recipe.Launcher{Mpirun: []string{"other"}}, Env: []string{"A=1 2"}}
	c := l.For(own).On(l.Hosts, 1, "version")
	want := []string{"other", "-host", "n1:1,n2:1", "-np", "2", "env", "A=1 2", "pongfit", "version"}
	if !slices.Equal(c.Args, want) || c.Env[len(c.Env)-1] != "A=1 2" {
		t.Errorf("%q in %q", c.Args, c.Env)
	}
}
