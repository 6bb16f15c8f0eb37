//go:build cgo

/* Loads either family's library, and starts it without losing Go's signal handlers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

#include "shim.h"

struct pf_mpi mpi;

static int open_mpi;
static void *library;
static char text[PF_MAX_TEXT];

/* UCX takes SIGSEGV as it loads, which makes a recoverable panic fatal, and
 * MPICH takes SIGUSR1 without SA_ONSTACK, which crashes Go. */
static struct sigaction actions[NSIG];

static void save_signals(void) {
    for (int s = 1; s < NSIG; s++)
        sigaction(s, NULL, &actions[s]);
}

static void restore_signals(void) {
    for (int s = 1; s < NSIG; s++)
        sigaction(s, &actions[s], NULL);
}

static const char *bind_symbols(void) {
    open_mpi = dlsym(library, "ompi_mpi_comm_world") != NULL;
    if (!open_mpi && dlsym(library, "MPIR_Dup_fn") == NULL)
        return "it has neither Open MPI's binary interface nor MPICH's";
    void *symbol;
#define X(name, parameters)                              \
    if ((symbol = dlsym(library, "MPI_" #name)) == NULL) \
        return "it lacks MPI_" #name;                    \
    memcpy(&mpi.name, &symbol, sizeof symbol);
    PF_FUNCTIONS(X)
#undef X
#define X(name, ompi, mpich)                                                  \
    if ((mpi.name = open_mpi ? (Handle)dlsym(library, #ompi) : (mpich)) == 0) \
        return "it lacks " #ompi;
    PF_HANDLES(X)
#undef X
#define X(name, ompi, mpich) mpi.name = open_mpi ? (ompi) : (mpich);
    PF_CONSTANTS(X)
#undef X
    return NULL;
}

const char *pf_load(const char *name) {
    save_signals();
    /* Open MPI's plug-ins look its symbols up globally. */
    library = dlopen(name, RTLD_NOW | RTLD_GLOBAL);
    restore_signals();
    return library == NULL ? dlerror() : bind_symbols();
}

/* Only one thread ever calls MPI. Asking for more than THREAD_SINGLE would make Open MPI take its
 * locks, which adds a third to a small message in shared memory, and ordinary programs do not pay that. */
int pf_init(int *rank, int *size) {
    int provided;
    save_signals();
    int code = mpi.Init_thread(NULL, NULL, (int)mpi.THREAD_SINGLE, &provided);
    restore_signals();
    TRY(code);
    TRY(mpi.Comm_set_errhandler(mpi.COMM_WORLD, mpi.ERRORS_RETURN));
    TRY(mpi.Comm_rank(mpi.COMM_WORLD, rank));
    return mpi.Comm_size(mpi.COMM_WORLD, size);
}

int pf_finalize(void) { return mpi.Finalize(); }

int pf_is_open_mpi(void) { return open_mpi; }

void *pf_symbol(const char *name) { return dlsym(library, name); }

/* A profiling library that stands in front of the real one has no PMPI_Send of its own. */
const char *pf_library_path(void) {
    Dl_info info;
    return dladdr(dlsym(library, "PMPI_Send"), &info) ? info.dli_fname : "";
}

const char *pf_library_version(void) {
    int length;
    return mpi.Get_library_version(text, &length) == 0 ? text : "";
}

const char *pf_error_text(int code) {
    int length;
    if (code == PF_NO_MEMORY)
        return "out of memory for message buffers; use smaller sizes";
    if (code == PF_UNWRITABLE)
        return "the library does not let its choice be changed; under Open MPI, launch with --mca coll ^hcoll,ucc,han";
    return mpi.Error_string(code, text, &length) == 0 ? text : "unknown error";
}
