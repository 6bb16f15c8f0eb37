/* The parts of Open MPI's and MPICH's binary interfaces that pongfit uses.
 * No mpi.h is needed to build; a test holds every entry against the real ones. */
#ifndef PONGFIT_ABI_H
#define PONGFIT_ABI_H

/* X(MPI name, Open MPI's symbol whose address is the handle, MPICH's integer) */
#define PF_HANDLES(X)                                      \
    X(COMM_WORLD, ompi_mpi_comm_world, 0x44000000)         \
    X(BYTE, ompi_mpi_byte, 0x4c00010d)                     \
    X(FLOAT, ompi_mpi_float, 0x4c00040a)                   \
    X(DOUBLE, ompi_mpi_double, 0x4c00080b)                 \
    X(INT64_T, ompi_mpi_int64_t, 0x4c00083a)               \
    X(MAX, ompi_mpi_op_max, 0x58000001)                    \
    X(SUM, ompi_mpi_op_sum, 0x58000003)                    \
    X(INFO_NULL, ompi_mpi_info_null, 0x1c000000)           \
    X(ERRORS_RETURN, ompi_mpi_errors_return, 0x54000001)

/* X(MPI name, Open MPI's value, MPICH's value) */
#define PF_CONSTANTS(X)         \
    X(STATUS_IGNORE, 0, 1)      \
    X(STATUSES_IGNORE, 0, 1)    \
    X(ANY_SOURCE, -1, -2)       \
    X(THREAD_SINGLE, 0, 0)

/* X(MPI name, parameters). Handle stands for every kind of handle, which is a
 * pointer in Open MPI and an int in MPICH. */
#define PF_FUNCTIONS(X)                                                        \
    X(Init_thread, (int *, char ***, int, int *))                              \
    X(Finalize, (void))                                                        \
    X(Get_library_version, (char *, int *))                                    \
    X(Error_string, (int, char *, int *))                                      \
    X(Comm_set_errhandler, (Handle, Handle))                                   \
    X(Comm_rank, (Handle, int *))                                              \
    X(Comm_size, (Handle, int *))                                              \
    X(Send, (const void *, int, Handle, int, int, Handle))                     \
    X(Recv, (void *, int, Handle, int, int, Handle, Handle))                   \
    X(Isend, (const void *, int, Handle, int, int, Handle, Handle *))          \
    X(Irecv, (void *, int, Handle, int, int, Handle, Handle *))                \
    X(Wait, (Handle *, Handle))                                                \
    X(Waitall, (int, Handle *, Handle))                                        \
    X(Bcast, (void *, int, Handle, int, Handle))                               \
    X(Comm_split, (Handle, int, int, Handle *))                                \
    X(Comm_dup, (Handle, Handle *))                                            \
    X(Comm_free, (Handle *))                                                   \
    X(Barrier, (Handle))                                                       \
    X(Gather, (const void *, int, Handle, void *, int, Handle, int, Handle))   \
    X(Scatter, (const void *, int, Handle, void *, int, Handle, int, Handle))  \
    X(Allgather, (const void *, int, Handle, void *, int, Handle, Handle))     \
    X(Alltoall, (const void *, int, Handle, void *, int, Handle, Handle))      \
    X(Reduce, (const void *, void *, int, Handle, Handle, int, Handle))        \
    X(Allreduce, (const void *, void *, int, Handle, Handle, Handle))          \
    X(Sendrecv, (const void *, int, Handle, int, int,                          \
                 void *, int, Handle, int, int, Handle, Handle))               \
    X(Win_allocate, (intptr_t, int, Handle, Handle, void *, Handle *))         \
    X(Win_create, (void *, intptr_t, int, Handle, Handle, Handle *))           \
    X(Win_set_errhandler, (Handle, Handle))                                    \
    X(Win_fence, (int, Handle))                                                \
    X(Win_free, (Handle *))                                                    \
    X(Put, (const void *, int, Handle, int, intptr_t, int, Handle, Handle))    \
    X(Get, (void *, int, Handle, int, intptr_t, int, Handle, Handle))          \
    X(Iprobe, (int, int, Handle, int *, Handle))                               \
    X(Iallreduce, (const void *, void *, int, Handle, Handle, Handle,          \
                   Handle *))                                                  \
    X(Ibarrier, (Handle, Handle *))                                            \
    X(Test, (Handle *, int *, Handle))

/* Those of the tool interface. Its handles are pointers in both families. */
#define PF_TOOL_FUNCTIONS(X)                                                   \
    X(T_init_thread, (int, int *))                                             \
    X(T_cvar_get_index, (const char *, int *))                                 \
    X(T_cvar_get_info, (int, char *, int *, int *, Handle *, Handle *, char *, \
                        int *, int *, int *))                                  \
    X(T_cvar_handle_alloc, (int, void *, Handle *, int *))                     \
    X(T_cvar_handle_free, (Handle *))                                          \
    X(T_cvar_read, (Handle, void *))                                           \
    X(T_cvar_write, (Handle, const void *))                                    \
    X(T_enum_get_info, (Handle, int *, char *, int *))                         \
    X(T_enum_get_item, (Handle, int, int *, char *, int *))

/* Room for MPI_MAX_LIBRARY_VERSION_STRING and MPI_MAX_ERROR_STRING. */
#define PF_MAX_TEXT 8192

#endif
