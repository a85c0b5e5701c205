/* The attributes that make a Zarr group an OME image: its axes, the levels of its pyramid with
 * their voxel sizes, and how to show it. No call is collective. */
#ifndef IO_VOLUME_ZARR_OME_IMAGE_H
#define IO_VOLUME_ZARR_OME_IMAGE_H

#include "core/data/volume.h"
#include "core/request/output_request.h"
#include "io/text/json.h"

/* A new list with an entry for each axis that the volume has. It takes over all four values. */
json_t *ome_axis_list(const struct volume *volume, json_t *time, json_t *z, json_t *y, json_t *x);

/* A new reference. A viewer is to show the stored values from window[0] to window[1]. */
json_t *ome_image_describe(const struct volume *volume, enum zarr_version version,
                           const double window[2]);
/* 0 if the attributes list none. */
size_t ome_image_count_levels(const json_t *attributes, enum zarr_version version);

#endif
