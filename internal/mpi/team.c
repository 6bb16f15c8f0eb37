//go:build cgo

/* The team: the ranks that take part in a measurement of many at once. There is one at a time. */
#include <string.h>

#include "shim.h"

Handle pf_team;

int pf_team_open(int member, int rank) {
    pf_team = 0;
    TRY(mpi.Comm_split(mpi.COMM_WORLD, member, rank, &pf_team));
    return mpi.Comm_set_errhandler(pf_team, mpi.ERRORS_RETURN);
}

int pf_team_close(void) {
    TRY(pf_camp_close());
    return mpi.Comm_free(&pf_team);
}

/* Only on member 0 is all_words above 0. */
int pf_team_gather(const int64_t *mine, size_t words, int64_t *all, size_t all_words) {
    const size_t bytes = words * sizeof *mine, all_bytes = all_words * sizeof *all;
    char *staging = pf_staging(bytes + all_bytes);
    if (staging == NULL)
        return PF_NO_MEMORY;
    memcpy(staging, mine, bytes);
    TRY(mpi.Gather(staging, (int)bytes, mpi.BYTE, staging + bytes, (int)bytes, mpi.BYTE, 0, pf_team));
    if (all_bytes > 0)
        memcpy(all, staging + bytes, all_bytes);
    return 0;
}

int pf_team_barrier(void) { return mpi.Barrier(pf_team); }

/* The calls of the reference programs. */

int pf_team_send(int to, const void *data, int bytes) { return mpi.Send(data, bytes, mpi.BYTE, to, PF_TAG_TIMED, pf_team); }

int pf_team_recv(int from, void *data, int bytes) {
    return mpi.Recv(data, bytes, mpi.BYTE, from < 0 ? (int)mpi.ANY_SOURCE : from, PF_TAG_TIMED, pf_team, mpi.STATUS_IGNORE);
}

int pf_team_shift(const void *out, int to, void *in, int from, int bytes) {
    return mpi.Sendrecv(out, bytes, mpi.BYTE, to, PF_TAG_TIMED, in, bytes, mpi.BYTE, from, PF_TAG_TIMED, pf_team, mpi.STATUS_IGNORE);
}

int pf_team_sum(double mine, double *all) {
    double sum;
    TRY(mpi.Allreduce(&mine, &sum, 1, mpi.DOUBLE, mpi.SUM, pf_team));
    *all = sum;
    return 0;
}
