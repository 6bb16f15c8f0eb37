package pipelines

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
)

// unfinished returns the collectors whose runs are missing or partial.
func (n *running) unfinished() []collection {
	hosts, _ := hostList(n.Launch.Hosts) // it has been checked
	if os.Getenv("SLURM_JOB_NODELIST") != "" {
		hosts = nil
	}
	return slices.DeleteFunc(slices.Clone(n.Collect), func(c collection) bool {
		m, err := store.ReadManifest(filepath.Join(n.samplesOf(n.Night), c.Name))
		if err != nil || m.Dropped != nil || m.Coverage == nil {
			return err == nil
		}
		// A host that was dead from the start is in no launch's plan.
		return m.Status == store.Complete && (m.Coverage.Unit != "pair" || len(m.Hosts()) >= len(hosts))
	})
}

// measure runs the collectors that have not finished tonight. What fails makes the night partial; it does not stop the others.
func (n *running) measure() error {
	todo, now := n.unfinished(), time.Now()
	if len(todo) == 0 {
		return nil
	}
	// Naming an old night must not add today's measurements to it. One that was begun within a day can be finished.
	runs, _ := n.runsOf(n.Night)
	isRecent := slices.ContainsFunc(runs, func(r storedRun) bool { return now.Sub(r.Started) < 24*time.Hour })
	if runs != nil && !isRecent && n.Night < now.AddDate(0, 0, -1).Format(time.DateOnly) {
		n.Log.say(Info, "%s is past, so nothing more is measured for it", n.Night)
		return nil
	}
	if n.Launch.With == "sbatch" && os.Getenv("SLURM_JOB_ID") == "" && n.Task == "" {
		return n.submitCollectors()
	}
	l, err := n.launcher()
	for i, healthy := 0, l.hosts; err == nil && i < len(todo); i++ {
		a := attempts{launcher: &l, collection: todo[i], run: filepath.Join(n.samplesOf(n.Night), todo[i].Name)}
		healthy = a.collect(healthy)
	}
	return err
}

// attempts gets one collector's run as far as the hosts allow.
type attempts struct {
	*launcher
	collection
	run string
	end time.Time // of the time limit
}

func without(hosts []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		// One side's names may have a domain.
		return slices.ContainsFunc(others, func(name string) bool {
			return name == host || strings.HasPrefix(name, host+".") || strings.HasPrefix(host, name+".")
		})
	})
}

// collect returns the hosts that the next collector should use. When a launch hangs, the hosts that cannot start a
// process are left out. If all can, the ones that it named sit out until the rest are done, and then return one by one.
func (a *attempts) collect(hosts []string) []string {
	if a.Launch.TimeLimit.Duration > 0 {
		a.end = time.Now().Add(a.Launch.TimeLimit.Duration)
	}
	var waiting, onTrial []string
	hasFailed := false
	for tries, retried := 0, false; tries < 12 && (a.end.IsZero() || time.Now().Before(a.end)); tries++ {
		var f *failure
		now := without(hosts, waiting...)
		if len(now) > 1 || len(a.hosts) <= 1 {
			f = a.launch(now)
		}
		if a.ctx.Err() != nil || a.DryRun {
			return hosts
		}
		if f == nil && len(waiting) == 0 {
			break
		} else if f == nil {
			onTrial, waiting = waiting[:1], waiting[1:]
			continue
		}
		hasFailed = true
		if a.Log.say(Partial, "%s: %s", a.Name, f.why); f.isFinal {
			return hosts
		}
		named := without(now, without(now, f.hosts...)...)
		dead := a.probe(named)
		if len(named) == 0 {
			dead = a.probe(now)
		}
		if dead == nil {
			dead = onTrial
		}
		switch onTrial = nil; {
		case len(dead) > 0 && len(dead) < len(now):
			a.Log.say(Partial, "%s: going on without %s", a.Name, topology.Compress(dead))
			hosts = without(hosts, dead...)
		case len(named) > 0 && len(named) <= 4 && len(named) < len(now):
			waiting = append(waiting, named...)
		case f.isHang && !retried:
			retried = true
		default:
			return hosts
		}
	}
	if m, err := store.ReadManifest(a.run); err == nil && (m.Status != store.Complete || hasFailed) {
		a.Log.say(Partial, "%s is %s", a.run, describeStatus(m))
	}
	return hosts
}

// failure is a launch that did not end as planned.
type failure struct {
	why             string
	hosts           []string // that it named
	isHang, isFinal bool
}

// launch judges by run.json, since srun rewrites exit codes and a cut link hangs a launcher after its ranks have gone.
func (a *attempts) launch(hosts []string) *failure {
	args := []string{"collect", a.Collector, "-o", a.run, "--resume", "--night", a.Night, "--stall-limit", a.Launch.StallLimit.String()}
	if a.Cluster != "" {
		args = append(args, "--cluster", a.Cluster)
	}
	if !a.end.IsZero() {
		args = append(args, "--time-limit", max(time.Until(a.end).Round(time.Second), time.Second).String())
	}
	c := a.on(hosts, a.ranksPerNode(), append(args, a.Flags...)...)
	if !a.tell("%s", launch.Quote(c.Args...)) {
		return nil
	}
	a.awaitRelease()
	manifest := filepath.Join(a.run, store.ManifestName)
	before := store.Fingerprint(manifest)
	current := func() *store.Manifest {
		if m, err := store.ReadManifest(a.run); err == nil && store.Fingerprint(manifest) != before {
			return m
		}
		return nil
	}
	c.Overdue = a.silence(current)
	result, err := launch.Run(a.ctx, c)
	switch m := current(); {
	case err != nil:
		return &failure{why: err.Error(), isFinal: true}
	case m != nil && m.StopCode == provenance.Stalled:
		return &failure{why: m.Reason, hosts: m.Stalled, isHang: true}
	case m != nil && (m.Status == store.Complete || m.StopCode == provenance.TimeLimit || m.StopCode == provenance.HostsMissing):
		return nil
	case result.Ended:
		return &failure{why: strings.TrimSuffix("the launch gave no sign of life; "+result.Gist(), "; "), isHang: true}
	default:
		isUsage := result.Code == 2 && strings.Contains(result.Output, "pongfit: ")
		return &failure{why: fmt.Sprintf("%s ended with %d: %s", filepath.Base(c.Args[0]), result.Code, result.Gist()), isHang: m != nil, isFinal: isUsage}
	}
}

// silence reports when rank 0 has given no sign of life for longer than the ranks themselves wait, or has finished and the launcher has not.
func (a *attempts) silence(current func() *store.Manifest) func() bool {
	touched, heard, looked := store.Touched(a.run), time.Now(), time.Now()
	limit, isOver := a.Launch.StallLimit.Duration*7/4+3*time.Second, false
	return func() bool {
		if time.Since(looked) > 500*time.Millisecond && !isOver {
			if looked = time.Now(); !store.Touched(a.run).Equal(touched) {
				touched, heard = store.Touched(a.run), looked
			}
			if m := current(); m != nil && m.Status != store.Running {
				if isOver, heard, limit = true, looked, 8*time.Second; m.Stalled != nil {
					limit = 0
				}
			}
		}
		return time.Since(heard) > limit
	}
}

// awaitRelease gives the ranks of a launch that has just been ended a moment to go.
func (a *attempts) awaitRelease() {
	for overdue := launch.After(10 * time.Second); exists(a.run) && !overdue(); time.Sleep(50 * time.Millisecond) {
		if lock, err := store.Lock(a.run); err == nil {
			_ = lock.Close()
			return
		}
	}
}
