package main

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func firstAttempts(t *testing.T, run string) []testkit.Row {
	t.Helper()
	return where(where(rowsOf(t, "clean", run), "op", "pingpong"), "attempt", 0.0)
}

// pairsOf counts, for each pair of a run, the samples of 8 bytes; a pair met in both directions counts as one.
func pairsOf(t *testing.T, run string) map[string]int {
	t.Helper()
	pairs := map[string]int{}
	for _, r := range where(firstAttempts(t, run), "size_bytes", 8.0) {
		ends := []string{fmt.Sprint(r["src_host"], ":", r["src_rank"]), fmt.Sprint(r["dst_host"], ":", r["dst_rank"])}
		slices.Sort(ends)
		pairs[strings.Join(ends, ",")] += int(r.Num("n"))
	}
	return pairs
}

func wantPairs(t *testing.T, run string, reps int, pairs ...string) {
	t.Helper()
	want := map[string]int{}
	for _, p := range pairs {
		want[p] = reps
	}
	if got := pairsOf(t, run); !maps.Equal(got, want) {
		t.Errorf("samples by pair: %v, want %v", got, want)
	}
	if m := manifestOf(t, run); m.Status != "complete" || m.Coverage.Planned != len(pairs) || m.Coverage.Measured != len(pairs) {
		t.Errorf("run.json: %s, %+v", m.Status, m.Coverage)
	}
}

func TestCollectOnOneHost(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		run := filepath.Join(t.TempDir(), "run")
		r := testkit.Run(t, "", family.Local(3, "pongfit", "collect", "pingpong", "--sizes", "0,8,256KiB", "--reps", "30", "-o", run)...)
		if r.Stdout+r.Stderr != "" {
			t.Errorf("a clean success printed %q", r.Stdout+r.Stderr)
		}
		m := manifestOf(t, run)
		h := m.Provenance.Placement[0].Host
		wantPairs(t, run, 30, h+":0,"+h+":1", h+":0,"+h+":2", h+":1,"+h+":2")
		if m.Provenance.MPI.ABI != string(family) || m.Provenance.MPI.Version == "" || len(m.Provenance.Placement) != 3 {
			t.Errorf("provenance: %+v", m.Provenance)
		}
		for _, p := range m.Parts {
			if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(testkit.Read(t, run, p.File)))); sum != p.SHA256 {
				t.Errorf("%s has the checksum %s, and run.json says %s", p.File, sum, p.SHA256)
			}
		}
		if rows := firstAttempts(t, run); len(rows) != 9 || rows[0]["measured_at"] == nil {
			t.Errorf("a list of 3 sizes gave %d series; the first is %v", len(rows), rows[0])
		}
		if fits := where(rowsOf(t, "fit", run), "status", "ok"); len(fits) < 6 {
			t.Errorf("3 pairs gave %d parameters", len(fits))
		}
	})
}

func TestCollectOnFourHosts(t *testing.T) {
	bed := testkit.NeedTestbed(t, 4)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		run := filepath.Join(t.TempDir(), "run")
		testkit.Run(t, "", bed.Launch(family, 1, self(t), "collect", "pingpong", "--sizes", "8,4KiB", "--reps", "5", "-o", run)...)
		wantPairs(t, run, 5, "n1:0,n2:1", "n1:0,n3:2", "n1:0,n4:3", "n2:1,n3:2", "n2:1,n4:3", "n3:2,n4:3")
		if rows := firstAttempts(t, run); len(where(rows, "concurrency", 2.0)) != len(rows) {
			t.Errorf("4 hosts should be measured 2 pairs at a time: %v", rows[0])
		}
	})
}

