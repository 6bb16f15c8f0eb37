//go:build cgo

/* A team in two camps: victims, who time small things, and neighbours, who load the network meanwhile. */
#include <string.h>

#include "shim.h"

static Handle camp;

int pf_camp_open(int is_victim, int rank) {
    camp = 0;
    TRY(mpi.Comm_split(pf_team, is_victim, rank, &camp));
    return mpi.Comm_set_errhandler(camp, mpi.ERRORS_RETURN);
}

int pf_camp_close(void) {
    if (camp != 0)
        TRY(mpi.Comm_free(&camp));
    camp = 0;
    return 0;
}

int pf_camp_barrier(void) { return mpi.Barrier(camp); }

static inline char mark_of(int member) { return (char)(1 + member % 251); }

/* Member 0 takes a block from all the others at once. */
static int incast(int rank, int size, int bytes, Handle *requests) {
    if (rank != 0)
        return mpi.Send(pf_out, bytes, mpi.BYTE, 0, PF_TAG_TIMED, camp);
    for (int from = 1; from < size; from++) {
        requests[from] = 0;
        TRY(mpi.Irecv(pf_in + (size_t)from * (size_t)bytes, bytes, mpi.BYTE, from, PF_TAG_TIMED, camp, &requests[from]));
    }
    for (int from = 1; from < size; from++)
        TRY(mpi.Wait(&requests[from], mpi.STATUS_IGNORE));
    return 0;
}

static int blocks_are_intact(int first, int size, int bytes) {
    int differs = 0;
    for (int from = first; from < size; from++)
        for (int at = 0; at < bytes; at++)
            differs |= pf_in[(size_t)from * (size_t)bytes + (size_t)at] ^ mark_of(from);
    return !differs;
}

/* The neighbours must stop after the same round. They agree on that during each round, so that the load has no lull. */
int pf_load_network(int load, int bytes) {
    int rank, size, done = 0;
    TRY(mpi.Comm_rank(camp, &rank));
    TRY(mpi.Comm_size(camp, &size));
    const size_t all = (size_t)size * (size_t)bytes;
    Handle *requests = (Handle *)pf_staging((size_t)size * sizeof *requests);
    if (requests == NULL)
        return PF_NO_MEMORY;
    TRY(pf_reserve(all));
    memset(pf_out, mark_of(rank), all);
    memset(pf_in, 0, all);
    TRY(pf_team_barrier());

    Handle victims = 0;
    TRY(mpi.Ibarrier(pf_team, &victims));
    for (int64_t anyone_done = 0; !anyone_done && load != PF_QUIET;) {
        Handle agreement = 0;
        if (!done)
            TRY(mpi.Test(&victims, &done, mpi.STATUS_IGNORE));
        int64_t mine = done;
        TRY(mpi.Iallreduce(&mine, &anyone_done, 1, mpi.INT64_T, mpi.MAX, camp, &agreement));
        TRY(load == PF_INCAST ? incast(rank, size, bytes, requests)
                              : mpi.Alltoall(pf_out, bytes, mpi.BYTE, pf_in, bytes, mpi.BYTE, camp));
        TRY(mpi.Wait(&agreement, mpi.STATUS_IGNORE));
    }
    while (!done) {
        nanosleep(&(struct timespec){0, 1000000}, NULL);
        for (int i = 0; i < 8 && !done; i++) /* a library may poll its sockets only on every few calls */
            TRY(mpi.Test(&victims, &done, mpi.STATUS_IGNORE));
    }
    if (load == PF_QUIET || (load == PF_INCAST && rank != 0))
        return 0;
    return blocks_are_intact(load == PF_INCAST, size, bytes) ? 0 : PF_DAMAGED;
}

int pf_end_load(void) {
    Handle request = 0;
    TRY(mpi.Ibarrier(pf_team, &request));
    return mpi.Wait(&request, mpi.STATUS_IGNORE);
}

/* Probes sent back to back would mostly sample the load's lulls, in which many more of them fit.
 * So they are spread over the turn, and after a slow one they come no closer together at once. */
struct pace {
    int64_t end, next, interval, shortest;
};

static struct pace pace_for(int64_t limit, int most) {
    int64_t now = pf_now();
    return (struct pace){.end = now + limit, .next = now, .shortest = limit / most};
}

static void note_probe(struct pace *p, int64_t began, int64_t took) {
    p->interval -= p->interval / 8;
    if (p->interval < took)
        p->interval = took;
    if (p->interval < p->shortest)
        p->interval = p->shortest;
    p->next = began + p->interval;
}

/* The leader sends the number of each round trip, and 0 to end them. */
int pf_probe_latency(int peer, int leads, int64_t limit, int most, int64_t *times, int *n) {
    struct pace pace = pace_for(limit, most);
    int64_t sent = 1, echoed = 0;
    int damaged = 0;
    for (*n = 0; !leads && sent != 0;) {
        TRY(mpi.Recv(&sent, sizeof sent, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
        TRY(mpi.Send(&sent, sizeof sent, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
    }
    for (int i = -1; leads && sent != 0; i++) { /* the first waits for the peer, and does not count */
        sent = i < 1 || (i < most && pace.next < pace.end) ? i + 2 : 0;
        int64_t before = pf_spin_until(sent == 0 ? 0 : pace.next);
        TRY(mpi.Send(&sent, sizeof sent, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD));
        TRY(mpi.Recv(&echoed, sizeof echoed, mpi.BYTE, peer, PF_TAG_TIMED, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
        int64_t took = pf_now() - before;
        note_probe(&pace, before, took);
        if (i >= 0 && sent != 0)
            times[(*n)++] = took;
        damaged |= echoed != sent;
    }
    return damaged ? PF_DAMAGED : 0;
}

/* The sum counts the victims in its low half, and in its high half those whose time is up. */
int pf_probe_allreduce(int64_t limit, int most, int64_t *times, int *n) {
    const int64_t high = (int64_t)1 << 32;
    struct pace pace = pace_for(limit, most);
    int size, damaged = 0;
    TRY(mpi.Comm_size(camp, &size));
    int64_t sum = 0;
    for (*n = 0; *n < most && sum < high;) {
        int64_t began = pf_spin_until(pace.next);
        TRY(mpi.Barrier(camp));
        int64_t before = pf_now(), mine = 1 + (before < pace.end ? 0 : high);
        TRY(mpi.Allreduce(&mine, &sum, 1, mpi.INT64_T, mpi.SUM, camp));
        times[*n] = pf_now() - before;
        note_probe(&pace, began, times[(*n)++]);
        damaged |= sum % high != size;
    }
    return damaged ? PF_DAMAGED : 0;
}
