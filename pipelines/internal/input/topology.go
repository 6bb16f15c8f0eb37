package input

import (
	"fmt"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// findTopology returns the tree in a file if one is named, or else the last that came with an input, or nil.
func findTopology(file string, inputs []*Input) (found *topology.Tree, err error) {
	if file != "" {
		return ReadTopology(file)
	}
	for _, in := range inputs {
		tree := in.Origin.Topology
		if in.Table == store.Topology {
			tree, err = ReadTopology(in.Path)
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
func ReadTopology(path string) (*topology.Tree, error) {
	isParquet, err := store.IsParquet(path)
	if err != nil {
		return nil, fmt.Errorf("--topology: %w (to write the tree that fit finds, use --save-topology)", err)
	}
	if isParquet {
		return readTopologyTable(path)
	}
	data, err := store.ReadSmall(path)
	if err != nil {
		return nil, err
	}
	return topology.Parse(path, data)
}

func readTopologyTable(path string) (*topology.Tree, error) {
	var lastNight []table.Membership
	err := store.ReadMemberships(path, func(row *table.Membership) error {
		if lastNight != nil && row.Night > lastNight[0].Night {
			lastNight = nil
		}
		if lastNight == nil || row.Night == lastNight[0].Night {
			lastNight = append(lastNight, *row)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	tree, isTree := topology.FromRows(lastNight)
	if !isTree {
		return nil, fmt.Errorf("%s is no tree: every host needs a group at every level, "+
			"and each group must lie within one of the next level", path)
	}
	return tree, nil
}
