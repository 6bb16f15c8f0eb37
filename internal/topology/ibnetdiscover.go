package topology

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ibnetdiscover prints a record for each switch (S-GUID) and adapter (H-GUID), with a line for each cabled port.
// With --ports it prints one line for each port instead. Only the switches' ports are read, as they name both ends.

var (
	ibRecord = regexp.MustCompile(`^(Switch|Ca|Rt)\s+\d+\s+"([SHR]-[0-9a-fA-F]+)"(?:\s*#\s*"(.*)")?`)
	ibPort   = regexp.MustCompile(`^\[\d+\][^"]*"([SHR]-[0-9a-fA-F]+)"\s*\[\d+\][^#]*(?:#[^"]*"(.*)")?`)
	ibCable  = regexp.MustCompile(
		`^SW\s+\d+\s+\d+\s+0x(\w+)\s.*\s-\s+(SW|CA)\s+\d+\s+\d+\s+0x(\w+)\s+\(\s*'(.*)'\s+-\s+'(.*)'\s*\)`)

	// An adapter describes itself as "HOST DEVICE" once its host has named it, and until then by its model and maker.
	unnamedAdapter = regexp.MustCompile(
		`(?i)^(localhost\b|MT\d{5} |Mellanox |NVIDIA |QLogic |Intel |Voltaire )|Technologies|Aggregation Node`)
	// A managed switch describes itself as "MF0;NAME:MODEL/U1".
	managedSwitch = regexp.MustCompile(`^MF\d+;([^:]+):`)
)

func isIBNetDiscover(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return ibRecord.MatchString(line) || ibCable.MatchString(line)
	})
}

// ibFabric is what the output says of the switches.
type ibFabric struct {
	switches []*cabledSwitch // in the order in which they are first named
	byID     map[string]*cabledSwitch
}

func (f *ibFabric) switchOf(id, description string, line int) *cabledSwitch {
	s := f.byID[id]
	if s == nil {
		s = &cabledSwitch{id: id, line: line}
		f.byID[id] = s
		f.switches = append(f.switches, s)
	}
	if description != "" {
		s.name = description
	}
	return s
}

// addCable notes what is at the far end of one of a switch's ports.
func (f *ibFabric) addCable(from *cabledSwitch, id, description string, line int) {
	switch words := strings.Fields(description); {
	case id[0] == 'S':
		from.connect(f.switchOf(id, description, line))
	case id[0] == 'H' && len(words) > 0 && !unnamedAdapter.MatchString(description):
		from.hosts = append(from.hosts, words[0])
	}
}

func readIBNetDiscover(name string, lines []string) ([]*netSwitch, error) {
	fabric := ibFabric{byID: map[string]*cabledSwitch{}}
	listed := map[*cabledSwitch]bool{}
	var current *cabledSwitch // whose record this is
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if m := ibRecord.FindStringSubmatch(line); m != nil {
			current = nil
			if m[1] == "Switch" {
				current = fabric.switchOf(m[2], m[3], i+1)
				listed[current] = true
			}
		} else if m := ibCable.FindStringSubmatch(line); m != nil {
			from := fabric.switchOf("S-"+m[1], m[4], i+1)
			listed[from] = true
			kind := "H-"
			if m[2] == "SW" {
				kind = "S-"
			}
			fabric.addCable(from, kind+m[3], m[5], i+1)
		} else if current != nil && strings.HasPrefix(line, "[") {
			m := ibPort.FindStringSubmatch(line)
			if m == nil || m[1][0] == 'H' && m[2] == "" {
				return nil, fmt.Errorf("%s:%d: this port's line is not whole; save all of ibnetdiscover's output", name, i+1)
			}
			fabric.addCable(current, m[1], m[2], i+1)
		}
	}
	for _, s := range fabric.switches {
		if !listed[s] {
			return nil, fmt.Errorf("%s:%d: the switch %s is cabled here and has no record of its own; "+
				"save all of ibnetdiscover's output", name, s.line, s.id)
		}
	}
	if !slices.ContainsFunc(fabric.switches, func(s *cabledSwitch) bool { return s.hosts != nil }) {
		return nil, fmt.Errorf("%s shows no switch with an adapter that bears its host's name; "+
			"run rdma-ndd on the hosts, or give ibnetdiscover a --node-name-map", name)
	}
	fabric.nameSwitches()
	return tiersOf(fabric.switches), nil
}

// nameSwitches shortens the descriptions. Unmanaged switches all have the same one, and go by their GUIDs.
func (f *ibFabric) nameSwitches() {
	uses := map[string]int{}
	for _, s := range f.switches {
		if m := managedSwitch.FindStringSubmatch(s.name); m != nil {
			s.name = m[1]
		}
		s.name = strings.Join(strings.Fields(s.name), "_")
		uses[s.name]++
	}
	for _, s := range f.switches {
		if s.name == "" || uses[s.name] > 1 || f.byID[s.name] != nil {
			s.name = s.id
		}
	}
}
