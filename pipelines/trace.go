package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/trace"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/forecast"
	"github.com/pongfit/pongfit/table"
)

// Trace runs this rank of an MPI program, and records its calls in a folder that all ranks share.
// It returns the program's exit code, also beside an error. Without a command it only compiles the tracer.
func Trace(dir string, command []string) (code int, err error) {
	if len(command) == 0 {
		_, err := trace.Library(os.TempDir())
		return 0, err
	}
	return forecast.Record(dir, mpi.Launched().Rank, command)
}

// ErrNoTrace means that a path is not the folder of a trace.
var ErrNoTrace = errors.New("it is no trace")

// Usage is a total of a trace, over all ranks unless it is of a pair.
type Usage struct {
	Kind             string    // "call", "size" or "pair"
	Call             string    // without MPI_
	SizeBelow        table.Int // the messages are of at least half of this, in bytes
	SrcRank, DstRank table.Int
	Calls, Bytes     int64 // messages, unless it is of a call; what was sent, or given to a collective
	Time             float64
}

// Profile says what a trace is, and where its time and its bytes went.
func Profile(dir string) (Description, []Usage, error) {
	if !forecast.IsTrace(dir) {
		return Description{}, nil, ErrNoTrace
	}
	t, err := forecast.OpenTrace(dir)
	if err != nil {
		return Description{}, nil, err
	}
	s, err := t.Survey()
	if err != nil {
		return Description{}, nil, err
	}
	ranks := len(t.Files)
	computing := units.Percent(s.Compute/float64(ranks)/s.Time) + " of the time"
	if s.ByCPUTime {
		computing += ", by CPU time, since the ranks shared cores"
	}
	origin, _ := store.ReadOrigin(t.Files[0]) // a journal has none
	facts := [][2]string{
		{"holds", "a trace of " + units.Count(ranks, "rank")},
		{"command", cmp.Or(origin.Options["command"], "unknown")},
		{"time", fmt.Sprintf("%s from MPI_Init to MPI_Finalize", units.Seconds(s.Time))},
		{"computing", computing},
	}
	for _, doubt := range s.Doubts(ranks) {
		facts = append(facts, [2]string{"warning", doubt})
	}
	return Description{Path: dir, Table: store.Calls, Facts: facts}, usagesOf(s), nil
}

func usagesOf(s *trace.Survey) (all []Usage) {
	for _, call := range trace.ByTime(s.ByCall) {
		t := s.ByCall[call]
		all = append(all, Usage{Kind: "call", Call: call, Calls: t.Calls, Bytes: t.Bytes, Time: t.Time})
	}
	for _, bits := range slices.Sorted(maps.Keys(s.BySize)) {
		t := s.BySize[bits]
		below := table.Some(int64(1) << min(bits, 62))
		all = append(all, Usage{Kind: "size", SizeBelow: below, Calls: t.Calls, Bytes: t.Bytes, Time: math.NaN()})
	}
	heaviestFirst := func(a, b [2]int64) int {
		return cmp.Or(cmp.Compare(s.ByPair[b].Bytes, s.ByPair[a].Bytes), slices.Compare(a[:], b[:]))
	}
	for _, pair := range slices.SortedFunc(maps.Keys(s.ByPair), heaviestFirst) {
		t := s.ByPair[pair]
		all = append(all, Usage{
			Kind: "pair", SrcRank: table.Some(pair[0]), DstRank: table.Some(pair[1]),
			Calls: t.Calls, Bytes: t.Bytes, Time: math.NaN(),
		})
	}
	return all
}
