// Package topology finds, reads and holds a cluster's hierarchy.
package topology

import (
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Tree is hosts in nested groups. A pair's class is the lowest level at which its hosts share a group.
type Tree struct {
	Hosts  []string   `json:"hosts"`  // in natural order
	Levels [][]string `json:"levels"` // from level 1 up: each host's group. The last has one group.
}

// everyone names a top group that has no name of its own.
const everyone = "all"

// Class names the pairs of a level; level 0 is within a node.
func Class(level int) string {
	if level == 0 {
		return "node"
	}
	return "level" + strconv.Itoa(level)
}

// Flat returns a tree of one level. Hosts must be in natural order.
func Flat(hosts []string) *Tree {
	return &Tree{hosts, [][]string{slices.Repeat([]string{everyone}, len(hosts))}}
}

// IsSound reports whether a tree from a file can be used.
func (t *Tree) IsSound() bool {
	if len(t.Hosts) == 0 || len(t.Levels) == 0 || !slices.IsSortedFunc(t.Hosts, schema.CompareNames) {
		return false
	}
	for l, groups := range t.Levels {
		if len(groups) != len(t.Hosts) {
			return false
		}
		parents := map[string]string{}
		for h := 0; l > 0 && h < len(groups); h++ {
			if parent, seen := parents[t.Levels[l-1][h]]; seen && parent != groups[h] {
				return false
			}
			parents[t.Levels[l-1][h]] = groups[h]
		}
	}
	return distinct(t.Levels[len(t.Levels)-1]) == 1
}

func distinct[T comparable](values []T) int {
	seen := map[T]bool{}
	for _, v := range values {
		seen[v] = true
	}
	return len(seen)
}

// Index returns a host's place in Hosts.
func (t *Tree) Index(host string) (int, bool) {
	return slices.BinarySearchFunc(t.Hosts, host, schema.CompareNames)
}

// Level returns the level of the pair of two places in Hosts.
func (t *Tree) Level(a, b int) int {
	if a == b {
		return 0
	}
	return 1 + slices.IndexFunc(t.Levels, func(groups []string) bool { return groups[a] == groups[b] })
}

// Groups returns the groups of a level, in the order of their first hosts, and each host's place among them.
func (t *Tree) Groups(level int) (names []string, of []int) {
	index := map[string]int{}
	for _, name := range t.Levels[level-1] {
		if _, seen := index[name]; !seen {
			index[name], names = len(names), append(names, name)
		}
		of = append(of, index[name])
	}
	return names, of
}

// Including returns a tree that has the given hosts, under their names as given.
// One that t has without its domain takes that place. The others are strangers, each in groups of its own below the top.
func (t *Tree) Including(hosts []string) (tree *Tree, strangers []string) {
	groups := map[string][]string{}
	for h, host := range t.Hosts {
		for _, level := range t.Levels {
			groups[host] = append(groups[host], level[h])
		}
	}
	top := t.Levels[len(t.Levels)-1][0]
	for _, host := range hosts {
		short := ShortName(host)
		switch {
		case groups[host] != nil:
		case groups[short] != nil && !slices.Contains(hosts, short):
			groups[host] = groups[short]
			delete(groups, short)
		default:
			groups[host], strangers = append(slices.Repeat([]string{host}, len(t.Levels)-1), top), append(strangers, host)
		}
	}
	return fromGroups(groups), strangers
}

// Only returns a tree of just the given hosts; see Including.
func (t *Tree) Only(hosts []string) *Tree {
	t, _ = t.Including(hosts)
	groups := map[string][]string{}
	for _, host := range hosts {
		at, _ := t.Index(host)
		for _, level := range t.Levels {
			groups[host] = append(groups[host], level[at])
		}
	}
	return fromGroups(groups)
}

// fromGroups makes a tree of each host's groups from level 1 up, of which all have as many.
func fromGroups(groups map[string][]string) *Tree {
	t := &Tree{}
	for host, own := range groups {
		t.Hosts, t.Levels = append(t.Hosts, host), make([][]string, len(own))
	}
	slices.SortFunc(t.Hosts, schema.CompareNames)
	for _, host := range t.Hosts {
		for l, name := range groups[host] {
			t.Levels[l] = append(t.Levels[l], name)
		}
	}
	return t
}

// Rows returns the tree as rows of the topology table, with level 0 if asked.
func (t *Tree) Rows(cluster, night string, withNodes bool) []table.Membership {
	var rows []table.Membership
	for h, host := range t.Hosts {
		row := table.Membership{Cluster: cluster, Night: night, Host: host, Group: host}
		if withNodes {
			rows = append(rows, row)
		}
		for l, groups := range t.Levels {
			row.Level, row.Group = int64(l+1), groups[h]
			rows = append(rows, row)
		}
	}
	return rows
}

// FromRows is the inverse of Rows, for one night's rows in any order. It reports false if they make no tree.
func FromRows(rows []table.Membership) (*Tree, bool) {
	var levels int64
	for _, r := range rows {
		levels = max(levels, r.Level)
	}
	if levels > maxLevels {
		return nil, false
	}
	groups := map[string][]string{}
	for _, r := range rows {
		if groups[r.Host] == nil {
			groups[r.Host] = make([]string, levels)
		}
		if r.Level > 0 {
			groups[r.Host][r.Level-1] = r.Group
		}
	}
	t := fromGroups(groups)
	if levels > 0 && distinct(t.Levels[levels-1]) > 1 {
		t.Levels = append(t.Levels, Flat(t.Hosts).Levels[0])
	}
	return t, t.IsSound() && !slices.ContainsFunc(t.Levels, func(groups []string) bool { return slices.Contains(groups, "") })
}

// LevelOf returns the level of two named hosts. Without names, without a tree, or for a host that it lacks, that is the top one.
func (t *Tree) LevelOf(a, b string) int {
	switch {
	case a == b && a != "":
		return 0
	case t == nil:
		return 1
	}
	i, hasA := t.Index(a)
	j, hasB := t.Index(b)
	if !hasA || !hasB {
		return len(t.Levels)
	}
	return t.Level(i, j)
}

// Packed returns, by level from 1, the group of each host in an order that keeps every group together.
func (t *Tree) Packed() (groups [][]int) {
	paths := make([][]int, len(t.Hosts))
	for level := len(t.Levels); level >= 1; level-- {
		_, of := t.Groups(level)
		for h, group := range of {
			paths[h] = append(paths[h], group)
		}
	}
	slices.SortFunc(paths, slices.Compare)
	groups = make([][]int, len(t.Levels))
	for _, path := range paths {
		for i, group := range slices.Backward(path) {
			groups[len(path)-1-i] = append(groups[len(path)-1-i], group)
		}
	}
	return groups
}
