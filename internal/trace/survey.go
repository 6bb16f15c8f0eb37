package trace

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// Total adds some events up.
type Total struct {
	Calls, Bytes int64
	Time         float64
}

func (t Total) plus(calls, bytes int64, seconds float64) Total {
	return Total{t.Calls + calls, t.Bytes + bytes, t.Time + seconds}
}

// Survey is what one pass over a whole trace shows.
type Survey struct {
	Time      float64 // from the end of MPI_Init to the last rank's MPI_Finalize
	Compute   float64 // of all ranks together
	Polling   float64 // of all ranks, in polls that found nothing
	ByCPUTime bool    // computing was timed by the threads' CPU time, since ranks shared cores
	Members   map[int64][]int32

	ByCall     map[string]Total
	BySize     map[int]Total      // the messages sent, by the bits of their size
	ByPair     map[[2]int64]Total // likewise, by sender and receiver
	Unmodelled map[string]Total
	ByThreads  map[string]Total // the calls of other threads than the first
}

// Survey reads the whole trace. It fails unless every rank came to MPI_Finalize.
func (t *Trace) Survey() (*Survey, error) {
	s := &Survey{
		Members: map[int64][]int32{}, ByCall: map[string]Total{}, BySize: map[int]Total{}, ByPair: map[[2]int64]Total{},
		Unmodelled: map[string]Total{}, ByThreads: map[string]Total{},
	}
	var cutOff []string
	ranks := len(t.Files)
	for rank := range t.Files {
		last, err := t.surveyRank(s, rank)
		if err != nil {
			return nil, err
		}
		switch last.Action {
		case End:
		case "":
			cutOff = append(cutOff, fmt.Sprintf("rank %d has nothing", rank))
		default:
			cutOff = append(cutOff, fmt.Sprintf("rank %d's ends after %s, in %s", rank, units.Seconds(last.Start), last.Call))
		}
	}
	if cutOff != nil {
		return nil, fmt.Errorf("%s was cut off, since %d of its %s did not come to MPI_Finalize (%s); the program is still "+
			"running, failed or was killed, so trace it again", t.Name, len(cutOff), units.Count(ranks, "rank"),
			text.Few(cutOff))
	}
	for comm, members := range s.Members {
		if slices.Contains(members, -1) {
			delete(s.Members, comm) // some members never used it, so it has no collective
		}
	}
	return s, nil
}

func (t *Trace) surveyRank(s *Survey, rank int) (last Event, err error) {
	if t.Files[rank] == "" {
		return last, nil
	}
	ranks, row := int64(len(t.Files)), 0
	for e, err := range t.Events(rank) {
		row++
		switch {
		case err != nil:
			return last, err
		case (e.Action == Begin) != (row == 1):
			return last, fmt.Errorf("%s: row %d: a rank's trace has one begin, as its first row", t.Files[rank], row)
		case e.Action == Begin && e.Peer.N != ranks:
			return last, fmt.Errorf("%s is of a launch of %d ranks, and the trace has %d; give each launch a folder of its own",
				t.Files[rank], e.Peer.N, ranks)
		case !e.isSound(ranks):
			return last, fmt.Errorf("%s: row %d: its action, peer, size or times cannot be; trace the program again",
				t.Files[rank], row)
		}
		s.add(int64(rank), e)
		last = *e
	}
	return last, nil
}

func (e *Event) isSound(ranks int64) bool {
	const longest = 1e9 // seconds
	return slices.Contains(actions, e.Action) && e.Bytes.N >= 0 && e.Peer.N >= 0 &&
		(e.Peer.N < ranks || e.Action == Begin) &&
		e.Time >= 0 && e.Compute >= 0 && e.Time+e.Compute < longest
}

func (s *Survey) add(rank int64, e *Event) {
	s.Compute += e.Compute
	sent := int64(0)
	switch {
	case IsSend(e.Action):
		sent = e.Bytes.N
		pair, size := [2]int64{rank, e.Peer.N}, bits.Len64(uint64(sent))
		s.ByPair[pair], s.BySize[size] = s.ByPair[pair].plus(1, sent, 0), s.BySize[size].plus(1, sent, 0)
	case slices.Contains(Collectives, e.Action):
		sent = e.Bytes.N
	case e.Action == Begin:
		s.ByCPUTime = s.ByCPUTime || e.Tag.N == 1
		return
	case e.Action == End:
		s.Time = max(s.Time, e.Start)
		return
	case e.Action == Member:
		members := s.Members[e.Comm.N]
		for int64(len(members)) <= e.Peer.N {
			members = append(members, -1)
		}
		members[e.Peer.N] = int32(rank)
		s.Members[e.Comm.N] = members
	case e.Action == Polls:
		s.Polling += e.Time
	case e.Action == Other:
		s.Unmodelled[e.Call] = s.Unmodelled[e.Call].plus(e.Calls, 0, e.Time)
	case e.Action == OtherThread:
		s.ByThreads[e.Call] = s.ByThreads[e.Call].plus(e.Calls, 0, e.Time)
	}
	if e.Call != "Init" && e.Call != "Init_thread" {
		s.ByCall[e.Call] = s.ByCall[e.Call].plus(e.Calls, sent, e.Time)
	}
}

// ByTime returns the names of some totals, the longest first.
func ByTime(totals map[string]Total) []string {
	return slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(cmp.Compare(totals[b].Time, totals[a].Time), cmp.Compare(a, b))
	})
}

// Doubts says what a replay of so many ranks cannot model.
func (s *Survey) Doubts(ranks int) (doubts []string) {
	describe := func(totals map[string]Total) string {
		var all Total
		var names []string
		for _, name := range ByTime(totals) {
			all = all.plus(totals[name].Calls, 0, totals[name].Time)
			names = append(names, "MPI_"+name)
		}
		return fmt.Sprintf("%s (%s) took %s of the time", units.Count(all.Calls, "call"), text.Few(names),
			units.Percent(all.Time/float64(ranks)/s.Time))
	}
	if len(s.Unmodelled) > 0 {
		doubts = append(doubts, "not modelled: "+describe(s.Unmodelled)+", and take the same in a replay on any network")
	}
	if len(s.ByThreads) > 0 {
		doubts = append(doubts, "not replayed, since other threads than the first made them: "+describe(s.ByThreads))
	}
	const much = 0.05
	if share := s.Polling / float64(ranks) / s.Time; share > much {
		doubts = append(doubts, fmt.Sprintf("%s of the time went to polls that found nothing, which a replay takes for "+
			"waiting; a program that works in short steps between its polls takes longer", units.Percent(share)))
	}
	return doubts
}
