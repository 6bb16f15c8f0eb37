// Package tuning knows the MPI libraries' collective algorithms: where each applies, which may go into a rule, and
// how they rank. What it says of a library is from the sources of Open MPI 4.1 and 5.0, and of MPICH 4.0 and 5.0.
package tuning

import (
	"math/bits"
	"slices"
	"strings"
)

const (
	// Label names the algorithm of a series.
	Label = "algorithm"
	// Default is its value where nothing was forced.
	Default = "default"
	// Unrivalled is its value for the choice of Open MPI's tuned component, where another component outranks that.
	Unrivalled = "tuned"
)

// The families, as mpi.Info names them.
const (
	OpenMPI = "openmpi"
	MPICH   = "mpich"
)

// Library is what a launch learnt of its library's algorithms. It is kept in the run's provenance.
type Library struct {
	Family     string                 `json:"family"`
	Algorithms map[string][]Algorithm `json:"algorithms"` // by op

	// OutrankedBy lists Open MPI's components that take collectives before the one that reads rules.
	OutrankedBy []string `json:"outranked_by,omitempty"`

	// MPICH's own trees: the one that chooses an algorithm, and the one before it that divides a call among the nodes.
	Tree       string `json:"tree,omitempty"`
	DeviceTree string `json:"device_tree,omitempty"`
}

// Algorithm is one way of doing one collective.
type Algorithm struct {
	Name   string `json:"name"`
	Number int    `json:"number"` // that forces it

	Fanout  int    `json:"fanout,omitempty"` // Open MPI's, as it was measured
	Segment int    `json:"segment_bytes,omitempty"`
	Leaf    string `json:"leaf,omitempty"` // its key in MPICH's tree, if the library has one
}

// Find returns one of an op's algorithms.
func (l *Library) Find(op, name string) (Algorithm, bool) {
	i := slices.IndexFunc(l.Algorithms[op], func(a Algorithm) bool { return a.Name == name })
	if i < 0 {
		return Algorithm{}, false
	}
	return l.Algorithms[op][i], true
}

// UsualOpenMPI returns the algorithms as Open MPI 4.1 to 6 number them, for measurements that come without a record.
func UsualOpenMPI() *Library {
	l := &Library{Family: OpenMPI, Algorithms: map[string][]Algorithm{}}
	for op, names := range map[string]string{
		"barrier": "linear double_ring recursive_doubling bruck two_proc tree",
		"bcast": "basic_linear chain pipeline split_binary_tree binary_tree binomial knomial " +
			"scatter_allgather scatter_allgather_ring",
		"reduce":    "linear chain pipeline binary binomial in-order_binary rabenseifner",
		"allreduce": "basic_linear nonoverlapping recursive_doubling ring segmented_ring rabenseifner",
		"gather":    "basic_linear binomial linear_sync",
		"scatter":   "basic_linear binomial linear_nb",
		"allgather": "linear bruck recursive_doubling ring neighbor two_proc",
		"alltoall":  "linear pairwise modified_bruck linear_sync two_proc",
	} {
		for i, name := range strings.Fields(names) {
			l.Algorithms[op] = append(l.Algorithms[op], Algorithm{Name: name, Number: i + 1, Fanout: 4})
		}
	}
	return l
}

func isReduction(op string) bool { return op == "reduce" || op == "allreduce" }

// Misfit says why an algorithm cannot be timed on so many ranks and bytes, or is empty. Where one does not apply, Open
// MPI mostly runs another in silence. MPICH is made to refuse, and so needs few cases here.
func (l *Library) Misfit(op string, a Algorithm, procs int, size int64) string {
	items, powerOfTwo := size, int64(1)<<(bits.Len(uint(procs))-1)
	if isReduction(op) {
		items = size / 4 // floats
	}
	const tooFew = "it needs more items than that"
	if op == "allgather" && a.Name == "recursive_doubling" && int64(procs) != powerOfTwo {
		return "it needs a power of two of ranks"
	}
	if l.Family == MPICH {
		switch a.Name {
		case "smp":
			return "it calls its own collective within and between the nodes, so it cannot be forced alone"
		case "ccl":
			return "it is for the memory of GPUs"
		}
		return ""
	}
	switch name := op + " " + a.Name; {
	case a.Name == "two_proc" && procs != 2:
		return "it is for two ranks"
	case name == "allgather neighbor" && procs%2 == 1:
		return "it needs an even number of ranks"
	case name == "allreduce segmented_ring" && (a.Segment == 0 || size < int64(procs*a.Segment)):
		return "without a segment for each rank it is ring"
	case a.Name == "rabenseifner" && items < powerOfTwo, name == "bcast split_binary_tree" && items < 2:
		return tooFew
	case (name == "allreduce ring" || strings.HasPrefix(name, "bcast scatter_allgather")) && items < int64(procs):
		return tooFew
	}
	return ""
}

// isChecked reports whether one of Open MPI's algorithms has been tried with awkward types, operations and buffers.
// Later releases add others, of which Open MPI 5's sparbit allgather gives wrong results for some of those.
func isChecked(op, name string) bool {
	_, isUsual := UsualOpenMPI().Find(op, name)
	return isUsual
}

// Hazard says why an algorithm may not go into a rule, which would hold for every program, or is empty.
func (l *Library) Hazard(op, name string) string {
	isOneOf := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	a, isKnown := l.Find(op, name)
	switch {
	case !isKnown:
		return "the library has no such algorithm"
	case l.Family == MPICH && (a.Leaf == "" || !isOneOf(withoutParameters)):
		return "the file cannot name it as it was measured"
	case l.Family == MPICH || name == Unrivalled: // MPICH's tree can ask about the operation
		return ""
	case !isChecked(op, name):
		return "it is not known to give every program the right result"
	case isReduction(op) && !isOneOf(inOrder):
		return "it gives wrong results for an operation that does not commute"
	case op == "bcast" && !isOneOf(wholeMessages) || op == "bcast" && a.Segment > 0:
		return "it fails where the ranks describe the data by different types"
	}
	return ""
}

const (
	// Open MPI's reductions that keep the ranks' order, or fall back to one that does.
	inOrder = "basic_linear linear nonoverlapping recursive_doubling in-order_binary rabenseifner"
	// Open MPI's broadcasts that do not cut a message up by its count of items.
	wholeMessages = "basic_linear chain pipeline binary_tree binomial knomial"
	// MPICH's algorithms whose leaves take no parameters.
	withoutParameters = "nb dissemination binomial scatter_recursive_doubling_allgather scatter_ring_allgather " +
		"brucks recursive_doubling ring pairwise scattered reduce_scatter_gather reduce_scatter_allgather"
)

// HasOneRule reports whether a collective needs the same algorithm at all sizes. Both libraries look up a gather's
// or a scatter's size from arguments that count only on some ranks, so its ranks could choose different ones and hang.
func HasOneRule(op string) bool { return op == "barrier" || op == "gather" || op == "scatter" }
