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

static inline int collective(int op, int bytes, Handle among) {
    switch (op) {
    case PF_BARRIER:
        return mpi.Barrier(among);
    case PF_BCAST:
        return mpi.Bcast(pf_in, bytes, mpi.BYTE, 0, among);
    case PF_REDUCE:
        return mpi.Reduce(pf_out, pf_in, bytes / 4, mpi.FLOAT, mpi.SUM, 0, among);
    case PF_ALLREDUCE:
        return mpi.Allreduce(pf_out, pf_in, bytes / 4, mpi.FLOAT, mpi.SUM, among);
    case PF_GATHER:
        return mpi.Gather(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, 0, among);
    case PF_SCATTER:
        return mpi.Scatter(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, 0, among);
    case PF_ALLGATHER:
        return mpi.Allgather(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, among);
    default:
        return mpi.Alltoall(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, among);
    }
}

/* The settings hold during the timed call alone, since the ranks agree on each start by a collective too. */
static int repeat(const struct pf_plan *plan, int op, int bytes, Handle among, const struct pf_setting *settings,
                  int setting_count, int n, struct pf_stamps *stamps) {
    memset(stamps, 0, (size_t)n * sizeof *stamps);
    for (struct pf_stamps *s = stamps; s < stamps + n; s++) {
        TRY(pf_agree(plan, &s->planned));
        TRY(pf_apply(settings, setting_count, 1));
        s->begun = pf_spin_until(s->planned);
        int code = collective(op, bytes, among);
        s->ended = pf_now();
        TRY(pf_apply(settings, setting_count, 0));
        if (code != 0)
            return setting_count > 0 && s == stamps ? PF_REFUSED : code;
    }
    return 0;
}

/* MPICH reads its variables at each call, and Open MPI when a communicator is made. */
int pf_collective(const struct pf_plan *plan, int op, int bytes, const struct pf_setting *settings, int setting_count,
                  int n, struct pf_stamps *stamps) {
    if (setting_count == 0 || !pf_is_open_mpi())
        return repeat(plan, op, bytes, pf_team, settings, setting_count, n, stamps);
    Handle forced = 0;
    TRY(pf_apply(settings, setting_count, 1));
    TRY(mpi.Comm_dup(pf_team, &forced));
    TRY(pf_apply(settings, setting_count, 0));
    TRY(repeat(plan, op, bytes, forced, NULL, 0, n, stamps));
    return mpi.Comm_free(&forced);
}
