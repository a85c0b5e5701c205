/* A picture of three orthogonal sections, collected from the slices as they are written. */
#ifndef RUN_PREVIEW_H
#define RUN_PREVIEW_H

#include "core/volume.h"
#include "mpi/ranks.h"

struct preview {
    struct volume volume;
    int64_t step, slice_step; /* every so many pixels and slices are kept */
    int64_t side, depth;      /* how many that makes */
    float *values;            /* the middle slice [side][side], then two sections [depth][side] */
};

status preview_create(const struct volume *volume, struct preview *preview);
void preview_destroy(struct preview *preview);

/* Takes what it needs of the volume's bytes from `at` on. Any thread may call. */
void preview_collect(struct preview *preview, int64_t at, const void *data, int64_t bytes);

/* Collective; rank 0 saves. `first_row` is the detector row of slice 0, for the label. */
status preview_save(const struct ranks *ranks, struct preview *preview, int64_t first_row,
                    const char *caption, const char *path);

#endif
