#include "tomo/analytic/cone.h"

#include "tomo/geometry/angles.h"

#include <stdlib.h>

/* The projections along their arc. Each end reaches half a step beyond its last projection. */
struct traced_orbit {
    struct folded_angle *angles;
    bool is_full;
    double start, length;
    struct arc widest_gap;
    struct wedges wedges;
};

/* Free its angles even after failure. */
static status trace_orbit(const struct scan *seen, struct traced_orbit *orbit) {
    const int64_t count = seen->frames[ROLE_PROJECTION];
    struct coverage coverage = {0};
    *orbit = (struct traced_orbit){.angles = angles_unroll(seen->angles, count)};
    if (!orbit->angles)
        return fail_memory("the angles");
    const status result = angles_coverage(seen->angles, count, &coverage);
    orbit->is_full = coverage.full_turn;
    orbit->widest_gap = coverage_gap(&coverage);
    orbit->start = orbit->angles[0].angle - coverage.step / 2;
    orbit->length =
        orbit->is_full ? 2 * PI : orbit->angles[count - 1].angle + coverage.step / 2 - orbit->start;
    if (result)
        return result;
    return angles_wedges(seen->angles, count, 2 * PI, ANGLES_LEAST_WEDGE, &orbit->wedges);
}

static double half_fan(const struct cone_shape *shape, double axis) {
    return atan(fmax(axis, (double)shape->columns - 1 - axis) / shape->source);
}

status cone_check_arc(const struct cone_shape *shape, const struct scan *seen, double axis) {
    struct traced_orbit orbit;
    const status result = trace_orbit(seen, &orbit);
    const double fan = 2 * half_fan(shape, axis);
    free(orbit.angles);
    /* A scan that was planned for an axis in the very middle may lack a little. */
    if (!result && !orbit.is_full && orbit.length < PI + 0.9 * fan)
        return fail_input("the arc is too short: the angles cover %.1f degrees, and a fan of %.1f "
                          "degrees needs %.1f; the turn has %s. " SOLVERS_ADVICE,
                          orbit.length * 180 / PI, fan * 180 / PI, 180 + fan * 180 / PI,
                          angles_name_gap(orbit.widest_gap).text);
    return result;
}

status cone_check_source(const struct cone_shape *shape, const struct scan *seen, int size) {
    const double millimetres = seen->pixel_size / 1e3;
    if (shape->source <= 0.505 * size)
        return fail_input("the source is inside the volume: it is %g mm from the axis, and the "
                          "slices reach %g mm from it; "
                          "check --source-axis, --source-detector and --pixel-size",
                          shape->source * millimetres, size * millimetres / 2);
    return STATUS_OK;
}

status cone_check(const struct cone_shape *shape, const struct scan *seen, double axis, int size) {
    const status result = cone_check_source(shape, seen, size);
    return result ? result : cone_check_arc(shape, seen, axis);
}

status laminography_check_turn(const struct geometry *geometry) {
    const double tilt = geometry->orbit.laminography;
    struct coverage coverage;
    const status result = angles_coverage(geometry->orbit.angles, geometry->count, &coverage);
    if (result || !laminography_is_steep(tilt) || coverage.full_turn || coverage.gap <= PI / 4)
        return result;
    return fail_input("laminography at %.1f degrees needs a full turn, but the angles have "
                      "%s. " SOLVERS_ADVICE,
                      tilt * 180 / PI, angles_name_gap(coverage_gap(&coverage)).text);
}

struct range cone_rows_for(const struct cone_shape *shape, int size, struct range slices) {
    assert(shape->source > size / 2.0);
    const double nearest = shape->source / (shape->source - size / 2.0);
    const double farthest = shape->source / (shape->source + size / 2.0);
    const double top = (double)(slices.start + shape->rows_above) - shape->middle_row;
    const double bottom = (double)(slices.stop - 1 + shape->rows_above) - shape->middle_row;
    const double first = floor(shape->middle_row + fmin(top * nearest, top * farthest) - 0.01);
    const double last = ceil(shape->middle_row + fmax(bottom * nearest, bottom * farthest) + 0.01);
    /* Beyond the detector its edge repeats, so there is always a row. */
    return (struct range){clamped((int64_t)first, 0, shape->rows - 1),
                          clamped((int64_t)last, 0, shape->rows - 1) + 1};
}

const struct arc *cone_unseen_wedge(const struct cone_shape *shape, const struct wedges *wedges) {
    const double fan = 2 * half_fan(shape, (double)(shape->columns - 1) / 2);
    for (int i = 1; i < wedges->count; i++) {
        const struct arc *own = &wedges->widest[i];
        for (const struct arc *other = wedges->widest; other < own; other++) {
            /* The rays of the source angle β come back from β + π ± fan. */
            const double apart = fabs(remainder(
                own->start + own->length / 2 + PI - other->start - other->length / 2, 2 * PI));
            if ((own->length + other->length) / 2 + fan - apart > 2 * wedges->step)
                return own;
        }
    }
    return NULL;
}

