//go:build cgo

package mpi

// #include "shim.h"
import "C"

import (
	"slices"
	"time"
)

// This compiles only while Go and C agree.
var _ [WidestWindow]struct{} = [C.PF_WIDEST_WINDOW]struct{}{}

func (w *world) Stream(f Flow, stamps []int64) ([]int64, error) {
	flow := C.struct_pf_flow{
		peer: C.int(f.Peer), bytes: C.int(f.Size), window: C.int(f.Window),
		sends: truth(f.Sends), receives: truth(f.Receives), limit: C.int64_t(f.Limit),
	}
	var windows C.int
	code := C.pf_stream(C.int(w.info.Rank), &flow, C.int(len(stamps)-1), words(stamps), &windows)
	return stamps[:windows+1], w.exchanged(code, f.Peer, f.Size)
}

type camp struct{ *team }

func (t *team) Camp(isVictim bool) (Camp, error) {
	return camp{t}, t.check(C.pf_camp_open(truth(isVictim), C.int(t.rank)), "forming a camp")
}

func (c camp) Barrier() error { return c.check(C.pf_camp_barrier(), "in a barrier") }

func (c camp) Load(load string, size int64) error {
	return c.check(C.pf_load_network(C.int(slices.Index(Loads, load)), C.int(size)), "in the load %s", load)
}

func (c camp) EndLoad() error { return c.check(C.pf_end_load(), "ending a load") }

func (c camp) RoundTrips(peer int, leads bool, limit time.Duration, times []int64) ([]int64, error) {
	var n C.int
	code := C.pf_probe_latency(C.int(peer), truth(leads), C.int64_t(limit), C.int(len(times)), words(times), &n)
	return times[:n], c.exchanged(code, peer, 8)
}

func (c camp) Allreduces(limit time.Duration, times []int64) ([]int64, error) {
	var n C.int
	code := C.pf_probe_allreduce(C.int64_t(limit), C.int(len(times)), words(times), &n)
	return times[:n], c.check(code, "in an allreduce")
}
