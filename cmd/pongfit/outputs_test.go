package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestNoOutputReplacesAFileThatIsRead(t *testing.T) {
	dir := t.TempDir()
	testkit.Run(t, dir, "pongfit", "synth", "--nodes", "4", "--reps", "10", "-o", "run")
	testkit.Run(t, dir, "pongfit", "clean", "run", "-o", "old.parquet")
	testkit.Write(t, dir, "t.conf", "SwitchName=s Nodes=n[001-004]\n")
	before := testkit.Files(t, dir)
	for _, command := range []string{
		"fit run --topology t.conf -o t.conf",
		"fit run --topology t.conf --save-topology ./t.conf",
		"emit dot run --topology t.conf -o t.conf",
		"report run --topology t.conf -o t.conf",
		"check run --history old.parquet -o old.parquet",
		"predict fft --from run --procs 2 --topology t.conf --plot t.conf",
	} {
		r := testkit.Exec(dir, strings.Fields("pongfit "+command)...)
		if r.Code != exitFailed || !strings.Contains(r.Stderr, "is both input and output") {
			t.Errorf("%s: exit %d, %s", command, r.Code, r.Stderr)
		}
	}
	testkit.SameFiles(t, dir, before)
}

func TestADashIsStandardOutputAndNeverAFile(t *testing.T) {
	dir := t.TempDir()
	testkit.Run(t, dir, "pongfit", "synth", "--nodes", "4", "--reps", "10", "-o", "run")
	before := testkit.Files(t, dir)
	dashed := testkit.Run(t, dir, "pongfit", "emit", "c", "run", "-o", "-").Stdout
	plain := testkit.Run(t, dir, "pongfit", "emit", "c", "run").Stdout
	if dashed == "" || dashed != plain {
		t.Errorf("with -o - it printed %d bytes, and without -o %d", len(dashed), len(plain))
	}
	for _, command := range []string{
		"emit simgrid run -o -", "fit run -o -", "report run -o -", "synth -o -", "clean run --samples -",
		"fit run --save-topology -", "predict fft --from run --procs 2 --plot -",
	} {
		r := testkit.Exec(dir, strings.Fields("pongfit "+command)...)
		if r.Code == exitDone || r.Stderr == "" {
			t.Errorf("%s: exit %d, %s", command, r.Code, r.Stderr)
		}
	}
	if after := testkit.Files(t, dir); len(after) != len(before) {
		t.Error(slices.Collect(maps.Keys(after)))
	}
}
