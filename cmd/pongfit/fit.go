package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit INPUT... [-o models.parquet]",
		Short: "Fit a model of time by size to each pair",
		Long: `Fit a model of time by size to each pair.

  piecewise  lines between breakpoints that it finds itself; needs two sizes or more
  hockney    one line: latency + size / bandwidth
  classic    SimGrid's 2011 calibration method; needs hundreds of sizes

A pair that cannot be fitted is a row with the status "failed", and exit 3.`,
		Example: `  pongfit fit osu_latency.txt
  pongfit fit run --model piecewise,hockney -o models.parquet`,
	}
	out := addOutputFlag(cmd, false, "write the models to `FILE`, instead of printing them")
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		if *out != "" {
			return job.WriteModels(*out)
		}
		return a.printModels(style, job)
	})
	addPairFlag(cmd.Flags(), &job.Pair, "only this pair")
	return cmd
}

func (a *app) printModels(s *style, job *pipelines.Job) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Models, func(each func(*schema.ModelRow) error) error {
			return job.EachModel(func(m *table.Model) (err error) {
				for _, row := range schema.ModelRows(m) {
					err = cmp.Or(err, each(&row))
				}
				return err
			})
		})
	}
	lines := aligned{headings: []string{"model", "sizes", "intercept", "", "bandwidth", "", "points", "outliers", "held-out error"}}
	err := job.EachModel(func(m *table.Model) error {
		addLines(&lines, m)
		return nil
	})
	if err == nil {
		lines.print(a.stdout)
	}
	return err
}

// addLines adds a row for each segment of a model of intercepts and slopes.
func addLines(t *aligned, m *table.Model) {
	if m.Status == table.Failed {
		t.add(&m.Key, m.Name, "not fitted", "-", "", "-", "", "-", "-", "-")
	}
	whole := []string{strconv.FormatInt(m.NOutliers.N, 10), units.Percent(m.RelErr)}
	for _, p := range m.Params {
		i := slices.IndexFunc(m.Params, func(q table.Param) bool { return q.Name == "slope" && q.SizeLo == p.SizeLo })
		if p.Name != "intercept" || i < 0 {
			continue
		}
		slope := m.Params[i]
		t.add(&m.Key, append([]string{
			m.Name, sizeRange(p), units.Seconds(p.Value), plusMinus(p.Value, p.CILo, p.CIHi),
			units.Rate(1 / slope.Value), plusMinus(slope.Value, slope.CILo, slope.CIHi), strconv.FormatInt(p.NPoints.N, 10),
		}, whole...)...)
		whole = []string{"", ""}
	}
}

func sizeRange(p table.Param) string {
	if !p.SizeHi.Known {
		return "from " + units.Size(p.SizeLo.N)
	}
	return fmt.Sprintf("%s to <%s", units.Size(p.SizeLo.N), units.Size(p.SizeHi.N))
}
