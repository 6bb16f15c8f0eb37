// Package mpi loads an MPI library at run time and runs the timed loops, which
// are written in C so that nothing of Go stands between two clock reads.
//
// MPI is never given Go's memory. A library that uses RDMA remembers which pages it has registered, and learns that
// they are gone by hooking libc, which Go does not call when it returns pages to the kernel. So control messages
// are copied through C's memory, and the reference programs take theirs from [Team.Floats].
//
// It is the only package that uses cgo. Without cgo, Open returns an error.
package mpi

import (
	"errors"
	"time"
)

// MaxMessage is the largest message, in bytes.
const MaxMessage = 1 << 30

// ErrOneRank means that the program was started as a single process.
var ErrOneRank = errors.New("collect needs at least 2 ranks and has 1; start it as: mpirun -np 2 pongfit collect")

// ErrDamaged means that a payload did not arrive as it was sent. Unlike other errors, it leaves the ranks in step.
var ErrDamaged = errors.New("the payload arrived damaged")

// ErrRefused means that a forced algorithm does not apply. It too leaves the ranks in step.
var ErrRefused = errors.New("the algorithm does not apply")

// Variable is one of the library's control variables. Its value is both read as a number and as a text.
type Variable struct {
	Index, Value      int64
	Text, Description string
	Choices           map[int]string // the names of its values, if it has any
}

// Setting gives a variable a value for a while.
type Setting struct{ Index, Value, Before int64 }

// Info describes this process and the library it loaded.
type Info struct {
	Rank, Size int
	Library    string // the file
	ABI        string // openmpi or mpich
	Version    string // the library's own words
	// Bypassed is a launcher of the user's that has no library beside it, so that the system's was loaded.
	Bypassed string
}

// World is MPI_COMM_WORLD. Every call, and Open, must come from one goroutine
// that is locked to its thread. Times are nanoseconds of CLOCK_MONOTONIC.
type World interface {
	Info() Info
	Variable(name string) (v Variable, found bool)

	// Send and Recv pass a message of any length between two ranks.
	Send(to int, data []byte) error
	Recv(from int) ([]byte, error)
	// Share returns rank 0's data on every rank.
	Share(data []byte) ([]byte, error)
	// Rest is a barrier at which ranks sleep, leaving the cores to those still at work.
	// They call meanwhile every so often.
	Rest(every time.Duration, meanwhile func() error) error
	// Pulse sends a sign of life. TakePulse returns the sender of one that has come, or -1.
	Pulse(to int) error
	TakePulse() (from int, err error)
	// Close finalises MPI. Some libraries never return from it.
	Close() error

	// Now reads the clock, and Clock gives its stated resolution and the cost of a reading.
	Now() int64
	Clock() (resolution, cost time.Duration)

	// Team is called by all ranks, and gives those listed, in order from rank 0, a team and the others nil.
	// There is one at a time.
	Team(ranks []int) (Team, error)

	Pairs
}

// Constants of a Team's calls.
const (
	VectorLength = 1024
	WidestFan    = 8 // in the call fanout, member 0 sends to all from 1 up to its peer
	AnySource    = -1
)

// Team is ranks that measure together. Its members all make the same calls.
type Team interface {
	Info() Info
	Variable(name string) (v Variable, found bool)
	// Rank is this member's number in the team, by which the calls below name their peers.
	Rank() int
	// Share returns rank 0's data on every member. Gather returns the members' equally many words on rank 0.
	Share(data []byte) ([]byte, error)
	Gather(mine []int64) (byRank [][]int64, err error)
	Barrier() error
	Close() error

	// AskClock compares clocks with a parent in TellClock, and returns the quickest of up to most exchanges.
	AskClock(parent, most int, patience time.Duration) (Offset, error)
	TellClock(child int) error
	// OneWay and Collective store three stamps a repetition: the planned start, the real one, and the end.
	// A member with neither peer (-1) only keeps step, and has no real start.
	OneWay(plan Plan, call string, to, from int, size int64, stamps []int64) error
	Collective(plan Plan, op string, size int64, settings []Setting, stamps []int64) error
	// Buffers returns the two that Collective sends from and receives into. A broadcast uses the second alone.
	Buffers(size int64) (out, in []byte, err error)

	// These are for the reference programs. Floats returns zeros in C's memory, which last until Close; the data
	// of the other calls must come from there. Shift is MPI_Sendrecv, and Sum MPI_Allreduce.
	Floats(n int) ([]float64, error)
	SendFloats(to int, data []float64) error
	RecvFloats(from int, data []float64) error
	Shift(out []float64, to int, in []float64, from int) error
	Sum(mine float64) (float64, error)

	// Camp divides the team into victims and their neighbours, until it is closed.
	Camp(isVictim bool) (Camp, error)

	// VectorUpdates times y += a·x and z -= b·x, by this rank alone.
	VectorUpdates(passes int) (flops int64, elapsed time.Duration)
	// Window opens a window of 8-byte words, by MPI_Win_allocate or else MPI_Win_create. There is one at a time.
	Window(words int, allocate bool) (Window, error)
}

