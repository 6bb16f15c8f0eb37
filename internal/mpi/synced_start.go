//go:build cgo

package mpi

// #include "shim.h"
import "C"

import (
	"slices"
	"time"
	"unsafe"
)

func (t *team) AskClock(parent, most int, patience time.Duration) (best Offset, err error) {
	result := (*C.struct_pf_offset)(unsafe.Pointer(&best))
	code := C.pf_clock_ask(C.int(parent), C.int(most), C.int64_t(patience), result)
	return best, t.check(code, "comparing clocks")
}

func (t *team) TellClock(child int) error {
	return t.check(C.pf_clock_tell(C.int(child)), "comparing clocks")
}

func (p *Plan) c() *C.struct_pf_plan { return (*C.struct_pf_plan)(unsafe.Pointer(p)) }

func stampsOf(stamps []int64) *C.struct_pf_stamps {
	return (*C.struct_pf_stamps)(unsafe.Pointer(words(stamps)))
}

func (t *team) OneWay(plan Plan, call string, to, from int, size int64, stamps []int64) error {
	kind, reps := C.int(slices.Index(Calls, call)), C.int(len(stamps)/3)
	code := C.pf_one_way(plan.c(), kind, C.int(to), C.int(from), C.int(size), reps, stampsOf(stamps))
	return t.check(code, "in a %s of %d bytes", call, size)
}

func (t *team) Buffers(size int64) (out, in []byte, err error) {
	if err := t.check(C.pf_reserve(C.size_t(size)), "reserving %d bytes", size); err != nil {
		return nil, nil, err
	}
	out = unsafe.Slice((*byte)(unsafe.Pointer(C.pf_out)), size)
	in = unsafe.Slice((*byte)(unsafe.Pointer(C.pf_in)), size)
	return out, in, nil
}

func (t *team) Collective(plan Plan, op string, size int64, settings []Setting, stamps []int64) error {
	kind, reps := C.int(slices.Index(Collectives, op)), C.int(len(stamps)/3)
	first := (*C.struct_pf_setting)(unsafe.Pointer(unsafe.SliceData(settings)))
	code := C.pf_collective(plan.c(), kind, C.int(size), first, C.int(len(settings)), reps, stampsOf(stamps))
	if code == C.PF_REFUSED {
		return ErrRefused
	}
	return t.check(code, "in a %s of %d bytes", op, size)
}
