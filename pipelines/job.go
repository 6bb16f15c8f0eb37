// Package pipelines runs pongfit's stages on files.
//
// A [Job] names inputs of any earlier stage: benchmark logs, run folders,
// samples, summaries or models. Asked for a later product, it runs the stages
// in between. [Collect] and [Synth] make run folders.
package pipelines

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/transform"
)

// Job is some inputs and the options of the stages. Zero values are the defaults.
// The same inputs and options give the same bytes, whatever Workers is.
type Job struct {
	Inputs []string // files, runs, folders of them, or - for standard input
	Pair   string   // only this pair: two hosts or host:rank, with a comma between
	Op     string   // only this operation
	Sizes  []int64  // only these sizes

	Ingest ingest.Options
	Steps  []transform.Step // applied in order, before the Rule. Histograms are made without them.
	Rule   transform.Rule
	Models []string
	Fit    models.Options
	// Topology is Slurm's topology.conf or a topology table, in place of the hierarchy that the pairs show.
	Topology string

	// History is a folder of earlier nights, of which check compares the last Nights (14).
	History string
	Nights  int
	Health  health.Options

	// KeepGoing passes over an input that cannot be read, instead of failing.
	KeepGoing bool

	Workers int // all cores by default
	Log     Log

	spools        map[string]*os.File // what pipes gave
	shard, shards int                 // only the pairs that fall to this one of so many
	earlier       []string            // in place of History: a table of summaries for each night
	output        os.FileInfo         // a folder that is no input, though it may lie in one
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
}

func (l Log) say(level Level, format string, args ...any) {
	if l.Notice != nil {
		l.Notice(level, fmt.Sprintf(format, args...))
	}
}

func (l Log) progress(stage string, done, total int64) {
	if l.Progress != nil {
		l.Progress(stage, done, total)
	}
}

// tally gathers like notices, so that a fault in every pair makes a few lines and not thousands.
type tally struct {
	first []string
	count int
}

func (t *tally) add(format string, args ...any) {
	if t.count++; t.count <= 5 {
		t.first = append(t.first, fmt.Sprintf(format, args...))
	}
}

func (t *tally) report(log Log, level Level) {
	for _, text := range t.first {
		log.say(level, "%s", text)
	}
	if more := t.count - len(t.first); more > 0 {
		log.say(level, "and %d more like these", more)
	}
}

// ErrLocked means that another process is writing the same run.
var ErrLocked = store.ErrLocked

// Version returns the version of this module in the running program.
func Version() string {
	const module = "github.com/pongfit/pongfit"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}

func (j *Job) workers() int { return cmp.Or(max(j.Workers, 0), runtime.GOMAXPROCS(0)) }
