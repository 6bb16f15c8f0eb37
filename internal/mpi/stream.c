//go:build cgo

/* The timed loop of a stream: windows of non-blocking messages, as osu_bw and osu_bibw send them. */
#include <string.h>

#include "shim.h"

/* The pattern shows a byte that is lost, that is out of place, or that comes from another rank. */
static inline char pattern(int rank, int at) { return (char)(1 + (at + (at >> 8) + rank) % 251); }

static void load_payload(int rank, const struct pf_flow *f) {
    for (int at = 0; at < f->bytes && f->sends; at++)
        pf_out[at] = pattern(rank, at);
    if (f->receives)
        memset(pf_in, 0, (size_t)f->bytes);
}

static int is_intact(const struct pf_flow *f) {
    int differs = 0;
    for (int at = 0; at < f->bytes && f->receives; at++)
        differs |= pf_in[at] ^ pattern(f->peer, at);
    return !differs;
}

/* MPICH's requests are ints, so an array of them is denser than one of handles.
 *
 * Small messages want their receives posted first. With large ones both ways, that lets the answer to the peer's
 * handshake overtake our own request. Its answer to that then waits behind all its data, and the two take turns. */
static inline int pass_window(const struct pf_flow *f, size_t stride) {
    Handle room[2 * PF_WIDEST_WINDOW];
    char *next = (char *)room;
    const int sends_first = f->bytes >= 32 << 10;
    for (int i = 0; i < f->window && f->sends && sends_first; i++, next += stride)
        TRY(mpi.Isend(pf_out, f->bytes, mpi.BYTE, f->peer, PF_TAG_TIMED, mpi.COMM_WORLD, (Handle *)next));
    for (int i = 0; i < f->window && f->receives; i++, next += stride)
        TRY(mpi.Irecv(pf_in, f->bytes, mpi.BYTE, f->peer, PF_TAG_TIMED, mpi.COMM_WORLD, (Handle *)next));
    for (int i = 0; i < f->window && f->sends && !sends_first; i++, next += stride)
        TRY(mpi.Isend(pf_out, f->bytes, mpi.BYTE, f->peer, PF_TAG_TIMED, mpi.COMM_WORLD, (Handle *)next));
    return mpi.Waitall(f->window * (f->sends + f->receives), room, mpi.STATUSES_IGNORE);
}

/* Whoever receives tells the sender that the window has come, and whether to go on. Both must agree to. */
static inline int acknowledge(const struct pf_flow *f, int *goes_on) {
    int mine = f->receives ? *goes_on : 1, theirs = 1;
    if (f->sends && f->receives)
        TRY(pf_swap(f->peer, mine, &theirs));
    else if (f->receives)
        TRY(mpi.Send(&mine, sizeof mine, mpi.BYTE, f->peer, PF_TAG_READY, mpi.COMM_WORLD));
    else
        TRY(mpi.Recv(&theirs, sizeof theirs, mpi.BYTE, f->peer, PF_TAG_READY, mpi.COMM_WORLD, mpi.STATUS_IGNORE));
    *goes_on = mine && theirs;
    return 0;
}

int pf_swap(int peer, int mine, int *theirs) {
    return mpi.Sendrecv(&mine, sizeof mine, mpi.BYTE, peer, PF_TAG_READY, theirs, sizeof *theirs, mpi.BYTE, peer,
                        PF_TAG_READY, mpi.COMM_WORLD, mpi.STATUS_IGNORE);
}

int pf_stream(int rank, const struct pf_flow *f, int most, int64_t *stamps, int *windows) {
    const size_t stride = pf_is_open_mpi() ? sizeof(Handle) : sizeof(int);
    /* Two ranks that both send, for a known number of windows, keep each other in step without acknowledging. */
    const int keeps_step = f->sends && f->receives && f->limit == 0;
    int ready, n = 0;
    TRY(pf_reserve((size_t)f->bytes));
    load_payload(rank, f);
    memset(stamps, 0, ((size_t)most + 1) * sizeof *stamps);
    /* Twice, since after one exchange a rank does not know that its own word has arrived. */
    TRY(pf_swap(f->peer, 1, &ready));
    TRY(pf_swap(f->peer, 1, &ready));
    stamps[0] = pf_now();
    for (int goes_on = 1; goes_on;) {
        TRY(pass_window(f, stride));
        goes_on = ++n < most && (f->limit == 0 || pf_now() - stamps[0] < f->limit);
        if (!keeps_step || !goes_on)
            TRY(acknowledge(f, &goes_on));
        stamps[n] = pf_now();
    }
    *windows = n;
    int intact = is_intact(f), theirs;
    TRY(pf_swap(f->peer, intact, &theirs));
    return intact && theirs ? 0 : PF_DAMAGED;
}
