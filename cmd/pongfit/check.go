package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func addCheckFlags(f *pflag.FlagSet, job *pipelines.Job) {
	f.StringVar(&job.History, "history", "", "compare with the earlier nights in `DIR`: the data folder of run, or any folder of runs or summaries")
	countFlag(f, &job.Nights, "nights", "compare with at most `N` earlier nights (default 14)")
	positiveFlag(f, &job.Health.MinSlowdown, "min-slowdown", "the `FRACTION` by which a node or group must be slower (default 0.1)")
	positiveFlag(f, &job.Health.MinTail, "min-tail", "the `FRACTION` by which its tail must be longer (default 0.5)")
	f.Func("expect", "`HOSTS` that must have been measured, such as n[001-064]", func(s string) (err error) {
		job.Health.Expect, err = topology.Expand(s)
		return err
	})
}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check INPUT... [--history DIR] [-o findings.parquet]",
		Short: "Name the nodes, links and switches that are slow or missing",
		Long: `Name the nodes, links and switches that are slow or missing, by the fewest causes.
The last night among the inputs is judged: each pair against its own class of pair, and
against the earlier nights. With findings the exit code is 4.`,
		Example: `  pongfit check run --history data
  pongfit check run --drain`,
	}
	out := addOutputFlag(cmd, false, "write the findings to `FILE`, and tell them on standard error")
	drain := cmd.Flags().Bool("drain", false, "print only the nodes at fault, as a host list for Slurm")
	style := addStyleFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("drain", "csv", "json")
	job := a.withJob(cmd, cleaning, func(job *pipelines.Job) error {
		verdicts, err := job.Check(*out)
		var findings []table.Finding
		for _, v := range verdicts {
			findings, a.degraded = append(findings, v.Findings...), a.degraded || len(v.Findings) > 0
			switch {
			case *drain && v.Drain() != "":
				fmt.Fprintln(a.stdout, text.Printable(v.Drain()))
			case *out != "" && len(v.Findings) > 0:
				tellVerdict(a.console.out, v)
			case *out == "" && !*drain && !style.exact():
				tellVerdict(a.stdout, v)
			}
		}
		if err != nil || !style.exact() {
			return err
		}
		return a.printFindings(style, func(each func(*table.Finding) error) (err error) {
			for i := 0; err == nil && i < len(findings); i++ {
				err = each(&findings[i])
			}
			return err
		})
	})
	addCheckFlags(cmd.Flags(), job)
	addTreeFlag(cmd.Flags(), job)
	return cmd
}

func tellVerdict(w io.Writer, v *health.Verdict) {
	say := func(format string, args ...any) { fmt.Fprintln(w, text.Printable(fmt.Sprintf(format, args...))) }
	say("%s.", strings.TrimPrefix(strings.TrimSpace(v.Cluster+" "+v.Night)+": "+v.Headline(), ": "))
	for i := range v.Findings {
		tellFinding(w, &v.Findings[i])
	}
	if v.Drain() != "" {
		say("")
		say("To drain: %s", v.Drain())
	}
	if len(v.Notes) > 0 {
		say("")
	}
	for _, note := range v.Notes {
		say("Note: %s.", note)
	}
}

func tellFinding(w io.Writer, f *table.Finding) {
	fmt.Fprintf(w, "\n%s\n  %s\n", text.Printable(health.Sentence(f)), text.Printable(f.Evidence))
	if f.Changed != "" {
		fmt.Fprintf(w, "  changed that night: %s\n", text.Printable(f.Changed))
	}
}

func (a *app) printFindings(s *style, produce func(func(*table.Finding) error) error) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Findings, produce)
	}
	none := true
	err := produce(func(f *table.Finding) error {
		tellFinding(a.stdout, f)
		none = false
		return nil
	})
	if err == nil && none {
		fmt.Fprintln(a.stdout, "No findings.")
	}
	return err
}
