/* An MPI library that passes every call on to a real one, and notes what really happened in SPY_LOG.RANK.
 *
 *   SPY_SIZE=N     the true times of the clock readings before each send, and after each receive, of N bytes
 *   SPY_SHIFT=S    this rank's clock is S seconds ahead of the true one, by a time namespace
 *   SPY_PPM=D      make this rank's clock run fast (the library must also be in LD_PRELOAD)
 *   SPY_SPOIL=CALL damage what that call delivers
 *
 * At each fence it also notes the bytes put to, or got from, each rank. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { most_notes = 1 << 22, most_ranks = 8 };
static struct note { char kind; long long value; } notes[most_notes];
static int count;
static long long moved[most_ranks];
static __thread long long last_reading;
static __thread int awaiting_reading;

static void note(char kind, long long value) {
    if (count < most_notes)
        notes[count++] = (struct note){kind, value};
}

static double setting(const char *name) { return getenv(name) ? atof(getenv(name)) : 0; }

static int spoils(const char *call) { return getenv("SPY_SPOIL") && strcmp(getenv("SPY_SPOIL"), call) == 0; }

static int size, (*real_clock)(clockid_t, struct timespec *);
static double drift;
static long long shift;

__attribute__((constructor)) static void start(void) {
    size = (int)setting("SPY_SIZE");
    drift = setting("SPY_PPM") * 1e-6;
    shift = (long long)setting("SPY_SHIFT") * 1000000000;
    if (size > 0)
        memset(notes, 0, sizeof notes);
}

int clock_gettime(clockid_t id, struct timespec *t) {
    if (real_clock == NULL)
        *(void **)&real_clock = dlsym(RTLD_NEXT, "clock_gettime");
    int code = real_clock(id, t);
    if (id == CLOCK_MONOTONIC) {
        long long now = t->tv_sec * 1000000000LL + t->tv_nsec;
        last_reading = now - shift;
        if (awaiting_reading)
            note('r', last_reading);
        awaiting_reading = 0;
        now += (long long)(drift * (double)now);
        *t = (struct timespec){now / 1000000000, now % 1000000000};
    }
    return code;
}

int MPI_Send(const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    if (n == size && size > 0 && comm != MPI_COMM_WORLD)
        note('s', last_reading);
    return PMPI_Send(data, n, type, to, tag, comm);
}

int MPI_Recv(void *data, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status) {
    int code = PMPI_Recv(data, n, type, from, tag, comm, status);
    awaiting_reading = n == size && size > 0 && comm != MPI_COMM_WORLD;
    return code;
}

int MPI_Put(const void *data, int n, MPI_Datatype type, int to, MPI_Aint at, int m, MPI_Datatype as, MPI_Win win) {
    moved[to] += n;
    if (spoils("put") && n > 8)
        n = m = n - 8;
    return PMPI_Put(data, n, type, to, at, m, as, win);
}

int MPI_Get(void *data, int n, MPI_Datatype type, int from, MPI_Aint at, int m, MPI_Datatype as, MPI_Win win) {
    moved[from] += n;
    return PMPI_Get(data, n, type, from, at + (spoils("get") && n > 8), m, as, win);
}

int MPI_Win_fence(int assertion, MPI_Win win) {
    for (int rank = 0; rank < most_ranks; rank++)
        note('f', moved[rank]);
    memset(moved, 0, sizeof moved);
    return PMPI_Win_fence(assertion, win);
}

/* Only messages of 100 bytes are damaged, so that the collector's own go through. */
#define SPOILING(name, call, result, bytes)       \
    int code = call;                              \
    if (spoils(name) && (bytes) == 100 && result) \
        ((char *)result)[99] ^= 1;                \
    return code;

int MPI_Bcast(void *data, int n, MPI_Datatype type, int root, MPI_Comm comm) { SPOILING("bcast", PMPI_Bcast(data, n, type, root, comm), data, n) }

int MPI_Reduce(const void *out, void *in, int n, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
    SPOILING("reduce", PMPI_Reduce(out, in, n, type, op, root, comm), in, 4 * n)
}

int MPI_Allreduce(const void *out, void *in, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    SPOILING("allreduce", PMPI_Allreduce(out, in, n, type, op, comm), in, 4 * n)
}

int MPI_Gather(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, int root, MPI_Comm comm) {
    SPOILING("gather", PMPI_Gather(out, n, type, in, m, as, root, comm), in, n)
}

int MPI_Scatter(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, int root, MPI_Comm comm) {
    SPOILING("scatter", PMPI_Scatter(out, n, type, in, m, as, root, comm), in, n)
}

int MPI_Allgather(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, MPI_Comm comm) {
    SPOILING("allgather", PMPI_Allgather(out, n, type, in, m, as, comm), in, n)
}

int MPI_Alltoall(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, MPI_Comm comm) {
    SPOILING("alltoall", PMPI_Alltoall(out, n, type, in, m, as, comm), in, n)
}

static int final_rank;

static void write_notes(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", getenv("SPY_LOG"), final_rank);
    FILE *log = getenv("SPY_LOG") ? fopen(path, "w") : NULL;
    for (int i = 0; log != NULL && i < count; i++)
        fprintf(log, "%c %lld\n", notes[i].kind, notes[i].value);
    if (log != NULL)
        fclose(log);
}

/* Like newer MPICHs, it leaves its last step to an exit handler. */
int MPI_Finalize(void) {
    PMPI_Comm_rank(MPI_COMM_WORLD, &final_rank);
    atexit(write_notes);
    return PMPI_Finalize();
}
