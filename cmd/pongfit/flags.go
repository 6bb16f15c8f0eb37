package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/pipelines"
)

// stage is how far a verb may have to carry its inputs, and so which flags it takes.
type stage int

const (
	importing stage = iota
	cleaning
	fitting
)

// withJob makes cmd a verb on inputs. It adds the flags of the stages up to last,
// and calls do with the job that they describe.
func (a *app) withJob(cmd *cobra.Command, last stage, do func(*pipelines.Job) error) *pipelines.Job {
	job := &pipelines.Job{}
	cmd.Flags().SortFlags = false
	if last >= fitting {
		options.Fit(cmd.Flags(), &job.Models, &job.Fit)
		options.Topology(cmd.Flags(), &job.Topology)
	}
	if cmd.Name() != "import" {
		options.Where(cmd.Flags(), &job.Where)
	}
	addInputFlags := func(f *pflag.FlagSet) {
		options.Import(f, &job.Ingest)
		flags.Switch(f, &job.KeepGoing, "keep-going", "carry on past an input that cannot be read (exit 3)")
		if last >= cleaning {
			options.Clean(f, &job.Rule, &job.Steps)
		}
	}
	switch {
	case cmd.Name() == "import": // they are its own
		addInputFlags(cmd.Flags())
	case last >= cleaning:
		flags.AddGroup(cmd.Flags(), "Flags for reading and cleaning the input", addInputFlags)
	default:
		flags.AddGroup(cmd.Flags(), "Flags for reading the input", addInputFlags)
	}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("no input; name a run folder, a Parquet file or a benchmark's output")
		}
		return job.Ingest.Check()
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		job.Inputs = args
		job.Workers = a.workers
		job.Log = a.console.log()
		return do(job)
	}
	return job
}

func addCheckOptions(f *pflag.FlagSet, job *pipelines.Job) {
	flags.Text(f, &job.History, "history",
		"compare with the earlier nights in `DIR`: the data folder of run, or any folder of runs or summaries")
	options.Check(f, &job.Nights, &job.Health)
}

func addSelectionFlags(cmd *cobra.Command, job *pipelines.Job, classes *bool) {
	options.Pair(cmd.Flags(), &job.Pair, "only this pair")
	flags.Switch(cmd.Flags(), classes, "classes", "only the models of the classes of pair")
	cmd.MarkFlagsMutuallyExclusive("pair", "classes")
}

// standardOutput is the name that other programs' -o takes for it.
const standardOutput = "-"

// addOutputFlag adds -o for a table, a page or a folder, none of which can go to standard output.
func addOutputFlag(cmd *cobra.Command, required bool, usage string) *string {
	out := cmd.Flags().StringP("output", "o", "", usage)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *out == "" && (required || cmd.Flags().Changed("output")):
			return usagef("say where to write with -o")
		case *out == standardOutput && required:
			return usagef("this cannot be written to standard output; give -o a path")
		case *out == standardOutput:
			return usagef("-o takes a path; leave it out to print the result")
		}
		return nil
	}
	return out
}

// addTextOutputFlag adds -o for one file that may also go to standard output. The path is then empty.
func addTextOutputFlag(cmd *cobra.Command) *string {
	out := addOutputFlag(cmd, false, "write to `PATH` (default -, which is standard output)")
	checkPath := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *out == standardOutput {
			*out = ""
			return nil
		}
		return checkPath(cmd, args)
	}
	return out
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
