package pipelines

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/transform"
)

// input is one of a job's inputs.
type input struct {
	path     string
	info     os.FileInfo // nil for standard input
	id       store.InputID
	table    string          // what it holds: store.Samples for runs and logs too
	rows     int64           // unknown for a log
	origin   store.Origin    // of a Parquet file
	manifest *store.Manifest // of a run
	isLog    bool
	sorted   bool           // a table as pongfit wrote it
	optional bool           // one of a results folder's tables, which a verb takes if it can
	onClock  bool           // a run of times on the global clock, whose point is their distributions
	spool    *os.File       // of a pipe
	hostList []byte         // beside a file of foreign models
	result   *ingest.Result // of a log, once it has been read
}

// work is a job under way. It remembers the stages that it has run.
type work struct {
	*Job
	inputs                []*input
	scattered             bool          // some series comes in pieces that are not adjacent
	summaries, histograms *store.Sorter // nil until they are asked for
	bothAtOnce            bool          // both will be, so one pass makes them
	allowMeans            bool          // series without a histogram go unmentioned
	averages              tally         // series that have no histogram

	supplied    *topology.Tree         // by the user, now or in an earlier stage
	hierarchies []*hierarchy.Hierarchy // by night, once the models have been through
}

func (w *work) close() {
	for _, sorter := range []*store.Sorter{w.summaries, w.histograms} {
		if sorter != nil {
			sorter.Close()
		}
	}
}

func describeStatus(m *store.Manifest) string {
	s := m.Status
	switch {
	case s == store.Running:
		s = "unfinished: still running, or killed"
	case m.Reason != "":
		s += ": " + m.Reason
	}
	if c := m.Coverage; c != nil {
		s += fmt.Sprintf("; %d of %d %ss measured", c.Measured, c.Planned, c.Unit)
	}
	return s
}

// holding returns the inputs that hold one of the tables.
func (w *work) holding(tables ...string) []*input {
	return slices.DeleteFunc(slices.Clone(w.inputs), func(in *input) bool { return !slices.Contains(tables, in.table) })
}

// requireOnly fails if an input holds a table from which verb cannot work.
func (w *work) requireOnly(verb string, tables ...string) error {
	if len(w.holding(tables...)) > 0 {
		w.inputs = slices.DeleteFunc(w.inputs, func(in *input) bool { return in.optional && !slices.Contains(tables, in.table) })
	}
	for _, in := range w.inputs {
		if !slices.Contains(tables, in.table) {
			return fmt.Errorf("%s holds %s, and %s needs %s; name the run or file it was made from", in.path, in.table, verb, strings.Join(tables, " or "))
		}
	}
	return nil
}

// checkOutput fails early for an output that cannot be written, or that would destroy an input or a run's own files.
func (w *work) checkOutput(path string) error {
	info, err := os.Stat(path)
	if err == nil && slices.ContainsFunc(w.inputs, func(in *input) bool { return os.SameFile(info, in.info) }) {
		return fmt.Errorf("%s is both input and output; choose another output", path)
	}
	if store.Owns(path) {
		return fmt.Errorf("%s is a name that its run keeps for itself; choose another output", path)
	}
	return store.CheckWritable(path)
}

// checkOutputs checks those of two outputs that are named.
func (w *work) checkOutputs(a, b string) error {
	if a != "" && filepath.Clean(a) == filepath.Clean(b) {
		return fmt.Errorf("%s is named for two outputs; choose two files", a)
	}
	for _, path := range []string{a, b} {
		if path != "" {
			if err := w.checkOutput(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// readSamples hands the input's samples to each.
func (w *work) readSamples(in *input, whole bool, each func(b store.Batch, rows int64) error) error {
	if in.isLog {
		return w.readLog(in, func(b *logRows) error { return each(b.series, 0) })
	}
	parts := []store.Part{{Rows: in.rows}}
	if in.manifest != nil {
		parts = in.manifest.Parts
	}
	for _, part := range parts {
		path := filepath.Join(in.path, part.File)
		err := withFile(path, func(f *store.File) error {
			if f.Table != store.Samples || f.Rows != part.Rows {
				return fmt.Errorf("%s is not the file that %s lists; restore it", path, store.ManifestName)
			}
			return f.ReadSamples(whole, each)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func withFile(path string, use func(*store.File) error) error {
	f, err := store.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// clockBound is the option that carries the global clock's error.
const clockBound = "clock_error_bound_s"

func spellSteps(steps []transform.Step) string {
	var words []string
	for _, step := range steps {
		words = append(words, step.String())
	}
	return strings.Join(words, " ")
}

// origin records the inputs, and the options of the stages that lead from them to a table.
func (w *work) origin(tableName string) store.Origin {
	o := store.Origin{Options: map[string]string{}, Topology: w.supplied}
	for _, in := range w.inputs {
		o.Inputs = append(o.Inputs, in.id)
		for name, value := range in.origin.Options {
			// Of several bounds, the widest holds for all. An absent or damaged one reads as 0.
			old, _ := strconv.ParseFloat(o.Options[name], 64)
			if own, _ := strconv.ParseFloat(value, 64); name != clockBound || own >= old {
				o.Options[name] = value
			}
		}
		if in.isLog && w.importFlags() != "" {
			o.Options["import"] = w.importFlags()
		}
	}
	if tableName == store.Summaries || tableName == store.Findings {
		o.Runs = w.runs()
	}
	if len(w.holding(store.Samples)) > 0 && tableName != store.Histograms {
		if o.Options["rule"] = w.Rule.String(); w.Steps != nil {
			o.Options["steps"] = spellSteps(w.Steps)
		}
	}
	if w.Pair != "" {
		o.Options["pair"] = w.Pair
	}
	if tableName == store.Models {
		for name, value := range map[string]any{
			"model": strings.Join(w.Models, ","), "max-error": w.Fit.MaxError, "min-points": w.Fit.MinPoints, "confidence": w.Fit.Confidence,
		} {
			if text := fmt.Sprint(value); text != "" && text != "0" {
				o.Options[name] = text
			}
		}
	}
	return o
}
