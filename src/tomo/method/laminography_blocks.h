/* How the Fourier method for laminography divides its work to fit the memory, and its buffers. */
#ifndef TOMO_METHOD_LAMINOGRAPHY_BLOCKS_H
#define TOMO_METHOD_LAMINOGRAPHY_BLOCKS_H

#include "tomo/analytic/laminography.h"
#include "tomo/method/method.h"

/* The most that the buffers hold. */
struct lamino_blocks {
    int frames, planes, slices;
};

/* On the device. */
struct lamino_buffers {
    struct lamino_tables tables; /* they begin the workspace */
    struct lamino_sample *spectra;
    void *transforms;                    /* pairs of padded frames, or planes */
    struct complex32 *middles, *offsets; /* as in struct lamino_sum_pass */
    float *sums;
};

struct lamino_blocks lamino_blocks_for(const struct lamino_shape *shape,
                                       const struct device *device, struct method_sizes sizes);
struct lamino_buffers lamino_carve_buffers(const struct lamino_shape *shape,
                                           struct lamino_blocks blocks, struct carver *carver);
int64_t lamino_workspace_bytes(const struct lamino_shape *shape, struct lamino_blocks blocks);

/* The size of `transforms`, and the most frames that go through it together. */
int64_t lamino_transform_bytes(const struct lamino_shape *shape, struct lamino_blocks blocks);
int lamino_frames_at_once(const struct lamino_shape *shape, struct lamino_blocks blocks);
/* Of `sums`, whose rows are whole runs. */
struct grid lamino_sums_grid(const struct lamino_shape *shape, int64_t slices);

#endif
