package measure

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/slurm"
)

// Placement says where a recipe's collectors run.
type Placement struct {
	Hosts      []string          // nil if the launcher, or Slurm, chooses
	Absent     map[string]string // the recipe's other hosts, each with the reason
	IsBatchJob bool              // they are submitted to Slurm, and not started from this process
	isInJob    bool              // this process holds the hosts
}

// Slurm returns the client of a recipe's sbatch.
func Slurm(r *recipe.Recipe) slurm.Client {
	return slurm.Client{Sbatch: r.Launch.Sbatch, Dir: r.Dir, Env: r.Launch.Env}
}

// Place decides where the collectors run now. With isOwnJob, this process is the batch job that was submitted for them.
func Place(ctx context.Context, r *recipe.Recipe, isOwnJob bool, log notice.Log) (Placement, error) {
	allocation, err := recipe.HostList(slurm.Allocation())
	if err != nil {
		return Placement{}, fmt.Errorf("the allocation: %w", err)
	}
	if isOwnJob {
		return Placement{Hosts: allocation, isInJob: true}, nil
	}
	var nodes slurm.Nodes
	usesSlurm := r.Launch.With == recipe.WithSbatch || len(Without(r.Launch.Hosts, allocation)) > 0 && allocation != nil
	if usesSlurm && r.Launch.Hosts != nil {
		nodes, err = Slurm(r).Nodes(ctx)
	}
	if err != nil {
		log.Say(notice.Warning, "cannot tell which nodes are drained, so all are asked for: %v", err)
	}
	return place(r.Launch.With, r.Launch.Hosts, allocation, nodes.Unusable(r.Launch.Hosts))
}

// place chooses between the allocation that this process is in, if any, and a batch job. A job that waited for a node
// that is drained, or that its own submitter holds, would never start, so it asks for neither.
func place(with string, wanted, allocation []string, unusable map[string]string) (Placement, error) {
	maySubmit := with == recipe.WithSbatch || with == recipe.WithAuto && allocation != nil
	switch {
	case allocation == nil && !maySubmit:
		return Placement{Hosts: wanted}, nil
	case wanted == nil && with == recipe.WithSbatch && len(allocation) < 2:
		return Placement{IsBatchJob: true}, nil
	case wanted == nil:
		return Placement{Hosts: allocation, isInJob: true}, nil
	}
	held := Without(allocation, Without(allocation, wanted))
	others := Without(Without(wanted, held), slices.Collect(maps.Keys(unusable)))
	needed := min(len(wanted), 2) // to make a pair
	staysHere := len(held) >= needed && (with != recipe.WithSbatch || len(held) >= len(others))
	switch {
	case staysHere:
		absent := reasonsFor(Without(wanted, held), unusable, "it was not in the job's allocation")
		return Placement{Hosts: held, Absent: absent, isInJob: true}, nil
	case with == recipe.WithMpirun:
		return Placement{Hosts: wanted}, nil
	case !maySubmit:
		return Placement{}, fmt.Errorf("the recipe is for %s, and this job has %s; "+
			`ask for those nodes, or set launch.with = "sbatch"`, topology.Compress(wanted), topology.Compress(allocation))
	}
	absent := reasonsFor(Without(wanted, others), unusable, "the job that started this run was on it")
	if len(others) < needed {
		return Placement{}, fmt.Errorf("too few of the nodes can be measured: %s", topology.DescribeByReason(absent))
	}
	return Placement{Hosts: others, Absent: absent, IsBatchJob: true}, nil
}

func reasonsFor(hosts []string, known map[string]string, otherwise string) map[string]string {
	reasons := map[string]string{}
	for _, host := range hosts {
		reasons[host] = otherwise
		if why, isKnown := known[host]; isKnown {
			reasons[host] = why
		}
	}
	return reasons
}
