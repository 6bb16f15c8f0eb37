//go:build cgo

/* The team: the ranks that take part in a measurement of many at once. There is one at a time. */
#include "shim.h"

Handle pf_team;

int pf_team_open(int member, int rank) {
    pf_team = 0;
    TRY(mpi.Comm_split(mpi.COMM_WORLD, member, rank, &pf_team));
    return mpi.Comm_set_errhandler(pf_team, mpi.ERRORS_RETURN);
}

int pf_team_close(void) { return mpi.Comm_free(&pf_team); }

int pf_team_bcast(void *data, int bytes) { return mpi.Bcast(data, bytes, mpi.BYTE, 0, pf_team); }

int pf_team_gather(const void *mine, void *all, int bytes) {
    return mpi.Gather(mine, bytes, mpi.BYTE, all, bytes, mpi.BYTE, 0, pf_team);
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

int pf_team_sum(double mine, double *all) { return mpi.Allreduce(&mine, all, 1, mpi.DOUBLE, mpi.SUM, pf_team); }
