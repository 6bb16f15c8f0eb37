//go:build cgo

/* Compares two ranks' clocks, and agrees on a moment for a team to start. */
#include "shim.h"

int pf_clock_ask(int parent, int most, int64_t patience, struct pf_offset *best) {
    enum { least = 8 };
    int64_t start = pf_now(), quickest = INT64_MAX, theirs = 0;
    for (int64_t i = 1, more = 1; more; i++) {
        int64_t sent = pf_now();
        more = i < least || (i < most && sent - start < patience);
        TRY(mpi.Send(&more, 8, mpi.BYTE, parent, PF_TAG_CLOCK, pf_team));
        TRY(mpi.Recv(&theirs, 8, mpi.BYTE, parent, PF_TAG_CLOCK, pf_team, mpi.STATUS_IGNORE));
        int64_t trip = pf_now() - sent;
        if (trip < quickest) {
            quickest = trip;
            *best = (struct pf_offset){sent + trip / 2, theirs - sent - trip / 2, trip - trip / 2};
        }
        if (i == 1) /* the parent may have been busy with another child */
            start = pf_now();
    }
    return 0;
}

int pf_clock_tell(int child) {
    for (int64_t more = 1; more;) {
        TRY(mpi.Recv(&more, 8, mpi.BYTE, child, PF_TAG_CLOCK, pf_team, mpi.STATUS_IGNORE));
        int64_t now = pf_now();
        TRY(mpi.Send(&now, 8, mpi.BYTE, child, PF_TAG_CLOCK, pf_team));
    }
    return 0;
}

/* A barrier is no common start, since ranks leave it at different times. Instead all learn when the last arrived. */
int pf_agree(const struct pf_plan *plan, int64_t *start) {
    int64_t now = pf_now(), last;
    int64_t global = now + plan->offset + (int64_t)(plan->drift * (double)(now - plan->at));
    TRY(mpi.Allreduce(&global, &last, 1, mpi.INT64_T, mpi.MAX, pf_team));
    *start = now + (int64_t)((double)(last + plan->slack - global) / (1 + plan->drift));
    return 0;
}
