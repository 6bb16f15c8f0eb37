package emit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/tuning"
)

// deviceSuffix follows the output's name for the second file.
const deviceSuffix = ".ch4"

// emitMPICHTuning writes the library's own tree with the rules grafted on, since the file replaces all of it.
//
// Where a node has several ranks, the device first divides a call among the nodes by a tree of its own. A second file
// then has it pass the call on whole, just where there is a rule.
func emitMPICHTuning(src Source, o *Options) ([]File, error) {
	t, err := tune(src, tuning.MPICH, o)
	if err != nil {
		return nil, err
	}
	if t.library.Tree == "" {
		return nil, errors.New("no rule can be written, since the input has no record of MPICH's own tree; " +
			"name a run of collect collective --algorithms all, or its summaries")
	}
	tree, err := graft(t.library.Tree, t.sets, func(op, name string, _ tuning.Tree) tuning.Tree {
		a, _ := t.library.Find(op, name) // Hazard has found it
		return tuning.Tree{{Key: a.Leaf}}
	})
	if err != nil {
		return nil, err
	}
	files := []File{textFile("", tree.String())}
	use := "Use: export MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE=/PATH/OF/FILE"
	if t.library.DeviceTree != "" && slices.ContainsFunc(t.sets, func(set ruleSet) bool { return set.ppn > 1 }) {
		tree, err := graft(t.library.DeviceTree, t.sets, func(_, _ string, own tuning.Tree) tuning.Tree {
			return own.Otherwise()
		})
		if err != nil {
			return nil, err
		}
		files = append(files, textFile(deviceSuffix, tree.String()))
		use += " MPIR_CVAR_CH4_COLL_SELECTION_TUNING_JSON_FILE=/PATH/OF/FILE" + deviceSuffix
	}
	const warning = "Every host must see it, and only this version of the library may use it: MPICH crashes otherwise."
	for _, line := range append(t.account, use, warning) {
		if o.Note != nil {
			o.Note(line)
		}
	}
	return files, nil
}

// graft returns a tree in which each rule leads to a leaf, and all else to what the tree had.
func graft(text string, sets []ruleSet, leaf func(op, name string, own tuning.Tree) tuning.Tree) (tuning.Tree, error) {
	tree, err := tuning.ParseTree(text)
	if err != nil {
		return nil, err
	}
	for len(sets) > 0 {
		op := sets[0].op
		at := tree.At("collective="+op, "comm_type=intra")
		if at == nil {
			return nil, fmt.Errorf("this MPICH's tree has no branch for %s; leave it out with --where", op)
		}
		own := *at
		var byRanks tuning.Tree
		for ; len(sets) > 0 && sets[0].op == op; sets = sets[1:] {
			ruled := branchesBySize(sets[0], own, func(name string) tuning.Tree { return leaf(op, name, own) })
			byRanks = append(byRanks,
				tuning.Branch{Key: fmt.Sprint("comm_size<", sets[0].procs), Then: own},
				tuning.Branch{Key: fmt.Sprint("comm_size<=", sets[0].procs), Then: ruled})
		}
		byRanks = append(byRanks, tuning.Branch{Key: "comm_size=any", Then: own})
		*at = byRanks
	}
	return tree, nil
}

// branchesBySize returns the tree of one number of ranks.
func branchesBySize(set ruleSet, own tuning.Tree, leaf func(name string) tuning.Tree) tuning.Tree {
	if tuning.HasOneRule(set.op) {
		return leaf(set.rules[0].algorithm)
	}
	size, scale := "avg_msg_size", int64(1)
	if set.op == "allgather" {
		size, scale = "total_msg_size", set.procs
	}
	var bySize tuning.Tree
	for i, r := range set.rules {
		branch := tuning.Branch{Key: size + "=any", Then: own}
		if i+1 < len(set.rules) {
			branch.Key = fmt.Sprint(size, "<", min(set.rules[i+1].from*scale, mostInMPICH))
		}
		if r.algorithm != tuning.Default {
			branch.Then = leaf(r.algorithm)
		}
		bySize = append(bySize, branch)
	}
	// MPICH does not check that a leaf applies, and aborts or errs if it does not.
	switch {
	case set.op == "alltoall":
		return tuning.Tree{{Key: "is_sendbuf_inplace=yes", Then: own}, {Key: "is_sendbuf_inplace=no", Then: bySize}}
	case strings.HasSuffix(set.op, "reduce"):
		for i, r := range set.rules {
			if !slices.Contains([]string{tuning.Default, "nb", "binomial", "recursive_doubling"}, r.algorithm) {
				byCount := tuning.Tree{{Key: "count<pow2", Then: own}, {Key: "count=any", Then: bySize[i].Then}}
				bySize[i].Then = tuning.Tree{{Key: "is_op_built_in=no", Then: own}, {Key: "is_op_built_in=yes", Then: byCount}}
			}
		}
	}
	return bySize
}

// mostInMPICH is the largest number that its reader takes.
const mostInMPICH = 1<<31 - 1
