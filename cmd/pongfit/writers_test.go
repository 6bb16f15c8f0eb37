package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/testkit"
)

// wantEachPairOnce checks a complete run on one machine.
func wantEachPairOnce(t *testing.T, run string, ranks, reps int) {
	t.Helper()
	m := manifestOf(t, run)
	var pairs []string
	for a := range ranks {
		for b := a + 1; b < ranks; b++ {
			pairs = append(pairs, fmt.Sprintf("%[1]s:%[2]d,%[1]s:%[3]d", m.Provenance.Placement[0].Host, a, b))
		}
	}
	wantPairs(t, run, reps, pairs...)
	files, _ := filepath.Glob(filepath.Join(run, "*part*"))
	if m.Status != "complete" || m.Coverage.Measured != len(pairs) || len(files) != len(m.Parts) {
		t.Errorf("%+v, with the files %v", m, files)
	}
}

func TestWritersKeepTheSamplesFromRankZero(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		spy := newSpy(t, family)
		const ranks = 6
		bytesAtRankZero := func(run, writers string) int64 {
			testkit.Run(t, spy.Dir, family.Local(ranks, spy.Wrap("pongfit", "collect", "pingpong",
				"--sizes", "8", "--reps", "2000", "--retests", "0", "--writers", writers, "-o", run)...)...)
			wantEachPairOnce(t, filepath.Join(spy.Dir, run), ranks, 2000)
			notes, err := spy.Notes(0, "b")
			if err != nil {
				t.Fatal(err)
			}
			return notes[0]
		}
		// Alone, it takes in 10 pairs' samples. Otherwise it only hands on those of the 5 that it leads.
		alone, shared := bytesAtRankZero("alone", "1"), bytesAtRankZero("shared", "2")
		m := manifestOf(t, filepath.Join(spy.Dir, "shared"))
		if float64(shared) > 0.75*float64(alone) || !slices.Equal(m.Provenance.Writers, []int{1, 3}) {
			t.Errorf("rank 0 handled %d bytes alone, and %d beside the writers %v", alone, shared, m.Provenance.Writers)
		}
	})
}

// On its hosts, the run's path leads to a disk of their own.
func TestAWriterThatCannotReachTheRunIsPassedOver(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 4), t.TempDir()
	run := filepath.Join(dir, "run")
	const onOwnDisk = `case $(hostname) in n2) mount -t tmpfs none "$0";; ` +
		`n3) mount -t tmpfs none "$0"; mkdir "$0/run"; echo {} >"$0/run/run.json";; esac; exec "$@"`
	testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 1, "sh", "-c", onOwnDisk, dir,
		self(t), "collect", "pingpong", "--sizes", "8", "--reps", "5", "--writers", "3", "-o", run)...)
	m := manifestOf(t, run)
	isNamed := strings.Contains(strings.Join(m.Warnings, "\n"), "n2, n3 cannot share the writing")
	if !slices.Equal(hostPairs(t, run), sixPairs) || !slices.Equal(m.Provenance.Writers, []int{3}) || !isNamed {
		t.Errorf("%v: %+v", hostPairs(t, run), m)
	}
}

var kills = flag.Int("kills", 30, "how many ranks are killed; a third as many runs are, at each kind of work")

// ranksOf returns the processes of a launch that are ranks.
func ranksOf(launcher *testkit.Started) []*os.Process {
	return slices.DeleteFunc(launch.Descendants(launcher.Process.Pid), func(p *os.Process) bool {
		words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.Pid))
		program, _, _ := bytes.Cut(words, []byte{0})
		return filepath.Base(string(program)) != "pongfit"
	})
}

// published returns the parts that a reader finds in a run, by their checksums.
func published(t *testing.T, run string) (sums []string) {
	t.Helper()
	if !store.IsRun(run) {
		return nil
	}
	m, err := store.ReadManifest(run)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range m.Parts {
		sum, _, err := store.Digest(filepath.Join(run, part.File))
		if err != nil || sum != part.SHA256 {
			t.Fatalf("%s has changed (%v)", part.File, err)
		}
		sums = append(sums, sum)
	}
	return sums
}

