package measure

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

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
			failed = watch(ctx, command, c.path, c.Recipe.Launch.StallLimit, func() { c.data().Refresh(c.Name) })
		}
		switch {
		case ctx.Err() != nil:
			return state.hosts, false
		case failed == nil:
			state, next = state.afterSuccess()
		default:
			state, next = c.recover(ctx, state, *failed)
			hasFailed = hasFailed || failed.isHang
			isHopeless = next == giveUp && !failed.isHang
		}
	}
	m, err := store.ReadManifest(c.path)
	if next != giveUp && err == nil && (m.Status != store.Complete || hasFailed) {
		c.Log.Say(notice.Partial, "%s is %s", c.path, input.DescribeStatus(m))
	}
	if err == nil {
		if why := provenance.Parse(m.Provenance).WhySampled(); why != "" {
			c.Log.Say(notice.Info, "%s: %s", c.turn.run, why)
		}
	}
	return state.hosts, isHopeless
}

func (c *collector) isOutOfTime() bool { return !c.deadline.IsZero() && !time.Now().Before(c.deadline) }

// recover reports a failure, probes the hosts, and asks the policy how to go on.
func (c *collector) recover(ctx context.Context, state retryState, f failure) (retryState, verdict) {
	var dead []string
	if !f.isFinal {
		dead = c.launcher.Probe(ctx, state.toProbe(f))
	}
	after, next := state.afterFailure(f, dead)
	if after.restarts > state.restarts { // nothing is lost yet
		c.Log.Say(notice.Warning, "%s: trying again, since %s", c.turn.run, f.why)
		pause(ctx, min(c.Recipe.Launch.StallLimit/20, 10*time.Second))
		return after, next
	}
	c.Log.Say(notice.Partial, "%s: %s", c.turn.run, f.why)
	if dropped := Without(state.hosts, after.hosts); len(dropped) > 0 {
		c.Log.Say(notice.Partial, "%s: going on without %s", c.turn.run, topology.Compress(dropped))
	}
	return after, next
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

func (c *collector) command(hosts []string) launch.Command {
	args := []string{
		"collect", c.turn.Collector, "-o", c.path, "--resume",
		"--night", c.Name, "--stall-limit", c.Recipe.Launch.StallLimit.String(),
	}
	if c.Recipe.Cluster != "" {
		args = append(args, "--cluster", c.Recipe.Cluster)
	}
	if hosts != nil {
		args = append(args, "--expect-hosts", topology.Compress(hosts),
			"--expect-ppn", strconv.Itoa(c.launcher.RanksPerNode()))
	}
	if !c.deadline.IsZero() {
		args = append(args, "--time-limit", max(time.Until(c.deadline).Round(time.Second), time.Second).String())
		if maySample(c.turn.Collect) {
			args = append(args, "--partners", "auto")
		}
	}
	for _, term := range labels.Terms(c.turn.Labels) {
		args = append(args, "--label", term)
	}
	return c.launcher.On(hosts, c.launcher.RanksPerNode(), append(args, c.ownFlags(c.turn.Collect)...)...)
}

// ownFlags returns the flags that say what a collector is to measure.
func (n Night) ownFlags(c *recipe.Collect) []string {
	wantsTopology := func(one collect.Command) bool { return one.Name == c.Collector && one.WantsTopology }
	if n.Recipe.Topology == "" || !slices.ContainsFunc(collect.Commands(), wantsTopology) {
		return c.Flags
	}
	return append([]string{"--topology", n.Recipe.Topology}, c.Flags...) // one among c.Flags comes later, and counts
}

// withoutLaunchFlags returns a collector's arguments without those that command adds to its own flags.
func withoutLaunchFlags(args []string) (own []string) {
	withValue := []string{
		"-o", "--night", "--stall-limit", "--cluster", "--expect-hosts", "--expect-ppn", "--time-limit", "--label",
	}
	for len(args) > 0 {
		switch {
		case args[0] == "--resume":
			args = args[1:]
		case len(args) > 1 && (slices.Contains(withValue, args[0]) || args[0] == "--partners" && args[1] == "auto"):
			args = args[2:]
		default:
			own, args = append(own, args[0]), args[1:]
		}
	}
	return own
}
