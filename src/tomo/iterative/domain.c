#include "tomo/iterative/domain.h"

#include "tomo/geometry/shadow.h"

/* Slices beside the wanted ones whose rays are fitted too, as smoothing ties them together. */
enum { MARGIN_SLICES = 8 };

/* Shares of a profile's peak. Above the first there may be some sample; above the second, at the
 * detector's side, there is enough beyond it to be worth a wider domain. */
static const double faint_share = 0.003, passing_share = 0.02;

/* Radii, in those of the field: of a sample that is wider, and the most for a plate. */
static const double wider_radius = 1.5, most_plate_radius = 2.5;
/* And the most, as a share of the source's distance from the axis. */
static const double most_source_share = 0.5;
/* With rays that rise by more than this on average, the sample is taken for a plate. */
static const double least_plate_angle = 10 * PI / 180;
/* A ray that rises by more than this for each step sideways says nothing of the sample's height. */
static const double most_slope = 2;

/* A voxel that is solved for is at least this share of the distance between rays. */
static const double least_voxel = 0.9;

struct line {
    struct vector point;     /* the nearest to the axis */
    struct vector direction; /* its level part has the length 1, unless there is none */
};

struct heights {
    double low, high;
};

/* So many voxels of `size` reach from the first to the last of `count` others. */
static int64_t count_covering(int64_t count, double other_size, double size) {
    return (int64_t)ceil((double)(count - 1) * (other_size / size)) + 1;
}

double domain_place_of(const struct domain *domain, const struct voxel_grid *output,
                       int64_t slice) {
    const double from_middle = (double)slice - (double)(output->slices - 1) / 2;
    return from_middle * (output->thickness / domain->grid.thickness) +
           (double)(domain->grid.slices - 1) / 2;
}

struct domain domain_for_output(const struct geometry *geometry, const struct voxel_grid *output,
                                struct range slices) {
    struct domain domain = {.grid = *output};
    struct voxel_grid *grid = &domain.grid;
    if (grid->width < least_voxel)
        grid->width = 1;
    if (grid->thickness < least_voxel * geometry->orbit.aspect)
        grid->thickness = geometry->orbit.aspect;
    grid->slices = count_covering(output->slices, output->thickness, grid->thickness);
    grid->rows = count_covering(output->rows, output->width, grid->width);
    grid->columns = count_covering(output->columns, output->width, grid->width);
    grid->first_height -= domain_place_of(&domain, output, 0) * grid->thickness;
    domain.wanted = voxel_grid_box(grid);
    domain.wanted.frames =
        (struct range){(int64_t)floor(domain_place_of(&domain, output, slices.start)),
                       (int64_t)ceil(domain_place_of(&domain, output, slices.stop - 1)) + 1};
    return domain;
}

static struct line ray_at(const struct geometry *geometry, const struct view *view, double row,
                          double column) {
    struct vector pixel =
        vector_moved(view->middle, view->row_step, row - (double)(geometry->rows - 1) / 2);
    pixel = vector_moved(pixel, view->column_step, column - (double)(geometry->columns - 1) / 2);
    const struct vector along = vector_unit(
        geometry->beam == BEAM_CONE ? vector_difference(pixel, view->source) : view->source);
    const struct vector direction =
        vector_scaled(along, 1 / fmax(vector_level_length(along), 1e-9));
    const double beyond = pixel.x * direction.x + pixel.y * direction.y;
    return (struct line){.point = vector_moved(pixel, direction, -beyond), .direction = direction};
}

static struct line central_ray(const struct geometry *geometry, const struct view *view) {
    return ray_at(geometry, view, (double)(geometry->rows - 1) / 2,
                  (double)(geometry->columns - 1) / 2);
}

static double end_of(struct range range, bool is_last) {
    return (double)(is_last ? range.stop - 1 : range.start);
}

static struct line corner_ray(const struct geometry *geometry, const struct view *view,
                              const struct sample_shadow *sample, int corner) {
    return ray_at(geometry, view, end_of(sample->rows, corner & 2),
                  end_of(sample->columns, corner & 1));
}

