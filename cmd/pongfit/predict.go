package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

type prediction = pipelines.Prediction

// predictionColumns ends with the two that only --against fills.
var predictionColumns = []schema.Column[prediction]{
	{Name: "procs", Field: func(r *prediction) any { return &r.Procs }},
	{Name: "problem_size", Field: func(r *prediction) any { return &r.ProblemSize }},
	{Name: "mode", Field: func(r *prediction) any { return &r.Mode }},
	{Name: "time_s", Field: func(r *prediction) any { return &r.Time }},
	{Name: "p05_s", Field: func(r *prediction) any { return &r.P05 }},
	{Name: "p95_s", Field: func(r *prediction) any { return &r.P95 }},
	{Name: "compute_s", Field: func(r *prediction) any { return &r.Compute }},
	{Name: "transfer_s", Field: func(r *prediction) any { return &r.Transfer }},
	{Name: "wait_s", Field: func(r *prediction) any { return &r.Wait }},
	{Name: "speedup", Field: func(r *prediction) any { return &r.Speedup }},
	{Name: "efficiency", Field: func(r *prediction) any { return &r.Efficiency }},
	{Name: "trials", Field: func(r *prediction) any { return &r.Trials }},
	{Name: "measured_s", Field: func(r *prediction) any { return &r.Measured }},
	{Name: "rel_err", Field: func(r *prediction) any { return &r.RelErr }},
}

func (a *app) predictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict PROGRAM --from INPUT --procs LIST",
		Short: "Predict a program's run time from measurements",
		Long: `Predict a program's run time from measurements.

PROGRAM is a folder that pongfit trace has made, a description, C or Fortran with one in its
comments, a GOAL schedule, a SimGrid time-independent trace, or a reference program: ` +
			strings.Join(predict.BuiltIns(), ", ") + ".",
		Example: `  pongfit predict melt --from run --what-if --plot melt.gp
  pongfit predict jacobi --from oneway --from jacobi --procs 2:4096 --plot scaling.gp
  pongfit predict farm --from oneway --against farm
  pongfit predict schedule.goal --loggp L=2500,o=1500,g=1000,G=6
  pongfit predict fft --mode bsp --from bsp --against fft`,
	}
	q := pipelines.Question{Params: map[string]float64{}}
	f := cmd.Flags()
	from := f.StringArray("from", nil, "an `INPUT` that measures the machine; repeat it for more, or for more launches")
	addCaseFlags(f, &q)
	whatIf := f.Bool("what-if", false,
		"say what a better latency, bandwidth or processor would save, and the latency tolerated")
	addSimulationFlags(f, &q)
	var events float64
	flags.Positive(f, &events, "max-events",
		"give up after `N` statements, of all ranks in one trial (default 5e7, or 400 a rank)")
	style := addStyleFlags(cmd)
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		q.Program, job.Inputs = job.Inputs[0], slices.Concat(*from, job.Inputs[1:])
		q.MaxEvents = int64(min(events, 1<<62))
		return a.answerQuestion(job, q, *whatIf, style)
	})
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) != 1:
			return errors.New("name one program; each input needs a --from of its own")
		case *from == nil && q.LogGP == nil:
			return errors.New("name the machine's measurements with --from, or give --loggp")
		case len(job.Models) > 1:
			return errors.New("predict takes one --model")
		case q.Mode == predict.BSP && (q.Timeline != "" || q.LogGP != nil):
			return errors.New("--mode bsp adds costs up from a bsp model, so it takes no --timeline and no --loggp")
		}
		return job.Ingest.Check()
	}
	return cmd
}

// addCaseFlags defines the flags that say what to predict.
func addCaseFlags(f *pflag.FlagSet, q *pipelines.Question) {
	flags.Counts(f, &q.Procs, "procs", "process counts: a `LIST` such as 2,4,6 or 2:1024")
	flags.Counts(f, &q.ProblemSizes, "problem-sizes", "a `LIST` of values for the parameter n")
	f.Func("set", "give a parameter another value: `NAME=VALUE`, such as n=2^20; repeat it for more",
		func(s string) (err error) {
			name, value, found := strings.Cut(s, "=")
			if q.Params[name], err = lang.Constant(value); !found || err != nil {
				return errors.New("write NAME=VALUE with a number such as 1000, 2^20, 4KiB or 2ms")
			}
			return nil
		})
	f.StringArrayVar(&q.Against, "against", nil,
		"a `RUN` or a trace of the real program: predict its cases, and give the error; repeat it for more launches")
	f.Func("scale", "change the machine by a `LIST` such as latency=0.5,bandwidth=2,processors=1.5,added-latency=3us",
		func(s string) (err error) {
			q.Change, err = predict.ParseChange(s)
			return err
		})
}

