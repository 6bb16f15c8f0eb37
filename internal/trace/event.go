// Package trace records the MPI calls of an unmodified program, and reads the record.
//
// A preloaded C library (in library/) writes each rank's journal as the program goes. When the program ends, pongfit
// turns the journal into a Parquet table of the same events.
package trace

import (
	"iter"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Event is one row of a rank's trace. A call may make several, of which the first has its times.
type Event struct {
	Rank   int64
	Call   string // such as Isend
	Action string // what a replay does for it
	Calls  int64  // 1 in a call's first row, 0 in its others, and the count in a total

	Start, Time float64 // from the end of MPI_Init; within the call
	Compute     float64 // since the call before

	Comm    table.Int // the same number on all its members; 0 is MPI_COMM_WORLD
	Peer    table.Int // a rank of the world: the other end, or the root. For Member, this rank's own in the communicator.
	Tag     table.Int
	Bytes   table.Int // of a message, or from or to each rank
	Request table.Int // that the event starts, or for Wait ends
}

// Columns lists those of a trace's tables.
var Columns = []schema.Column[Event]{
	{Name: "rank", Field: func(e *Event) any { return &e.Rank }},
	{Name: "call", Field: func(e *Event) any { return &e.Call }},
	{Name: "action", Field: func(e *Event) any { return &e.Action }},
	{Name: "calls", Field: func(e *Event) any { return &e.Calls }},
	{Name: "start_s", Field: func(e *Event) any { return &e.Start }},
	{Name: "time_s", Field: func(e *Event) any { return &e.Time }},
	{Name: "compute_s", Field: func(e *Event) any { return &e.Compute }},
	{Name: "comm", Field: func(e *Event) any { return &e.Comm }},
	{Name: "peer", Field: func(e *Event) any { return &e.Peer }},
	{Name: "tag", Field: func(e *Event) any { return &e.Tag }},
	{Name: "size_bytes", Field: func(e *Event) any { return &e.Bytes }},
	{Name: "request", Field: func(e *Event) any { return &e.Request }},
}

// The actions. Those of the regular collectives are their names.
const (
	None   = "none"
	Begin  = "begin" // its peer is the number of ranks, and its tag 1 if computing was timed by the thread's CPU time
	End    = "end"
	Member = "member"

	Send  = "send"
	Ssend = "ssend"
	Bsend = "bsend"
	Recv  = "recv"
	Wait  = "wait"

	// A collective of uneven amounts is its messages, and then Parts.
	PartSend = "part_send"
	PartRecv = "part_recv"
	Parts    = "parts"

	Other       = "other"        // no replay models it
	Polls       = "polls"        // the total of a call's polls that found nothing
	OtherThread = "other_thread" // the total of a call's uses by other threads than the first
)

const naming = "name"

// Collectives lists the regular ones.
var Collectives = []string{
	"barrier", "bcast", "reduce", "allreduce", "gather", "scatter", "allgather", "alltoall", "scan", "reduce_scatter",
}

// actions is in the order of tracer.h.
var actions = append(append(
	[]string{None, naming, Begin, End, Member, Send, Ssend, Bsend, Recv, Wait, PartSend, PartRecv, Parts},
	Collectives...), Other, Polls, OtherThread)

// IsSend reports whether an action puts a message of its own on the network.
func IsSend(action string) bool {
	return action == Send || action == Ssend || action == Bsend || action == PartSend
}

// Trace is a program's events, which can be read again and again.
type Trace struct {
	Name string
	// Files has the name of each rank's file, or "" if it has none.
	Files []string
	// Events reads one rank's events. Each is valid until the next.
	Events func(rank int) iter.Seq2[*Event, error]
}
