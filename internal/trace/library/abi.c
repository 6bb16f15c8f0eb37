/* Finds the program's MPI library, and what differs between the families. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tracer.h"

struct abi abi;

/* A library that the program opened itself, as Python does, is not among those after this one. */
static void *find(void *where, const char *symbol) {
    static const char *const libraries[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi.so.0", "libmpi.so"};
    void *found = dlsym(where, symbol);
    for (size_t i = 0; found == NULL && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        found = library == NULL ? NULL : dlsym(library, symbol);
    }
    return found;
}

void *real_function(const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "PMPI_%s", name);
    void *function = find(RTLD_NEXT, symbol);
    if (function == NULL) {
        fprintf(stderr, "pongfit: the program calls MPI_%s, and no MPI library that it has loaded offers that\n", name);
        _Exit(1);
    }
    return function;
}

int invoke(void *function, const Word *a) {
    int (*typed)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    *(void **)&typed = function;
    return typed(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

int ask(const char *name, void **function, const Word *arguments) {
    if (*function == NULL)
        *function = real_function(name);
    return invoke(*function, arguments);
}

static Word address(const char *symbol) { return (Word)find(RTLD_DEFAULT, symbol); }

int abi_start(void) {
    if (address("ompi_mpi_comm_world") != 0) {
        abi = (struct abi){
            .is_open_mpi = 1, .proc_null = -2, .status_size = 24, .source_at = 0, .in_place = 1, .status_ignore = 0,
            .world = address("ompi_mpi_comm_world"), .comm_null = address("ompi_mpi_comm_null"),
            .byte = address("ompi_mpi_byte"), .bitwise_or = address("ompi_mpi_op_bor"),
        };
        return 1;
    }
    abi = (struct abi){
        .proc_null = -1, .status_size = 20, .source_at = 2, .in_place = -1, .status_ignore = 1,
        .world = 0x44000000, .comm_null = 0x04000000, .byte = 0x4c00010d, .bitwise_or = 0x58000008,
    };
    return address("MPIR_Dup_fn") != 0;
}

Word handle_of(Word argument) { return abi.is_open_mpi ? argument : (Word)(uint32_t)argument; }

Word handle_at(Word array, int i) {
    return abi.is_open_mpi ? ((const Word *)array)[i] : (Word)((const uint32_t *)array)[i];
}

int64_t bytes_of(Word count, Word type) {
    int64_t size = 0;
    if ((int)count > 0)
        ASK(Type_size_x, type, (Word)&size);
    return (int)count * size;
}
