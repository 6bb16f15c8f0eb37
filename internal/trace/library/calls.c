/* The functions that the tracer stands in for, with the places of their arguments as the MPI standard has them. */
#include <stddef.h>

#include "tracer.h"

/* Reading more words than the caller passed is harmless: they are its registers and its stack. */
#define WORDS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m
#define TRACE(function, ...)                                                   \
    __attribute__((visibility("default"))) int MPI_##function(WORDS) {         \
        static struct call call = {.name = #function, __VA_ARGS__};            \
        return pass(&call, (Word[]){a, b, c, d, e, f, g, h, i, j, k, l, m});   \
    }                                                                          \
    __attribute__((visibility("default"), alias("MPI_" #function))) int PMPI_##function(WORDS);

TRACE(Init, .action = BEGIN)
TRACE(Init_thread, .action = BEGIN)
TRACE(Finalize, .before = finishing)

#define SENDS(blocking, nonblocking, mode)                                   \
    TRACE(blocking, .after = sent, .action = mode, .comm = 6)                \
    TRACE(nonblocking, .after = sent, .action = mode, .comm = 6, .request = 7) \
    TRACE(blocking##_init, .after = made_persistent, .action = mode, .comm = 6, .request = 7)
SENDS(Send, Isend, SEND)
SENDS(Rsend, Irsend, SEND)
SENDS(Ssend, Issend, SSEND)
SENDS(Bsend, Ibsend, BSEND)
TRACE(Recv, .before = give_status, .after = received, .comm = 6, .status = 7)
TRACE(Irecv, .after = began_receive, .action = RECV, .comm = 6, .request = 7)
TRACE(Recv_init, .after = made_persistent, .action = RECV, .comm = 6, .request = 7)
TRACE(Sendrecv, .before = give_status, .after = exchanged, .comm = 11, .status = 12)
TRACE(Sendrecv_replace, .before = give_status, .after = exchanged, .comm = 8, .status = 9)

/* The receive after a probe does the waiting in a replay. A matched probe takes its message, so it is the receive. */
TRACE(Probe, .action = NONE)
TRACE(Iprobe, .flag = 4)
TRACE(Mprobe, .before = give_status, .after = received, .comm = 3, .status = 5)
TRACE(Improbe, .before = give_status, .after = received, .comm = 3, .flag = 4, .status = 6)
TRACE(Mrecv, .action = NONE)
TRACE(Imrecv, .action = NONE)

TRACE(Start, .before = keep_request, .after = began_persistent)
TRACE(Startall, .before = keep_requests, .after = began_persistent)
TRACE(Wait, .before = keep_request, .after = completed_one, .status = 2)
TRACE(Test, .before = keep_request, .after = completed_one, .flag = 2, .status = 3)
TRACE(Waitall, .before = keep_requests, .after = completed_all, .status = 3)
TRACE(Testall, .before = keep_requests, .after = completed_all, .flag = 3, .status = 4)
TRACE(Waitany, .before = keep_requests, .after = completed_any, .status = 4)
TRACE(Testany, .before = keep_requests, .after = completed_any, .flag = 4, .status = 5)
TRACE(Waitsome, .before = keep_requests, .after = completed_some, .status = 5)
TRACE(Testsome, .before = keep_requests, .after = completed_some, .flag = 3, .status = 5)
TRACE(Request_get_status, .flag = 2)
TRACE(Request_free, .before = keep_request, .after = freed_request)
TRACE(Cancel, .action = NONE)

#define COLLECTIVE(blocking, nonblocking, hook, kind, place)        \
    TRACE(blocking, .after = hook, .action = kind, .comm = place)   \
    TRACE(nonblocking, .after = hook, .action = kind, .comm = place, .request = place + 1)
COLLECTIVE(Barrier, Ibarrier, collective, BARRIER, 1)
COLLECTIVE(Bcast, Ibcast, collective, BCAST, 5)
COLLECTIVE(Reduce, Ireduce, collective, REDUCE, 7)
COLLECTIVE(Allreduce, Iallreduce, collective, ALLREDUCE, 6)
COLLECTIVE(Scan, Iscan, collective, SCAN, 6)
COLLECTIVE(Exscan, Iexscan, collective, SCAN, 6)
COLLECTIVE(Gather, Igather, collective, GATHER, 8)
COLLECTIVE(Scatter, Iscatter, collective, SCATTER, 8)
COLLECTIVE(Allgather, Iallgather, collective, ALLGATHER, 7)
COLLECTIVE(Alltoall, Ialltoall, collective, ALLTOALL, 7)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, collective, REDUCE_SCATTER, 6)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, collective_v, REDUCE_SCATTER, 6)
COLLECTIVE(Gatherv, Igatherv, collective_v, GATHER, 9)
COLLECTIVE(Scatterv, Iscatterv, collective_v, SCATTER, 9)
COLLECTIVE(Allgatherv, Iallgatherv, collective_v, ALLGATHER, 8)
COLLECTIVE(Alltoallv, Ialltoallv, collective_v, ALLTOALL, 9)
COLLECTIVE(Alltoallw, Ialltoallw, collective_v, ALLTOALL, 9)

TRACE(Comm_dup, .after = made_comm, .comm = 1, .made = 2)
TRACE(Comm_dup_with_info, .after = made_comm, .comm = 1, .made = 3)
TRACE(Comm_split, .after = made_comm, .comm = 1, .made = 4)
TRACE(Comm_split_type, .after = made_comm, .comm = 1, .made = 5)
TRACE(Comm_create, .after = made_comm, .comm = 1, .made = 3)
TRACE(Cart_create, .after = made_comm, .comm = 1, .made = 6)
TRACE(Cart_sub, .after = made_comm, .comm = 1, .made = 3)
TRACE(Graph_create, .after = made_comm, .comm = 1, .made = 6)
TRACE(Dist_graph_create, .after = made_comm, .comm = 1, .made = 9)
TRACE(Dist_graph_create_adjacent, .after = made_comm, .comm = 1, .made = 10)
TRACE(Intercomm_create, .after = made_comm, .comm = 1, .made = 6)
TRACE(Intercomm_merge, .after = made_comm, .made = 3)
TRACE(Comm_create_group, .after = made_comm, .made = 4)
TRACE(Comm_idup, .after = made_comm, .comm = 1, .made = 2, .request = 3)
TRACE(Comm_free, .before = freeing_comm)
TRACE(Comm_disconnect, .before = freeing_comm, .action = OTHER)

/* What no replay models. It is counted and timed. */
#define UNMODELLED(function) TRACE(function, .action = OTHER)
#define ALSO_LARGE(function) UNMODELLED(function) UNMODELLED(function##_c)
#define ONLY_LARGE(function) UNMODELLED(function##_c)
ALSO_LARGE(Put) ALSO_LARGE(Get) ALSO_LARGE(Accumulate) ALSO_LARGE(Get_accumulate) ALSO_LARGE(Rput) ALSO_LARGE(Rget)
ALSO_LARGE(Raccumulate) ALSO_LARGE(Rget_accumulate) ALSO_LARGE(Win_create) ALSO_LARGE(Win_allocate)
ALSO_LARGE(Win_allocate_shared) ALSO_LARGE(Isendrecv) ALSO_LARGE(Isendrecv_replace) ALSO_LARGE(Neighbor_allgather)
ALSO_LARGE(Neighbor_allgatherv) ALSO_LARGE(Neighbor_alltoall) ALSO_LARGE(Neighbor_alltoallv)
ALSO_LARGE(Neighbor_alltoallw) ALSO_LARGE(Ineighbor_allgather) ALSO_LARGE(Ineighbor_allgatherv)
ALSO_LARGE(Ineighbor_alltoall) ALSO_LARGE(Ineighbor_alltoallv) ALSO_LARGE(Ineighbor_alltoallw) ALSO_LARGE(File_read)
ALSO_LARGE(File_read_at) ALSO_LARGE(File_read_all) ALSO_LARGE(File_read_at_all) ALSO_LARGE(File_read_shared)
ALSO_LARGE(File_write) ALSO_LARGE(File_write_at) ALSO_LARGE(File_write_all) ALSO_LARGE(File_write_at_all)
ALSO_LARGE(File_write_shared) ALSO_LARGE(File_iread) ALSO_LARGE(File_iread_at) ALSO_LARGE(File_iread_all)
ALSO_LARGE(File_iread_at_all) ALSO_LARGE(File_iread_shared) ALSO_LARGE(File_iwrite) ALSO_LARGE(File_iwrite_at)
ALSO_LARGE(File_iwrite_all) ALSO_LARGE(File_iwrite_at_all) ALSO_LARGE(File_iwrite_shared)
ALSO_LARGE(File_read_ordered) ALSO_LARGE(File_write_ordered) ALSO_LARGE(File_read_all_begin)
ALSO_LARGE(File_read_at_all_begin) ALSO_LARGE(File_read_ordered_begin) ALSO_LARGE(File_write_all_begin)
ALSO_LARGE(File_write_at_all_begin) ALSO_LARGE(File_write_ordered_begin)
UNMODELLED(Fetch_and_op) UNMODELLED(Compare_and_swap) UNMODELLED(Win_create_dynamic) UNMODELLED(Win_free)
UNMODELLED(Win_fence) UNMODELLED(Win_post) UNMODELLED(Win_start) UNMODELLED(Win_complete) UNMODELLED(Win_wait)
UNMODELLED(Win_test) UNMODELLED(Win_lock) UNMODELLED(Win_unlock) UNMODELLED(Win_lock_all) UNMODELLED(Win_unlock_all)
UNMODELLED(Win_flush) UNMODELLED(Win_flush_all) UNMODELLED(Win_flush_local) UNMODELLED(Win_flush_local_all)
UNMODELLED(File_open) UNMODELLED(File_close) UNMODELLED(File_sync) UNMODELLED(File_set_view) UNMODELLED(File_set_size)
UNMODELLED(File_preallocate) UNMODELLED(File_delete) UNMODELLED(File_seek_shared) UNMODELLED(File_read_all_end)
UNMODELLED(File_read_at_all_end) UNMODELLED(File_read_ordered_end) UNMODELLED(File_write_all_end)
UNMODELLED(File_write_at_all_end) UNMODELLED(File_write_ordered_end) UNMODELLED(Comm_spawn)
UNMODELLED(Comm_spawn_multiple) UNMODELLED(Comm_accept) UNMODELLED(Comm_connect) UNMODELLED(Comm_join)
UNMODELLED(Pready) UNMODELLED(Pready_range) UNMODELLED(Pready_list) UNMODELLED(Parrived)
ONLY_LARGE(Send) ONLY_LARGE(Ssend) ONLY_LARGE(Bsend) ONLY_LARGE(Rsend) ONLY_LARGE(Isend) ONLY_LARGE(Issend)
ONLY_LARGE(Ibsend) ONLY_LARGE(Irsend) ONLY_LARGE(Recv) ONLY_LARGE(Irecv) ONLY_LARGE(Sendrecv)
ONLY_LARGE(Sendrecv_replace) ONLY_LARGE(Bcast) ONLY_LARGE(Ibcast) ONLY_LARGE(Reduce) ONLY_LARGE(Ireduce)
ONLY_LARGE(Allreduce) ONLY_LARGE(Iallreduce) ONLY_LARGE(Scan) ONLY_LARGE(Iscan) ONLY_LARGE(Exscan) ONLY_LARGE(Iexscan)
ONLY_LARGE(Gather) ONLY_LARGE(Igather) ONLY_LARGE(Gatherv) ONLY_LARGE(Igatherv) ONLY_LARGE(Scatter)
ONLY_LARGE(Iscatter) ONLY_LARGE(Scatterv) ONLY_LARGE(Iscatterv) ONLY_LARGE(Allgather) ONLY_LARGE(Iallgather)
ONLY_LARGE(Allgatherv) ONLY_LARGE(Iallgatherv) ONLY_LARGE(Alltoall) ONLY_LARGE(Ialltoall) ONLY_LARGE(Alltoallv)
ONLY_LARGE(Ialltoallv) ONLY_LARGE(Alltoallw) ONLY_LARGE(Ialltoallw) ONLY_LARGE(Reduce_scatter)
ONLY_LARGE(Ireduce_scatter) ONLY_LARGE(Reduce_scatter_block) ONLY_LARGE(Ireduce_scatter_block)
