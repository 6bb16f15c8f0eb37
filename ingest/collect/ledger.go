package collect

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/resume"
	"github.com/pongfit/pongfit/ingest/collect/internal/rounds"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/ingest/collect/internal/watch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// ledger is rank 0's account of a run, and the only caller of its sink. On other ranks it is never begun.
type ledger struct {
	sink      Sink
	store     rounds.Store // the sink, if other ranks can write to it too
	dog       *watch.Dog
	timeLimit time.Duration
	failure   error // the first

	// Whoever ends a stalled run reads these too, so the lock is held while they change or the sink is called.
	mu         sync.Mutex
	report     Report
	provenance provenance.Record
	earlier    resume.Earlier
	layout     *layout.Layout
	ppn        int
	seed       uint64
	begun      bool
}

func newLedger(sink Sink, dog *watch.Dog, timeLimit time.Duration) *ledger {
	store, _ := sink.(rounds.Store)
	return &ledger{sink: sink, store: store, dog: dog, timeLimit: timeLimit, report: Report{Started: time.Now()}}
}

// withLock runs work on the report or the sink. The time it takes is no stall.
func (l *ledger) withLock(work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dog.AllowDouble()
	work()
	l.dog.Reset()
}

// open names the run and records where it takes place. If the sink has a run already, this launch adds to that.
func (l *ledger) open(o *Options, places *layout.Layout, record provenance.Record) {
	l.withLock(func() {
		l.layout, l.ppn, l.seed, l.provenance = places, places.PPN(), o.Seed, record
		r := &l.report
		stamp := r.Started.UTC().Format("20060102T150405Z")
		r.RunID = fmt.Sprintf("%s-%s-%s", stamp, record.Collector, strings.ToLower(rand.Text()[:4]))
		r.Cluster, r.Night, r.Labels = o.Cluster, o.Night, o.Labels
		if r.Cluster == "" {
			r.Cluster = os.Getenv("SLURM_CLUSTER_NAME")
		}
		if r.Night == "" {
			r.Night = r.Started.Format(time.DateOnly)
		}
		l.Fail(l.resume())
	})
}

func (l *ledger) resume() error {
	old, err := l.sink.Earlier(l.earlier.Add)
	if old == nil || err != nil {
		return err
	}
	last := provenance.Parse(old.Provenance)
	if last.Collector != l.provenance.Collector {
		return usage.Errorf("--resume: the run is one of collect %s; choose a new folder with -o",
			cmp.Or(last.Collector, "of another kind"))
	}
	if old.Labels != l.report.Labels {
		return usage.Errorf("--resume: the run was begun with %s, and this launch has %s; "+
			"give the same --label, or choose a new folder with -o",
			describeLabels(old.Labels), describeLabels(l.report.Labels))
	}
	l.earlier.Last, l.earlier.Planned = *last, old.Planned
	l.provenance.Clock, l.provenance.Switches = last.Clock, last.Switches
	r := &l.report
	r.RunID, r.Cluster, r.Night, r.Warnings = old.RunID, old.Cluster, old.Night, old.Warnings
	return nil
}

func describeLabels(labels string) string {
	if labels == "" {
		return "no labels"
	}
	return "the labels " + labels
}

// begin opens the sink for a run of so many units of work. Settings go into the provenance.
func (l *ledger) begin(unit string, planned int, settings map[string]any) {
	l.withLock(func() {
		settings["seed"] = l.seed
		l.Fail(l.earlier.CheckSettings(settings))
		if l.failure != nil {
			return
		}
		l.provenance.Settings = settings
		l.report.Unit, l.report.Planned = unit, planned
		l.reportProvenance()
		l.Fail(l.sink.Start(l.report))
		l.begun = l.failure == nil
	})
}

// setCost says what the run will take, before it begins.
func (l *ledger) setCost(c Cost) { l.withLock(func() { l.report.Cost = c }) }

// replan changes the work that is planned, and with it the provenance.
func (l *ledger) replan(planned int, change func(*provenance.Record)) {
	l.withLock(func() {
		l.report.Planned = planned
		change(&l.provenance)
		l.reportProvenance()
	})
}

// invitation returns what other ranks need to write to the run, or nil if they cannot.
func (l *ledger) invitation() (text []byte) {
	l.withLock(func() {
		if l.store != nil && l.begun {
			var err error
			text, err = l.store.Invitation()
			l.Fail(err)
		}
	})
	return text
}

// Adopt takes in a part that another rank has written, even after a failure, and counts so many pairs as measured.
func (l *ledger) Adopt(receipt []byte, measured int) {
	l.withLock(func() {
		err := l.store.Adopt(receipt)
		l.Fail(err)
		if err == nil {
			l.report.Measured += measured
		}
	})
}

