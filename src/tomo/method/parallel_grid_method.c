#include "tomo/method/parallel_grid_method.h"

#include "tomo/analytic/direct.h"
#include "tomo/method/parallel_method.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

/* A square that is finer than the default slice may have this many times a slice's voxels. */
enum { MOST_WASTE = 16 };

/* On the device. */
struct buffers {
    int32_t *first_rows; /* these two as in level_rows_pass, for the band's slices */
    float *weights;
    float *sinograms; /* [view][slice of the band][column] */
    float *squares;   /* of a batch */
};

struct parallel_grid {
    struct method inner;
    struct geometry geometry;
    struct voxel_grid grid;
    struct direct_field field;
    int side;       /* of a square */
    double stretch; /* of the interpolating kernel: the rows in a slice's thickness, at least 1 */

    struct device *device; /* NULL until it is planned */
    void *workspace;
    int64_t workspace_bytes;
    struct buffers buffers;
    struct box band; /* the sinograms in hand, whose rows are slices */
};

static int with_parity_of(int64_t model, int least) {
    return least + (int)((least + model) % 2);
}

/* The least square whose circle holds the grid's voxels in the field. */
static struct slice_shape shape_of_square(const struct method_setup *setup) {
    const struct voxel_grid *grid = &setup->grid;
    const double diagonal = hypot((double)(grid->rows - 1), (double)(grid->columns - 1));
    const double diameter = fmax(1, fmin(diagonal, setup->settings.size / grid->width));
    /* With one side odd and one even, the circle is half a voxel off the axis. */
    const int least = (int)ceil(diameter - 1e-6) + (int)((grid->rows + grid->columns) % 2);
    return (struct slice_shape){.rows = with_parity_of(grid->rows, least),
                                .columns = with_parity_of(grid->columns, least),
                                .width = grid->width};
}

bool parallel_grid_method_suits(const struct method_setup *setup) {
    if (setup->geometry.beam != BEAM_PARALLEL || !geometry_is_upright(&setup->geometry) ||
        setup->settings.algorithm != ALGORITHM_FOURIER || setup->axis_is_tilted)
        return false;
    const int64_t side = slice_shape_side(shape_of_square(setup));
    return side <= setup->settings.size + 2 ||
           side * side <= MOST_WASTE * setup->grid.rows * setup->grid.columns;
}

static struct method_setup inner_setup(const struct method_setup *setup) {
    struct method_setup inner = *setup;
    inner.settings.voxels = shape_of_square(setup);
    inner.settings.output_type = SAMPLE_FLOAT32;
    return inner;
}

static status create(const struct method_setup *setup, void **self) {
    struct parallel_grid *method = *self = memory_zeroed(1, sizeof *method);
    if (!method)
        return fail_memory("the method");
    const struct method_setup inner = inner_setup(setup);
    *method = (struct parallel_grid){
        .geometry = setup->geometry,
        .grid = setup->grid,
        .field = direct_field_of(&setup->geometry, &setup->grid, setup->settings.size),
        .side = slice_shape_side(inner.settings.voxels),
        .stretch = fmax(1, setup->grid.thickness / setup->geometry.orbit.aspect)};
    return method_create(&parallel_method, &inner, &method->inner);
}

/* Keys's cubic kernel, which is 0 from a distance of 2 on. */
static double cubic_kernel(double distance) {
    const double d = fabs(distance);
    if (d < 1)
        return 1 + d * d * (1.5 * d - 2.5);
    return d < 2 ? -0.5 * (d - 1) * (d - 2) * (d - 2) : 0;
}

static int tap_count(const struct parallel_grid *method) {
    return (int)ceil(4 * method->stretch - 1e-6);
}

/* Far beyond the detector, where slices are empty, it stays at the edge. */
static double row_of_slice(const struct parallel_grid *method, int64_t slice) {
    const double row = geometry_row_of_slice(&method->geometry, &method->grid, slice);
    return fmax(-1, fmin(row, (double)method->geometry.rows));
}

static int64_t first_tap(const struct parallel_grid *method, int64_t slice) {
    return (int64_t)floor(row_of_slice(method, slice) - 2 * method->stretch) + 1;
}

static struct box needs(const void *self, struct box voxels) {
    const struct parallel_grid *method = self;
    const int64_t last = method->geometry.rows - 1;
    const int64_t last_tap = first_tap(method, voxels.frames.stop - 1) + tap_count(method) - 1;
    return (struct box){.frames = {0, method->geometry.count},
                        .rows = {clamped(first_tap(method, voxels.frames.start), 0, last),
                                 clamped(last_tap, 0, last) + 1},
                        .columns = {0, method->geometry.columns}};
}

static int best_slices(const void *self, const struct device *device) {
    const struct parallel_grid *method = self;
    return parallel_method.best_slices(method->inner.self, device);
}

static struct buffers carve_buffers(const struct parallel_grid *method, struct method_sizes sizes,
                                    struct carver *carver) {
    const int64_t sinogram = sizes.band.frames * method->geometry.columns;
    const int64_t square = (int64_t)method->side * method->side;
    struct buffers buffers;
    buffers.first_rows = carve(carver, sizes.band_slices, sizeof(int32_t));
    buffers.weights = carve(carver, sizes.band_slices * tap_count(method), sizeof(float));
    buffers.sinograms = carve(carver, sizes.band_slices * sinogram, sizeof(float));
    buffers.squares = carve(carver, sizes.batch_slices * square, sizeof(float));
    return buffers;
}

