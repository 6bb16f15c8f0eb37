//go:build cgo

package mpi

// #include "shim.h"
import "C"

import (
	"time"
	"unsafe"
)

func words(stamps []int64) *C.int64_t { return (*C.int64_t)(unsafe.SliceData(stamps)) }

func truth(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func (w *world) exchanged(code C.int, peer int, size int64) error {
	if code == 0 {
		return nil
	}
	return w.check(code, "exchanging %d bytes with rank %d", size, peer)
}

func (w *world) Ping(peer int, size int64, stamps []int64) error {
	return w.exchanged(C.pf_ping(C.int(peer), C.int(size), C.int(len(stamps)-1), words(stamps)), peer, size)
}

func (w *world) Answer(peer int, size int64, burst int, reply int64, n int) error {
	return w.exchanged(C.pf_answer(C.int(peer), C.int(size), C.int(burst), C.int(reply), C.int(n)), peer, size)
}

func (w *world) Sends(peer int, size int64, nonblocking bool, stamps []int64) error {
	code := C.pf_sends(C.int(peer), C.int(size), truth(nonblocking), C.int(len(stamps)/2), words(stamps))
	return w.exchanged(code, peer, size)
}

func (w *world) Receives(peer int, size int64, nonblocking bool, pause time.Duration, times []int64) error {
	n := C.int(len(times))
	code := C.pf_receives(C.int(peer), C.int(size), truth(nonblocking), C.int64_t(pause), n, words(times))
	return w.exchanged(code, peer, size)
}

func (w *world) Flood(peer int, size int64, nonblocking bool, n int) (time.Duration, error) {
	var elapsed C.int64_t
	code := C.pf_flood(C.int(peer), C.int(size), truth(nonblocking), C.int(n), &elapsed)
	return time.Duration(elapsed), w.exchanged(code, peer, size)
}

func (w *world) Unmatched(peer int, size int64, patience time.Duration) (time.Duration, error) {
	var elapsed C.int64_t
	code := C.pf_unmatched(C.int(peer), C.int(size), C.int64_t(patience), &elapsed)
	return time.Duration(elapsed), w.exchanged(code, peer, size)
}

func (w *world) Hold(peer int, size int64) error {
	return w.exchanged(C.pf_hold(C.int(peer), C.int(size)), peer, size)
}