// UpdateProvenance changes the provenance. The sink gets it at the end, or after publishProvenance.
func (l *ledger) UpdateProvenance(change func(*provenance.Record)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.provenance)
}

// publishProvenance puts the provenance into the next report, so that a run that is killed has it.
func (l *ledger) publishProvenance() { l.withLock(l.reportProvenance) }

func (l *ledger) reportProvenance() {
	record, err := json.Marshal(l.provenance)
	l.report.Provenance = record
	l.Fail(err)
}

// Key completes a collector's own columns with the run's.
func (l *ledger) Key(own table.Key) table.Key {
	r := &l.report
	return rounds.InRun(own, table.Key{
		Cluster: r.Cluster, Night: r.Night, Labels: r.Labels, RunID: r.RunID, Source: "native", Attempt: table.Some(0),
		NProcs: table.Some(len(l.layout.Places)), PPN: table.Some(l.ppn),
	})
}

// HasPartOf reports whether an earlier launch measured any series of a pair.
func (l *ledger) HasPartOf(p layout.Pair) bool {
	return l.earlier.HasPartOf(l.layout.End(p.A), l.layout.End(p.B))
}

// Has reports whether an earlier launch measured a series.
func (l *ledger) Has(key *table.Key) bool { return l.earlier.Has(key) }

// Measured counts the units of work that are done.
func (l *ledger) Measured() int { return l.report.Measured }

// Write hands on the series of some work, all or none, and counts so many units as measured.
func (l *ledger) Write(series []table.Series, measured int) {
	l.withLock(func() {
		for i := range series {
			if s := &series[i]; l.failure == nil && len(s.Times) > 0 && !l.earlier.Has(&s.Key) {
				l.Fail(l.sink.Write(s))
			}
		}
		l.report.Measured += measured
	})
}

// Progress tells the sink how far the run is.
func (l *ledger) Progress() {
	l.withLock(func() {
		if l.begun && l.failure == nil {
			l.Fail(l.sink.Progress(l.report))
		}
	})
}

// Fail keeps the first error. Nil is none.
func (l *ledger) Fail(err error) {
	if l.failure == nil {
		l.failure = err
	}
}

// Warn records a doubt about the measurements, once.
func (l *ledger) Warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	l.withLock(func() {
		if !slices.Contains(l.report.Warnings, warning) {
			l.report.Warnings = append(l.report.Warnings, warning)
		}
	})
}

// TimeLeft is how long the run may go on: not at all after a failure.
func (l *ledger) TimeLeft() time.Duration {
	switch {
	case l.failure != nil:
		return 0
	case l.timeLimit == 0:
		return sampling.Forever
	}
	return l.timeLimit - time.Since(l.report.Started)
}

// end gives the sink the last report.
func (l *ledger) end() {
	l.withLock(func() {
		if !l.begun {
			l.Fail(fmt.Errorf("nothing was measured within the time limit of %v; allow more time", l.timeLimit))
			return
		}
		l.report.Done = true
		l.report.StopCode, l.report.Stopped = l.whyStopped()
		l.reportProvenance()
		l.Fail(l.sink.Progress(l.report))
	})
}

// whyStopped returns nothing for a run that is complete.
func (l *ledger) whyStopped() (code, reason string) {
	switch {
	case l.failure != nil:
		return provenance.Failed, l.failure.Error()
	case l.report.Measured >= l.report.Planned:
		return "", ""
	case l.TimeLeft() <= 0:
		return provenance.TimeLimit, fmt.Sprintf("the time limit of %v was reached", l.timeLimit)
	}
	missing := text.Few(l.earlier.MissingHosts(l.layout))
	return provenance.HostsMissing, "this launch lacked " + cmp.Or(missing, "some of the hosts")
}

// abandon ends the run from outside the thread that runs it. It keeps the lock, so that
// thread never gets the sink back. Patience is how long a write under way may take.
func (l *ledger) abandon(halt *watch.Halt, patience time.Duration) error {
	for deadline := time.Now().Add(patience); !l.mu.TryLock(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("writing the run stalled for %v; check its file system", patience)
		}
	}
	if !l.begun {
		return fmt.Errorf("nothing was measured: %w; check that a plain MPI program runs on these hosts", halt)
	}
	if l.report.Done {
		return nil
	}
	last := l.report
	last.Done, last.StopCode, last.Stopped, last.Stalled = true, halt.Code, halt.Reason, halt.Hosts
	record, err := json.Marshal(l.provenance)
	if err == nil {
		last.Provenance = record
	}
	sinkErr := l.sink.Progress(last)
	return errors.Join(err, sinkErr)
}
