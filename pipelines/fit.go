package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// Fitted says where WriteModels puts its results. It needs at least one of them.
type Fitted struct {
	Models   string // a Parquet file of the models of pairs and of classes
	Topology string // a Parquet file of the hierarchy
}

// WriteModels fits the job's models and writes them. A pair that cannot be
// fitted is a row with a status; if none can, the old file stays.
func (j *Job) WriteModels(to Fitted) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.checkOutputs(to.Models, to.Topology); err != nil {
		return err
	}
	if to.Models == "" {
		err = w.eachModel(j.Models, false, func(*table.Model) error { return nil })
	} else if err = w.requireOnly("fit", store.Samples, store.Summaries, importedModels, store.Topology); err == nil {
		err = store.WriteModels(to.Models, w.origin(store.Models), func(write func(*table.Model) error) error {
			return w.eachModel(j.Models, true, write)
		})
	}
	if err != nil || to.Topology == "" {
		return err
	}
	return w.writeTopology(to.Topology)
}

// EachModel calls each with the models among the inputs or, if there are none, with those fitted
// to them: the pairs', and after each night its classes'. With onlyClasses it gives just the latter.
func (j *Job) EachModel(onlyClasses bool, each func(*table.Model) error) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	given := 0
	err = w.eachModel(j.Models, !onlyClasses, func(m *table.Model) error {
		if onlyClasses && m.Class == "" {
			return nil
		}
		given++
		return each(m)
	})
	if err == nil && given == 0 {
		return fmt.Errorf("%s has no classes, which take two pairs or more, and half of all pairs or --topology", w.inputs[0].path)
	}
	return err
}

// eachModel gives the named models in table order. It says which failed, and if asked also which are in doubt.
func (w *work) eachModel(names []string, withDoubts bool, each func(*table.Model) error) error {
	var failed, doubts tally
	fitted := 0
	err := w.allModels(names, func(m *table.Model) error {
		if m.Status == table.Failed {
			failed.add("%s: %s was not fitted: %s", describeModel(m), m.Name, m.Warning)
		} else if fitted++; m.Warning != "" && withDoubts {
			doubts.add("%s: %s: %s", describeModel(m), m.Name, m.Warning)
		}
		return each(m)
	})
	switch {
	case err != nil:
		return err
	case fitted == 0 && failed.count > 0:
		return errors.New(failed.first[0])
	case fitted == 0:
		return fmt.Errorf("%s %w %s to; see pongfit fit --help for what each model needs",
			w.inputs[0].path, errNothingToFit, cmp.Or(strings.Join(names, " or "), "a model"))
	}
	doubts.report(w.Log, Warning)
	failed.report(w.Log, Partial)
	return nil
}

var errNothingToFit = errors.New("has nothing to fit")

// describeModel names a model's pair, and what was timed unless the model's name says that.
func describeModel(m *table.Model) string {
	if m.Op == table.OpPingPong || m.Op == table.OpPLogP || m.Op == table.OpSuperstep {
		return m.Label()
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s, %s %s %s", m.Label(), m.Op, m.Metric, strings.TrimPrefix(m.Variant, m.Op))), " ")
}

func (w *work) fitModels(names []string, each func(*table.Model) error) error {
	var total int64
	if in := w.alone(store.Summaries); in != nil {
		total = in.rows
	} else if err := w.summarise(); err != nil {
		return err
	} else {
		total = w.summaries.Len()
	}
	type result struct {
		models []table.Model
		read   int64
		err    error
	}
	var done int64
	options := w.fitOptions()
	return inOrder(w.workers(), w.eachSubjects, func(subjects [][]table.Summary) (r result) {
		for _, subject := range retest.Counted(subjects) {
			fitted, err := models.Fit(names, subject, options)
			r.models, r.read, r.err = append(r.models, fitted...), r.read+int64(len(subject)), cmp.Or(r.err, err)
		}
		return r
	}, func(r result) error {
		done += r.read
		w.Log.progress("fitting", done, total)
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
			if size >= 1<<10 && next.Attempt.N == 0 {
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

// Eval calls each with every pair's time at each size, or with classes set every class's, and warns of sizes
// beyond those measured. If the job names a pair that was not measured, its class answers for it.
func (j *Job) Eval(sizes []int64, classes bool, each func(m *table.Model, size int64, seconds float64) error) error {
	var beyond *table.Model
	eval := func(m *table.Model) error {
		curve, err := models.CurveOf(m)
		for i := 0; err == nil && i < len(sizes); i++ {
			if beyond == nil && m.MaxSize.Known && (sizes[i] < m.MinSize.N || sizes[i] > m.MaxSize.N) {
				beyond = m
			}
			err = each(m, sizes[i], curve.Time(sizes[i]))
		}
		return err
	}
	err := j.EachModel(classes, func(m *table.Model) error {
		if m.Status == table.Failed || m.Class != "" && !classes {
			return nil
		}
		return eval(m)
	})
	if errors.Is(err, schema.ErrNoSuchPair) {
		for i, m := range j.classModels() {
			if i == 0 {
				j.Log.say(Warning, "%s was not measured; these are the times of its class, %s", j.Pair, m.Class)
			}
			if err = eval(&m); err != nil {
				break
			}
		}
	}
	if err == nil && beyond != nil {
		j.Log.say(Warning, "times beyond the sizes measured (%s to %s for %s) are extrapolated",
			units.Size(beyond.MinSize.N), units.Size(beyond.MaxSize.N), beyond.Label())
	}
	return err
}

// classModels returns the models that stand for the job's pair, if the hierarchy has a place for it.
func (j *Job) classModels() []table.Model {
	all := *j
	all.Pair, all.Log = "", Log{Progress: j.Log.Progress}
	w, err := all.open()
	if err != nil {
		return nil
	}
	defer w.close()
	if w.allModels(j.Models, func(*table.Model) error { return nil }) != nil {
		return nil
	}
	return hierarchy.StandIns(w.hierarchies, j.Pair, w.Models)
}
