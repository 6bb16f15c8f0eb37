package collect

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// session is one rank's part in a run.
//
// Its methods return MPI's errors, after which nothing can go on. What goes
// wrong on rank 0 alone, such as a full disk, is kept in failure instead, so
// that rank 0 can still tell the others to stop.
type session struct {
	Options
	world      *watched
	watch      watch
	rank, size int
	epoch      int64 // Unix nanoseconds at the monotonic clock's zero
	failure    error

	// On rank 0. Whoever ends a stalled run reads these too, so the lock is held while they change or the sink is called.
	mu         sync.Mutex
	earlier    earlier
	sink       Sink
	report     Report
	provenance provenance.Record
	layout     layout
	key        table.Key // the columns that all of the run's samples share
	begun      bool
}

func (s *session) run(world mpi.World, c collector) error {
	s.rank, s.size = world.Info().Rank, world.Info().Size
	s.world = s.watch.over(world)
	s.epoch = time.Now().UnixNano() - s.world.Now()
	places, err := gather(s, thisPlace())
	if err != nil {
		return err
	}
	if s.rank == 0 {
		s.holding(func() { s.describe(c.name, places) })
	}
	if err := c.run(s); err != nil {
		if _, is := errors.AsType[*halt](err); !is {
			s.fail(err)
			s.holding(s.end)
		}
		return err
	}
	s.holding(s.end)
	return s.world.part()
}

// holding runs work on the report or the sink. The time it takes is no stall.
func (s *session) holding(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch.pause()
	work()
	s.watch.beat()
}

// noting changes the provenance.
func (s *session) noting(change func(*provenance.Record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.provenance)
}

// describe names the run, and records where it takes place.
func (s *session) describe(collector string, places []place) {
	r := &s.report
	r.RunID = fmt.Sprintf("%s-%s-%s", r.Started.UTC().Format("20060102T150405Z"), collector, strings.ToLower(rand.Text()[:4]))
	r.Cluster = cmp.Or(s.Cluster, os.Getenv("SLURM_CLUSTER_NAME"))
	r.Night = cmp.Or(s.Night, r.Started.Format(time.DateOnly))
	s.layout = layoutOf(places)
	s.provenance = newProvenance(collector, s.world, places)
	s.watch.hosts(places)
	s.resume()
	s.key = table.Key{
		Cluster: r.Cluster, Night: r.Night, RunID: r.RunID, Source: "native",
		NProcs: table.Some(s.size), PPN: table.Some(s.layout.ppn()), Attempt: table.Some(0),
	}
}

// begin opens the sink for a run of so many units of work. Settings go into the provenance.
func (s *session) begin(unit string, planned int, settings map[string]any) {
	s.holding(func() {
		settings["seed"] = s.Seed
		if s.fail(s.earlier.agrees(settings)); s.failure != nil {
			return
		}
		s.provenance.Settings = settings
		s.report.Unit, s.report.Planned = unit, planned
		s.recordProvenance()
		s.fail(s.sink.Start(s.report))
		s.begun = s.failure == nil
	})
}

func (s *session) recordProvenance() {
	var err error
	s.report.Provenance, err = json.Marshal(s.provenance)
	s.fail(err)
}

// write hands on the series of one unit of work, all or none, and counts so many as measured.
func (s *session) write(all []table.Series, measured int) {
	s.holding(func() {
		for i := 0; s.failure == nil && i < len(all); i++ {
			if len(all[i].Times) > 0 && !s.earlier.has(&all[i].Key) {
				s.fail(s.sink.Write(&all[i]))
			}
		}
		s.report.Measured += measured
	})
}

func (s *session) progress() {
	s.holding(func() {
		if s.failure == nil {
			s.fail(s.sink.Progress(s.report))
		}
	})
}

func (s *session) end() {
	if !s.begun {
		if s.rank == 0 {
			s.fail(fmt.Errorf("nothing was measured within the time limit of %v; allow more time", s.TimeLimit))
		}
		return
	}
	if s.report.Done = true; s.failure != nil {
		s.report.StopCode, s.report.Stopped = provenance.Failed, s.failure.Error()
	} else if s.report.Measured < s.report.Planned && s.timeLeft() > 0 {
		s.report.StopCode = provenance.HostsMissing
		s.report.Stopped = "this launch lacked " + cmp.Or(text.Few(s.earlier.missing(&s.layout)), "some of the hosts")
	} else if s.report.Measured < s.report.Planned {
		s.report.StopCode = provenance.TimeLimit
		s.report.Stopped = fmt.Sprintf("the time limit of %v was reached", s.TimeLimit)
	}
	s.recordProvenance()
	s.fail(s.sink.Progress(s.report))
}

// fail keeps rank 0's first error.
func (s *session) fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
}

// warn records a doubt about the measurements, once.
func (s *session) warn(format string, args ...any) {
	s.holding(func() {
		if text := fmt.Sprintf(format, args...); !slices.Contains(s.report.Warnings, text) {
			s.report.Warnings = append(s.report.Warnings, text)
		}
	})
}

const forever = time.Duration(math.MaxInt64 / 4)

// timeLeft is how long rank 0 lets the run go on: none after a failure.
func (s *session) timeLeft() time.Duration {
	switch {
	case s.failure != nil:
		return 0
	case s.TimeLimit == 0:
		return forever
	}
	return s.TimeLimit - time.Since(s.report.Started)
}

// quietly runs timed work with the garbage collector off, whose workers would take a core from it.
func quietly(work func() error) error {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	return work()
}

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(v)
	return b.Bytes(), err
}

func decode[T any](data []byte, err error) (T, error) {
	var v T
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&v)
	}
	return v, err
}

// share returns rank 0's value on every rank. The others sleep until rank 0 has it.
func share[T any](s *session, v T) (T, error) {
	data, err := encode(v)
	if err == nil {
		err = s.world.rest()
	}
	if err != nil {
		return v, err
	}
	return decode[T](s.world.Share(data))
}

// bring returns one rank's value on rank 0. Other ranks than those two do nothing.
func bring[T any](s *session, from int, v T) (T, error) {
	switch {
	case from == 0 || s.rank != 0 && s.rank != from:
		return v, nil
	case s.rank == 0:
		return decode[T](s.world.Recv(from))
	}
	data, err := encode(v)
	if err != nil {
		return v, err
	}
	return v, s.world.Send(0, data)
}

// gather returns every rank's value on rank 0.
func gather[T any](s *session, v T) ([]T, error) {
	if s.rank != 0 {
		_, err := bring(s, s.rank, v)
		return nil, err
	}
	all := make([]T, s.size)
	for from := range all {
		var err error
		if all[from], err = bring(s, from, v); err != nil {
			return nil, err
		}
	}
	return all, nil
}
