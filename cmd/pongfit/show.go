package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/overview"
	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show INPUT...",
		Short: "Say what a run or file is, and show what it holds",
		Long: `Say what a run or file is, and show what it holds: its models, or else its times by
size. Several pairs are shown together, by their median and their slowest; --pair
shows one. With --csv or --json, only the rows are printed, all of them.
A results folder ends with its findings. Of a trace it shows the time by call, the
sizes of the messages, and who talks to whom.`,
	}
	style := addStyleFlags(cmd)
	var classes bool
	histogram := cmd.Flags().Bool("histogram", false,
		"draw distributions (the default for histograms, and for runs of oneway and collective)")
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		if len(job.Inputs) == 1 {
			if err := a.showTrace(style, job.Inputs[0]); !errors.Is(err, pipelines.ErrNoTrace) {
				return err
			}
		}
		described, err := job.Describe()
		if err != nil {
			return err
		}
		for _, d := range described {
			if !style.exact() && len(d.Facts) > 0 {
				a.printFacts(d)
			}
		}
		return a.show(job, described, shown{style, classes, *histogram})
	})
	addSelectionFlags(cmd, job, &classes)
	options.Series(cmd.Flags(), &job.Op, &job.Sizes)
	return cmd
}

// shown is what show's own flags ask for.
type shown struct {
	*style
	classes, histograms bool
}

// show prints what the inputs hold. Unless a part is asked for, any findings come last, where the eye falls.
func (a *app) show(job *pipelines.Job, described []pipelines.Description, asked shown) error {
	tables, judged := map[string]bool{}, false
	for _, d := range described {
		tables[d.Table] = true
		judged = judged || d.Judged
	}
	if tables["findings"] && len(tables) == 1 {
		if asked.exact() {
			return printExact(a.stdout, asked.style, schema.Findings, job.EachFinding)
		}
		return a.showFindings(job)
	}
	if err := a.showTimes(job, tables, described[0].OnClock, asked); err != nil {
		return err
	}
	isPart := job.Pair != "" || job.Models != nil || asked.classes || asked.histograms
	if !judged && !tables["findings"] || asked.exact() || isPart {
		return nil
	}
	fmt.Fprintln(a.stdout)
	return a.showFindings(job)
}

func (a *app) showTimes(job *pipelines.Job, tables map[string]bool, onClock bool, asked shown) error {
	if job.Sizes != nil && tables["models"] { // models span the sizes, so the times are meant
		if len(tables) == 1 {
			return errors.New("--sizes chooses among measured times, and the input has only models; " +
				"pongfit eval with --sizes gives their times")
		}
		if tables["summaries"] {
			tables = map[string]bool{"summaries": true}
		}
	}
	histograms := asked.histograms || tables["histograms"]
	switch {
	case job.Models != nil || asked.classes || tables["models"] && !asked.histograms:
		return a.printModels(asked.style, job, asked.classes)
	case asked.exact() && histograms:
		return a.printHistograms(asked.style, func(each func(*table.Histogram) error) error {
			return job.Histograms(pipelines.Counted{Each: each})
		})
	case histograms || !asked.exact() && onClock:
		return a.drawHistograms(job)
	case tables["topology"]:
		return a.printTopology(asked.style, job)
	case asked.exact() || job.Pair != "":
		return a.printSummaries(asked.style, job.EachSummary)
	}
	return a.printOverview(job)
}

func (a *app) printFacts(d pipelines.Description) {
	fmt.Fprintln(a.stdout, text.Printable(d.Path))
	for _, fact := range d.Facts {
		fmt.Fprintf(a.stdout, "  %-10s %s\n", text.Printable(fact[0]), text.Printable(fact[1]))
	}
	fmt.Fprintln(a.stdout)
}

func (a *app) printTopology(s *style, job *pipelines.Job) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Topology, job.EachMembership)
	}
	var groups []table.Membership
	hosts := map[table.Membership][]string{}
	err := job.EachMembership(func(m *table.Membership) error {
		group := *m
		group.Host = ""
		if hosts[group] == nil && m.Level > 0 {
			groups = append(groups, group)
		}
		hosts[group] = append(hosts[group], m.Host)
		return nil
	})
	scopeOf := func(m *table.Membership) *table.Key { return new(schema.ScopeOfMember(m)) }
	slices.SortStableFunc(groups, func(a, b table.Membership) int {
		return cmp.Or(schema.CompareKeys(scopeOf(&a), scopeOf(&b)), int(a.Level-b.Level))
	})
	t := aligned{headings: []string{"level", "hosts", ""}}
	for _, g := range groups {
		key := scopeOf(&g)
		key.RunID = g.Group // names the row
		t.add(key, strconv.FormatInt(g.Level, 10), strconv.Itoa(len(hosts[g])), text.Few(hosts[g]))
	}
	t.print(a.stdout)
	return err
}

// printOverview prints a row per size: for one pair its summary, and for several their spread.
func (a *app) printOverview(job *pipelines.Job) error {
	var spreads overview.Overview
	err := retest.Only(job.EachSummary)(func(s *table.Summary) error {
		spreads.Add(s)
		return nil
	})
	if err != nil {
		return err
	}
	rows := spreads.Rows()
	// What a load does shows only when its times are held against those without it.
	if !slices.ContainsFunc(rows, func(row *overview.Spread) bool { return !ops.IsOfLoadModel(row.Key.Op) }) {
		return a.printModels(&style{}, job, false)
	}
	if !slices.ContainsFunc(rows, func(row *overview.Spread) bool { return row.Count > 1 }) {
		return a.printSummaries(&style{}, func(each func(*table.Summary) error) error {
			for _, row := range rows {
				if err := each(&row.First); err != nil {
					return err
				}
			}
			return nil
		})
	}
	slices.SortFunc(rows, func(x, y *overview.Spread) int { return schema.CompareKeys(&x.Key, &y.Key) })
	times := &aligned{headings: []string{"size", "pairs", "fastest", "median", "slowest", "slowest pair"}}
	rates := &aligned{headings: []string{"size", "pairs", "best " + rateHeading, "median", "worst", "slowest pair"}}
	for _, row := range rows {
		t, k := times, &row.Key
		if ops.IsRate(k) {
			t = rates
		}
		t.add(k, sizeCell(k), strconv.Itoa(row.Count),
			timeOrRate(k, row.Fastest), timeOrRate(k, row.Median), timeOrRate(k, row.Slowest), row.SlowestPair)
	}
	printAligned(a.stdout, times, rates)
	return nil
}
