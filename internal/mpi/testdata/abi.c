/* Holds abi.h against a real mpi.h. Prints each entry that differs. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#include "../abi.h"

static int checked, wrong;

static void check(const char *name, intptr_t ours, intptr_t theirs) {
    checked++;
    if (ours != theirs) {
        printf("%s: abi.h has %#lx, mpi.h has %#lx\n", name, (long)ours, (long)theirs);
        wrong++;
    }
}

int main(void) {
#ifdef OPEN_MPI
#define HANDLE(name, ompi, mpich) check(#name, (intptr_t)&ompi, (intptr_t)MPI_##name);
#define CONSTANT(name, ompi, mpich) check(#name, ompi, (intptr_t)MPI_##name);
#else
#define HANDLE(name, ompi, mpich) check(#name, mpich, (intptr_t)MPI_##name);
#define CONSTANT HANDLE
#endif
    PF_HANDLES(HANDLE)
    PF_CONSTANTS(CONSTANT)
#define FUNCTION(name, parameters) check(#name, 1, sizeof &MPI_##name == sizeof(void *));
    PF_FUNCTIONS(FUNCTION)
    PF_TOOL_FUNCTIONS(FUNCTION)
    check("no enumeration", 0, (intptr_t)MPI_T_ENUM_NULL);
    check("version text", 1, MPI_MAX_LIBRARY_VERSION_STRING <= PF_MAX_TEXT);
    check("error text", 1, MPI_MAX_ERROR_STRING <= PF_MAX_TEXT);
    check("handles fit a word", 1, sizeof(MPI_Request) <= sizeof(intptr_t) && sizeof(MPI_Comm) <= sizeof(intptr_t) &&
          sizeof(MPI_Win) <= sizeof(intptr_t) && sizeof(MPI_Datatype) <= sizeof(intptr_t));
    check("MPI_Aint", sizeof(intptr_t), sizeof(MPI_Aint));
    check("MPI_SUCCESS", 0, MPI_SUCCESS);
    printf("%d checked\n", checked);
    return wrong != 0;
}