static int64_t workspace_bytes(const struct parallel_grid *method, struct method_sizes sizes) {
    struct carver measure = {0};
    carve_buffers(method, sizes, &measure);
    return carved_bytes(&measure);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct parallel_grid *method = self;
    const struct method_bytes inner = parallel_method.bytes(method->inner.self, device, sizes);
    const int64_t squares =
        (int64_t)sizes.batch_slices * method->side * method->side * (int64_t)sizeof(float);
    return (struct method_bytes){.band = inner.band + workspace_bytes(method, sizes) - squares,
                                 .batch = inner.batch + squares};
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct parallel_grid *method = self;
    assert(!method->device);
    method->device = device;
    method->workspace_bytes = workspace_bytes(method, sizes);
    const status result = device_allocate(device, method->workspace_bytes, &method->workspace);
    if (result)
        return result;
    method->buffers = carve_buffers(method, sizes, &(struct carver){.block = method->workspace});
    return parallel_method.plan(method->inner.self, device, sizes);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct parallel_grid *method = self;
    const struct method_setup inner = inner_setup(setup);
    method->geometry = setup->geometry;
    return parallel_method.change_views(method->inner.self, &inner);
}

static void fill_weights(const struct parallel_grid *method, int64_t slice, float *weights) {
    const double first = (double)first_tap(method, slice) - row_of_slice(method, slice);
    double sum = 0;
    for (int tap = 0; tap < tap_count(method); tap++)
        sum += cubic_kernel((first + tap) / method->stretch);
    for (int tap = 0; tap < tap_count(method); tap++)
        weights[tap] = (float)(cubic_kernel((first + tap) / method->stretch) / sum);
}

static status begin(void *self, struct box voxels) {
    struct parallel_grid *method = self;
    const int64_t slices = range_length(voxels.frames);
    const int64_t taps = tap_count(method);
    method->band = needs(method, voxels);
    const int64_t first_row = method->band.rows.start;
    method->band.rows = voxels.frames;

    int32_t *first_rows = memory_zeroed(slices, sizeof *first_rows);
    float *weights = memory_zeroed(slices * taps, sizeof *weights);
    const bool has_room = first_rows && weights;
    if (has_room) {
        for (int64_t i = 0; i < slices; i++) {
            first_rows[i] = (int32_t)(first_tap(method, voxels.frames.start + i) - first_row);
            fill_weights(method, voxels.frames.start + i, weights + i * taps);
        }
        device_copy_bytes(method->device, method->buffers.first_rows, first_rows,
                          slices * (int64_t)sizeof *first_rows);
        device_copy_bytes(method->device, method->buffers.weights, weights,
                          slices * taps * (int64_t)sizeof *weights);
    }
    free(first_rows);
    free(weights);
    return has_room ? STATUS_OK : fail_memory("the slices' weights");
}

static struct array sinograms_of_band(const struct parallel_grid *method) {
    return array_dense(method->buffers.sinograms, SAMPLE_FLOAT32, method->band);
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    const struct parallel_grid *method = self;
    const struct passes *passes = method->device->backend->passes;
    const struct array levelled = array_frames(sinograms_of_band(method), projections.box.frames);
    const struct level_rows_pass level = {.from = grid_of_box(projections.box),
                                          .grid = grid_of_box(levelled.box),
                                          .frames = projections.data,
                                          .taps = tap_count(method),
                                          .first_rows = method->buffers.first_rows,
                                          .weights = method->buffers.weights,
                                          .levelled = levelled.data};
    const status result = passes_begin(method->device);
    if (result)
        return result;
    passes->level_rows(method->device, &level, level.grid);
    return passes_finish(method->device, &tally->seconds[STEP_CORRECT]);
}

static status make_squares(const struct parallel_grid *method, struct range slices,
                           struct tomo_tally *tally) {
    const struct box squares = {
        .frames = slices, .rows = {0, method->side}, .columns = {0, method->side}};
    struct method_batch batch = {.frames = {[ROLE_PROJECTION] = sinograms_of_band(method)},
                                 .voxels =
                                     array_dense(method->buffers.squares, SAMPLE_FLOAT32, squares)};
    for (int64_t slice = slices.start; slice < slices.stop; slice++)
        batch.places[slice - slices.start] =
            (struct slice_place){.row = slice, .axis = method->geometry.orbit.center};
    return parallel_method.make(method->inner.self, &batch, tally);
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    const struct parallel_grid *method = self;
    const struct passes *passes = method->device->backend->passes;
    const struct range slices = batch->voxels.box.frames;
    assert(batch->voxels.type == SAMPLE_FLOAT32);
    const struct cut_square_pass cut = {.field = method->field,
                                        .from = {.columns = method->side,
                                                 .rows = method->side,
                                                 .frames = (int)range_length(slices)},
                                        .grid = grid_of_box(batch->voxels.box),
                                        .first_slice = (int)slices.start,
                                        .squares = method->buffers.squares,
                                        .output = batch->voxels.data};
    status result = make_squares(method, slices, tally);
    if (!result)
        result = passes_begin(method->device);
    if (result)
        return result;
    passes->cut_square(method->device, &cut, cut.grid);
    return passes_finish(method->device, &tally->seconds[STEP_INVERSE]);
}

static void destroy(void *self) {
    struct parallel_grid *method = self;
    method_destroy(&method->inner);
    device_release(method->device, method->workspace, method->workspace_bytes);
    free(method);
}

const struct method_kind parallel_grid_method = {.create = create,
                                                 .needs = needs,
                                                 .best_slices = best_slices,
                                                 .bytes = bytes,
                                                 .plan = plan,
                                                 .change_views = change_views,
                                                 .begin = begin,
                                                 .take = take,
                                                 .make = make,
                                                 .destroy = destroy};
