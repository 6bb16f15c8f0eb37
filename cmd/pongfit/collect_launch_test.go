package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/testkit"
)

// briefly returns the flags with which a collector does a little of everything.
func briefly(collector string) []string {
	flags := map[string]string{
		"plogp":      "--sizes 8,70000",
		"bsp":        "--sizes 64 --problem-sizes 16 --max-words 4 --window create",
		"collective": "--sizes 70000",
		"bisection":  "--sizes 70000 --pairings 3",
		"congestion": "--sizes 70000 --size-budget 5ms",
		"fft":        "--problem-sizes 16",
		"jacobi":     "--problem-sizes 8",
		"farm":       "--problem-sizes 16",
	}[collector]
	if flags == "" {
		flags = "--sizes 70000"
	}
	return append([]string{"pongfit", "collect", collector, "--reps", "3", "-o", collector}, strings.Fields(flags)...)
}

func TestEveryCollectorKeepsGosMemoryFromMPIAndRecordsLabelsAndVisits(t *testing.T) {
	testkit.Slow(t)
	testkit.Need(t, "duckdb")
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		spy := newSpy(t, family)
		for _, name := range collect.Names() {
			// UCX would put its own mmap in place of the spy's.
			settings := []string{spy.Preload(), "UCX_MEM_EVENTS=no"}
			command := slices.Concat(settings, briefly(name), []string{"--label=rail=1", "--label=mpi=x"})
			ranks := 2
			if name == "congestion" {
				ranks = 4
			}
			testkit.Run(t, spy.Dir, family.Local(ranks, spy.Wrap(command...)...)...)
			for rank := range ranks {
				mappings, err := spy.Notes(rank, "m")
				if err != nil || len(mappings) == 0 {
					t.Fatalf("%s: the spy does not know where Go's memory is (%v)", name, err)
				}
				if lengths, _ := spy.Notes(rank, "g"); len(lengths) > 0 {
					t.Errorf("%s: rank %d gave MPI Go's memory %d times, with up to %d items",
						name, rank, len(lengths), slices.Max(lengths))
				}
			}
			for _, row := range testkit.Query(t, filepath.Join(spy.Dir, name), `
				select *, (select labels from 'run.json') recorded from (
					select op, metric, labels, count(start_ns) starts from '*.parquet' where op != 'bisect' and metric != 'p99'
					group by op, metric, labels, variant, src_rank, size_bytes, msgs, problem_size, flops)`) {
				if row["labels"] != "mpi=x,rail=1" || row["recorded"] != row["labels"] || row.Num("starts") < 3 {
					t.Errorf("%s: %v", name, row)
				}
			}
		}
	})
}

func TestCollectRefusesOtherLabelsAndHosts(t *testing.T) {
	testkit.Slow(t)
	testkit.Need(t, testkit.OpenMPI.Launcher())
	dir := t.TempDir()
	launch := func(flags ...string) []string {
		return testkit.OpenMPI.Local(2, append(briefly("pingpong"), flags...)...)
	}
	testkit.Run(t, dir, launch("--label", "rail=1", "--expect-hosts", "localhost", "--expect-ppn", "2")...)
	before := testkit.Read(t, dir, "pingpong", "run.json")
	for says, flags := range map[string][]string{
		"begun with the labels rail=1, and this launch has the labels rail=2": {"--resume", "--label", "rail=2"},
		"and should have 2": {"--resume", "--label", "rail=1", "--expect-hosts", "nowhere[1-2]"},
		"has 2 ranks on":    {"-o", "new", "--expect-ppn", "1"},
	} {
		if r := testkit.Exec(dir, launch(flags...)...); r.Code != exitUsage || !strings.Contains(r.Stderr, says) {
			t.Errorf("%v: exit %d, want %q in:\n%s", flags, r.Code, says, r.Stderr)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "new")); err == nil || testkit.Read(t, dir, "pingpong", "run.json") != before {
		t.Error("a refused launch left something behind")
	}
}

// Hydra hands its own environment, with the batch node's name in it, to the ranks on all hosts.
func TestCollectIsNotFooledByTheBatchNodesName(t *testing.T) {
	testkit.Need(t, testkit.MPICH.Launcher())
	bed, run := testkit.NeedTestbed(t, 3), filepath.Join(t.TempDir(), "run")
	testkit.Run(t, "", bed.Launch(testkit.MPICH, 1, "env", "SLURMD_NODENAME=n1",
		self(t), "collect", "pingpong", "--sizes", "8", "--reps", "5", "-o", run)...)
	wantPairs(t, run, 5, "n1:0,n2:1", "n1:0,n3:2", "n2:1,n3:2")
}

