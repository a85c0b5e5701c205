/* The frames' spectra are held until a block of them is full. Then they are gridded and added to
 * the band's slices, a block of planes at a time. With enough memory, one block holds all frames.
 */
#include "tomo/method/laminography_method.h"

#include "tomo/geometry/angles.h"
#include "tomo/method/laminography_blocks.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

/* Frames are padded to the size of the grid, which may be so many times their own. */
enum { MOST_DETECTORS = 8 };
/* Even one slice needs many planes, so fewer than these are quicker to back-project. */
enum { FEWEST_SLICES = 4 };

struct laminography {
    struct geometry geometry;
    struct voxel_grid grid;
    struct fbp_settings settings;
    struct lamino_shape shape;

    struct device *device; /* NULL until it is planned */
    struct lamino_blocks blocks;
    void *workspace;
    int64_t workspace_bytes;
    struct lamino_buffers buffers;

    struct range band;
    struct range held; /* the frames whose spectra wait */
};

/* The longest side of the grid, in pixels. */
static double grid_extent(const struct method_setup *setup) {
    const struct voxel_grid *grid = &setup->grid;
    return fmax((double)larger(grid->columns, grid->rows) * grid->width,
                (double)grid->slices * grid->thickness);
}

static status check(const struct method_setup *setup) {
    const struct geometry *geometry = &setup->geometry;
    if (setup->axis_is_tilted)
        return fail_input("--center TOP,BOTTOM does not apply to laminography; give one column, "
                          "and the axis's tilt as --roll");
    const double detector =
        fmax((double)geometry->columns, (double)geometry->rows * geometry->orbit.aspect);
    if (grid_extent(setup) > MOST_DETECTORS * detector)
        return fail_input("the volume is %.0f pixels across, and the detector only %.0f; give a "
                          "smaller --volume, or --algorithm direct",
                          grid_extent(setup), detector);
    struct coverage coverage;
    const status result = angles_coverage(geometry->orbit.angles, geometry->count, &coverage);
    if (result || coverage.full_turn)
        return result;
    return fail_input("laminography by Fourier transforms needs a full turn, but the angles have "
                      "%s; use --algorithm cgls, sirt or tv",
                      angles_name_gap(coverage_gap(&coverage)).text);
}

bool laminography_method_suits(const struct method_setup *setup) {
    const struct geometry *geometry = &setup->geometry;
    if (geometry->beam != BEAM_PARALLEL || geometry->free_views || geometry->orbit.heights ||
        geometry->orbit.laminography == 0)
        return false;
    if (setup->algorithm_was_given)
        return setup->settings.algorithm == ALGORITHM_FOURIER;
    return setup->grid.slices >= FEWEST_SLICES && check(setup) == STATUS_OK;
}

static status create(const struct method_setup *setup, void **self) {
    assert(setup->geometry.beam == BEAM_PARALLEL && geometry_is_straight(&setup->geometry));
    struct laminography *method = *self = memory_zeroed(1, sizeof *method);
    if (!method)
        return fail_memory("the method");
    *method = (struct laminography){.geometry = setup->geometry,
                                    .grid = setup->grid,
                                    .settings = setup->settings,
                                    .shape = lamino_shape_of(&setup->geometry, &setup->grid)};
    return STATUS_OK;
}

static struct box needs(const void *self, struct box voxels) {
    (void)voxels;
    const struct laminography *method = self;
    const struct geometry *geometry = &method->geometry;
    const int first = method->shape.first_row;
    const int last = first + method->shape.padded_rows - 1;
    const int rows = (int)geometry->rows;
    return (struct box){.frames = {0, geometry->count},
                        .rows = {within(first, rows), within(last, rows) + 1},
                        .columns = {0, geometry->columns}};
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fbp->best_slices;
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct lamino_shape *shape = &((const struct laminography *)self)->shape;
    const struct lamino_blocks blocks = lamino_blocks_for(shape, device, sizes);
    /* A transform may need as much again as it works on. */
    return (struct method_bytes){.band = lamino_workspace_bytes(shape, blocks) +
                                         lamino_transform_bytes(shape, blocks)};
}

static status send_tables(const struct laminography *method) {
    const struct lamino_shape *shape = &method->shape;
    struct carver measure = {0};
    lamino_carve_tables(shape, &measure);
    char *block = memory_zeroed(measure.used, 1);
    if (!block)
        return fail_memory("the geometry");
    const struct lamino_tables tables =
        lamino_carve_tables(shape, &(struct carver){.block = block});
    const status result = lamino_fill_tables(shape, &method->geometry, &method->grid,
                                             method->settings.filter, &tables);
    if (!result)
        device_copy_bytes(method->device, method->workspace, block, measure.used);
    free(block);
    return result;
}

static struct grid pairs_grid(const struct lamino_shape *shape, int64_t frames) {
    return (struct grid){.columns = shape->padded_columns,
                         .rows = shape->padded_rows,
                         .frames = (int)divide_up(frames, 2)};
}

static struct grid planes_grid(const struct lamino_shape *shape, struct range planes) {
    return (struct grid){.columns = shape->columns.cells,
                         .rows = shape->rows.cells,
                         .frames = (int)range_length(planes)};
}

