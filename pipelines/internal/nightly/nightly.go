// Package nightly carries a recipe out: it measures, imports, and makes whatever results are missing or out of date.
package nightly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/measure"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/slurm"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
	"github.com/pongfit/pongfit/table"
)

// Options says what to do with a recipe. The public pipelines.Run describes each field.
type Options struct {
	Night, From, To string
	Results         string
	Array           int
	DryRun          bool
	Task            string
	Executable      string
	Workers         int
	Log             notice.Log
	Plan            func(step string)
}

// Outcome is how the last night that was processed stands.
type Outcome struct {
	Night    string
	Results  string
	Findings []table.Finding
}

// runner is a recipe being carried out.
type runner struct {
	Options
	recipe *recipe.Recipe
	data   datadir.Dir
	steps  announcer

	hadToMeasure bool // or in a dry run, would have
}

// Run carries a recipe out. If ctx ends, it stops as soon as what was measured is safe.
func Run(ctx context.Context, r *recipe.Recipe, o Options) (Outcome, error) {
	data := datadir.Dir(r.Data)
	if err := o.check(); err != nil {
		return Outcome{}, recipe.Bad(err)
	}
	o, err := o.withDefaults(data)
	if err != nil {
		return Outcome{}, err
	}
	n := &runner{Options: o, recipe: r, data: data, steps: announcer{ctx: ctx, isDryRun: o.DryRun, tell: o.Plan}}
	if o.Task != "" {
		return Outcome{}, n.runSlurmTask(ctx)
	}
	if !o.DryRun {
		lock, err := datadir.Lock(n.folderToLock())
		if err != nil {
			return Outcome{}, err
		}
		defer lock.Close()
		n.Log.Warn(lock.Warning)
	}
	return n.run(ctx)
}

func (o Options) check() error {
	for _, night := range []string{o.Night, o.From, o.To} {
		if night != "" && !table.IsNight(night) {
			return fmt.Errorf("%q is not a date; write YYYY-MM-DD", night)
		}
	}
	if o.isRange() && o.Night != "" || o.To != "" && o.From > o.To {
		return errors.New("give either --night, or --from and a later --to")
	}
	return nil
}

func (o Options) withDefaults(data datadir.Dir) (_ Options, err error) {
	if o.Night == "" {
		o.Night = time.Now().Format(time.DateOnly)
	}
	o.Executable = cmp.Or(o.Executable, "pongfit")
	if o.Results == "" {
		o.Results = data.Results()
	}
	o.Results, err = filepath.Abs(o.Results)
	return o, err
}

func (o Options) isRange() bool { return o.From != "" || o.To != "" }

func (n *runner) writesElsewhere() bool { return n.Results != n.data.Results() }

// folderToLock returns the data folder, unless this run only reads it, and so need not hold up the night.
func (n *runner) folderToLock() string {
	if n.writesElsewhere() && n.isRange() {
		return n.Results
	}
	return string(n.data)
}

func (n *runner) run(ctx context.Context) (Outcome, error) {
	if !n.isRange() {
		if err := n.measure(ctx); err != nil {
			return Outcome{}, err
		}
		n.importLogs()
	}
	outcome, err := n.processAll(ctx, n.nightsToProcess())
	if ctx.Err() != nil {
		n.Log.Say(notice.Partial, "told to stop; the next run goes on from here")
		return Outcome{}, nil
	}
	if err != nil || n.writesElsewhere() {
		return outcome, err
	}
	if err := n.moveLatest(outcome.Night); err != nil {
		return outcome, err
	}
	return outcome, n.dropOldSamples()
}

func (n *runner) measure(ctx context.Context) (err error) {
	newJob := func(flags []string) *slurm.Job { return n.newJob(flags, "--night", n.Night, "--task", collectTask) }
	tonight := measure.Night{
		Recipe: n.recipe, Name: n.Night, Executable: n.Executable, IsDryRun: n.DryRun, Log: n.Log,
		Announce: n.steps.announce, NewJob: newJob,
	}
	n.hadToMeasure, err = tonight.Measure(ctx, n.Task == collectTask)
	return err
}

// nightsToProcess lists the range, or else tonight after any recent night that was measured and then cut off.
func (n *runner) nightsToProcess() (nights []string) {
	if n.isRange() {
		isOutside := func(night string) bool { return night < n.From || n.To != "" && night > n.To }
		return slices.DeleteFunc(n.data.Nights(), isOutside)
	}
	earlier := slices.DeleteFunc(n.data.Nights(), func(night string) bool { return night >= n.Night })
	for _, night := range earlier[max(len(earlier)-verdicts.Window(n.recipe.Nights), 0):] {
		hasReport := datadir.Exists(filepath.Join(n.Results, night, datadir.ReportName)) ||
			datadir.Exists(filepath.Join(n.data.ResultsOf(night), datadir.ReportName))
		if hasReport {
			continue
		}
		runs, _ := n.data.Runs(night) // a damaged run is reported when the night is processed
		if len(runs) > 0 {
			nights = append(nights, night)
		}
	}
	return append(nights, n.Night)
}

// processAll fails only with the last night. An earlier one that cannot be processed makes the result partial.
func (n *runner) processAll(ctx context.Context, nights []string) (Outcome, error) {
	if len(nights) == 0 {
		return Outcome{}, fmt.Errorf("%s has no night from %s to %s; check the dates",
			n.data.Samples(), cmp.Or(n.From, "the first"), cmp.Or(n.To, "the last"))
	}
	if n.Array > 0 {
		if err := n.submitShards(ctx, nights); err != nil {
			return Outcome{}, err
		}
	}
	last := len(nights) - 1
	for _, night := range nights[:last] {
		_, err := n.process(night)
		if ctx.Err() != nil {
			return Outcome{}, ctx.Err()
		}
		if err != nil {
			n.Log.Say(notice.Partial, "%s was not processed: %v", night, err)
		}
	}
	return n.process(nights[last])
}

func (n *runner) process(night string) (Outcome, error) {
	p, err := n.plan(night)
	if err != nil {
		return Outcome{}, err
	}
	defer p.close()
	if err := p.loop.run(p.stages()); err != nil {
		return Outcome{}, err
	}
	return p.outcome()
}

func (n *runner) moveLatest(night string) error {
	if !n.data.IsNewerThanLatest(night) {
		return nil
	}
	if !n.steps.announce("move latest to %s", night) {
		return nil
	}
	return n.data.MoveLatest(night)
}
