package derive

import (
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/table"
)

// StreamModels calls each with the models of a table that is as pongfit wrote it, one at a time.
func StreamModels(in *input.Input, each func(*table.Model) error) error {
	return store.WithFile(in.Path, func(f *store.File) error { return f.EachModel(schema.Models, each) })
}

var surveyedColumns = schema.Only(schema.Models, "cluster", "labels", "src_host", "class", "model")

// streamable returns the table whose pairs are all the models there are to give, in the right order, or else nil.
// Those need not be held in memory, as Stored does.
func (m Models) streamable() (*input.Input, error) {
	inputs := m.tables.inputs
	mayHaveModels := func(in *input.Input) bool {
		return in.Table == store.Models || in.Table == input.ImportedModels || in.Manifest != nil && in.Manifest.Models != ""
	}
	holders := slices.DeleteFunc(slices.Clone(inputs.All()), func(in *input.Input) bool { return !mayHaveModels(in) })
	if len(holders) != 1 || holders[0].Table != store.Models || !holders[0].IsSorted || m.tables.hasMeasurementsToFit() {
		return nil, nil
	}
	all, withPairs, byName := labels.Settings{}, labels.Settings{}, map[string]labels.Settings{}
	err := store.WithFile(holders[0].Path, func(f *store.File) error {
		return f.EachModel(surveyedColumns, func(model *table.Model) error {
			all.Add(&model.Key)
			if model.SrcHost == "" {
				return nil
			}
			if byName[model.Name] == nil {
				byName[model.Name] = labels.Settings{}
			}
			withPairs.Add(&model.Key)
			byName[model.Name].Add(&model.Key)
			return nil
		})
	})
	mustBeDerived := func(name string) bool { return len(byName[name]) < len(all) }
	if err != nil || len(all) == 0 || len(withPairs) < len(all) || slices.ContainsFunc(m.names, mustBeDerived) {
		return nil, err
	}
	return holders[0], nil
}

// eachStreamed is eachOfPairs for a streamable table. Its classes are left out, since they are made again.
func (m Models) eachStreamed(in *input.Input, each func(*table.Model) error) error {
	selection := m.tables.options.newFilter()
	err := StreamModels(in, func(model *table.Model) error {
		if model.Class != "" || !selection.keep(&model.Key) {
			return nil
		}
		return each(model)
	})
	if err != nil {
		return err
	}
	return selection.checkKeptAny()
}
