/* What outlives a job on one rank: its device, with the pools and plans in it. */
#ifndef RUN_ENGINE_CONTEXT_H
#define RUN_ENGINE_CONTEXT_H

#include "core/device.h"
#include "core/observer.h"
#include "mpi/ranks.h"
#include "run/options/groups/resources.h"

#include <pthread.h>

/* Zero it first. */
struct context {
    struct device *device;
    int sharers;           /* ranks that work on this rank's GPU, itself included */
    char why_no_gpu[256];  /* if `auto` came to the CPU */
    const char *allotment; /* the environment variable that gives this job a GPU, or NULL */
    const struct observer *interrupter; /* for cpu_set_interrupter, or NULL */

    enum backend_choice choice;
    int node_rank;
    bool is_started, is_starting;
    pthread_t starter;
    struct failure failure;
};

/* Begins to open this rank's GPU on a thread of its own, which takes a good part of a second.
 * Later calls do nothing. */
void context_start(struct context *context, enum backend_choice choice, int node_rank);

/* Collective. Waits for the GPU, or opens the CPU. A rank that never started has no device. */
status context_wait(struct context *context, const struct ranks *ranks, int threads);

/* If the job was given a GPU, but has come to the CPU. */
void context_warn_of_idle_gpu(struct observer *observer, const struct context *context);

void context_close(struct context *context);

#endif
