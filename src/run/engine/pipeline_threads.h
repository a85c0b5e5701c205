/* A pipeline while it runs, and its threads that read, compute and write. pipeline.c has the main
 * thread's part, and is the only one to include this. No call is collective. */
#ifndef RUN_ENGINE_PIPELINE_THREADS_H
#define RUN_ENGINE_PIPELINE_THREADS_H

#include "core/clock.h"
#include "run/engine/pipeline.h"

#include <pthread.h>

/* The pieces of one side, input or output, handed out in order. */
struct queue {
    struct range (*piece_at)(void *self, int64_t batch, int64_t from);
    int64_t count;                              /* of its batches */
    int64_t opened_to;                          /* those before this may be worked on */
    int64_t batch, from;                        /* the next piece */
    int64_t finished;                           /* batches whose pieces are all done */
    int unfinished[PIPELINE_MOST_OUTPUT_SLOTS]; /* pieces being worked on, for each slot */
    void *slots[PIPELINE_MOST_OUTPUT_SLOTS];
    int slot_count;
    pthread_cond_t opened;
};

/* One transfer of the output, on the host. */
struct part {
    int64_t batch;
    struct range bytes;
    void *data;
};

struct pipeline {
    const struct pipeline_job *job;
    struct device *device;
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t advanced;
    struct queue input, output;
    int64_t consumed, computed, items_done;
    const struct part *offered; /* in lockstep, what a writer has for the next round; or NULL */
    bool stopping;
    struct failure failure;
    struct stopwatch busy[STAGE_COUNT];
};

struct worker {
    struct pipeline *pipeline;
    int channel;
    pthread_t thread;
};

/* The threads' functions. Each is given its `struct worker`. */
void *pipeline_reader(void *argument);
void *pipeline_writer(void *argument);
void *pipeline_computer(void *argument);

status pipeline_write_part(struct pipeline *pipeline, const struct part *part);
/* Lets all threads end. `reason` may be STATUS_OK. */
void pipeline_stop(struct pipeline *pipeline, status reason);

#endif
