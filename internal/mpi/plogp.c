//go:build cgo

/* The leading rank's timed loops for PLogP. Its peer is in pf_answer, or for the last in pf_hold. */
#include <string.h>

#include "shim.h"

static int await_peer(int peer, int bytes) {
    TRY(pf_reserve((size_t)bytes));
    return mpi.Recv(pf_in, 0, mpi.BYTE, peer, PF_TAG_READY, mpi.COMM_WORLD, mpi.STATUS_IGNORE);
}

static inline int await_reply(int peer) {
    return mpi.Recv(pf_in, 0, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE);
}

int pf_sends(int peer, int bytes, int nonblocking, int n, int64_t *stamps) {
    memset(stamps, 0, (2 * (size_t)n + 1) * sizeof *stamps);
    TRY(await_peer(peer, bytes));
    *stamps++ = pf_now();
    for (int i = 0; i < n; i++) {
        Handle request = 0;
        TRY(nonblocking ? mpi.Isend(pf_out, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, &request)
                        : mpi.Send(pf_out, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
        *stamps++ = pf_now();
        if (nonblocking)
            TRY(mpi.Wait(&request, mpi.STATUS_IGNORE));
        TRY(await_reply(peer));
        *stamps++ = pf_now();
    }
    return 0;
}

int pf_receives(int peer, int bytes, int nonblocking, int64_t pause, int n, int64_t *times) {
    memset(times, 0, (size_t)n * sizeof *times);
    TRY(await_peer(peer, bytes));
    for (int i = 0; i < n; i++) {
        Handle request = 0;
        if (nonblocking)
            TRY(mpi.Irecv(pf_in, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, &request));
        int64_t start = pf_now() + pause;
        TRY(mpi.Send(pf_out, 0, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
        start = pf_spin_until(start);
        TRY(nonblocking ? mpi.Wait(&request, mpi.STATUS_IGNORE)
                        : mpi.Recv(pf_in, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
        times[i] = pf_now() - start;
    }
    return 0;
}

/* The time runs to the reply: at the last send, most of the flood may still lie in buffers. */
int pf_flood(int peer, int bytes, int nonblocking, int n, int64_t *elapsed) {
    enum { window = 64 };
    Handle requests[window] = {0};
    TRY(await_peer(peer, bytes));
    int64_t start = pf_now();
    for (int i = 0; i < n && !nonblocking; i++)
        TRY(mpi.Send(pf_out, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
    for (int i = 0; i < n + window && nonblocking; i++) {
        if (i >= window)
            TRY(mpi.Wait(&requests[i % window], mpi.STATUS_IGNORE));
        if (i < n)
            TRY(mpi.Isend(pf_out, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, &requests[i % window]));
    }
    TRY(await_reply(peer));
    *elapsed = pf_now() - start;
    return 0;
}

int pf_unmatched(int peer, int bytes, int64_t patience, int64_t *elapsed) {
    Handle request = 0;
    int done = 0;
    TRY(await_peer(peer, bytes));
    int64_t start = pf_now();
    TRY(mpi.Isend(pf_out, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, &request));
    do {
        TRY(mpi.Test(&request, &done, mpi.STATUS_IGNORE));
        *elapsed = pf_now() - start;
    } while (!done && *elapsed < patience);
    TRY(mpi.Send(pf_out, 0, mpi.BYTE, peer, PF_TAG_READY, mpi.COMM_WORLD));
    if (done)
        return 0;
    *elapsed = -1;
    return mpi.Wait(&request, mpi.STATUS_IGNORE);
}

/* It waits inside the library, so that all but the match goes ahead. */
int pf_hold(int peer, int bytes) {
    TRY(pf_reserve((size_t)bytes));
    TRY(mpi.Send(pf_out, 0, mpi.BYTE, peer, PF_TAG_READY, mpi.COMM_WORLD));
    TRY(mpi.Recv(pf_in, 0, mpi.BYTE, peer, PF_TAG_READY, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
    return mpi.Recv(pf_in, bytes, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE);
}
