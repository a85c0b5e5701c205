/* A band's slabs go by how the solver couples slices:
 *
 *   - not at all: one slab, of the band's own rows;
 *   - with their neighbours: one slab, with margins in which its ends' effect fades;
 *   - all with all: fixed groups of rows, which are the same whatever the band. */
#include "tomo/method/slab_method.h"

#include "core/memory.h"
#include "tomo/analytic/direct.h"
#include "tomo/iterative/slab_solver.h"
#include "tomo/passes_run.h"
#include "tomo/project/fourier_backend.h"
#include "tomo/project/fourier_projector.h"

#include <stdlib.h>

enum { PILOT_ROWS = 8, MARGIN_ROWS = 16 };
/* A sample that is wider than the field is given a slice of so many fields. On a smaller one, what
 * lies outside is heaped up in a bright rim. */
static const double wide_sample_fields = 1.7;
/* A slice that is within this of a row is level with it. */
static const double row_slack = 1e-4;

/* Of a band, on the device. */
struct buffers {
    float *data, *weights; /* [view][row][column] */
    float *voxels;
};

struct slabs {
    struct solver_plan plan;
    struct geometry geometry;
    struct voxel_grid grid;
    struct voxel_grid solved; /* with a slice for each row; it holds the grid and the sample */
    struct direct_field field;

    struct device *device; /* NULL until it is planned */
    int64_t most_slab_rows;
    struct slab_solver solver;
    void *workspace;
    int64_t workspace_bytes;
    struct buffers buffers;
    struct box band, rays; /* its voxels, and what they need */
    bool is_solved;
};

bool slab_method_suits(const struct method_setup *setup) {
    return setup->solver.kind && setup->geometry.beam == BEAM_PARALLEL &&
           geometry_is_upright(&setup->geometry);
}

/* Both have the same middle, and so the same parity. */
static int64_t side_around(int64_t side, double least) {
    return side + round_up(larger(0, (int64_t)ceil(least - 1e-6) - side), 2);
}

static struct voxel_grid solved_grid(const struct method_setup *setup) {
    const struct voxel_grid *grid = &setup->grid;
    double diameter = setup->settings.size / grid->width;
    if (setup->sample_radius > 0)
        diameter += 2 * setup->added_field / grid->width;
    else if (solver_sample_is_wider(&setup->solver, &setup->geometry, setup->settings.blends))
        diameter *= wide_sample_fields;
    struct voxel_grid solved = geometry_upright_grid(&setup->geometry, setup->settings.size);
    solved.rows = side_around(grid->rows, diameter);
    solved.columns = side_around(grid->columns, diameter);
    solved.width = grid->width;
    return solved;
}

static status check(const struct method_setup *setup) {
    const struct voxel_grid solved = solved_grid(setup);
    const char *name = setup->solver.kind->name;
    if (setup->axis_is_tilted)
        return fail_input("--algorithm %s cannot follow --center TOP,BOTTOM; describe the tilted "
                          "axis with --roll, and give the centre of the central row",
                          name);
    if (larger(solved.rows, solved.columns) > 2 * SCAN_MOST_COLUMNS)
        return fail_input("%s must solve all of the sample, and at this --voxel-size that takes "
                          "slices of %lld x %lld; the limit is %d",
                          name, (long long)solved.rows, (long long)solved.columns,
                          2 * SCAN_MOST_COLUMNS);
    return STATUS_OK;
}

static status create(const struct method_setup *setup, void **self) {
    struct slabs *slabs = *self = memory_zeroed(1, sizeof *slabs);
    if (!slabs)
        return fail_memory("the method");
    slabs->plan = setup->solver;
    slabs->geometry = setup->geometry;
    slabs->grid = setup->grid;
    slabs->solved = solved_grid(setup);
    slabs->field = direct_field_of(&setup->geometry, &setup->grid, setup->settings.size);
    const struct projector_setup one = slab_solver_setup(&slabs->geometry, &slabs->solved, 1);
    if (!fourier_projector_suits(&one))
        return fail_input("%s cannot take %lld projections onto slices of %lld x %lld; give --bin, "
                          "or fewer --projections",
                          slabs->plan.kind->name, (long long)slabs->geometry.count,
                          (long long)slabs->solved.rows, (long long)slabs->solved.columns);
    return STATUS_OK;
}

static double rows_per_slice(const struct slabs *slabs) {
    return slabs->grid.thickness / slabs->solved.thickness;
}

