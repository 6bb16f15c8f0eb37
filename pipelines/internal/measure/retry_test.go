package measure

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
)

// cluster is how some hosts misbehave.
type cluster struct {
	dead     []string // they start no process, and a launch with one hangs without naming it
	stalling []string // they start a process, and then stall together with a healthy partner
	refusals int      // so many launches fail to start
	hiccups  int      // so many launches hang for no reason
}

func (c *cluster) launch(hosts []string) *failure {
	if c.refusals > 0 {
		c.refusals--
		return &failure{}
	}
	if c.hiccups > 0 {
		c.hiccups--
		return &failure{isHang: true}
	}
	if len(Without(hosts, c.dead)) < len(hosts) {
		return &failure{isHang: true}
	}
	for _, host := range c.stalling {
		if slices.Contains(hosts, host) {
			partner := Without(hosts, c.stalling)[0]
			return &failure{isHang: true, named: []string{host + ".example", partner}}
		}
	}
	return nil
}

// follow runs the policy to its end, and returns the hosts of each launch.
func (c *cluster) follow(hosts []string) (launches []string, end retryState, next verdict) {
	state := retryState{hosts: hosts}
	for len(launches) < mostTries && next == tryAgain {
		launches = append(launches, strings.Join(state.launchOn(), ""))
		f := c.launch(state.launchOn())
		if f == nil {
			state, next = state.afterSuccess()
			continue
		}
		probed := state.toProbe(*f)
		state, next = state.afterFailure(*f, Without(probed, Without(probed, c.dead)))
	}
	return launches, state, next
}

func TestRetryPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		cluster  cluster
		launches string
		left     string
		verdict  verdict
	}{
		"healthy":         {cluster{}, "abcde", "abcde", finished},
		"a dead host":     {cluster{dead: []string{"c"}}, "abcde abde", "abde", finished},
		"all dead":        {cluster{dead: strings.Split("abcde", "")}, "abcde abcde", "abcde", giveUp},
		"two refusals":    {cluster{refusals: 2}, "abcde abcde abcde", "abcde", finished},
		"three refusals":  {cluster{refusals: 3}, "abcde abcde abcde", "abcde", giveUp},
		"one hiccup":      {cluster{hiccups: 1}, "abcde abcde", "abcde", finished},
		"endless hiccups": {cluster{hiccups: 9}, "abcde abcde", "abcde", giveUp},
		// Both ends sit out, the healthy one returns, and the other is dropped when it stalls again.
		"a stalling host": {cluster{stalling: []string{"c"}}, "abcde bde abde abcde abde", "abde", finished},
	} {
		launches, end, verdict := c.cluster.follow(strings.Split("abcde", ""))
		if strings.Join(launches, " ") != c.launches || strings.Join(end.hosts, "") != c.left || verdict != c.verdict {
			t.Errorf("%s: launches %v leave %v, with the verdict %v", name, launches, end.hosts, verdict)
		}
	}
}

func TestAFinalFailureIsNotRetried(t *testing.T) {
	state := retryState{hosts: []string{"a", "b", "c"}}
	after, next := state.afterFailure(failure{isFinal: true, isHang: true, named: []string{"a"}}, nil)
	if next != giveUp || len(after.hosts) != 3 {
		t.Error(after, next)
	}
}

func TestOnlyBadHostsAreDropped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var hosts []string
		for i := range rapid.IntRange(8, 20).Draw(t, "hosts") {
			hosts = append(hosts, fmt.Sprint("n", i))
		}
		bad := rapid.Permutation(hosts).Draw(t, "order")
		c := cluster{dead: bad[:rapid.IntRange(0, 3).Draw(t, "dead")]}
		c.stalling = bad[3:rapid.IntRange(3, 4).Draw(t, "stalling")]
		launches, end, next := c.follow(hosts)
		healthy := Without(hosts, slices.Concat(c.dead, c.stalling))
		if next != finished || !slices.Equal(end.hosts, healthy) {
			t.Fatalf("launches %v leave %v, with the verdict %v", launches, end.hosts, next)
		}
	})
}

func TestALaunchIsJudgedByCodesAndNotByWords(t *testing.T) {
	stopped := func(code, reason string) *store.Manifest {
		return &store.Manifest{Status: store.Partial, StopCode: code, Reason: reason, Stalled: []string{"a"}}
	}
	failed := launch.Result{Code: 1}
	for name, c := range map[string]struct {
		manifest *store.Manifest
		result   launch.Result
		want     string
	}{
		"complete, though srun failed": {&store.Manifest{Status: store.Complete}, failed, "done"},
		"out of time":                  {stopped(provenance.TimeLimit, "stalled"), failed, "done"},
		"stalled":                      {stopped(provenance.Stalled, "time limit"), failed, "hang of [a]"},
		"killed":                       {stopped(provenance.Signal, "stalled at the time limit"), failed, "hang of []"},
		"silent":                       {nil, launch.Result{Ended: true}, "hang of []"},
		"bad flag":                     {nil, launch.Result{Code: 2, Output: "pongfit: unknown flag"}, "final"},
		"the launcher's own fault":     {nil, launch.Result{Code: 2, Output: "no slots"}, "failed"},
	} {
		got := "failed"
		switch f := judge(c.manifest, c.result, "srun"); {
		case f == nil:
			got = "done"
		case f.isFinal:
			got = "final"
		case f.isHang:
			got = fmt.Sprint("hang of ", f.named)
		}
		if got != c.want {
			t.Errorf("%s: %s, not %s", name, got, c.want)
		}
	}
}
