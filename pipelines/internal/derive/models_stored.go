package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/table"
)

// Stored returns the finished models among the inputs in table order, with any named ones that follow from them.
func (m Models) Stored() (all []table.Model, err error) {
	for _, in := range m.tables.inputs.All() {
		found, err := in.ReadModels()
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	// Classes are made again from the pairs, so that they and the tree agree with these options.
	withPairs := labels.SettingsOf(all, func(model *table.Model) bool { return model.SrcHost != "" })
	all = slices.DeleteFunc(all, func(model table.Model) bool {
		return model.Class != "" && withPairs[schema.Setting(&model.Key)]
	})
	storedNames := namesOf(all)
	for _, name := range m.names {
		derived := deriveAll(name, all)
		isLacking := derived == nil && storedNames != nil && !slices.Contains(storedNames, name)
		if isLacking && (m.tables.inputs.Has(store.Models) || !m.tables.hasMeasurementsToFit()) {
			holder := m.tables.inputs.Holding(store.Models, input.ImportedModels).Name()
			return nil, fmt.Errorf("%s has no %s model, only %s; make one with fit --model %s",
				holder, name, strings.Join(storedNames, " and "), name)
		}
		all = append(all, derived...)
	}
	slices.SortStableFunc(all, func(a, b table.Model) int { return compareSubjects(&a, &b) })
	return all, nil
}

// namesOf lists the names of some models, each once, in the order in which they come.
func namesOf(all []table.Model) (names []string) {
	for i := range all {
		if !slices.Contains(names, all[i].Name) {
			names = append(names, all[i].Name)
		}
	}
	return names
}

// deriveAll returns the models of a name that follow from some others, for the clusters and labels that have none.
func deriveAll(name string, from []table.Model) (derived []table.Model) {
	hasOwn := labels.SettingsOf(from, func(model *table.Model) bool { return model.Name == name })
	for i := range from {
		if hasOwn[schema.Setting(&from[i].Key)] {
			continue
		}
		if model, follows := models.Derive(name, &from[i]); follows {
			derived = append(derived, model)
		}
	}
	return derived
}
