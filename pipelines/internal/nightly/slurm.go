package nightly

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/measure"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/table"
)

// A task is "collect", or the nights of a job array with commas between.
const collectTask = "collect"

// submit runs this recipe as a task of a batch job, waits for it, and returns what it printed.
func (n *runner) submit(ctx context.Context, sbatchFlags []string, runFlags ...string) (launch.Result, error) {
	job := "pongfit-" + strings.ToLower(rand.Text()[:8])
	logs := filepath.Join(n.Results, ".jobs", job)
	recipePath := filepath.Join(n.recipe.Dir, filepath.Base(n.recipe.Path))
	task := launch.Quote(slices.Concat([]string{n.Executable, "run", recipePath, "--results", n.Results}, runFlags)...)
	ownFlags := []string{"--wait", "--quiet", "--job-name=" + job, "--output=/dev/null"}
	sbatch := measure.Command(n.recipe, slices.Concat(n.recipe.Launch.Sbatch, ownFlags, sbatchFlags)...)
	// The script names its own log, since sbatch would read a % in the path as a pattern.
	sbatch.Input = fmt.Sprintf("#!/bin/sh\nexec %s >%s/\"${SLURM_ARRAY_TASK_ID:-0}\" 2>&1\n", task, launch.Quote(logs))
	if !n.steps.announce("%s, to run: %s", launch.Quote(sbatch.Args...), task) {
		return launch.Result{}, nil
	}
	if err := store.MakeFolder(logs); err != nil {
		return launch.Result{}, err
	}
	defer os.Remove(filepath.Dir(logs))
	defer os.RemoveAll(logs)
	sbatch.Overdue = launch.After(n.recipe.Launch.QueueLimit)
	result, err := launch.Run(ctx, sbatch)
	if result.Ended {
		err = n.cancel(context.WithoutCancel(ctx), job)
		result.Output = fmt.Sprintf("pongfit: it was cancelled; queue_limit is %v\n", n.recipe.Launch.QueueLimit)
	}
	result.Output += readLogs(logs)
	return result, err
}

// cancel uses the scancel that lies beside the recipe's sbatch.
func (n *runner) cancel(ctx context.Context, job string) error {
	folder, _ := filepath.Split(n.recipe.Launch.Sbatch[0])
	scancel := measure.Command(n.recipe, folder+"scancel", "--name="+job)
	scancel.Overdue = launch.After(30 * time.Second)
	_, err := launch.Run(ctx, scancel)
	return err
}

func readLogs(folder string) string {
	var all strings.Builder
	entries, _ := os.ReadDir(folder) // a job that never started has none
	for _, entry := range entries {
		data, _ := store.ReadSmall(filepath.Join(folder, entry.Name())) // they only add to a message
		all.Write(data)
	}
	return all.String()
}

func (n *runner) submitCollectors(ctx context.Context) error {
	var flags []string
	if hosts := n.recipe.Launch.Hosts; hosts != nil {
		flags = append(flags, "--nodelist="+topology.Compress(hosts), "--nodes="+strconv.Itoa(len(hosts)))
	}
	if ranks := n.recipe.Launch.RanksPerNode; ranks > 0 {
		flags = append(flags, "--ntasks-per-node="+strconv.Itoa(ranks))
	}
	result, err := n.submit(ctx, flags, "--night", n.Night, "--task", collectTask)
	if err == nil && result.Code != 0 {
		n.Log.Say(notice.Partial, "the batch job: %s", result.Gist())
	}
	return err
}

// submitShards has a job array make the shards of the nights that need cleaning or fitting. What a task leaves undone
// is done here afterwards.
func (n *runner) submitShards(ctx context.Context, nights []string) error {
	const mostTasks = 1000 // Slurm's default MaxArraySize
	nights = slices.DeleteFunc(slices.Clone(nights), func(night string) bool {
		p, err := n.plan(night)
		return err != nil || !p.needsShards()
	})
	for some := range slices.Chunk(nights, max(mostTasks/n.Array, 1)) {
		flags := []string{fmt.Sprintf("--array=0-%d", len(some)*n.Array-1), "--nodes=1", "--ntasks=1"}
		result, err := n.submit(ctx, flags, "--array", strconv.Itoa(n.Array), "--task", strings.Join(some, ","))
		if err != nil {
			return err
		}
		if result.Code != 0 {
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
	nights := strings.Split(n.Task, ",")
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	isInArray := err == nil && index >= 0 && index < len(nights)*n.Array
	if !isInArray || !table.IsNight(nights[index/n.Array]) {
		return recipe.Bad(errors.New("--task is for the jobs that run submits; use --array"))
	}
	p, err := n.plan(nights[index/n.Array])
	if err != nil {
		return err
	}
	return p.makeShard(index % n.Array)
}