/* As in slab_cut_pass. */
static double reach_of(const struct slabs *slabs) {
    return fmax(1, rows_per_slice(slabs));
}

/* Far beyond the detector, where slices are empty, its edge. */
static int64_t nearest_row(const struct slabs *slabs, double row) {
    return (int64_t)fmax(0, fmin(row, (double)slabs->geometry.rows - 1));
}

/* The rows whose solved slices make those of the grid. */
static struct range level_rows(const struct slabs *slabs, struct range slices) {
    const double reach = reach_of(slabs) - row_slack;
    const double top = geometry_row_of_slice(&slabs->geometry, &slabs->grid, slices.start);
    const double bottom = geometry_row_of_slice(&slabs->geometry, &slabs->grid, slices.stop - 1);
    return (struct range){nearest_row(slabs, ceil(top - reach)),
                          nearest_row(slabs, floor(bottom + reach)) + 1};
}

/* Beyond it, a slab's end changes no voxel by 10⁻³ of the greatest. More smoothing reaches further.
 */
static int64_t margin_of(const struct slabs *slabs) {
    if (slabs->plan.kind->coupling != COUPLING_NEIGHBOURS)
        return 0;
    return llround(MARGIN_ROWS * cbrt(fmax(1, slabs->plan.settings.smoothing)));
}

static bool solves_groups(const struct slabs *slabs) {
    return slabs->plan.has_pilot && !slabs->plan.is_pilot &&
           slabs->plan.kind->coupling == COUPLING_ALL;
}

/* What is solved for the sake of those rows. */
static struct range solved_rows(const struct slabs *slabs, struct range rows) {
    const struct range all = {0, slabs->geometry.rows};
    if (!slabs->plan.has_pilot)
        return all;
    if (slabs->plan.is_pilot) {
        const int64_t first = clamped(rows.start - PILOT_ROWS / 2, 0, all.stop - PILOT_ROWS);
        return (struct range){first, first + PILOT_ROWS};
    }
    if (solves_groups(slabs))
        return range_overlap(all, (struct range){rows.start / SLAB_GROUP_ROWS * SLAB_GROUP_ROWS,
                                                 round_up(rows.stop, SLAB_GROUP_ROWS)});
    const int64_t margin = margin_of(slabs);
    return range_overlap(all, (struct range){rows.start - margin, rows.stop + margin});
}

static struct box needs(const void *self, struct box voxels) {
    const struct slabs *slabs = self;
    return (struct box){.frames = {0, slabs->geometry.count},
                        .rows = solved_rows(slabs, level_rows(slabs, voxels.frames)),
                        .columns = {0, slabs->geometry.columns}};
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fourier->best_slices;
}

static int64_t most_band_rows(const struct slabs *slabs, int64_t band_slices) {
    const int64_t slices = smaller(band_slices, slabs->grid.slices);
    int64_t most = 0;
    for (int64_t first = 0; first + slices <= slabs->grid.slices; first++) {
        const struct range rows = level_rows(slabs, (struct range){first, first + slices});
        most = larger(most, range_length(solved_rows(slabs, rows)));
    }
    return most;
}

static int64_t most_slab_rows(const struct slabs *slabs, int64_t band_slices) {
    return solves_groups(slabs) ? SLAB_GROUP_ROWS : most_band_rows(slabs, band_slices);
}

static struct buffers carve_buffers(const struct slabs *slabs, struct method_sizes sizes,
                                    struct carver *carver) {
    const int64_t rays =
        sizes.band.frames * most_band_rows(slabs, sizes.band_slices) * slabs->geometry.columns;
    struct buffers buffers;
    buffers.data = carve(carver, rays, sizeof(float));
    buffers.weights = carve(carver, rays, sizeof(float));
    buffers.voxels =
        carve(carver, sizes.band_slices * slabs->grid.rows * slabs->grid.columns, sizeof(float));
    return buffers;
}

static int64_t workspace_bytes(const struct slabs *slabs, struct method_sizes sizes) {
    struct carver measure = {0};
    carve_buffers(slabs, sizes, &measure);
    return carved_bytes(&measure);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct slabs *slabs = self;
    const struct projector_setup setup = slab_solver_setup(
        &slabs->geometry, &slabs->solved, most_slab_rows(slabs, sizes.band_slices));
    return (struct method_bytes){.band = workspace_bytes(slabs, sizes) +
                                         slab_solver_bytes(&slabs->plan, device, &setup)};
}

