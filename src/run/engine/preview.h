/* A picture of three orthogonal sections, collected from the slices as they are written. Of a time
 * series it shows the middle time or, if there are only a slice or two, the first through time. */
#ifndef RUN_ENGINE_PREVIEW_H
#define RUN_ENGINE_PREVIEW_H

#include "core/array.h"
#include "core/data/volume.h"
#include "io/report/picture.h"
#include "mpi/ranks.h"

struct preview {
    struct volume volume;
    bool runs_in_time;
    int64_t first, stride, layers;   /* the slices that it shows */
    const char *label;               /* what comes before the number of the middle one */
    const char *verdict;             /* of the check; or NULL */
    int64_t label_first, label_step; /* the slice, row or time that they stand for */
    int64_t step, layer_step;        /* every so many pixels and layers are kept */
    int64_t width, height, depth;    /* how many that makes */
    const char *rival; /* NULL, or the label of the middle slice as another method makes it */
    /* The middle slice [height][width], then [depth][width], [depth][height] and the rival. */
    float *values;
};

status preview_create(const struct volume *volume, struct preview *preview);
int64_t preview_bytes(const struct preview *preview);
void preview_destroy(struct preview *preview);

/* False if it takes nothing of that slice. */
bool preview_shows(const struct preview *preview, int64_t slice);
/* Takes what it needs of a box of the volume. Any thread may call. */
void preview_collect(struct preview *preview, struct array voxels);
/* Takes what another preview of that volume has collected. Any thread may call. */
void preview_merge(struct preview *preview, const struct preview *part);

/* Of the middle slice, among the volume's. */
int64_t preview_shown_slice(const struct preview *preview);
/* Likewise takes a part of the rival, in floats. */
void preview_collect_rival(struct preview *preview, struct array voxels);

/* Collective. Rank 0 gets the picture. */
status preview_draw(const struct ranks *ranks, struct preview *preview, const char *caption,
                    struct picture *picture);

#endif
