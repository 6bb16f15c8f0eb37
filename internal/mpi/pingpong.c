//go:build cgo

/* The timed ping-pong loop. One clock read ends a round trip and starts the next. */
#include <string.h>

#include "shim.h"

int pf_ping(int peer, int bytes, int n, int64_t *stamps) {
    TRY(pf_reserve((size_t)bytes));
    memset(stamps, 0, ((size_t)n + 1) * sizeof *stamps); /* no page fault inside the loop */
    TRY(mpi.Recv(pf_in, 0, mpi.BYTE, peer, PF_TAG_READY, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
    stamps[0] = pf_now();
    for (int i = 1; i <= n; i++) {
        TRY(mpi.Send(pf_out, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
        TRY(mpi.Recv(pf_in, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
        stamps[i] = pf_now();
    }
    return 0;
}

int pf_answer(int peer, int bytes, int burst, int reply, int n) {
    TRY(pf_reserve((size_t)(bytes > reply ? bytes : reply)));
    TRY(mpi.Send(pf_out, 0, mpi.BYTE, peer, PF_TAG_READY, mpi.COMM_WORLD));
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < burst; k++)
            TRY(mpi.Recv(pf_in, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
        TRY(mpi.Send(pf_out, reply, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
    }
    return 0;
}
