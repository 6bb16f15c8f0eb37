package measure

import (
	"context"
	"maps"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/slurm"
)

// mostJobs bounds how often a night is submitted anew because nodes have failed.
const mostJobs = 4

// submit has a batch job run the collectors. If nodes fail before it starts, or take the job with them, it submits
// another without those. It returns the hosts that were absent at the end.
func (n Night) submit(ctx context.Context, p Placement) (absent map[string]string, err error) {
	queueLimit := launch.After(n.Recipe.Launch.QueueLimit)
	for range mostJobs {
		job := n.NewJob(n.sbatchFlags(p.Hosts))
		if !n.Announce("%s, to run: %s", job.Sbatch(), job.Task) {
			return p.Absent, nil
		}
		isStuck := n.watchQueue(ctx, job, p.Hosts)
		result, err := job.Run(ctx, func() bool { return queueLimit() || isStuck() })
		if err != nil || ctx.Err() != nil {
			return p.Absent, err
		}
		n.data().Refresh(n.Name)
		after, err := Place(ctx, n.Recipe, false, notice.Log{})
		hasLostNodes := err == nil && len(Without(p.Hosts, after.Hosts)) > 0
		switch {
		case result.Ended && queueLimit():
			n.Log.Say(notice.Partial, "the batch job was cancelled; queue_limit is %v", n.Recipe.Launch.QueueLimit)
			return p.Absent, nil
		case result.Code != 0 && !result.Ended:
			n.Log.Say(notice.Partial, "the batch job: %s", result.Gist())
		}
		if err != nil {
			n.Log.Say(notice.Partial, "%v", err)
		}
		if !hasLostNodes {
			return p.Absent, nil
		}
		lost := maps.Clone(after.Absent)
		maps.DeleteFunc(lost, func(host, _ string) bool { return p.Absent[host] != "" })
		n.Log.Say(notice.Partial, "lost during the night: %s", topology.DescribeByReason(lost))
		p = after
		if !p.IsBatchJob || n.isFinishedOn(p.Hosts) {
			break
		}
	}
	return p.Absent, nil
}

func (n Night) sbatchFlags(hosts []string) []string {
	// Without these, a node that fails ends the job, and Slurm queues it again, still asking for that node.
	flags := []string{"--no-kill", "--no-requeue"}
	if hosts != nil {
		flags = append(flags, "--nodelist="+topology.Compress(hosts), "--nodes="+strconv.Itoa(len(hosts)))
	}
	if ranks := n.Recipe.Launch.RanksPerNode; ranks > 0 {
		flags = append(flags, "--ntasks-per-node="+strconv.Itoa(ranks))
	}
	return flags
}

// watchQueue returns a function that reports whether a job still waits, for a node that has since become unusable.
func (n Night) watchQueue(ctx context.Context, job *slurm.Job, hosts []string) func() bool {
	askEvery := min(n.Recipe.Launch.StallLimit, 2*time.Minute)
	isTimeToAsk := launch.After(askEvery)
	return func() bool {
		if hosts == nil || !isTimeToAsk() {
			return false
		}
		isTimeToAsk = launch.After(askEvery)
		if job.HasStarted() {
			return false
		}
		nodes, _ := Slurm(n.Recipe).Nodes(ctx) // without an answer, the job waits on
		return len(nodes.Unusable(hosts)) > 0
	}
}