// The calls of OneWay and the operations of Collective, in the order of shim.h.
var (
	Calls       = []string{"send", "isend", "sendrecv", "fanout"}
	Collectives = []string{"barrier", "bcast", "reduce", "allreduce", "gather", "scatter", "allgather", "alltoall"}
)

// Loads are what a victim's neighbours may do, in the order of shim.h.
var Loads = []string{"quiet", "alltoall", "incast"}

// Camp is a team's victims, or the others. Peers are ranks of the world.
type Camp interface {
	// Load has the neighbours meet the victims in the team's barrier, and send blocks of a size until all victims
	// have called EndLoad.
	Load(load string, size int64) error
	EndLoad() error

	Barrier() error
	// RoundTrips and Allreduces time messages of 8 bytes, until times is full or the limit has passed.
	// They return the times taken, which only the leader of a round trip has.
	RoundTrips(peer int, leads bool, limit time.Duration, times []int64) ([]int64, error)
	Allreduces(limit time.Duration, times []int64) ([]int64, error)
}

// WidestWindow is the most messages that a flow has in flight each way.
const WidestWindow = 64

// Flow is one rank's part in a stream.
type Flow struct {
	Peer            int
	Size            int64
	Window          int
	Sends, Receives bool
	Limit           time.Duration // no window starts after it, unless it is 0
}

// Offset says that at a time of this rank's clock, another's was Offset ahead, give or take Bound.
type Offset struct{ At, Offset, Bound int64 }

// Plan says that the global time is t + Offset + Drift·(t − At) at this rank's time t,
// and that a repetition starts Slack after the last rank is ready.
type Plan struct {
	At, Offset int64
	Drift      float64
	Slack      int64
}

// Transfer is one put or get, between places counted in words.
type Transfer struct{ Peer, Local, Remote, Words int64 }

// Window is memory that a team's members can reach, and as much again that each keeps to itself.
type Window interface {
	Exposed() []uint64
	Local() []uint64
	Fence() error
	// Superstep times the transfers and the fence that completes them. If asked, an untimed fence comes first.
	Superstep(transfers []Transfer, get, opening bool) (time.Duration, error)
	Close() error
}

// Pairs is the timed loops between two ranks. The peer is in Answer, unless noted.
type Pairs interface {
	// Answer receives a burst of messages and sends one of reply bytes, n times.
	Answer(peer int, size int64, burst int, reply int64, n int) error

	// Ping makes round trips of size bytes, and stores the time before the first and after each.
	Ping(peer int, size int64, stamps []int64) error
	// Sends makes round trips with an empty reply.
	// It stores the time before the first, and after each send call and each reply.
	Sends(peer int, size int64, nonblocking bool, stamps []int64) error
	// Receives asks for a message, pauses until it has arrived, and stores how long each receive took.
	Receives(peer int, size int64, nonblocking bool, pause time.Duration, times []int64) error
	// Flood times n sends and one empty reply.
	Flood(peer int, size int64, nonblocking bool, n int) (time.Duration, error)

	// Stream passes windows of messages with a peer that is in Stream too, and verifies them afterwards.
	// It stores the time before the first and after each, as far as stamps or the limit reach, and returns those.
	Stream(f Flow, stamps []int64) ([]int64, error)

	// Unmatched times a send to a peer in Hold, which keeps its receive back. It is negative if patience ran out.
	Unmatched(peer int, size int64, patience time.Duration) (time.Duration, error)
	Hold(peer int, size int64) error
}
