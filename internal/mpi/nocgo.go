//go:build !cgo

package mpi

import (
	"errors"
	"os"
)

// Open always fails in a build without cgo.
func Open(string) (World, error) {
	return nil, errors.New("this pongfit was built without cgo and cannot load MPI; " +
		"build it with CGO_ENABLED=1 and a C compiler")
}

// Exit ends the process.
func Exit(code int) { os.Exit(code) }
