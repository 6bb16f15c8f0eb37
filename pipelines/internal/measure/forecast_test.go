package measure

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

func TestOnlyANightWithTheSameFlagsForecasts(t *testing.T) {
	for _, c := range []struct {
		collector, before, today string
		isLike                   bool
	}{
		{"pingpong", "", "", true},
		{"pingpong", "--reps 5", "--reps 5", true},
		{"bisection", "--reps 5", "--reps 5", true},
		{"pingpong", "--reps 5", "", false},
		{"pingpong", "--sizes 8 --reps 5", "--reps 5", false},
		{"pingpong", "--reps 5", "--sizes 8 --reps 5", false},
	} {
		r := &recipe.Recipe{Data: t.TempDir(), Cluster: "ash", Topology: "topology.conf"}
		r.Launch.Mpirun = []string{"mpirun"}
		night, hosts := Night{Recipe: r, Name: "2026-02-01"}, []string{"n1"}
		before := collector{Night: night, deadline: time.Now().Add(time.Hour)}
		before.path, before.launcher = night.data().RunPath(night.Name, "run"), NewLauncher(r, Placement{}, "pongfit")
		before.turn.Collect = &recipe.Collect{Collector: c.collector, Flags: strings.Fields(c.before), Labels: "a=b"}
		command := before.command(hosts).Args
		manifest, err := json.Marshal(store.Manifest{
			FormatVersion: 1, Kind: store.Collected, Status: store.Complete, Finished: time.Now(),
			Command:    command[slices.Index(command, "pongfit"):],
			Provenance: []byte(`{"placement": [{"host": "n1"}]}`),
		})
		if err == nil {
			err = store.MakeFolder(before.path)
		}
		if err != nil {
			t.Fatal(err)
		}
		testkit.Write(t, before.path, store.ManifestName, string(manifest))

		today := &recipe.Collect{Name: "run", Collector: c.collector, Flags: strings.Fields(c.today)}
		if isLike := night.lastLike(today, len(hosts)) != nil; isLike != c.isLike {
			t.Errorf("%+v: got %v", c, isLike)
		}
	}
}
