/* Point-to-point calls, and the requests that nonblocking calls leave. */
#include <stdlib.h>

#include "tracer.h"

struct request {
    Word handle;
    struct record posted; /* as it was noted, or for a persistent one will be at each start */
    int64_t place;        /* of that in the journal */
    const struct comm *comm;
    int is_persistent, is_active;
    struct request *next;
};

/* A library may give one handle to all requests that were complete at once, so a bucket keeps them in order. */
enum { BUCKETS = 4099 };
static struct request *buckets[BUCKETS];
static int32_t last_number;

static int32_t next_number(void) { return last_number = last_number % INT32_MAX + 1; }

static struct request **find(Word handle) {
    struct request **at = &buckets[(uint64_t)handle % BUCKETS];
    while (*at != NULL && (*at)->handle != handle)
        at = &(*at)->next;
    return at;
}

static struct request *keep(Word *a, const struct call *call) {
    int room = 0;
    struct request *r = grown(NULL, &room, 1, sizeof *r);
    *r = (struct request){.handle = handle_at(a[call->request - 1], 0), .is_active = 1};
    r->posted.request = next_number();
    struct request **at = &buckets[(uint64_t)r->handle % BUCKETS];
    while (*at != NULL)
        at = &(*at)->next;
    return *at = r;
}

static void drop(struct request **at) {
    struct request *r = *at;
    *at = r->next;
    free(r);
}

int32_t open_request(Word *a, const struct call *call) { return call->request > 0 ? keep(a, call)->posted.request : 0; }

/* A receive's count is only a capacity, and it may have wildcards, so its status is needed even if the caller ignores it. */
static char *statuses;
static int status_room;

static void give_statuses(struct call *call, Word *a, int count) {
    if (a[call->status - 1] == abi.status_ignore) {
        statuses = grown(statuses, &status_room, count + 1, abi.status_size);
        a[call->status - 1] = (Word)statuses;
    }
}

void give_status(struct call *call, Word *a) { give_statuses(call, a, 1); }

static void read_status(struct record *r, const struct comm *comm, Word status) {
    const int *fields = (const int *)status + abi.source_at;
    int is_cancelled = 0;
    ASK(Test_cancelled, status, (Word)&is_cancelled);
    if (is_cancelled) {
        r->action = NONE;
    } else if (r->action == RECV) {
        r->peer = world_rank(comm, fields[0]);
        r->tag = fields[1];
        r->action = r->peer < 0 ? NONE : RECV;
        ASK(Get_elements_x, status, abi.byte, (Word)&r->bytes);
    }
}

/* Describes a message whose count, type, peer and tag stand in a row. One with MPI_PROC_NULL is none. */
static void describe(struct record *r, enum action action, const struct comm *comm, const Word *count_to_tag) {
    r->action = (uint16_t)((int)count_to_tag[2] == abi.proc_null ? NONE : action);
    r->comm = comm->id;
    r->bytes = r->action == NONE ? 0 : bytes_of(count_to_tag[0], count_to_tag[1]);
    r->peer = world_rank(comm, (int)count_to_tag[2]);
    r->tag = (int)count_to_tag[3];
}

static void post(struct request *request) {
    struct record *r = note(request->posted.action);
    request->posted.call = r->call;
    request->place = place_of_last();
    amend(request->place, &request->posted);
}

static struct request *describe_request(struct call *call, Word *a) {
    const struct comm *comm = comm_of(a[call->comm - 1]);
    struct request *request = keep(a, call);
    request->comm = comm;
    describe(&request->posted, call->action, comm, a + 1);
    return request;
}

void began_receive(struct call *call, Word *a) { post(describe_request(call, a)); }

void sent(struct call *call, Word *a) {
    if (call->request > 0) {
        post(describe_request(call, a));
        return;
    }
    const struct comm *comm = comm_of(a[call->comm - 1]);
    describe(note(call->action), call->action, comm, a + 1);
}

static struct record *note_received(struct call *call, Word *a) {
    const struct comm *comm = comm_of(a[call->comm - 1]);
    struct record *r = note(RECV);
    r->comm = comm->id;
    read_status(r, comm, a[call->status - 1]);
    return r;
}

void received(struct call *call, Word *a) { note_received(call, a); }

void exchanged(struct call *call, Word *a) {
    int32_t request = next_number();
    note_received(call, a)->request = request;
    describe(note(SEND), SEND, comm_of(a[call->comm - 1]), a + 1);
    note(WAIT)->request = request;
}

void made_persistent(struct call *call, Word *a) {
    struct request *request = describe_request(call, a);
    request->is_persistent = 1;
    request->is_active = 0;
}

/* The Wait and Test families null the requests that they complete. */
static Word *handles;
static int handle_count, handle_room;

static void keep_handles(Word array, int count) {
    handle_count = array == 0 ? 0 : count;
    handles = grown(handles, &handle_room, count, sizeof *handles);
    for (int i = 0; i < handle_count; i++)
        handles[i] = handle_at(array, i);
}

void keep_request(struct call *call, Word *a) {
    keep_handles(a[0], 1);
    if (call->status > 0)
        give_status(call, a);
}

void keep_requests(struct call *call, Word *a) {
    keep_handles(a[1], (int)a[0]);
    if (call->status > 0)
        give_statuses(call, a, call->after == completed_any ? 1 : handle_count);
}

void began_persistent(struct call *call, Word *a) {
    (void)call;
    (void)a;
    for (int i = 0; i < handle_count; i++) {
        struct request *request = *find(handles[i]);
        if (request == NULL) { /* a persistent collective, or a partitioned message */
            note(OTHER);
            continue;
        }
        request->is_active = 1;
        request->posted.request = next_number();
        post(request);
    }
}

/* The record of the receive itself gets what it turned out to be, so that a replay knows that from the start. */
static void complete(int i, Word status) {
    struct request **at = find(handles[i]), *request = *at;
    if (request == NULL || !request->is_active)
        return;
    struct record outcome = request->posted;
    if (request->comm != NULL && outcome.action == RECV) {
        read_status(&outcome, request->comm, status);
        amend(request->place, &outcome);
    }
    note(WAIT)->request = outcome.request;
    request->is_active = 0;
    if (!request->is_persistent)
        drop(at);
}

static Word status_at(const struct call *call, const Word *a, int i) { return a[call->status - 1] + i * abi.status_size; }

void completed_one(struct call *call, Word *a) { complete(0, status_at(call, a, 0)); }

void completed_all(struct call *call, Word *a) {
    for (int i = 0; i < handle_count; i++)
        complete(i, status_at(call, a, i));
}

void completed_any(struct call *call, Word *a) {
    int i = *(const int *)a[2];
    if (i != UNDEFINED)
        complete(i, status_at(call, a, 0));
}

void completed_some(struct call *call, Word *a) {
    for (int i = 0; i < *(const int *)a[2]; i++)
        complete(((const int *)a[3])[i], status_at(call, a, i));
}

void freed_request(struct call *call, Word *a) {
    (void)call;
    (void)a;
    struct request **at = find(handles[0]);
    if (*at != NULL)
        drop(at);
}
