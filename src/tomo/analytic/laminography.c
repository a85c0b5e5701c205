#include "tomo/analytic/laminography.h"

#include "tomo/analytic/geometry.h"
#include "tomo/geometry/angles.h"

#include <stdlib.h>

/* Rows between the last that a voxel falls on and those that fade. */
enum { GUARD_ROWS = 2 };
/* A window of angles grows by less than a sector at each end. */
enum { SECTORS_PER_VIEW = 4 };

/* The middle voxel and the middle cell both begin a run. */
static struct lamino_side side_of(int64_t voxels) {
    const int64_t middle = voxels / 2 / LAMINO_RUN * LAMINO_RUN;
    const double least = GRID_OVERSAMPLING * 2 * (double)(voxels - middle);
    return (struct lamino_side){.voxels = (int)voxels,
                                .cells = quick_length(least, 4 * LAMINO_RUN, 25),
                                .middle = (int)middle};
}

struct lamino_shape lamino_shape_of(const struct geometry *geometry,
                                    const struct voxel_grid *grid) {
    const struct orbit *orbit = &geometry->orbit;
    const struct vector corner = voxel_grid_point(grid, 0, 0, 0);
    const double half_height = (double)(grid->slices - 1) / 2 * grid->thickness;
    const double rise = cos(orbit->laminography) / orbit->aspect;
    const double lean = fabs(sin(orbit->laminography)) / orbit->aspect;
    /* The rows that the grid falls on. */
    const double middle_row = orbit->central_row + (corner.z + half_height) * rise;
    const double reach = half_height * rise + hypot(corner.x, corner.y) * lean;

    const double width = ceil((double)larger(grid->columns, grid->rows) * grid->width);
    const int padded_rows = quick_length(2 * (reach + GUARD_ROWS + LAMINO_FADE), 8, 25);
    return (struct lamino_shape){
        .padded_columns = tomo_fft_length(2 * (int)fmax(width, (double)geometry->columns)),
        .padded_rows = padded_rows,
        .first_row = (int)lround(middle_row - (padded_rows - 1) / 2.0),
        .planes = padded_rows / 2,
        .columns = side_of(grid->columns),
        .rows = side_of(grid->rows),
        .beta = gridding_beta(GRID_OVERSAMPLING),
        .most_views = (int)geometry->count,
        .sectors = SECTORS_PER_VIEW * (int)geometry->count};
}

struct lamino_tables lamino_carve_tables(const struct lamino_shape *shape, struct carver *carver) {
    struct lamino_tables tables;
    tables.frames = carve(carver, shape->most_views, sizeof *tables.frames);
    tables.views = carve(carver, shape->most_views, sizeof *tables.views);
    tables.sector_starts = carve(carver, shape->sectors, sizeof *tables.sector_starts);
    tables.response = carve(carver, shape->padded_columns / 2 + 1, sizeof(float));
    tables.column_factors = carve(carver, shape->columns.voxels, sizeof(float));
    tables.row_factors = carve(carver, shape->rows.voxels, sizeof(float));
    return tables;
}

static status fill_frames(const struct lamino_shape *shape, const struct geometry *geometry,
                          const struct voxel_grid *grid, struct lamino_frame *frames) {
    const struct orbit *orbit = &geometry->orbit;
    double *arcs = memory_zeroed(geometry->count, sizeof *arcs);
    if (!arcs)
        return fail_memory("the angles");
    const status result = angles_weights(orbit->angles, geometry->count, 2 * PI, arcs);
    const double scale = cos(orbit->laminography) / geometry_length_factor(geometry) /
                         shape->padded_columns / shape->padded_rows;
    const struct vector middle =
        voxel_grid_point(grid, 0, shape->rows.middle, shape->columns.middle);
    for (int64_t i = 0; i < geometry->count; i++) {
        const double across = middle.x * cos(orbit->angles[i]) + middle.y * sin(orbit->angles[i]);
        const double along = middle.y * cos(orbit->angles[i]) - middle.x * sin(orbit->angles[i]);
        frames[i] = (struct lamino_frame){
            .weight = (float)(arcs[i] * scale),
            .column = (float)across + axis_at(orbit->center).fraction,
            .row = (float)(-along * sin(orbit->laminography) / orbit->aspect)};
    }
    free(arcs);
    return result;
}

static status fill_circle(const struct lamino_shape *shape, const struct geometry *geometry,
                          const struct lamino_tables *tables) {
    struct folded_angle *sorted = angles_fold(geometry->orbit.angles, geometry->count, 2 * PI);
    if (!sorted)
        return fail_memory("the angles");
    for (int64_t i = 0; i < geometry->count; i++)
        tables->views[i] = (struct lamino_view){.cosine = (float)cos(sorted[i].angle),
                                                .sine = (float)sin(sorted[i].angle),
                                                .frame = (int32_t)sorted[i].index};
    int32_t before = 0;
    for (int sector = 0; sector < shape->sectors; sector++) {
        while (before < geometry->count && sorted[before].angle < 2 * PI * sector / shape->sectors)
            before++;
        tables->sector_starts[sector] = before;
    }
    free(sorted);
    return STATUS_OK;
}

status lamino_fill_tables(const struct lamino_shape *shape, const struct geometry *geometry,
                          const struct voxel_grid *grid, enum filter filter,
                          const struct lamino_tables *tables) {
    assert(geometry->count <= shape->most_views);
    gridding_deapodization(shape->beta, shape->columns.cells, shape->columns.voxels,
                           shape->columns.middle, tables->column_factors);
    gridding_deapodization(shape->beta, shape->rows.cells, shape->rows.voxels, shape->rows.middle,
                           tables->row_factors);
    status result = filter_response(filter, shape->padded_columns, tables->response);
    if (!result)
        result = fill_frames(shape, geometry, grid, tables->frames);
    return result ? result : fill_circle(shape, geometry, tables);
}