// Left to itself, MPICH 4.0 over TCP stalls in MPI_Finalize in about half of these launches.
func TestEveryRankGetsThroughFinalize(t *testing.T) {
	const hosts = 6
	testkit.Need(t, testkit.MPICH.Launcher())
	bed, spy := testkit.NeedTestbed(t, hosts), newSpy(t, testkit.MPICH)
	for launch := range 6 {
		dir := t.TempDir()
		testkit.Run(t, "", bed.Launch(testkit.MPICH, 1, spy.Wrap("SPY_LOG="+filepath.Join(dir, "spy"), self(t), "collect", "pingpong",
			"--sizes", "8", "--reps", "5", "--pairs", testkit.Write(t, dir, "pairs", "n1,n2\n"), "-o", filepath.Join(dir, "run"))...)...)
		if logs, _ := filepath.Glob(filepath.Join(dir, "spy.*")); len(logs) != hosts {
			t.Fatalf("in launch %d, %d of %d ranks returned from MPI_Finalize", launch, len(logs), hosts)
		}
	}
}

func TestCollectSchedules(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 3), t.TempDir()
	collect := func(run string, flags ...string) string {
		run = filepath.Join(dir, run)
		args := append([]string{self(t), "collect", "pingpong", "--sizes", "8", "--reps", "5", "-o", run}, flags...)
		testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 2, args...)...)
		return run
	}
	serial := collect("serial", "--serial")
	wantPairs(t, serial, 5, "n1:0,n1:1", "n2:2,n2:3", "n3:4,n3:5", "n1:0,n2:2", "n1:0,n3:4", "n2:2,n3:4")
	if rows := firstAttempts(t, serial); len(where(rows, "concurrency", 1.0)) != 6 || len(where(rows, "ppn", 2.0)) != 6 {
		t.Errorf("--serial on 2 ranks a node: %v", rows)
	}
	list := testkit.Write(t, dir, "pairs", "\ufeff# suspects\r\nn3,n1\r\nn2 n2\r\n\r\nn1:1, n2:3\r\nn1,n3\r\n")
	wantPairs(t, collect("listed", "--pairs", list), 5, "n1:0,n3:4", "n2:2,n2:3", "n1:1,n2:3")
}

func TestCollectStopsWhenTightOrCapped(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	counts := func(flags ...string) float64 {
		run := filepath.Join(t.TempDir(), "run")
		args := append([]string{"pongfit", "collect", "pingpong", "--sizes", "64KiB", "--size-budget", "1m", "--max-reps", "300", "-o", run}, flags...)
		testkit.Run(t, "", testkit.OpenMPI.Local(2, args...)...)
		return rowsOf(t, "clean", run)[0].Num("n")
	}
	if loose, strict := counts("--precision", "0.99"), counts("--precision", "1e-9"); loose >= 300 || strict != 300 {
		t.Errorf("%v repetitions for a loose interval and %v for an impossible one, with a cap of 300", loose, strict)
	}
}

func TestCollectEndsAtTheTimeLimit(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		run := filepath.Join(t.TempDir(), "run")
		r := testkit.Exec("", family.Local(3, "pongfit", "collect", "pingpong", "--sizes", "1MiB,4MiB", "--reps", "5000000", "--time-limit", "4s", "-o", run)...)
		if r.Code != exitPartial || !strings.Contains(r.Stderr, "0 of 3 pairs") {
			t.Fatal(r.Code, r.Stderr)
		}
		if m := manifestOf(t, run); m.Status != "partial" || !strings.Contains(m.Reason, "time limit") {
			t.Errorf("run.json: %s, %s", m.Status, m.Reason)
		}
		if r := pongfitExit(t, []int{exitPartial}, "clean", run, "--csv"); strings.Count(r.Stdout, "\n") < 2 {
			t.Errorf("the samples taken in time were lost: %s", r.Stdout)
		}
	})
}

