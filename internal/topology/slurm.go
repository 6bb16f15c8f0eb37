package topology

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

const maxLevels = 16

// netSwitch is a line of topology.conf.
type netSwitch struct {
	name            string
	line            int
	hosts, switches []string
	level           int // -1 while it is being worked out
}

// ParseSlurm reads a topology.conf of switches or of blocks. A switch's level is one above that of its highest
// child. Switches of one level that share a host or a child, as a fat tree's spines do, are one group.
func ParseSlurm(name string, data []byte) (*Tree, error) {
	all, err := readSwitches(name, data)
	if err != nil {
		return nil, err
	}
	byName, levels := map[string]*netSwitch{}, 0
	for _, s := range all {
		if other := byName[s.name]; other != nil {
			return nil, fmt.Errorf("%s:%d: %q is also on line %d; give each switch one line", name, s.line, s.name, other.line)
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
		return fmt.Errorf("%d: %q is below itself, or below more than %d levels; correct Switches=", s.line, s.name, maxLevels)
	}
	s.level = -1
	for _, name := range s.switches {
		child := byName[name]
		if child == nil {
			return fmt.Errorf("%d: no line has SwitchName=%s; add one, or correct Switches=", s.line, text.Excerpt(name))
		}
		if err := child.findLevel(byName, depth+1); err != nil {
			return err
		}
		level = max(level, child.level+1)
	}
	if s.level = level; level > maxLevels {
		return fmt.Errorf("%d: %q is above more than %d levels; correct Switches=", s.line, s.name, maxLevels)
	}
	return nil
}

var aroundEquals = regexp.MustCompile(`\s*=\s*`)

func readSwitches(name string, data []byte) (all []*netSwitch, err error) {
	lines, room := text.NewScanner(name, bytes.NewReader(data)), maxHosts
	var line strings.Builder
	for lines.Scan() {
		piece, _, _ := strings.Cut(lines.Text(), "#")
		piece, continues := strings.CutSuffix(strings.TrimRight(piece, " \t"), `\`)
		if line.WriteString(piece); continues {
			continue
		}
		s := &netSwitch{line: lines.Line()}
		for _, field := range strings.Fields(aroundEquals.ReplaceAllString(line.String(), "=")) {
			key, value, _ := strings.Cut(field, "=")
			switch value = strings.Trim(value, `"`); strings.ToLower(key) {
			case "switchname", "blockname":
				s.name = value
			case "nodes":
				s.hosts, err = expand(value, room)
			case "switches":
				s.switches, err = expand(value, room)
			case "linkspeed", "blocksizes", "level", "blockindex", "blocksize":
			default:
				err = fmt.Errorf("%q is not part of a topology.conf, whose lines are such as SwitchName=s1 Nodes=n[01-16]", text.Excerpt(field))
			}
			if err != nil {
				return nil, lines.Errorf("%w", err)
			}
		}
		line.Reset()
		switch members := len(s.hosts) + len(s.switches); {
		case (s.name == "") != (members == 0):
			return nil, lines.Errorf("a line needs SwitchName= and either Nodes= or Switches=")
		case members > 0:
			all, room = append(all, s), room-members
		}
	}
	if line.Len() > 0 {
		return nil, lines.Errorf("the last line ends in a backslash; add the rest of it")
	}
	if all == nil {
		return nil, cmp.Or(lines.Err(), fmt.Errorf("%s names no switch; it needs lines such as SwitchName=s1 Nodes=n[01-16]", name))
	}
	return all, lines.Err()
}
