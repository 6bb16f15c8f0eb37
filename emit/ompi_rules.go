package emit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/tuning"
)

// openMPICollectives has their numbers in a rules file.
var openMPICollectives = map[string]int{
	"allgather": 0, "allreduce": 2, "alltoall": 3, "barrier": 6, "bcast": 7, "gather": 9, "reduce": 11, "scatter": 15,
}

// emitOpenMPIRules writes the form without a version header, which Open MPI 4.1, 5 and 6 all read.
func emitOpenMPIRules(src Source, o *Options) ([]File, error) {
	t, err := tune(src, tuning.OpenMPI, o)
	if err != nil {
		return nil, err
	}
	use := "Use: mpirun --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename /PATH/OF/THIS_FILE"
	if t.library.OutrankedBy != nil {
		use += " --mca coll ^" + strings.Join(t.library.OutrankedBy, ",")
	}
	var out strings.Builder
	comments := []string{"", use, "Every host must see the file: Open MPI ignores one that it cannot read.", ""}
	for _, line := range slices.Concat(src.Origin(), comments, t.account) {
		out.WriteString(strings.TrimSpace("# "+text.Printable(line)) + "\n")
	}
	var ops []string
	for _, set := range t.sets {
		ops = append(ops, set.op)
	}
	ops = slices.Compact(ops)
	slices.SortFunc(ops, func(a, b string) int { return cmp.Compare(openMPICollectives[a], openMPICollectives[b]) })
	fmt.Fprintf(&out, "\n%d # collectives\n", len(ops))
	for _, op := range ops {
		sets := fenced(t.sets, op)
		fmt.Fprintf(&out, "\n%d # %s\n%d # sizes of communicator\n", openMPICollectives[op], op, len(sets))
		for _, set := range sets {
			writeOpenMPIRules(&out, t.library, set)
		}
	}
	return []File{textFile("", out.String())}, nil
}

// fenced returns one collective's rules, with the default on either side of each number of ranks. Open MPI takes the
// last set that is not for more ranks than a communicator has, and failing that the first.
func fenced(all []ruleSet, op string) []ruleSet {
	untouched := func(procs int64) ruleSet { return ruleSet{op: op, procs: procs, rules: []rule{{0, tuning.Default}}} }
	sets := []ruleSet{untouched(1)}
	for _, set := range all {
		if set.op != op {
			continue
		}
		if sets[len(sets)-1].procs == set.procs {
			sets = sets[:len(sets)-1]
		}
		sets = append(sets, set, untouched(set.procs+1))
	}
	return sets
}

func writeOpenMPIRules(out io.Writer, library *tuning.Library, set ruleSet) {
	fmt.Fprintf(out, "%d # ranks, and up\n%d # rules: from bytes, algorithm, fan-out, segment\n", set.procs,
		len(set.rules))
	for _, r := range set.rules {
		if set.op == "allgather" || set.op == "alltoall" { // these are looked up by the bytes of all ranks
			r.from *= set.procs
		}
		a, _ := library.Find(set.op, r.algorithm) // the default is all zeros
		fmt.Fprintf(out, "  %d %d %d %d # %s\n", r.from, a.Number, a.Fanout, a.Segment, text.Printable(r.algorithm))
	}
}

func textFile(name, content string) File {
	return File{name, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}}
}
