//go:build cgo

package mpi

/*
#cgo CFLAGS: -O2 -std=gnu11 -Wall
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"
	"unsafe"
)

type world struct{ info Info }

// Open loads the named library, or without a name the launcher's, and starts MPI.
func Open(library string) (World, error) {
	bypassed, err := load(library)
	if err != nil {
		return nil, err
	}
	w := &world{Info{Library: C.GoString(C.pf_library_path()), ABI: "mpich", Bypassed: bypassed}}
	if C.pf_is_open_mpi() != 0 {
		w.info.ABI = "openmpi"
	}
	var rank, size C.int
	if code := C.pf_init(&rank, &size); code != 0 {
		return nil, fmt.Errorf("%s did not start (error %d); check that a plain MPI program runs under the same launcher",
			w.info.Library, code)
	}
	w.info.Rank, w.info.Size = int(rank), int(size)
	firstLine, _, _ := strings.Cut(C.GoString(C.pf_library_version()), "\n")
	w.info.Version = strings.Join(strings.Fields(firstLine), " ")
	return w, nil
}

// tryToLoad returns why a library cannot be loaded, or "".
func tryToLoad(name string) string {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	return C.GoString(C.pf_load(cName))
}

// load returns [Info.Bypassed]. A library of the user's that does not load is an error, not a reason to take another.
func load(library string) (bypassed string, err error) {
	if library != "" {
		if why := tryToLoad(library); why != "" {
			return "", fmt.Errorf("cannot load the MPI library %s: %s; correct --mpi-library or PONGFIT_MPI_LIBRARY",
				library, why)
		}
		return "", nil
	}
	chosen := choose(findLauncher())
	if chosen.own != "" {
		if why := tryToLoad(chosen.own); why != "" {
			return "", fmt.Errorf("cannot load the MPI library %s: %s; load all of its module, "+
				"or name another library with --mpi-library", chosen.own, why)
		}
		return "", nil
	}
	var reasons []string
	for _, name := range chosen.system {
		why := tryToLoad(name)
		switch {
		case why == "" && isUnderIntel() && !strings.Contains(C.GoString(C.pf_library_version()), "Intel"):
			return "", fmt.Errorf("the launcher is Intel MPI's, but only the system's %s was found; "+
				"load Intel MPI's module or its vars.sh, or name its library with --mpi-library", name)
		case why == "":
			return chosen.bypassed, nil
		case strings.HasPrefix(why, name+": cannot open"):
			why = "no " + name
		case !strings.Contains(why, name):
			why = name + ": " + why
		}
		reasons = append(reasons, why)
	}
	return "", fmt.Errorf("found no MPI library (%s); install Open MPI or MPICH, load its module, "+
		"or name the library with --mpi-library", strings.Join(reasons, ", "))
}

func (w *world) Info() Info { return w.info }

// check turns a shim's code into an error that says what this rank was doing.
func (w *world) check(code C.int, doing string, args ...any) error {
	if code == 0 {
		return nil
	}
	if code == C.PF_DAMAGED {
		return fmt.Errorf("rank %d, %s: %w", w.info.Rank, fmt.Sprintf(doing, args...), ErrDamaged)
	}
	cause := C.GoString(C.pf_error_text(code))
	return fmt.Errorf("rank %d, %s: %s", w.info.Rank, fmt.Sprintf(doing, args...), cause)
}

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// longestPiece bounds the C memory through which a long message is copied.
const longestPiece = 4 << 20

// transfer passes a length and then that many bytes through move, in pieces.
func transfer(data []byte, receiving bool, move func([]byte) C.int) ([]byte, C.int) {
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
	code := move(length)
	if receiving && code == 0 {
		data = make([]byte, binary.LittleEndian.Uint64(length))
	}
	for at := 0; at < len(data) && code == 0; at += longestPiece {
		code = move(data[at:min(at+longestPiece, len(data))])
	}
	return data, code
}

func (w *world) Send(to int, data []byte) error {
	_, code := transfer(data, false, func(b []byte) C.int { return C.pf_send(C.int(to), address(b), C.int(len(b))) })
	return w.check(code, "sending to rank %d", to)
}

func (w *world) Recv(from int) ([]byte, error) {
	data, code := transfer(nil, true, func(b []byte) C.int { return C.pf_recv(C.int(from), address(b), C.int(len(b))) })
	return data, w.check(code, "receiving from rank %d", from)
}

func (w *world) Share(data []byte) ([]byte, error) {
	return w.broadcast(data, C.mpi.COMM_WORLD) //nolint:gocritic // the dereference that it sees is cgo's
}

func (w *world) broadcast(data []byte, among C.Handle) ([]byte, error) {
	receiving := w.info.Rank != 0
	data, code := transfer(data, receiving, func(b []byte) C.int {
		return C.pf_bcast(address(b), C.int(len(b)), truth(receiving), among)
	})
	return data, w.check(code, "in a broadcast")
}

func (w *world) Rest(every time.Duration, meanwhile func() error) error {
	for anew, done := C.int(1), C.int(0); ; anew = 0 {
		if err := w.check(C.pf_rest(anew, C.int64_t(every), &done), "in a barrier"); err != nil || done != 0 {
			return err
		}
		if err := meanwhile(); err != nil {
			return err
		}
	}
}

func (w *world) Pulse(to int) error {
	return w.check(C.pf_pulse(C.int(to), C.int(w.info.Rank)), "signalling rank %d", to)
}

func (w *world) TakePulse() (int, error) {
	var from C.int
	err := w.check(C.pf_take_pulse(&from), "listening for other ranks")
	return int(from), err
}

func (*world) Now() int64 { return int64(C.pf_now()) }

func (*world) Clock() (resolution, cost time.Duration) {
	return time.Duration(C.pf_clock_resolution()), time.Duration(C.pf_clock_cost() + 0.5)
}
