package pipelines

import (
	"fmt"
	"strings"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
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
	wanted := needs{verb: "fit", outputs: []string{to.Models, to.Topology}}
	if to.Models != "" {
		wanted.tables = []string{store.Samples, store.Summaries, input.ImportedModels, store.Topology}
	}
	tables, err := j.open(wanted)
	if err != nil {
		return err
	}
	defer tables.Close()
	origin := tables.Origin(store.Models)
	var hierarchies []*hierarchy.Hierarchy
	if to.Models == "" {
		hierarchies, err = tables.Hierarchies()
	} else {
		hierarchies, err = tables.Models().Write(to.Models, origin)
	}
	if err != nil || to.Topology == "" {
		return err
	}
	rows, err := tables.Memberships(hierarchies)
	if err != nil {
		return err
	}
	return store.WriteTable(to.Topology, store.Topology, origin, schema.Topology, rows)
}

// EachModel calls each with the models among the inputs or, if there are none, with those fitted
// to them: the pairs', and after each night its classes'. With onlyClasses it gives just the latter.
func (j *Job) EachModel(onlyClasses bool, each func(*table.Model) error) error {
	tables, err := j.open(needs{})
	if err != nil {
		return err
	}
	defer tables.Close()
	if !onlyClasses {
		_, err = tables.Models().WithDoubts().EachChecked(each)
		return err
	}
	classes := hierarchy.OnlyClasses{Each: each}
	if _, err := tables.Models().EachChecked(classes.Add); err != nil {
		return err
	}
	given, leftOut, err := classes.Finish()
	if err != nil {
		return err
	}
	if given == 0 {
		return fmt.Errorf("%s has no classes, which take two pairs or more, and half of all pairs or --topology",
			tables.Inputs().Name())
	}
	if leftOut != nil {
		j.Log.internal().Say(notice.Partial, "there are no classes for %s: no single pair was fitted there",
			strings.Join(leftOut, "; "))
	}
	return nil
}

// EachMembership calls each with the rows of the topology table: the supplied tree, or the one that the inputs' pairs
// show.
func (j *Job) EachMembership(each func(*table.Membership) error) error {
	tables, err := j.open(needs{})
	if err != nil {
		return err
	}
	defer tables.Close()
	hierarchies, err := tables.Hierarchies()
	if err != nil {
		return err
	}
	rows, err := tables.Memberships(hierarchies)
	if err != nil {
		return err
	}
	for i := range rows {
		if err := each(&rows[i]); err != nil {
			return err
		}
	}
	return nil
}
