package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
)

// Diagnosis is the result of one of Doctor's checks.
type Diagnosis struct {
	Subject, Found string
	Remedy         string // empty if all is well
	Optional       bool   // a night runs without it
}

// Doctor checks what a night needs, by trying it. Without a recipe it checks this machine with the defaults.
func Doctor(ctx context.Context, given *Recipe, executable string, tell func(Diagnosis)) {
	r, _ := parseRecipe("", nil) // an empty recipe is valid
	if given != nil {
		r = given.recipe
	} else {
		r.Launch.Mpirun = localLauncher(ctx)
	}
	d := doctor{&running{r, Run{Executable: cmp.Or(executable, "pongfit")}, ctx}, tell}
	if given == nil || len(r.Collect) > 0 {
		d.launching()
	}
	for _, tool := range [][2]string{{"make", "the Makefile"}, {"gnuplot", "drawing emitted scripts"}, {"cc", "compiling emitted C"}} {
		if path, err := exec.LookPath(tool[0]); err == nil {
			tell(Diagnosis{Subject: tool[0], Found: path})
		} else {
			tell(Diagnosis{tool[0], "not on PATH; only " + tool[1] + " needs it", "install it", true})
		}
	}
	if given != nil {
		d.folders()
		d.checksums()
	}
}

type doctor struct {
	*running
	report func(Diagnosis)
}

func (d *doctor) say(subject string, well bool, remedy, format string, args ...any) bool {
	if well {
		remedy = ""
	}
	d.report(Diagnosis{Subject: subject, Found: fmt.Sprintf(format, args...), Remedy: remedy})
	return well
}

func (d *doctor) has(program, remedy string) bool {
	path, err := exec.LookPath(program)
	return d.say("launcher", err == nil, remedy, "%s", cmp.Or(path, program+" is not there, or not on PATH"))
}

func (d *doctor) launching() {
	if d.Launch.With == "sbatch" && os.Getenv("SLURM_JOB_ID") == "" {
		if d.has(d.Launch.Sbatch[0], "install Slurm's client, or give launch.sbatch its full path") {
			c := d.command(append(slices.Clone(d.Launch.Sbatch), "--test-only", "--wrap=true")...)
			c.Overdue = launch.After(time.Minute)
			result, err := launch.Run(d.ctx, c)
			d.say("Slurm", err == nil && result.Code == 0, "correct the flags of launch.sbatch", "%s", result.Gist())
			d.report(Diagnosis{"MPI", "not tried, since the collectors run in a batch job", "run doctor under salloc", true})
		}
		return
	}
	l, err := d.launcher()
	if err != nil {
		d.say("hosts", false, "name other hosts", "%v", err)
		return
	}
	if !d.has(l.on(nil, 1).Args[0], "install Open MPI or MPICH or load its module, and give the launcher's full path in the recipe, since cron has a bare PATH") {
		return
	}
	hosts, parent := l.hosts, ""
	if hosts != nil {
		dead := l.probe(hosts)
		d.say("hosts", dead == nil, "check that they are up, that the launcher reaches them without a password, and that they see "+d.Executable,
			"%d of %d start pongfit%s", len(hosts)-len(dead), len(hosts), strings.TrimSuffix("; not "+topology.Compress(dead), "; not "))
		// Rank 0 may be on another host, which must see the recipe's folder.
		if hosts, parent = without(hosts, dead...), d.dir; len(hosts) == 0 {
			return
		}
	}
	dir, err := os.MkdirTemp(parent, ".doctor")
	if err != nil {
		d.say("MPI", false, "run doctor where it may write", "%v", err)
		return
	}
	defer os.RemoveAll(dir)
	d.pingPong(l.on(hosts[:min(len(hosts), 2)], max(3-len(hosts), 1), "collect", "pingpong", "--sizes", "8", "--reps", "200", "--stall-limit", "20s", "-o", dir), dir)
}

func (d *doctor) pingPong(c launch.Command, dir string) {
	c.Overdue = launch.After(40 * time.Second)
	result, _ := launch.Run(d.ctx, c) // the launcher is there
	m, err := store.ReadManifest(dir)
	if err != nil || m.Status != store.Complete {
		d.say("MPI", false, "check that a plain MPI program runs under this launcher, and that all hosts share this folder; PONGFIT_MPI_LIBRARY names another library",
			"a ping-pong did not run: %s", cmp.Or(result.Gist(), "the launcher printed nothing"))
		return
	}
	setup := runOf(m).Setup
	d.say("MPI", true, "", "%s (%s) ran a ping-pong", setup["MPI"], setup["MPI library"])
	p := provenance.Parse(m.Provenance)
	d.say("clock", max(p.Timer.Resolution, p.Timer.Cost) < 250e-9, "have the kernel use the tsc clock source, or small messages' times will be mostly the clock's",
		"%s, with a resolution of %s; a reading takes %s", cmp.Or(setup["clock"], "monotonic"), units.Seconds(p.Timer.Resolution), units.Seconds(p.Timer.Cost))
}

func (d *doctor) folders() {
	if d.job.Topology != "" {
		_, err := readTopology(d.job.Topology)
		d.say("topology", err == nil, "correct fit.topology", "%v", cmp.Or(err, errors.New(d.job.Topology)))
	}
	dir := d.Data
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	var disk syscall.Statfs_t
	if err := cmp.Or(store.CheckWritable(filepath.Join(dir, "doctor")), syscall.Statfs(dir, &disk)); err != nil {
		d.say("data", false, "choose another data folder", "%v", err)
		return
	}
	free := float64(disk.Bavail) * float64(disk.Bsize)
	d.say("data", free > 1e8, "free some space, or set keep.samples_days", "%s, with %.1f GB free", d.Data, free/1e9)
}

func (d *doctor) checksums() {
	files, faults := 0, 0
	check := func(err error, remedy string) {
		if files++; err != nil {
			if faults++; faults <= 10 {
				d.say("checksums", false, remedy, "%v", err)
			}
		}
	}
	nights := nightsIn(filepath.Join(d.Data, samplesFolder))
	for _, name := range nights {
		const restore = "restore the run from a backup, or move it out of the data folder"
		runs, unread := d.runsOf(name)
		for _, err := range unread {
			check(err, restore)
		}
		for _, r := range runs {
			for _, part := range r.Parts {
				sum, _, err := store.Digest(filepath.Join(r.dir, part.File))
				if err == nil && sum != part.SHA256 {
					err = fmt.Errorf("%s is not what %s says it was", filepath.Join(r.dir, part.File), store.ManifestName)
				}
				check(err, restore)
			}
		}
	}
	tables, _ := fs.Glob(os.DirFS(d.Data), resultsFolder+"/*/*.parquet") // the pattern is valid
	for _, path := range tables {
		check(withFile(filepath.Join(d.Data, path), func(*store.File) error { return nil }), "delete it, and make it again with pongfit run --from and --to")
	}
	d.say("checksums", true, "", "%d of %s in %s are sound", files-faults, units.Count(files, "stored file"), units.Count(len(nights), "night"))
	if today := time.Now().Format(time.DateOnly); nights != nil && nights[len(nights)-1] > today {
		d.say("date", false, "set this machine's clock, or move that night away; latest never goes back", "today is %s, and a stored night is %s", today, nights[len(nights)-1])
	}
}
