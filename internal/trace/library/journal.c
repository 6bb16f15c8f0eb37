/* Times each call, and writes its records to this rank's journal as the program goes. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tracer.h"

enum { HELD = 4096, SECOND = 1000000000 };
/* A pause between two polls that is shorter than this many nanoseconds belongs to the waiting. */
enum { SPIN = 1000 };

static int file = -1;
static pid_t owner;
static struct record held[HELD];
static int held_count;
static int64_t written, flushed_at;

static __thread int is_main_thread, depth;
static int is_crowded, was_poll;
static int64_t origin, left_at, computed;

static struct call *current, *listed;
static uint16_t names;
static int has_first_row;
static int64_t began, ended;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static int64_t reading(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return (int64_t)t.tv_sec * SECOND + t.tv_nsec;
}

/* Where ranks share cores, the wall clock would count another's turn as computing. */
static int64_t work_clock(int64_t wall) { return is_crowded ? reading(CLOCK_THREAD_CPUTIME_ID) : wall; }

static void give_up(const char *doing) {
    fprintf(stderr, "pongfit: the trace stops here, and the program goes on; %s: %s\n", doing, strerror(errno));
    file = -1;
}

static void put(const void *data, size_t bytes, int64_t offset) {
    while (file >= 0 && bytes > 0) {
        ssize_t done = pwrite(file, data, bytes, offset);
        if (done < 0 && errno != EINTR)
            give_up("writing");
        done = done < 0 ? 0 : done;
        data = (const char *)data + done;
        bytes -= (size_t)done;
        offset += done;
    }
}

static void flush(void) {
    put(held, (size_t)held_count * sizeof *held, written * (int64_t)sizeof *held);
    written += held_count;
    held_count = 0;
    flushed_at = ended;
}

__attribute__((destructor)) static void flush_at_exit(void) {
    if (file >= 0 && getpid() == owner)
        flush();
}

static struct record *add(enum action action, struct call *call) {
    if (call->number == 0) {
        call->number = ++names;
        strncpy(add(NAME, call)->name, call->name, sizeof held->name - 1);
    }
    if (held_count == HELD)
        flush();
    held[held_count] = (struct record){.action = (uint16_t)action, .call = call->number, .peer = -1, .tag = -1};
    return &held[held_count++];
}

struct record *note(enum action action) {
    struct record *r = add(action, current);
    r->start = began - origin;
    if (!has_first_row) {
        r->calls = 1;
        r->took = ended - began;
        r->computed = computed;
        computed = 0;
    }
    has_first_row = 1;
    return r;
}

int64_t place_of_last(void) { return written + held_count - 1; }

void amend(int64_t place, const struct record *with) {
    const size_t length = offsetof(struct record, calls);
    if (place >= written)
        memcpy(&held[place - written], with, length);
    else
        put(with, length, place * (int64_t)sizeof *held);
}

void *grown(void *memory, int *room, int needed, int size) {
    if (needed <= *room)
        return memory;
    *room = 2 * needed;
    memory = realloc(memory, (size_t)*room * (size_t)size);
    if (memory == NULL) {
        fputs("pongfit: the tracer is out of memory\n", stderr);
        _Exit(1);
    }
    return memory;
}

