package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// slurmSite is a private Slurm of four nodes, with a recipe for all of them as init writes it.
type slurmSite struct {
	*testing.T
	enter []string // the words before a command that is to reach this Slurm
	dir   string
}

func newSlurmSite(t *testing.T) slurmSite {
	t.Helper()
	enter := testkit.NeedSlurm(t)
	dir := initialised(t, enter, "--hosts", "n[1-4]")
	// Four nodes on two cores are not alike.
	editRecipe(t, dir, "# min_slowdown = 0.1", `min_slowdown = "100000%"`)
	return slurmSite{T: t, enter: enter, dir: dir}
}

func (s slurmSite) command(args ...string) []string { return slices.Concat(s.enter, args) }

func (s slurmSite) do(args ...string) testkit.Result {
	s.Helper()
	return testkit.Run(s.T, s.TempDir(), s.command(args...)...)
}

func (s slurmSite) run(night string) string {
	return filepath.Join(s.dir, "data", "samples", night, "pingpong")
}

// wantNightWithout holds tonight against a night that has all pairs of three nodes, and says why it lacks the fourth.
func (s slurmSite) wantNightWithout(result testkit.Result, host, reason string) {
	s.Helper()
	if result.Code != exitDegraded {
		s.Errorf("exit %d, want %d:\n%s%s", result.Code, exitDegraded, result.Stdout, result.Stderr)
	}
	measured := hostPairs(s.T, s.run(today()))
	for _, pair := range sixPairs {
		if !strings.Contains(pair, host) && !slices.Contains(measured, pair) {
			s.Errorf("%s is not among the measured pairs %v", pair, measured)
		}
	}
	latest := filepath.Join(s.dir, "data", "latest")
	missing := where(rowsOf(s.T, "show", filepath.Join(latest, "findings.parquet")), "kind", "coverage")
	if len(missing) != 1 || missing[0].Text("hosts") != host || !strings.Contains(missing[0].Text("evidence"), reason) {
		s.Errorf("the findings should lack %s because of %q: %v", host, reason, missing)
	}
	testkit.Read(s.T, latest, "report.html")
	if queued := s.do("squeue", "--noheader", "--states=pending").Stdout; queued != "" {
		s.Errorf("jobs are left in the queue:\n%s", queued)
	}
}

func TestOnARealSlurm(t *testing.T) {
	site := newSlurmSite(t)
	site.do("sbatch", "--wait", filepath.Join(site.dir, "pongfit.sbatch"))
	site.do("pongfit", "run", site.dir, "--night", "2026-01-01")
	for _, night := range []string{today(), "2026-01-01"} {
		wantPairs(t, site.run(night), 5, "n1:0,n2:1", "n1:0,n3:2", "n1:0,n4:3", "n2:1,n3:2", "n2:1,n4:3", "n3:2,n4:3")
		testkit.Read(t, site.dir, "data", "results", night, "report.html")
	}

	dir := stored(t, filepath.Join(t.TempDir(), awkward), 2, "[fit]\nmodels = ['piecewise', 'hockney']")
	pongfit(t, "run", dir, "--from", "2026-01-01")
	farmed := filepath.Join(dir, "farmed")
	site.do("pongfit", "run", dir, "--from", "2026-01-01", "--array", "3", "--results", farmed)
	testkit.SameFiles(t, farmed, testkit.Files(t, filepath.Join(dir, "data", "results")))
	jobs := site.do("squeue", "--noheader", "--array", "--states=completed").Stdout
	if strings.Count(jobs, "\n") != 2+6 {
		t.Errorf("two nights and six tasks should have completed:\n%s", jobs)
	}
}

func TestADrainedNodeIsReportedAndTheRestMeasured(t *testing.T) {
	site := newSlurmSite(t)
	site.do("scontrol", "update", "nodename=n3", "state=drain", "reason=bad cable")
	doctor := testkit.Exec("", site.command("pongfit", "doctor", site.dir)...)
	if !strings.Contains(doctor.Stdout, "n3: Slurm lists it as drained (bad cable)") {
		t.Errorf("doctor says:\n%s", doctor.Stdout)
	}
	site.wantNightWithout(testkit.Exec("", site.command("pongfit", "run", site.dir)...), "n3", "bad cable")

	t.Log("the batch script does not wait for it either")
	site.do("rm", "-r", filepath.Join(site.dir, "data"))
	script := filepath.Join(site.dir, "pongfit.sbatch")
	site.wantNightWithout(testkit.Exec(t.TempDir(), site.command("sbatch", "--wait", script)...), "n3", "bad cable")
}

