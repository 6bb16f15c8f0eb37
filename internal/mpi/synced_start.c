//go:build cgo

/* The timed loops that begin at an agreed moment: single messages, and collectives. */
#include <string.h>

#include "shim.h"

/* Member 0 sends to members 1 to last at once. */
static int fan_out(int last, int bytes) {
    Handle requests[PF_WIDEST_FAN] = {0};
    for (int i = 0; i < last; i++)
        TRY(mpi.Isend(pf_out, bytes, mpi.BYTE, i + 1, PF_TAG_TIMED, pf_team, &requests[i]));
    for (int i = 0; i < last; i++)
        TRY(mpi.Wait(&requests[i], mpi.STATUS_IGNORE));
    return 0;
}

static inline int transfer(int call, int to, int from, int bytes, int64_t start, struct pf_stamps *s) {
    Handle request = 0;
    if (to < 0 && from >= 0) { /* a receiver only has to be there in time */
        s->begun = pf_now();
        if (call == PF_SEND)
            return mpi.Recv(pf_in, bytes, mpi.BYTE, from, PF_TAG_TIMED, pf_team, mpi.STATUS_IGNORE);
        TRY(mpi.Irecv(pf_in, bytes, mpi.BYTE, from, PF_TAG_TIMED, pf_team, &request));
        return mpi.Wait(&request, mpi.STATUS_IGNORE);
    }
    if (to < 0)
        return 0;
    s->begun = pf_spin_until(start);
    if (call == PF_SEND)
        return mpi.Send(pf_out, bytes, mpi.BYTE, to, PF_TAG_TIMED, pf_team);
    if (call == PF_FANOUT)
        return fan_out(to, bytes);
    if (call == PF_SENDRECV)
        return mpi.Sendrecv(pf_out, bytes, mpi.BYTE, to, PF_TAG_TIMED, pf_in, bytes, mpi.BYTE, from, PF_TAG_TIMED, pf_team, mpi.STATUS_IGNORE);
    TRY(mpi.Isend(pf_out, bytes, mpi.BYTE, to, PF_TAG_TIMED, pf_team, &request));
    return mpi.Wait(&request, mpi.STATUS_IGNORE);
}

int pf_one_way(const struct pf_plan *plan, int call, int to, int from, int bytes, int n, struct pf_stamps *stamps) {
    TRY(pf_reserve((size_t)bytes));
    memset(stamps, 0, (size_t)n * sizeof *stamps);
    for (struct pf_stamps *s = stamps; s < stamps + n; s++) {
        TRY(pf_agree(plan, &s->planned));
        TRY(transfer(call, to, from, bytes, s->planned, s));
        s->ended = pf_now();
    }
    return 0;
}

static inline int collective(int op, int bytes) {
    switch (op) {
    case PF_BARRIER:
        return mpi.Barrier(pf_team);
    case PF_BCAST:
        return mpi.Bcast(pf_in, bytes, mpi.BYTE, 0, pf_team);
    case PF_REDUCE:
        return mpi.Reduce(pf_out, pf_in, bytes / 4, mpi.FLOAT, mpi.SUM, 0, pf_team);
    case PF_ALLREDUCE:
        return mpi.Allreduce(pf_out, pf_in, bytes / 4, mpi.FLOAT, mpi.SUM, pf_team);
    case PF_GATHER:
        return mpi.Gather(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, 0, pf_team);
    case PF_SCATTER:
        return mpi.Scatter(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, 0, pf_team);
    case PF_ALLGATHER:
        return mpi.Allgather(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, pf_team);
    default:
        return mpi.Alltoall(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, pf_team);
    }
}

int pf_collective(const struct pf_plan *plan, int op, int bytes, int n, struct pf_stamps *stamps) {
    memset(stamps, 0, (size_t)n * sizeof *stamps);
    for (struct pf_stamps *s = stamps; s < stamps + n; s++) {
        TRY(pf_agree(plan, &s->planned));
        s->begun = pf_spin_until(s->planned);
        TRY(collective(op, bytes));
        s->ended = pf_now();
    }
    return 0;
}
