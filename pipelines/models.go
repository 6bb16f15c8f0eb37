package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// importedModels is what an input holds that has only other programs' finished models.
// Unlike a models table, it does not stand for the samples beside it, which are fitted too.
const importedModels = "imported models"

// storedModels returns the named models among the inputs in table order, with those that follow from them.
func (w *work) storedModels(names []string) ([]table.Model, error) {
	var all []table.Model
	for _, in := range w.inputs {
		found, err := w.modelsIn(in)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	// Classes are made again from the pairs, so that they and the tree agree with this job's options.
	if slices.ContainsFunc(all, func(m table.Model) bool { return m.SrcHost != "" }) {
		all = slices.DeleteFunc(all, func(m table.Model) bool { return m.Class != "" })
	}
	var have []string
	for i := range all {
		if !slices.Contains(have, all[i].Name) {
			have = append(have, all[i].Name)
		}
	}
	for _, name := range names {
		stored := len(all)
		for i := 0; i < stored && !slices.Contains(have, name); i++ {
			if m, ok := models.Derive(name, &all[i]); ok {
				all = append(all, m)
			}
		}
		if len(all) == stored && !slices.Contains(have, name) && have != nil && !w.fitsModels() {
			return nil, fmt.Errorf("%s has no %s model, only %s; make one with fit --model %s",
				w.holding(store.Models, importedModels)[0].path, name, strings.Join(have, " and "), name)
		}
	}
	slices.SortStableFunc(all, func(a, b table.Model) int { return compareSubjects(&a, &b) })
	return all, nil
}

func compareSubjects(a, b *table.Model) int {
	x, y := schema.Subject(&a.Key), schema.Subject(&b.Key)
	return schema.CompareKeys(&x, &y)
}

// fitsModels reports whether there are measurements to fit. Beside a models table they are only for show.
func (w *work) fitsModels() bool {
	return len(w.holding(store.Models)) == 0 && len(w.holding(store.Samples, store.Summaries)) > 0
}

func (w *work) modelsIn(in *input) (found []table.Model, err error) {
	path := in.path
	switch {
	case in.isLog && in.table == importedModels:
		return w.readForeignModels(in)
	case in.manifest != nil && in.manifest.Models != "":
		path = filepath.Join(path, in.manifest.Models)
	case in.table != store.Models:
		return nil, nil
	}
	err = withFile(path, func(f *store.File) error {
		found, err = f.ReadModels()
		return err
	})
	return found, err
}

// hostListOf names the file that says who the numbered hosts of an archive or a table are.
func hostListOf(path string) string { return path + ".hosts" }

func (in *input) readHostList() (err error) {
	if in.hostList, err = store.ReadSmall(hostListOf(in.path)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (w *work) readForeignModels(in *input) (found []table.Model, err error) {
	err = in.reopen(func(file io.ReadSeeker) error {
		var result ingest.Result
		if found, result, err = ingest.ReadModels(in.path, w.runID(in), file, in.hostList, w.Ingest); err == nil {
			w.reportLog(in, result)
		}
		return err
	})
	return found, err
}

// pairModels gives the stored and the fitted models as one sequence in table order. It may give more than those named.
func (w *work) pairModels(names []string, each func(*table.Model) error) error {
	stored, err := w.storedModels(names)
	if err != nil {
		return err
	}
	keep, missing := w.pairFilter()
	if keep != nil {
		stored = slices.DeleteFunc(stored, func(m table.Model) bool { return !keep(&m.Key) })
	}
	upTo := func(next *table.Model) (err error) {
		for ; err == nil && len(stored) > 0 && (next == nil || compareSubjects(&stored[0], next) <= 0); stored = stored[1:] {
			err = each(&stored[0])
		}
		return err
	}
	if w.fitsModels() {
		anyStored := len(stored) > 0
		err := w.fitModels(names, func(m *table.Model) error { return cmp.Or(upTo(m), each(m)) })
		if err != nil && (!anyStored || !errors.Is(err, schema.ErrNoSuchPair)) {
			return err
		}
	} else if err := missing(); err != nil {
		return err
	}
	return upTo(nil)
}

// allModels gives the named models of pairs, and after each night those of its classes. It fills w.hierarchies.
func (w *work) allModels(names []string, each func(*table.Model) error) error {
	named := func(m *table.Model) error {
		if len(names) > 0 && !slices.Contains(names, m.Name) {
			return nil
		}
		return each(m)
	}
	finder := hierarchy.Finder{Supplied: w.supplied, Found: func(h *hierarchy.Hierarchy) error {
		if h.Strangers != nil {
			w.Log.say(Warning, "the topology does not name %s, each of which counts as a switch of its own",
				text.Few(h.Strangers))
		}
		w.hierarchies = append(w.hierarchies, h)
		for i := range h.Classes {
			if err := named(&h.Classes[i]); err != nil {
				return err
			}
		}
		return nil
	}}
	w.hierarchies = nil
	if w.Pair != "" {
		return w.pairModels(names, named)
	}
	err := w.pairModels(names, func(m *table.Model) error {
		if err := finder.Add(m); err != nil {
			return err
		}
		return named(m)
	})
	if err != nil {
		return err
	}
	return finder.Finish()
}
