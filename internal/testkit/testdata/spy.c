/* An MPI library that passes every call on to a real one, and notes what really happened in SPY_LOG.RANK.
 *
 *   SPY_SIZE=N     the true times of the clock readings before each send, and after each receive, of N bytes
 *   SPY_SHIFT=S    this rank's clock is S seconds ahead of the true one, by a time namespace
 *   SPY_PPM=D      make this rank's clock run fast (the library must also be in LD_PRELOAD)
 *   SPY_SPOIL=CALL damage what that call delivers
 *
 * At each fence it also notes the bytes put to, or got from, each rank. If it is in LD_PRELOAD, it notes how many pieces
 * of memory Go has mapped, and the length of each message or window that lies in one. At the end it notes the bytes
 * that it sent and received outside the timed loops, most of which are samples. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { most_notes = 1 << 22, most_ranks = 8, control_tag = 1 };
static struct note { char kind; long long value; } notes[most_notes];
static int count;
static long long moved[most_ranks];
static long long control_bytes;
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

enum { most_mappings = 1 << 14 };
static struct { const char *from, *to; } go_memory[most_mappings];
static _Atomic int mappings;

/* In a program with cgo, Go's runtime gets its memory here. Only the program's own calls count, not its libraries'. */
void *mmap(void *wanted, size_t bytes, int protection, int flags, int file, off_t offset) {
    char *start = (char *)syscall(SYS_mmap, wanted, bytes, protection, flags, file, offset);
    Dl_info caller, program;
    if (start != MAP_FAILED && (protection & PROT_WRITE) && mappings < most_mappings &&
        dladdr(__builtin_return_address(0), &caller) && dladdr((void *)getauxval(AT_ENTRY), &program) &&
        caller.dli_fbase == program.dli_fbase) {
        int i = mappings++;
        go_memory[i].from = start;
        go_memory[i].to = start + bytes;
    }
    return start;
}

static void inspect(const void *data, long long n) {
    for (int i = 0; i < mappings && n > 0 && size == 0; i++)
        if ((const char *)data >= go_memory[i].from && (const char *)data < go_memory[i].to)
            note('g', n);
}

int MPI_Isend(const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
    inspect(data, n);
    if (spoils("isend") && n > 8)
        n -= 1;
    return PMPI_Isend(data, n, type, to, tag, comm, request);
}

int MPI_Irecv(void *data, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
    inspect(data, n);
    return PMPI_Irecv(data, n, type, from, tag, comm, request);
}

int MPI_Sendrecv(const void *out, int n, MPI_Datatype type, int to, int tag, void *in, int m, MPI_Datatype as, int from,
                 int their_tag, MPI_Comm comm, MPI_Status *status) {
    inspect(out, n);
    inspect(in, m);
    return PMPI_Sendrecv(out, n, type, to, tag, in, m, as, from, their_tag, comm, status);
}

int MPI_Win_create(void *data, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    inspect(data, bytes);
    return PMPI_Win_create(data, bytes, unit, info, comm, win);
}

int MPI_Send(const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    inspect(data, n);
    control_bytes += tag == control_tag ? n : 0;
    if (n == size && size > 0 && comm != MPI_COMM_WORLD)
        note('s', last_reading);
    return PMPI_Send(data, n, type, to, tag, comm);
}

int MPI_Recv(void *data, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status) {
    inspect(data, n);
    control_bytes += tag == control_tag ? n : 0;
    int code = PMPI_Recv(data, n, type, from, tag, comm, status);
    awaiting_reading = n == size && size > 0 && comm != MPI_COMM_WORLD;
    return code;
}

int MPI_Put(const void *data, int n, MPI_Datatype type, int to, MPI_Aint at, int m, MPI_Datatype as, MPI_Win win) {
    inspect(data, n);
    moved[to] += n;
    if (spoils("put") && n > 8)
        n = m = n - 8;
    return PMPI_Put(data, n, type, to, at, m, as, win);
}

int MPI_Get(void *data, int n, MPI_Datatype type, int from, MPI_Aint at, int m, MPI_Datatype as, MPI_Win win) {
    inspect(data, n);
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
    inspect(result, bytes);                       \
    int code = call;                              \
    if (spoils(name) && (bytes) == 100 && result) \
        ((char *)result)[99] ^= 1;                \
    return code;

int MPI_Bcast(void *data, int n, MPI_Datatype type, int root, MPI_Comm comm) { SPOILING("bcast", PMPI_Bcast(data, n, type, root, comm), data, n) }

int MPI_Reduce(const void *out, void *in, int n, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
    inspect(out, n);
    SPOILING("reduce", PMPI_Reduce(out, in, n, type, op, root, comm), in, 4 * n)
}

int MPI_Allreduce(const void *out, void *in, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    inspect(out, n);
    SPOILING("allreduce", PMPI_Allreduce(out, in, n, type, op, comm), in, 4 * n)
}

int MPI_Gather(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, int root, MPI_Comm comm) {
    inspect(out, n);
    SPOILING("gather", PMPI_Gather(out, n, type, in, m, as, root, comm), in, n)
}

int MPI_Scatter(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, int root, MPI_Comm comm) {
    inspect(out, n);
    SPOILING("scatter", PMPI_Scatter(out, n, type, in, m, as, root, comm), in, n)
}

int MPI_Allgather(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, MPI_Comm comm) {
    inspect(out, n);
    SPOILING("allgather", PMPI_Allgather(out, n, type, in, m, as, comm), in, n)
}

int MPI_Alltoall(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, MPI_Comm comm) {
    inspect(out, n);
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
    if (mappings > 0)
        note('m', mappings);
    note('b', control_bytes);
    atexit(write_notes);
    return PMPI_Finalize();
}
