/* Continues the projections of a sample that is wider than the field, as a cylinder about the axis.
 *
 * A uniform tube adds nothing to the slices inside it. So of a very wide cylinder only a *core*
 * around the field is kept, and the tube around that is taken from the measured columns. The
 * detector then grows by a quarter, however wide the sample is. */
#ifndef TOMO_RESAMPLE_CONTINUATION_H
#define TOMO_RESAMPLE_CONTINUATION_H

#include "core/device.h"
#include "solve/element.h"
#include "tomo/geometry/geometry.h"
#include "tomo/resample/continuation_passes.h"

/* A zeroed one continues nothing. */
struct continuation {
    double radius, core_radius;
    double softness;  /* by which their edges are spread, in and out */
    double source;    /* as in struct orbit */
    int64_t added[2]; /* columns, before the first and behind the last */
    bool sides[2];    /* those that are continued */
    int64_t columns;  /* with the added ones, among which the axis counts */
    double axis;
    struct measured_edges edges;

    struct device *device; /* NULL until it is planned */
    void *workspace;
    int64_t workspace_bytes;
    struct chords *chords;
    float *densities;
};

/* For a straight orbit whose rows were measured up to those edges. Refuses a radius that does not
 * reach beyond them, or that holds the source. */
status continuation_aim(const struct geometry *straight, struct measured_edges edges, double radius,
                        bool joins_halves, struct continuation *continuation);
static inline struct guessed_columns continuation_guessed(const struct continuation *continuation) {
    return (struct guessed_columns){.first = (int)continuation->added[0],
                                    .last = (int)continuation->added[1]};
}
/* For so many rows of frames at once. */
int64_t continuation_bytes(const struct continuation *continuation, int64_t lines);
status continuation_plan(struct continuation *continuation, struct device *device, int64_t lines);
/* Queues the passes. The frames are dense, on the device, and have the added columns. */
void continuation_queue(const struct continuation *continuation, struct array frames);
void continuation_destroy(struct continuation *continuation);

#endif
