package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) histogramCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "histogram INPUT... [-o histograms.parquet]",
		Short: "Count each series' distribution, before any cleaning",
		Example: `  pongfit histogram run -o histograms.parquet
  pongfit histogram monday.parquet tuesday.parquet --sum pairs,nights -o week.parquet
  pongfit histogram run --op send --sizes 64KiB --shapes`,
	}
	var to pipelines.Counted
	out := addOutputFlag(cmd, false, "write the histograms to `FILE`, instead of printing them")
	cmd.Flags().Func("sum", "add histograms up across `WHAT`: pairs, nights, or pairs,nights", func(s string) error {
		for what := range strings.SplitSeq(s, ",") {
			switch what {
			case "pairs":
				to.Sum.Pairs = true
			case "nights":
				to.Sum.Nights = true
			default:
				return errors.New("write pairs, nights, or pairs,nights")
			}
		}
		return nil
	})
	shapes := cmd.Flags().Bool("shapes", false, "print each series' modes, and a shifted log-normal and gamma with their goodness of fit")
	cmd.MarkFlagsMutuallyExclusive("shapes", "output")
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, importing, func(job *pipelines.Job) error {
		produce := func(each func(*table.Histogram) error) error {
			to.Each = each
			return job.Histograms(to)
		}
		to.Path = *out
		switch {
		case *out != "":
			return produce(nil)
		case *shapes:
			return a.printShapes(style, produce)
		}
		return a.printHistograms(style, produce)
	})
	options.Pair(cmd.Flags(), &job.Pair, "only this pair")
	options.Series(cmd.Flags(), &job.Op, &job.Sizes)
	return cmd
}

type histograms = func(each func(*table.Histogram) error) error

func sizeCell(k *table.Key) string {
	if !k.SizeBytes.Known {
		return "-"
	}
	return units.Size(k.SizeBytes.N)
}

// timeOrRate prints one of a key's times, or the rate that it stands for.
func timeOrRate(k *table.Key, seconds float64) string {
	if ops.IsRate(k) {
		return rateCell(k.SizeBytes.N, seconds)
	}
	return units.Seconds(seconds)
}

func modesCell(h *table.Histogram) string {
	var cells []string
	for _, m := range models.Modes(h) {
		cells = append(cells, fmt.Sprintf("%s (%.0f%%)", timeOrRate(&h.Key, m.Time), 100*m.Share))
	}
	return strings.Join(cells, ", ")
}

func (a *app) printHistograms(s *style, produce histograms) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Histograms, func(each func(*schema.BinRow) error) error {
			return produce(func(h *table.Histogram) error { return schema.EachBin(h, each) })
		})
	}
	times := &aligned{headings: []string{"size", "n", "min", "median", "p99", "max", "modes"}}
	rates := &aligned{headings: []string{"size", "n", "best " + rateHeading, "median", "slowest 1%", "worst", "modes"}}
	err := produce(func(h *table.Histogram) error {
		cells := []string{sizeCell(&h.Key), strconv.FormatInt(h.N(), 10)}
		for _, q := range []float64{0, 0.5, 0.99, 1} {
			cells = append(cells, timeOrRate(&h.Key, h.Quantile(q)))
		}
		t := times
		if ops.IsRate(&h.Key) {
			t = rates
		}
		t.add(&h.Key, append(cells, modesCell(h))...)
		return nil
	})
	if err == nil {
		printAligned(a.stdout, times, rates)
	}
	return err
}

// shapeRow is a mode or a formula.
type shapeRow struct {
	key       table.Key
	n         int64
	kind, fit string
	models.Mode
	models.Formula
}

var shapeColumns = schema.Keyed(func(r *shapeRow) *table.Key { return &r.key }, []schema.Column[shapeRow]{
	{Name: "n", Field: func(r *shapeRow) any { return &r.n }},
	{Name: "kind", Field: func(r *shapeRow) any { return &r.kind }},
	{Name: "mode_s", Field: func(r *shapeRow) any { return &r.Time }},
	{Name: "share", Field: func(r *shapeRow) any { return &r.Share }},
	{Name: "shift_s", Field: func(r *shapeRow) any { return &r.Shift }},
	{Name: "scale_s", Field: func(r *shapeRow) any { return &r.Scale }},
	{Name: "shape", Field: func(r *shapeRow) any { return &r.Shape }},
	{Name: "ks", Field: func(r *shapeRow) any { return &r.KS }},
	{Name: "fit", Field: func(r *shapeRow) any { return &r.fit }},
})

func (a *app) printShapes(s *style, produce histograms) error {
	nan := math.NaN()
	rows := func(each func(*shapeRow) error) error {
		return produce(func(h *table.Histogram) error {
			var all []shapeRow
			for _, m := range models.Modes(h) {
				all = append(all, shapeRow{h.Key, h.N(), "mode", "", m, models.Formula{Shift: nan, Scale: nan, Shape: nan, KS: nan}})
			}
			for _, f := range models.Formulas(h) {
				fit := "poor"
				if f.Good {
					fit = "good"
				}
				all = append(all, shapeRow{h.Key, h.N(), f.Family, fit, models.Mode{Time: nan, Share: nan}, f})
			}
			for row := range slices.Values(all) {
				if err := each(&row); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if s.exact() {
		return printExact(a.stdout, s, shapeColumns, rows)
	}
	t := aligned{headings: []string{"size", "n", "kind", ""}}
	err := rows(func(r *shapeRow) error {
		about := fmt.Sprintf("at %s, with %s of the samples", timeOrRate(&r.key, r.Time), units.Percent(r.Share))
		if r.fit != "" {
			about = fmt.Sprintf("shift %s, scale %s, shape %.3g: a %s fit (KS %.3f)", units.Seconds(r.Shift), units.Seconds(r.Scale), r.Shape, r.fit, r.KS)
		}
		t.add(&r.key, sizeCell(&r.key), strconv.FormatInt(r.n, 10), r.kind, about)
		return nil
	})
	if err == nil {
		t.print(a.stdout)
	}
	return err
}