/* The views' weights are their arcs modulo `period`, and add up to `arc`. */
static status fill_views(const struct scan *seen, const struct traced_orbit *orbit, double period,
                         double arc, int padded, struct cone_view *views) {
    const int64_t count = seen->frames[ROLE_PROJECTION];
    double *weights = memory_zeroed(count, sizeof *weights);
    if (!weights)
        return fail_memory("the angles");
    const status result = angles_weights(seen->angles, count, period, weights);
    const double per_length = seen->pixel_size > 0 ? 1e4 / seen->pixel_size : 1;
    const double scale = arc / PI * per_length / padded;
    for (int64_t i = 0; i < count; i++) {
        const struct folded_angle *at = &orbit->angles[i];
        views[at->index] = (struct cone_view){.cosine = (float)cos(at->angle),
                                              .sine = (float)sin(at->angle),
                                              .weight = (float)(weights[at->index] * scale),
                                              .turned = (float)(at->angle - orbit->start)};
    }
    free(weights);
    return result;
}

/* An orbit with one gap is a short scan, and takes Parker's weights. */
static struct cone_gaps gaps_of(const struct traced_orbit *orbit) {
    struct cone_gaps gaps = {.count = orbit->wedges.count > 1 ? orbit->wedges.count : 0};
    for (int i = 0; i < gaps.count; i++) {
        const struct arc gap = orbit->wedges.widest[i];
        gaps.middles[i] = (float)(gap.start + gap.length / 2 - orbit->start);
        gaps.half_lengths[i] = (float)(gap.length / 2);
    }
    return gaps;
}

status cone_make_views(const struct scan *seen, int padded, struct cone_view *views,
                       struct cone_redundancy *redundancy) {
    assert(padded > 0);
    struct traced_orbit orbit;
    status result = trace_orbit(seen, &orbit);
    if (!result)
        result = fill_views(seen, &orbit, 2 * PI, orbit.length, padded, views);
    redundancy->spare = orbit.is_full ? -1.0F : (float)fmax(0, (orbit.length - PI) / 2);
    redundancy->gaps = gaps_of(&orbit);
    free(orbit.angles);
    return result;
}

status cone_make_even_views(const struct scan *seen, double period, int padded,
                            struct cone_view *views, struct cone_redundancy *redundancy) {
    assert(padded > 0);
    struct traced_orbit orbit;
    status result = trace_orbit(seen, &orbit);
    if (!result)
        result = fill_views(seen, &orbit, period, 2 * PI, padded, views);
    *redundancy = (struct cone_redundancy){.spare = -1};
    free(orbit.angles);
    return result;
}

/* The last of the `count` angles that is not above `angle`, or the first. */
static int angle_before(const struct folded_angle *angles, int count, double angle) {
    int before = 0;
    for (int step = SCAN_MOST_FRAMES; step > 0; step /= 2)
        if (before + step < count && angles[before + step].angle <= angle)
            before += step;
    return before;
}

/* One column of the view at `angle`, between the two projections around it. */
static void interpolate(const struct traced_orbit *orbit, struct grid grid, const float *sinograms,
                        int x, double angle, float *view) {
    const struct folded_angle *angles = orbit->angles;
    if (orbit->is_full)
        angle -= 2 * PI * floor((angle - angles->angle) / (2 * PI));
    /* Only in a full turn does the first projection follow the last. */
    const int before = angle_before(angles, orbit->is_full ? grid.frames : grid.frames - 1, angle);
    const int after = (before + 1) % grid.frames;
    const double gap = angles[after].angle + (after == 0 ? 2 * PI : 0) - angles[before].angle;
    const float share =
        gap > 0 ? (float)fmin(fmax((angle - angles[before].angle) / gap, -1), 2) : 0;
    for (int y = 0; y < grid.rows; y++)
        view[grid_place(grid, x, y, 0)] =
            (1 - share) * sinograms[grid_place(grid, x, y, (int)angles[before].index)] +
            share * sinograms[grid_place(grid, x, y, (int)angles[after].index)];
}

status cone_make_parallel(const struct cone_shape *shape, const struct scan *seen, double axis,
                          const float *sinograms, float *parallel, double *angles, int64_t *count) {
    const struct grid grid = {.columns = (int)seen->columns,
                              .rows = (int)seen->rows,
                              .frames = (int)seen->frames[ROLE_PROJECTION]};
    struct traced_orbit orbit;
    const status result = trace_orbit(seen, &orbit);
    const double length =
        orbit.is_full ? 2 * PI : fmax(PI, orbit.length - 2 * half_fan(shape, axis));
    *count = result ? 0 : clamped(llround(grid.frames * length / orbit.length), 2, grid.frames);
    for (int64_t i = 0; i < *count && orbit.angles; i++) {
        angles[i] =
            orbit.start + (orbit.length - length) / 2 + length * ((double)i + 0.5) / (double)*count;
        for (int x = 0; x < grid.columns; x++)
            interpolate(&orbit, grid, sinograms, x, angles[i] + atan((x - axis) / shape->source),
                        parallel + grid_place(grid, 0, 0, (int)i));
    }
    free(orbit.angles);
    return result;
}
