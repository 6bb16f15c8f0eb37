package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check INPUT... [--history DIR] [-o findings.parquet]",
		Short: "Name the nodes, links and switches that are slow or missing",
		Long: `Name the nodes, links and switches that are slow or missing, by the fewest causes.
The last night among the inputs is judged, for each set of labels apart: each pair against
similar pairs, against earlier nights, and against the limits that you give. A night's
results, such as data/latest, are compared with the nights beside them. No recipe is read.

The answer is healthy (exit 0), degraded (exit 4), or cannot tell, with what to measure
next (exit 0, or 3 with --strict).`,
		Example: `  pongfit check run --history data
  pongfit check run --max-latency 2us --min-bandwidth 180Gbit/s --strict
  pongfit check run --drain`,
	}
	out := addOutputFlag(cmd, false, "write the findings to `FILE`, and tell them on standard error")
	drain := cmd.Flags().Bool("drain", false, "print only the nodes to drain, as a host list for Slurm")
	style := addStyleFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("drain", "csv", "json")
	job := a.withJob(cmd, cleaning, func(job *pipelines.Job) error {
		verdicts, err := job.Check(*out)
		if err != nil {
			return err
		}
		for _, v := range verdicts {
			a.degraded = a.degraded || v.Answer() == health.Degraded
		}
		if (*drain || *out != "" || style.exact()) && !job.Health.Strict { // with --strict the job has said it
			a.warnOfDoubts(verdicts)
		}
		switch {
		case *drain:
			return a.printDrain(verdicts)
		case *out != "":
			tellVerdicts(a.console.out, verdicts, func(v *health.Verdict) bool { return v.Answer() == health.Degraded })
		case !style.exact():
			tellVerdicts(a.stdout, verdicts, func(*health.Verdict) bool { return true })
		}
		if !style.exact() {
			return nil
		}
		return a.printFindings(style, findingsOf(verdicts))
	})
	addCheckOptions(cmd.Flags(), job)
	options.Topology(cmd.Flags(), &job.Topology)
	return cmd
}

func findingsOf(verdicts []*health.Verdict) func(each func(*table.Finding) error) error {
	return func(each func(*table.Finding) error) error {
		for _, v := range verdicts {
			for i := range v.Findings {
				if err := each(&v.Findings[i]); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// warnOfDoubts keeps an empty table or list from passing for an all-clear.
func (a *app) warnOfDoubts(verdicts []*health.Verdict) {
	for _, v := range verdicts {
		if v.Answer() == health.CannotTell {
			a.console.notice(pipelines.Warning, subjectOf(v)+v.Headline()+": "+strings.Join(v.Doubts, "; "))
		}
	}
}

// printDrain prints a host list for each cluster, and on standard error why nodes at fault are not on it.
func (a *app) printDrain(verdicts []*health.Verdict) error {
	for len(verdicts) > 0 {
		count := 1
		for count < len(verdicts) && verdicts[count].Cluster == verdicts[0].Cluster {
			count++
		}
		hosts, spared := health.DrainAll(verdicts[:count])
		for _, reason := range spared {
			a.console.say("not to drain: %s", reason)
		}
		if len(hosts) > 0 {
			fmt.Fprintln(a.stdout, text.Printable(topology.Compress(hosts)))
		}
		verdicts = verdicts[count:]
	}
	return nil
}

// subjectOf names what a verdict is of, to stand before its headline.
func subjectOf(v *health.Verdict) string {
	subject := strings.TrimSpace(labels.Beside(strings.TrimSpace(v.Cluster+" "+v.Night), v.Labels))
	if subject == "" {
		return ""
	}
	return subject + ": "
}

func tellVerdicts(w io.Writer, verdicts []*health.Verdict, isWanted func(*health.Verdict) bool) {
	separator := ""
	for _, v := range verdicts {
		if isWanted(v) {
			fmt.Fprint(w, separator)
			tellVerdict(w, v)
			separator = "\n"
		}
	}
}

func tellVerdict(w io.Writer, v *health.Verdict) {
	tell := func(heading string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintln(w, text.Printable(heading+line))
		}
	}
	tell(subjectOf(v), v.Headline()+".")
	tell("Warning: ", v.Warnings...)
	for i := range v.Findings {
		tellFinding(w, &v.Findings[i])
	}
	if v.Drain() != "" || len(v.Spared) > 0 {
		fmt.Fprintln(w)
	}
	if v.Drain() != "" {
		tell("To drain: ", v.Drain())
	}
	tell("Not to drain: ", v.Spared...)
	fmt.Fprintln(w)
	tell("In doubt: ", v.Doubts...)
	tell("Covered: ", v.Covered)
	tell("Note: ", v.Notes...)
}

func tellFinding(w io.Writer, f *table.Finding) {
	measured, command := health.Evidence(f)
	fmt.Fprintf(w, "\n%s\n  %s\n", text.Printable(health.Sentence(f)), text.Printable(measured))
	if f.Changed != "" {
		fmt.Fprintf(w, "  changed that night: %s\n", text.Printable(f.Changed))
	}
	if command != "" {
		fmt.Fprintf(w, "  to confirm: %s\n", text.Printable(command))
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
