package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/transform"
)

// stage is how far a verb may have to carry its inputs, and so which flags it takes.
type stage int

const (
	importing stage = iota
	cleaning
	fitting
)

// withJob makes cmd a verb on inputs: it adds the flags of the stages up to last, and calls do with the job they describe.
func (a *app) withJob(cmd *cobra.Command, last stage, do func(*pipelines.Job) error) *pipelines.Job {
	job := &pipelines.Job{}
	addImportFlags(cmd.Flags(), &job.Ingest)
	cmd.Flags().BoolVar(&job.KeepGoing, "keep-going", false, "carry on past an input that cannot be read (exit 3)")
	if last >= cleaning {
		cmd.Flags().Func("rule", "outlier `RULE`: mad:K, tukey:K or none (default "+job.Rule.String()+")", func(s string) (err error) {
			job.Rule, err = transform.ParseRule(s)
			return err
		})
		cmd.Flags().Func("step", "a cleaning `STEP` before that: drop-first:N, hosts:LIST, without-hosts:LIST, sizes:LO:HI, or a rule; may be repeated", func(s string) error {
			step, err := transform.ParseStep(s)
			job.Steps = append(job.Steps, step)
			return err
		})
	}
	if last >= fitting {
		addFitFlags(cmd.Flags(), job)
	}
	cmd.Flags().SortFlags = false
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("no input; name a run folder, a Parquet file or a benchmark's output")
		}
		return job.Ingest.Check()
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		job.Inputs, job.Workers, job.Log = args, a.workers, a.console.log()
		return do(job)
	}
	return job
}

func addImportFlags(f *pflag.FlagSet, o *ingest.Options) {
	f.StringVar(&o.Format, "format", "", "`FORMAT` of other programs' output: "+strings.Join(ingest.Formats(), ", ")+" (default by content)")
	f.StringSliceVar(&o.Hosts, "hosts", nil, "the hosts `A,B` that it was measured between")
	f.Func("host-pattern", "a regular expression `RE` whose two groups find the hosts, in the lines before each table or in the file's name",
		func(s string) (err error) {
			o.HostPattern, err = regexp.Compile(s)
			return err
		})
	f.StringSliceVar(&o.Columns, "columns", nil, "a plain table's `ROLES` in order: size, time, src, dst, or - to pass a column over")
	f.StringVar(&o.SizeUnit, "size-unit", "", "`UNIT` of its sizes: B, KiB, MiB, ... (default B)")
	f.StringVar(&o.TimeUnit, "time-unit", "", "`UNIT` of its times: s, ms, us or ns")
	f.BoolVar(&o.RoundTrip, "round-trip", false, "its times are whole round trips, to be halved")
	f.StringVar(&o.Decimal, "decimal", "", "its decimal `MARK`, . or , (default by content)")
	f.StringVar(&o.Cluster, "cluster", "", "the cluster's `NAME`, for imported rows")
	f.StringVar(&o.Night, "night", "", "the `DATE` of measuring, YYYY-MM-DD, for imported rows")
}

func addFitFlags(f *pflag.FlagSet, job *pipelines.Job) {
	f.Func("model", "`MODELS` to use: "+strings.Join(models.Names(), ", ")+" (default: those that suit the data)", func(s string) error {
		for name := range strings.SplitSeq(s, ",") {
			if !slices.Contains(models.Names(), name) {
				return fmt.Errorf("there is no model %q; choose from %s", name, strings.Join(models.Names(), ", "))
			}
			if !slices.Contains(job.Models, name) {
				job.Models = append(job.Models, name)
			}
		}
		return nil
	})
	positiveFlag(f, &job.Fit.MaxError, "max-error",
		"relative error `E`: the most within a classic segment (default 0.15); for others, where a fit is called poor (default 0.05)")
	countFlag(f, &job.Fit.MinPoints, "min-points", "at least `P` sizes in a segment (default 30 for classic, 2 for piecewise)")
	levelFlag(f, &job.Fit.Confidence, "confidence `LEVEL` of PLogP's intervals (default the collector's, or 0.95)")
	addTreeFlag(f, job)
}

func addTreeFlag(f *pflag.FlagSet, job *pipelines.Job) {
	f.StringVar(&job.Topology, "topology", "", "take the hierarchy from `FILE`, Slurm's topology.conf or a topology table, instead of finding it")
}

func levelFlag(f *pflag.FlagSet, level *float64, usage string) {
	f.Func("confidence", usage, func(s string) (err error) {
		if *level, err = strconv.ParseFloat(s, 64); err != nil || !(*level > 0 && *level < 1) {
			return errors.New("it must be between 0 and 1, such as 0.95")
		}
		return nil
	})
}

