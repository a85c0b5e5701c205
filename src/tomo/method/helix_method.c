/* Whenever the projections for the next run of views have come, these are filtered, and added to
 * the slices whose windows they are in. */
#include "tomo/method/helix_method.h"

#include "core/memory.h"
#include "tomo/method/helix_filter.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

struct slice_window {
    struct helix_window window;
    double gain; /* brings the sum of its weights to π, and its values to 1/cm */
};

struct helical {
    struct helix helix;
    struct voxel_grid grid;
    struct helix_filter filter;

    struct device *device; /* NULL until it is planned */
    struct method_sizes sizes;
    void *workspace;
    int64_t workspace_bytes;
    float *sums;                           /* on the device */
    struct helix_view *views, *host_views; /* of a run, for each stack of slices */

    /* Of the band. */
    struct box voxels;
    struct slice_window *windows;
    struct range views_left;
};

/* Free it even after failure. */
static status describe(const struct method_setup *setup, struct helix *helix) {
    const status result = helix_fit(&setup->geometry, helix);
    helix->added_field = setup->added_field;
    return result ? result
                  : helix_aim(helix, &setup->grid, setup->settings.blends, setup->added_rows);
}

static status check(const struct method_setup *setup) {
    if (setup->axis_is_tilted)
        return fail_input("--center TOP,BOTTOM does not apply to a helix; give --roll");
    if (setup->algorithm_was_given && setup->settings.algorithm != ALGORITHM_DIRECT)
        return fail_input("--algorithm fourier applies to circular scans; a helix is "
                          "back-projected directly");
    struct helix helix;
    const status result = describe(setup, &helix);
    helix_free(&helix);
    return result;
}

static status create(const struct method_setup *setup, void **self) {
    struct helical *helical = *self = memory_zeroed(1, sizeof *helical);
    if (!helical)
        return fail_memory("the method");
    helical->grid = setup->grid;
    const status result = describe(setup, &helical->helix);
    if (!result)
        helical->filter = helix_filter_of(&helical->helix, &setup->grid, &setup->settings);
    return result;
}

static double slice_height(const struct helical *helical, int64_t slice) {
    return voxel_grid_point(&helical->grid, (double)slice, 0, 0).z;
}

/* A window moves one way with its slice, so those of the ends span all. */
static struct range views_of(const struct helical *helical, struct range slices) {
    const struct helix *helix = &helical->helix;
    struct range ends[2] = {{0, 0}, {0, 0}};
    for (int64_t k = slices.start; k < slices.stop && range_length(ends[0]) == 0; k++)
        ends[0] = helix_views_in(helix, helix_window_at(helix, slice_height(helical, k)));
    for (int64_t k = slices.stop - 1; k >= slices.start && range_length(ends[1]) == 0; k--)
        ends[1] = helix_views_in(helix, helix_window_at(helix, slice_height(helical, k)));
    return range_hull(ends[0], ends[1]);
}

static struct box needs(const void *self, struct box voxels) {
    const struct helical *helical = self;
    const struct helix *helix = &helical->helix;
    const struct range views = views_of(helical, voxels.frames);
    if (range_length(views) == 0)
        return box_of_size(0, 0, 0);
    const struct interval heights = {.low = slice_height(helical, voxels.frames.start),
                                     .high = slice_height(helical, voxels.frames.stop - 1)};
    return (struct box){.frames = helix_frames_for(helix, views),
                        .rows = helix_rows_for(helix, views, heights, helical->filter.reach),
                        .columns = {0, helix->geometry.columns}};
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fbp->best_slices;
}

static int64_t most_views(const struct helical *helical) {
    return divide_up(helical->sizes.band_slices, HELIX_DEPTH) * helical->filter.run_length;
}

