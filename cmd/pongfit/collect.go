package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/topology"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) collectCommand() *cobra.Command {
	var verbs []*cobra.Command
	for _, c := range collect.Commands() {
		verbs = append(verbs, a.collectorCommand(c))
	}
	return group("collect COLLECTOR", "Measure the network, under mpirun or srun", "collector", verbs...)
}

// collectorCommand makes the verb of one collector: its own flags, and then those that all have.
func (a *app) collectorCommand(c collect.Command) *cobra.Command {
	cmd := &cobra.Command{Use: c.Name + " -o RUN", Short: c.Short, Long: c.Long, Example: c.Example, Args: cobra.NoArgs}
	var o collect.Options
	f := cmd.Flags()
	f.SortFlags = false
	out := addOutputFlag(cmd, true, "the `RUN` folder to create")
	finish := c.AddFlags(f, &o, store.ReadSmall)
	options.Labels(f, &o.Labels, "say what this run is with a `KEY=VALUE`, such as rail=1; may be repeated")
	flags.Text(f, &o.Rail, "rail", "use only this network `DEVICE`, such as mlx5_1 or eth1, and label the run with it")
	isBareTime := flags.Duration(f, &o.TimeLimit, "time-limit",
		"stop after `D`, such as 20m, keeping what was measured (exit 3)")
	isBareStall := flags.Duration(f, &o.StallLimit, "stall-limit",
		"end the run, naming the pair, if a rank gives no sign of life for `D` (default 10m; exit 3)")
	resume := f.Bool("resume", false, "if the run is there already, measure only what it lacks")
	f.Uint64Var(&o.Seed, "seed", 0, "seed `N` of the order in which cases are measured")
	flags.Text(f, &o.Cluster, "cluster", "the cluster's `NAME` (default Slurm's)")
	flags.Text(f, &o.Night, "night", "the `DATE` to file the run under, YYYY-MM-DD (default today)")
	o.Library = os.Getenv("PONGFIT_MPI_LIBRARY")
	flags.Text(f, &o.Library, "mpi-library",
		"the MPI library `FILE` to load (default $PONGFIT_MPI_LIBRARY, else the launcher's)")
	expectHosts := func(list string) (err error) {
		o.ExpectHosts, err = topology.Expand(list)
		return err
	}
	flags.Func(f, flags.TypeText, "expect-hosts",
		"measure nothing unless the launch has just the hosts of this `LIST`, such as n[01-16]", expectHosts, nil)
	flags.Count(f, &o.ExpectPPN, "expect-ppn", "measure nothing unless each host has `N` ranks")
	cmd.RunE = func(*cobra.Command, []string) error {
		finish()
		if *isBareTime {
			a.warnOfSeconds("time-limit", o.TimeLimit)
		}
		if *isBareStall {
			a.warnOfSeconds("stall-limit", o.StallLimit)
		}
		// Never stopped: a second signal, from the launcher, must not cut the last write short.
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		log := a.console.log()
		if os.Getenv("TERM") != "" { // a launcher hides the terminal from its ranks; cron sets no TERM
			log.Forecast = func(forecast string) { a.console.say("%s", forecast) }
		}
		return pipelines.Collect(ctx, c.Name, o, *out, *resume, log)
	}
	return cmd
}

// warnOfSeconds tells of a limit without a unit, which Slurm would read as minutes. It speaks at once, while the
// launch can still be stopped, and on one rank only.
func (a *app) warnOfSeconds(flag string, limit time.Duration) {
	if mpi.Launched().Rank == 0 {
		a.console.say("warning: --%s %[2]g is in seconds, not in minutes as Slurm's are; write %[2]gs or %[2]gm",
			flag, limit.Seconds())
	}
}
