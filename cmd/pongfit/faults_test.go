package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

var sixPairs = []string{"n1,n2", "n1,n3", "n1,n4", "n2,n3", "n2,n4", "n3,n4"}

// hostPairs lists a run's pairs once for each first attempt that it holds of them.
func hostPairs(t *testing.T, run string) (pairs []string) {
	t.Helper()
	for _, r := range where(where(rowsOf(t, "clean", run), "size_bytes", 8.0), "attempt", 0.0) {
		for range int(r.Num("n")) / 5 {
			pairs = append(pairs, min(r.Text("src_host"), r.Text("dst_host"))+","+max(r.Text("src_host"), r.Text("dst_host")))
		}
	}
	slices.Sort(pairs)
	return pairs
}

func TestANightGetsPastAHang(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	for _, fault := range []string{"stopped rank", "stopped rank 0", "cut link"} {
		t.Run(fault, func(t *testing.T) {
			bed, dir := testkit.NeedTestbed(t, 4), t.TempDir()
			for _, pair := range sixPairs { // so that a round takes a second
				if err := bed.Do("rate", pair[1:2], pair[4:], 20); err != nil {
					t.Fatal(err)
				}
			}
			mpirun, _ := json.Marshal(bed.Mpirun())
			testkit.Write(t, dir, "pongfit.toml", fmt.Sprintf("[launch]\nmpirun = %s\nhosts = 'n[1-4]'\nstall_limit = '3s'\n[check]\nmin_slowdown = 1000\n"+
				"[[collect]]\ncollector = 'pingpong'\nflags = ['--sizes', '8,256KiB', '--reps', '5', '--retests', '0']\n", mpirun))
			run := filepath.Join(dir, "data", "samples", today(), "pingpong")
			night := testkit.Start(t, dir, bed.On("n1", self(t), "run")...)
			testkit.Await(t, filepath.Join(run, "part-00000.parquet"))
			time.Sleep(200 * time.Millisecond)
			host := "n3"
			var err error
			switch fault {
			case "stopped rank":
				host, err = "n4", bed.Rank(t, "n4").Signal(syscall.SIGSTOP)
			case "stopped rank 0":
				host, err = "n1", bed.Rank(t, "n1").Signal(syscall.SIGSTOP)
			default:
				err = bed.Do("link", 3, "down")
			}
			r := night.Result()
			t.Log(r.Stderr)
			if err != nil || r.Code != exitPartial && r.Code != exitDegraded || !regexp.MustCompile(`the pair (`+host+`,n\d|n\d,`+host+`) stalled`).MatchString(r.Stderr) {
				t.Fatal(err, r.Code)
			}
			pairs := hostPairs(t, run)
			if fault == "cut link" && (len(pairs) != 4 || !strings.Contains(r.Stderr, "going on without n3")) || fault != "cut link" && len(pairs) != 6 {
				t.Errorf("it measured %v", pairs)
			}
			testkit.Read(t, dir, "data", "latest", "report.html")
			if err := bed.Do("link", 3, "up"); err != nil {
				t.Fatal(err)
			}
			testkit.Run(t, dir, bed.On("n1", self(t), "run")...)
			if pairs := hostPairs(t, run); !slices.Equal(pairs, sixPairs) || manifestOf(t, run).Status != "complete" {
				t.Errorf("resumed, it has %v: %+v", pairs, manifestOf(t, run))
			}
		})
	}
}

func TestALongRoundIsNoStall(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		run := filepath.Join(t.TempDir(), "run")
		r := testkit.Exec("", family.Local(3, "pongfit", "collect", "pingpong", "--sizes", "4MiB", "--max-reps", "100000", "--precision", "1e-9", "--size-budget", "1m",
			"--time-limit", "6s", "--stall-limit", "2s", "-o", run)...)
		if m := manifestOf(t, run); !strings.Contains(m.Reason, "time limit") {
			t.Error(m.Reason, r.Stderr)
		}
	})
}

func TestSIGTERMLeavesARunToResume(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		for _, receiver := range []string{"launcher", "ranks"} {
			t.Run(receiver, func(t *testing.T) { stopAndResume(t, family, receiver) })
		}
	})
}

func stopAndResume(t *testing.T, family testkit.Family, receiver string) {
	t.Helper()
	run := filepath.Join(t.TempDir(), "run")
	command := family.Local(3, "pongfit", "collect", "pingpong", "--sizes", "8,16MiB", "--reps", "100",
		"--retests", "0", "--resume", "-o", run)
	if receiver == "launcher" {
		// Open MPI would hold the signal back for a second, in which a quick machine finishes the run.
		command = append([]string{"OMPI_MCA_odls_base_sigkill_timeout=0"}, command...)
	}
	first := testkit.Start(t, "", command...)
	testkit.Await(t, filepath.Join(run, "part-00000.parquet"))
	told := []*os.Process{first.Process}
	if receiver == "ranks" {
		told = ranksOf(first)
	}
	for _, process := range told {
		if err := process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
	}
	r, m := first.Result(), manifestOf(t, run)
	// Open MPI's launcher follows SIGTERM with SIGKILL, which may leave no time to write the reason.
	isKilled := family == testkit.OpenMPI && receiver == "launcher"
	saysWhy := m.Status == "partial" && m.Reason == "it was told to stop"
	if m.Status == "complete" || len(pairsOf(t, run)) == 0 || !isKilled && !saysWhy {
		t.Errorf("%+v\n%s", m, r.Stderr)
	}
	awaitUnlocked(t, run)
	r = testkit.Exec("", append(command, "--reps", "7")...)
	if r.Code != exitUsage || !strings.Contains(r.Stderr, "begun with reps = 100") {
		t.Error(r)
	}
	testkit.Run(t, "", command...)
	h := manifestOf(t, run).Provenance.Placement[0].Host
	wantPairs(t, run, 100, h+":0,"+h+":1", h+":0,"+h+":2", h+":1,"+h+":2")
}

