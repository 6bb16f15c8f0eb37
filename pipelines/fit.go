package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// WriteModels fits the job's models and writes them as a Parquet file. A pair
// that cannot be fitted is a row with a status; if none can, the old file stays.
func (j *Job) WriteModels(path string) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	if err := cmp.Or(w.requireOnly("fit", store.Samples, store.Summaries), w.checkOutput(path)); err != nil {
		return err
	}
	return store.WriteModels(path, w.origin(store.Models), func(write func(*table.Model) error) error {
		return w.eachModel(j.Models, true, write)
	})
}

// EachModel calls each with the models among the inputs or, if there are none, with those fitted to them.
func (j *Job) EachModel(each func(*table.Model) error) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	return w.eachModel(j.Models, true, each)
}

// eachModel gives the named models in table order. It says which failed, and if asked also which are in doubt.
func (w *work) eachModel(names []string, withDoubts bool, each func(*table.Model) error) error {
	var failed, doubts tally
	fitted := 0
	source := w.fitModels
	if len(w.holding(store.Models)) > 0 {
		source = w.readModels
	}
	err := source(names, func(m *table.Model) error {
		if m.Status == table.Failed {
			failed.add("%s: %s was not fitted: %s", m.Label(), m.Name, m.Warning)
		} else if fitted++; m.Warning != "" && withDoubts {
			doubts.add("%s: %s: %s", m.Label(), m.Name, m.Warning)
		}
		return each(m)
	})
	switch {
	case err != nil:
		return err
	case fitted == 0 && failed.count > 0:
		return errors.New(failed.first[0])
	case fitted == 0:
		return fmt.Errorf("%s has nothing to fit %s to; see pongfit fit --help for what each model needs",
			w.inputs[0].path, cmp.Or(strings.Join(names, " or "), "a model"))
	}
	doubts.report(w.Log, Warning)
	failed.report(w.Log, Partial)
	return nil
}

func (w *work) fitModels(names []string, each func(*table.Model) error) error {
	if err := w.summarise(); err != nil {
		return err
	}
	type result struct {
		models []table.Model
		read   int64
		err    error
	}
	var done int64
	return inOrder(w.workers(), w.eachSubjects, func(subjects [][]table.Summary) (r result) {
		for _, subject := range subjects {
			fitted, err := models.Fit(names, subject, w.Fit)
			r.models, r.read, r.err = append(r.models, fitted...), r.read+int64(len(subject)), cmp.Or(r.err, err)
		}
		return r
	}, func(r result) error {
		done += r.read
		w.Log.progress("fitting", done, w.summaries.Len())
		for i := 0; r.err == nil && i < len(r.models); i++ {
			r.err = each(&r.models[i])
		}
		return r.err
	})
}

// eachSubjects hands on the summaries of a few subjects at a time, each subject's in a slice of its own.
func (w *work) eachSubjects(each func([][]table.Summary) error) error {
	var (
		batch   [][]table.Summary
		size    int
		subject table.Key
	)
	err := w.eachSummary(func(s *table.Summary) error {
		if next := schema.Subject(&s.Key); next != subject || batch == nil {
			guess := 0
			if batch != nil {
				guess = len(batch[len(batch)-1])
			}
			if size >= 1<<10 {
				if err := each(batch); err != nil {
					return err
				}
				batch, size = nil, 0
			}
			subject, batch = next, append(batch, make([]table.Summary, 0, guess))
		}
		batch[len(batch)-1], size = append(batch[len(batch)-1], *s), size+1
		return nil
	})
	if err != nil {
		return err
	}
	return each(batch)
}

func (w *work) readModels(names []string, each func(*table.Model) error) error {
	var all []table.Model
	for _, in := range w.holding(store.Models) {
		err := withFile(in.path, func(f *store.File) error {
			found, err := f.ReadModels()
			all = append(all, found...)
			return err
		})
		if err != nil {
			return err
		}
	}
	var have []string
	for i := range all {
		if !slices.Contains(have, all[i].Name) {
			have = append(have, all[i].Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(have, name) {
			return fmt.Errorf("%s has no %s model, only %s; make one with fit --model %s",
				w.holding(store.Models)[0].path, name, strings.Join(have, " and "), name)
		}
	}
	keep, missing := w.pairFilter()
	all = slices.DeleteFunc(all, func(m table.Model) bool {
		return len(names) > 0 && !slices.Contains(names, m.Name) || keep != nil && !keep(&m.Key)
	})
	slices.SortStableFunc(all, func(a, b table.Model) int {
		x, y := schema.Subject(&a.Key), schema.Subject(&b.Key)
		return schema.CompareKeys(&x, &y)
	})
	for i := range all {
		if err := each(&all[i]); err != nil {
			return err
		}
	}
	return missing()
}

// Eval calls each with every fitted model's time at each size, and warns of sizes beyond those measured.
func (j *Job) Eval(sizes []int64, each func(m *table.Model, size int64, seconds float64) error) error {
	var beyond *table.Model
	err := j.EachModel(func(m *table.Model) error {
		if m.Status == table.Failed {
			return nil
		}
		curve, err := models.CurveOf(m)
		for i := 0; err == nil && i < len(sizes); i++ {
			if beyond == nil && m.MaxSize.Known && (sizes[i] < m.MinSize.N || sizes[i] > m.MaxSize.N) {
				beyond = m
			}
			err = each(m, sizes[i], curve.Time(sizes[i]))
		}
		return err
	})
	if err == nil && beyond != nil {
		j.Log.say(Warning, "times beyond the sizes measured (%s to %s for %s) are extrapolated",
			units.Size(beyond.MinSize.N), units.Size(beyond.MaxSize.N), beyond.Label())
	}
	return err
}
