package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestShowCountsTheRetestThatFitDoes(t *testing.T) {
	input := testkit.Write(t, t.TempDir(), "retested.csv", `src_host,dst_host,attempt,size_bytes,time_s
n1,n2,0,8,9e-6
n1,n2,1,8,1e-6
n1,n3,0,8,2e-6
n1,n3,1,8,7e-6
`)
	_, row, _ := strings.Cut(pongfit(t, "show", input).Stdout, "between nodes")
	if got, want := strings.Join(strings.Fields(row), " "), "8 B 2 1 µs 1.5 µs 2 µs n1,n3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShowEndsAResultsFolderWithItsFindings(t *testing.T) {
	dir := t.TempDir()
	run := filepath.Join(t.TempDir(), "run")
	pongfit(t, "synth", "--nodes", "8", "--reps", "20", "--fault", "node:n003:2", "-o", run)
	pongfit(t, "clean", run, "-o", filepath.Join(dir, "summaries.parquet"))
	pongfit(t, "fit", run, "-o", filepath.Join(dir, "models.parquet"))
	if out := pongfit(t, "show", dir).Stdout; strings.Contains(strings.ToLower(out), "findings:") ||
		strings.Contains(out, "No findings") {
		t.Errorf("a night that was not judged is said to have been:\n%s", out)
	}
	pongfitExit(t, []int{exitDegraded}, "check", run, "-o", filepath.Join(dir, "findings.parquet"))
	models, findings, _ := strings.Cut(pongfit(t, "show", dir).Stdout, "\nFindings of ")
	if !strings.Contains(models, "piecewise") || !strings.Contains(findings, "n003") {
		t.Errorf("findings: %q", findings)
	}
}
