package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

// awkward is a folder name that a shell, make, cron or Slurm would each misread.
const awkward = `a b$HOME'c"d%j#e;[f]`

func today() string { return time.Now().Format(time.DateOnly) }

// initialised returns a folder that init has set up, with a collector that is quick.
func initialised(t *testing.T, before []string, flags ...string) string {
	t.Helper()
	testkit.Need(t, "mpirun")
	dir := filepath.Join(t.TempDir(), awkward)
	testkit.Run(t, "", slices.Concat(before, []string{"pongfit", "init", dir}, flags)...)
	editRecipe(t, dir, `# flags = ["--sizes", "0:4MiB"]`, `flags = ["--sizes", "8,64,1KiB,64KiB", "--reps", "5"]`)
	return dir
}

func editRecipe(t *testing.T, dir, old, replacement string) {
	const name = "pongfit.toml"
	t.Helper()
	content := testkit.Read(t, dir, name)
	if !strings.Contains(content, old) {
		t.Fatalf("%s has no %q", name, old)
	}
	testkit.Write(t, dir, name, strings.Replace(content, old, replacement, 1))
}

func plan(t *testing.T, args ...string) string {
	t.Helper()
	return strings.ReplaceAll(pongfit(t, append([]string{"run", "--dry-run"}, args...)...).Stdout, today()+": ", "")
}

func TestTheCrontabLineRunsANightInSilence(t *testing.T) {
	dir := initialised(t, nil)
	line := strings.Split(strings.TrimSpace(testkit.Read(t, dir, "crontab")), "\n")[1]
	// Cron ends the command at a bare %, and unescapes the others.
	command := strings.ReplaceAll(regexp.MustCompile(`([^\\])%.*`).ReplaceAllString(strings.SplitN(line, " ", 6)[5], "$1"), `\%`, "%")
	if r := testkit.Run(t, "/", "-i", "HOME="+t.TempDir(), "LOGNAME=cron", "PATH=/usr/bin:/bin", "SHELL=/bin/sh", "setsid", "-w", "/bin/sh", "-c", command); r.Stdout+r.Stderr != "" {
		t.Errorf("it printed %q", r.Stdout+r.Stderr)
	}
	made := testkit.Files(t, filepath.Join(dir, "data"))
	if len(rowsOf(t, "eval", filepath.Join(dir, "data", "latest"), "--sizes", "8")) != 1 || made["results/"+today()+"/report.html"] == "" {
		t.Error(slices.Collect(maps.Keys(made)))
	}
	if pongfit(t, "run", dir); plan(t, dir) != "nothing to do\n" {
		t.Error(plan(t, dir))
	}
	testkit.SameFiles(t, filepath.Join(dir, "data"), made)
	editRecipe(t, dir, "[fit]", "[fit]\nmodels = ['hockney']")
	if got := plan(t, dir); !strings.HasPrefix(got, "fit\n") {
		t.Errorf("a changed fit option plans:\n%s", got)
	}
	pongfit(t, "run", dir)
	if len(where(rowsOf(t, "show", filepath.Join(dir, "data", "latest")), "model", "hockney")) != 2 {
		t.Error("it was not refitted")
	}
	if r := testkit.Run(t, dir, "pongfit", "doctor"); !strings.Contains(r.Stdout, "ran a ping-pong") {
		t.Error(r.Stdout)
	}
	part := filepath.Join(dir, "data", "samples", today(), "pingpong")
	testkit.Write(t, part, "part-00000.parquet", strings.Replace(testkit.Read(t, part, "part-00000.parquet"), "pongfit", "pangfit", 1))
	editRecipe(t, dir, `mpirun = ["`, `mpirun = ["/nowhere`)
	if r := testkit.Exec(dir, "pongfit", "doctor"); r.Code != exitFailed || strings.Count(r.Stdout, "PROBLEM") != 2 || !strings.Contains(r.Stdout, "part-00000.parquet") {
		t.Error(r.Code, r.Stdout)
	}
}

