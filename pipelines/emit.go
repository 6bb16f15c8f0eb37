package pipelines

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// Emit writes an output at path. Without a path, an output of one file goes to stdout.
func (j *Job) Emit(format emit.Format, o emit.Options, path string, stdout io.Writer) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	if path != "" && !format.Folder {
		if err := w.checkOutput(path); err != nil {
			return err
		}
		o.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	o.Fit, o.Warn = w.fitOptions(), func(text string) { j.Log.say(Warning, "%s", text) }
	// Runs on the global clock are drawn as distributions, unless a model is asked for.
	onlyHistograms := len(w.holding(store.Histograms)) == len(w.inputs)
	o.Distribution = o.Distribution || onlyHistograms || format.Draws && o.Model == "" && !slices.ContainsFunc(w.inputs, func(in *input) bool { return !in.onClock })
	files, err := format.Files(source{w}, o)
	if err != nil {
		return err
	}
	if path == "" {
		if format.Folder {
			return fmt.Errorf("%s writes a folder; say where with -o", format.Name)
		}
		if len(files) > 1 {
			j.Log.say(Info, "the list of hosts is written only with -o")
		}
		return files[0].Write(stdout)
	}
	if format.Folder {
		if err := store.MakeFolder(path); err != nil {
			return err
		}
	}
	for _, f := range files {
		target := path + f.Name
		if format.Folder {
			target = filepath.Join(path, f.Name)
		}
		if err := w.checkOutput(target); err != nil {
			return err
		}
		if err := store.WriteFile(target, f.Write); err != nil {
			return err
		}
	}
	return nil
}

// fitOptions returns the options with which the job's models are, or were, fitted.
func (w *work) fitOptions() models.Options {
	o := w.Fit
	if o.Confidence == 0 { // that of the collector
		o.Confidence, _ = strconv.ParseFloat(cmp.Or(w.origin(store.Samples).Options["confidence"], "0"), 64)
	}
	for _, in := range w.holding(store.Models) {
		// An option that is absent was at its default, which is zero.
		o.MaxError, _ = strconv.ParseFloat(cmp.Or(in.origin.Options["max-error"], "0"), 64)
		o.MinPoints, _ = strconv.Atoi(cmp.Or(in.origin.Options["min-points"], "0"))
	}
	return o
}

// source serves an emitter from a job's inputs.
type source struct{ w *work }

func (s source) Models(names ...string) ([]table.Model, error) {
	var all []table.Model
	err := s.w.eachModel(names, false, func(m *table.Model) error {
		all = append(all, *m)
		return nil
	})
	return all, err
}

func (s source) Topology() ([]table.Membership, error) {
	if s.w.hierarchies == nil && len(s.w.holding(store.Topology)) < len(s.w.inputs) {
		if err := s.w.eachModel(s.w.Models, false, func(*table.Model) error { return nil }); err != nil {
			return nil, err
		}
	}
	return s.w.memberships()
}

func (s source) Histograms(each func(*table.Histogram)) error {
	if len(s.w.holding(store.Samples, store.Histograms)) == 0 {
		return fmt.Errorf("%s holds %s; %w", s.w.inputs[0].path, s.w.inputs[0].table, errNoDistribution)
	}
	return s.w.eachHistogram(func(h *table.Histogram) error {
		each(h)
		return nil
	})
}

func (s source) Summaries(of func(*table.Key) bool, each func(*table.Summary)) error {
	if len(s.w.holding(store.Samples, store.Summaries)) == 0 {
		return nil
	}
	return s.w.eachSummary(func(sum *table.Summary) error {
		if of(&sum.Key) {
			each(sum)
		}
		return nil
	})
}

func (s source) Samples(of func(*table.Key) bool, each func(*table.Series)) error {
	return s.w.pieces(selection{inputs: s.w.holding(store.Samples), keep: of, stage: "reading"}, func(batch []table.Series) error {
		for i := range batch {
			each(&batch[i])
		}
		return nil
	})
}

func (s source) Verdicts() ([]*health.Verdict, error) { return s.w.verdicts() }

func (s source) Origin() []string {
	origin := s.w.origin(store.Models)
	lines := []string{"Made by pongfit " + Version() + "; do not edit."}
	const most = 5
	for _, in := range origin.Inputs[:min(len(origin.Inputs), most)] {
		lines = append(lines, fmt.Sprintf("Input: %s (sha256 %.12s)", in.Name, in.SHA256))
	}
	if more := len(origin.Inputs) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("Input: and %d more", more))
	}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(origin.Options)) {
		options = append(options, name+" "+origin.Options[name])
	}
	if options != nil {
		lines = append(lines, "Options: "+strings.Join(options, ", "))
	}
	return lines
}
