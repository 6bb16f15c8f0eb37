/* The plainest 8-byte ping-pong: prints the median half round trip, in seconds, of so many repetitions. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    long long x = *(const long long *)a, y = *(const long long *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv) {
    enum { warmups = 100 };
    static _Alignas(4096) char out[4096], in[4096];
    int rank, n = warmups + atoi(argv[1]);
    long long *stamps = malloc((n + 1) * sizeof *stamps);
    memset(stamps, 1, (n + 1) * sizeof *stamps);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    stamps[0] = now();
    for (int i = 1; i <= n; i++) {
        if (rank == 0) {
            MPI_Send(out, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(in, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            stamps[i] = now();
        } else {
            MPI_Recv(in, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(out, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
    }
    if (rank == 0) {
        for (int i = 0; i < n; i++)
            stamps[i] = stamps[i + 1] - stamps[i];
        qsort(stamps + warmups, n - warmups, sizeof *stamps, ascending);
        printf("%g\n", stamps[(warmups + n) / 2] / 2e9);
    }
    free(stamps);
    return MPI_Finalize();
}
