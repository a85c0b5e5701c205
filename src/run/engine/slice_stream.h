/* Slices through the pipeline. They are cut into bands and batches, made, cropped and converted on
 * the device, and handed over on the host in pieces: as voxels, or as a coder has made them. */
#ifndef RUN_ENGINE_SLICE_STREAM_H
#define RUN_ENGINE_SLICE_STREAM_H

#include "run/engine/job.h"
#include "run/engine/slice_coder.h"
#include "run/engine/slice_maker.h"

struct slice_stream {
    const struct slice_maker *maker; /* which has planned, if any slice is wanted */
    struct volume volume;            /* as it leaves the device */
    const struct range *crop;        /* the rows and the columns that it keeps of each slice */
    const unsigned char *wanted;     /* marks the slices that this rank makes */
    int64_t batch_slices;            /* at most the maker's */
    const char *noun;                /* these three are as in struct pipeline_job */
    int64_t total;
    bool lockstep;

    /* With a coder, the output goes there, and `grain` and `take` are not used. */
    const struct slice_coder *coder;
    struct volume_output *output;

    /* Likewise with a target: room on the device for the whole volume, which is made in place. */
    void *target;
    bool input_is_resident; /* so there is next to nothing to read */

    void *self; /* the first argument of each function */
    /* May be NULL. Sees each finished batch on the device, and adds its time to `seconds`. `made`
     * is what the maker gave for those voxels, before they were converted. */
    status (*inspect)(void *self, struct array slices, struct array made, double *seconds);
    /* May be NULL, if any piece will do. */
    struct grain (*grain)(void *self, int64_t slice);
    /* Several threads call at once. In lockstep only the main one does, with an empty piece if its
     * rank has none ready. */
    status (*take)(void *self, const struct piece *piece);
};

/* What the stream takes of the device, on a rank that makes so many slices. It reads the maker's
 * sizes, the volume, the coder with its output, and `wanted`. Only a coder needs the `device`. */
int64_t slice_stream_device_bytes(const struct slice_stream *stream, struct device *device,
                                  int64_t slices);
/* Collective. Adds the number of voxels that lay beyond the range of integers to `clipped`. */
status slice_stream_run(struct job *job, const struct slice_stream *stream, int64_t *clipped);

#endif