func TestCollectRefusesBadLaunches(t *testing.T) {
	testkit.Slow(t)
	testkit.Need(t, testkit.OpenMPI.Launcher(), testkit.MPICH.Launcher())
	dir := t.TempDir()
	pongfit(t, "synth", "--nodes", "2", "-o", filepath.Join(dir, "old"))
	before := testkit.Read(t, dir, "old", "run.json")
	testkit.Write(t, dir, "pairs", "0 1\nnowhere,1\n")
	collect := func(flags ...string) []string {
		return append([]string{"pongfit", "collect", "pingpong", "--sizes", "8", "-o", "new"}, flags...)
	}
	for _, c := range []struct {
		name string
		args []string
		code int
		says string
	}{
		{"one rank", testkit.OpenMPI.Local(1, collect()...), exitUsage, "at least 2 ranks"},
		{"Open MPI under Hydra", testkit.MPICH.Local(2, collect("--mpi-library", "libmpi.so.40")...), exitFailed, "wrong launcher"},
		{"MPICH under Open MPI's", testkit.OpenMPI.Local(2, collect("--mpi-library", "libmpich.so.12")...), exitFailed, "wrong launcher"},
		{"no library", collect("--mpi-library", "libnone.so"), exitFailed, "cannot load the MPI library"},
		{"not MPI", collect("--mpi-library", "libm.so.6"), exitFailed, "neither Open MPI's"},
		{"existing run", testkit.MPICH.Local(2, collect("-o", "old")...), exitFailed, "never overwritten"},
		{"unwritable", testkit.OpenMPI.Local(2, collect("-o", "pairs/run")...), exitFailed, "cannot write pairs/run"},
		{"unknown host", testkit.OpenMPI.Local(2, collect("--pairs", "pairs")...), exitUsage, `pairs:2: no rank runs on "nowhere"`},
		{"bad flag", testkit.OpenMPI.Local(2, collect("--sizes", "2GiB")...), exitUsage, "to 1 GiB"},
	} {
		r := testkit.Exec(dir, c.args...)
		if r.Code != c.code || !strings.Contains(r.Stderr, c.says) {
			t.Errorf("%s: exit %d, want %d and %q in:\n%s", c.name, r.Code, c.code, c.says, r.Stderr)
		}
		if _, err := os.Stat(filepath.Join(dir, "new")); err == nil {
			t.Fatalf("%s left a folder behind", c.name)
		}
	}
	if testkit.Read(t, dir, "old", "run.json") != before {
		t.Error("the existing run was changed")
	}
}

func TestBuildsAndWorksWithoutCgo(t *testing.T) {
	testkit.Slow(t)
	dir := t.TempDir()
	program := filepath.Join(dir, "pure")
	testkit.Run(t, "", "CGO_ENABLED=0", "go", "build", "-o", program, ".")
	testkit.Run(t, dir, program, "synth", "--nodes", "2", "-o", "run")
	if out := testkit.Run(t, dir, program, "emit", "c", "run").Stdout; !strings.Contains(out, "smpi_latency_factor") {
		t.Errorf("emit c printed %q", out)
	}
	if r := testkit.Exec(dir, program, "collect", "pingpong", "-o", "new"); r.Code != exitFailed || !strings.Contains(r.Stderr, "without cgo") {
		t.Errorf("collect: exit %d, %s", r.Code, r.Stderr)
	}
}

// The spy leaves notes only if it was the library that was loaded, and if its exit handler ran.
func TestCollectLoadsItsLaunchersLibraryAndRunsItsExitHandlers(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	spy := newSpy(t, testkit.OpenMPI)
	testkit.Run(t, spy.Dir, "sh", "-c", "mkdir bin lib && cp libspy.so lib/libmpi.so.40")
	for _, launcher := range []string{"prte", "prted", "orted"} {
		testkit.Run(t, spy.Dir, "cp", "/bin/sh", "bin/"+launcher)
		testkit.Run(t, spy.Dir, testkit.OpenMPI.Local(2, "env", "SPY_LOG="+launcher, "bin/"+launcher, "-c",
			"pongfit collect pingpong --sizes 8 --reps 5 -o run-"+launcher+"; exit")...)
		if notes, _ := filepath.Glob(filepath.Join(spy.Dir, launcher+".*")); len(notes) != 2 {
			t.Errorf("under %s, the two ranks left %v", launcher, notes)
		}
	}
}
