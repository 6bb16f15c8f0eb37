/* An MPI program whose comments describe it:
 *   pongfit predict examples/ring.c --from oneway --procs 2:1024 --set n=65536 */
#include <mpi.h>

int main(int argc, char **argv) {
    enum { n = 4096 }; // pongfit: param n = 4096
    static double mine[n], theirs[n];
    int rank, p;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &p);
    for (int step = 0; step < 50; step++) { // pongfit: repeat 50
        // pongfit: irecv from (rank - 1) % p; send 8*n to (rank + 1) % p; wait
        MPI_Sendrecv(mine, n, MPI_DOUBLE, (rank + 1) % p, 0, theirs, n, MPI_DOUBLE, (rank + p - 1) % p, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        // pongfit: compute n * lognormal(1ns, 0.2)
        for (int i = 0; i < n; i++)
            mine[i] = (mine[i] + theirs[i]) / 2;
    } // pongfit: end
    return MPI_Finalize();
}
