package collect

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/internal/flags"
)

// flagSet is where a collector defines its flags. Its methods define those that several collectors have.
type flagSet struct {
	*pflag.FlagSet
	readFile func(path string) ([]byte, error)
	finish   func() // settles the defaults that depend on other flags
}

// file returns a file that only the rank that needs it will read.
func (f *flagSet) file(path string) File {
	return File{Name: path, Read: func() ([]byte, error) { return f.readFile(path) }}
}

func (f *flagSet) addSchedule(o *Options) {
	flags.Switch(f.FlagSet, &o.Serial, "serial", "measure one pair at a time, instead of a round of disjoint pairs")
	f.addPairs(o, "all, or a `FILE` with a pair a line: two hosts, host:rank or ranks (default all)")
	f.addPartners(o)
	f.addTopology(o, "without --pairs or --partners measure only a few pairs of each class")
	flags.Count(f.FlagSet, &o.PairsPerClass, "pairs-per-class",
		fmt.Sprintf("with --topology, `N` pairs of each class (default %d)", schedule.DefaultPerClass))
	flags.Count(f.FlagSet, &o.Writers, "writers",
		"`N` ranks write the samples; 1 needs no shared file system (default 1, or from 16 nodes their square root)")
}

func (f *flagSet) addPartners(o *Options) {
	set := func(text string) error {
		o.Partners, o.PartnersToFit = 0, text == "auto"
		if o.PartnersToFit {
			return nil
		}
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil || n == 0 {
			return errors.New("it must be a whole number from 1, or auto")
		}
		o.Partners = int(n)
		return nil
	}
	flags.Func(f.FlagSet, flags.TypeText, "partners", "measure each node with about `K` others, near and far, that "+
		"change each night; auto does so only if all pairs would not fit --time-limit", set, nil)
}

func (f *flagSet) addRetests(o *Options) {
	set := func(text string) error {
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errors.New("it must be a whole number from 0")
		}
		o.Retests = int(n)
		if n == 0 {
			o.Retests = -1
		}
		return nil
	}
	flags.Func(f.FlagSet, flags.TypeCount, "retests", "at the end, measure up to `N` of the slowest pairs again, "+
		"alone (default 4 to 32, by the number of nodes)", set, nil)
}

func (f *flagSet) addPairs(o *Options, usage string) {
	f.Func("pairs", usage, func(path string) error {
		o.Pairs, o.AllPairs = File{}, path == "all"
		if !o.AllPairs {
			o.Pairs = f.file(path)
		}
		return nil
	})
}

func (f *flagSet) addTopology(o *Options, effect string) {
	const kinds = "Slurm's topology.conf or topology.yaml, ibnetdiscover's output, or a topology table"
	f.Func("topology", "a `FILE` with "+kinds+": record the tree, and "+effect, func(path string) error {
		o.Topology = f.file(path)
		return nil
	})
}

// addRule defines the flags of a stopping rule with the given defaults.
func (f *flagSet) addRule(o *Options, defaults stopping.Rule) {
	if defaults.Precision > 0 {
		flags.Count(f.FlagSet, &o.Reps, "reps",
			"exactly `N` repetitions a case (default: until one of the next three is reached)")
		flags.Positive(f.FlagSet, &o.Precision, "precision",
			fmt.Sprintf("half-width of the median's 95%% interval, as a `FRACTION` of it (default %v)",
				defaults.Precision))
	} else {
		flags.Count(f.FlagSet, &o.Reps, "reps",
			"exactly `N` repetitions a case, late ones included (default: until one of the next two is reached)")
	}
	flags.Count(f.FlagSet, &o.MaxReps, "max-reps",
		fmt.Sprintf("at most `N` repetitions a case (default %d)", defaults.MaxReps))
	flags.Duration(f.FlagSet, &o.SizeBudget, "size-budget",
		fmt.Sprintf("at most about `D` on each case (default %v)", defaults.Budget))
}

// addRefinedSizes defines --sizes and --refine.
func (f *flagSet) addRefinedSizes(o *Options, defaultSizes, refine string) {
	hasRange := flags.Sizes(f.FlagSet, &o.Sizes, "message sizes (default "+defaultSizes+")")
	flags.Switch(f.FlagSet, &o.Refine, "refine", refine+" (default on for a range of sizes, off for a list)")
	f.finish = func() {
		if !f.Changed("refine") {
			o.Refine = o.Sizes == nil || *hasRange
		}
	}
}

func (f *flagSet) addProcs(o *Options) {
	flags.Counts(f.FlagSet, &o.Procs, "procs",
		"process counts: a `LIST`, each of the first so many ranks (default 2, 4, ... and all)")
}

func (f *flagSet) addKernelsOnly(o *Options) {
	flags.Switch(f.FlagSet, &o.KernelsOnly, "kernels-only", "time only its computing, for predict's --from")
}
