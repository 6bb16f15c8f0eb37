package main

import (
	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report INPUT... -o report.html [--history DIR]",
		Short: "Write a night's verdict, heat map and models as one page that works offline",
		Example: `  pongfit report run -o report.html
  pongfit report data/latest --history data -o report.html`,
	}
	out := addOutputFlag(cmd, true, "the `FILE` to write")
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error { return job.Report(*out) })
	addCheckOptions(cmd.Flags(), job)
	return cmd
}
