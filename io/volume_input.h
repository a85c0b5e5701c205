/* A finished volume with its checksums, read back a slice at a time. */
#ifndef IO_VOLUME_INPUT_H
#define IO_VOLUME_INPUT_H

#include "io/volume_format.h"

struct volume_input {
    const char *path;
    struct volume volume; /* its shape and type only */
    uint64_t *checksums;
    hid_t dataset;  /* HDF5 is read through the library, as a user's program would */
    int64_t offset; /* of the pixels in a TIFF file */
};

/* Close it even after failure. */
status volume_input_open(const char *path, struct volume_input *input);
/* Any thread may call. */
status volume_input_read(const struct volume_input *input, int64_t slice, void *data);
void volume_input_close(struct volume_input *input);

#endif
