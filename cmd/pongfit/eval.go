package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

type evalRow struct {
	model *table.Model
	size  int64
	time  float64
}

// evalColumns is the model's key, in which the size is the one asked for, and then the answer.
func evalColumns() []schema.Column[evalRow] {
	var columns []schema.Column[evalRow]
	for _, c := range schema.Keyed(func(r *evalRow) *table.Key { return &r.model.Key }, nil) {
		if c.Name != "size_bytes" {
			columns = append(columns, c)
		}
	}
	return append(columns, []schema.Column[evalRow]{
		{Name: "class", Field: func(r *evalRow) any { return &r.model.Class }},
		{Name: "model", Field: func(r *evalRow) any { return &r.model.Name }},
		{Name: "size_bytes", Field: func(r *evalRow) any { return &r.size }},
		{Name: "time_s", Field: func(r *evalRow) any { return &r.time }},
	}...)
}

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eval INPUT... --sizes LIST",
		Short:   "Print what the models say a message takes",
		Example: `  pongfit eval models.parquet --sizes 8,1KiB,1MiB --pair n1,n2`,
	}
	var sizes []int64
	var classes bool
	flags.Sizes(cmd.Flags(), &sizes, "message sizes")
	_ = cmd.MarkFlagRequired("sizes") // it was just added
	var op string
	var procs []int
	flags.Text(cmd.Flags(), &op, "op", "only this `OPERATION`, such as pingpong or allreduce")
	flags.Counts(cmd.Flags(), &procs, "procs", "only what was measured on this `LIST` of process counts")
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		if op != "" {
			job.Where = append(job.Where, "op="+op)
		}
		for _, count := range procs {
			job.Where = append(job.Where, "nprocs="+strconv.Itoa(count))
		}
		if style.exact() {
			return printExact(a.stdout, style, evalColumns(), func(each func(*evalRow) error) error {
				return job.Eval(sizes, classes, func(m *table.Model, size int64, t float64) error { return each(&evalRow{m, size, t}) })
			})
		}
		times := &aligned{headings: []string{"model", "size", "time", "size/time"}}
		rates := &aligned{headings: []string{"model", "size", rateHeading, "messages"}}
		err := job.Eval(sizes, classes, func(m *table.Model, size int64, seconds float64) error {
			rate := units.Rate(float64(size) / seconds)
			if ops.IsRate(&m.Key) {
				rates.addModel(m, m.Name, units.Size(size), rate, units.MessageRate(1/seconds))
			} else {
				times.addModel(m, m.Name, units.Size(size), units.Seconds(seconds), rate)
			}
			return nil
		})
		if err == nil {
			printAligned(a.stdout, times, rates)
		}
		return err
	})
	addSelectionFlags(cmd, job, &classes)
	return cmd
}
