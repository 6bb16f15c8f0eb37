/* Collectives. A record's bytes are those from or to each rank, and are taken from the arguments that count on this one. */
#include <stddef.h>
#include <string.h>

#include "tracer.h"

static int int_at(Word array, int i) { return ((const int *)array)[i]; }

static int has_root(enum action action) {
    return action == BCAST || action == REDUCE || action == GATHER || action == SCATTER;
}

static int64_t mean_bytes(const struct comm *comm, Word counts, Word type) {
    int64_t total = 0;
    for (int i = 0; i < comm->size; i++)
        total += int_at(counts, i);
    return total == 0 ? 0 : (total * bytes_of(1, type) + comm->size - 1) / comm->size;
}

static int64_t size_of(const struct call *call, const Word *a, int is_root) {
    switch (call->action) {
    case BCAST:
        return bytes_of(a[1], a[2]);
    case REDUCE:
    case ALLREDUCE:
    case SCAN:
    case REDUCE_SCATTER:
        return bytes_of(a[2], a[3]);
    case GATHER:
        return is_root ? bytes_of(a[4], a[5]) : bytes_of(a[1], a[2]);
    case SCATTER:
        return is_root ? bytes_of(a[1], a[2]) : bytes_of(a[4], a[5]);
    case ALLGATHER:
    case ALLTOALL:
        return bytes_of(a[4], a[5]);
    default:
        return 0;
    }
}

static void note_collective(struct call *call, Word *a, const struct comm *comm, enum action action, int64_t bytes) {
    int32_t request = open_request(a, call);
    struct record *r = note(action);
    r->comm = comm->id;
    r->bytes = bytes;
    r->request = request;
    if (has_root(action))
        r->peer = world_rank(comm, (int)a[call->comm - 2]);
}

void collective(struct call *call, Word *a) {
    const struct comm *comm = comm_of(a[call->comm - 1]);
    if (comm->is_inter) {
        note(OTHER);
        return;
    }
    int is_root = has_root(call->action) && (int)a[call->comm - 2] == comm->rank;
    note_collective(call, a, comm, call->action, size_of(call, a, is_root));
}

static void note_part(enum action action, const struct comm *comm, int peer, Word count, Word type) {
    int64_t bytes = peer == comm->rank ? 0 : bytes_of(count, type);
    if (bytes > 0) {
        struct record *r = note(action);
        r->comm = comm->id;
        r->peer = world_rank(comm, peer);
        r->bytes = bytes;
    }
}

/* Notes a part for each member. Types is an array if each has its own. */
static void note_parts(enum action action, const struct comm *comm, Word counts, Word types, int has_many_types) {
    for (int step = 1; step < comm->size; step++) {
        int peer = (comm->rank + (action == PART_SEND ? step : comm->size - step)) % comm->size;
        note_part(action, comm, peer, int_at(counts, peer), has_many_types ? handle_at(types, peer) : types);
    }
}

/* Where the ranks' amounts differ, each message is noted. Those in which all get the same go by the mean amount. */
void collective_v(struct call *call, Word *a) {
    const struct comm *comm = comm_of(a[call->comm - 1]);
    const int root = (int)a[call->comm - 2];
    if (comm->is_inter) {
        note(OTHER);
        return;
    }
    switch (call->action) {
    case ALLGATHER:
        note_collective(call, a, comm, ALLGATHER, mean_bytes(comm, a[4], a[6]));
        return;
    case REDUCE_SCATTER:
        note_collective(call, a, comm, REDUCE_SCATTER, mean_bytes(comm, a[2], a[3]));
        return;
    case GATHER:
        if (root == comm->rank)
            note_parts(PART_RECV, comm, a[4], a[6], 0);
        else
            note_part(PART_SEND, comm, root, a[1], a[2]);
        break;
    case SCATTER:
        if (root == comm->rank)
            note_parts(PART_SEND, comm, a[1], a[3], 0);
        else
            note_part(PART_RECV, comm, root, a[5], a[6]);
        break;
    default: {
        const int has_many_types = call->name[strlen(call->name) - 1] == 'w', out = a[0] == abi.in_place ? 5 : 1;
        note_parts(PART_RECV, comm, a[5], a[7], has_many_types);
        note_parts(PART_SEND, comm, a[out], a[out + 2], has_many_types);
    }
    }
    note_collective(call, a, comm, PARTS, 0);
}
