package topology

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/text"
)

const maxLevels = 16

// netSwitch is a switch or a block, with what hangs from it.
type netSwitch struct {
	name            string
	line            int
	hosts, switches []string
	level           int // -1 while it is being worked out
}

// treeOf nests the hosts of a file's switches. A switch's level is one above that of its highest child.
// Switches of one level that share a host or a child, as a fat tree's spines do, are one group.
func treeOf(name string, all []*netSwitch) (*Tree, error) {
	byName, levels := map[string]*netSwitch{}, 0
	for _, s := range all {
		if other := byName[s.name]; other != nil {
			return nil, fmt.Errorf("%s:%d: %q is also on line %d; list each switch once", name, s.line, s.name, other.line)
		}
		byName[s.name] = s
	}
	for _, s := range all {
		if err := s.findLevel(byName, 1); err != nil {
			return nil, fmt.Errorf("%s:%w", name, err)
		}
		levels = max(levels, s.level)
	}

	sets, groups := unionFind{}, map[string][]string{}
	for _, s := range all {
		for _, host := range s.hosts {
			groups[host] = nil
		}
	}
	for level := 1; level <= levels; level++ {
		for _, s := range slices.Backward(all) { // so that a group takes the name of its first switch
			if s.level == level {
				s.join(sets)
			}
		}
		for host := range groups {
			groups[host] = append(groups[host], sets.find("h" + host)[1:])
		}
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("%s names no host; give each leaf switch its nodes", name)
	}
	t := fromGroups(groups)
	t.Levels = append(t.Levels, Flat(t.Hosts).Levels[0])
	// A level that joins nothing has no pairs.
	below := len(t.Hosts) + 1
	t.Levels = slices.DeleteFunc(t.Levels, func(names []string) bool {
		n := distinct(names)
		same := n == below || n == len(t.Hosts) && n > 1
		below = n
		return same
	})
	return t, nil
}

// join makes the switch the root of a set with all that hangs from it.
func (s *netSwitch) join(sets unionFind) {
	root := "s" + s.name
	for kind, members := range map[string][]string{"h": s.hosts, "s": s.switches} {
		for _, member := range members {
			if old := sets.find(kind + member); old != root {
				sets[old] = root
			}
		}
	}
}

// unionFind maps a member to its parent. Names carry a letter, since a host and a switch may share one.
type unionFind map[string]string

func (u unionFind) find(member string) string {
	root := member
	for u[root] != "" {
		root = u[root]
	}
	for member != root {
		member, u[member] = u[member], root
	}
	return root
}

func (s *netSwitch) findLevel(byName map[string]*netSwitch, depth int) error {
	if s.level > 0 {
		return nil
	}
	level := 1
	if s.level < 0 || depth > maxLevels {
		return fmt.Errorf("%d: %q is below itself, or below more than %d levels; correct the lists of child switches",
			s.line, s.name, maxLevels)
	}
	s.level = -1
	for _, name := range s.switches {
		child := byName[name]
		if child == nil {
			return fmt.Errorf("%d: the file has no switch %q; add it, or correct the children of %q",
				s.line, text.Excerpt(name), s.name)
		}
		if err := child.findLevel(byName, depth+1); err != nil {
			return err
		}
		level = max(level, child.level+1)
	}
	s.level = level
	if level > maxLevels {
		return fmt.Errorf("%d: %q is above more than %d levels; correct the lists of child switches",
			s.line, s.name, maxLevels)
	}
	return nil
}
