//go:build cgo

/* Everything that is not timed: buffers, control messages, waiting, and the clock's own figures. */
#include <stdlib.h>
#include <string.h>

#include "shim.h"

char *pf_out, *pf_in;
static size_t reserved;

int pf_reserve(size_t bytes) {
    const size_t page = 4096;
    if (bytes < reserved)
        return 0;
    free(pf_out);
    free(pf_in);
    reserved = (bytes / page + 1) * page;
    pf_out = aligned_alloc(page, reserved);
    pf_in = aligned_alloc(page, reserved);
    if (pf_out == NULL || pf_in == NULL) {
        reserved = 0;
        return PF_NO_MEMORY;
    }
    memset(pf_out, 'o', reserved);
    memset(pf_in, 'i', reserved);
    return 0;
}

char *pf_staging(size_t bytes) {
    static char *staging;
    static size_t room;
    if (staging == NULL || bytes > room) {
        free(staging);
        room = 2 * bytes;
        staging = malloc(room);
    }
    return staging;
}

int pf_send(int to, const void *data, int bytes) {
    char *staging = pf_staging((size_t)bytes);
    if (staging == NULL)
        return PF_NO_MEMORY;
    memcpy(staging, data, (size_t)bytes);
    return mpi.Send(staging, bytes, mpi.BYTE, to, PF_TAG_CONTROL, mpi.COMM_WORLD);
}

int pf_recv(int from, void *data, int bytes) {
    char *staging = pf_staging((size_t)bytes);
    if (staging == NULL)
        return PF_NO_MEMORY;
    TRY(mpi.Recv(staging, bytes, mpi.BYTE, from, PF_TAG_CONTROL, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
    memcpy(data, staging, (size_t)bytes);
    return 0;
}

int pf_bcast(void *data, int bytes, int receiving, Handle among) {
    char *staging = pf_staging((size_t)bytes);
    if (staging == NULL)
        return PF_NO_MEMORY;
    if (!receiving)
        memcpy(staging, data, (size_t)bytes);
    TRY(mpi.Bcast(staging, bytes, mpi.BYTE, 0, among));
    if (receiving)
        memcpy(data, staging, (size_t)bytes);
    return 0;
}

/* Naps grow to 2 ms: short waits end soon, and long ones seldom wake a core that is measuring. */
int pf_rest(int anew, int64_t patience, int *done) {
    static Handle request;
    static long nap;
    if (anew) {
        request = 0;
        nap = 20000;
        TRY(mpi.Ibarrier(mpi.COMM_WORLD, &request));
    }
    for (int64_t end = pf_now() + patience; pf_now() < end; nap = nap < 2000000 ? nap + nap / 4 : nap) {
        /* A library may poll its sockets only on every few calls. */
        for (int i = 0; i < 8; i++) {
            TRY(mpi.Test(&request, done, mpi.STATUS_IGNORE));
            if (*done)
                return 0;
        }
        nanosleep(&(struct timespec){0, nap}, NULL);
    }
    return 0;
}

int pf_pulse(int to, int from) { return mpi.Send(&from, sizeof from, mpi.BYTE, to, PF_TAG_PULSE, mpi.COMM_WORLD); }

int pf_take_pulse(int *from) {
    int any = (int)mpi.ANY_SOURCE, found = 0, sender = -1;
    for (int i = 0; i < 8 && !found; i++)
        TRY(mpi.Iprobe(any, PF_TAG_PULSE, mpi.COMM_WORLD, &found, mpi.STATUS_IGNORE));
    if (found)
        TRY(mpi.Recv(&sender, sizeof sender, mpi.BYTE, any, PF_TAG_PULSE, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
    *from = sender;
    return 0;
}

/* Not MPI_Alltoall, which relays short messages through a few ranks. */
int pf_greet_all(int rank, int size) {
    char out = 0, in;
    for (int step = 1; step < size; step++)
        TRY(mpi.Sendrecv(&out, 1, mpi.BYTE, (rank + step) % size, PF_TAG_CONTROL, &in, 1, mpi.BYTE, (rank - step + size) % size,
                         PF_TAG_CONTROL, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
    return 0;
}

int64_t pf_clock_resolution(void) {
    struct timespec t = {0, 0};
    clock_getres(CLOCK_MONOTONIC, &t);
    return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

/* The quickest of several batches, since an interrupt only ever adds to one. */
double pf_clock_cost(void) {
    enum { batches = 20, reads = 200 };
    int64_t least = INT64_MAX;
    for (int b = 0; b < batches; b++) {
        int64_t start = pf_now(), end = start;
        for (int i = 0; i < reads; i++)
            end = pf_now();
        if (end - start < least)
            least = end - start;
    }
    return (double)least / reads;
}
