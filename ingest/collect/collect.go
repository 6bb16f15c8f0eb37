// Package collect measures an MPI network. Every rank of a launch calls Run;
// rank 0 plans the work, and the samples go to a Sink.
//
// Each collector has a file here with its flags, defaults and plan. The measuring is done by the packages under
// internal: pairs take turns in rounds, many ranks at once form a team, and watch ends a run that has stalled.
package collect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/ingest/collect/internal/watch"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// File is a text file that only rank 0 reads, so it need not exist on other nodes.
type File struct {
	Name string
	Read func() ([]byte, error)
}

// Sink takes a run's samples, on rank 0. Nothing is being timed during its calls.
type Sink interface {
	// Earlier is called first. If the run is being resumed, it calls each with the key
	// of every series so far, and returns its last report.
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
	Cost              Cost // of what this launch has planned

	Done     bool
	Stopped  string   // why the run ended early, if it did
	StopCode string   // the same for programs: stalled, time_limit, hosts_missing, signal or failed
	Stalled  []string // the hosts that then gave no sign of life
	Warnings []string

	Provenance json.RawMessage
}

// ErrUsage marks an error in the options or in how the collector was launched.
var ErrUsage = usage.Err

// Speaks reports whether this process is the one of its launch that should report what all of them find.
func Speaks() bool { return mpi.Launched().Rank == 0 }

// finalizeLimit bounds the wait for MPI_Finalize, in which a library can stall for good.
const finalizeLimit = 5 * time.Second

// Exit is how a process that has called [Run] must end. Newer MPICHs tell the launcher that a rank is done from a C
// exit handler, which [os.Exit] and a return from main skip; the launcher then kills the other ranks and reports a
// failure.
func Exit(code int) {
	time.AfterFunc(finalizeLimit, func() { os.Exit(code) })
	mpi.Exit(code)
}

// Run loads MPI, runs a collector and finalises MPI, so a process can call it once. What goes wrong
// on rank 0 is returned there alone. If a rank stalls or ctx ends, rank 0 ends the run with what it
// has and Run returns while MPI is still blocked. Either way the process should end by [Exit].
func Run(ctx context.Context, name string, o Options, sink Sink) error {
	i := slices.Index(Names(), name)
	if i < 0 {
		return usage.Errorf("there is no collector %q", name)
	}
	c := collectors[i]
	if err := o.prepare(c); err != nil {
		return err
	}
	dog := watch.NewDog(o.StallLimit, Speaks())
	s := &session{Options: o, dog: dog, ledger: newLedger(sink, dog, o.TimeLimit)}
	result, finalized := make(chan error, 1), make(chan struct{})
	go func() {
		runtime.LockOSThread() // never unlocked: MPI stays with the thread that started it
		defer close(finalized)
		runUnderMPI(s, c, result)
	}()
	err := await(ctx, s, result)
	if halt, isHalt := errors.AsType[*watch.Halt](err); isHalt {
		return giveUp(s, halt)
	}
	select {
	case <-finalized:
	case <-time.After(finalizeLimit):
	}
	return err
}

// runUnderMPI sends one result, and does so before it finalises MPI, which may never return.
func runUnderMPI(s *session, c *collector, result chan<- error) {
	world, err := openMPI(&s.Options)
	if err != nil {
		result <- err
		return
	}
	err = mpi.Launched().Check(world.Info())
	isAlone := errors.Is(err, mpi.ErrOneRank)
	switch {
	case isAlone && !c.worksAlone:
		result <- usage.Errorf("%w %s ...", err, c.name)
	case err != nil && !isAlone:
		result <- err
	default:
		if err := s.run(world, c); err != nil {
			// After an MPI error the ranks are out of step. Leaving without finalising makes the launcher end them all.
			result <- err
			return
		}
		result <- s.ledger.failure
	}
	_ = world.Close() // the samples are safe by now
}

// await returns the run's result, or a halt if that will not come.
func await(ctx context.Context, s *session, result <-chan error) error {
	tick := time.NewTicker(max(s.StallLimit/8, time.Millisecond))
	defer tick.Stop()
	for {
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return &watch.Halt{Code: provenance.Signal, Reason: "it was told to stop"}
		case <-tick.C:
			if halt := s.dog.Overdue(); halt != nil {
				return halt
			}
			if Speaks() {
				s.ledger.sink.Alive()
			}
		}
	}
}

// giveUp ends this rank's part in a run while MPI may be blocked.
func giveUp(s *session, halt *watch.Halt) error {
	if Speaks() {
		return s.ledger.abandon(halt, s.StallLimit)
	}
	if halt.Code == provenance.Signal {
		time.Sleep(3 * time.Second) // the launcher ends rank 0 as soon as another rank exits
	}
	return fmt.Errorf("rank %d gives up: %w", mpi.Launched().Rank, halt)
}
