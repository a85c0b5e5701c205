/* The range of values that a volume of integers spans, found by making a sample of its slices. */
#ifndef RUN_ENGINE_LEVELS_VALUE_RANGE_H
#define RUN_ENGINE_LEVELS_VALUE_RANGE_H

#include "core/data/volume.h"
#include "run/engine/job.h"
#include "run/engine/slice_maker.h"

/* Collective. Sets the volume's range; the ends are rounded outwards, to numbers that can be typed.
 * For --compress noise it sets the noise too, and the range follows from that. This rank makes
 * only slices that are marked in `own`. If the sample is empty, all slices are made. */
status value_range_find(struct job *job, const struct slice_maker *maker, const unsigned char *own,
                        struct volume *volume);

/* Tells the range, and how many voxels lay beyond it. */
void value_range_tell(const struct job *job, const struct volume *volume, int64_t clipped);
/* The two ends, as a new reference; NULL unless the voxels are integers. */
json_t *value_range_describe(const struct volume *volume);
/* The fields of a report's `output`, as a new reference. */
json_t *value_range_report(const struct job *job, const struct volume *volume, int64_t clipped);

#endif