static status create_solver(struct slabs *slabs) {
    const struct projector_setup setup =
        slab_solver_setup(&slabs->geometry, &slabs->solved, slabs->most_slab_rows);
    return slab_solver_create(&slabs->plan, slabs->device, &setup, &slabs->solver);
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct slabs *slabs = self;
    assert(!slabs->device);
    slabs->device = device;
    slabs->most_slab_rows = most_slab_rows(slabs, sizes.band_slices);
    slabs->workspace_bytes = workspace_bytes(slabs, sizes);
    const status result = device_allocate(device, slabs->workspace_bytes, &slabs->workspace);
    if (result)
        return result;
    slabs->buffers = carve_buffers(slabs, sizes, &(struct carver){.block = slabs->workspace});
    return create_solver(slabs);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct slabs *slabs = self;
    slabs->geometry = setup->geometry;
    slab_solver_destroy(&slabs->solver);
    return create_solver(slabs);
}

static status begin(void *self, struct box voxels) {
    struct slabs *slabs = self;
    slabs->band = voxels;
    slabs->rays = needs(slabs, voxels);
    slabs->is_solved = false;
    return STATUS_OK;
}

static struct array rays_in(const struct slabs *slabs, const float *buffer) {
    return array_dense(buffer, SAMPLE_FLOAT32, slabs->rays);
}

static status weigh(void *self, struct array weights, struct tomo_tally *tally) {
    const struct slabs *slabs = self;
    return passes_copy(slabs->device, rays_in(slabs, slabs->buffers.weights), weights,
                       &tally->seconds[STEP_CORRECT]);
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    const struct slabs *slabs = self;
    return passes_copy(slabs->device, rays_in(slabs, slabs->buffers.data), projections,
                       &tally->seconds[STEP_CORRECT]);
}

static void cut(const struct slabs *slabs, struct array solved) {
    const int64_t first = slabs->band.frames.start;
    const struct slab_cut_pass pass = {
        .field = slabs->field,
        .from = grid_of_box(solved.box),
        .grid = grid_of_box(slabs->band),
        .first_slice = (int)first,
        .first_row = (int)solved.box.frames.start,
        .detector_rows = (int)slabs->geometry.rows,
        .first_height = (float)geometry_row_of_slice(&slabs->geometry, &slabs->grid, first),
        .step = (float)rows_per_slice(slabs),
        .reach = (float)reach_of(slabs),
        .adds = solved.box.frames.start > slabs->rays.rows.start,
        .slab = solved.data,
        .output = slabs->buffers.voxels};
    slabs->device->backend->passes->slab_cut(slabs->device, &pass, pass.grid);
}

static status solve_band(struct slabs *slabs, double *seconds) {
    const struct range all = slabs->rays.rows;
    const int64_t count = divide_up(range_length(all), slabs->most_slab_rows);
    status result = passes_begin(slabs->device);
    for (int number = 0; number < count && !result; number++) {
        const struct range rows = range_group(all, slabs->most_slab_rows, number);
        struct array solved;
        result =
            slab_solver_solve(&slabs->solver, array_rows(rays_in(slabs, slabs->buffers.data), rows),
                              array_rows(rays_in(slabs, slabs->buffers.weights), rows), &solved);
        if (!result)
            cut(slabs, solved);
    }
    return result ? result : passes_finish(slabs->device, seconds);
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    struct slabs *slabs = self;
    const status result =
        slabs->is_solved ? STATUS_OK : solve_band(slabs, &tally->seconds[STEP_BACK_PROJECT]);
    if (result)
        return result;
    slabs->is_solved = true;
    const struct array band = array_dense(slabs->buffers.voxels, SAMPLE_FLOAT32, slabs->band);
    return passes_copy(slabs->device, batch->voxels, array_part(band, batch->voxels.box),
                       &tally->seconds[STEP_INVERSE]);
}

static void destroy(void *self) {
    struct slabs *slabs = self;
    slab_solver_destroy(&slabs->solver);
    device_release(slabs->device, slabs->workspace, slabs->workspace_bytes);
    free(slabs);
}

const struct method_kind slab_method = {.check = check,
                                        .create = create,
                                        .needs = needs,
                                        .best_slices = best_slices,
                                        .bytes = bytes,
                                        .plan = plan,
                                        .change_views = change_views,
                                        .begin = begin,
                                        .take = take,
                                        .weigh = weigh,
                                        .make = make,
                                        .destroy = destroy};
