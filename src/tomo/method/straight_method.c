#include "tomo/method/straight_method.h"

#include "core/memory.h"
#include "tomo/passes_run.h"
#include "tomo/resample/continuation.h"
#include "tomo/resample/fitted_orbit.h"
#include "tomo/resample/resampler.h"
#include "tomo/resample/straight_detector.h"

#include <stdlib.h>

struct straight {
    struct method inner;
    struct straight_detector detector;
    struct fitted_orbit fit; /* of free views; the detector then has only its size */
    struct continuation continuation;
    int slice_size; /* these two are from before columns were added for that */
    double field_radius;
    int64_t real_columns;
    struct resampler resampler; /* of the views of all times */
    int64_t first_view;         /* of this time, among those */
    bool blends;
    struct axis axis;

    struct device *device; /* NULL until it is planned */
    bool is_by_batch;
    void *workspace;
    int64_t workspace_bytes;
    struct array frames; /* what was resampled last, in the workspace */
    struct box band;     /* what the band of a summing method needs of the straight detector */
};

struct method_setup straight_method_fitted_setup(const struct fitted_orbit *fit,
                                                 const struct method_setup *real) {
    const struct geometry *ideal = &fit->geometry;
    const struct range views = {real->first_view, real->first_view + real->geometry.count};
    struct method_setup setup = *real;
    setup.series = *ideal;
    setup.geometry = geometry_part(ideal, views);
    setup.scan.rows = setup.cone.rows = ideal->rows;
    setup.scan.columns = setup.cone.columns = ideal->columns;
    setup.axis = ideal->orbit.center;
    setup.settings.blends = fit->blends;
    setup.settings.size =
        fit->blends ? tomo_wide_size(setup.axis, ideal->columns) : (int)ideal->columns;
    return setup;
}

static struct method_setup straight_setup(const struct straight *straight,
                                          const struct method_setup *real) {
    if (real->series.free_views)
        return straight_method_fitted_setup(&straight->fit, real);
    const struct straight_detector *detector = &straight->detector;
    struct method_setup setup = *real;
    setup.geometry = straight_detector_geometry(detector, &real->geometry);
    setup.series = straight_detector_geometry(detector, &real->series);
    setup.scan.rows = setup.cone.rows = detector->rows;
    setup.scan.columns = setup.cone.columns = detector->columns;
    setup.cone.middle_row += (double)detector->top;
    setup.cone.rows_above += detector->top;
    setup.added_rows = detector->rows - real->geometry.rows;
    setup.axis += (double)detector->left;
    return setup;
}

/* The slices keep their size, however far the rows are continued. */
static struct method_setup inner_setup(const struct straight *straight,
                                       const struct method_setup *real) {
    struct method_setup setup = straight_setup(straight, real);
    setup.settings.size = straight->slice_size;
    setup.solver.guessed = continuation_guessed(&straight->continuation);
    setup.added_field =
        geometry_field_radius(&setup.geometry, setup.settings.blends) - straight->field_radius;
    return setup;
}

static struct box inner_needs(const struct straight *straight, struct box voxels) {
    struct box box = straight->inner.kind->needs(straight->inner.self, voxels);
    box.columns = (struct range){0, straight->detector.columns};
    return box;
}

static struct box needs(const void *self, struct box voxels) {
    const struct straight *straight = self;
    struct box box = inner_needs(straight, voxels);
    box.rows = resampler_rows(&straight->resampler, box.rows);
    box.columns = (struct range){0, straight->real_columns};
    return box;
}

static int best_slices(const void *self, const struct device *device) {
    const struct straight *straight = self;
    return straight->inner.kind->best_slices(straight->inner.self, device);
}

static struct method_sizes inner_sizes(const struct straight *straight, struct method_sizes sizes) {
    sizes.band.rows = resampler_most_rows(&straight->resampler, sizes.band.rows);
    return sizes;
}

static int64_t bytes_of_rows(const struct straight *straight, int64_t frames, int64_t rows) {
    return frames * rows * straight->detector.columns * (int64_t)sizeof(float);
}

/* Frames wait for the method in the least part that it can take: a group if it sums, a batch's rows
 * if each slice has its own, and else the band. */
static struct method_bytes workspace_bytes(const struct straight *straight,
                                           struct method_sizes sizes) {
    const struct band_sizes band = inner_sizes(straight, sizes).band;
    if (method_sums(straight->inner.kind))
        return (struct method_bytes){.band = bytes_of_rows(straight, band.group, band.rows)};
    if (straight->is_by_batch)
        return (struct method_bytes){.batch =
                                         bytes_of_rows(straight, band.frames, sizes.batch_slices)};
    return (struct method_bytes){.band = bytes_of_rows(straight, band.frames, band.rows)};
}

