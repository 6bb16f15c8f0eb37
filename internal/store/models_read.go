package store

import (
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// modelID is what the rows of one model share.
type modelID struct {
	table.Key
	class, name string
}

func idOf(m *table.Model) modelID { return modelID{m.Key, m.Class, m.Name} }

// EachModel calls each with some columns of every stretch of rows that are of one model. In a table as pongfit writes
// it, that is the whole model. The models are each's to keep.
func (f *File) EachModel(columns []schema.Column[schema.ModelRow], each func(*table.Model) error) error {
	var model *table.Model
	var params []table.Param
	flush := func() error {
		if model == nil {
			return nil
		}
		if len(params) > 0 {
			model.Params, params = slices.Clone(params), params[:0]
		}
		return each(model)
	}
	row := schema.ModelRow{Model: new(table.Model)}
	required := []string{"model", "param", "value", "size_lo_bytes"}
	err := ReadRows(f, columns, required, &row, func(bool) error {
		if model == nil || idOf(model) != idOf(row.Model) {
			if err := flush(); err != nil {
				return err
			}
			model = new(*row.Model)
			if model.Status == "" {
				model.Status = table.Fitted
			}
		}
		if row.Param.Name != "" {
			params = append(params, row.Param)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// ReadModels reads a models table, whose rows may be in any order.
func (f *File) ReadModels() ([]table.Model, error) {
	var models []table.Model
	places := map[modelID]int{}
	err := f.EachModel(schema.Models, func(piece *table.Model) error {
		if place, isKnown := places[idOf(piece)]; isKnown {
			models[place].Params = append(models[place].Params, piece.Params...)
		} else {
			places[idOf(piece)], models = len(models), append(models, *piece)
		}
		return nil
	})
	return models, err
}
