// Package collect measures an MPI network. Every rank of a launch calls Run;
// rank 0 plans the work and hands the samples to a Sink.
package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Options says what to measure. Zero values are the defaults; a collector ignores what is not for it.
type Options struct {
	Cluster string // the cluster's name; Slurm's by default
	Night   string // YYYY-MM-DD; the day the run starts by default
	Library string // the MPI library to load; the launcher's by default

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

	Calls     []string // of one-way messages: send, isend, sendrecv, fanout; all by default
	Ops       []string // collectives; all by default
	RankTimes bool     // keep each rank's own time in a collective

	// For BSP and the FFT.
	MaxWords     int   // the largest h with a put per word
	Chunk        int64 // the longest put, in bytes
	Get          bool  // MPI_Get, instead of MPI_Put
	CreateWindow bool  // MPI_Win_create, instead of MPI_Win_allocate

	Serial        bool // one pair at a time
	Pairs         File // the pairs to measure; all by default
	Topology      File // Slurm's topology.conf, to record with the run and to draw pairs from
	PairsPerClass int  // drawn from it, unless Pairs or AllPairs is set
	AllPairs      bool
	Retests       int // the most pairs to measure again alone; by default 4, or a quarter of the hosts up to 32. Negative for none.

	TimeLimit  time.Duration
	StallLimit time.Duration // how long a rank may give no sign of life; ten minutes by default
	Seed       uint64
}

// File is a text file that only rank 0 reads, so it need not exist on other nodes.
type File struct {
	Name string
	Read func() ([]byte, error)
}

// Sink takes a run's samples, on rank 0. Nothing is being timed during its calls.
type Sink interface {
	// Earlier is called first. If the run is being resumed, it calls each with the key of every series so far, and returns its last report.
	Earlier(each func(*table.Key)) (*Report, error)
	// Start is called once, before anything is measured.
	Start(Report) error
	// Write takes a series and may keep it.
	Write(*table.Series) error
	// Progress is called after each round, and last with Report.Done set.
	Progress(Report) error
	// Alive is called eight times within the stall limit, on another goroutine, and must be quick.
	Alive()
}

// Report is the state of a run.
type Report struct {
	RunID, Cluster, Night string
	Labels                string // of all its samples, as in their key
	Started               time.Time

	Unit              string // what Planned and Measured count, such as "pair"
	Planned, Measured int

	Done     bool
	Stopped  string   // why the run ended early, if it did
	StopCode string   // the same for programs: stalled, time_limit, hosts_missing, signal or failed
	Stalled  []string // the hosts that then gave no sign of life
	Warnings []string

	Provenance json.RawMessage
}

