/* A finished Zarr store of ours, as volume_input.h reads it. No call is collective. */
#ifndef IO_VOLUME_ZARR_ZARR_INPUT_H
#define IO_VOLUME_ZARR_ZARR_INPUT_H

#include "io/volume/volume_input.h"

/* The input has its volume and checksums from the record. Close it even after failure. */
status zarr_input_open(struct volume_input *input);
/* Slices are decoded some at a time, so ask for them roughly in order. */
status zarr_input_read(const struct volume_input *input, int64_t slice, void *data);
/* These two look at the slabs, of all levels, that begin among those slices. */
void zarr_input_survey(const struct volume_input *input, struct range slices,
                       struct damage *damage);
status zarr_input_check(const struct volume_input *input, struct range slices, int threads,
                        struct damage *damage);
void zarr_input_close(struct volume_input *input);

#endif
