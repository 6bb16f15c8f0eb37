package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/store"
)

// Job is a batch job that runs one command, and that its submitter waits for.
type Job struct {
	Task   string // the command, for a shell
	client Client
	name   string
	logs   string // a folder that the job's nodes see, with a file for each task that has started
	sbatch launch.Command
}

// NewJob prepares a job with more flags for sbatch. Its logs go into a folder below logRoot while it runs.
func (c Client) NewJob(logRoot string, flags []string, task ...string) *Job {
	name := "pongfit-" + strings.ToLower(rand.Text()[:8])
	j := &Job{Task: launch.Quote(task...), client: c, name: name, logs: filepath.Join(logRoot, name)}
	ownFlags := []string{"--wait", "--quiet", "--job-name=" + name, "--output=/dev/null"}
	j.sbatch = launch.Command{
		Args: slices.Concat(c.Sbatch, ownFlags, flags), Dir: c.Dir, Env: c.Env, Unset: jobVariables(),
		// The script names its own log, since sbatch would read a % in the path as a pattern.
		Input: fmt.Sprintf("#!/bin/sh\nexec %s >%s/\"${SLURM_ARRAY_TASK_ID:-0}\" 2>&1\n", j.Task, launch.Quote(j.logs)),
	}
	return j
}

// Sbatch returns the command that submits the job, for a shell.
func (j *Job) Sbatch() string { return launch.Quote(j.sbatch.Args...) }

// HasStarted reports whether the job has left the queue.
func (j *Job) HasStarted() bool {
	entries, _ := os.ReadDir(j.logs) // a folder that cannot be read shows no start
	return len(entries) > 0
}

// Run submits the job, waits for it, and returns what it printed. It asks giveUp a few times a second whether to
// cancel the job, and then the result is marked as ended.
func (j *Job) Run(ctx context.Context, giveUp func() bool) (launch.Result, error) {
	if err := store.MakeFolder(j.logs); err != nil {
		return launch.Result{}, err
	}
	defer os.Remove(filepath.Dir(j.logs))
	defer os.RemoveAll(j.logs)
	j.sbatch.Overdue = giveUp
	result, err := launch.Run(ctx, j.sbatch)
	if result.Ended {
		result.Output = ""
		err = j.cancel(context.WithoutCancel(ctx))
	}
	result.Output += j.readLogs()
	return result, err
}

func (j *Job) cancel(ctx context.Context) error {
	_, err := launch.Run(ctx, launch.Command{
		Args: []string{j.client.Program("scancel"), "--name=" + j.name}, Dir: j.client.Dir, Env: j.client.Env,
		Overdue: launch.After(30 * time.Second),
	})
	return err
}

func (j *Job) readLogs() string {
	var all strings.Builder
	entries, _ := os.ReadDir(j.logs) // a job that never started has none
	for _, entry := range entries {
		data, _ := store.ReadSmall(filepath.Join(j.logs, entry.Name())) // they only add to a message
		all.Write(data)
	}
	return all.String()
}
