package main

import (
	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) synthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "synth -o RUN",
		Short: "Invent a cluster's ping-pongs, with the truth in run.json",
		Example: `  pongfit synth -o run
  pongfit synth --nodes 64 --groups 16 --nights 7 --fault node:n042:2:bandwidth@5 -o week`,
		Args: cobra.NoArgs,
	}
	o := synth.Defaults()
	f := cmd.Flags()
	f.SortFlags = false
	out := addOutputFlag(cmd, true, "the `RUN` folder to create")
	f.IntVar(&o.Nodes, "nodes", o.Nodes, "`N` nodes")
	f.IntSliceVar(&o.Groups, "groups", nil, "a hierarchy: `COUNTS` of nodes on a switch, of switches under the next, and so on, such as 16,4")
	f.Float64Var(&o.Step, "step", o.Step, "each level adds this `FRACTION` of the lowest's latency, and a quarter of it of its time per byte")
	f.BoolVar(&o.Shuffle, "shuffle", false, "give the nodes their places at random, so that names say nothing")
	sizesFlag(f, &o.Sizes, "message sizes (default 0:4MiB)")
	f.IntVar(&o.Reps, "reps", o.Reps, "`N` repetitions a size")
	f.Float64Var(&o.Noise, "noise", o.Noise, "spread of single samples, as a `FRACTION`")
	f.Float64Var(&o.Spikes, "spikes", o.Spikes, "`FRACTION` of samples that take 2 to 50 times as long")
	f.Float64Var(&o.Spread, "spread", o.Spread, "spread of true times between like pairs, as a `FRACTION`")
	f.IntVar(&o.Nights, "nights", o.Nights, "`N` nights in a row, ending with --night, each in RUN/NIGHT/synth")
	f.Float64Var(&o.Drift, "drift", o.Drift, "spread of true times between nights, as a `FRACTION`")
	f.Func("fault", "plant a `FAULT`, such as node:n002:1.5, link:n001,n005:2:bandwidth, uplink:n001@3, cluster:1.15 or missing:n004; may be repeated", func(s string) error {
		fault, err := synth.ParseFault(s)
		o.Faults = append(o.Faults, fault)
		return err
	})
	f.Uint64Var(&o.Seed, "seed", 0, "seed `N`")
	f.StringVar(&o.Cluster, "cluster", o.Cluster, "the cluster's `NAME`")
	f.StringVar(&o.Night, "night", "", "the `DATE` to file the run under, YYYY-MM-DD")
	cmd.RunE = func(*cobra.Command, []string) error {
		cluster, err := synth.New(o)
		if err != nil {
			return usageError{err}
		}
		return pipelines.Synth(cluster, *out, a.console.log())
	}
	return cmd
}
