package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// Set is some open inputs. Its methods return new sets, and leave it as it is.
type Set struct {
	inputs   []*Input
	topology *topology.Tree
	alsoRead []string // files beside the inputs that no output may replace
}

// All returns the inputs in the order in which they were named.
func (s Set) All() []*Input { return s.inputs }

// Len returns the number of inputs.
func (s Set) Len() int { return len(s.inputs) }

// Name returns the path by which a message names the set: that of its first input.
func (s Set) Name() string {
	if len(s.inputs) == 0 {
		return "the input"
	}
	return s.inputs[0].Path
}

// Describe says what the first input holds, for a message about inputs of the wrong kind.
func (s Set) Describe() string {
	if len(s.inputs) == 0 {
		return "there is no input"
	}
	return s.inputs[0].Path + " holds " + s.inputs[0].Table
}

// Topology returns the tree that the user supplied, now or to an earlier stage. It is nil without one.
func (s Set) Topology() *topology.Tree { return s.topology }

// Filter returns the inputs that keep accepts.
func (s Set) Filter(keep func(*Input) bool) Set {
	s.inputs = slices.DeleteFunc(slices.Clone(s.inputs), func(in *Input) bool { return !keep(in) })
	return s
}

// Holding returns the inputs that hold one of the tables.
func (s Set) Holding(tables ...string) Set {
	return s.Filter(func(in *Input) bool { return slices.Contains(tables, in.Table) })
}

// Has reports whether any input holds one of the tables.
func (s Set) Has(tables ...string) bool { return s.Holding(tables...).Len() > 0 }

// With returns the set with more inputs after its own.
func (s Set) With(more ...*Input) Set {
	s.inputs = slices.Concat(s.inputs, more)
	return s
}

// WithParts returns the set with only some parts of its runs, so that the others are never opened.
func (s Set) WithParts(keep func(run, file string) bool) Set {
	s.inputs = slices.Clone(s.inputs)
	for i, whole := range s.inputs {
		if whole.Manifest == nil {
			continue
		}
		in, manifest := *whole, *whole.Manifest
		in.Manifest, in.Rows, manifest.Parts = &manifest, 0, nil
		for _, part := range whole.Manifest.Parts {
			if keep(in.Path, part.File) {
				manifest.Parts = append(manifest.Parts, part)
				in.Rows += part.Rows
			}
		}
		s.inputs[i] = &in
	}
	return s
}

// Without returns the inputs whose content is not also in another set.
func (s Set) Without(other Set) Set {
	return s.Filter(func(in *Input) bool {
		isSame := func(theirs *Input) bool {
			return theirs.ID.SHA256 == in.ID.SHA256 && theirs.place.String() == in.place.String()
		}
		return in.ID.SHA256 == "" || !slices.ContainsFunc(other.inputs, isSame)
	})
}

// For returns the inputs for a verb that works from some tables. It passes over the other tables of a results folder,
// and fails if any other input holds something else.
func (s Set) For(verb string, tables ...string) (Set, error) {
	if s.Has(tables...) {
		s = s.Filter(func(in *Input) bool { return !in.isOptional || slices.Contains(tables, in.Table) })
	}
	for _, in := range s.inputs {
		if !slices.Contains(tables, in.Table) {
			return Set{}, fmt.Errorf("%s holds %s, and %s needs %s; name the run or file it was made from",
				in.Path, in.Table, verb, strings.Join(tables, " or "))
		}
	}
	return s, nil
}

// CheckOutputs is the function of that name, for the files of this set.
func (s Set) CheckOutputs(outputs ...string) error {
	read := slices.Clone(s.alsoRead)
	for _, in := range s.inputs {
		if in.info != nil {
			read = append(read, in.Path)
		}
		if in.Log != nil && in.Log.hostList != nil {
			read = append(read, in.Path+hostListSuffix)
		}
	}
	return CheckOutputs(read, outputs...)
}

// CheckOutputs fails early for an output that cannot be written, or that would destroy another output, a file that is
// read, or a run's own files. It passes over empty paths.
func CheckOutputs(read []string, outputs ...string) error {
	for i, output := range outputs {
		if output == "" {
			continue
		}
		isSamePath := func(other string) bool { return filepath.Clean(other) == filepath.Clean(output) }
		switch {
		case output == stdinPath:
			return errors.New("this output cannot go to standard output; name a file, or write ./- for one of that name")
		case slices.ContainsFunc(outputs[i+1:], isSamePath):
			return fmt.Errorf("%s is named for two outputs; choose two files", output)
		case isAmong(output, read):
			return fmt.Errorf("%s is both input and output; choose another output", output)
		case store.Owns(output):
			return fmt.Errorf("%s is a name that its run keeps for itself; choose another output", output)
		}
		if err := store.CheckWritable(output); err != nil {
			return err
		}
	}
	return nil
}

// isAmong reports whether a path leads to the same file as one of some others.
func isAmong(path string, others []string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

// The options that inputs pass on to the footers of what is made from them.
const (
	OptionClockBound = "clock_error_bound_s"
	OptionConfidence = "confidence"
	optionImport     = "import"
)

// Origin returns what a footer records of the inputs, and of the options of the stages that led to them.
func (s Set) Origin() store.Origin {
	origin := store.Origin{Options: map[string]string{}, Topology: s.topology}
	for _, in := range s.inputs {
		origin.Inputs = append(origin.Inputs, in.ID)
		for name, value := range in.Origin.Options {
			// Of several bounds, the widest holds for all.
			if name != OptionClockBound || parseBound(value) >= parseBound(origin.Options[name]) {
				origin.Options[name] = value
			}
		}
		if in.Log != nil && in.Log.flags != "" {
			origin.Options[optionImport] = in.Log.flags
		}
	}
	return origin
}

func parseBound(text string) float64 {
	bound, _ := strconv.ParseFloat(text, 64) // one that is absent or damaged reads as 0
	return bound
}

// Runs returns what the inputs say of the runs behind them. A log is among them once it has been read.
func (s Set) Runs() (runs []table.Run) {
	for _, in := range s.inputs {
		first := len(runs)
		switch {
		case in.Manifest != nil:
			runs = append(runs, RunOf(in.Manifest))
		case in.Log != nil && in.Log.result != nil:
			runs = append(runs, in.Log.run())
		case in.Table == store.Summaries:
			runs = append(runs, in.Origin.Runs...)
		}
		for i := first; i < len(runs); i++ {
			in.place.applyToScope(&runs[i].Cluster, &runs[i].Night, &runs[i].Labels)
		}
	}
	return runs
}
