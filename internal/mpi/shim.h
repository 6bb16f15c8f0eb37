/* What the C files share, and what Go calls. Functions return 0, an MPI error
 * code, or one of the negative codes below. */
#ifndef PONGFIT_SHIM_H
#define PONGFIT_SHIM_H

#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "abi.h"

/* On little-endian machines an int passed or stored in the low half of a zeroed
 * word is that word, so one type serves both families. */
typedef intptr_t Handle;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "handles assume a little-endian machine");

enum { PF_NO_MEMORY = -1, PF_DAMAGED = -2, PF_REFUSED = -3, PF_UNWRITABLE = -4 };
enum { PF_TAG_CONTROL = 1, PF_TAG_READY, PF_TAG_TIMED, PF_TAG_CLOCK, PF_TAG_PULSE };

struct pf_mpi {
#define X(name, parameters) int(*name) parameters;
    PF_FUNCTIONS(X)
#undef X
#define X(name, ompi, mpich) Handle name;
    PF_HANDLES(X)
    PF_CONSTANTS(X)
#undef X
};
extern struct pf_mpi mpi;

#define TRY(call)             \
    do {                      \
        int code_ = (call);   \
        if (code_ != 0)       \
            return code_;     \
    } while (0)

static inline int64_t pf_now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

/* Waits without calling MPI, and returns the time. A long wait offers the core to a rank that shares it. */
static inline int64_t pf_spin_until(int64_t when) {
    int64_t now;
    while ((now = pf_now()) < when)
        if (when - now > 20000)
            sched_yield();
    return now;
}

/* load.c */
const char *pf_load(const char *name); /* NULL, or why not */
int pf_init(int *rank, int *size);
int pf_finalize(void);
int pf_is_open_mpi(void);
void *pf_symbol(const char *name);
const char *pf_library_path(void);
const char *pf_library_version(void);
const char *pf_error_text(int code);

/* control.c */
extern char *pf_out, *pf_in; /* message buffers: page-aligned and touched */
int pf_reserve(size_t bytes);
/* Returns C memory for a control message, or NULL. What is in it lasts until the next call. */
char *pf_staging(size_t bytes);
int pf_send(int to, const void *data, int bytes);
int pf_recv(int from, void *data, int bytes);
int pf_bcast(void *data, int bytes, int receiving, Handle among);
int pf_rest(int anew, int64_t patience, int *done);
int pf_pulse(int to, int from);
int pf_take_pulse(int *from); /* -1 if none has come */
int pf_greet_all(int rank, int size); /* sends a byte to every other rank */
int64_t pf_clock_resolution(void);
double pf_clock_cost(void);

/* pingpong.c */
int pf_ping(int peer, int bytes, int n, int64_t *stamps);
int pf_answer(int peer, int bytes, int burst, int reply, int n);

/* plogp.c */
int pf_sends(int peer, int bytes, int nonblocking, int n, int64_t *stamps);
int pf_receives(int peer, int bytes, int nonblocking, int64_t pause, int n, int64_t *times);
int pf_flood(int peer, int bytes, int nonblocking, int n, int64_t *elapsed);
int pf_unmatched(int peer, int bytes, int64_t patience, int64_t *elapsed);
int pf_hold(int peer, int bytes);

/* stream.c */
enum { PF_WIDEST_WINDOW = 64 };
struct pf_flow {
    int peer, bytes, window, sends, receives;
    int64_t limit; /* in nanoseconds, or 0 */
};
int pf_swap(int peer, int mine, int *theirs);
int pf_stream(int rank, const struct pf_flow *f, int most, int64_t *stamps, int *windows);

/* congestion.c */
enum { PF_QUIET, PF_ALL_TO_ALL, PF_INCAST };
int pf_camp_open(int is_victim, int rank);
int pf_camp_close(void);
int pf_camp_barrier(void);
int pf_load_network(int load, int bytes);
int pf_end_load(void);
int pf_probe_latency(int peer, int leads, int64_t limit, int most, int64_t *times, int *n);
int pf_probe_allreduce(int64_t limit, int most, int64_t *times, int *n);

/* team.c */
extern Handle pf_team;
int pf_team_open(int member, int rank);
int pf_team_close(void);
int pf_team_gather(const int64_t *mine, size_t words, int64_t *all, size_t all_words);
int pf_team_barrier(void);
int pf_team_send(int to, const void *data, int bytes);
int pf_team_recv(int from, void *data, int bytes);
int pf_team_shift(const void *out, int to, void *in, int from, int bytes);
int pf_team_sum(double mine, double *all);

/* clock.c; the structures are as Go's */
struct pf_offset {
    int64_t at, offset, bound;
};
struct pf_plan {
    int64_t at, offset;
    double drift;
    int64_t slack;
};
int pf_clock_ask(int parent, int most, int64_t patience, struct pf_offset *best);
int pf_clock_tell(int child);
int pf_agree(const struct pf_plan *plan, int64_t *start);

/* variables.c */
struct pf_variable {
    int index, value, choices;
    char text[PF_MAX_TEXT], description[PF_MAX_TEXT];
};
struct pf_setting { /* as Go's Setting */
    int64_t index, value, before;
};
int pf_variable(const char *name, struct pf_variable *v); /* whether there is one */
const char *pf_variable_choice(int i, int *value);        /* of the last that was found */
int pf_apply(const struct pf_setting *settings, int n, int forced);

/* synced_start.c */
enum { PF_SEND, PF_ISEND, PF_SENDRECV, PF_FANOUT };
enum { PF_WIDEST_FAN = 8 };
enum { PF_BARRIER, PF_BCAST, PF_REDUCE, PF_ALLREDUCE, PF_GATHER, PF_SCATTER, PF_ALLGATHER, PF_ALLTOALL };
struct pf_stamps {
    int64_t planned, begun, ended;
};
int pf_one_way(const struct pf_plan *plan, int call, int to, int from, int bytes, int n, struct pf_stamps *stamps);
int pf_collective(const struct pf_plan *plan, int op, int bytes, const struct pf_setting *settings, int setting_count,
                  int n, struct pf_stamps *stamps);

/* window.c */
enum { PF_VECTOR = 1024 };
struct pf_transfer { /* as Go's Transfer */
    int64_t peer, local, remote, words;
};
extern uint64_t *pf_local, *pf_exposed;
int pf_window_open(size_t words, int allocate);
int pf_window_close(void);
int pf_fence(void);
int pf_superstep(const struct pf_transfer *transfers, int n, int get, int opening, int64_t *elapsed);
int64_t pf_vector_updates(int passes);

#endif