// ErrUsage marks an error in the options or in how the collector was launched.
var ErrUsage = errors.New("bad usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// collector is one way of measuring.
type collector struct {
	name string
	// prepare fills in the defaults of its options and checks them.
	prepare func(o *Options) error
	// run measures, on every rank.
	run func(s *session) error
	// alone says that one rank is enough.
	alone bool
}

var collectors = []collector{
	{"pingpong", preparePingPong, runPingPong, false},
	{"plogp", preparePLogP, runPLogP, false},
	{"bsp", prepareBSP, runBSP, false},
	{"oneway", prepareOneWay, runOneWay, false},
	{"collective", prepareCollective, runCollective, false},
	{"fft", prepareFFT, runFFT, true},
	{"jacobi", jacobiProgram.prepare(64, 96, 128, 192), jacobiProgram.collect, true},
	{"farm", farmProgram.prepare(8<<10, 32<<10, 128<<10), farmProgram.collect, false},
}

// Names lists the collectors.
func Names() (names []string) {
	for _, c := range collectors {
		names = append(names, c.name)
	}
	return names
}

// Speaks reports whether this process is the one of its launch that should report what all of them find.
func Speaks() bool { return mpi.Launched().Rank == 0 }

// finalizeLimit bounds the wait for MPI_Finalize, in which a library can stall for good.
const finalizeLimit = 5 * time.Second

// Exit is how a process that has called [Run] must end. Newer MPICHs tell the launcher that a rank is done from a C exit
// handler, which [os.Exit] and a return from main skip; the launcher then kills the other ranks and reports a failure.
func Exit(code int) {
	time.AfterFunc(finalizeLimit, func() { os.Exit(code) })
	mpi.Exit(code)
}

// Run loads MPI, runs a collector and finalises MPI, so a process can call it once. What goes wrong
// on rank 0 is returned there alone. If a rank stalls or ctx ends, rank 0 ends the run with what it
// has and Run returns while MPI is still blocked. Either way the process should end by [Exit].
func Run(ctx context.Context, name string, o Options, sink Sink) error {
	i := slices.IndexFunc(collectors, func(c collector) bool { return c.name == name })
	if i < 0 {
		return usagef("there is no collector %q", name)
	}
	if err := errors.Join(o.check(), collectors[i].prepare(&o)); err != nil {
		return err
	}
	o.StallLimit = cmp.Or(o.StallLimit, 10*time.Minute)
	s := &session{Options: o, sink: sink, report: Report{Started: time.Now()}}
	s.watch.begin(o.StallLimit)
	result, finalized := make(chan error, 1), make(chan struct{})
	go func() {
		// Never unlocked: MPI stays with the thread that started it.
		runtime.LockOSThread()
		defer close(finalized)
		world, err := mpi.Open(o.Library)
		if err != nil {
			result <- err
			return
		}
		err = mpi.Launched().Check(world.Info())
		if one := errors.Is(err, mpi.ErrOneRank); one && !collectors[i].alone {
			err = usagef("%w %s ...", err, name)
		} else if one || err == nil {
			// After an MPI error the ranks are out of step. Leaving without finalising makes the launcher end them all.
			if err := s.run(world, collectors[i]); err != nil {
				result <- err
				return
			}
			err = s.failure
		}
		result <- err
		_ = world.Close() // the samples are safe by now
	}()
	err := s.await(ctx, result)
	if why, is := errors.AsType[*halt](err); is {
		return s.abandon(why)
	}
	select {
	case <-finalized:
	case <-time.After(finalizeLimit):
	}
	return err
}

// Limits on what one pair may be asked for; its samples are held in memory.
const (
	maxReps        = 10_000_000
	maxPairSamples = 50_000_000
)

// prepareReps fills in the defaults of the rule that stops when a median is tight.
func (o *Options) prepareReps(precision float64, most int, budget time.Duration) {
	o.Precision, o.MaxReps, o.SizeBudget = cmp.Or(o.Precision, precision), cmp.Or(o.MaxReps, most), cmp.Or(o.SizeBudget, budget)
}

// repSettings adds that rule to a collector's settings.
func (o *Options) repSettings(settings map[string]any) map[string]any {
	if o.Reps > 0 {
		settings["reps"] = o.Reps
	} else {
		settings["precision"], settings["max_reps"], settings["size_budget_s"] = o.Precision, o.MaxReps, o.SizeBudget.Seconds()
	}
	return settings
}

func (o *Options) check() error {
	if o.Night != "" && !table.IsNight(o.Night) {
		return usagef("--night %q is not a date; write YYYY-MM-DD", o.Night)
	}
	switch reps := max(o.Reps, o.MaxReps); {
	case min(o.Reps, o.MaxReps) < 0 || reps > maxReps:
		return usagef("repetitions must be from 1 to %d", maxReps)
	case reps*len(o.Sizes) > maxPairSamples:
		return usagef("%d sizes of %d repetitions are more than %d samples a pair; ask for fewer", len(o.Sizes), reps, maxPairSamples)
	case len(o.Sizes) > 0 && (slices.Min(o.Sizes) < 0 || slices.Max(o.Sizes) > mpi.MaxMessage):
		return usagef("--sizes must be from 0 to %s", units.Size(mpi.MaxMessage))
	case !(o.Precision >= 0 && o.Precision < 1):
		return usagef("the precision is a fraction between 0 and 1, such as 0.01")
	case o.PairsPerClass != 0 && (o.Topology.Read == nil || o.Pairs.Read != nil || o.AllPairs):
		return usagef("--pairs-per-class needs --topology to say what the classes are, and no --pairs")
	case o.TimeLimit < 0 || o.StallLimit < 0 || o.SizeBudget < 0:
		return usagef("a time limit cannot be negative")
	}
	return nil
}
