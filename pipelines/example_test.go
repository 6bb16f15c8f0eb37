package pipelines_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A recipe without collectors processes the nights that are stored. Here they are invented, with a fault in the last two.
func ExampleRecipe_Run() {
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)

	o := synth.Defaults()
	o.Nights, o.Faults = 5, []synth.Fault{{Kind: "node", Hosts: []string{"n003"}, Factor: 2, From: 4}}
	cluster, err := synth.New(o)
	must(err)
	must(pipelines.Synth(cluster, filepath.Join(dir, "data", "samples"), pipelines.Log{}))
	must(os.WriteFile(filepath.Join(dir, "pongfit.toml"), []byte("[fit]\nmodels = ['piecewise']"), 0o644))

	recipe, err := pipelines.ReadRecipe(filepath.Join(dir, "pongfit.toml"))
	must(err)
	outcome, err := recipe.Run(context.Background(), pipelines.Run{From: "2026-01-01"})
	must(err)
	for _, f := range outcome.Findings {
		fmt.Printf("%s %s is %.0f times as slow, since %s\n", f.Kind, f.Hosts, f.Ratio, f.Since)
	}

	// A Job runs single stages, on any earlier product.
	job := pipelines.Job{Inputs: []string{outcome.Results}, Pair: "n001,n002"}
	must(job.Eval([]int64{1 << 20}, false, func(m *table.Model, size int64, seconds float64) error {
		fmt.Printf("%s: %d bytes take %.1f ms\n", m.Label(), size, seconds*1e3)
		return nil
	}))
	// Output:
	// node n003 is 2 times as slow, since 2026-01-30
	// n001,n002: 1048576 bytes take 0.1 ms
}