/* As in laminography. */
static bool is_oblique(const struct geometry *geometry) {
    if (!geometry->free_views)
        return fabs(geometry->orbit.laminography) > least_plate_angle;
    double angle = 0;
    for (int64_t index = 0; index < geometry->count; index++) {
        const struct view view = geometry_view(geometry, index);
        angle += atan(central_ray(geometry, &view).direction.z) / (double)geometry->count;
    }
    return fabs(angle) > least_plate_angle;
}

/* Oblique rays cross all slices, so no part of them can be solved apart. */
struct box domain_rays(const struct geometry *geometry, const struct domain *domain) {
    const struct voxel_grid *grid = &domain->grid;
    const struct range slices = domain->wanted.frames;
    struct box rays = box_of_size(geometry->count, geometry->rows, geometry->columns);
    if (is_oblique(geometry))
        return rays;
    struct box voxels = voxel_grid_box(grid);
    voxels.frames = (struct range){slices.start - MARGIN_SLICES, slices.stop + MARGIN_SLICES};
    const struct box shadow = shadow_of_voxels(geometry, grid, voxels, 1);
    rays.frames = (struct range){shadow.frames.start / 2 * 2, shadow.frames.stop};
    rays.rows = shadow.rows;
    return rays;
}

/* The part of `all` in which a profile shows any sample, or else all of it. */
static struct range find_shade(const double *profile, struct range all, double share_at_end,
                               bool passes[2]) {
    const int64_t count = range_length(all);
    double peak = 0;
    for (int64_t i = 0; i < count; i++)
        peak = fmax(peak, profile[i]);
    passes[0] = profile[0] > share_at_end * peak;
    passes[1] = profile[count - 1] > share_at_end * peak;
    struct range shade = {0, 0};
    for (int64_t i = 0; i < count; i++)
        if (profile[i] > faint_share * peak)
            shade = range_hull(shade, (struct range){i - 1, i + 2});
    return peak > 0 ? range_overlap(all, range_moved(shade, all.start)) : all;
}

struct sample_shadow domain_find_sample(struct box rays, const double *profiles) {
    struct sample_shadow sample;
    sample.rows = find_shade(profiles, rays.rows, faint_share, sample.passes_rows);
    sample.columns = find_shade(profiles + range_length(rays.rows), rays.columns, passing_share,
                                sample.passes_columns);
    return sample;
}

/* Whether the detector's rows are stacked along z, and not its columns. */
static bool rows_rise(const struct view *view) {
    return fabs(vector_unit(view->row_step).z) >= fabs(vector_unit(view->column_step).z);
}

/* How far from the axis the sample's rays pass it. */
static double shadow_radius(const struct geometry *views, const struct sample_shadow *sample) {
    double radius = 0;
    for (int64_t index = 0; index < views->count; index++) {
        const struct view view = geometry_view(views, index);
        for (int corner = 0; corner < 4; corner++)
            radius =
                fmax(radius, vector_level_length(corner_ray(views, &view, sample, corner).point));
    }
    return radius;
}

/* The near edge of an offset scan is always passed, and the opposite views see what lies there. */
static bool is_wider_than_field(const struct geometry *views, const struct sample_shadow *sample) {
    const struct view view = geometry_view(views, views->count / 2);
    const bool *passes = rows_rise(&view) ? sample->passes_columns : sample->passes_rows;
    const double first = vector_level_length(corner_ray(views, &view, sample, 0).point);
    const double last = vector_level_length(corner_ray(views, &view, sample, 3).point);
    return (passes[0] && first > last / 2) || (passes[1] && last > first / 2);
}

static double radius_clear_of_sources(const struct geometry *views, double radius) {
    for (int64_t index = 0; index < views->count && views->beam == BEAM_CONE; index++)
        radius = fmin(radius,
                      most_source_share * vector_level_length(geometry_view(views, index).source));
    return radius;
}

/* Of the sample's rays, within that radius of the axis. */
static struct heights heights_crossed(const struct geometry *views,
                                      const struct sample_shadow *sample, double radius) {
    struct heights crossed = {.low = INFINITY, .high = -INFINITY};
    for (int64_t index = 0; index < views->count; index++) {
        const struct view view = geometry_view(views, index);
        for (int corner = 0; corner < 4; corner++) {
            const struct line ray = corner_ray(views, &view, sample, corner);
            const double slope = fabs(ray.direction.z);
            if (slope > most_slope)
                continue;
            crossed.low = fmin(crossed.low, ray.point.z - slope * radius);
            crossed.high = fmax(crossed.high, ray.point.z + slope * radius);
        }
    }
    return crossed;
}

