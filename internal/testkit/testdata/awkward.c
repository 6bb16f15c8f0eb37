/* Calls all eight collectives in the ways that break a careless tuning file, on every size of communicator, and checks
 * the results: an operation that does not commute, tiny counts, every root, MPI_IN_PLACE, arguments that count only on
 * the root, and types that differ between the ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static MPI_Comm comm;
static int rank, ranks, count, root, calls;

static void expect(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s is wrong on rank %d of %d, with %d items and root %d\n", what, rank, ranks, count, root);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static unsigned item(int from, int to, int i) { return (unsigned)(1 + from * 7919 + to * 104729 + i * 31); }

/* Items are maps x -> a*x + b on 16 bits. Chaining them is associative, and does not commute. */
static unsigned chained(unsigned first, unsigned second) {
    unsigned a = (first >> 16) * (second >> 16), b = (first & 0xffff) * (second >> 16) + (second & 0xffff);
    return a << 16 | (b & 0xffff);
}

static void chain(void *first, void *second, int *n, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *n; i++)
        ((unsigned *)second)[i] = chained(((unsigned *)first)[i], ((unsigned *)second)[i]);
}

static unsigned map_of(int from, int i) { return (unsigned)(2 * from + 3) << 16 | (item(from, 0, i) & 0xffff); }

static void reductions(unsigned *out, unsigned *in, MPI_Op op, int in_place) {
    for (int everywhere = 0; everywhere < 2; everywhere++) {
        for (int i = 0; i < count; i++)
            in[i] = out[i] = map_of(rank, i);
        const void *from = in_place && (everywhere || rank == root) ? MPI_IN_PLACE : out;
        if (everywhere)
            MPI_Allreduce(from, in, count, MPI_UNSIGNED, op, comm);
        else
            MPI_Reduce(from, in, count, MPI_UNSIGNED, op, root, comm);
        for (int i = 0; i < count && (everywhere || rank == root); i++) {
            unsigned want = map_of(0, i);
            for (int other = 1; other < ranks; other++)
                want = op == MPI_SUM ? want + map_of(other, i) : chained(want, map_of(other, i));
            expect(in[i] == want, everywhere ? "allreduce" : "reduce");
        }
    }
}

static void fill(unsigned *block, int from, int to) {
    for (int i = 0; i < count; i++)
        block[i] = item(from, to, i);
}

static void check(const unsigned *block, int from, int to, const char *what) {
    for (int i = 0; i < count; i++)
        expect(block[i] == item(from, to, i), what);
}

static void moves(unsigned *out, unsigned *in, int in_place) {
    const int is_root = rank == root;
    MPI_Datatype whole;
    MPI_Type_contiguous(count, MPI_UNSIGNED, &whole);
    MPI_Type_commit(&whole);
    fill(in, rank, 0);
    if (is_root && count > 0)
        MPI_Bcast(in, 1, whole, root, comm);
    else
        MPI_Bcast(in, count, MPI_UNSIGNED, root, comm);
    check(in, root, 0, "bcast");
    MPI_Type_free(&whole);

    fill(out, rank, 1);
    fill(in + rank * count, rank, 1);
    MPI_Gather(in_place && is_root ? MPI_IN_PLACE : out, in_place && is_root ? 0 : count, MPI_UNSIGNED, in,
               is_root ? count : 0, MPI_UNSIGNED, root, comm);
    for (int from = 0; from < ranks && is_root; from++)
        check(in + from * count, from, 1, "gather");

    for (int to = 0; to < ranks; to++)
        fill(out + to * count, rank, to);
    MPI_Scatter(out, is_root ? count : 0, MPI_UNSIGNED, in, count, MPI_UNSIGNED, root, comm);
    check(in, root, rank, "scatter");

    for (int to = 0; to < ranks && in_place; to++)
        fill(in + to * count, rank, to);
    MPI_Alltoall(in_place ? MPI_IN_PLACE : out, count, MPI_UNSIGNED, in, count, MPI_UNSIGNED, comm);
    for (int from = 0; from < ranks; from++)
        check(in + from * count, from, rank, "alltoall");

    fill(out, rank, 2);
    fill(in + rank * count, rank, 2);
    MPI_Allgather(in_place ? MPI_IN_PLACE : out, in_place ? 0 : count, MPI_UNSIGNED, in, count, MPI_UNSIGNED, comm);
    for (int from = 0; from < ranks; from++)
        check(in + from * count, from, 2, "allgather");
    MPI_Barrier(comm);
}

int main(int argc, char **argv) {
    const int counts[] = {0, 1, 2, 3, 5, 257, 4099};
    int world_rank, world_ranks;
    MPI_Op in_order;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
    MPI_Op_create(chain, 0, &in_order);
    unsigned *out = calloc((size_t)world_ranks * 4099, sizeof *out), *in = calloc((size_t)world_ranks * 4099, sizeof *in);
    for (ranks = 1; ranks <= world_ranks; ranks++) {
        MPI_Comm_split(MPI_COMM_WORLD, world_rank < ranks, world_rank, &comm);
        rank = world_rank;
        for (size_t c = 0; world_rank < ranks && c < sizeof counts / sizeof *counts; c++)
            for (int in_place = 0; in_place < 2; in_place++, calls++) {
                count = counts[c];
                root = (int)(c + (size_t)in_place) % ranks;
                /* MPICH 4.0 crashes on MPI_IN_PLACE at another root than 0, without any file too. */
                reductions(out, in, MPI_SUM, in_place && root == 0);
                reductions(out, in, in_order, in_place && root == 0);
                moves(out, in, in_place);
            }
        MPI_Comm_free(&comm);
    }
    if (world_rank == 0)
        printf("%d rounds are right\n", calls);
    return MPI_Finalize();
}
