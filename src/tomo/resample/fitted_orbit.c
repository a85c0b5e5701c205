#include "tomo/resample/fitted_orbit.h"

#include "core/memory.h"
#include "tomo/geometry/angles.h"
#include "tomo/geometry/shadow.h"

#include <stdlib.h>

/* The share of the detector by which the axis must be off its middle for halves to be joined. */
static const double wide_offset = 1.0 / 8;
/* The wedge that parallel rays may leave out of a half turn. */
static const double most_missing = 15 * PI / 180;
/* Rounding must not add a pixel. */
static const double slack = 0.01;

/* The orbit's own view, moved or tilted to have the real one's source or rays. In mm. */
static struct view facing_view(const struct geometry *real, const struct geometry *ideal,
                               int64_t index) {
    const struct placement place = geometry_placement(ideal);
    const struct vector source = geometry_view(real, index).source;
    struct geometry orbit = *ideal;
    orbit.free_views = NULL;
    if (real->beam == BEAM_PARALLEL)
        orbit.orbit.laminography = asin(vector_dot(source, place.z));
    const struct view view = geometry_view(&orbit, index);
    struct vector middle = placement_point(&place, view.middle);
    if (real->beam == BEAM_CONE)
        middle = vector_moved(
            source, placement_direction(&place, vector_difference(view.middle, view.source)), 1);
    const double scale = real->millimetres;
    return (struct view){
        .source = vector_scaled(source, scale),
        .middle = vector_scaled(middle, scale),
        .column_step = vector_scaled(placement_direction(&place, view.column_step), scale),
        .row_step = vector_scaled(placement_direction(&place, view.row_step), scale)};
}

static void place_views(const struct geometry *real, struct fitted_orbit *fit) {
    for (int64_t index = 0; index < real->count && fit->views; index++)
        fit->views[index] = facing_view(real, &fit->geometry, index);
}

/* On the ideal detector, from the point where the central ray meets it. */
struct spot {
    double across, up;
};

/* Where the point falls that is so many columns and rows from the real detector's middle. */
static struct spot spot_of(const struct projection_matrix *ideal, const struct view *real,
                           double columns, double rows) {
    const struct vector point =
        vector_moved(vector_moved(real->middle, real->column_step, columns), real->row_step, rows);
    const double depth = fmax(linear_form_at(ideal->depth, point), 1e-9);
    return (struct spot){.across = linear_form_at(ideal->column, point) / depth,
                         .up = linear_form_at(ideal->row, point) / depth};
}

/* Where the real detector falls, over all views. */
struct footprint {
    double left, right, bottom, top; /* the farthest that a corner reaches */
    double inner_left, inner_right;  /* between these, all rows of all views measure */
    double middle;                   /* across, in the mean */
    double row_distance;             /* likewise */
};

static void add_view(const struct geometry *real, const struct geometry *ideal, int64_t index,
                     struct footprint *all) {
    const struct projection_matrix matrix = shadow_matrix(ideal, index);
    const struct view view = geometry_view(real, index);
    double across[4];
    for (int corner = 0; corner < 4; corner++) {
        const struct spot spot =
            spot_of(&matrix, &view, (corner & 1 ? 0.5 : -0.5) * (double)(real->columns - 1),
                    (corner & 2 ? 0.5 : -0.5) * (double)(real->rows - 1));
        across[corner] = spot.across;
        all->bottom = fmin(all->bottom, spot.up);
        all->top = fmax(all->top, spot.up);
    }
    qsort(across, COUNT_OF(across), sizeof *across, compare_doubles);
    all->left = fmin(all->left, across[0]);
    all->inner_left = fmax(all->inner_left, across[1]);
    all->inner_right = fmin(all->inner_right, across[2]);
    all->right = fmax(all->right, across[3]);

    const struct spot middle = spot_of(&matrix, &view, 0, 0);
    all->middle += middle.across / (double)real->count;
    all->row_distance += hypot(spot_of(&matrix, &view, 1, 0).up - middle.up,
                               spot_of(&matrix, &view, 0, 1).up - middle.up) /
                         (double)real->count;
}

static struct footprint footprint_of(const struct geometry *real, const struct geometry *ideal) {
    struct footprint all = {.left = INFINITY,
                            .right = -INFINITY,
                            .bottom = INFINITY,
                            .top = -INFINITY,
                            .inner_left = -INFINITY,
                            .inner_right = INFINITY};
    for (int64_t index = 0; index < real->count; index++)
        add_view(real, ideal, index, &all);
    return all;
}

