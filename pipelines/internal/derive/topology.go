package derive

import (
	"errors"
	"fmt"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// ErrNoHierarchy is in the error about inputs that have too few pairs to show one.
var ErrNoHierarchy = errors.New("shows no hierarchy")

// Hierarchies goes through the models for the sake of their hierarchies. Inputs that are only trees have none.
func (t *Tables) Hierarchies() ([]*hierarchy.Hierarchy, error) {
	if t.inputs.Holding(store.Topology).Len() == t.inputs.Len() {
		return nil, nil
	}
	return t.Models().EachChecked(func(*table.Model) error { return nil })
}

// Memberships returns the topology table of some hierarchies, or if they have no tree, of the supplied one.
func (t *Tables) Memberships(hierarchies []*hierarchy.Hierarchy) (rows []table.Membership, err error) {
	for _, h := range hierarchies {
		rows = append(rows, h.Rows()...)
	}
	if supplied := t.inputs.Topology(); rows == nil && supplied != nil {
		rows = supplied.Rows("", "", false)
	}
	if rows == nil {
		return nil, fmt.Errorf("%s %w, which takes named hosts and half of their pairs; "+
			"measure more, or supply the tree with --topology", t.inputs.Name(), ErrNoHierarchy)
	}
	return rows, nil
}