/* Gives the bytes that it takes of the block, which may be NULL. */
static int64_t carve_buffers(struct helical *helical, void *block) {
    const int64_t voxels = helical->sizes.band_slices * helical->grid.rows * helical->grid.columns;
    struct carver carver = {.block = block};
    helix_filter_carve(&helical->filter, helical->sizes.band, &carver);
    helical->views = carve(&carver, most_views(helical), sizeof *helical->views);
    helical->sums = carve(&carver, voxels, sizeof *helical->sums);
    return carved_bytes(&carver);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    (void)device;
    struct helical trial = *(const struct helical *)self;
    trial.sizes = sizes;
    const int64_t workspace = carve_buffers(&trial, NULL);
    return (struct method_bytes){
        .band = workspace + helix_filter_transform_bytes(&trial.filter, sizes.band.rows)};
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct helical *helical = self;
    helical->device = device;
    helical->sizes = sizes;
    helical->workspace_bytes = carve_buffers(helical, NULL);
    helical->windows = memory_zeroed(sizes.band_slices, sizeof *helical->windows);
    helical->host_views = memory_zeroed(most_views(helical), sizeof *helical->host_views);
    if (!helical->windows || !helical->host_views)
        return fail_memory("the weights");
    const status result = device_allocate(device, helical->workspace_bytes, &helical->workspace);
    if (result)
        return result;
    carve_buffers(helical, helical->workspace);
    return helix_filter_send_tables(&helical->filter, device, &helical->grid);
}

static void release_plan(struct helical *helical) {
    device_release(helical->device, helical->workspace, helical->workspace_bytes);
    helical->workspace = NULL;
    free(helical->windows);
    free(helical->host_views);
}

/* Other angles may need a longer ring. */
static status change_views(void *self, const struct method_setup *setup) {
    struct helical *helical = self;
    helix_free(&helical->helix);
    const status result = describe(setup, &helical->helix);
    if (result)
        return result;
    release_plan(helical);
    return plan(helical, helical->device, helical->sizes);
}

static struct slice_window window_of(const struct helical *helical, int64_t slice) {
    const struct helix *helix = &helical->helix;
    const struct helix_window window = helix_window_at(helix, slice_height(helical, slice));
    const struct range views = helix_views_in(helix, window);
    double total = 0;
    for (int64_t view = views.start; view < views.stop; view++)
        total += helix_weight(helix, window, view);
    const double scale =
        PI / geometry_length_factor(&helix->geometry) / helical->filter.ramp.padded;
    return (struct slice_window){.window = window, .gain = total > 0 ? scale / total : 0};
}

static struct grid sums_grid(const struct helical *helical, int64_t slices) {
    return (struct grid){.columns = (int)helical->grid.columns,
                         .rows = (int)helical->grid.rows,
                         .frames = (int)slices};
}

static status begin(void *self, struct box voxels) {
    struct helical *helical = self;
    const int64_t slices = range_length(voxels.frames);
    const struct range rows = needs(helical, voxels).rows;
    assert(slices <= helical->sizes.band_slices && range_length(rows) <= helical->sizes.band.rows);
    helical->voxels = voxels;
    helical->views_left = views_of(helical, voxels.frames);
    helix_filter_use_rows(&helical->filter, rows);
#pragma omp parallel for num_threads(helical->device->threads)
    for (int64_t k = 0; k < slices; k++)
        helical->windows[k] = window_of(helical, voxels.frames.start + k);

    const struct passes *passes = helical->device->backend->passes;
    const struct row_clear_pass clear = {
        .rows =
            float_rows_of(grid_array(sums_grid(helical, slices), SAMPLE_FLOAT32, helical->sums))};
    const status result = passes_begin(helical->device);
    if (result)
        return result;
    passes->row_clear(helical->device, &clear, clear.rows.grid);
    return passes_finish(helical->device, NULL);
}

/* `first` counts within the band. */
static struct helix_view view_for_stack(const struct helical *helical, int64_t index,
                                        int64_t first) {
    const struct helix *helix = &helical->helix;
    const struct orbit *orbit = &helix->geometry.orbit;
    const double above = slice_height(helical, helical->voxels.frames.start + first) -
                         helix_height(helix, helix->turned[index]);
    struct helix_view view = {.cosine = (float)cos(orbit->angles[index]),
                              .sine = (float)sin(orbit->angles[index]),
                              .height = (float)(above / orbit->aspect)};
    for (int i = 0; i < HELIX_DEPTH && first + i < range_length(helical->voxels.frames); i++) {
        const struct slice_window *slice = &helical->windows[first + i];
        view.weights[i] = (float)(slice->gain * helix_weight(helix, slice->window, index));
        view.is_needed |= view.weights[i] != 0;
    }
    return view;
}

