package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) synthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "synth -o RUN",
		Short: "Invent a cluster's ping-pongs, with the truth in run.json",
		Example: `  pongfit synth -o run
  pongfit synth --nodes 64 --groups 16 --nights 7 --fault node:n042:2:bandwidth@5 -o week
  pongfit synth --switches 20,14,8,5,1 --collisions 0.05 --fault node:n007:3:256-16KiB -o untidy`,
		Args: cobra.NoArgs,
	}
	o := synth.Defaults()
	o.Sizes = nil // or the help would list them all
	f := cmd.Flags()
	f.SortFlags = false
	out := addOutputFlag(cmd, true, "the `RUN` folder to create")
	addSynthFlags(f, &o)
	flags.AddGroup(f, "Untidiness of a healthy cluster", func(f *pflag.FlagSet) { addUntidinessFlags(f, &o) })
	cmd.RunE = func(*cobra.Command, []string) error {
		if o.Switches != nil && !f.Changed("nodes") {
			o.Nodes = 0
			for _, count := range o.Switches {
				o.Nodes += count
			}
		}
		if o.Sizes == nil {
			o.Sizes = synth.Defaults().Sizes
		}
		cluster, err := synth.New(o)
		if err != nil {
			return usageError{err}
		}
		return pipelines.Synth(cluster, *out, a.console.log())
	}
	return cmd
}

func addSynthFlags(f *pflag.FlagSet, o *synth.Options) {
	f.IntVar(&o.Nodes, "nodes", o.Nodes, "`N` nodes")
	f.IntSliceVar(&o.Groups, "groups", nil,
		"a hierarchy: `COUNTS` of nodes on a switch, of switches under the next, and so on, such as 16,4")
	f.Float64Var(&o.Step, "step", o.Step,
		"each level adds this `FRACTION` of the lowest's latency, and a quarter of it of its time per byte")
	f.BoolVar(&o.Shuffle, "shuffle", false, "give the nodes their places at random, so that names say nothing")
	flags.Sizes(f, &o.Sizes, "message sizes (default 0:4MiB)")
	f.IntVar(&o.Reps, "reps", o.Reps, "`N` repetitions a size")
	f.Float64Var(&o.Noise, "noise", o.Noise, "spread of single samples, as a `FRACTION`")
	f.Float64Var(&o.Spikes, "spikes", o.Spikes, "`FRACTION` of samples that take 2 to 50 times as long")
	f.Float64Var(&o.Spread, "spread", o.Spread, "spread of true times between like pairs, as a `FRACTION`")
	f.IntVar(&o.Nights, "nights", o.Nights, "`N` nights in a row, ending with --night, each in RUN/NIGHT/synth")
	f.Float64Var(&o.Drift, "drift", o.Drift, "spread of true times between nights, as a `FRACTION`")
	f.BoolVar(&o.BothWays, "both-ways", false, "measure each direction of a pair apart")
	addFault := func(text string) error {
		fault, err := synth.ParseFault(text)
		o.Faults = append(o.Faults, fault)
		return err
	}
	f.Func("fault", "plant a `FAULT`, such as node:n002:1.5, node:n002:3:256-16KiB, node:n002:send, node:n002:30%, "+
		"link:n001,n005:2:bandwidth, uplink:n001@3, cluster:1.15 or missing:n004; may be repeated", addFault)
	f.Uint64Var(&o.Seed, "seed", 0, "seed `N`")
	f.StringVar(&o.Cluster, "cluster", o.Cluster, "the cluster's `NAME`")
	f.StringVar(&o.Night, "night", "", "the `DATE` to file the run under, YYYY-MM-DD")
	options.Labels(f, &o.Labels, "label the run, as `KEY=VALUE`, such as rail=1; may be repeated")
}

func addUntidinessFlags(f *pflag.FlagSet, o *synth.Options) {
	f.IntSliceVar(&o.Switches, "switches", nil, "a ragged tree: the `COUNTS` of nodes on each switch, such as 20,14,5,1")
	f.Float64Var(&o.NodeSpread, "node-spread", 0, "spread of true times between nodes, as a `FRACTION`")
	f.Float64Var(&o.Older, "older", 0, "`FRACTION` of the nodes that are of a generation 1.5 times as slow")
	f.Float64Var(&o.Collisions, "collisions", 0, "`FRACTION` of the pairs, others each night, about twice as slow")
	f.BoolVar(&o.BusyRound, "busy-round", false, "make the pairs of one round, another each night, twice as slow")
	flags.Count(f, &o.Partners, "partners", "measure each node with only about `K` others, drawn anew each night")
	setEarlierSizes := func(text string) (err error) {
		o.EarlierSizes, _, err = units.ParseSizes(text)
		return err
	}
	f.Func("earlier-sizes", "the `LIST` of sizes on all nights but the last", setEarlierSizes)
}
