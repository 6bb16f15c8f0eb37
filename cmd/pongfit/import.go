package main

import (
	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE... -o RUN",
		Short: "Read other programs' measurements into a run folder",
		Long: `Read other programs' measurements into a run folder, which keeps the originals.

A FILE may be gzip or zstd, a folder, or - for standard input.
A run of imports can be added to. Importing the same thing again adds nothing.`,
		Example: `  pongfit import osu_latency.txt --hosts n1,n2 -o run
  pongfit import times.dat --columns size,time --time-unit us -o run`,
	}
	out := addOutputFlag(cmd, true, "the `RUN` folder to create or add to")
	a.withJob(cmd, importing, func(job *pipelines.Job) error { return job.Import(*out) })
	return cmd
}
