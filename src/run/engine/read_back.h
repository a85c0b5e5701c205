/* What an earlier job really left of a volume, as against what its ledger lists. */
#ifndef RUN_ENGINE_READ_BACK_H
#define RUN_ENGINE_READ_BACK_H

#include "io/volume/volume_output.h"
#include "run/engine/job.h"
#include "run/engine/preview.h"
#include "run/engine/slice_groups.h"

/* Collective. Marks in `done` the groups that are on the disk as they were computed, and adds them
 * to the preview, if it has values. Each rank keeps the checksums of only those that it read,
 * and for --compress noise adds their clipped voxels to `clipped`. */
status read_back_groups(struct job *job, struct volume_output *output, struct slice_groups groups,
                        struct preview *preview, unsigned char *done, int64_t *clipped);

#endif
