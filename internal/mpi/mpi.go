// Package mpi loads an MPI library at run time and runs the timed loops, which
// are written in C so that nothing of Go stands between two clock reads.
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

// Info describes this process and the library it loaded.
type Info struct {
	Rank, Size int
	Library    string // the file
	ABI        string // openmpi or mpich
	Version    string // the library's own words
}

// World is MPI_COMM_WORLD. Every call, and Open, must come from one goroutine
// that is locked to its thread. Times are nanoseconds of CLOCK_MONOTONIC.
type World interface {
	Info() Info

	// Send and Recv pass a message of any length between two ranks.
	Send(to int, data []byte) error
	Recv(from int) ([]byte, error)
	// Share returns rank 0's data on every rank.
	Share(data []byte) ([]byte, error)
	// Rest is a barrier at which ranks sleep, leaving the cores to those still at work.
	Rest() error
	// Close finalises MPI. Some libraries never return from it.
	Close() error

	// Now reads the clock, and Clock gives its stated resolution and the cost of a reading.
	Now() int64
	Clock() (resolution, cost time.Duration)

	// Ping makes len(stamps)-1 round trips of size bytes with a peer that calls Pong,
	// and stores the time before the first and after each.
	Ping(peer int, size int64, stamps []int64) error
	Pong(peer int, size int64, n int) error
}
