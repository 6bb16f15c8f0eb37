package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/compare"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B... | INPUT --by KEY",
		Short: "Say whether B is slower than A, and at which sizes",
		Long: `Say whether B is slower than A, and at which sizes.
Each INPUT is a side, or with --by each value of a label or key column. Launches of one
setting differ, so a verdict takes several a side: name a folder of runs or logs for each.
A ratio is of times, other over base, also where rates are printed.`,
		Example: `  pongfit compare before.txt after.txt
  pongfit compare data --by mpi --plot mpi.gp
  pongfit compare baseline/ tonight/ --fail-slower 0.1`,
	}
	var c pipelines.Comparing
	f := cmd.Flags()
	flags.Text(f, &c.By, "by", "the sides are the values of `KEY`: a label, or a column such as night")
	flags.Text(f, &c.Base, "base",
		"compare the others with `SIDE` (default: the first, or one called before or default)")
	flags.Func(f, flags.TypeQuantity, "fail-slower",
		"exit 4 if a side is slower by more than `FRACTION`, and 3 if that cannot be ruled out",
		func(s string) (err error) {
			c.Gate = true
			c.MaxSlowdown, err = parseChange(s)
			return err
		}, nil)
	flags.Func(f, flags.TypeQuantity, "min-effect", "a change known to be under `FRACTION` is none (default 0.05)",
		func(s string) (err error) {
			c.MinEffect, err = parseChange(s)
			if err == nil && c.MinEffect == 0 {
				return errors.New("it must be above 0")
			}
			return err
		}, nil)
	flags.Text(f, &c.Plot, "plot", "write a gnuplot script of the curves and their ratio to `FILE`")
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, cleaning, func(job *pipelines.Job) error {
		compared, err := job.Compare(c)
		if errors.Is(err, compare.ErrSides) {
			return usageError{err}
		}
		if err != nil {
			return err
		}
		if compared.Slowdown != "" {
			a.degraded = true
			a.console.notice(pipelines.Partial, compared.Slowdown)
		}
		if compared.Rankings != nil && !style.exact() && c.Base == "" {
			return a.printRankings(compared.Rankings)
		}
		return a.printComparison(style, compared)
	})
	options.Pair(f, &job.Pair, "only this pair")
	return cmd
}

// parseChange reads 0.1 or 10%. It refuses a bare 10, which would let a slowdown of 1,000% pass.
func parseChange(s string) (float64, error) {
	value, err := flags.ParseFraction(s)
	if value > 1 && !strings.HasSuffix(s, "%") {
		return 0, fmt.Errorf("as a fraction that is %g%%; write that, or %g for %s%%", 100*value, value/100, s)
	}
	return value, err
}

func (a *app) printComparison(s *style, compared *pipelines.Compared) error {
	if !s.exact() {
		for _, sentence := range compared.Sentences {
			fmt.Fprintln(a.stdout, text.Printable(sentence))
		}
		return a.printComparisonTables(compared.Rows)
	}
	for _, sentence := range compared.Sentences {
		level := pipelines.Info
		if slices.Contains(compared.LeftOut, sentence) {
			level = pipelines.Warning
		}
		a.console.notice(level, sentence)
	}
	return printExact(a.stdout, s, schema.Comparisons, func(each func(*table.Comparison) error) error {
		for i := range compared.Rows {
			if err := each(&compared.Rows[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// printRankings stands in for a table of each algorithm against the default, which --base default still gives.
func (a *app) printRankings(rankings []pipelines.Ranking) error {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for i, r := range rankings {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, text.Printable(r.Title))
		for _, row := range r.Rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, text.Printable(cell))
			}
			fmt.Fprintln(w, strings.TrimSpace(strings.Join(cells, "\t")))
		}
	}
	return w.Flush()
}

// printComparisonTables prints a table for each curve of each side.
func (a *app) printComparisonTables(rows []table.Comparison) error {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for len(rows) > 0 {
		first, n := &rows[0], 1
		for n < len(rows) && compare.IsSameLine(&rows[n], first) {
			n++
		}
		fmt.Fprintf(w, "\n%s; launches: %d and %d\n",
			text.Printable(compare.CurveOf(first).Title()), first.BaseLaunches, first.OtherLaunches)
		ratio := "ratio"
		if ops.IsRate(&first.Key) {
			ratio = "time ratio"
		}
		fmt.Fprintf(w, "size\t%s\t%s\t%s\t95%% interval\tverdict\n",
			text.Printable(first.Base), text.Printable(first.Other), ratio)
		for i := range rows[:n] {
			fmt.Fprintln(w, strings.Join(comparisonCells(&rows[i]), "\t"))
		}
		rows = rows[n:]
	}
	return w.Flush()
}

func comparisonCells(row *table.Comparison) []string {
	interval, verdict := "-", row.Verdict
	if row.CIHi/row.CILo > 100 {
		interval = "wide"
	} else if !math.IsNaN(row.CILo) {
		interval = fmt.Sprintf("%.3f to %.3f", row.CILo, row.CIHi)
	}
	if row.LaunchesNeeded.Known && interval != "-" {
		verdict += fmt.Sprintf(" (needs %d launches)", row.LaunchesNeeded.N)
	}
	return []string{
		sizeCell(&row.Key), timeOrRate(&row.Key, row.BaseTime), timeOrRate(&row.Key, row.OtherTime),
		fmt.Sprintf("%.3f", row.Ratio), interval, verdict,
	}
}
