package topology

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

var aroundEquals = regexp.MustCompile(`\s*=\s*`)

// readSlurmConf reads a topology.conf of switches or of blocks.
func readSlurmConf(name string, data []byte) (all []*netSwitch, err error) {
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