static int64_t lines_in(const struct straight *straight, int64_t bytes) {
    return bytes / bytes_of_rows(straight, 1, 1);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct straight *straight = self;
    const struct method_bytes own = workspace_bytes(straight, sizes);
    const struct method_bytes inner =
        straight->inner.kind->bytes(straight->inner.self, device, inner_sizes(straight, sizes));
    const int64_t tables =
        resampler_bytes(&straight->resampler) +
        continuation_bytes(&straight->continuation, lines_in(straight, own.band + own.batch));
    return (struct method_bytes){.band = inner.band + own.band + tables,
                                 .batch = inner.batch + own.batch};
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct straight *straight = self;
    assert(!straight->device);
    const struct method_bytes own = workspace_bytes(straight, sizes);
    straight->device = device;
    straight->workspace_bytes = own.band + own.batch;
    status result = device_allocate(device, straight->workspace_bytes, &straight->workspace);
    if (!result)
        result = resampler_plan(&straight->resampler, device);
    if (!result)
        result = continuation_plan(&straight->continuation, device,
                                   lines_in(straight, straight->workspace_bytes));
    if (result)
        return result;
    return straight->inner.kind->plan(straight->inner.self, device, inner_sizes(straight, sizes));
}

static status change_views(void *self, const struct method_setup *real) {
    struct straight *straight = self;
    const struct method_setup setup = inner_setup(straight, real);
    straight->first_view = real->first_view;
    return straight->inner.kind->change_views(straight->inner.self, &setup);
}

/* The same elements, with their frames numbered among those of all times. */
static struct array in_series(const struct straight *straight, struct array frames) {
    frames.box.frames.start += straight->first_view;
    frames.box.frames.stop += straight->first_view;
    return frames;
}

/* Fills `frames` with that box of the straight detector. */
static status straighten(struct straight *straight, struct array real, struct box box,
                         struct tomo_tally *tally) {
    struct device *device = straight->device;
    const struct passes *passes = device->backend->passes;
    straight->frames = array_dense(straight->workspace, SAMPLE_FLOAT32, box);
    assert(array_bytes(straight->frames) <= straight->workspace_bytes);
    const status result = passes_begin(device);
    if (result)
        return result;
    resampler_queue(&straight->resampler, in_series(straight, real),
                    in_series(straight, straight->frames));
    continuation_queue(&straight->continuation, straight->frames);
    const struct narrow_overlap_pass narrow = {.edges = straight->detector.edges,
                                               .axis = straight->axis,
                                               .grid = grid_of_box(box),
                                               .first_row = (int)box.rows.start,
                                               .values = straight->workspace};
    if (straight->blends)
        passes->narrow_overlap(device, &narrow, narrow.grid);
    return passes_finish(device, &tally->seconds[STEP_CORRECT]);
}

static status begin(void *self, struct box voxels) {
    struct straight *straight = self;
    straight->band = inner_needs(straight, voxels);
    return straight->inner.kind->begin(straight->inner.self, voxels);
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    struct straight *straight = self;
    struct box box = straight->band;
    box.frames = projections.box.frames;
    const status result = straighten(straight, projections, box, tally);
    if (result)
        return result;
    return straight->inner.kind->take(straight->inner.self, straight->frames, tally);
}

static status weigh(void *self, struct array real, struct tomo_tally *tally) {
    const struct straight *straight = self;
    struct box box = straight->band;
    box.frames = real.box.frames;
    const struct array weights = array_dense(straight->workspace, SAMPLE_FLOAT32, box);
    status result = passes_begin(straight->device);
    if (result)
        return result;
    resampler_queue_weights(&straight->resampler, in_series(straight, real),
                            in_series(straight, weights));
    result = passes_finish(straight->device, &tally->seconds[STEP_CORRECT]);
    return result ? result : straight->inner.kind->weigh(straight->inner.self, weights, tally);
}

static status make(void *self, const struct method_batch *real, struct tomo_tally *tally) {
    struct straight *straight = self;
    struct method_batch batch = *real;
    for (int64_t slice = 0; slice < range_length(batch.voxels.box.frames); slice++)
        batch.places[slice].axis += (double)straight->detector.left;
    if (straight->is_by_batch) {
        batch.band = batch.voxels.box;
        batch.frames_are_new = true;
    }
    if (!method_sums(straight->inner.kind) && batch.frames_are_new) {
        const status result = straighten(straight, real->frames[ROLE_PROJECTION],
                                         inner_needs(straight, batch.band), tally);
        if (result)
            return result;
    }
    if (!method_sums(straight->inner.kind))
        batch.frames[ROLE_PROJECTION] = straight->frames;
    return straight->inner.kind->make(straight->inner.self, &batch, tally);
}