// The library must be the one beside the launcher where there is one, and never be the system's in silence.
func TestCollectNamesItsLaunchersLibrary(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		dir := t.TempDir()
		var transports []map[string]string
		for _, run := range []string{"first", "second"} {
			testkit.Run(t, dir, family.Local(2, append(briefly("pingpong"), "-o", run)...)...)
			m := manifestOf(t, filepath.Join(dir, run))
			prefix := os.Getenv("PONGFIT_TEST_PREFIX_" + string(family))
			if mpi := m.Provenance.MPI; !strings.HasPrefix(mpi.Library, prefix) || mpi.ABI != string(family) {
				t.Errorf("under %s%s, it measured %+v", prefix, family.Launcher(), mpi)
			}
			if slices.ContainsFunc(m.Warnings, func(w string) bool { return strings.Contains(w, "library") }) {
				t.Error(m.Warnings)
			}
			transports = append(transports, m.Provenance.Transport)
		}
		if !maps.Equal(transports[0], transports[1]) {
			t.Errorf("two like launches differ in their settings:\n%v\n%v", transports[0], transports[1])
		}
	})
}

func TestCollectNeverFallsBackInSilence(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	dir := t.TempDir()
	testkit.Run(t, dir, "sh", "-c", "mkdir bin lib && cp /bin/sh bin/orted")
	command := testkit.OpenMPI.Local(2, "bin/orted", "-c", strings.Join(briefly("pingpong"), " ")+"; exit")
	if os.Getenv("PONGFIT_TEST_PREFIX_openmpi") == "" { // the system's library goes only with the system's launcher
		testkit.Run(t, dir, command...)
		warnings := strings.Join(manifestOf(t, filepath.Join(dir, "pingpong")).Warnings, "\n")
		if !strings.Contains(warnings, "has no MPI library beside it") {
			t.Errorf("the warnings are %q", warnings)
		}
	}
	testkit.Write(t, dir, "lib/libmpi.so.40", "damaged")
	if r := testkit.Exec(dir, command...); r.Code != exitFailed || !strings.Contains(r.Stderr, "cannot load the MPI") {
		t.Errorf("with a damaged library: exit %d, %s", r.Code, r.Stderr)
	}
}

// Called by its path, Intel MPI's mpirun sets this variable, and then runs the system's Hydra.
func TestTheSystemsLibraryIsRefusedUnderIntelsMpirun(t *testing.T) {
	testkit.Need(t, testkit.MPICH.Launcher())
	launch := testkit.MPICH.Local(2, briefly("pingpong")...)
	r := testkit.Exec(t.TempDir(), append([]string{"I_MPI_MPIRUN=mpirun"}, launch...)...)
	if r.Code != exitFailed || !strings.Contains(r.Stderr, "load Intel MPI's module") {
		t.Errorf("exit %d: %s", r.Code, r.Stderr)
	}
}

func TestPartnersChangeByNightAndGiveAVerdict(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 6), t.TempDir()
	var nights [][]string
	for _, night := range []string{"2026-01-01", "2026-01-02"} {
		run := filepath.Join(dir, night)
		testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 1, "pongfit", "collect", "pingpong", "--partners", "2",
			"--sizes", "8,1KiB", "--reps", "5", "--retests", "0", "--night", night, "-o", run)...)
		pairs := hostPairs(t, run)
		if m := manifestOf(t, run); m.Status != "complete" || len(pairs) < 3 || len(pairs) > 6 {
			t.Errorf("%s: %v, %s", night, pairs, m.Status)
		}
		nights = append(nights, pairs)
		said := pongfitExit(t, []int{exitDone, exitDegraded}, "check", run).Stdout
		if !strings.Contains(said, "of 6 nodes") || strings.Contains(said, "unmeasured") {
			t.Error(said)
		}
	}
	if slices.Equal(nights[0], nights[1]) {
		t.Errorf("both nights have %v", nights[0])
	}
}

func TestANightRefusesALauncherThatFillsTheFirstHost(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 2), t.TempDir()
	filling := testkit.Write(t, dir, "filling.sh", `for word; do
  shift
  [ "$word" = n1:1,n2:1 ] && word=n1:2
  set -- "$@" "$word"
done
exec "$@"
`)
	mpirun, _ := json.Marshal(append([]string{"sh", filling}, bed.Mpirun()...))
	testkit.Write(t, dir, "pongfit.toml", "[launch]\nmpirun = "+string(mpirun)+"\nhosts = 'n[1-2]'\n"+
		"[[collect]]\ncollector = 'pingpong'\nflags = ['--sizes', '8', '--reps', '5']\n")
	night := testkit.Exec(dir, bed.On("n1", self(t), "run")...)
	samples, _ := filepath.Glob(filepath.Join(dir, "data", "samples", "*", "*", "*.parquet"))
	if night.Code == exitDone || !strings.Contains(night.Stderr, "the launch lacks n2, and has n1") || samples != nil {
		t.Errorf("exit %d with %v: %s", night.Code, samples, night.Stderr)
	}
}
