package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/measure"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// Diagnosis is the result of one of Doctor's checks.
type Diagnosis struct {
	Subject, Found string
	Remedy         string // empty if all is well
	Optional       bool   // a night runs without it
}

type doctor struct {
	recipe     *recipe.Recipe
	executable string
	report     func(Diagnosis)
}

// Doctor checks what a night needs, by trying it. If the recipe is nil, it checks this machine with the defaults.
func Doctor(ctx context.Context, given *recipe.Recipe, executable string, report func(Diagnosis)) {
	d := doctor{recipe: given, executable: cmp.Or(executable, "pongfit"), report: report}
	if given == nil {
		defaults, err := recipe.Default()
		if err != nil {
			d.diagnose("folder", "run doctor in a folder that exists", "%v", err)
			return
		}
		defaults.Launch.Mpirun, _ = localMpirun(ctx)
		d.recipe = defaults
	}
	if given == nil || len(given.Collect) > 0 {
		d.checkLaunching(ctx)
	}
	d.checkTool("make", "the Makefile")
	d.checkTool("gnuplot", "drawing emitted scripts")
	d.checkTool("cc", "compiling emitted C")
	if given != nil {
		d.checkTopology()
		d.checkRoom()
		d.checkStoredFiles()
	}
}

func (d doctor) pass(subject, format string, args ...any) { d.diagnose(subject, "", format, args...) }

// diagnose reports what was found. Without a remedy, all is well.
func (d doctor) diagnose(subject, remedy, format string, args ...any) {
	d.report(Diagnosis{Subject: subject, Found: fmt.Sprintf(format, args...), Remedy: remedy})
}

// remedyIf returns the remedy for a check that has found a fault, and none otherwise.
func remedyIf(isFault bool, remedy string) string {
	if isFault {
		return remedy
	}
	return ""
}

func (d doctor) checkTool(name, neededFor string) {
	path, err := exec.LookPath(name)
	if err != nil {
		found := "not on PATH; only " + neededFor + " needs it"
		d.report(Diagnosis{Subject: name, Found: found, Remedy: "install it", Optional: true})
		return
	}
	d.pass(name, "%s", path)
}

// findLauncher reports whether a launcher is there.
func (d doctor) findLauncher(program, remedy string) bool {
	path, err := exec.LookPath(program)
	if err != nil {
		d.diagnose("launcher", remedy, "%s is not there, or not on PATH", program)
		return false
	}
	d.pass("launcher", "%s", path)
	return true
}

func (d doctor) checkLaunching(ctx context.Context) {
	log := notice.Log{OnNotice: func(_ notice.Level, text string) {
		d.report(Diagnosis{Subject: "nodes", Found: text, Remedy: "put sinfo beside sbatch", Optional: true})
	}}
	placement, err := measure.Place(ctx, d.recipe, false, log)
	if err != nil {
		d.diagnose("hosts", "name other hosts, or bring these back", "%v", err)
		return
	}
	if len(placement.Absent) > 0 {
		d.report(Diagnosis{
			Subject: "nodes", Found: "a night would go without " + topology.DescribeByReason(placement.Absent),
			Remedy: "bring them back, or take them out of launch.hosts and check.expect", Optional: true,
		})
	}
	if placement.IsBatchJob {
		d.checkSbatch(ctx)
		return
	}
	launcher := measure.NewLauncher(d.recipe, placement, d.executable)
	if len(d.recipe.Collect) == 0 {
		d.checkLauncher(ctx, launcher)
	}
	for i, c := range d.recipe.Collect {
		if !slices.ContainsFunc(d.recipe.Collect[:i], c.IsLaunchedLike) {
			d.checkLauncher(ctx, launcher.For(c))
		}
	}
}

func (d doctor) checkSbatch(ctx context.Context) {
	sbatch := d.recipe.Launch.Sbatch
	isThere := d.findLauncher(sbatch[0], "install Slurm's client, or give launch.sbatch its full path")
	if !isThere {
		return
	}
	trial := measure.Command(d.recipe, slices.Concat(sbatch, []string{"--test-only", "--wrap=true"})...)
	trial.Overdue = launch.After(time.Minute)
	result, err := launch.Run(ctx, trial)
	remedy := remedyIf(err != nil || result.Code != 0, "correct the flags of launch.sbatch")
	d.diagnose("Slurm", remedy, "%s", result.Gist())
	d.report(Diagnosis{
		Subject: "MPI", Found: "not tried, since the collectors run in a batch job",
		Remedy: "run doctor under salloc", Optional: true,
	})
}

func (d doctor) checkLauncher(ctx context.Context, launcher measure.Launcher) {
	isThere := d.findLauncher(launcher.Words(nil, 1)[0], "install Open MPI or MPICH or load its module, "+
		"and give the launcher's full path in the recipe, since cron has a bare PATH")
	if !isThere {
		return
	}
	if launcher.Hosts == nil {
		d.checkPingPong(ctx, launcher, nil, "")
		return
	}
	alive := d.checkHosts(ctx, launcher)
	if len(alive) > 0 {
		// Rank 0 may be on another host, which must see the recipe's folder.
		d.checkPingPong(ctx, launcher, alive[:min(len(alive), 2)], d.recipe.Dir)
	}
}

// checkHosts returns the hosts that start pongfit.
func (d doctor) checkHosts(ctx context.Context, launcher measure.Launcher) []string {
	dead := launcher.Probe(ctx, launcher.Hosts)
	alive := measure.Without(launcher.Hosts, dead)
	found := fmt.Sprintf("%d of %d start pongfit", len(alive), len(launcher.Hosts))
	if dead == nil {
		d.pass("hosts", "%s", found)
		return alive
	}
	remedy := "check that they are up, that the launcher reaches them without a password, and that they see "
	d.diagnose("hosts", remedy+d.executable, "%s; not %s", found, topology.Compress(dead))
	return alive
}

// checkPingPong measures between two ranks, into a folder within parent or else the temporary one.
func (d doctor) checkPingPong(ctx context.Context, launcher measure.Launcher, hosts []string, parent string) {
	run, err := os.MkdirTemp(parent, ".doctor")
	if err != nil {
		d.diagnose("MPI", "run doctor where it may write", "%v", err)
		return
	}
	defer os.RemoveAll(run)
	ranksEach := 1
	if len(hosts) < 2 {
		ranksEach = 2
	}
	command := launcher.On(hosts, ranksEach,
		"collect", "pingpong", "--sizes", "8", "--reps", "200", "--stall-limit", "20s", "-o", run)
	command.Overdue = launch.After(40 * time.Second)
	result, _ := launch.Run(ctx, command) // the launcher is there
	m, err := store.ReadManifest(run)
	if err != nil || m.Status != store.Complete {
		const remedy = "check that a plain MPI program runs under this launcher, and that all hosts share this folder; " +
			"PONGFIT_MPI_LIBRARY names another library"
		d.diagnose("MPI", remedy, "a ping-pong did not run: %s", cmp.Or(result.Gist(), "the launcher printed nothing"))
		return
	}
	record := provenance.Parse(m.Provenance)
	d.pass("MPI", "%s (%s) ran a ping-pong", record.MPIName(), record.MPI.Library)

	const coarseClock = 250e-9
	timer := record.Timer
	remedy := remedyIf(max(timer.Resolution, timer.Cost) >= coarseClock,
		"have the kernel use the tsc clock source, or small messages' times will be mostly the clock's")
	d.diagnose("clock", remedy, "%s, with a resolution of %s; a reading takes %s",
		cmp.Or(timer.Source, "monotonic"), units.Seconds(timer.Resolution), units.Seconds(timer.Cost))
}
