package collect

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
)

// To add a collector, give it a file, a line in this list, and in Options any field that it alone needs.
var collectors = []*collector{
	&pingPongCollector,
	&streamCollector,
	&bisectionCollector,
	&congestionCollector,
	&plogpCollector,
	&bspCollector,
	&oneWayCollector,
	&collectiveCollector,
	&fftCollector,
	&jacobiCollector,
	&farmCollector,
}

// Options says what to measure. Zero values are the defaults; a collector ignores what is not for it.
type Options struct {
	Cluster string // the cluster's name; Slurm's by default
	Night   string // YYYY-MM-DD; the day the run starts by default
	Library string // the MPI library to load; the launcher's by default
	Rail    string // the one network device to use, such as mlx5_1 or eth1. It becomes the label rail.
	Labels  string // of all the samples, such as "mpi=ompi5,rail=1"; the same on every rank

	Sizes  []int64
	Refine bool // search between the sizes for protocol switches

	Reps       int           // repetitions per size; 0 repeats until one of the next three is reached
	Precision  float64       // the interval's half-width over the estimate
	MaxReps    int           // per size
	SizeBudget time.Duration // per size and pair

	// For PLogP.
	MinReps     int
	Confidence  float64 // the level of the intervals
	MaxDiff     float64 // how far a size may lie off its neighbours' line before one between is measured
	MaxSizes    int
	DerivedGaps bool // from round trips, instead of a flood at every size
	NonBlocking bool

	// For collectors of many ranks at once.
	Procs        []int   // process counts; 2, 4, ... and all ranks by default
	ProblemSizes []int64 // of programs and their kernels
	KernelsOnly  bool    // time a program's kernels, and not the program

	Calls []string // of one-way messages: send, isend, sendrecv, fanout; all by default
	Ops   []string // collectives; all by default
	// Algorithms names those of the library to time against its default, or is "all". It becomes the label algorithm.
	Algorithms []string
	RankTimes  bool // keep each rank's own time in a collective

	Pairings int      // random ones, for the effective bisection bandwidth
	Loads    []string // of congestion: alltoall, incast; both by default

	// For BSP and the FFT.
	MaxWords     int   // the largest h with a put per word
	Chunk        int64 // the longest put, in bytes
	Get          bool  // MPI_Get, instead of MPI_Put
	CreateWindow bool  // MPI_Win_create, instead of MPI_Win_allocate

	Serial        bool // one pair at a time
	Pairs         File // the pairs to measure; all by default
	Topology      File // the tree of switches, to record with the run and to draw pairs from
	PairsPerClass int  // drawn from it, unless Pairs or AllPairs is set
	AllPairs      bool
	Partners      int // measure each node with about so many others, and with others each night
	// PartnersToFit chooses Partners after the first round, if all pairs would not fit TimeLimit.
	PartnersToFit bool
	// Writers is how many ranks store the pairs' samples in a run folder: by default rank 0, or from 16 nodes the
	// square root of their number. Any other Sink gets all samples on rank 0.
	Writers int
	// Retests is the most pairs to measure again alone: by default a quarter of the hosts, from 4 to 32.
	// It is negative for none.
	Retests int

	// The launch must have these hosts, and so many ranks on each. Without them, it may have any.
	ExpectHosts []string
	ExpectPPN   int

	TimeLimit  time.Duration
	StallLimit time.Duration // how long a rank may give no sign of life; ten minutes by default
	Seed       uint64
}

// collector is one way of measuring.
type collector struct {
	name                 string
	short, long, example string // for the help
	// flags defines its own options for a command line.
	flags func(*flagSet, *Options)
	// prepare fills in the defaults of its options and checks them.
	prepare func(*Options) error
	// run measures, on every rank.
	run func(*session) error
	// cost adds up its cases, for the forecast.
	cost func(*Options, launchSize, *cost.Sum)
	// worksAlone says that one rank is enough.
	worksAlone bool
	// wantsTopology says that it measures more with a tree, and never less.
	wantsTopology bool
}

// Names lists the collectors.
func Names() []string {
	var names []string
	for _, c := range collectors {
		names = append(names, c.name)
	}
	return names
}

// Command is a collector as a command line offers it.
type Command struct {
	Name                 string
	Short, Long, Example string
	// AddFlags defines the options that are the collector's own. Rank 0 will read the files that they name
	// with readFile. Call finish once they are parsed.
	AddFlags func(f *pflag.FlagSet, o *Options, readFile func(path string) ([]byte, error)) (finish func())
	// WantsTopology says that it measures more with Options.Topology, and never less.
	WantsTopology bool
}

// Commands describes the collectors, in the order of Names.
func Commands() []Command {
	var commands []Command
	for _, c := range collectors {
		addFlags := func(f *pflag.FlagSet, o *Options, readFile func(string) ([]byte, error)) func() {
			set := &flagSet{FlagSet: f, readFile: readFile, finish: func() {}}
			c.flags(set, o)
			return set.finish
		}
		commands = append(commands, Command{c.name, c.short, c.long, c.example, addFlags, c.wantsTopology})
	}
	return commands
}
