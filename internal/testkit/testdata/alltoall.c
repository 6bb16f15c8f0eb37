/* Prints the mean seconds of an all-to-all: alltoall BYTES REPETITIONS. It runs under real MPI and under SimGrid. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int bytes = atoi(argv[1]), repetitions = atoi(argv[2]);
    char *out = calloc((size_t)size, (size_t)bytes), *in = calloc((size_t)size, (size_t)bytes);
    double total = 0;
    for (int i = -1; i < repetitions; i++) { /* the first opens the connections */
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime(), slowest;
        MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
        double mine = MPI_Wtime() - start;
        MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        total += i < 0 ? 0 : slowest;
    }
    if (rank == 0)
        printf("%.9f\n", total / repetitions);
    free(out);
    free(in);
    return MPI_Finalize();
}
