/* Projects a volume through the pipeline. Each rank takes some of the views, in batches that fit
 * its memory. For each batch the volume is read in slabs, whose projections are added up. */
#ifndef RUN_PROJECT_PROJECTION_STREAM_H
#define RUN_PROJECT_PROJECTION_STREAM_H

#include "io/file/bulk_file.h"
#include "run/engine/job.h"
#include "run/project/placed_volume.h"
#include "tomo/project/projector.h"

struct projection_request {
    const struct volume_source *source;
    const struct projector_kind *kind;
    struct geometry geometry;
    struct placed_volume placed;
};

/* Collective. Writes this rank's views to the file, as floats. The job's device is open. */
status projection_stream_run(struct job *job, const struct projection_request *request,
                             struct bulk_file *file);

#endif
