#include "tomo/project/fourier_projector.h"

#include "core/memory.h"
#include "tomo/passes.h"
#include "tomo/project/fourier_backend.h"

#include <stdlib.h>

/* Pixels between the detector and the periodic copies of a slice's shadow, whose edges ring. */
enum { SHADOW_MARGIN = 8 };

/* Of back-projection's β. The wider kernel brings the aliasing at a slice's edge from 1.4% to 0.4%,
 * which matters as no mask hides the corners. */
static const float beta_share = 0.955F;

struct fourier {
    struct device *device;
    struct tomo_geometry tables;
    int64_t row_of_slice_0;
    int batch_slices;
    void *plan;
};

static double row_of_slice(const struct projector_setup *setup, int64_t slice) {
    return geometry_row_of_slice(&setup->geometry, &setup->grid, slice);
}

static bool slices_lie_on_rows(const struct projector_setup *setup) {
    const double tolerance = 1e-3; /* of a row */
    const int64_t last = setup->grid.slices - 1;
    const double first_row = round(row_of_slice(setup, 0));
    for (int64_t view = 0; view < setup->geometry.count; view++)
        if (fabs(geometry_shift(&setup->geometry, view).rows) > tolerance)
            return false;
    return fabs(row_of_slice(setup, 0) - first_row) <= tolerance &&
           fabs(row_of_slice(setup, last) - first_row - (double)last) <= tolerance;
}

static double axis_column(const struct geometry *geometry, int64_t view) {
    return geometry->orbit.center + geometry_shift(geometry, view).columns;
}

/* The least period at which no copy of the slice's shadow falls on the detector. */
static double least_period(const struct projector_setup *setup) {
    const struct geometry *geometry = &setup->geometry;
    const struct voxel_grid *grid = &setup->grid;
    double period = (double)geometry->columns;
    for (int64_t view = 0; view < geometry->count; view++) {
        const double angle = geometry->orbit.angles[view];
        const double shadow = grid->width * ((double)grid->columns * fabs(cos(angle)) +
                                             (double)grid->rows * fabs(sin(angle)));
        const double axis = axis_column(geometry, view);
        const double farthest = fmax(axis, (double)(geometry->columns - 1) - axis);
        period = fmax(period, farthest + shadow / 2 + SHADOW_MARGIN * fmax(1, grid->width));
    }
    return period;
}

bool fourier_projector_suits(const struct projector_setup *setup) {
    const struct geometry *geometry = &setup->geometry;
    if (geometry->beam != BEAM_PARALLEL || !geometry_is_upright(geometry) ||
        geometry->orbit.roll != 0)
        return false;
    const bool is_whole = range_length(setup->most_voxels.rows) >= setup->grid.rows &&
                          range_length(setup->most_voxels.columns) >= setup->grid.columns &&
                          range_length(setup->most_projections.frames) >= geometry->count;
    /* The samples of a slice's spectra are numbered in 32 bits. */
    const bool is_countable = 2 * least_period(setup) * (double)geometry->count < INT32_MAX;
    return is_whole && is_countable && slices_lie_on_rows(setup);
}

static struct tomo_geometry outline(const struct projector_setup *setup) {
    const struct slice_shape shape = {.rows = (int)setup->grid.rows,
                                      .columns = (int)setup->grid.columns,
                                      .width = setup->grid.width};
    struct tomo_geometry tables =
        tomo_geometry_outline(shape, (int)setup->geometry.columns, (int)setup->geometry.count,
                              tomo_fft_length((int)ceil(least_period(setup))));
    tables.beta *= beta_share;
    return tables;
}

static int batch_slices(const struct device *device, const struct projector_setup *setup) {
    const int64_t most = smaller(range_length(setup->most_voxels.frames),
                                 range_length(setup->most_projections.rows));
    return (int)clamped(most, 1, device->backend->fourier->best_slices);
}

static int64_t bytes(const struct device *device, const struct projector_setup *setup) {
    const struct tomo_geometry tables = outline(setup);
    return device->backend->fourier->workspace_bytes(device, &tables, batch_slices(device, setup));
}

/* Every frequency passes, and a view's weight is a voxel's area over the transform's length. */
static void weigh_and_place_views(struct tomo_geometry *tables, const struct geometry *geometry) {
    for (int k = 0; k <= tables->highest; k++)
        tables->response[k] = 1;
    const double area = tables->shape.width * tables->shape.width;
    for (int i = 0; i < tables->view_count; i++) {
        struct gridding_view *view = &tables->views[i];
        const double column = axis_column(geometry, view->frame) + view->offset;
        view->origin = (int32_t)round(column);
        view->offset = (float)(column - view->origin);
        view->weight = (float)(area * geometry_length_factor(geometry) / tables->padded);
    }
}