static void destroy(void *self) {
    struct straight *straight = self;
    method_destroy(&straight->inner);
    fitted_orbit_free(&straight->fit);
    continuation_destroy(&straight->continuation);
    resampler_destroy(&straight->resampler);
    device_release(straight->device, straight->workspace, straight->workspace_bytes);
    free(straight);
}

static const struct method_kind holding_kind = {.needs = needs,
                                                .best_slices = best_slices,
                                                .bytes = bytes,
                                                .plan = plan,
                                                .change_views = change_views,
                                                .make = make,
                                                .destroy = destroy};

static const struct method_kind summing_kind = {.needs = needs,
                                                .best_slices = best_slices,
                                                .bytes = bytes,
                                                .plan = plan,
                                                .change_views = change_views,
                                                .begin = begin,
                                                .take = take,
                                                .weigh = weigh,
                                                .make = make,
                                                .destroy = destroy};

/* Each time of a series must fit an orbit by itself. */
static status check_free_views(const struct method_kind *kind, struct method_setup real) {
    struct fitted_orbit fit;
    real.first_view = 0;
    status result = fitted_orbit_create(&real.geometry, real.settings.blends, &fit);
    if (!result) {
        const struct method_setup setup = straight_method_fitted_setup(&fit, &real);
        result = kind->check ? kind->check(&setup) : STATUS_OK;
    }
    fitted_orbit_free(&fit);
    return result;
}

status straight_method_check(const struct method_kind *kind, const struct method_setup *real) {
    if (real->geometry.free_views)
        return check_free_views(kind, *real);
    const struct orbit *orbit = &real->geometry.orbit;
    if (real->axis_is_tilted && orbit->roll != 0)
        return fail_input(
            "--center TOP,BOTTOM and --roll both describe a tilted axis; with --roll, "
            "give one centre, that of the central row");
    if (real->axis_is_tilted && orbit->shifts && real->settings.blends)
        return fail_input("--center TOP,BOTTOM cannot join the halves of a turn whose projections "
                          "are shifted; describe the tilted axis with --roll");
    return kind->check ? kind->check(real) : STATUS_OK;
}

static status choose_detector(struct straight *straight, const struct method_kind *kind,
                              const struct method_setup *real) {
    if (!real->series.free_views) {
        straight->detector = straight_detector_for(&real->series, kind->has_a_row_for_each_slice);
        /* A solver fits both halves of a turn as they are. */
        straight->blends = real->settings.blends && !kind->weigh;
        return STATUS_OK;
    }
    const status result = fitted_orbit_create(&real->series, real->settings.blends, &straight->fit);
    straight->detector = (struct straight_detector){.rows = straight->fit.geometry.rows,
                                                    .columns = straight->fit.geometry.columns,
                                                    .edges = straight->fit.edges};
    return result;
}

static status widen_detector(struct straight *straight, const struct method_setup *real) {
    const struct method_setup narrow = straight_setup(straight, real);
    straight->slice_size = narrow.settings.size;
    straight->field_radius = geometry_field_radius(&narrow.geometry, narrow.settings.blends);
    if (real->sample_radius == 0)
        return STATUS_OK;
    struct straight_detector *detector = &straight->detector;
    const int64_t *added = straight->continuation.added;
    const status result = continuation_aim(&narrow.series, detector->edges, real->sample_radius,
                                           narrow.settings.blends, &straight->continuation);
    if (result)
        return result;
    detector->columns += added[0] + added[1];
    if (real->series.free_views)
        fitted_orbit_widen(&real->series, added, &straight->fit);
    else
        detector->left += added[0];
    return STATUS_OK;
}

status straight_method_create(const struct method_kind *kind, const struct method_setup *real,
                              struct method *method) {
    if (!straight_method_is_needed(real))
        return method_create(kind, real, method);
    struct straight *straight = memory_zeroed(1, sizeof *straight);
    *method = (struct method){.kind = method_sums(kind) ? &summing_kind : &holding_kind,
                              .self = straight};
    if (!straight)
        return fail_memory("the method");
    *straight = (struct straight){.real_columns = real->series.columns,
                                  .first_view = real->first_view,
                                  .is_by_batch = kind->has_a_row_for_each_slice};
    status result = choose_detector(straight, kind, real);
    if (!result)
        result = widen_detector(straight, real);
    if (result)
        return result;
    const struct method_setup setup = inner_setup(straight, real);
    straight->axis = axis_at(setup.axis);
    result = resampler_aim(&straight->resampler, &real->series, &setup.series);
    return result ? result : method_create(kind, &setup, &straight->inner);
}