// addSimulationFlags defines the flags that say how to simulate, and what to draw of it.
func addSimulationFlags(f *pflag.FlagSet, q *pipelines.Question) {
	flags.Choice(f, "mode", "the `MODE`", predict.Modes(), func(s string) { q.Mode = s })
	flags.Count(f, &q.Trials, "trials", "`N` seeded trials (default 200, and for large programs down to 5)")
	f.Uint64Var(&q.Seed, "seed", 0, "seed `N`")
	f.Func("loggp", "a network of these `PARAMETERS`, such as L=2.5us,o=1.5us,g=1us,G=6ns,O=0,S=65535",
		func(s string) (err error) {
			q.LogGP, err = predict.ParseLogGP(s)
			return err
		})
	flags.Count(f, &q.PPN, "ppn", "`N` ranks a node (default the most that were measured)")
	flags.Scaled(f, &q.EagerLimit, "eager-limit",
		"the largest `SIZE` that is sent without waiting for its receive (default the measured one, or 65535)",
		"it must be a size above 0, such as 64KiB", units.BytesIn)
	f.StringVar(&q.Plot, "plot", "", "write a gnuplot script of the scaling, or of --what-if, to `FILE`")
	f.StringVar(&q.Timeline, "timeline", "", "write the last case's median trial to `FILE`, in the Chrome trace format")
	flags.Positive(f, &q.FlopRate, "flop-rate", "a rank's `FLOPS` a second (default the measured rate)")
}

func (a *app) answerQuestion(job *pipelines.Job, q pipelines.Question, whatIf bool, s *style) error {
	var answer *predict.Sensitivity
	if whatIf {
		q.WhatIf = func(found *predict.Sensitivity) { answer = found }
	}
	rows, err := job.Predict(q)
	if errors.Is(err, pipelines.ErrNoProcs) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	if answer != nil && s.exact() {
		return printExact(a.stdout, s, whatIfColumns, eachWhatIf(answer))
	}
	if answer != nil {
		fmt.Fprintf(a.stdout, "%v\n\n", answer)
	}
	return a.printPredictions(s, rows, q.Against != nil)
}

// whatIfRow is the time with one thing made so many times as good. The tolerance is the same in all rows.
type whatIfRow struct {
	changed                 string
	factor, time, tolerance float64
}

var whatIfColumns = []schema.Column[whatIfRow]{
	{Name: "changed", Field: func(r *whatIfRow) any { return &r.changed }},
	{Name: "times_as_good", Field: func(r *whatIfRow) any { return &r.factor }},
	{Name: "time_s", Field: func(r *whatIfRow) any { return &r.time }},
	{Name: "latency_tolerance_s", Field: func(r *whatIfRow) any { return &r.tolerance }},
}

func eachWhatIf(s *predict.Sensitivity) func(each func(*whatIfRow) error) error {
	tolerance := s.Tolerance
	if math.IsInf(tolerance, 1) {
		tolerance = math.NaN()
	}
	names := []string{"latency", "bandwidth", "processors"}
	return func(each func(*whatIfRow) error) error {
		for k, times := range [][]float64{s.Latency, s.Bandwidth, s.Processors} {
			for i, factor := range s.Speedups {
				if err := each(&whatIfRow{names[k], factor, times[i], tolerance}); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (a *app) printPredictions(s *style, rows []prediction, measured bool) error {
	columns := predictionColumns
	if !measured {
		columns = columns[:len(columns)-2]
	}
	if s.exact() {
		return printExact(a.stdout, s, columns, func(each func(*prediction) error) (err error) {
			for i := 0; err == nil && i < len(rows); i++ {
				err = each(&rows[i])
			}
			return err
		})
	}
	t := aligned{headings: []string{
		"n", "mode", "time", "5%", "95%", "compute", "transfer", "waiting", "speed-up", "efficiency",
	}}
	ranged := !math.IsNaN(rows[0].P05)
	if rows[0].Mode == predict.BSP {
		t.headings[6], t.headings[7] = "communication", "synchronisation"
	}
	if !ranged {
		t.headings = slices.Delete(t.headings, 3, 5)
	}
	if measured {
		t.headings = append(t.headings, "measured", "error")
	}
	for _, r := range rows {
		cells := []string{
			"-", r.Mode, units.Seconds(r.Time),
			units.Seconds(r.Compute), units.Seconds(r.Transfer), units.Seconds(r.Wait),
			"-", units.Percent(r.Efficiency),
		}
		if ranged {
			cells = slices.Insert(cells, 3, units.Seconds(r.P05), units.Seconds(r.P95))
		}
		if r.ProblemSize.Known {
			cells[0] = strconv.FormatInt(r.ProblemSize.N, 10)
		}
		if !math.IsNaN(r.Speedup) {
			cells[len(cells)-2] = fmt.Sprintf("%.2f", r.Speedup)
		}
		if measured {
			cells = append(cells, units.Seconds(r.Measured), fmt.Sprintf("%+.1f%%", 100*r.RelErr))
		}
		t.add(&table.Key{NProcs: table.Some(r.Procs)}, cells...)
	}
	t.print(a.stdout)
	return nil
}
