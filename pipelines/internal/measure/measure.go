package measure

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/slurm"
)

// Night is the measuring of one night.
type Night struct {
	Recipe     *recipe.Recipe
	Name       string
	Executable string
	IsDryRun   bool
	Log        notice.Log
	// Announce tells a step, and reports whether to take it.
	Announce func(format string, args ...any) bool
	// NewJob prepares a batch job, with more flags for sbatch, that calls Measure again with isOwnJob set.
	NewJob func(flags []string) *slurm.Job
}

func (n Night) data() datadir.Dir { return datadir.Dir(n.Recipe.Data) }

func (n Night) turns() []turn { return turns(n.Recipe.Collect, n.Recipe.Cluster+" "+n.Name) }

// unfinished returns the launches that have no run yet, or one to which a launch on some hosts could add.
func (n Night) unfinished(hosts []string) []turn {
	return slices.DeleteFunc(n.turns(), func(t turn) bool {
		m, err := store.ReadManifest(n.data().RunPath(n.Name, t.run))
		if err != nil {
			return false
		}
		if m.Dropped != nil || m.Coverage == nil { // no collector could add to it
			return true
		}
		// A host that was dead from the start is in no launch's plan.
		lacksHosts := m.Coverage.Unit == "pair" && len(m.Hosts()) < len(hosts)
		// What a run still lacks may need hosts that are gone.
		isDoneWithoutThem := m.StopCode == provenance.HostsMissing && len(hosts) > 0 &&
			len(provenance.Parse(m.Provenance).Hosts()) >= len(hosts)
		return m.Status == store.Complete && !lacksHosts || isDoneWithoutThem
	})
}

func (n Night) isFinishedOn(hosts []string) bool { return len(n.unfinished(hosts)) == 0 }

// isPast reports whether it is too late to measure. Naming an old night must not add today's measurements to it, but
// one that was begun within a day can be finished.
func (n Night) isPast(now time.Time) bool {
	runs, _ := n.data().Runs(n.Name) // a damaged run is reported when the night is processed
	isRecent := func(r datadir.Run) bool { return now.Sub(r.Started) < 24*time.Hour }
	yesterday := now.AddDate(0, 0, -1).Format(time.DateOnly)
	return runs != nil && !slices.ContainsFunc(runs, isRecent) && n.Name < yesterday
}

// Measure runs the launches that have not finished, here or in a batch job, and reports whether there were any.
// One that fails makes the night partial, and the others go on.
func (n Night) Measure(ctx context.Context, isOwnJob bool) (hadWork bool, err error) {
	if n.isFinishedOn(n.Recipe.Launch.Hosts) {
		return false, nil
	}
	if n.isPast(time.Now()) {
		n.Log.Say(notice.Info, "%s is past, so nothing more is measured for it", n.Name)
		return false, nil
	}
	p, err := Place(ctx, n.Recipe, isOwnJob, n.Log)
	if err != nil {
		n.Log.Say(notice.Partial, "nothing is measured: %v", err)
		return false, nil
	}
	if n.isFinishedOn(p.Hosts) {
		return false, nil
	}
	if len(p.Absent) > 0 {
		n.Log.Say(notice.Partial, "measuring without %s", topology.DescribeByReason(p.Absent))
	}
	if n.IsDryRun {
		for _, c := range n.Recipe.Collect {
			n.Announce("%s", n.forecast(c, NewLauncher(n.Recipe, p, n.Executable)))
		}
	}
	var absent map[string]string
	if p.IsBatchJob {
		absent, err = n.submit(ctx, p)
	} else {
		absent = n.launchAll(ctx, p)
	}
	if err != nil || n.IsDryRun {
		return true, err
	}
	return true, n.recordAbsent(absent)
}

// launchAll returns the hosts that were absent at the end.
func (n Night) launchAll(ctx context.Context, p Placement) map[string]string {
	launcher := NewLauncher(n.Recipe, p, n.Executable)
	healthy := p.Hosts
	hasGivenUp := map[*recipe.Collect]bool{}
	for _, t := range n.unfinished(p.Hosts) {
		if hasGivenUp[t.Collect] { // its other launches would only repeat the message
			continue
		}
		c := collector{Night: n, turn: t, launcher: launcher.For(t.Collect), path: n.data().RunPath(n.Name, t.run)}
		healthy, hasGivenUp[t.Collect] = c.collect(ctx, healthy)
	}
	dropped := Without(p.Hosts, healthy)
	var nodes slurm.Nodes
	if p.isInJob && len(dropped) > 0 {
		nodes, _ = Slurm(n.Recipe).Nodes(ctx) // it could only give a better reason
	}
	absent := reasonsFor(dropped, nodes.Unusable(dropped), "it hung, or could not start a process")
	maps.Copy(absent, p.Absent)
	return absent
}

// recordAbsent notes in each of tonight's runs which of the absent hosts it lacks, so that check can say why.
func (n Night) recordAbsent(absent map[string]string) error {
	for _, t := range n.turns() {
		path := n.data().RunPath(n.Name, t.run)
		m, err := store.ReadManifest(path)
		if err != nil { // the launch has been reported
			continue
		}
		lacking := slices.Collect(maps.Keys(absent))
		if m.Status == store.Complete {
			lacking = Without(lacking, m.Hosts())
		}
		if len(lacking) == 0 {
			continue
		}
		if err := addAbsent(path, reasonsFor(lacking, absent, "")); err != nil {
			return err
		}
	}
	return nil
}

func addAbsent(path string, absent map[string]string) error {
	awaitRelease(path)
	run, err := store.OpenRun(path)
	if err != nil {
		return err
	}
	defer run.Close()
	if run.Absent == nil {
		run.Absent = map[string]string{}
	}
	maps.Copy(run.Absent, absent)
	return run.Publish()
}
