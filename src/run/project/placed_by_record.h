/* Where a stored volume lies in a scan's geometry. No call is collective. */
#ifndef RUN_PROJECT_PLACED_BY_RECORD_H
#define RUN_PROJECT_PLACED_BY_RECORD_H

#include "io/volume/volume_source.h"
#include "run/project/placed_volume.h"

/* All steps of placed_volume.h, but by the volume's record if it has one. */
status volume_place_by_record(struct observer *observer, const struct volume_source *source,
                              const struct geometry *geometry, double voxel_size,
                              struct placed_volume *placed);

#endif
