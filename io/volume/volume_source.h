/* A volume that is read as floats: an output of ours in any form, or a plain HDF5 array of
 * [slice][row][column]. No call is collective. */
#ifndef IO_VOLUME_VOLUME_SOURCE_H
#define IO_VOLUME_VOLUME_SOURCE_H

#include "io/frames/stack.h"
#include "io/frames/workers.h"
#include "io/volume/volume_input.h"

struct volume_source {
    char *path;           /* of the file or the folder */
    json_t *record;       /* NULL unless it is our output */
    struct volume volume; /* its shape, its type and, where they are stored, its voxels' sizes */
    double scale, offset; /* a value is offset + scale · what is stored */
    struct stack stack;   /* of HDF5 */
    struct volume_input input; /* of the other formats */
};

/* `text` is a path, or FILE::DATASET. Close it even after failure. */
status volume_source_open(const char *text, struct volume_source *source);
void volume_source_close(struct volume_source *source);

/* Refuses values that are not finite. Any thread may call, each with its own buffers. */
status volume_source_read(const struct volume_source *source, struct range slices,
                          struct buffers *own, float *values);
status volume_source_list(const struct volume_source *source, struct name_list *inputs);

#endif