static status plan_transforms(const struct laminography *method, int64_t group) {
    const struct lamino_shape *shape = &method->shape;
    const int64_t frames = smaller(group, lamino_frames_at_once(shape, method->blocks));
    const struct grid grids[] = {pairs_grid(shape, frames),
                                 planes_grid(shape, (struct range){0, method->blocks.planes})};
    status result = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(grids) && !result; i++)
        result =
            device_transform(method->device, grid_array(grids[i], SAMPLE_COMPLEX64, NULL), false);
    return result;
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct laminography *method = self;
    assert(!method->device);
    method->device = device;
    method->blocks = lamino_blocks_for(&method->shape, device, sizes);
    method->workspace_bytes = lamino_workspace_bytes(&method->shape, method->blocks);
    status result = device_allocate(device, method->workspace_bytes, &method->workspace);
    if (!result)
        result = plan_transforms(method, sizes.band.group);
    if (result)
        return result;
    method->buffers = lamino_carve_buffers(&method->shape, method->blocks,
                                           &(struct carver){.block = method->workspace});
    return send_tables(method);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct laminography *method = self;
    assert(method->device);
    method->geometry = setup->geometry;
    return send_tables(method);
}

/* Queues a table of each plane's phase, at `count` rows of a padded frame from `first` on. */
static void fill_phases(const struct laminography *method, double first, double step, int64_t count,
                        struct complex32 *phases) {
    const struct lamino_phases_pass pass = {
        .grid = {.columns = (int)count, .rows = method->shape.planes, .frames = 1},
        .first = first / method->shape.padded_rows,
        .step = step / method->shape.padded_rows,
        .phases = phases};
    method->device->backend->passes->lamino_phases(method->device, &pass, pass.grid);
}

static status begin(void *self, struct box voxels) {
    struct laminography *method = self;
    assert(method->device && range_length(voxels.frames) <= method->blocks.slices);
    method->band = voxels.frames;
    method->held = (struct range){0, 0};
    return STATUS_OK;
}

/* A slice's phases are those of the row on which its point of the axis falls. */
static void fill_band_phases(const struct laminography *method) {
    const struct orbit *orbit = &method->geometry.orbit;
    const double rise = cos(orbit->laminography) / orbit->aspect;
    const double step = method->grid.thickness * rise;
    const double middle = (double)method->band.start + (LAMINO_STACK - 1) / 2.0;
    const double row = orbit->central_row + voxel_grid_point(&method->grid, middle, 0, 0).z * rise;
    fill_phases(method, row - method->shape.first_row, LAMINO_STACK * step,
                divide_up(range_length(method->band), LAMINO_STACK), method->buffers.middles);
    fill_phases(method, step / 2, step, LAMINO_HALF_STACK, method->buffers.offsets);
}

static struct grid spectra_grid(const struct laminography *method) {
    return (struct grid){.columns = method->shape.padded_columns,
                         .rows = method->blocks.frames,
                         .frames = method->shape.planes};
}

/* Adds the frames' spectra to those that are held. */
static status hold_spectra(struct laminography *method, struct array frames, double *seconds) {
    struct device *device = method->device;
    const struct passes *passes = device->backend->passes;
    const struct lamino_shape *shape = &method->shape;
    const int count = (int)range_length(frames.box.frames);
    const struct lamino_pad_pass pad = {.from = {.columns = (int)method->geometry.columns,
                                                 .rows = (int)range_length(frames.box.rows),
                                                 .frames = count},
                                        .grid = pairs_grid(shape, count),
                                        .frames = frames.data,
                                        .axis = axis_at(method->geometry.orbit.center),
                                        .first_row = shape->first_row - (int)frames.box.rows.start,
                                        .blends = method->settings.blends,
                                        .pairs = method->buffers.transforms};
    const struct lamino_filter_pass filter = {
        .from = pad.grid,
        .pairs = pad.pairs,
        .frames = method->buffers.tables.frames + method->held.stop,
        .count = count,
        .response = method->buffers.tables.response,
        .grid = spectra_grid(method),
        .spectra = method->buffers.spectra + range_length(method->held) * shape->padded_columns};
    method->held.stop += count;

    status result = passes_begin(device);
    if (result)
        return result;
    passes->lamino_pad(device, &pad, pad.grid);
    result = device_transform(device, grid_array(pad.grid, SAMPLE_COMPLEX64, pad.pairs), false);
    if (result)
        return result;
    passes->lamino_filter(device, &filter,
                          (struct grid){.columns = shape->padded_columns,
                                        .rows = pad.grid.frames,
                                        .frames = shape->planes});
    return passes_finish(device, seconds);
}

static struct grid runs_of(struct grid grid) {
    grid.columns /= LAMINO_RUN;
    return grid;
}

