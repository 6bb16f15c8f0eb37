package main

import (
	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit INPUT... [-o models.parquet]",
		Short: "Fit a model of time by size to each pair",
		Long: `Fit a model of time by size to each pair.

  piecewise  lines between breakpoints that it finds itself; needs two sizes or more
  hockney    one line: latency + size / bandwidth
  classic    SimGrid's 2011 calibration method; needs hundreds of sizes
  plogp      L, and os, or and g by size; needs collect plogp
  loggp      L, o, g, G, O and the eager limit S, derived from plogp
  bsp        L, g, o and the flop rate r for each process count; needs collect bsp
  bisection  the effective bisection bandwidth; needs collect bisection
  uplink     each uplink's capacity and oversubscription; needs collect bisection --topology
  congestion the slowdown that each kind of load brings; needs collect congestion

From the pairs it also finds the cluster's hierarchy, and a model for each class of pair.
A pair that cannot be fitted is a row with the status "failed", and exit 3.`,
		Example: `  pongfit fit osu_latency.txt
  pongfit fit run --model piecewise,hockney -o models.parquet`,
	}
	out := addOutputFlag(cmd, false, "write the models to `FILE`, instead of printing them")
	tree := cmd.Flags().String("save-topology", "", "write the hierarchy to `FILE`, as a topology table")
	var classes bool
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		if *out != "" || *tree != "" {
			return job.WriteModels(pipelines.Fitted{Models: *out, Topology: *tree})
		}
		return a.printModels(style, job, classes)
	})
	addSelectionFlags(cmd, job, &classes)
	cmd.MarkFlagsMutuallyExclusive("classes", "output")
	cmd.MarkFlagsMutuallyExclusive("pair", "save-topology")
	return cmd
}
