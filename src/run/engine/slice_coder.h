/* Stands between a finished batch and the pipeline's output slot, for a store that takes other
 * cargo than plain voxels. It works on the device, so that only what is stored comes to the host.
 * sink.c has the table that gives each cargo its coder. */
#ifndef RUN_ENGINE_SLICE_CODER_H
#define RUN_ENGINE_SLICE_CODER_H

#include "core/device.h"
#include "io/volume/volume_output.h"
#include "run/engine/job.h"

struct coder_task {
    struct volume_output *output;
    struct device *device;
    const unsigned char *own; /* marks the slices that this rank makes */
    int64_t batch_slices;     /* at most; 0 if it makes none */
};

struct coder_bytes {
    int64_t slot, workspace; /* on the device */
    int64_t least_transfer;  /* the most that has to reach the store in one call */
};

/* `self` is what `plan` gave. */
struct slice_coder {
    struct coder_bytes (*bytes)(const struct coder_task *task);
    /* On every rank. Allocates everything. It is destroyed even after failure, unless it is NULL.
     */
    status (*plan)(const struct coder_task *task, void **self);
    /* Takes each batch in order, and adds the device's time to `seconds`. It may leave the slot
     * empty, and keep the slices for a later one. */
    status (*code)(void *self, int64_t batch, struct array slices, void *slot, double *seconds);
    /* These three are as in struct pipeline_job. A piece is at most `transfer` bytes. */
    void (*place)(void *self, int64_t batch);
    struct range (*piece)(void *self, int64_t batch, int64_t from, int64_t transfer);
    status (*write)(void *self, int64_t batch, struct range bytes, const void *data);
    /* May be NULL. Collective, once all ranks have written their batches. */
    status (*finish)(void *self, struct job *job);
    void (*destroy)(void *self);
};

#endif
