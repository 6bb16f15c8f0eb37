package topology

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pongfit/pongfit/internal/text"
)

// yamlTopology is one entry of topology.yaml. Flat and torus entries have no tree, blocks or rings.
type yamlTopology struct {
	Name    string `yaml:"topology"`
	Default bool   `yaml:"cluster_default"`
	Tree    struct {
		Switches []yaml.Node `yaml:"switches"`
	} `yaml:"tree"`
	Block struct {
		Blocks []yaml.Node `yaml:"blocks"`
		Sizes  []int       `yaml:"block_sizes"`
	} `yaml:"block"`
	Ring struct {
		Rings []yaml.Node `yaml:"rings"`
	} `yaml:"ring"`
}

// readSlurmYAML reads the default topology of a topology.yaml.
func readSlurmYAML(name, content string) ([]*netSwitch, error) {
	var topologies []yamlTopology
	if err := yaml.Unmarshal([]byte(content), &topologies); err != nil {
		return nil, fmt.Errorf("%s: %s; a topology.yaml is a list whose entries start with \"- topology: NAME\"",
			name, yamlFault(err))
	}
	chosen, err := defaultTopology(topologies)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	entries := slices.Concat(chosen.Tree.Switches, chosen.Block.Blocks, chosen.Ring.Rings)
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: the default topology, %q, has no switches or blocks; "+
			"move cluster_default: true to one that has, or leave out --topology", name, text.Excerpt(chosen.Name))
	}
	var switches []*netSwitch
	room := maxHosts
	for _, entry := range entries {
		s, err := readYAMLSwitch(&entry, room)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, entry.Line, err)
		}
		switches = append(switches, s)
		room -= len(s.hosts) + len(s.switches)
	}
	joined, err := largerBlocks(switches, chosen.Block.Sizes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return append(switches, nestBlocks(joined, entries[0].Line)...), nil
}

// defaultTopology returns the first that is marked as the default, as Slurm does, or else the only one.
func defaultTopology(topologies []yamlTopology) (*yamlTopology, error) {
	var names []string
	for i, t := range topologies {
		if t.Default || len(topologies) == 1 {
			return &topologies[i], nil
		}
		names = append(names, text.Excerpt(t.Name))
	}
	return nil, fmt.Errorf("none of the topologies (%s) is the default; give one cluster_default: true", text.Few(names))
}

// readYAMLSwitch reads a switch or a block, which may name up to room hosts or switches.
func readYAMLSwitch(entry *yaml.Node, room int) (*netSwitch, error) {
	var fields map[string]string
	if err := entry.Decode(&fields); err != nil {
		return nil, fmt.Errorf("%s; write names and lists as text, such as nodes: n[01-16]", yamlFault(err))
	}
	s := &netSwitch{name: fields["switch"] + fields["block"] + fields["ring"], line: entry.Line}
	var err error
	s.hosts, err = expand(strings.ReplaceAll(fields["nodes"], " ", ""), room)
	if err != nil {
		return nil, err
	}
	s.switches, err = expand(strings.ReplaceAll(fields["children"], " ", ""), room)
	if err != nil {
		return nil, err
	}
	// One that has only its name is still empty. With any other key and no members, that key is misspelt.
	_, hasNodes := fields["nodes"]
	_, hasChildren := fields["children"]
	if s.name == "" || len(fields) > 1 && !hasNodes && !hasChildren {
		return nil, errors.New(`an entry needs "switch" or "block", and "nodes" or "children"`)
	}
	return s, nil
}

// yamlFault words the first of the library's complaints on one line.
func yamlFault(err error) string {
	message := err.Error()
	if wrongTypes, ok := errors.AsType[*yaml.TypeError](err); ok && len(wrongTypes.Errors) > 0 {
		message, _, _ = strings.Cut(wrongTypes.Errors[0], " into ") // what follows is the name of a Go type
		message = strings.Replace(message, "cannot unmarshal !!", "unexpected ", 1)
	}
	return text.Printable(strings.TrimPrefix(message, "yaml: "))
}
