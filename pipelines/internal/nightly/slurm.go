package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/pipelines/internal/measure"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/slurm"
	"github.com/pongfit/pongfit/table"
)

// A task is "collect", or for a job array "FIRST:NIGHT,NIGHT,…", where FIRST is the shard of its task 0, counted
// through all those nights.
const collectTask = "collect"

// mostTasks is the most that an array may have under Slurm's default MaxArraySize.
const mostTasks = 1000

// newJob prepares a batch job that runs this recipe with some flags.
func (n *runner) newJob(sbatchFlags []string, runFlags ...string) *slurm.Job {
	recipePath := filepath.Join(n.recipe.Dir, filepath.Base(n.recipe.Path))
	task := slices.Concat([]string{n.Executable, "run", recipePath, "--results", n.Results}, runFlags)
	return measure.Slurm(n.recipe).NewJob(filepath.Join(n.Results, ".jobs"), sbatchFlags, task...)
}

// submitShards has job arrays make the shards of the nights that need cleaning or fitting. What a task leaves undone
// is done here afterwards.
func (n *runner) submitShards(ctx context.Context, nights []string) error {
	nights = slices.DeleteFunc(slices.Clone(nights), func(night string) bool {
		p, err := n.plan(night)
		return err != nil || !p.needsShards()
	})
	for _, night := range nights {
		p, err := n.plan(night)
		if err == nil && !n.DryRun {
			err = p.writeShares()
		}
		if err != nil { // its tasks fail, and what is wrong is said when the night is processed here
			n.Log.Say(notice.Info, "%s cannot be shared out: %v", night, err)
		}
	}
	shards := len(nights) * n.Array
	for first := 0; first < shards; first += mostTasks {
		tasks := min(shards-first, mostTasks)
		own := nights[first/n.Array : (first+tasks-1)/n.Array+1]
		job := n.newJob([]string{fmt.Sprintf("--array=0-%d", tasks-1), "--nodes=1", "--ntasks=1"},
			"--array", strconv.Itoa(n.Array), "--task", fmt.Sprint(first%n.Array, ":", strings.Join(own, ",")))
		if !n.steps.announce("%s, to run: %s", job.Sbatch(), job.Task) {
			continue
		}
		result, err := job.Run(ctx, launch.After(n.recipe.Launch.QueueLimit))
		switch {
		case err != nil:
			return err
		case result.Ended:
			n.Log.Say(notice.Partial, "the job array was cancelled; queue_limit is %v", n.recipe.Launch.QueueLimit)
		case result.Code != 0:
			n.Log.Say(notice.Partial, "the job array: %s", result.Gist())
		}
	}
	return nil
}

// runSlurmTask does the task that a batch job was submitted for. Whoever submitted it holds the lock.
func (n *runner) runSlurmTask(ctx context.Context) error {
	if n.Task == collectTask {
		return n.measure(ctx)
	}
	night, shard, isValid := shardOf(n.Task, os.Getenv("SLURM_ARRAY_TASK_ID"), n.Array)
	if !isValid {
		return recipe.Bad(errors.New("--task is for the jobs that run submits; use --array"))
	}
	p, err := n.plan(night)
	if err != nil {
		return err
	}
	return p.makeShard(shard)
}

// shardOf returns the work of one of an array's tasks.
func shardOf(task, taskID string, shardsEach int) (night string, shard int, isValid bool) {
	firstText, list, _ := strings.Cut(task, ":")
	nights := strings.Split(list, ",")
	first, firstErr := strconv.Atoi(firstText)
	id, idErr := strconv.Atoi(taskID)
	index := first + id
	if firstErr != nil || idErr != nil || index < 0 || index >= len(nights)*shardsEach {
		return "", 0, false
	}
	night = nights[index/shardsEach]
	return night, index % shardsEach, table.IsNight(night)
}
