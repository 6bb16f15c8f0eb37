/* A library that notes, on rank 0, the messages that each collective sends: a line "CALL BYTES: LENGTH..." in the file
 * MESSAGES_LOG. It sees what Open MPI writes to TCP, and what MPICH gives to UCX, so lengths include some headers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

static FILE *log_file;
static __thread int is_watching;

static void saw(size_t length) {
    if (is_watching)
        fprintf(log_file, " %zu", length);
}

ssize_t writev(int file, const struct iovec *pieces, int count) {
    ssize_t (*real)(int, const struct iovec *, int);
    *(void **)&real = dlsym(RTLD_NEXT, "writev");
    ssize_t written = real(file, pieces, count);
#ifdef OPEN_MPI
    if (written > 0)
        saw((size_t)written);
#endif
    return written;
}

#ifndef OPEN_MPI
void *ucp_tag_send_nbx(void *end, const void *data, size_t count, unsigned long tag, const void *parameters) {
    static void *(*real)(void *, const void *, size_t, unsigned long, const void *);
    if (real == NULL)
        *(void **)&real = dlsym(dlopen("libucp.so.0", RTLD_NOW), "ucp_tag_send_nbx");
    saw(count);
    return real(end, data, count, tag, parameters);
}
#endif

static void begin(const char *call, long bytes) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0)
        return;
    if (log_file == NULL)
        log_file = fopen(getenv("MESSAGES_LOG"), "w");
    fprintf(log_file, "%s %ld:", call, bytes);
    is_watching = 1;
}

static int end(int code) {
    if (is_watching) {
        fputc('\n', log_file);
        fflush(log_file);
    }
    is_watching = 0;
    return code;
}

int MPI_Barrier(MPI_Comm comm) {
    begin("barrier", 0);
    return end(PMPI_Barrier(comm));
}

int MPI_Allreduce(const void *out, void *in, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    begin("allreduce", type == MPI_FLOAT ? 4L * n : -1);
    return end(PMPI_Allreduce(out, in, n, type, op, comm));
}

int MPI_Allgather(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, MPI_Comm comm) {
    begin("allgather", n);
    return end(PMPI_Allgather(out, n, type, in, m, as, comm));
}

int MPI_Alltoall(const void *out, int n, MPI_Datatype type, void *in, int m, MPI_Datatype as, MPI_Comm comm) {
    begin("alltoall", n);
    return end(PMPI_Alltoall(out, n, type, in, m, as, comm));
}
