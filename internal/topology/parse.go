package topology

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

// yamlStart matches a line that a topology.yaml has and a topology.conf cannot.
var yamlStart = regexp.MustCompile(`(?m)^[-\s\[{]*"?topology"?\s*:`)

// Parse reads Slurm's topology.conf or topology.yaml, or the output of ibnetdiscover. The content tells which.
// It also reads a Tree's own JSON.
func Parse(name string, data []byte) (*Tree, error) {
	var own Tree
	if json.Unmarshal(data, &own) == nil && own.IsSound() {
		return &own, nil
	}
	var lines []string
	scanner := text.NewScanner(name, bytes.NewReader(data))
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	if err := scanner.Err(); err != nil {
		return nil, err
	}
	content := strings.Join(lines, "\n")

	var switches []*netSwitch
	var err error
	switch {
	case isIBNetDiscover(lines):
		switches, err = readIBNetDiscover(name, lines)
	case yamlStart.MatchString(content):
		switches, err = readSlurmYAML(name, content)
	default:
		switches, err = readSlurmConf(name, data)
	}
	if err != nil {
		return nil, err
	}
	return treeOf(name, switches)
}
