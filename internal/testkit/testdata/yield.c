/* MPICH's ranks spin while they wait, so more of them than cores take a time slice for each message. This makes them
 * give the core away. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*real)(void *);
    if (real == NULL)
        *(void **)&real = dlsym(dlopen("libucp.so.0", RTLD_NOW), "ucp_worker_progress");
    unsigned events = real(worker);
    if (events == 0)
        sched_yield();
    return events;
}