/* An end of the sample that never leaves the detector is no further out than where its rays pass
 * the axis, since every point of it is beside the axis in some view. */
static struct heights heights_of_sample(const struct geometry *views,
                                        const struct sample_shadow *sample, double radius) {
    struct heights heights = heights_crossed(views, sample, radius);
    const struct heights at_axis = heights_crossed(views, sample, 0);
    const struct view view = geometry_view(views, views->count / 2);
    const bool *passes = rows_rise(&view) ? sample->passes_rows : sample->passes_columns;
    const bool last_is_high = (rows_rise(&view) ? view.row_step : view.column_step).z > 0;
    if (!passes[!last_is_high])
        heights.low = at_axis.low;
    if (!passes[last_is_high])
        heights.high = at_axis.high;
    return heights;
}

static double height_of(const struct voxel_grid *grid, double slice) {
    return grid->first_height + slice * grid->thickness;
}

/* How far from the axis, along x or y, the rays are while they cross the grid's slices. */
static double plate_radius(const struct geometry *views, const struct voxel_grid *grid,
                           const struct sample_shadow *sample) {
    const double faces[] = {height_of(grid, -0.5), height_of(grid, (double)grid->slices - 0.5)};
    double radius = 0;
    for (int64_t index = 0; index < views->count; index++) {
        const struct view view = geometry_view(views, index);
        for (int place = 0; place < 8; place++) {
            const struct line ray = corner_ray(views, &view, sample, place % 4);
            const double steps = (faces[place / 4] - ray.point.z) / ray.direction.z;
            const struct vector met = vector_moved(ray.point, ray.direction, steps);
            radius = fmax(radius, fmax(fabs(met.x), fabs(met.y)));
        }
    }
    return fmin(radius, most_plate_radius * shadow_radius(views, sample));
}

/* The voxels to add at each end of a side. */
static int64_t margin_for(double radius, double width, int64_t length) {
    return (int64_t)fmax(0, ceil(radius / width - (double)length / 2 - 1e-3));
}

static struct domain domain_of(const struct voxel_grid *grid, struct range wanted,
                               struct range slices, double radius) {
    const int64_t top = margin_for(radius, grid->width, grid->rows);
    const int64_t left = margin_for(radius, grid->width, grid->columns);
    return (struct domain){.grid = {.slices = range_length(slices),
                                    .rows = grid->rows + 2 * top,
                                    .columns = grid->columns + 2 * left,
                                    .width = grid->width,
                                    .thickness = grid->thickness,
                                    .first_height = height_of(grid, (double)slices.start)},
                           .wanted = {.frames = range_moved(wanted, -slices.start),
                                      .rows = {top, top + grid->rows},
                                      .columns = {left, left + grid->columns}}};
}

static struct range slices_between(const struct voxel_grid *grid, struct heights heights) {
    if (heights.low > heights.high)
        return (struct range){0, grid->slices};
    const double first = (heights.low - grid->first_height) / grid->thickness;
    const double last = (heights.high - grid->first_height) / grid->thickness;
    return (struct range){(int64_t)floor(first + 1e-3), (int64_t)ceil(last - 1e-3) + 1};
}

/* A plate that leaves the detector is taken to be no thicker than the grid, as no ray can tell. */
struct domain domain_extended(const struct geometry *geometry, const struct domain *domain,
                              struct box rays, const struct sample_shadow *sample) {
    const struct voxel_grid *grid = &domain->grid;
    const struct range slices = domain->wanted.frames;
    const struct geometry views = geometry_part(geometry, rays.frames);
    const bool is_wider = is_wider_than_field(&views, sample);
    const bool leaves = is_wider || sample->passes_rows[0] || sample->passes_rows[1];
    if (leaves && is_oblique(geometry))
        return domain_of(grid, slices, (struct range){0, grid->slices},
                         plate_radius(&views, grid, sample));
    const double seen = shadow_radius(&views, sample);
    const double radius =
        fmax(seen, radius_clear_of_sources(&views, is_wider * wider_radius * seen));
    const struct range crossed = slices_between(grid, heights_of_sample(&views, sample, radius));
    return domain_of(grid, slices, range_hull(slices, crossed), radius);
}
