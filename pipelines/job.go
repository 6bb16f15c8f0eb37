// Package pipelines runs pongfit's stages on files.
//
// A [Job] names inputs of any earlier stage: benchmark logs, run folders, samples, summaries or models. Asked for a
// later product, it runs the stages in between. [Collect] and [Synth] make run folders, and a [Recipe] is a cluster's
// whole nightly work.
package pipelines

import (
	"errors"
	"fmt"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
	"github.com/pongfit/pongfit/transform"
)

// Job is some inputs and the options of the stages. Zero values are the defaults.
// The same inputs and options give the same bytes, whatever Workers is.
type Job struct {
	Inputs []string // files, runs, folders of them, or - for standard input
	Pair   string   // only this pair: two hosts or host:rank, with a comma between
	Op     string   // only this operation
	Sizes  []int64  // only these sizes
	// Where keeps only the rows with these labels or key columns, each given as KEY=VALUE.
	// Of several values for one key, a row needs any.
	Where []string

	Ingest ingest.Options
	Steps  []transform.Step // applied in order, before the Rule. Histograms are made without them.
	Rule   transform.Rule
	Models []string
	Fit    models.Options
	// Topology is a file that describes the switches, in place of the hierarchy that the pairs show.
	Topology string

	// History is a folder of earlier nights, of which check compares the last Nights (14).
	// Without it, a night's results in a data folder are compared with the earlier ones there.
	History string
	Nights  int
	Health  health.Options

	// KeepGoing passes over an input that cannot be read, instead of failing.
	KeepGoing bool

	Workers int // all cores by default
	Log     Log

	pipes *input.Pipes
}

// Level says how much a notice matters.
type Level int

// The levels.
const (
	Info    Level = iota // how the work was done
	Warning              // the result is whole, but there is a doubt about it
	Partial              // something was left out of the result
)

// Log hears what a stage has to say beside its result. Its functions may be nil.
type Log struct {
	Notice   func(Level, string)
	Progress func(stage string, done, total int64)
	// Forecast hears what long work will take, before it is done.
	Forecast func(string)
}

func (l Log) internal() notice.Log {
	log := notice.Log{OnProgress: l.Progress, OnForecast: l.Forecast}
	if l.Notice != nil {
		log.OnNotice = func(level notice.Level, text string) { l.Notice(Level(level), text) }
	}
	return log
}

// ErrLocked means that another process is writing the same run.
var ErrLocked = store.ErrLocked

// Version returns the version of this module in the running program.
func Version() string { return version.String() }

var errNoInput = errors.New("no input; name a run folder, a Parquet file or a benchmark's output")

func (j *Job) inputOptions() input.Options {
	if j.pipes == nil {
		j.pipes = &input.Pipes{}
	}
	return input.Options{
		Ingest: j.Ingest, Topology: j.Topology, History: j.History, KeepGoing: j.KeepGoing,
		Pipes: j.pipes, Log: j.Log.internal(),
	}
}

func (j *Job) deriveOptions() (derive.Options, error) {
	where, err := labels.ParseWhere(j.Where...)
	if err != nil {
		return derive.Options{}, fmt.Errorf("--where: %w", err)
	}
	return derive.Options{
		Selection: derive.Selection{Where: where, Pair: j.Pair, Op: j.Op, Sizes: j.Sizes},
		Steps:     j.Steps, Rule: j.Rule, Models: j.Models, Fit: j.Fit, Workers: j.Workers, Log: j.Log.internal(),
	}, nil
}

func (j *Job) judging() verdicts.Options {
	return verdicts.Options{History: j.History, Ingest: j.Ingest, Nights: j.Nights, Health: j.Health}
}

// needs says what a verb asks of its inputs and outputs.
type needs struct {
	verb    string   // as a message names it
	tables  []string // that its inputs may hold; none for any
	outputs []string // those that are empty are not written
}

// open opens the job's inputs for a verb. Close the tables after use.
func (j *Job) open(n needs) (*derive.Tables, error) {
	if len(j.Inputs) == 0 {
		return nil, errNoInput
	}
	o, err := j.deriveOptions()
	if err != nil {
		return nil, err
	}
	opening := j.inputOptions()
	opening.Where = o.Where
	all, err := input.Open(j.Inputs, opening)
	if err != nil {
		return nil, err
	}
	if n.verb != "compare" { // it opens each side apart, and a flag may be meant for another
		all.WarnOfUnusedFlags(opening)
	}
	used := all
	if n.tables != nil {
		used, err = all.For(n.verb, n.tables...)
		if err != nil {
			return nil, err
		}
	}
	if err := used.CheckOutputs(n.outputs...); err != nil {
		return nil, err
	}
	return derive.New(used, o), nil
}

// quiet returns a copy of the job that gives no notices, and shares what the job's pipes have given.
func (j *Job) quiet() *Job {
	silent := *j
	silent.pipes = j.inputOptions().Pipes
	silent.Log.Notice = nil
	return &silent
}
