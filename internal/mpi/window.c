//go:build cgo

/* The team's window, the timed superstep, and the flop rate that BSP parameters are quoted against. */
#include <stdlib.h>
#include <string.h>

#include "shim.h"

uint64_t *pf_local, *pf_exposed;
static Handle window;
static int allocated;

/* Whole pages, also since MPICH 4.0 misplaces data in an allocated window that is no multiple of 64 bytes. */
int pf_window_open(size_t words, int allocate) {
    const size_t page = 4096, bytes = (words * 8 / page + 1) * page;
    window = 0;
    allocated = allocate;
    pf_local = aligned_alloc(page, bytes);
    pf_exposed = allocate ? NULL : aligned_alloc(page, bytes);
    if (pf_local == NULL || (!allocate && pf_exposed == NULL))
        return PF_NO_MEMORY;
    TRY(allocate ? mpi.Win_allocate((intptr_t)bytes, 8, mpi.INFO_NULL, pf_team, &pf_exposed, &window)
                 : mpi.Win_create(pf_exposed, (intptr_t)bytes, 8, mpi.INFO_NULL, pf_team, &window));
    memset(pf_local, 0, bytes);
    memset(pf_exposed, 0, bytes);
    return mpi.Win_set_errhandler(window, mpi.ERRORS_RETURN);
}

int pf_window_close(void) {
    TRY(mpi.Win_free(&window));
    free(pf_local);
    if (!allocated)
        free(pf_exposed);
    return 0;
}

int pf_fence(void) { return mpi.Win_fence(0, window); }

int pf_superstep(const struct pf_transfer *transfers, int n, int get, int opening, int64_t *elapsed) {
    if (opening)
        TRY(pf_fence());
    int64_t start = pf_now();
    for (const struct pf_transfer *t = transfers; t < transfers + n; t++) {
        int peer = (int)t->peer, bytes = (int)(8 * t->words);
        TRY(get ? mpi.Get(pf_local + t->local, bytes, mpi.BYTE, peer, t->remote, bytes, mpi.BYTE, window)
                : mpi.Put(pf_local + t->local, bytes, mpi.BYTE, peer, t->remote, bytes, mpi.BYTE, window));
    }
    TRY(pf_fence());
    *elapsed = pf_now() - start;
    return 0;
}

int64_t pf_vector_updates(int passes) {
    static double x[PF_VECTOR], y[PF_VECTOR], z[PF_VECTOR];
    for (int i = 0; i < PF_VECTOR; i++)
        x[i] = y[i] = z[i] = i;
    int64_t start = pf_now();
    for (int pass = 0; pass < passes; pass++) {
        for (int i = 0; i < PF_VECTOR; i++)
            y[i] += 0.3 * x[i];
        for (int i = 0; i < PF_VECTOR; i++)
            z[i] -= 0.4 * x[i];
        __asm__ volatile("" : : "r"(x), "r"(y), "r"(z) : "memory"); /* every pass is done */
    }
    return pf_now() - start;
}