static status check_footprint(const struct geometry *real, const struct footprint *seen) {
    const double most = 4 * (double)(real->rows + real->columns);
    const double columns = seen->right - seen->left;
    const double rows = (seen->top - seen->bottom) / seen->row_distance;
    if (!(columns < most && rows < most))
        return fail_input(
            "no analytic method is valid for these views: as their sources see it, "
            "the detector of %lld x %lld pixels ranges over %.4g x %.4g. " SOLVERS_ADVICE,
            (long long)real->rows, (long long)real->columns, rows, columns);
    if (seen->left > 0 || seen->right < 0)
        return fail_input("no analytic method is valid for these views: the axis that they turn "
                          "about passes %.4g mm beside the detector. " SOLVERS_ADVICE,
                          fmax(seen->left, -seen->right) * real->millimetres);
    return STATUS_OK;
}

/* Halves that are joined fade out towards the near edge, so all views must measure up to that. */
static void size_detector(struct footprint seen, bool blends, struct geometry *ideal) {
    if (blends && seen.middle > 0 && seen.inner_left < -1)
        seen.left = seen.inner_left;
    if (blends && seen.middle < 0 && seen.inner_right > 1)
        seen.right = seen.inner_right;
    ideal->columns = (int64_t)ceil(seen.right - seen.left - slack) + 1;
    ideal->rows = (int64_t)ceil((seen.top - seen.bottom) / seen.row_distance - slack) + 1;
    ideal->orbit.aspect = seen.row_distance;
    ideal->orbit.center =
        seen.middle < -slack ? (double)ideal->columns - 1 - seen.right : -seen.left;
    ideal->orbit.central_row = -seen.bottom / seen.row_distance;
}

status fitted_orbit_create(const struct geometry *real, bool must_blend, struct fitted_orbit *fit) {
    *fit = (struct fitted_orbit){0};
    const struct turning *turning = &fit->turning;
    struct coverage coverage = {0};
    status result = turning_fit(real, &fit->turning);
    if (!result)
        result = angles_coverage(turning->angles, real->count, &coverage);
    if (result)
        return result;
    if (real->beam == BEAM_PARALLEL && coverage.missing > most_missing)
        return fail_input("the arc is too short: the views leave out %.1f degrees of a half "
                          "turn. " SOLVERS_ADVICE,
                          coverage.missing * 180 / PI);
    if (!turning->is_plain && !(fit->views = memory_zeroed(real->count, sizeof *fit->views)))
        return fail_memory("the views");

    /* A detector of one pixel, on the central ray, serves to measure the real one. */
    fit->geometry = (struct geometry){.beam = real->beam,
                                      .count = real->count,
                                      .rows = 1,
                                      .columns = 1,
                                      .orbit = {.source = turning->source,
                                                .aspect = 1,
                                                .laminography = turning->laminography,
                                                .angles = turning->angles,
                                                .heights = turning->heights,
                                                .placement = &turning->placement},
                                      .free_views = fit->views,
                                      .bin = 1,
                                      .row_bin = 1,
                                      .millimetres = real->millimetres};
    place_views(real, fit);
    const struct footprint seen = footprint_of(real, &fit->geometry);
    result = check_footprint(real, &seen);
    if (result)
        return result;
    const bool is_offset = fabs(seen.middle) > wide_offset * (seen.right - seen.left + 1);
    fit->blends = must_blend || (coverage.full_turn && is_offset);
    size_detector(seen, fit->blends, &fit->geometry);
    fit->edges =
        (struct measured_edges){.left = (float)-seen.inner_left, .right = (float)seen.inner_right};
    place_views(real, fit);
    return STATUS_OK;
}

void fitted_orbit_widen(const struct geometry *real, const int64_t added[2],
                        struct fitted_orbit *fit) {
    fit->geometry.columns += added[0] + added[1];
    fit->geometry.orbit.center += (double)added[0];
    place_views(real, fit);
}

double fitted_orbit_axis_column(const struct fitted_orbit *fit, const struct geometry *real) {
    const struct vector point = placement_point(&fit->turning.placement, vector_of(0, 0, 0));
    double sum = 0;
    for (int64_t index = 0; index < real->count; index++) {
        const struct projection_matrix matrix = shadow_matrix(real, index);
        sum += linear_form_at(matrix.column, point) / linear_form_at(matrix.depth, point);
    }
    return sum / (double)real->count;
}

void fitted_orbit_free(struct fitted_orbit *fit) {
    turning_free(&fit->turning);
    free(fit->views);
    *fit = (struct fitted_orbit){0};
}