func TestResumingATeamMeasuresNothingTwice(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	run := filepath.Join(t.TempDir(), "run")
	for _, procs := range []string{"2", "2,3"} {
		testkit.Run(t, "", testkit.OpenMPI.Local(3, "pongfit", "collect", "collective", "--ops", "bcast", "--sizes", "8", "--reps", "200", "--procs", procs, "--resume", "-o", run)...)
	}
	if rows := where(rowsOf(t, "clean", run), "metric", "span"); len(rows) != 2 || rows[0].Num("n")+rows[0].Num("n_invalid") != 200 {
		t.Error(rows)
	}
}

// killEverywhere kills a run at seeded moments. Each time, what it had published must be sound, and the next run must end as check wants.
func killEverywhere(t *testing.T, times int, seed uint64, prepare func() string, args []string, check func(dir string)) {
	t.Helper()
	command := append([]string{"TMPDIR=" + t.TempDir(), "pongfit", "run"}, args...)
	dir, start := prepare(), time.Now()
	testkit.Run(t, dir, command...)
	whole, random := time.Since(start), rand.New(rand.NewPCG(seed, 0))
	check(dir)
	for range min(times, *kills/3) { // the release check asks for enough kills to have all
		dir := prepare()
		doomed := testkit.Start(t, dir, command...)
		time.Sleep(time.Duration(random.Float64() * float64(whole)))
		doomed.KillAll()
		published := testkit.Files(t, dir)
		for name := range published {
			if strings.HasSuffix(name, ".parquet") {
				pongfit(t, "show", "--json", filepath.Join(dir, name))
			}
		}
		testkit.Run(t, dir, command...)
		for name, content := range published {
			if strings.HasPrefix(filepath.Base(name), "part-") && testkit.Read(t, dir, name) != content {
				t.Errorf("%s has changed", name)
			}
		}
		check(dir)
	}
}

func TestSIGKILLAtAnyMoment(t *testing.T) {
	testkit.Slow(t)
	same := func() func(string) {
		var want map[string]string
		return func(dir string) {
			if data := filepath.Join(dir, "data"); want == nil {
				want = testkit.Files(t, data)
			} else {
				testkit.SameFiles(t, data, want)
			}
		}
	}
	t.Run("processing", func(t *testing.T) {
		killEverywhere(t, 45, 1, func() string { return stored(t, t.TempDir(), 2, "") }, []string{"--from", "2026-01-01"}, same())
	})
	t.Run("importing", func(t *testing.T) {
		logs := t.TempDir()
		for i := range 3 {
			testkit.Write(t, logs, fmt.Sprint("a-", i), "size_bytes,time_us\n"+strings.Repeat("8,1.5\n1024,2.5\n65536,12\n", 8_000))
		}
		killEverywhere(t, 35, 2, func() string {
			return filepath.Dir(testkit.Write(t, t.TempDir(), "pongfit.toml", fmt.Sprintf("[[import]]\nfiles = ['%s/*']\nhost_pattern = '^(a)-(.)$'", logs)))
		}, []string{"--night", "2026-01-01"}, same())
	})
	t.Run("collecting", func(t *testing.T) {
		testkit.Need(t, testkit.OpenMPI.Launcher())
		mpirun, _ := json.Marshal(slices.Delete(testkit.OpenMPI.Local(3, testkit.OverTCP...), 1, 3))
		recipe := fmt.Sprintf("[launch]\nmpirun = %s\nranks = 3\n[check]\nmin_slowdown = 1000\n"+
			"[[collect]]\ncollector = 'pingpong'\nflags = ['--sizes', '8,4MiB', '--reps', '40', '--retests', '0']", mpirun)
		killEverywhere(t, 20, 3, func() string { return filepath.Dir(testkit.Write(t, t.TempDir(), "pongfit.toml", recipe)) }, []string{"--night", today()}, func(dir string) {
			if rows := rowsOf(t, "show", filepath.Join(dir, "data", "latest", "summaries.parquet")); len(rows) != 6 || len(where(rows, "n", 40.0)) != 6 {
				t.Error(rows)
			}
		})
	})
}

func TestAFullDiskLeavesTheResultsWhole(t *testing.T) {
	dir := t.TempDir()
	if syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m") != nil {
		testkit.Missing(t, "root, to mount a small disk")
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, 0) })
	pongfit(t, "run", stored(t, dir, 2, ""), "--from", "2026-01-01")
	editRecipe(t, dir, "[[emit]]", "[clean]\nrule = 'none'\n[[emit]]")
	before, filler := testkit.Files(t, filepath.Join(dir, "data")), filepath.Join(dir, "filler")
	if os.WriteFile(filler, make([]byte, 5<<20), 0o644) == nil {
		t.Fatal("the disk is not full")
	}
	if r := pongfitExit(t, []int{exitFailed}, "run", dir, "--from", "2026-01-01"); !strings.Contains(r.Stderr, "no space left on device; free some space") {
		t.Error(r.Stderr)
	}
	testkit.SameFiles(t, filepath.Join(dir, "data"), before)
	if err := os.Remove(filler); err != nil {
		t.Fatal(err)
	}
	pongfit(t, "run", dir, "--from", "2026-01-01")
}