/* Queues the back-projection into the stacks that need it. */
static void project_run(const struct helical *helical, struct range run) {
    const int count = (int)range_length(run);
    const int64_t slices = range_length(helical->voxels.frames);
    struct range stacks = {0, 0};
    for (int64_t stack = 0; stack * HELIX_DEPTH < slices; stack++) {
        for (int i = 0; i < count; i++) {
            struct helix_view *view = &helical->host_views[stack * count + i];
            *view = view_for_stack(helical, run.start + i, stack * HELIX_DEPTH);
            if (view->is_needed)
                stacks = range_hull(stacks, (struct range){stack, stack + 1});
        }
    }
    device_copy_bytes(helical->device, helical->views, helical->host_views + stacks.start * count,
                      range_length(stacks) * count * (int64_t)sizeof(struct helix_view));

    const struct helix *helix = &helical->helix;
    const double aspect = helix->geometry.orbit.aspect;
    const int first = (int)stacks.start * HELIX_DEPTH;
    const struct grid grid = sums_grid(helical, slices - first);
    const struct helix_project_pass project = {
        .detector = helical->filter.detector,
        .filtered = helix_filter_result(&helical->filter, run),
        .views = helical->views,
        .grid = grid,
        .width = (float)helical->grid.width,
        .radius = (float)helix->radius,
        .thickness = (float)(helical->grid.thickness / aspect),
        .rise = (float)(helix->sense * helix->rise / aspect),
        .sums = helical->sums + grid_place(grid, 0, 0, first)};
    helical->device->backend->passes->helix_project(helical->device, &project,
                                                    sums_grid(helical, range_length(stacks)));
}

static status add_run(const struct helical *helical, struct range run, struct tomo_tally *tally) {
    struct device *device = helical->device;
    status result = helix_filter_run(&helical->filter, device, run);
    if (!result)
        result = passes_finish(device, &tally->seconds[STEP_FILTER]);
    if (!result)
        result = passes_begin(device);
    if (result)
        return result;
    project_run(helical, run);
    result = passes_finish(device, &tally->seconds[STEP_BACK_PROJECT]);
    return result ? result : passes_begin(device);
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    struct helical *helical = self;
    struct range *left = &helical->views_left;
    int64_t frame = projections.box.frames.start;
    status result = passes_begin(helical->device);
    while (!result && range_length(*left) > 0) {
        const struct range run = {left->start,
                                  smaller(left->start + helical->filter.run_length, left->stop)};
        const int64_t stop = helix_frames_for(&helical->helix, run).stop;
        for (; frame < smaller(stop, projections.box.frames.stop); frame++)
            helix_filter_put(&helical->filter, helical->device, projections, frame);
        if (frame < stop)
            break;
        result = add_run(helical, run, tally);
        left->start = run.stop;
    }
    return result ? result : passes_finish(helical->device, &tally->seconds[STEP_FILTER]);
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    const struct helical *helical = self;
    const struct passes *passes = helical->device->backend->passes;
    const struct range slices = batch->voxels.box.frames;
    assert(range_length(helical->views_left) == 0);
    const struct grid grid = sums_grid(helical, range_length(slices));
    const int first = (int)(slices.start - helical->voxels.frames.start);
    const struct pack_pass pack = {.from = grid,
                                   .grid = grid,
                                   .slices = helical->sums + grid_place(grid, 0, 0, first),
                                   .type = batch->voxels.type,
                                   .output = batch->voxels.data};
    const status result = passes_begin(helical->device);
    if (result)
        return result;
    passes->pack(helical->device, &pack, grid);
    return passes_finish(helical->device, &tally->seconds[STEP_BACK_PROJECT]);
}

static void destroy(void *self) {
    struct helical *helical = self;
    release_plan(helical);
    helix_free(&helical->helix);
    free(helical);
}

const struct method_kind helix_method = {.algorithm = "direct",
                                         .check = check,
                                         .create = create,
                                         .needs = needs,
                                         .best_slices = best_slices,
                                         .bytes = bytes,
                                         .plan = plan,
                                         .change_views = change_views,
                                         .begin = begin,
                                         .take = take,
                                         .make = make,
                                         .destroy = destroy};
