#include "tomo/method/parallel_method.h"

#include "core/memory.h"

#include <stdlib.h>

struct parallel {
    struct fbp_settings settings;
    struct tomo_geometry geometry;
    struct device *device; /* NULL until it is planned */
    int batch_slices;
    void *plan;
};

static status create(const struct method_setup *setup, void **self) {
    struct parallel *parallel = *self = memory_zeroed(1, sizeof *parallel);
    if (!parallel)
        return fail_memory("the method");
    parallel->settings = setup->settings;
    return tomo_geometry_create(&setup->scan, &parallel->settings, &parallel->geometry);
}

static struct box needs(const void *self, struct box voxels) {
    const struct parallel *parallel = self;
    return (struct box){.frames = {0, parallel->geometry.view_count},
                        .rows = voxels.frames,
                        .columns = {0, parallel->geometry.columns}};
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fbp->best_slices;
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct parallel *parallel = self;
    return (struct method_bytes){.batch = device->backend->fbp->workspace_bytes(
                                     device, &parallel->geometry, sizes.batch_slices)};
}

static status plan_back_end(struct parallel *parallel) {
    return parallel->device->backend->fbp->plan(parallel->device, &parallel->geometry,
                                                parallel->batch_slices, &parallel->plan);
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct parallel *parallel = self;
    assert(!parallel->device && sizes.batch_slices <= TOMO_MOST_SLICES);
    parallel->device = device;
    parallel->batch_slices = sizes.batch_slices;
    return plan_back_end(parallel);
}

static void forget_views(struct parallel *parallel) {
    if (parallel->device)
        parallel->device->backend->fbp->destroy(parallel->plan);
    parallel->plan = NULL;
    tomo_geometry_destroy(&parallel->geometry);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct parallel *parallel = self;
    assert(parallel->device);
    forget_views(parallel);
    const status result =
        tomo_geometry_create(&setup->scan, &parallel->settings, &parallel->geometry);
    return result ? result : plan_back_end(parallel);
}

/* One row for each slice. The slices lie in consecutive rows, or all in the same. */
static struct array rows_of_slices(const struct method_batch *batch, int slices) {
    const int64_t first = batch->places[0].row;
    const int64_t last = batch->places[slices - 1].row;
    assert(last == first || last == first + slices - 1);
    struct array rows = array_rows(batch->frames[ROLE_PROJECTION], (struct range){first, last + 1});
    if (range_length(rows.box.rows) < slices)
        rows.row_pitch = 0;
    return rows;
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    const struct parallel *parallel = self;
    const int slices = (int)range_length(batch->voxels.box.frames);
    assert(slices > 0 && slices <= parallel->batch_slices);
    double centers[TOMO_MOST_SLICES];
    for (int slice = 0; slice < slices; slice++)
        centers[slice] = batch->places[slice].axis;
    const struct tomo_batch work = {.slices = slices,
                                    .frames = {[ROLE_PROJECTION] = rows_of_slices(batch, slices),
                                               [ROLE_FLAT] = batch->frames[ROLE_FLAT],
                                               [ROLE_DARK] = batch->frames[ROLE_DARK]},
                                    .centers = centers,
                                    .output = batch->voxels};
    return parallel->device->backend->fbp->execute(parallel->plan, &work, tally);
}

static void destroy(void *self) {
    forget_views(self);
    free(self);
}

const struct method_kind parallel_method = {.takes_raw_frames = true,
                                            .has_a_row_for_each_slice = true,
                                            .create = create,
                                            .needs = needs,
                                            .best_slices = best_slices,
                                            .bytes = bytes,
                                            .plan = plan,
                                            .change_views = change_views,
                                            .make = make,
                                            .destroy = destroy};
