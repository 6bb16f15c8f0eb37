package topology

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

var aroundEquals = regexp.MustCompile(`\s*=\s*`)

// slurmConf is what the lines of a topology.conf, or of scontrol show topology, have said so far.
type slurmConf struct {
	switches []*netSwitch
	room     int // for more names

	blockSizes []int
	aggregated [][]string // scontrol lists the blocks that the sizes join
	joinedAt   int        // the last line with either
}

// readSlurmConf reads a topology.conf of switches, blocks or rings.
func readSlurmConf(name string, data []byte) ([]*netSwitch, error) {
	lines, conf := text.NewScanner(name, bytes.NewReader(data)), slurmConf{room: maxHosts}
	var line strings.Builder
	for lines.Scan() {
		piece, _, _ := strings.Cut(lines.Text(), "#")
		piece, continues := strings.CutSuffix(strings.TrimRight(piece, " \t"), `\`)
		line.WriteString(piece)
		if continues {
			continue
		}
		if err := conf.addLine(line.String(), lines.Line()); err != nil {
			return nil, lines.Errorf("%w", err)
		}
		line.Reset()
	}
	switch {
	case lines.Err() != nil:
		return nil, lines.Err()
	case line.Len() > 0:
		return nil, lines.Errorf("the last line ends in a backslash; add the rest of it")
	case conf.switches == nil:
		return nil, fmt.Errorf("%s names no switch; it needs lines such as SwitchName=s1 Nodes=n[01-16]", name)
	}
	joined, err := largerBlocks(conf.switches, conf.blockSizes)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, conf.joinedAt, err)
	}
	return append(conf.switches, nestBlocks(append(joined, conf.aggregated...), conf.joinedAt)...), nil
}

func (c *slurmConf) addLine(line string, number int) (err error) {
	s, isBlock := &netSwitch{line: number}, false
	for _, field := range strings.Fields(aroundEquals.ReplaceAllString(line, "=")) {
		key, value, _ := strings.Cut(field, "=")
		key, value = strings.ToLower(key), strings.Trim(value, `"`)
		switch key {
		case "switchname", "blockname", "ringname":
			s.name, isBlock = value, key == "blockname"
		case "nodes":
			s.hosts, err = expand(value, c.room)
		case "switches":
			s.switches, err = expand(value, c.room)
		case "blocksizes":
			c.joinedAt = number
			c.blockSizes, err = parseBlockSizes(value)
		case "aggregatedblock": // the rest of its line follows from its blocks
			blocks, err := expand(value, c.room)
			c.aggregated, c.joinedAt, c.room = append(c.aggregated, blocks), number, c.room-len(blocks)
			return err
		case "include":
			// No stage would know that it must run again when the other file changes.
			err = errors.New("pongfit does not follow Include; save the whole topology with " +
				"scontrol show topology > FILE, and give that")
		case "linkspeed", "level", "blockindex", "blocksize":
		default:
			err = fmt.Errorf("%q is not part of a topology.conf, whose lines are such as SwitchName=s1 Nodes=n[01-16]",
				text.Excerpt(field))
		}
		if err != nil {
			return err
		}
	}
	members := len(s.hosts) + len(s.switches)
	switch {
	case s.name == "" && members == 0:
	case s.name == "" || members == 0 && !isBlock:
		return errors.New("a line needs SwitchName= and either Nodes= or Switches=")
	default:
		c.switches, c.room = append(c.switches, s), c.room-members
	}
	return nil
}

func parseBlockSizes(list string) (sizes []int, err error) {
	for word := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("%q is not a block size; write them as in BlockSizes=18,36,72", text.Excerpt(word))
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}