static void list(struct call *call) {
    if (__atomic_load_n(&call->is_listed, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&list_lock);
    if (!call->is_listed) {
        call->next = listed;
        listed = call;
        __atomic_store_n(&call->is_listed, 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&list_lock);
}

static int pass_elsewhere(struct call *call, Word *arguments) {
    int64_t start = reading(CLOCK_MONOTONIC);
    int code = invoke(call->real, arguments);
    list(call);
    __atomic_add_fetch(&call->elsewhere, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&call->elsewhere_time, reading(CLOCK_MONOTONIC) - start, __ATOMIC_RELAXED);
    return code;
}

static int found_nothing(const struct call *call, const Word *arguments) {
    return call->flag > 0 && *(const int *)arguments[call->flag - 1] == 0;
}

static int pass_traced(struct call *call, Word *arguments) {
    ended = began = reading(CLOCK_MONOTONIC);
    int64_t pause = work_clock(began) - left_at;
    current = call;
    has_first_row = 0;
    computed += pause;
    if (call->before != NULL)
        call->before(call, arguments);
    int code = invoke(call->real, arguments);
    int saved_errno = errno;
    if (file < 0)
        return code;
    ended = reading(CLOCK_MONOTONIC);
    int is_poll = code == 0 && found_nothing(call, arguments);
    if (was_poll && call->flag > 0 && pause < SPIN) {
        computed -= pause;
        began -= pause;
    }
    was_poll = is_poll;
    if (is_poll) {
        list(call);
        call->polls++;
        call->polling += ended - began;
        left_at = work_clock(ended);
        return code;
    }
    if (code == 0 && call->after != NULL)
        call->after(call, arguments);
    if (!has_first_row)
        note(call->after == NULL && code == 0 ? call->action : NONE);
    if (ended - flushed_at > SECOND)
        flush();
    left_at = work_clock(reading(CLOCK_MONOTONIC));
    errno = saved_errno;
    return code;
}

/* The library's calls of itself, and those from a callback within another, are not the program's. */
int pass(struct call *call, Word *arguments) {
    if (call->real == NULL)
        call->real = real_function(call->name);
    if (depth > 0 || (file < 0 && call->action != BEGIN))
        return invoke(call->real, arguments);
    int code;
    depth++;
    if (call->action == BEGIN) {
        code = invoke(call->real, arguments);
        if (code == 0)
            started(call, arguments);
    } else {
        code = is_main_thread ? pass_traced(call, arguments) : pass_elsewhere(call, arguments);
    }
    depth--;
    return code;
}

/* Reports whether this machine's ranks have fewer cores between them than they are. */
static int shares_cores(int rank) {
    char machine[64] = "";
    FILE *id = fopen("/proc/sys/kernel/random/boot_id", "r");
    if (id != NULL && fgets(machine, sizeof machine, id) == NULL)
        machine[0] = 0;
    if (id != NULL)
        fclose(id);
    cpu_set_t own, all;
    Word neighbours = 0;
    int count = 1;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);
    ASK(Comm_split, abi.world, (Word)(strtoul(machine, NULL, 16) & 0x7fffffff), rank, (Word)&neighbours);
    ASK(Comm_size, neighbours, (Word)&count);
    ASK(Allreduce, (Word)&own, (Word)&all, sizeof own, abi.byte, abi.bitwise_or, neighbours);
    ASK(Comm_free, (Word)&neighbours);
    return CPU_COUNT(&all) < count;
}

/* The receipt tells pongfit which rank its program was. */
static void leave_receipt(int rank) {
    const char *path = getenv("PONGFIT_TRACE_RECEIPT");
    FILE *receipt = path == NULL ? NULL : fopen(path, "a");
    if (receipt != NULL) {
        fprintf(receipt, "%d\n", rank);
        fclose(receipt);
    }
}

void started(struct call *call, Word *arguments) {
    (void)arguments;
    const char *folder = getenv("PONGFIT_TRACE");
    char path[8192];
    int rank = -1, ranks = 0;
    if (folder != NULL && abi_start()) {
        ASK(Comm_rank, abi.world, (Word)&rank);
        ASK(Comm_size, abi.world, (Word)&ranks);
    }
    leave_receipt(rank);
    if (rank < 0)
        return;
    is_crowded = shares_cores(rank);
    snprintf(path, sizeof path, "%s/rank-%05d.journal", folder, rank);
    file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        give_up(path);
    owner = getpid();
    is_main_thread = 1;
    ASK(Barrier, abi.world); /* so that all ranks' times count from about the same moment */
    origin = began = ended = reading(CLOCK_MONOTONIC);
    current = call;
    struct record *first = note(BEGIN);
    first->peer = ranks;
    first->tag = is_crowded;
    comm_of(abi.world);
    flush();
    left_at = work_clock(reading(CLOCK_MONOTONIC));
}

static void add_total(enum action action, struct call *call, int64_t calls, int64_t took) {
    if (calls > 0) {
        struct record *total = add(action, call);
        total->start = began - origin;
        total->calls = calls;
        total->took = took;
    }
}

/* The journal is whole before MPI_Finalize, which may never return. */
void finishing(struct call *call, Word *arguments) {
    (void)call;
    (void)arguments;
    for (struct call *c = listed; c != NULL; c = c->next) {
        add_total(POLLS, c, c->polls, c->polling);
        add_total(OTHER_THREAD, c, c->elsewhere, c->elsewhere_time);
    }
    note(END);
    flush();
    if (file >= 0 && close(file) != 0)
        give_up("closing");
    file = -1;
}
