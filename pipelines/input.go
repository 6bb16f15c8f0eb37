package pipelines

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// input is one of a job's inputs.
type input struct {
	path     string
	info     os.FileInfo
	id       store.InputID
	table    string          // what it holds: store.Samples for runs and logs too
	rows     int64           // unknown for a log
	origin   store.Origin    // of a Parquet file
	manifest *store.Manifest // of a run
	isLog    bool
	onClock  bool           // a run of times on the global clock, whose point is their distributions
	hostList []byte         // beside a file of foreign models
	result   *ingest.Result // of a log, once it has been read
}

// work is a job under way. It remembers the stages that it has run.
type work struct {
	*Job
	inputs                []*input
	scattered             bool          // some series comes in pieces that are not adjacent
	summaries, histograms *store.Sorter // nil until they are asked for

	supplied    *topology.Tree // by the user, now or in an earlier stage
	hierarchies []*hierarchy   // by night, once the models have been through
}

// open looks at the inputs. Close the work after use.
func (j *Job) open() (*work, error) {
	if len(j.Inputs) == 0 {
		return nil, errors.New("no input; name a run folder, a Parquet file or a benchmark's output")
	}
	w := &work{Job: j}
	seen := map[string]string{}
	for _, path := range j.Inputs {
		in, err := openInput(path, j.Ingest)
		if err != nil {
			return nil, err
		}
		// Samples read twice would seem surer than they are.
		identity := in.id.SHA256
		if in.isLog {
			identity = w.importID(in)
		}
		if first, twice := seen[identity]; twice {
			j.Log.say(Warning, "%s holds the same data as %s, which is read once", path, first)
			continue
		}
		seen[identity] = path
		if m := in.manifest; m != nil && m.Status != store.Complete {
			j.Log.say(Partial, "%s is %s", path, describeStatus(m))
		}
		w.inputs, w.scattered = append(w.inputs, in), w.scattered || in.isLog && in.table == store.Samples
	}
	for _, in := range w.inputs {
		if run := w.runHolding(in.path); run != nil && !in.isLog && in.table == store.Samples && run.listsPart(in.path) {
			return nil, fmt.Errorf("%s is a part of %s and would count twice; name only one of them", in.path, run.path)
		}
	}
	return w, w.findTopology()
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

func openInput(path string, o ingest.Options) (*input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, store.ReadError(path, err)
	}
	in := &input{path: path, info: info, table: store.Samples, id: store.InputID{Name: filepath.Base(path)}}
	switch {
	case info.IsDir() && !store.IsRun(path):
		return nil, fmt.Errorf("%s is a folder without a %s, so it is no run; name the runs or files in it", path, store.ManifestName)
	case info.IsDir():
		return in, in.openRun()
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe or a device; save it to a file and name that", path)
	}
	if in.id.SHA256, _, err = store.Digest(path); err != nil {
		return nil, err
	}
	isParquet, err := store.IsParquet(path)
	if err != nil {
		return nil, err
	}
	if in.isLog = !isParquet; in.isLog {
		return in, in.openLog(o)
	}
	f, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	in.table, in.rows, in.origin = f.Table, f.Rows, f.Origin
	if in.rows == 0 {
		return nil, fmt.Errorf("%s has no rows; check the step that made it", path)
	}
	return in, nil
}

func (in *input) openLog(o ingest.Options) error {
	return in.reopen(func(file io.ReadSeeker) error {
		head, err := io.ReadAll(io.LimitReader(file, 1<<13))
		if err != nil {
			return store.ReadError(in.path, err)
		}
		if !ingest.HoldsModels(head, o) {
			return nil
		}
		in.table = importedModels
		return in.readHostList()
	})
}

func (in *input) openRun() (err error) {
	if in.manifest, err = store.ReadManifest(in.path); err != nil {
		return err
	}
	for _, p := range in.manifest.Parts {
		in.rows += p.Rows
	}
	// What later stages need of the provenance travels on in the footers.
	var p struct {
		Collector string
		Settings  struct{ Confidence float64 }
		Clock     struct {
			Bound float64 `json:"error_bound_s"`
		}
		Topology *topology.Tree
	}
	_ = json.Unmarshal(in.manifest.Provenance, &p) // an import has none
	in.origin = store.Origin{Options: map[string]string{}, Topology: p.Topology}
	if p.Settings.Confidence != 0 {
		in.origin.Options["confidence"] = fmt.Sprint(p.Settings.Confidence)
	}
	if in.onClock = p.Collector == "oneway" || p.Collector == "collective"; in.onClock {
		in.origin.Options[clockBound] = strconv.FormatFloat(p.Clock.Bound, 'g', -1, 64)
	}
	if in.id.SHA256 = in.manifest.Digest(); in.rows == 0 && in.manifest.Models != "" {
		in.table = importedModels
	} else if in.rows == 0 {
		return fmt.Errorf("%s holds no samples (it is %s); measure again", in.path, describeStatus(in.manifest))
	}
	return nil
}

// runHolding returns the input run in whose folder path lies, if there is one.
func (w *work) runHolding(path string) *input {
	dir, err := os.Stat(filepath.Dir(path))
	for _, in := range w.inputs {
		if err == nil && in.manifest != nil && os.SameFile(dir, in.info) {
			return in
		}
	}
	return nil
}

func (in *input) listsPart(path string) bool {
	return slices.ContainsFunc(in.manifest.Parts, func(p store.Part) bool { return p.File == filepath.Base(path) })
}

// holding returns the inputs that hold one of the tables.
func (w *work) holding(tables ...string) []*input {
	return slices.DeleteFunc(slices.Clone(w.inputs), func(in *input) bool { return !slices.Contains(tables, in.table) })
}

// requireOnly fails if an input holds a table from which verb cannot work.
func (w *work) requireOnly(verb string, tables ...string) error {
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

// readSamples hands the input's samples to each, in batches that are its to keep.
func (w *work) readSamples(in *input, whole bool, each func([]table.Series) error) error {
	if in.isLog {
		return w.readLog(in, each)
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

func (in *input) reopen(use func(io.ReadSeeker) error) error {
	f, err := os.Open(in.path)
	if err != nil {
		return store.ReadError(in.path, err)
	}
	defer f.Close()
	return use(f)
}

// clockBound is the option that carries the global clock's error.
const clockBound = "clock_error_bound_s"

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
	if len(w.holding(store.Samples)) > 0 && tableName != store.Histograms {
		o.Options["rule"] = w.Rule.String()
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
