package algorithms

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/tuning"
)

func forcingMPICH(op string, a tuning.Algorithm) Force {
	prefix := "MPIR_CVAR_" + strings.ToUpper(op)
	const refuse = 0 // "error", in place of falling back in silence
	return Force{
		prefix + "_INTRA_ALGORITHM": int64(a.Number), "MPIR_CVAR_COLLECTIVE_FALLBACK": refuse,
		prefix + "_DEVICE_COLLECTIVE": 0, // or the device would first divide the call among the nodes
	}
}

func discoverMPICH(v Variables, ops []string) (*tuning.Library, error) {
	path := v.Info().Library
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l := &tuning.Library{Family: tuning.MPICH, Algorithms: map[string][]tuning.Algorithm{}}
	l.Tree, l.DeviceTree = treeWith(binary, `"algorithm=MPIR_Scan`), treeWith(binary, `"composition=`)
	if l.Tree == "" {
		return nil, fmt.Errorf("%s does not choose its algorithms by MPICH's tree, so forcing one would do nothing; "+
			"use its maker's tuning tool", path)
	}
	for _, name := range []string{"COLL_SELECTION_TUNING_JSON_FILE", "CH4_COLL_SELECTION_TUNING_JSON_FILE"} {
		if file, _ := v.Variable("MPIR_CVAR_" + name); file.Text != "" {
			return nil, fmt.Errorf("the default would be that of %s; launch without MPIR_CVAR_%s", file.Text, name)
		}
	}
	const always = 0 // the first of all, none and percoll
	if device, found := v.Variable("MPIR_CVAR_DEVICE_COLLECTIVES"); found && device.Value == always {
		return nil, errors.New("the device would overrule a forced algorithm; launch without MPIR_CVAR_DEVICE_COLLECTIVES")
	}
	for _, op := range ops {
		forced, _ := v.Variable("MPIR_CVAR_" + strings.ToUpper(op) + "_INTRA_ALGORITHM")
		for number, name := range namesIn(forced.Description) {
			if number > 0 && name != "" {
				a := tuning.Algorithm{Name: name, Number: number, Leaf: leafIn(binary, op, name)}
				l.Algorithms[op] = append(l.Algorithms[op], a)
			}
		}
	}
	return l, nil
}

// treeWith returns the tree with some kind of leaf, of those that the library holds as strings.
func treeWith(binary []byte, leaf string) string {
	for {
		start := bytes.Index(binary, []byte(`{"collective=`))
		if start < 0 {
			return ""
		}
		var tree []byte
		tree, binary, _ = bytes.Cut(binary[start:], []byte{0})
		if bytes.Contains(tree, []byte(leaf)) {
			return string(tree)
		}
	}
}

// leafIn returns the key by which a tree names an algorithm, if the library knows it.
func leafIn(binary []byte, op, name string) string {
	kind := "_intra_"
	if name == "nb" {
		kind = "_allcomm_"
	}
	leaf := "algorithm=MPIR_" + strings.ToUpper(op[:1]) + op[1:] + kind + name
	if !bytes.Contains(binary, []byte(leaf+"\x00")) {
		return ""
	}
	return leaf
}

var (
	beforeDash = regexp.MustCompile(`(\n?)([^\s]*) +- `)
	// Older libraries join the description's lines, so a name there is known only by its end.
	olderNames = regexp.MustCompile(`(auto|nb|smp|tree|pipelined_tree|binomial|(k_)?dissemination|(k_)?brucks|ring|` +
		`recexch(_doubling|_halving)?|recursive_doubling|pairwise(_sendrecv_replace)?|scattered|` +
		`reduce_scatter_(all)?gather|scatter_(recursive_doubling|ring)_allgather)$`)
)

// namesIn returns the values that a variable's description lists, each as "NAME - what it does", in their order.
// One that cannot be made out is empty.
func namesIn(description string) (names []string) {
	for _, found := range beforeDash.FindAllStringSubmatch(description, -1) {
		name := found[2]
		if found[1] == "" {
			name = olderNames.FindString(name)
		}
		names = append(names, name)
	}
	return names
}
