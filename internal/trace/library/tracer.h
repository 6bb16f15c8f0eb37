/* The library that pongfit trace preloads into an MPI program. One build serves Open MPI and the MPICH family, and
 * needs no mpi.h: every argument is passed on as a word, and the few layouts that differ are chosen at run time.
 *
 * It stands in for both MPI_X and PMPI_X, because the Fortran bindings call the latter. */
#ifndef PONGFIT_TRACER_H
#define PONGFIT_TRACER_H

#include <stdint.h>

/* An int or an int handle fills only the low half of its word. */
typedef intptr_t Word;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(Word) == 8, "for 64-bit little-endian machines");
enum { MOST_ARGUMENTS = 13 };

/* What a replay does for a record, in the order of event.go. */
enum action {
    NONE, NAME, BEGIN, END, MEMBER, SEND, SSEND, BSEND, RECV, WAIT, PART_SEND, PART_RECV, PARTS,
    BARRIER, BCAST, REDUCE, ALLREDUCE, GATHER, SCATTER, ALLGATHER, ALLTOALL, SCAN, REDUCE_SCATTER,
    OTHER, POLLS, OTHER_THREAD
};

/* One row of the journal. A call may make several, of which the first has its times. Peers are ranks of the world. */
struct record {
    uint16_t action, call;
    int32_t peer, tag, request;
    union {
        struct {
            int64_t comm, bytes, calls, start, took, computed; /* nanoseconds */
        };
        char name[48]; /* of the call with this number, in a record of NAME */
    };
};

struct call;
typedef void Hook(struct call *, Word *arguments);

/* One of MPI's functions. */
struct call {
    const char *name;
    Hook *before, *after; /* either may be NULL; after runs only if the call succeeded */
    enum action action;
    /* The places of some arguments, from 1, or 0. A poll found nothing if its flag is 0. Made is a new communicator. */
    int comm, request, status, flag, made;

    void *real;
    uint16_t number;
    int64_t polls, polling; /* the count and the time of those that found nothing */
    int64_t elsewhere, elsewhere_time; /* the same of the calls from other threads */
    struct call *next;
    int is_listed;
};

/* abi.c */
struct abi {
    int is_open_mpi, proc_null, status_size, source_at;
    Word world, comm_null, byte, bitwise_or, in_place, status_ignore;
};
extern struct abi abi;
enum { UNDEFINED = -32766 };
int abi_start(void); /* whether the library is of a known family */
void *real_function(const char *name);
int ask(const char *name, void **function, const Word *arguments);
/* Calls PMPI_NAME itself. */
#define ASK(name, ...)                                           \
    ({                                                           \
        static void *function;                                   \
        ask(#name, &function, (Word[MOST_ARGUMENTS]){__VA_ARGS__}); \
    })
int invoke(void *function, const Word *arguments);
Word handle_of(Word argument);
Word handle_at(Word array, int i);
int64_t bytes_of(Word count, Word type);

/* journal.c */
int pass(struct call *call, Word *arguments);
struct record *note(enum action action); /* adds a row to the call in hand; it lasts until the next */
int64_t place_of_last(void);
void amend(int64_t place, const struct record *with); /* all but its times */
void *grown(void *memory, int *room, int needed, int size);
Hook started, finishing;

/* comms.c */
struct comm {
    Word handle;
    int64_t id; /* the same on all members */
    int rank, size, is_inter;
    int *peers; /* as ranks of the world; of the remote group, if there is one */
    int peer_count;
};
const struct comm *comm_of(Word handle);
int world_rank(const struct comm *comm, int peer);
Hook made_comm, freeing_comm;

/* messages.c */
int32_t open_request(Word *arguments, const struct call *call); /* 0 if the call has none */
Hook give_status, sent, received, exchanged, began_receive, made_persistent, began_persistent;
Hook keep_requests, keep_request, completed_one, completed_all, completed_any, completed_some, freed_request;

/* collectives.c */
Hook collective, collective_v;

#endif
