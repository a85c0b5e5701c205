/* Carries prepared frames from the real detector onto a virtual one. The two geometries have the
 * same sources, or the same rays, in each view; only their detectors differ. Beyond the real
 * detector its edge repeats, as the filters assume. */
#ifndef TOMO_RESAMPLE_RESAMPLER_H
#define TOMO_RESAMPLE_RESAMPLER_H

#include "core/device.h"
#include "tomo/geometry/geometry.h"
#include "tomo/resample/resample_passes.h"

enum { RESAMPLER_STRIPS = 16 };

/* Zero it first. */
struct resampler {
    int64_t count, real_rows, virtual_rows;
    struct homography *homographies;
    /* For each strip of virtual rows, the least and the most that a pixel's row number grows on its
     * way to the real detector. */
    int64_t strip_rows;
    double least_drop[RESAMPLER_STRIPS], most_drop[RESAMPLER_STRIPS];

    struct device *device; /* NULL until it is planned */
    struct homography *on_device;
    int64_t device_bytes;
};

/* Needs no device. It may be aimed again, and once it is planned, at no more views than then.
 * Destroy it even after failure. */
status resampler_aim(struct resampler *resampler, const struct geometry *real,
                     const struct geometry *virtual_one);
/* The real rows that those virtual ones are made from, in any view. */
struct range resampler_rows(const struct resampler *resampler, struct range rows);
/* The most virtual rows that are made from no more than so many real ones. */
int64_t resampler_most_rows(const struct resampler *resampler, int64_t real_rows);
/* What `resampler_plan` takes of the device. */
int64_t resampler_bytes(const struct resampler *resampler);
status resampler_plan(struct resampler *resampler, struct device *device);
/* Queues the pass that fills `target`. Both arrays are dense floats on the device, of whole rows,
 * and their frames count as the views do. The source has the target's frames, and the rows that
 * `resampler_rows` names. */
void resampler_queue(const struct resampler *resampler, struct array source, struct array target);
/* The same for the rays' weights, which are 0 beyond the real detector. */
void resampler_queue_weights(const struct resampler *resampler, struct array source,
                             struct array target);
void resampler_destroy(struct resampler *resampler);

#endif
