package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) emitCommand() *cobra.Command {
	var subs []*cobra.Command
	for _, format := range emit.Formats() {
		subs = append(subs, a.emitFormatCommand(format))
	}
	return group("emit OUTPUT", "Write models out for compilers, plotters and simulators", "output", subs...)
}

func (a *app) emitFormatCommand(format emit.Format) *cobra.Command {
	cmd := &cobra.Command{Use: format.Name + " INPUT... -o PATH", Short: "Write " + format.About}
	var o emit.Options
	where := "write to `PATH`, instead of standard output"
	if format.Folder {
		where = "the folder `PATH` to write into"
	}
	out := addOutputFlag(cmd, format.Folder, where)
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.BoolVar(&o.PerPair, "per-pair", false, "hold every pair's own model, also beyond 32 nodes, where classes otherwise stand in")
	f.BoolVar(&o.Distribution, "distribution", false, "draw densities and tails (the default for histograms, and for runs of oneway and collective)")
	f.BoolVar(&o.Distribution, "sampler", false, "add a function that draws from the measured distribution")
	addSeriesFlags(f, &o.Op, &o.Sizes)
	f.BoolVar(&o.Binary, "binary", false, "a binary archive, for 64-bit little-endian machines")
	countFlag(f, &o.Digits, "digits", "`N` decimals (default 7, as CPM prints)")
	addPairFlag(f, &o.Pair, "the pair to single out (default a typical one)")
	countFlag(f, &o.Links, "links", "SimGrid's factors refer to a route of `N` links (default 1)")
	secondsFlag(f, &o.LinkLatency, "link-latency", "each with this latency in `SECONDS` (default: the pair's own, shared out)")
	scaledFlag(f, &o.LinkBandwidth, "link-bandwidth", "and this bandwidth in `BYTES` a second (default the pair's own)",
		"it must be bytes a second above 0, such as 1.25e8 or 125MB", units.BytesIn)
	for _, name := range format.Takes {
		cmd.Flags().AddFlag(f.Lookup(name))
	}
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		if err := o.Check(); err != nil {
			return usageError{err}
		}
		if len(job.Models) > 1 {
			return usagef("emit takes one --model, not %s", strings.Join(job.Models, ","))
		}
		o.Model = strings.Join(job.Models, "")
		return job.Emit(format, o, *out, a.stdout)
	})
	if format.Name == "prometheus" {
		addCheckFlags(cmd.Flags(), job)
	}
	return cmd
}
