package measure

import (
	"context"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// Night is the measuring of one night.
type Night struct {
	Recipe     *recipe.Recipe
	Name       string
	Executable string
	Log        notice.Log
	// Announce tells a step, and reports whether to take it.
	Announce func(format string, args ...any) bool
}

func (n Night) data() datadir.Dir { return datadir.Dir(n.Recipe.Data) }

// IsFinished reports whether every launch of every collector has its complete run.
func (n Night) IsFinished() bool { return len(n.unfinished()) == 0 }

func (n Night) unfinished() []turn {
	wantedHosts := len(n.Recipe.Launch.Hosts)
	if allocatedNodes() != "" {
		wantedHosts = 0
	}
	return slices.DeleteFunc(turns(n.Recipe.Collect, n.Recipe.Cluster+" "+n.Name), func(t turn) bool {
		m, err := store.ReadManifest(n.data().RunPath(n.Name, t.run))
		if err != nil {
			return false
		}
		if m.Dropped != nil || m.Coverage == nil { // no collector could add to it
			return true
		}
		// A host that was dead from the start is in no launch's plan.
		lacksHosts := m.Coverage.Unit == "pair" && len(m.Hosts()) < wantedHosts
		return m.Status == store.Complete && !lacksHosts
	})
}

// IsPast reports whether it is too late to measure. Naming an old night must not add today's measurements to it, but
// one that was begun within a day can be finished.
func (n Night) IsPast(now time.Time) bool {
	runs, _ := n.data().Runs(n.Name) // a damaged run is reported when the night is processed
	isRecent := func(r datadir.Run) bool { return now.Sub(r.Started) < 24*time.Hour }
	yesterday := now.AddDate(0, 0, -1).Format(time.DateOnly)
	return runs != nil && !slices.ContainsFunc(runs, isRecent) && n.Name < yesterday
}

// Measure runs the launches that have not finished. One that fails makes the night partial, and the others go on.
func (n Night) Measure(ctx context.Context) error {
	launcher, err := NewLauncher(n.Recipe, n.Executable)
	if err != nil {
		return err
	}
	healthy := launcher.Hosts
	hasGivenUp := map[*recipe.Collect]bool{}
	for _, t := range n.unfinished() {
		if hasGivenUp[t.Collect] { // its other launches would only repeat the message
			continue
		}
		c := collector{Night: n, turn: t, launcher: launcher.For(t.Collect), path: n.data().RunPath(n.Name, t.run)}
		healthy, hasGivenUp[t.Collect] = c.collect(ctx, healthy)
	}
	return nil
}

// collector gets one run as far as the hosts allow.
type collector struct {
	Night
	turn     turn
	launcher Launcher
	path     string
	deadline time.Time // zero without a time limit
}

// collect returns the hosts that the next collector should use, and whether this one cannot be launched at all.
func (c *collector) collect(ctx context.Context, hosts []string) (healthy []string, isHopeless bool) {
	if limit := c.Recipe.Launch.TimeLimit; limit > 0 {
		c.deadline = time.Now().Add(limit)
	}
	state, next, hasFailed := retryState{hosts: hosts}, tryAgain, false
	for tries := 0; next == tryAgain && tries < mostTries && !c.isOutOfTime(); tries++ {
		var failed *failure
		if lacksPair := len(state.launchOn()) < 2 && len(c.launcher.Hosts) > 1; !lacksPair {
			command := c.command(state.launchOn())
			if !c.Announce("%s", launch.Quote(command.Args...)) {
				return state.hosts, false
			}
			failed = watch(ctx, command, c.path, c.Recipe.Launch.StallLimit)
		}
		switch {
		case ctx.Err() != nil:
			return state.hosts, false
		case failed == nil:
			state, next = state.afterSuccess()
		default:
			hasFailed, isHopeless = true, failed.isFinal
			state, next = c.recover(ctx, state, *failed)
		}
	}
	m, err := store.ReadManifest(c.path)
	if next != giveUp && err == nil && (m.Status != store.Complete || hasFailed) {
		c.Log.Say(notice.Partial, "%s is %s", c.path, input.DescribeStatus(m))
	}
	return state.hosts, isHopeless
}

func (c *collector) isOutOfTime() bool { return !c.deadline.IsZero() && !time.Now().Before(c.deadline) }

// recover reports a failure, probes the hosts, and asks the policy how to go on.
func (c *collector) recover(ctx context.Context, state retryState, f failure) (retryState, verdict) {
	c.Log.Say(notice.Partial, "%s: %s", c.turn.run, f.why)
	var dead []string
	if !f.isFinal {
		dead = c.launcher.Probe(ctx, state.toProbe(f))
	}
	after, next := state.afterFailure(f, dead)
	if dropped := Without(state.hosts, after.hosts); len(dropped) > 0 {
		c.Log.Say(notice.Partial, "%s: going on without %s", c.turn.run, topology.Compress(dropped))
	}
	return after, next
}

func (c *collector) command(hosts []string) launch.Command {
	args := []string{
		"collect", c.turn.Collector, "-o", c.path, "--resume",
		"--night", c.Name, "--stall-limit", c.Recipe.Launch.StallLimit.String(),
	}
	if c.Recipe.Cluster != "" {
		args = append(args, "--cluster", c.Recipe.Cluster)
	}
	if !c.deadline.IsZero() {
		args = append(args, "--time-limit", max(time.Until(c.deadline).Round(time.Second), time.Second).String())
	}
	for _, term := range labels.Terms(c.turn.Labels) {
		args = append(args, "--label", term)
	}
	return c.launcher.On(hosts, c.launcher.RanksPerNode(), append(args, c.turn.Flags...)...)
}
