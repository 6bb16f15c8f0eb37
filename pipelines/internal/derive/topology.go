package derive

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/input"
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

// Memberships returns the topology table of some hierarchies, or if they have no tree, of the supplied one,
// or else the selected rows of the topology tables among the inputs.
func (t *Tables) Memberships(hierarchies []*hierarchy.Hierarchy) (rows []table.Membership, err error) {
	for _, h := range hierarchies {
		rows = append(rows, h.Rows()...)
	}
	if supplied := t.inputs.Topology(); rows == nil && supplied != nil {
		rows = supplied.Rows("", "", false)
	}
	if stored := t.inputs.Holding(store.Topology); rows == nil && stored.Len() > 0 {
		return t.storedMemberships(stored)
	}
	if rows == nil {
		return nil, fmt.Errorf("%s %w, which takes named hosts and half of their pairs; "+
			"measure more, or supply the tree with --topology", t.inputs.Name(), ErrNoHierarchy)
	}
	return rows, nil
}

func (t *Tables) storedMemberships(stored input.Set) (rows []table.Membership, err error) {
	selection := Selection{Where: t.options.Where.Only("cluster", "night")}.newFilter()
	for _, in := range stored.All() {
		own, err := input.ReadMemberships(in.Path)
		if err != nil {
			return nil, err
		}
		scopes := map[table.Key]bool{}
		for i := range own {
			scopes[schema.ScopeOfMember(&own[i])] = true
		}
		// Of two trees of one scope, the later input's counts.
		rows = slices.DeleteFunc(rows, func(row table.Membership) bool { return scopes[schema.ScopeOfMember(&row)] })
		for _, row := range own {
			if selection.keep(new(schema.ScopeOfMember(&row))) {
				rows = append(rows, row)
			}
		}
	}
	return asSupplied(rows), selection.checkKeptAny()
}

// asSupplied gives the rows of one unlabelled cluster as those of any supplied tree: the last night's, under no name.
// Other rows are left as they are.
func asSupplied(rows []table.Membership) []table.Membership {
	lastNights := topology.LastNights(rows)
	for setting, own := range lastNights {
		if len(lastNights) == 1 && setting.Labels == "" {
			tree, _ := topology.FromRows(own) // it was checked when it was read
			return tree.Rows("", "", false)
		}
	}
	return rows
}
