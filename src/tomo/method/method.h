/* A method turns projections into voxels. It knows nothing of files or ranks: a job asks which
 * projections some slices need, brings those to the device, and has the slices made.
 *
 * A *holding* method gets all that a band of slices needs at once, in `make`. A *summing* method
 * has `begin` and `take`: it keeps the band's voxels, and gets the projections a few at a time, so
 * that they need not fit on the device.
 *
 * All coordinates are binned, and voxels are numbered as in the setup's grid. No call is
 * collective. */
#ifndef TOMO_METHOD_METHOD_H
#define TOMO_METHOD_METHOD_H

#include "tomo/analytic/backend.h"
#include "tomo/analytic/cone.h"
#include "tomo/geometry/geometry.h"
#include "tomo/grid.h"
#include "tomo/iterative/solver_plan.h"

/* What is to be reconstructed. */
struct method_setup {
    struct scan scan;         /* as the method gets it. Its angles must last until `plan`. */
    struct geometry geometry; /* its lists last until the method is destroyed or re-aimed */
    /* The views of all times, and the place of the geometry's first one among them. */
    struct geometry series;
    int64_t first_view;
    struct voxel_grid grid;
    /* It is geometry_upright_grid, the default of an upright orbit: slices of the settings' size,
     * with slice k at row k. Any other grid needs a summing method. */
    bool grid_is_level;
    struct fbp_settings settings;
    bool algorithm_was_given; /* else that in the settings is only the default */
    struct solver_plan solver;
    struct cone_shape cone;
    double axis; /* the column of the rotation axis, in the middle row */
    bool axis_is_tilted;
    /* By straightening a rolled or shifted detector. So many at each end are not measured in full.
     */
    int64_t added_rows;
    /* Of a sample whose projections are continued as a cylinder's; else 0. */
    double sample_radius;
    double added_field; /* by that, to the radius that the detector covers */
};

/* The most that will come at once. */
struct method_sizes {
    struct band_sizes band;
    int64_t band_slices;
    int batch_slices; /* at most TOMO_MOST_SLICES */
    /* What the budget has left beyond these sizes. A method may take it, if that is quicker. */
    int64_t spare_bytes;
};

/* Bytes on the device, by what they grow with, so that a job knows which size to give up. */
struct method_bytes {
    int64_t band, batch;
};

/* The detector row that a slice is level with, and the column of the axis there. */
struct slice_place {
    int64_t row;
    double axis;
};

/* The arrays are the device's. */
struct method_batch {
    /* At least the box that the voxels need. Prepared projections are line integrals, in floats,
     * and come with no flats or darks. A summing method gets none here. */
    struct array frames[ROLE_COUNT];
    bool frames_are_new; /* else they are those of the last batch */
    struct box band;     /* the voxels of all batches that are made from these frames */
    struct array voxels; /* whole slices, dense, in the settings' type: float32 if it sums */
    /* One for each slice. Go by these, not by the voxels' box, whose frames in a sweep only count
     * the trials. The rows are consecutive or all the same, and the axis may differ in each. */
    struct slice_place places[TOMO_MOST_SLICES];
};

/* The functions are called in this order. `self` is what `create` made. */
struct method_kind {
    /* It can correct raw frames by itself, which saves a pass if nothing else is done to them. */
    bool takes_raw_frames;
    /* It needs only row k for slice k, and keeps nothing from one batch for the next. */
    bool has_a_row_for_each_slice;
    /* For the record, the algorithm that it always uses; NULL if it follows the settings. */
    const char *algorithm;

    /* Refuses what it cannot reconstruct; may be NULL. */
    status (*check)(const struct method_setup *setup);
    /* Needs no device. Destroy it even after failure. */
    status (*create)(const struct method_setup *setup, void **self);
    /* The box of the projections that those voxels are made from. More voxels need no less. */
    struct box (*needs)(const void *self, struct box voxels);
    /* The batch that is quickest on that device; at most TOMO_MOST_SLICES. */
    int (*best_slices)(const void *self, const struct device *device);
    /* What `plan` would take. */
    struct method_bytes (*bytes)(const void *self, const struct device *device,
                                 struct method_sizes sizes);
    /* Allocates all that it will need on the device. */
    status (*plan)(void *self, struct device *device, struct method_sizes sizes);
    /* Goes on with other views, as in a time series. There are no more of them than at first. */
    status (*change_views)(void *self, const struct method_setup *setup);
    /* Of a summing method, else NULL. Starts a band of whole slices. If it needs an empty box,
     * nothing is taken, and its slices must be zeros. */
    status (*begin)(void *self, struct box voxels);
    /* Likewise. Adds the next frames of the box that the band needs: line integrals, in floats and
     * dense, at most a group of them, in order, and numbered as the geometry's views. It may
     * overwrite them, and returns when it is done with them. */
    status (*take)(void *self, struct array projections, struct tomo_tally *tally);
    /* Of a summing method that solves, else NULL. Gets the frames before `take` does, as the
     * weight of each ray, in proportion to its counts, and 0 for one that was not measured. It may
     * overwrite them, and returns when it is done with them. */
    status (*weigh)(void *self, struct array weights, struct tomo_tally *tally);
    /* Returns when the voxels are made, and adds to the tally. */
    status (*make)(void *self, const struct method_batch *batch, struct tomo_tally *tally);
    void (*destroy)(void *self);
};

static inline bool method_sums(const struct method_kind *kind) {
    return kind->take != NULL;
}

struct method {
    const struct method_kind *kind;
    void *self;
};

/* Destroy it even after failure. */
static inline status method_create(const struct method_kind *kind, const struct method_setup *setup,
                                   struct method *method) {
    *method = (struct method){.kind = kind};
    return kind->create(setup, &method->self);
}

/* A zeroed method is ignored. */
static inline void method_destroy(struct method *method) {
    if (method->self)
        method->kind->destroy(method->self);
    *method = (struct method){0};
}

#endif
