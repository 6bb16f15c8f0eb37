package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestPredictSaysThatOnlyOneMachineWasMeasured(t *testing.T) {
	forEachFamily(t, func(t *testing.T, f testkit.Family) {
		dir := t.TempDir()
		program, run := filepath.Join(dir, "sum.pf"), filepath.Join(dir, "run")
		testkit.Write(t, dir, "sum.pf", "allreduce 8\n")
		args := f.Local(2, self(t), "collect", "pingpong", "--sizes", "0:1KiB", "--reps", "20", "-o", run)
		if err := testkit.Exec("", args...).Err(); err != nil {
			t.Fatal(err)
		}
		for procs, isWarned := range map[string]bool{"2": false, "64": true} {
			got := pongfit(t, "predict", program, "--from", run, "--procs", procs, "--trials", "1").Stderr
			if strings.Contains(got, "only one machine was measured") != isWarned {
				t.Errorf("%s ranks: %q", procs, got)
			}
		}
	})
}

func TestPredictSaysHowToTraceAnExecutable(t *testing.T) {
	got := pongfitExit(t, []int{exitFailed}, "predict", "/bin/ls", "--loggp", "L=1us,o=1us,g=1us,G=1ns").Stderr
	wantInOrder(t, got, "/bin/ls is an executable", "pongfit trace -o TRACE -- /bin/ls")
}