func TestTheMakefileRedoesOnlyWhatChanged(t *testing.T) {
	testkit.Need(t, "make")
	dir := initialised(t, nil)
	verbs := func(args ...string) (all []string) {
		r := testkit.Run(t, dir, append([]string{"MAKEFLAGS=", "make", "-j4", "COLLECTORS=pingpong plogp", "COLLECT=--sizes 8,1KiB,4KiB --reps 5"}, args...)...)
		for _, m := range regexp.MustCompile(`pongfit (\w+)`).FindAllStringSubmatch(r.Stdout, -1) {
			all = append(all, m[1])
		}
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	for _, step := range [][2]string{{"FIT=", "check clean collect emit fit histogram report"}, {"FIT=", ""}, {"FIT=--model hockney", "emit fit report"}} {
		if got := strings.Join(verbs(step[0]), " "); got != step[1] {
			t.Errorf("make %s ran %q, want %q", step[0], got, step[1])
		}
	}
	if r := testkit.Exec(dir, "make", "NIGHT=$(shell touch made) x"); r.Code == 0 || testkit.Read(t, dir, "data", "latest", "model.c") == "" {
		t.Error(r)
	}
}

func TestABadRecipeIsBadUsage(t *testing.T) {
	for recipe, want := range map[string]string{
		"\n[fit]\nmodles = []": `:3: there is no key "fit.modles"`,
		"[[collect]]\ncollector = 'plogp'\nflags = ['--rep', '3']": ":3: unknown flag: --rep",
	} {
		r := pongfitExit(t, []int{exitUsage}, "run", testkit.Write(t, t.TempDir(), "r.toml", recipe))
		if !strings.Contains(r.Stderr, want) {
			t.Errorf("%q: %s", recipe, r.Stderr)
		}
	}
}

// stored returns a recipe's folder whose data has some invented nights, the last on 2026-01-31.
func stored(t *testing.T, dir string, nights int, recipe string) string {
	t.Helper()
	pongfit(t, "synth", "--nodes", "8", "--groups", "4", "--nights", strconv.Itoa(nights), "--reps", "30", "-o", filepath.Join(dir, "data", "samples"))
	testkit.Write(t, dir, "pongfit.toml", recipe+"\n[[emit]]\noutput = 'c'\nfile = 'model.c'\n[[emit]]\noutput = 'simgrid'\nfile = 'simgrid'\n")
	return dir
}

func TestCleaningStepsAndOtherResults(t *testing.T) {
	dir, other := stored(t, t.TempDir(), 3, "[clean]\nsteps = ['drop-first:10', 'without-hosts:n00[1-2]', 'sizes:8:1KiB']\nrule = 'none'"), t.TempDir()
	pongfit(t, "run", dir, "--from", "2026-01-30", "--to", "2026-01-30", "--results", other)
	rows := rowsOf(t, "show", filepath.Join(other, "2026-01-30", "summaries.parquet"))
	if _, err := os.Stat(filepath.Join(dir, "data", "results")); len(rows) != 15*8 || len(where(rows, "n", 20.0)) != len(rows) || err == nil {
		t.Errorf("%d series, the first %v; the data folder's results: %v", len(rows), rows[0], err)
	}
}

func TestRetentionKeepsWhatHasNoResults(t *testing.T) {
	dir := stored(t, t.TempDir(), 6, "[check]\nnights = 2\n[keep]\nsamples_days = 2")
	pongfit(t, "run", dir, "--from", "2026-01-27")
	testkit.Write(t, filepath.Join(dir, "data", "results", "2026-01-28"), "models.parquet", "damaged")
	before := testkit.Files(t, filepath.Join(dir, "data", "results"))
	r := pongfit(t, "run", dir, "--night", "2026-01-31")
	left, _ := filepath.Glob(filepath.Join(dir, "data", "samples", "*", "*", "part-*"))
	if len(left) != 5 || strings.Contains(strings.Join(left, ""), "01-27") || strings.Count(r.Stderr, "are kept") != 2 {
		t.Errorf("%v\n%s", left, r.Stderr)
	}
	testkit.SameFiles(t, filepath.Join(dir, "data", "results"), before)
	editRecipe(t, dir, "[keep]", "[fit]\nmodels = ['hockney']\n[keep]")
	other := t.TempDir()
	pongfit(t, "run", dir, "--from", "2026-01-27", "--to", "2026-01-27", "--results", other)
	if len(where(rowsOf(t, "show", other), "model", "hockney")) == 0 {
		t.Error("a night without samples was not refitted")
	}
	editRecipe(t, dir, "[keep]", "[clean]\nrule = 'none'\n[keep]")
	if r := pongfitExit(t, []int{exitPartial}, "run", dir, "--from", "2026-01-27", "--to", "2026-01-27"); !strings.Contains(r.Stderr, "cannot be cleaned again") {
		t.Error(r.Stderr)
	}
}

func TestTwoRunsAtOnce(t *testing.T) {
	dir := initialised(t, nil)
	editRecipe(t, dir, `mpirun = [`, `mpirun = ["sh", "-c", "touch begun; until [ -e go ]; do sleep 0.05; done; exec \"$@\"", "sh", `)
	first := testkit.Start(t, "", "pongfit", "run", dir)
	testkit.Await(t, filepath.Join(dir, "begun"))
	pongfitExit(t, []int{exitLocked}, "run", dir)
	testkit.Write(t, dir, "go", "")
	if err := first.Result().Err(); err != nil || plan(t, dir) != "nothing to do\n" {
		t.Error(err)
	}
}
