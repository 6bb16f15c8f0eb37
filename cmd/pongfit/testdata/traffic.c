/* Known traffic for 3 ranks, through each kind of call. It ends with the exit code of its first argument. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, in[64], out[64];

static void pairs(void) {
    const MPI_Comm all = MPI_COMM_WORLD;
    MPI_Request requests[3];
    MPI_Datatype strided;
    MPI_Message message;
    int is_done = 0, which, indices[3];
    MPI_Type_vector(3, 2, 4, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    if (rank == 0) {
        MPI_Send(out, 2, strided, 1, 1, all);
        MPI_Ssend(out, 1, MPI_INT, 1, 2, all);
        MPI_Buffer_attach(malloc(1000), 1000);
        MPI_Bsend(out, 3, MPI_INT, 1, 3, all);
        MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 4, all);
        MPI_Isend(out, 4, MPI_INT, 1, 5, all, &requests[0]);
        MPI_Issend(out, 5, MPI_INT, 1, 6, all, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Send_init(out, 6, MPI_INT, 1, 7, all, &requests[0]);
    } else if (rank == 1) {
        MPI_Recv(in, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, all, MPI_STATUS_IGNORE);
        MPI_Irecv(in, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, all, &requests[0]);
        while (!is_done)
            MPI_Test(&requests[0], &is_done, MPI_STATUS_IGNORE);
        MPI_Mprobe(0, 3, all, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, 64, MPI_INT, &message, MPI_STATUS_IGNORE);
        requests[0] = MPI_REQUEST_NULL;
        MPI_Irecv(in, 64, MPI_INT, 0, 5, all, &requests[1]);
        MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
        MPI_Irecv(in, 64, MPI_INT, 0, 6, all, &requests[1]);
        MPI_Waitsome(2, requests, &which, indices, MPI_STATUSES_IGNORE);
        MPI_Irecv(in, 64, MPI_INT, 2, 99, all, &requests[0]);
        MPI_Cancel(&requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Recv_init(in, 64, MPI_INT, 0, MPI_ANY_TAG, all, &requests[0]);
    }
    for (int i = 0; i < 2 && rank < 2; i++) {
        MPI_Start(&requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    if (rank < 2)
        MPI_Request_free(&requests[0]);
    MPI_Type_free(&strided);
    MPI_Barrier(all);
    MPI_Sendrecv(out, 7, MPI_INT, (rank + 1) % 3, 8, in, 64, MPI_INT, (rank + 2) % 3, 8, all, MPI_STATUS_IGNORE);
}

static void collectives(void) {
    const MPI_Comm all = MPI_COMM_WORLD;
    const int counts[] = {1, 2, 3}, places[] = {0, 10, 20}, own[] = {rank + 1, rank + 1, rank + 1};
    MPI_Comm even;
    MPI_Request request;
    MPI_Win window;
    MPI_Bcast(in, 2, MPI_INT, 1, all);
    MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, all);
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : out, rank == 0 ? 0 : 4, MPI_INT, in, rank == 0 ? 4 : 0, MPI_INT, 0, all);
    MPI_Scan(out, in, 5, MPI_INT, MPI_SUM, all);
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, 0, all);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, own, places, MPI_INT, all);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, all);
    MPI_Ialltoall(out, 6, MPI_INT, in, 6, MPI_INT, all, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(all, rank % 2, -rank, &even); /* ranks 2 and 0, in that order */
    MPI_Reduce(out, in, 7, MPI_INT, MPI_SUM, 0, even);
    if (rank == 0)
        MPI_Send(out, 8, MPI_INT, 0, 9, even);
    if (rank == 2)
        MPI_Recv(in, 8, MPI_INT, 1, 9, even, MPI_STATUS_IGNORE);
    MPI_Comm_free(&even);
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, all, &window);
    MPI_Win_free(&window);
}

int main(int count, char **words) {
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pairs();
    collectives();
    if (rank == 0)
        puts("the program's own words");
    MPI_Finalize();
    return count > 1 ? atoi(words[1]) : 0;
}