// choiceFlag takes one of some words, of which the first is the default.
func choiceFlag(f *pflag.FlagSet, name, usage string, choices []string, set func(string)) {
	f.Func(name, usage+": "+strings.Join(choices, ", ")+" (default "+choices[0]+")", func(s string) error {
		if !slices.Contains(choices, s) {
			return errors.New("choose from " + strings.Join(choices, ", "))
		}
		set(s)
		return nil
	})
}

func addSelectionFlags(cmd *cobra.Command, job *pipelines.Job, classes *bool) {
	addPairFlag(cmd.Flags(), &job.Pair, "only this pair")
	cmd.Flags().BoolVar(classes, "classes", false, "only the models of the classes of pair")
	cmd.MarkFlagsMutuallyExclusive("pair", "classes")
}

func addPairFlag(f *pflag.FlagSet, pair *string, usage string) {
	f.StringVar(pair, "pair", "", usage+": hosts `A,B`, or host:rank,host:rank")
}

func addOutputFlag(cmd *cobra.Command, required bool, usage string) *string {
	out := cmd.Flags().StringP("output", "o", "", usage)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *out == "" && (required || cmd.Flags().Changed("output")) {
			return usagef("say where to write with -o")
		}
		return nil
	}
	return out
}

func countFlag(f *pflag.FlagSet, n *int, name, usage string) {
	f.Func(name, usage, func(s string) (err error) {
		if *n, err = strconv.Atoi(s); err != nil || *n < 1 {
			return errors.New("it must be a whole number from 1")
		}
		return nil
	})
}

func positiveFlag(f *pflag.FlagSet, v *float64, name, usage string) {
	scaledFlag(f, v, name, usage, "it must be a number above 0", func(string) (float64, bool) { return 0, false })
}

// secondsFlag takes seconds, or a time with its unit.
func secondsFlag(f *pflag.FlagSet, v *float64, name, usage string) {
	scaledFlag(f, v, name, usage, "it must be seconds above 0, or a time such as 24us", func(unit string) (float64, bool) {
		perSecond, ok := units.PerSecond(unit)
		return 1 / perSecond, ok
	})
}

func scaledFlag(f *pflag.FlagSet, v *float64, name, usage, complaint string, scaleOf func(unit string) (float64, bool)) {
	f.Func(name, usage, func(s string) (err error) {
		number, unit := units.Split(s)
		scale, known := scaleOf(unit)
		if *v, err = strconv.ParseFloat(number, 64); known {
			*v *= scale
		}
		if err != nil || unit != "" && !known || !(*v > 0) || math.IsInf(*v, 0) {
			return errors.New(complaint)
		}
		return nil
	})
}

// durationFlag takes a duration such as 90s or 1h30m, or bare seconds.
func durationFlag(f *pflag.FlagSet, d *time.Duration, name, usage string) {
	f.Func(name, usage, func(s string) (err error) {
		if _, err := strconv.ParseFloat(s, 64); err == nil {
			s += "s"
		}
		if *d, err = time.ParseDuration(s); err != nil || *d <= 0 {
			return errors.New("it must be a duration above 0, such as 90s or 1h30m")
		}
		return nil
	})
}

// sizesFlag takes a list of sizes, and returns where it notes whether the list had a range.
func sizesFlag(f *pflag.FlagSet, sizes *[]int64, usage string) (hasRange *bool) {
	hasRange = new(bool)
	f.Func("sizes", usage+": a `LIST` such as 0,8,1KiB, a range that doubles such as 1:4MiB, or LO:HI:STEP", func(s string) (err error) {
		*sizes, *hasRange, err = units.ParseSizes(s)
		return err
	})
	return hasRange
}

// countsFlag takes a list of counts from 1, written as sizes are.
func countsFlag[T int | int64](f *pflag.FlagSet, counts *[]T, name, usage string) {
	f.Func(name, usage, func(s string) error {
		list, _, err := units.ParseSizes(s)
		if err != nil || slices.Min(list) < 1 {
			return errors.New("it must be whole numbers from 1: a list such as 2,4,6, a range that doubles such as 2:1024, or LO:HI:STEP")
		}
		*counts = nil
		for _, n := range list {
			*counts = append(*counts, T(n))
		}
		return nil
	})
}

// group makes a verb that only chooses among sub-verbs, and refuses any other word.
func group(use, short, noun string, subs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	cmd.AddCommand(subs...)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var names []string
		for _, sub := range subs {
			names = append(names, sub.Name())
		}
		if len(args) == 0 {
			return usagef("name the %s: %s", noun, strings.Join(names, ", "))
		}
		return usagef("there is no %s %q; choose from %s", noun, args[0], strings.Join(names, ", "))
	}
	return cmd
}
