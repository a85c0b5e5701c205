/* A finished MRC volume as another program would find it: its header must lead to the voxels, and
 * give their shape and type. No voxels are read. No call is collective. */
#ifndef IO_VOLUME_CHECK_MRC_SURVEY_H
#define IO_VOLUME_CHECK_MRC_SURVEY_H

#include "core/data/volume.h"
#include "io/volume/check/damage.h"

void mrc_survey_volume(const char *path, const struct volume *volume, struct damage *damage);

#endif
