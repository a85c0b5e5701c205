/* Projects a volume through the pipeline. Each rank takes some of the views, in batches that fit
 * its memory. For each batch the volume is read in slabs, whose projections are added up. */
#ifndef RUN_PROJECT_PROJECTION_STREAM_H
#define RUN_PROJECT_PROJECTION_STREAM_H

#include "io/frames/workers.h"
#include "run/engine/job.h"
#include "run/project/projection_request.h"

/* Where the volume comes from, and where its projections go. All are floats. */
struct projection_ends {
    const void *self; /* the first argument of each function; any thread may call them */
    /* Refuses values that are not finite. */
    status (*read)(const void *self, struct range slices, struct buffers *own, float *values);
    /* The bytes count through all projections. */
    status (*write)(const void *self, struct range bytes, const void *data);
    /* Arrays in the device's memory. One that has data takes the place of its function. */
    struct array volume, projections;
};

struct projection_stream {
    struct job *job;
    const struct projection_request *request;
    struct device *device;
    struct range views; /* this rank's */
    int64_t frame_bytes, slice_bytes;
    int64_t batch_views, slab_slices;
    int64_t slabs; /* of the volume */
    struct projector projector;
    int64_t aimed_batch; /* whose views the projector has */
    void *sums;          /* a batch's projections */

    /* While it runs. */
    const struct projection_ends *ends;
    struct pipeline_job pipeline;
    struct buffers *buffers; /* for each reader */
};

/* Collective. The job's device is open, and the request outlives the stream. Free it even after
 * failure. */
status projection_stream_plan(struct job *job, const struct projection_request *request,
                              struct projection_stream *stream);
/* Collective. Makes this rank's views. It may run many times. */
status projection_stream_run(struct projection_stream *stream, const struct projection_ends *ends);
/* A zeroed one is ignored. */
void projection_stream_free(struct projection_stream *stream);

#endif
