package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestRunRemakesAnyDamagedResult(t *testing.T) {
	dir := t.TempDir()
	pongfit(t, "synth", "--nodes", "6", "--reps", "10", "--nights", "2", "--fault", "node:n002:2",
		"-o", filepath.Join(dir, "data", "samples"))
	testkit.Write(t, dir, "pongfit.toml", "[[emit]]\noutput = 'simgrid'\nfile = 'simgrid'")
	results := filepath.Join(dir, "data", "results")
	run := func() { pongfitExit(t, []int{exitDegraded}, "run", dir, "--from", "2026-01-01") }
	run()
	sound := testkit.Files(t, results)
	if len(sound["2026-01-31/models.parquet"]) < 8<<10 {
		t.Fatal("the table is too short for its first page to lie far from its footer")
	}
	for name, content := range sound {
		if strings.HasPrefix(name, "2026-01-31") || name == "2026-01-30/summaries.parquet" {
			damaged := []byte(content)
			damaged[min(20, len(damaged)-1)] ^= 1
			testkit.Write(t, results, name, string(damaged))
			run()
			testkit.SameFiles(t, results, sound)
		}
	}
}
