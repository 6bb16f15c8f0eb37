//go:build cgo

package mpi

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"os"
	"regexp"
	"sync/atomic"
	"time"
)

// In MPI_Finalize, MPICH before 4.2 on UCX asks each rank that it has sent to for a receipt. With its own receipts in,
// it waits in the launcher's barrier and gives no more, so over TCP a rank that asks late waits for good (MPICH's pull
// request 6596). No rank asks late if each has sent to every other, and all have left MPI before the first one asks.
var stallsInFinalize = regexp.MustCompile(`(?s)^MPICH Version:\s*(3\.|4\.[01]\D).*Device:\s*ch4:ucx`)

// leaveTime is how long the slowest rank is given to return from its last call.
const leaveTime = 250 * time.Millisecond

var finalized atomic.Bool

func (w *world) Close() error {
	if w.info.Size > 1 && stallsInFinalize.MatchString(C.GoString(C.pf_library_version())) {
		if err := w.check(C.pf_greet_all(C.int(w.info.Rank), C.int(w.info.Size)), "before MPI_Finalize"); err != nil {
			return err
		}
		time.Sleep(leaveTime)
	}
	if code := C.pf_finalize(); code != 0 {
		return fmt.Errorf("rank %d: MPI_Finalize failed with error %d", w.info.Rank, code)
	}
	finalized.Store(true)
	return nil
}

// Exit ends the process, through C's exit handlers if MPI has been finalised. Before that, they could block.
func Exit(code int) {
	if finalized.Load() {
		C.exit(C.int(code))
	}
	os.Exit(code)
}
