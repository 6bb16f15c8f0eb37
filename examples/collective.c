/* Times one collective as a plain MPI program sees it, to check that a tuning file took effect.
 *
 *   mpirun ./collective OP REPETITIONS BYTES...
 *
 * For each size it prints the median, over the repetitions, of the slowest rank's seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void call(const char *op, char *out, char *in, int bytes) {
    const MPI_Comm all = MPI_COMM_WORLD;
    if (strcmp(op, "bcast") == 0)
        MPI_Bcast(in, bytes, MPI_BYTE, 0, all);
    else if (strcmp(op, "reduce") == 0)
        MPI_Reduce(out, in, bytes / 4, MPI_FLOAT, MPI_SUM, 0, all);
    else if (strcmp(op, "allreduce") == 0)
        MPI_Allreduce(out, in, bytes / 4, MPI_FLOAT, MPI_SUM, all);
    else if (strcmp(op, "gather") == 0)
        MPI_Gather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, 0, all);
    else if (strcmp(op, "scatter") == 0)
        MPI_Scatter(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, 0, all);
    else if (strcmp(op, "allgather") == 0)
        MPI_Allgather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, all);
    else if (strcmp(op, "alltoall") == 0)
        MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, all);
    else if (strcmp(op, "barrier") == 0)
        MPI_Barrier(all);
    else
        MPI_Abort(all, 2);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **words) {
    int rank, ranks;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int word = 3; word < count; word++) {
        int repetitions = atoi(words[2]), bytes = atoi(words[word]);
        char *out = calloc(ranks, bytes + 1), *in = calloc(ranks, bytes + 1);
        double *times = calloc(repetitions, sizeof *times);
        for (int i = 0; i < repetitions; i++) {
            double own = 0;
            MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); /* so that all start together */
            double start = MPI_Wtime();
            call(words[1], out, in, bytes);
            own = MPI_Wtime() - start;
            MPI_Allreduce(&own, &times[i], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        }
        qsort(times, repetitions, sizeof *times, ascending);
        if (rank == 0)
            printf("%d %.9f\n", bytes, times[repetitions / 2]);
        free(out);
        free(in);
        free(times);
    }
    return MPI_Finalize();
}
