package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) cleanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clean INPUT... [-o summaries.parquet]",
		Short: "Set outliers aside and summarise each series",
		Example: `  pongfit clean run -o summaries.parquet
  pongfit clean run --rule tukey:3 --samples marked.parquet -o summaries.parquet`,
	}
	out := addOutputFlag(cmd, false, "write the summaries to `FILE`, instead of printing them")
	samples := cmd.Flags().String("samples", "", "also write the samples to `FILE`, with an outlier column")
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, cleaning, func(job *pipelines.Job) error {
		if *out != "" {
			return job.Clean(pipelines.Cleaned{Summaries: *out, Samples: *samples})
		}
		return a.printSummaries(style, func(each func(*table.Summary) error) error {
			return job.Clean(pipelines.Cleaned{Samples: *samples, Each: each})
		})
	})
	options.Pair(cmd.Flags(), &job.Pair, "only this pair")
	return cmd
}

func (a *app) printSummaries(s *style, produce func(func(*table.Summary) error) error) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Summaries, produce)
	}
	t := aligned{headings: []string{"size", "n", "outliers", "time", "95% interval", "min", "p95", "max"}}
	err := produce(func(s *table.Summary) error {
		t.add(&s.Key, sizeCell(&s.Key), strconv.FormatInt(s.N, 10), strconv.FormatInt(s.NOutliers, 10), units.Seconds(s.Time),
			plusMinus(s.Time, s.CILo, s.CIHi), units.Seconds(s.Min), units.Seconds(s.P95), units.Seconds(s.Max))
		return nil
	})
	if err == nil {
		t.print(a.stdout)
	}
	return err
}

// plusMinus prints an interval's wider side as a share of its value, or a dash without one.
func plusMinus(value, lo, hi float64) string {
	if share := max(hi-value, value-lo) / value; value > 0 && share >= 0 {
		if share > 1 {
			return "wide"
		}
		return "±" + units.Percent(share)
	}
	return "-"
}
