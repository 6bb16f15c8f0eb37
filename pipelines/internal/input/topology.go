package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// findTopology returns the tree in a file if one is named, or else the last that came with an input, or nil.
// Inputs that are only topology tables serve no other data, and may hold any number of trees.
func findTopology(file string, where labels.Where, inputs []*Input) (found *topology.Tree, err error) {
	if file != "" {
		return readTopology(file, where)
	}
	if !slices.ContainsFunc(inputs, func(in *Input) bool { return in.Table != store.Topology }) {
		return nil, nil
	}
	for _, in := range inputs {
		tree := in.Origin.Topology
		if in.Table == store.Topology {
			tree, err = readTopology(in.Path, where)
			if err != nil {
				return nil, err
			}
		}
		if tree == nil {
			continue
		}
		if !tree.IsSound() {
			return nil, fmt.Errorf("%s: the topology recorded with it is damaged; name another with --topology", in.Path)
		}
		found = tree
	}
	return found, nil
}

// ReadTopology reads a scheduler's description of the switches, or the last night of a topology table.
func ReadTopology(path string) (*topology.Tree, error) { return readTopology(path, nil) }

func readTopology(path string, where labels.Where) (*topology.Tree, error) {
	isParquet, err := store.IsParquet(path)
	if err != nil {
		return nil, fmt.Errorf("--topology: %w (to write the tree that fit finds, use --save-topology)", err)
	}
	if isParquet {
		return readTopologyTable(path, where)
	}
	data, err := store.ReadSmall(path)
	if err != nil {
		return nil, err
	}
	return topology.Parse(path, data)
}

// readTopologyTable returns a table's one tree. If its clusters or labels have different ones, where must choose.
func readTopologyTable(path string, where labels.Where) (*topology.Tree, error) {
	rows, err := ReadMemberships(path)
	if err != nil {
		return nil, err
	}
	bySetting := topology.LastNights(rows)
	settings, chosen := labels.Settings{}, labels.Settings{}
	for setting := range bySetting {
		settings.Add(&setting)
		if where.Only("cluster").Match(&setting) {
			chosen.Add(&setting)
		}
	}
	if len(chosen) == 0 { // the table may be from other measurements, which had other labels
		chosen = settings
	}
	var first *topology.Tree
	for _, setting := range chosen.Sorted() {
		tree, _ := topology.FromRows(bySetting[setting]) // ReadMemberships has checked it
		first = cmp.Or(first, tree)
		if !reflect.DeepEqual(tree, first) {
			_, err := chosen.Only("a supplied topology")
			return nil, fmt.Errorf("%s holds several trees: %w", path, err)
		}
	}
	return first, nil
}

// ReadMemberships reads a topology table, and checks that each cluster, night and set of labels has a tree.
func ReadMemberships(path string) (rows []table.Membership, err error) {
	byScope := map[table.Key][]table.Membership{}
	err = store.ReadMemberships(path, func(row *table.Membership) error {
		scope := schema.ScopeOfMember(row)
		byScope[scope] = append(byScope[scope], *row)
		rows = append(rows, *row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	isSound := len(rows) > 0
	for _, members := range byScope {
		_, isTree := topology.FromRows(members)
		isSound = isSound && isTree
	}
	if !isSound {
		return nil, fmt.Errorf("%s is no tree: every host needs a group at every level, "+
			"and each group must lie within one of the next level", path)
	}
	return rows, nil
}
