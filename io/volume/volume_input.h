/* A finished volume with its checksums, read back a slice at a time. No call is collective. */
#ifndef IO_VOLUME_VOLUME_INPUT_H
#define IO_VOLUME_VOLUME_INPUT_H

#include "io/hdf5/h5_library.h"
#include "io/volume/check/damage.h"
#include "io/volume/volume_format.h"

struct volume_input {
    const char *path;
    const struct volume_reader *reader; /* of its format */
    struct volume volume;               /* its shape and type only */
    uint64_t *checksums;
    h5_handle dataset; /* HDF5 finds the voxels, as it would for a user's program */
    int64_t offset;    /* of the pixels in a TIFF file */
    struct zarr_input *zarr;
};

/* Close it even after failure. */
status volume_input_open(const char *path, struct volume_input *input);
/* Checks the structure that leads a reader to those slices, and perhaps to others: pages, files and
 * parts. It reads no voxels. */
void volume_input_survey(const struct volume_input *input, struct range slices,
                         struct damage *damage);
/* A slice from where it was written; the survey tells whether a reader is led there. Any thread may
 * call. */
status volume_input_read(const struct volume_input *input, int64_t slice, void *data);
/* Reads those slices, and notes the ones that differ from their checksums. It may take so many
 * threads, and bytes of memory. */
status volume_input_check(const struct volume_input *input, struct range slices, int threads,
                          int64_t memory, struct damage *damage);
void volume_input_close(struct volume_input *input);

#endif
