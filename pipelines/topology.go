package pipelines

import (
	"fmt"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// findTopology sets w.supplied to the tree that the job names, or else to one that came with an input.
func (w *work) findTopology() (err error) {
	if w.Topology != "" {
		w.supplied, err = readTopology(w.Topology)
		return err
	}
	for _, in := range w.inputs {
		tree := in.origin.Topology
		if in.table == store.Topology {
			if tree, err = readTopology(in.path); err != nil {
				return err
			}
		}
		if tree != nil && !tree.IsSound() {
			return fmt.Errorf("%s: the topology recorded with it is damaged; name another with --topology", in.path)
		} else if tree != nil {
			w.supplied = tree
		}
	}
	return nil
}

// readTopology reads Slurm's topology.conf, or the last night of a topology table.
func readTopology(path string) (*topology.Tree, error) {
	isParquet, err := store.IsParquet(path)
	if err != nil {
		return nil, fmt.Errorf("--topology: %w (to write the tree that fit finds, use --save-topology)", err)
	}
	if !isParquet {
		data, err := store.ReadSmall(path)
		if err != nil {
			return nil, err
		}
		return topology.Parse(path, data)
	}
	var rows []table.Membership
	var row table.Membership
	err = withFile(path, func(f *store.File) error {
		return store.ReadRows(f, schema.Topology, []string{"host", "level", "group_name"}, &row, func() error {
			if rows != nil && row.Night > rows[0].Night {
				rows = nil
			}
			if rows == nil || row.Night == rows[0].Night {
				rows = append(rows, row)
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	tree, ok := topology.FromRows(rows)
	if !ok {
		return nil, fmt.Errorf("%s is no tree: every host needs a group at every level, and each group must lie within one of the next level", path)
	}
	return tree, nil
}

// memberships returns the topology table of the nights that eachModel has been through.
func (w *work) memberships() ([]table.Membership, error) {
	var rows []table.Membership
	for _, h := range w.hierarchies {
		rows = append(rows, h.Rows()...)
	}
	if rows == nil && w.supplied != nil {
		rows = w.supplied.Rows("", "", false)
	}
	if rows == nil {
		return nil, fmt.Errorf("%s shows no hierarchy, which takes named hosts and half of their pairs; measure more, or supply the tree with --topology", w.inputs[0].path)
	}
	return rows, nil
}

func (w *work) writeTopology(path string) error {
	rows, err := w.memberships()
	if err != nil {
		return err
	}
	return store.WriteTable(path, store.Topology, w.origin(store.Models), schema.Topology, rows)
}

// EachMembership calls each with the rows of the topology table: the supplied tree, or the one that the inputs' pairs show.
func (j *Job) EachMembership(each func(*table.Membership) error) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	rows, err := source{w}.Topology()
	for i := 0; err == nil && i < len(rows); i++ {
		err = each(&rows[i])
	}
	return err
}
