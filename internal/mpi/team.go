//go:build cgo

package mpi

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"slices"
	"time"
	"unsafe"
)

type team struct {
	*world
	rank, size int
	allocated  []unsafe.Pointer // by Floats
}

func (t *team) Rank() int { return t.rank }

func (w *world) Team(ranks []int) (Team, error) {
	rank, member := slices.BinarySearch(ranks, w.info.Rank)
	err := w.check(C.pf_team_open(truth(member), C.int(w.info.Rank)), "forming a team of %d", len(ranks))
	if err == nil && !member {
		err = w.check(C.pf_team_close(), "leaving a team")
	}
	if err != nil || !member {
		return nil, err
	}
	return &team{world: w, rank: rank, size: len(ranks)}, nil
}

func (t *team) Close() error {
	for _, memory := range t.allocated {
		C.free(memory)
	}
	t.allocated = nil
	return t.check(C.pf_team_close(), "leaving a team")
}

func (t *team) Barrier() error { return t.check(C.pf_team_barrier(), "in a barrier") }

func (t *team) Share(data []byte) ([]byte, error) { return t.broadcast(data, C.pf_team) }

func (t *team) Gather(mine []int64) (byRank [][]int64, err error) {
	var all []int64
	if t.info.Rank == 0 {
		all = make([]int64, t.size*len(mine))
		for r := range t.size {
			byRank = append(byRank, all[r*len(mine):][:len(mine)])
		}
	}
	if len(mine) == 0 {
		return byRank, nil
	}
	code := C.pf_team_gather(words(mine), C.size_t(len(mine)), words(all), C.size_t(len(all)))
	return byRank, t.check(code, "gathering times")
}

func (t *team) Floats(n int) ([]float64, error) {
	memory := C.calloc(C.size_t(n), 8)
	if memory == nil {
		return nil, t.check(C.PF_NO_MEMORY, "allocating %d doubles", n)
	}
	t.allocated = append(t.allocated, memory)
	return unsafe.Slice((*float64)(memory), n), nil
}

func floats(data []float64) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

func (t *team) SendFloats(to int, data []float64) error {
	return t.exchanged(C.pf_team_send(C.int(to), floats(data), C.int(8*len(data))), to, int64(8*len(data)))
}

func (t *team) RecvFloats(from int, data []float64) error {
	return t.exchanged(C.pf_team_recv(C.int(from), floats(data), C.int(8*len(data))), from, int64(8*len(data)))
}

func (t *team) Shift(out []float64, to int, in []float64, from int) error {
	code := C.pf_team_shift(floats(out), C.int(to), floats(in), C.int(from), C.int(8*len(out)))
	return t.exchanged(code, to, int64(8*len(out)))
}

func (t *team) Sum(mine float64) (float64, error) {
	var all C.double
	code := C.pf_team_sum(C.double(mine), &all)
	return float64(all), t.check(code, "in an allreduce")
}

func (*team) VectorUpdates(passes int) (flops int64, elapsed time.Duration) {
	return 4 * VectorLength * int64(passes), time.Duration(C.pf_vector_updates(C.int(passes)))
}

// These compile only while Go and C agree.
var (
	_ [VectorLength]struct{} = [C.PF_VECTOR]struct{}{}
	_ [WidestFan]struct{}    = [C.PF_WIDEST_FAN]struct{}{}
)

type window struct {
	*world
	words int
}

func (t *team) Window(words int, allocate bool) (Window, error) {
	code := C.pf_window_open(C.size_t(words), truth(allocate))
	if err := t.check(code, "making a window of %d bytes", 8*words); err != nil {
		return nil, err
	}
	return &window{t.world, words}, nil
}

func (w *window) Local() []uint64 { return unsafe.Slice((*uint64)(C.pf_local), w.words) }

func (w *window) Exposed() []uint64 { return unsafe.Slice((*uint64)(C.pf_exposed), w.words) }

func (w *window) Close() error { return w.check(C.pf_window_close(), "freeing a window") }

func (w *window) Fence() error { return w.check(C.pf_fence(), "in a fence") }

func (w *window) Superstep(transfers []Transfer, get, opening bool) (time.Duration, error) {
	var elapsed C.int64_t
	first := (*C.struct_pf_transfer)(unsafe.Pointer(unsafe.SliceData(transfers)))
	code := C.pf_superstep(first, C.int(len(transfers)), truth(get), truth(opening), &elapsed)
	return time.Duration(elapsed), w.check(code, "in a superstep")
}
