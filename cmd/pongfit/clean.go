package main

import (
	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/options"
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
