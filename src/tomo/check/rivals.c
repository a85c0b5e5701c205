#include "tomo/check/rivals.h"

#include "tomo/check/sinogram.h"

#include <string.h>

enum { MOST_RUNGS = 7, REFINEMENTS = 3 };

/* A part of each view's step is taken up by the slice, so a longer one arrives sooner. */
static const double over_relaxation = 1.4;

struct point {
    double value;
    struct rival rival;
};

static double *field_of(struct trial_geometry *geometry, enum parameter parameter) {
    double *const fields[] = {[PARAMETER_CENTER] = &geometry->center,
                              [PARAMETER_ROLL] = &geometry->roll,
                              [PARAMETER_DIVERGENCE] = &geometry->divergence,
                              [PARAMETER_STRETCH] = &geometry->stretch,
                              [PARAMETER_CENTRAL_ROW] = &geometry->central_row};
    return fields[parameter];
}

/* The first step of a search, which moves the field's rim by about a column, and the furthest. */
struct stride {
    double first, furthest;
};

static struct stride stride_of(const struct contest *contest, enum parameter parameter) {
    const double radius = gauge_radius(contest->gauge);
    const struct stride strides[] = {
        [PARAMETER_CENTER] = {.first = 0.5, .furthest = radius / 2},
        [PARAMETER_ROLL] = {.first = 0.5 / radius, .furthest = 0.2},
        [PARAMETER_DIVERGENCE] = {.first = 1 / (radius * radius), .furthest = 0.5 / radius},
        [PARAMETER_STRETCH] = {.first = 0.01, .furthest = 0.33},
        [PARAMETER_CENTRAL_ROW] = {.first = 1,
                                   .furthest = contest->miniature->detector_rows / 2.0}};
    return strides[parameter];
}

bool rival_is_closed(const struct contest *contest, const struct trial_geometry *geometry) {
    const double span = miniature_span(contest->miniature) * geometry->stretch;
    const double fan = 2 * asin(fabs(geometry->divergence) * gauge_radius(contest->gauge));
    return span - fan > PI - 1.6 * span / contest->miniature->views;
}

struct rival rival_of(const struct contest *contest, struct trial_geometry geometry) {
    if (contest->must_close && !rival_is_closed(contest, &geometry))
        return (struct rival){.geometry = geometry};
    return (struct rival){.geometry = geometry,
                          .misfit = gauge_measure(contest->gauge, &geometry, contest->lines)};
}

static struct point point_at(const struct contest *contest, struct trial_geometry geometry,
                             enum parameter parameter, double value) {
    *field_of(&geometry, parameter) = value;
    return (struct point){.value = value, .rival = rival_of(contest, geometry)};
}

/* Another central row shows another part of the sample, so its misfit counts as a share. */
static double cost_of(const struct point *point, enum parameter parameter) {
    const struct misfit misfit = point->rival.misfit;
    if (parameter == PARAMETER_CENTRAL_ROW)
        return misfit.varying > 0 ? misfit_variance(misfit) / misfit.varying : INFINITY;
    return misfit_variance(misfit);
}

/* Narrows three ascending points, of which the middle one is best, by parabolas. */
static struct rival narrow(const struct contest *contest, enum parameter parameter,
                           struct point three[3]) {
    for (int round = 0; round < REFINEMENTS; round++) {
        const double left = three[1].value - three[0].value;
        const double right = three[2].value - three[1].value;
        const double left_rise = cost_of(&three[0], parameter) - cost_of(&three[1], parameter);
        const double right_rise = cost_of(&three[2], parameter) - cost_of(&three[1], parameter);
        const double move = (left_rise * right * right - right_rise * left * left) /
                            (2 * (left_rise * right + right_rise * left));
        if (!isfinite(move) || fabs(move) < 0.02 * stride_of(contest, parameter).first)
            break;
        const struct point next =
            point_at(contest, three[1].rival.geometry, parameter, three[1].value + move);
        const int side = move < 0 ? 0 : 2;
        if (cost_of(&next, parameter) < cost_of(&three[1], parameter)) {
            three[2 - side] = three[1];
            three[1] = next;
        } else {
            three[side] = next;
        }
    }
    return three[1].rival;
}

/* Goes out to both sides in doubling steps: at least `least_rungs`, and on while the cost falls. */
static struct rival climb(const struct contest *contest, struct rival start,
                          enum parameter parameter, int least_rungs) {
    const struct stride stride = stride_of(contest, parameter);
    struct point ladder[2 * MOST_RUNGS + 1];
    struct point *middle = &ladder[MOST_RUNGS];
    *middle = (struct point){.value = *field_of(&start.geometry, parameter), .rival = start};
    struct point *best = middle;
    struct point *ends[2] = {middle, middle};
    for (int side = 0; side < 2; side++) {
        const int sign = 2 * side - 1;
        double step = stride.first;
        for (int rung = 0; rung < MOST_RUNGS && step <= stride.furthest; rung++, step *= 2) {
            if (rung >= least_rungs && best != ends[side])
                break;
            ends[side] += sign;
            *ends[side] = point_at(contest, start.geometry, parameter, middle->value + sign * step);
            if (cost_of(ends[side], parameter) < cost_of(best, parameter))
                best = ends[side];
        }
    }
    if (best == ends[0] || best == ends[1])
        return best->rival;
    return narrow(contest, parameter, best - 1);
}

struct rival rival_search(const struct contest *contest, struct rival start,
                          enum parameter parameter) {
    return climb(contest, start, parameter, MOST_RUNGS);
}

struct rival rival_refine(const struct contest *contest, struct rival start,
                          enum parameter parameter) {
    return climb(contest, start, parameter, 1);
}

struct rival rival_search_rows(const struct contest *contest, struct rival start) {
    const enum parameter parameter = PARAMETER_CENTRAL_ROW;
    const struct miniature *miniature = contest->miniature;
    struct point best = {.value = start.geometry.central_row, .rival = start};
    for (int kept = 0; kept < miniature->rows; kept++) {
        const struct point point =
            point_at(contest, start.geometry, parameter, miniature->kept_rows[kept]);
        if (cost_of(&point, parameter) < cost_of(&best, parameter))
            best = point;
    }
    return rival_refine(contest, best.rival, parameter);
}

struct rival rival_opposite(const struct contest *contest, struct rival rival,
                            enum parameter parameter) {
    struct trial_geometry used = contest->miniature->used;
    const double value = 2 * *field_of(&used, parameter) - *field_of(&rival.geometry, parameter);
    return point_at(contest, rival.geometry, parameter, value).rival;
}

struct rival rival_match_views(const struct contest *contest, struct rival start, int rounds,
                               struct shift *shifts) {
    const int count = contest->miniature->views;
    memmove(shifts, start.geometry.shifts, (size_t)count * sizeof *shifts);
    start.geometry.shifts = shifts;
    struct view_misfit views[SINOGRAM_MOST_VIEWS];
    for (int round = 0; round < rounds; round++) {
        gauge_measure_views(contest->gauge, &start.geometry, contest->lines, views);
        for (int view = 0; view < count; view++)
            shifts[view].columns += over_relaxation * views[view].step;
    }
    return rival_of(contest, start.geometry);
}
