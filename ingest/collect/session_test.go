package collect

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/fakempi"
	"github.com/pongfit/pongfit/ingest/collect/internal/watch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// memorySink keeps a run in memory, and offers it for resuming.
type memorySink struct {
	series  []table.Series
	last    *Report
	onWrite func() error
}

func (m *memorySink) Earlier(each func(*table.Key)) (*Report, error) {
	for i := range m.series {
		each(&m.series[i].Key)
	}
	return m.last, nil
}

func (m *memorySink) Start(r Report) error { return m.Progress(r) }

func (m *memorySink) Write(s *table.Series) error {
	m.series = append(m.series, *s)
	if m.onWrite != nil {
		return m.onWrite()
	}
	return nil
}

func (m *memorySink) Progress(r Report) error {
	m.last = &r
	return nil
}

func (*memorySink) Alive() {}

// pingPongWithoutMPI runs one rank for each of the labels, and returns what rank 0 found wrong.
func pingPongWithoutMPI(t *testing.T, sink Sink, timeLimit time.Duration, labels ...string) error {
	t.Helper()
	var ranks sync.WaitGroup
	var ledgers []*ledger
	for rank, world := range fakempi.Launch(len(labels)) {
		o := Options{Sizes: []int64{8}, Reps: 5, Serial: true, TimeLimit: timeLimit, Labels: labels[rank]}
		if err := o.prepare(&pingPongCollector); err != nil {
			t.Fatal(err)
		}
		dog := watch.NewDog(o.StallLimit, rank == 0)
		s := &session{Options: o, dog: dog, ledger: newLedger(sink, dog, timeLimit)}
		ledgers = append(ledgers, s.ledger)
		ranks.Go(func() {
			if err := s.run(world, &pingPongCollector); err != nil {
				t.Errorf("rank %d: %v", rank, err)
			}
		})
	}
	ranks.Wait()
	return ledgers[0].failure
}

func TestATimeLimitLeavesARunToResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &memorySink{onWrite: func() error {
			time.Sleep(time.Minute)
			return nil
		}}
		err := pingPongWithoutMPI(t, sink, 30*time.Second, "", "", "")
		first := *sink.last
		if err != nil || first.StopCode != provenance.TimeLimit || first.Measured != 1 || first.Planned != 3 {
			t.Fatalf("%v, %+v", err, first)
		}
		err = pingPongWithoutMPI(t, sink, 0, "", "")
		if err != nil || sink.last.StopCode != provenance.HostsMissing {
			t.Fatalf("with a rank less: %v, %+v", err, sink.last)
		}
		err = pingPongWithoutMPI(t, sink, 0, "", "", "")
		if err != nil || sink.last.StopCode != "" || sink.last.RunID != first.RunID || len(sink.series) != 3 {
			t.Errorf("%v, %d series, %+v", err, len(sink.series), sink.last)
		}
	})
}

func TestAFailureIsNotTakenForWhatItSays(t *testing.T) {
	full := errors.New("/data/stalled/time limit: no space left")
	sink := &memorySink{onWrite: func() error { return full }}
	err := pingPongWithoutMPI(t, sink, 0, "", "", "")
	if !errors.Is(err, full) || sink.last.StopCode != provenance.Failed || len(sink.series) != 1 {
		t.Errorf("%v, after %d series: %+v", err, len(sink.series), sink.last)
	}
}

func TestLabelsMustAgree(t *testing.T) {
	sink := &memorySink{}
	refused := func(says string, labels ...string) {
		t.Helper()
		before := sink.last
		err := pingPongWithoutMPI(t, sink, 0, labels...)
		if !errors.Is(err, ErrUsage) || !strings.Contains(err.Error(), says) || sink.last != before {
			t.Errorf("%q: got %v, want %q and no change to the run", labels, err, says)
		}
	}
	refused("rank 0 has the labels rail=1, and rank 2 on", "rail=1", "rail=1", "rail=2")
	refused("has no labels", "rail=1", "")
	if err := pingPongWithoutMPI(t, sink, 0, "rail=1,mpi=x", "mpi=x, rail=1"); err != nil {
		t.Fatal(err)
	}
	if sink.last.Labels != "mpi=x,rail=1" || sink.series[0].Labels != "mpi=x,rail=1" {
		t.Errorf("the report has %q, and the samples %q", sink.last.Labels, sink.series[0].Labels)
	}
	refused("begun with the labels mpi=x,rail=1, and this launch has the labels rail=2", "rail=2", "rail=2")
	refused("this launch has no labels", "", "")
	if err := pingPongWithoutMPI(t, sink, 0, "mpi=x,rail=1", "mpi=x,rail=1"); err != nil || len(sink.series) != 1 {
		t.Errorf("resumed with the same labels: %v, %d series", err, len(sink.series))
	}
}
