/* Keeps reading, both copies, computing and writing busy at once.
 *
 * A batch passes through one of a few input slots and one of a few output slots in the device's
 * memory. Readers and writers move it in small pieces, each through its own pinned buffer, so the
 * host's share of memory does not depend on the batch. A device that computes in host memory is
 * read into and written from directly. Everything is allocated at the start. */
#ifndef RUN_ENGINE_PIPELINE_H
#define RUN_ENGINE_PIPELINE_H

#include "core/budget.h"
#include "core/numbers.h"
#include "core/observer.h"
#include "mpi/ranks.h"

enum stage { STAGE_READ, STAGE_UPLOAD, STAGE_COMPUTE, STAGE_DOWNLOAD, STAGE_WRITE, STAGE_COUNT };
enum { PIPELINE_INPUT_SLOTS = 2, PIPELINE_MOST_OUTPUT_SLOTS = 4, PIPELINE_NO_BATCH = -1 };

/* A piece is a range of bytes in a slot. */
struct pipeline_job {
    struct observer *observer;
    struct budget *budget; /* counts the slots and the pinned buffers while the pipeline runs */
    void *self;            /* the first argument of each function */
    int64_t batches;
    /* With 0, each batch has its own input. Else the input comes apart from the batches, as so many
     * loads, which are absorbed in order; `batch` then numbers those in the functions for input. */
    int64_t loads;
    int64_t input_bytes, output_bytes; /* of the largest batch */
    int output_slots; /* 0 for a job that accumulates on the device, and writes nothing */
    int readers, writers;
    int64_t transfer_bytes; /* the most that is read or written in one call */
    /* Writing is collective: the writers only bring the output to the host, and the calling
     * thread writes it, in rounds that every rank joins. */
    bool lockstep;
    const char *noun; /* what progress counts */
    int64_t total;    /* how many of them all ranks have */
    /* For a job that goes on from earlier pipelines: their progress, and how far they got. */
    struct progress *progress;
    int64_t done_before;

    /* The first piece at or after byte `from`; empty if there is none. An input piece is at most
     * one transfer. An output piece goes to one writer, in as many transfers as it takes. */
    struct range (*input_piece)(void *self, int64_t batch, int64_t from);
    struct range (*output_piece)(void *self, int64_t batch, int64_t from);
    int64_t (*items)(void *self, int64_t batch);

    /* Several readers, numbered from 0, and several writers call at once. */
    status (*read)(void *self, int reader, int64_t batch, struct range piece, void *data);
    /* Sets `seconds` by the device's own clock. */
    status (*compute)(void *self, int64_t batch, const void *input, void *output, double *seconds);
    /* May be NULL. Collective, on the main thread: finds a computed batch its place in the output,
     * before any of it is written. A rank that has none waiting gives PIPELINE_NO_BATCH. */
    void (*place)(void *self, int64_t batch);
    /* In lockstep, a rank that has nothing for a round is called with an empty piece. */
    status (*write)(void *self, int64_t batch, struct range piece, const void *data);

    /* Called often, on the main thread, while batches are under way; may be NULL. */
    void (*tell)(void *self);

    /* Only with loads. A batch is computed, with no input, once so many of them are absorbed. */
    int64_t (*loads_before)(void *self, int64_t batch);
    status (*absorb)(void *self, int64_t load, const void *input, double *seconds);
};

static inline int64_t pipeline_inputs(const struct pipeline_job *job) {
    return job->loads > 0 ? job->loads : job->batches;
}

/* Collective; a rank with no batches needs no device. The first failure, or a request to stop,
 * stops all ranks. Gives the seconds during which each stage was busy on this rank. */
status pipeline_run(const struct ranks *ranks, struct device *device,
                    const struct pipeline_job *job, double busy[STAGE_COUNT]);

static inline const char *stage_name(enum stage stage) {
    static const char *const names[] = {"read", "upload", "compute", "download", "write"};
    return names[stage];
}

#endif
