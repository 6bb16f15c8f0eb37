package pipelines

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
	"github.com/pongfit/pongfit/table"
)

// A task is "collect", or the nights of a job array with commas between.
const collectTask = "collect"

// submit runs this recipe as a task of a batch job, waits for it, and returns what it printed.
func (n *running) submit(flags []string, args ...string) (launch.Result, error) {
	name := "pongfit-" + strings.ToLower(rand.Text()[:8])
	logs := filepath.Join(n.Results, ".jobs", name)
	command := append([]string{n.Executable, "run", filepath.Join(n.dir, filepath.Base(n.path)), "--results", n.Results}, args...)
	// The script names its own log, since sbatch would read a % in the path as a pattern.
	c := n.command(slices.Concat(n.Launch.Sbatch, []string{"--wait", "--quiet", "--job-name=" + name, "--output=/dev/null"}, flags)...)
	c.Input = fmt.Sprintf("#!/bin/sh\nexec %s >%s/\"${SLURM_ARRAY_TASK_ID:-0}\" 2>&1\n", launch.Quote(command...), launch.Quote(logs))
	if !n.tell("%s, to run: %s", launch.Quote(c.Args...), launch.Quote(command...)) {
		return launch.Result{}, nil
	}
	if err := store.MakeFolder(logs); err != nil {
		return launch.Result{}, err
	}
	defer os.Remove(filepath.Dir(logs))
	defer os.RemoveAll(logs)
	c.Overdue = launch.After(n.Launch.QueueLimit.Duration)
	result, err := launch.Run(n.ctx, c)
	if result.Ended {
		folder, _ := filepath.Split(n.Launch.Sbatch[0])
		cancel := n.command(folder+"scancel", "--name="+name)
		cancel.Overdue = launch.After(30 * time.Second)
		_, err = launch.Run(context.WithoutCancel(n.ctx), cancel)
		result.Output = fmt.Sprintf("pongfit: it was cancelled; queue_limit is %v\n", n.Launch.QueueLimit)
	}
	entries, _ := os.ReadDir(logs) // a job that never started has none
	for _, e := range entries {
		data, _ := store.ReadSmall(filepath.Join(logs, e.Name()))
		result.Output += string(data)
	}
	return result, err
}

func (n *running) submitCollectors() error {
	var flags []string
	if hosts, _ := hostList(n.Launch.Hosts); hosts != nil { // it has been checked
		flags = append(flags, "--nodelist="+topology.Compress(hosts), "--nodes="+strconv.Itoa(len(hosts)))
	}
	if n.Launch.RanksPerNode > 0 {
		flags = append(flags, "--ntasks-per-node="+strconv.Itoa(n.Launch.RanksPerNode))
	}
	result, err := n.submit(flags, "--night", n.Night, "--task", collectTask)
	if err == nil && result.Code != 0 {
		n.Log.say(Partial, "the batch job: %s", result.Gist())
	}
	return err
}

// farmOut has a job array make the shards of the nights that need cleaning or fitting. What a task leaves undone is done here afterwards.
func (n *running) farmOut(nights []string) error {
	nights = slices.DeleteFunc(slices.Clone(nights), func(name string) bool {
		p, err := n.plan(name)
		if err != nil || p.isDropped() {
			return true
		}
		j, summaries, _ := p.samples()
		return len(j.Inputs) == 0 || p.shardFiles(store.Summaries) != nil ||
			p.stamps.holds(p.results, "clean", summaries) && p.stamps.holds(p.results, "fit", hashOf(p.fitFrom(), p.prints(store.Summaries)))
	})
	const mostTasks = 1000 // Slurm's default MaxArraySize
	for some := range slices.Chunk(nights, max(mostTasks/n.Array, 1)) {
		flags := []string{fmt.Sprintf("--array=0-%d", len(some)*n.Array-1), "--nodes=1", "--ntasks=1"}
		result, err := n.submit(flags, "--array", strconv.Itoa(n.Array), "--task", strings.Join(some, ","))
		if err != nil {
			return err
		} else if result.Code != 0 {
			n.Log.say(Partial, "the job array: %s", result.Gist())
		}
	}
	return nil
}

// serve does the task that a batch job was submitted for. Whoever submitted it holds the lock.
func (n *running) serve() error {
	if n.Task == collectTask {
		return n.measure()
	}
	nights := strings.Split(n.Task, ",")
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || n.Array < 1 || index < 0 || index >= len(nights)*n.Array || !table.IsNight(nights[index/n.Array]) {
		return recipeError{errors.New("--task is for the jobs that run submits; use --array")}
	}
	p, err := n.plan(nights[index/n.Array])
	if err != nil {
		return err
	}
	return p.makeShard(index % n.Array)
}