static status grid_planes(const struct laminography *method, struct range planes, double *seconds) {
    struct device *device = method->device;
    const struct lamino_shape *shape = &method->shape;
    const struct orbit *orbit = &method->geometry.orbit;
    const struct grid spectra = spectra_grid(method);
    const struct lamino_gather_pass gather = {
        .from = spectra,
        .spectra = method->buffers.spectra + grid_place(spectra, 0, 0, (int)planes.start),
        .first_frame = (int)method->held.start,
        .frames = (int)range_length(method->held),
        .circle = {.count = (int)method->geometry.count,
                   .sectors = shape->sectors,
                   .views = method->buffers.tables.views,
                   .sector_starts = method->buffers.tables.sector_starts},
        .first_plane = (int)planes.start,
        .plane_step = (float)(sin(orbit->laminography) / orbit->aspect / shape->padded_rows),
        .scale_x = (float)(shape->columns.cells * method->grid.width),
        .scale_y = (float)(-shape->rows.cells * method->grid.width),
        .beta = shape->beta,
        .grid = runs_of(planes_grid(shape, planes)),
        .planes = method->buffers.transforms};
    struct grid tiles = gather.grid;
    tiles.rows /= LAMINO_RUN;

    const status result = passes_begin(device);
    if (result)
        return result;
    device->backend->passes->lamino_gather(device, &gather, tiles);
    return passes_finish(device, seconds);
}

static status add_planes(const struct laminography *method, struct range planes, double *seconds) {
    struct device *device = method->device;
    const struct lamino_shape *shape = &method->shape;
    const struct lamino_buffers *buffers = &method->buffers;
    const struct grid cells = planes_grid(shape, planes);
    const int64_t first_cell = grid_place(cells, cells.columns / 2 - shape->columns.middle,
                                          cells.rows / 2 - shape->rows.middle, 0);
    const int stacks = (int)divide_up(range_length(method->band), LAMINO_STACK);
    const struct lamino_sum_pass sum = {
        .from = runs_of(cells),
        .planes = (struct lamino_cells *)buffers->transforms + first_cell / LAMINO_RUN,
        .stacks = stacks,
        .middles = (struct lamino_sample *)buffers->middles + planes.start * stacks,
        .offsets = (struct lamino_stack_phases *)buffers->offsets + planes.start,
        .starts = planes.start == 0 && method->held.start == 0,
        .grid = runs_of(lamino_sums_grid(shape, range_length(method->band))),
        .sums = (struct lamino_voxels *)buffers->sums};

    status result = passes_begin(device);
    if (!result)
        result = device_transform(device, grid_array(cells, SAMPLE_COMPLEX64, buffers->transforms),
                                  true);
    if (result)
        return result;
    if (sum.starts)
        fill_band_phases(method);
    device->backend->passes->lamino_sum(
        device, &sum,
        (struct grid){.columns = sum.grid.columns, .rows = stacks, .frames = sum.grid.rows});
    return passes_finish(device, seconds);
}

static status add_held(struct laminography *method, struct tomo_tally *tally) {
    status result = STATUS_OK;
    for (int first = 0; first < method->shape.planes && !result; first += method->blocks.planes) {
        const struct range planes = {first,
                                     smaller(first + method->blocks.planes, method->shape.planes)};
        result = grid_planes(method, planes, &tally->seconds[STEP_BACK_PROJECT]);
        if (!result)
            result = add_planes(method, planes, &tally->seconds[STEP_INVERSE]);
    }
    method->held.start = method->held.stop;
    return result;
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    struct laminography *method = self;
    assert(array_is_dense(projections) && projections.box.frames.start == method->held.stop);
    const int at_once = lamino_frames_at_once(&method->shape, method->blocks);
    status result = STATUS_OK;
    while (method->held.stop < projections.box.frames.stop && !result) {
        const int64_t full =
            smaller(method->held.start + method->blocks.frames, method->geometry.count);
        const struct range room = {method->held.stop, smaller(method->held.stop + at_once, full)};
        result = hold_spectra(
            method, array_frames(projections, range_overlap(room, projections.box.frames)),
            &tally->seconds[STEP_FILTER]);
        if (!result && method->held.stop == full)
            result = add_held(method, tally);
    }
    return result;
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    const struct laminography *method = self;
    const struct range slices = batch->voxels.box.frames;
    assert(method->held.start == method->geometry.count);
    assert(slices.start >= method->band.start && slices.stop <= method->band.stop);
    const struct grid sums = lamino_sums_grid(&method->shape, range_length(method->band));
    const struct lamino_store_pass store = {
        .from = sums,
        .grid = {.columns = method->shape.columns.voxels,
                 .rows = sums.rows,
                 .frames = (int)range_length(slices)},
        .sums =
            method->buffers.sums + grid_place(sums, 0, 0, (int)(slices.start - method->band.start)),
        .column_factors = method->buffers.tables.column_factors,
        .row_factors = method->buffers.tables.row_factors,
        .type = batch->voxels.type,
        .output = batch->voxels.data};

    const status result = passes_begin(method->device);
    if (result)
        return result;
    method->device->backend->passes->lamino_store(method->device, &store, store.grid);
    return passes_finish(method->device, &tally->seconds[STEP_INVERSE]);
}

static void destroy(void *self) {
    struct laminography *method = self;
    device_release(method->device, method->workspace, method->workspace_bytes);
    free(method);
}

const struct method_kind laminography_method = {.algorithm = "fourier",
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