func TestANodeThatFailsHalfWayIsReportedAndTheRestMeasured(t *testing.T) {
	// The job's own script runs on n1, and goes down with it.
	for _, host := range []string{"n4", "n1"} {
		t.Run(host, func(t *testing.T) {
			site := newSlurmSite(t)
			editRecipe(t, site.dir, `"8,64,1KiB,64KiB", "--reps", "5"`, `"8,32MiB", "--reps", "5", "--retests", "0"`)
			night := testkit.Start(t, "", site.command("pongfit", "run", site.dir)...)
			testkit.Await(t, filepath.Join(site.run(today()), "part-00000.parquet"))
			site.do("scontrol", "update", "nodename="+host, "state=down", "reason=lost power")
			site.wantNightWithout(night.Result(), host, "lost power")
		})
	}
}

// scrontab starts each of its entries as a job of one node.
func TestANightStartedFromAJobOfOneNodeMeasuresTheOthers(t *testing.T) {
	site := newSlurmSite(t)
	log := filepath.Join(t.TempDir(), "log")
	script := testkit.Write(t, t.TempDir(), "entry", "#!/bin/sh\nexec pongfit run \"$1\"\n")
	result := testkit.Exec("", site.command("sbatch", "--wait", "--nodelist=n2", "--output="+log, script, site.dir)...)
	result.Stdout = testkit.Read(t, log)
	site.wantNightWithout(result, "n2", "the job that started this run was on it")
}

// The local run would hide tasks that made nothing, so here the samples are out of its reach.
func TestAnArraysTasksDoTheWork(t *testing.T) {
	const sbatch = "cat >job; for i in 0 1 2; do SLURM_ARRAY_TASK_ID=$i sh job || exit; done; " +
		"for part in data/samples/*/*/part-*; do printf X | dd of=$part conv=notrunc 2>/dev/null; done"
	dir := stored(t, t.TempDir(), 2, "[launch]\nsbatch = ['sh', '-c', '"+sbatch+"']")
	pongfit(t, "run", dir, "--from", "2026-01-31")
	testkit.Run(t, dir, "pongfit", "run", "--from", "2026-01-31", "--array", "3", "--results", "farmed")
	testkit.SameFiles(t, filepath.Join(dir, "farmed"), testkit.Files(t, filepath.Join(dir, "data", "results")))
}

// While a task runs, the parts outside its share are damaged.
func TestAnArraysTaskReadsOnlyItsOwnShare(t *testing.T) {
	dir := t.TempDir()
	for _, nodes := range []string{"ab", "cd", "ef"} {
		log := testkit.Write(t, dir, nodes+".csv", "size_bytes,time_us\n8,1.5\n1024,2.5\n65536,12\n")
		pongfit(t, "import", log, "--hosts", nodes[:1]+","+nodes[1:], "--night", "2026-01-31",
			"-o", filepath.Join(dir, "data", "samples", "2026-01-31", "logs"))
	}
	testkit.Write(t, dir, "array.sh", `cat >job
mark() { printf "$2" | dd of="$1" conv=notrunc 2>/dev/null; }
for task in 0 1 2; do
  for part in data/samples/*/*/part-*; do mark "$part" X; done
  mark data/samples/*/*/part-0000$task.parquet P
  SLURM_ARRAY_TASK_ID=$task sh job || exit
done
`)
	testkit.Write(t, dir, "pongfit.toml", "[launch]\nsbatch = ['sh', 'array.sh']")
	pongfit(t, "run", dir, "--from", "2026-01-31")
	testkit.Run(t, dir, "pongfit", "run", "--from", "2026-01-31", "--array", "3", "--results", "farmed")
	testkit.SameFiles(t, filepath.Join(dir, "farmed"), testkit.Files(t, filepath.Join(dir, "data", "results")))
}