// Each run is killed and resumed until it is complete. Half have several writers.
func TestKillingAnyRankLosesNothingPublished(t *testing.T) {
	testkit.Slow(t)
	testkit.Need(t, testkit.MPICH.Launcher(), testkit.OpenMPI.Launcher())
	const ranks, reps = 4, 30
	random := rand.New(rand.NewPCG(1, 0))
	killed, midRun := 0, 0
	for round := 0; killed < *kills; round++ {
		run := filepath.Join(t.TempDir(), "run")
		command := testkit.Families[round%2].Local(ranks, "pongfit", "collect", "pingpong", "--sizes", "8,1MiB",
			"--reps", fmt.Sprint(reps), "--retests", "0", "--writers", fmt.Sprint(1+round/2%2*2), "--resume", "-o", run)
		command = append([]string{"TMPDIR=" + t.TempDir(), "OMPI_MCA_odls_base_sigkill_timeout=0"}, command...)
		for !store.IsRun(run) || manifestOf(t, run).Status != "complete" {
			before := store.Fingerprint(filepath.Join(run, store.ManifestName))
			launcher := testkit.Start(t, "", command...)
			for isOverdue := launch.After(time.Minute); store.Fingerprint(filepath.Join(run, store.ManifestName)) == before; {
				time.Sleep(time.Millisecond)
				if isOverdue() {
					t.Fatal(launcher.Result())
				}
			}
			victims := ranksOf(launcher)
			time.Sleep(time.Duration(random.Float64() * float64(120*time.Millisecond)))
			safe := published(t, run)
			if len(victims) > 0 && victims[random.IntN(len(victims))].Kill() == nil {
				killed++
			}
			launcher.Result()
			awaitUnlocked(t, run)
			if manifestOf(t, run).Status != "complete" && len(safe) > 0 {
				midRun++
			}
			if now := published(t, run); len(now) < len(safe) || !slices.Equal(now[:len(safe)], safe) {
				t.Fatalf("before the kill it had %v, and now %v", safe, now)
			}
		}
		wantEachPairOnce(t, run, ranks, reps)
	}
	t.Logf("%d kills, of which %d cut short a run that had samples", killed, midRun)
	if midRun == 0 {
		t.Error("no kill fell within a run")
	}
}

// awaitUnlocked waits for a rank 0 that outlives its launcher.
func awaitUnlocked(t *testing.T, run string) {
	t.Helper()
	for isOverdue := launch.After(time.Minute); !isOverdue(); time.Sleep(time.Millisecond) {
		if lock, err := store.Lock(run); err == nil {
			_ = lock.Close()
			return
		}
	}
	t.Fatalf("%s is still locked", run)
}

func TestARecipeSamplesPartnersWhenAllPairsWillNotFit(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	const hosts = 12
	bed, dir := testkit.NeedTestbed(t, hosts), t.TempDir()
	for host := 1; host <= hosts; host++ { // a round takes about 1.5 s, and there are 11
		if err := bed.Do("card", host, 10, 10); err != nil {
			t.Fatal(err)
		}
	}
	mpirun, _ := json.Marshal(bed.Mpirun())
	testkit.Write(t, dir, "pongfit.toml", fmt.Sprintf("[launch]\nmpirun = %s\nhosts = 'n[1-12]'\ntime_limit = '16s'\n"+
		"[check]\nmin_slowdown = 1000\n[[collect]]\ncollector = 'pingpong'\n"+
		"flags = ['--sizes', '8,128KiB', '--reps', '5', '--retests', '0']\n", mpirun))
	if dry := pongfit(t, "run", dir, "--dry-run").Stdout; !strings.Contains(dry, "pingpong takes up to about") {
		t.Errorf("the plan is:\n%s", dry)
	}
	night := testkit.Run(t, dir, bed.On("n1", self(t), "run", "-v")...)
	run := filepath.Join(dir, "data", "samples", today(), "pingpong")
	pairs, m := hostPairs(t, run), manifestOf(t, run)
	if m.Status != "complete" || len(pairs) != m.Coverage.Planned || len(pairs) >= hosts*(hosts-1)/2 ||
		len(pairs) < hosts {
		t.Errorf("%d pairs: %+v", len(pairs), m)
	}
	tomorrow := time.Now().AddDate(0, 0, 1).Format(time.DateOnly)
	dry := pongfit(t, "run", dir, "--dry-run", "--night", tomorrow).Stdout
	for _, said := range []string{night.Stderr, pongfit(t, "show", run).Stdout, dry} {
		if !strings.Contains(said, "which the time limit does not allow, so each node was measured with about") {
			t.Errorf("the choice is not told in:\n%s", said)
		}
	}
	// Twelve ranks on a few cores are not alike, so as in the recipe only missing pairs can be a finding.
	verdict := pongfit(t, "check", run, "--min-slowdown", "100000%").Stdout
	if strings.Contains(verdict, "unmeasured") {
		t.Error(verdict)
	}
}

func TestLongWorkIsForecastAndImpossibleWorkRefused(t *testing.T) {
	testkit.Slow(t)
	dir := t.TempDir()
	r := pongfitExit(t, []int{exitFailed}, "synth", "--nodes", "100000", "-o", filepath.Join(dir, "huge"))
	if _, err := os.Stat(filepath.Join(dir, "huge")); err == nil || !strings.Contains(r.Stderr, "TB of disk, and") {
		t.Error(r.Stderr)
	}
	testkit.Need(t, testkit.OpenMPI.Launcher())
	for term, isTold := range map[string]bool{"TERM=xterm": true, "TERM=": false} {
		launch := testkit.OpenMPI.Local(2, "pongfit", "collect", "pingpong", "--sizes", "4MiB", "--reps", "100000",
			"--time-limit", "1s", "-o", filepath.Join(dir, fmt.Sprint(isTold)))
		said := testkit.Exec("", append([]string{term}, launch...)...).Stderr
		if strings.Contains(said, "measuring 1 pair takes up to about 84 seconds at 100 Gbit/s") != isTold {
			t.Errorf("with %s: %s", term, said)
		}
	}
}
