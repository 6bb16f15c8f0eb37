/* Prints half the round trip between two ranks for each size given: pingpong RANK RANK SIZE... */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    enum { reps = 10 };
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int a = atoi(argv[1]), b = atoi(argv[2]);
    for (int i = 3; i < argc && (rank == a || rank == b); i++) {
        int size = atoi(argv[i]);
        char *buffer = calloc((size_t)size + 1, 1);
        double start = 0;
        for (int rep = -1; rep < reps; rep++) {
            if (rep == 0)
                start = MPI_Wtime();
            if (rank == a)
                MPI_Send(buffer, size, MPI_BYTE, b, 0, MPI_COMM_WORLD);
            MPI_Recv(buffer, size, MPI_BYTE, a + b - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == b)
                MPI_Send(buffer, size, MPI_BYTE, a, 0, MPI_COMM_WORLD);
        }
        if (rank == a)
            printf("%.17g\n", (MPI_Wtime() - start) / reps / 2);
        free(buffer);
    }
    MPI_Finalize();
    return 0;
}
