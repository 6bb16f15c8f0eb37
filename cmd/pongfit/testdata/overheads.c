/* Prints, for each size, the seconds of a send call and of the receive of a message that has had time to arrive. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words) {
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int word = 1; word < count; word++) {
        int bytes = atoi(words[word]);
        char *data = calloc(1, bytes + 1);
        double own, both[2];
        MPI_Barrier(MPI_COMM_WORLD);
        usleep(rank == 0 ? 1000 : 100000);
        own = MPI_Wtime();
        if (rank == 0)
            MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        own = MPI_Wtime() - own;
        MPI_Gather(&own, 1, MPI_DOUBLE, both, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%.12g %.12g\n", both[0], both[1]);
        free(data);
    }
    return MPI_Finalize();
}
