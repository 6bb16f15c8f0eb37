// Package hierarchy sorts the fitted pairs of each night into classes, and gives each class a model.
package hierarchy

import (
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// Hierarchy is one night's tree, and the models of its classes of pair.
type Hierarchy struct {
	Cluster, Night string
	Labels         string         // as in table.Key: each set of labels has a hierarchy of its own
	Tree           *topology.Tree // nil if too few pairs were measured to tell
	Classes        []table.Model
	Strangers      []string // measured hosts that a supplied tree does not name

	withNodes bool // pairs within a node were measured
}

// Rows returns the hierarchy as rows of the topology table.
func (h *Hierarchy) Rows() []table.Membership {
	if h.Tree == nil {
		return nil
	}
	rows := h.Tree.Rows(h.Cluster, h.Night, h.withNodes)
	for i := range rows {
		rows[i].Labels = h.Labels
	}
	return rows
}

// Finder watches the models of pairs go by in table order, and finds the hierarchy of each night.
type Finder struct {
	// Supplied is the tree to use in place of the one that the pairs show. It may be nil.
	Supplied *topology.Tree
	// Found is called with each hierarchy once its night has ended.
	Found func(*Hierarchy) error

	night *classifier
	scope table.Key // of that night
}

// Add takes in a model. If it begins a new night, the night before is finished first.
func (f *Finder) Add(m *table.Model) error {
	if f.night == nil || schema.Scope(&m.Key) != f.scope {
		if err := f.Finish(); err != nil {
			return err
		}
		f.night, f.scope = newClassifier(&m.Key), schema.Scope(&m.Key)
	}
	f.night.add(m)
	return nil
}

// Finish ends the last night.
func (f *Finder) Finish() error {
	night := f.night
	if night == nil {
		return nil
	}
	f.night = nil
	found, err := night.finish(f.Supplied)
	if err != nil {
		return err
	}
	return f.Found(found)
}

// StandIns returns the models of the class of a pair that has none of its own, filed under that pair.
// The pair is two hosts with a comma between. Without names, models of every name are returned.
func StandIns(hierarchies []*Hierarchy, pair string, names []string) []table.Model {
	var found []table.Model
	for _, h := range hierarchies {
		for i := range len(pair) {
			if pair[i] == ',' { // a host's name may have commas too
				found = append(found, h.standIns(pair[:i], pair[i+1:], names)...)
			}
		}
	}
	return found
}

func (h *Hierarchy) standIns(src, dst string, names []string) []table.Model {
	if h.Tree == nil {
		return nil
	}
	a, hasSrc := h.Tree.Index(src)
	b, hasDst := h.Tree.Index(dst)
	if !hasSrc || !hasDst {
		return nil
	}
	var found []table.Model
	for _, m := range h.Classes {
		if m.Class == topology.Class(h.Tree.Level(a, b)) && (names == nil || slices.Contains(names, m.Name)) {
			m.SrcHost, m.DstHost = src, dst
			found = append(found, m)
		}
	}
	return found
}
