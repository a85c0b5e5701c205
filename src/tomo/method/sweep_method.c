#include "tomo/method/sweep_method.h"

#include <stdlib.h>

struct sweep {
    struct method inner;
    int64_t row, count;
    double axes[];
};

static struct box needs(const void *self, struct box voxels) {
    const struct sweep *sweep = self;
    voxels.frames = (struct range){sweep->row, sweep->row + 1};
    return sweep->inner.kind->needs(sweep->inner.self, voxels);
}

static int best_slices(const void *self, const struct device *device) {
    const struct sweep *sweep = self;
    return sweep->inner.kind->best_slices(sweep->inner.self, device);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct sweep *sweep = self;
    return sweep->inner.kind->bytes(sweep->inner.self, device, sizes);
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    const struct sweep *sweep = self;
    return sweep->inner.kind->plan(sweep->inner.self, device, sizes);
}

static status change_views(void *self, const struct method_setup *setup) {
    const struct sweep *sweep = self;
    return sweep->inner.kind->change_views(sweep->inner.self, setup);
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    const struct sweep *sweep = self;
    const int64_t first = batch->voxels.box.frames.start - sweep->row;
    const int64_t count = range_length(batch->voxels.box.frames);
    assert(first >= 0 && first + count <= sweep->count);
    struct method_batch trials = *batch;
    for (int64_t i = 0; i < count; i++)
        trials.places[i] = (struct slice_place){.row = sweep->row, .axis = sweep->axes[first + i]};
    return sweep->inner.kind->make(sweep->inner.self, &trials, tally);
}

static void destroy(void *self) {
    struct sweep *sweep = self;
    method_destroy(&sweep->inner);
    free(sweep);
}

static const struct method_kind sweep_method = {.needs = needs,
                                                .best_slices = best_slices,
                                                .bytes = bytes,
                                                .plan = plan,
                                                .change_views = change_views,
                                                .make = make,
                                                .destroy = destroy};

status sweep_method_wrap(struct method *method, int64_t row, const double *axes, int64_t count) {
    assert(method->self && count > 0);
    const size_t axes_bytes = (size_t)count * sizeof *axes;
    struct sweep *sweep = malloc(sizeof *sweep + axes_bytes);
    if (!sweep)
        return fail_memory("the sweep");
    sweep->inner = *method;
    sweep->row = row;
    sweep->count = count;
    memcpy(sweep->axes, axes, axes_bytes);
    *method = (struct method){.kind = &sweep_method, .self = sweep};
    return STATUS_OK;
}
