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
