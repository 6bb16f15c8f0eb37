/* Gives each communicator an id on which all its members agree, without a message: a hash of who they are, and of how
 * many communicators of just those members came before. Making one is collective, so all count alike. */
#include <stdlib.h>

#include "tracer.h"

static struct comm **comms;
static int comm_count, comm_room;

static struct { uint64_t members, count; } *made;
static int made_count, made_room;

static uint64_t mixed(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

/* Frees a group, and returns the hash of its ranks in the world. They are left in the communicator's peers. */
static uint64_t read_group(Word group, struct comm *comm) {
    Word world = 0;
    int room = 0;
    ASK(Group_size, group, (Word)&comm->peer_count);
    free(comm->peers);
    comm->peers = grown(NULL, &room, comm->peer_count + 1, sizeof *comm->peers);
    int *own = comm->peers + comm->peer_count; /* grown has doubled the room */
    for (int i = 0; i < comm->peer_count; i++)
        own[i] = i;
    ASK(Comm_group, abi.world, (Word)&world);
    ASK(Group_translate_ranks, group, comm->peer_count, (Word)own, world, (Word)comm->peers);
    ASK(Group_free, (Word)&world);
    ASK(Group_free, (Word)&group);
    uint64_t hash = 1;
    for (int i = 0; i < comm->peer_count; i++)
        hash = mixed(hash, (uint64_t)comm->peers[i] + 1);
    return hash;
}

static uint64_t count_before(uint64_t members) {
    for (int i = 0; i < made_count; i++)
        if (made[i].members == members)
            return made[i].count++;
    made = grown(made, &made_room, made_count + 1, sizeof *made);
    made[made_count].members = members;
    made[made_count++].count = 1;
    return 0;
}

static void forget(Word handle) {
    for (int i = 0; i < comm_count; i++)
        if (comms[i]->handle == handle_of(handle))
            comms[i] = comms[--comm_count]; /* its memory stays, since a request may outlive it */
}

/* Adds a communicator, which has the members of another. */
static const struct comm *enrol(Word handle, Word like) {
    int room = 0;
    Word group = 0, remote = 0;
    struct comm *comm = grown(NULL, &room, 1, sizeof *comm);
    *comm = (struct comm){.handle = handle_of(handle)};
    ASK(Comm_rank, like, (Word)&comm->rank);
    ASK(Comm_size, like, (Word)&comm->size);
    ASK(Comm_test_inter, like, (Word)&comm->is_inter);
    ASK(Comm_group, like, (Word)&group);
    uint64_t members = read_group(group, comm);
    if (comm->is_inter) {
        ASK(Comm_remote_group, like, (Word)&remote);
        members += read_group(remote, comm);
    }
    /* The ids fit a double, for notebooks. The world's is 0. */
    comm->id = comm->handle == abi.world ? 0 : (int64_t)(mixed(members, count_before(members)) >> 12) + 1;
    forget(handle);
    comms = grown(comms, &comm_room, comm_count + 1, sizeof *comms);
    comms[comm_count++] = comm;
    if (!comm->is_inter) {
        struct record *r = note(MEMBER);
        r->comm = comm->id;
        r->peer = comm->rank;
    }
    return comm;
}

const struct comm *comm_of(Word handle) {
    for (int i = 0; i < comm_count; i++)
        if (comms[i]->handle == handle_of(handle))
            return comms[i];
    return enrol(handle, handle);
}

int world_rank(const struct comm *comm, int peer) {
    return peer >= 0 && peer < comm->peer_count && comm->peers[peer] >= 0 ? comm->peers[peer] : -1;
}

/* Agreeing on one costs about a barrier. */
void made_comm(struct call *call, Word *a) {
    const struct comm *among = call->comm > 0 ? comm_of(a[call->comm - 1]) : NULL;
    Word handle = handle_at(a[call->made - 1], 0);
    if (handle != abi.comm_null) {
        /* One that is made without blocking may not be asked anything yet. */
        const struct comm *own = enrol(handle, call->request > 0 ? a[0] : handle);
        among = among == NULL ? own : among;
    }
    if (among != NULL && !among->is_inter) {
        int32_t request = open_request(a, call);
        struct record *r = note(BARRIER);
        r->comm = among->id;
        r->request = request;
    }
}

void freeing_comm(struct call *call, Word *a) {
    (void)call;
    if (a[0] != 0)
        forget(handle_at(a[0], 0));
}
