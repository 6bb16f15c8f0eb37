package derive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// Models gives some models of the tables: the stored ones, and those fitted to the measurements.
type Models struct {
	tables     *Tables
	names      []string // none for those that suit the data
	tellDoubts bool
}

// Models returns the models that the options name.
func (t *Tables) Models() Models { return Models{tables: t, names: t.options.Models} }

// Named returns other models of the same tables.
func (m Models) Named(names []string) Models {
	m.names = names
	return m
}

// WithDoubts returns the same models, for which EachChecked also passes on the warnings of single fits.
func (m Models) WithDoubts() Models {
	m.tellDoubts = true
	return m
}

// ErrNothingToFit is in the error about inputs that give no model.
var ErrNothingToFit = errors.New("has nothing to fit")

// NothingToFitIn returns that error for some input, and for the models that were asked for, if any were.
func NothingToFitIn(input string, names ...string) error {
	return fmt.Errorf("%s %w %s to; see pongfit fit --help for what each model needs",
		input, ErrNothingToFit, cmp.Or(strings.Join(names, " or "), "a model"))
}

// Each calls each with the models of pairs in table order, and after each night with those of its classes. It returns
// the nights' hierarchies.
func (m Models) Each(each func(*table.Model) error) (hierarchies []*hierarchy.Hierarchy, err error) {
	eachNamed := func(model *table.Model) error {
		if len(m.names) > 0 && !slices.Contains(m.names, model.Name) {
			return nil
		}
		return each(model)
	}
	if m.tables.options.Pair != "" { // one pair has no classes
		return nil, m.eachOfPairs(eachNamed)
	}
	found := func(h *hierarchy.Hierarchy) error {
		if h.Strangers != nil {
			m.tables.options.Log.Say(notice.Warning,
				"the topology does not name %s, each of which counts as a switch of its own", text.Few(h.Strangers))
		}
		hierarchies = append(hierarchies, h)
		for i := range h.Classes {
			if err := eachNamed(&h.Classes[i]); err != nil {
				return err
			}
		}
		return nil
	}
	finder := hierarchy.Finder{Supplied: m.tables.inputs.Topology(), Found: found}
	err = m.eachOfPairs(func(model *table.Model) error {
		if err := finder.Add(model); err != nil {
			return err
		}
		return eachNamed(model)
	})
	if err != nil {
		return nil, err
	}
	err = finder.Finish()
	return hierarchies, err
}

// EachChecked is Each, and also says which fits failed. It fails if all did, or if there are none, and returns the
// hierarchies even then.
func (m Models) EachChecked(each func(*table.Model) error) ([]*hierarchy.Hierarchy, error) {
	var failures, doubts notice.Tally
	fitted := 0
	hierarchies, err := m.Each(func(model *table.Model) error {
		if model.Status == table.Failed {
			failures.Add("%s: %s was not fitted: %s", describe(model), model.Name, model.Warning)
			return each(model)
		}
		fitted++
		if model.Warning != "" && m.tellDoubts {
			doubts.Add("%s: %s: %s", describe(model), model.Name, model.Warning)
		}
		return each(model)
	})
	switch {
	case err != nil:
		return nil, err
	case fitted == 0 && failures.Count() > 0:
		return hierarchies, errors.New(failures.First())
	case fitted == 0:
		return hierarchies, NothingToFitIn(m.tables.inputs.Name(), m.names...)
	}
	doubts.Report(m.tables.options.Log, notice.Warning)
	failures.Report(m.tables.options.Log, notice.Partial)
	return hierarchies, nil
}

// describe names a model's pair and labels, and what was timed unless the model's name says that.
func describe(m *table.Model) string {
	name := labels.Beside(m.Label(), m.Labels)
	if m.Op == table.OpPingPong || ops.Of(m.Op).OwnModel {
		return name
	}
	timed := strings.Fields(m.Op + " " + m.Metric + " " + strings.TrimPrefix(m.Variant, m.Op))
	return name + ", " + strings.Join(timed, " ")
}

// Write writes the models as a table, and returns the nights' hierarchies.
func (m Models) Write(path string, origin store.Origin) (hierarchies []*hierarchy.Hierarchy, err error) {
	err = store.WriteModels(path, origin, func(write func(*table.Model) error) (err error) {
		hierarchies, err = m.WithDoubts().EachChecked(write)
		return err
	})
	return hierarchies, err
}

// eachOfPairs merges the stored and the fitted models into one sequence in table order. It may give more than those
// that are named.
func (m Models) eachOfPairs(each func(*table.Model) error) error {
	streamable, err := m.streamable()
	if err != nil {
		return err
	}
	if streamable != nil {
		return m.eachStreamed(streamable, each)
	}
	stored, err := m.Stored()
	if err != nil {
		return err
	}
	settled := m.tables.settledBy(stored)
	selection := m.tables.options.newFilter()
	stored = slices.DeleteFunc(stored, func(model table.Model) bool { return !selection.keep(&model.Key) })
	hasStored := len(stored) > 0
	// flushBefore hands on the stored models that precede one, or all if that is nil.
	flushBefore := func(next *table.Model) error {
		for len(stored) > 0 && (next == nil || compareSubjects(&stored[0], next) <= 0) {
			if err := each(&stored[0]); err != nil {
				return err
			}
			stored = stored[1:]
		}
		return nil
	}
	if m.tables.hasMeasurementsToFit() {
		err = m.eachFittedExcept(settled, func(fitted *table.Model) error {
			if err := flushBefore(fitted); err != nil {
				return err
			}
			return each(fitted)
		})
		isOnlyAmongStored := hasStored && (errors.Is(err, schema.ErrNoSuchPair) || errors.Is(err, ErrNoMatch))
		if isOnlyAmongStored {
			err = nil
		}
	} else {
		err = selection.checkKeptAny()
	}
	if err != nil {
		return err
	}
	return flushBefore(nil)
}

// hasMeasurementsToFit reports whether there are any, other than those that a models table was made from.
func (t *Tables) hasMeasurementsToFit() bool {
	isFitted := map[string]bool{}
	for _, in := range t.inputs.Holding(store.Models).All() {
		for _, from := range in.Origin.Inputs {
			isFitted[from.SHA256] = from.SHA256 != ""
		}
	}
	return slices.ContainsFunc(t.inputs.Holding(store.Samples, store.Summaries).All(), func(in *input.Input) bool {
		return !isFitted[in.ID.SHA256] && !in.HasResult(store.Models)
	})
}

// settledBy returns the clusters and labels whose measurements are only for show, since a models table has their fits.
func (t *Tables) settledBy(stored []table.Model) labels.Settings {
	settled := labels.Settings{}
	if t.inputs.Has(store.Models) {
		for i := range stored {
			settled.Add(&stored[i].Key)
		}
	}
	return settled
}

// IsOneModelsTable reports whether the models are just the rows of one sorted table, which has its classes already.
func (t *Tables) IsOneModelsTable() bool {
	stored := t.inputs.Holding(store.Models).All()
	return len(stored) == 1 && stored[0].IsSorted && t.options.Models == nil && len(t.options.Where) == 0 &&
		!t.hasMeasurementsToFit()
}

func compareSubjects(a, b *table.Model) int {
	x, y := schema.Subject(&a.Key), schema.Subject(&b.Key)
	return schema.CompareKeys(&x, &y)
}