static status create(struct device *device, const struct projector_setup *setup, void **self) {
    assert(fourier_projector_suits(setup));
    struct fourier *fourier = *self = memory_zeroed(1, sizeof *fourier);
    if (!fourier)
        return fail_memory("the projector");
    *fourier = (struct fourier){.device = device,
                                .tables = outline(setup),
                                .row_of_slice_0 = llround(row_of_slice(setup, 0)),
                                .batch_slices = batch_slices(device, setup)};
    const status result = tomo_geometry_fill(&fourier->tables, setup->geometry.orbit.angles);
    if (result)
        return result;
    weigh_and_place_views(&fourier->tables, &setup->geometry);
    return device->backend->fourier->plan(device, &fourier->tables, fourier->batch_slices,
                                          &fourier->plan);
}

static struct range moved(struct range range, int64_t by) {
    return (struct range){.start = range.start + by, .stop = range.stop + by};
}

/* The slices that both arrays have. */
static struct range common_slices(const struct fourier *fourier, struct array voxels,
                                  struct array projections) {
    if (box_size(voxels.box) == 0 || box_size(projections.box) == 0)
        return (struct range){0};
    return range_overlap(voxels.box.frames, moved(projections.box.rows, -fourier->row_of_slice_0));
}

static struct slice_lines lines_of_voxels(const struct fourier *fourier, struct array voxels,
                                          int64_t slice) {
    const struct box box = voxels.box;
    const struct slice_shape shape = fourier->tables.shape;
    const int middle = fourier->tables.settings.size / 2;
    assert(box.rows.start >= 0 && box.rows.stop <= shape.rows);
    assert(box.columns.start >= 0 && box.columns.stop <= shape.columns);
    return (struct slice_lines){.data = array_at(voxels, slice, box.rows.start, box.columns.start),
                                .slice_pitch = voxels.frame_pitch,
                                .line_pitch = voxels.row_pitch,
                                .first_line = (int)box.rows.start + middle - shape.rows / 2,
                                .lines = (int)range_length(box.rows),
                                .first_column = (int)box.columns.start + middle - shape.columns / 2,
                                .columns = (int)range_length(box.columns)};
}

static struct slice_lines lines_of_projections(const struct fourier *fourier,
                                               struct array projections, int64_t slice) {
    const struct box box = projections.box;
    const int64_t row = fourier->row_of_slice_0 + slice;
    assert(box.frames.start >= 0 && box.frames.stop <= fourier->tables.view_count);
    assert(box.columns.start >= 0 && box.columns.stop <= fourier->tables.columns);
    return (struct slice_lines){.data =
                                    array_at(projections, box.frames.start, row, box.columns.start),
                                .slice_pitch = projections.row_pitch,
                                .line_pitch = projections.frame_pitch,
                                .first_line = (int)box.frames.start,
                                .lines = (int)range_length(box.frames),
                                .first_column = (int)box.columns.start,
                                .columns = (int)range_length(box.columns)};
}

static status run_batches(const struct fourier *fourier,
                          status (*run)(void *plan, const struct fourier_batch *batch),
                          struct array voxels, struct array projections, enum deposit how) {
    assert(voxels.type == SAMPLE_FLOAT32 && projections.type == SAMPLE_FLOAT32);
    const struct range slices = common_slices(fourier, voxels, projections);
    status result = STATUS_OK;
    for (int64_t first = slices.start; first < slices.stop && result == STATUS_OK;
         first += fourier->batch_slices) {
        const struct fourier_batch batch = {
            .slices = (int)smaller(fourier->batch_slices, slices.stop - first),
            .voxels = lines_of_voxels(fourier, voxels, first),
            .projections = lines_of_projections(fourier, projections, first),
            .adds = how == DEPOSIT_ADD};
        result = run(fourier->plan, &batch);
    }
    return result;
}

static void clear(struct device *device, struct array array) {
    const struct row_clear_pass pass = {.rows = float_rows_of(array)};
    device->backend->passes->row_clear(device, &pass, pass.rows.grid);
}

static status forward(void *self, struct array voxels, struct array projections, enum deposit how) {
    const struct fourier *fourier = self;
    const int64_t common = range_length(common_slices(fourier, voxels, projections));
    if (how == DEPOSIT_SET && common < range_length(projections.box.rows))
        clear(fourier->device, projections);
    return run_batches(fourier, fourier->device->backend->fourier->forward, voxels, projections,
                       how);
}

static status adjoint(void *self, struct array projections, struct array voxels, enum deposit how) {
    const struct fourier *fourier = self;
    const int64_t common = range_length(common_slices(fourier, voxels, projections));
    if (how == DEPOSIT_SET && common < range_length(voxels.box.frames))
        clear(fourier->device, voxels);
    return run_batches(fourier, fourier->device->backend->fourier->adjoint, voxels, projections,
                       how);
}

static void destroy(void *self) {
    struct fourier *fourier = self;
    if (fourier->plan)
        fourier->device->backend->fourier->destroy(fourier->plan);
    tomo_geometry_destroy(&fourier->tables);
    free(fourier);
}

const struct projector_kind fourier_projector = {
    .bytes = bytes, .create = create, .forward = forward, .adjoint = adjoint, .destroy = destroy};
