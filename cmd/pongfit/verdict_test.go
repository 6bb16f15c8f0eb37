package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestPairsThatALogNamesWithoutATableAreMissing(t *testing.T) {
	for file, want := range map[string][]string{
		"node-never-has-a-table.log": {"ash05 went unmeasured", "6 of 10 named pairs were measured"},
		"most-pairs-missing.log":     {"9 of 15 pairs went unmeasured"},
	} {
		log := filepath.Join("..", "..", "ingest", "testdata", file)
		result := pongfitExit(t, []int{exitDegraded}, "check", log, "--host-pattern", `^(ash\d+),(ash\d+)$`)
		wantInOrder(t, result.Stdout, want...)
	}
}

func TestThreePairsGetNoAllClear(t *testing.T) {
	log := filepath.Join("..", "..", "ingest", "testdata", "three-pairs.log")
	args := []string{"check", log, "--host-pattern", `^(ash\d+),(ash\d+)$`}
	wantInOrder(t, pongfit(t, args...).Stdout, "Cannot tell from 3 pairs", "too little to compare")
	pongfitExit(t, []int{exitPartial}, append(args, "--strict")...)
}

// An invented pair takes 1.2 µs, and reaches 12 GB/s.
func TestLimitsInTheUnitsThatPeopleType(t *testing.T) {
	dir := t.TempDir()
	run := filepath.Join(dir, "data", "samples", "2026-01-31", "synth")
	pongfit(t, "synth", "--nodes", "8", "--reps", "20", "--night", "2026-01-31", "-o", run)
	for flag, want := range map[string]int{
		"--max-latency=2us": exitDone, "--max-latency=1.5 µs": exitDone, "--max-latency=1100ns": exitDegraded,
		"--min-bandwidth=80Gbit/s": exitDone, "--min-bandwidth=110Gbps": exitDegraded,
		"--min-bandwidth=11GB/s": exitDone, "--min-bandwidth=22GB/s": exitDegraded,
		"--max-latency=2": exitUsage, "--min-bandwidth=180": exitUsage, "--min-bandwidth=fast": exitUsage,
	} {
		pongfitExit(t, []int{want}, "check", run, flag)
	}
	recipe := testkit.Write(t, dir, "pongfit.toml", "[check]\nmax_latency = '1us'\nmin_bandwidth = '80Gbit/s'\n")
	pongfitExit(t, []int{exitDegraded}, "run", recipe, "--from", "2026-01-31")
	findings := rowsOf(t, "show", filepath.Join(dir, "data", "results", "2026-01-31", "findings.parquet"))
	if len(findings) != 1 || findings[0]["kind"] != "cluster" || findings[0].Num("expected") != 1e-6 {
		t.Error(findings)
	}
}

func TestAPercentageGivenAsAFractionIsPointedOut(t *testing.T) {
	run := filepath.Join(t.TempDir(), "run")
	pongfit(t, "synth", "--nodes", "8", "--reps", "20", "--fault", "node:n002:1.5", "-o", run)
	if said := pongfit(t, "check", run, "--min-slowdown", "10").Stderr; !strings.Contains(said, "means 1000%") {
		t.Error(said)
	}
	if said := pongfitExit(t, []int{exitDegraded}, "check", run, "--min-slowdown", "10%").Stderr; said != "" {
		t.Error(said)
	}
}
