#include "tomo/geometry/helix.h"

#include "core/memory.h"
#include "tomo/geometry/angles.h"

#include <assert.h>
#include <stdlib.h>

/* With longer steps, the rays between two projections cannot be interpolated. */
static const double longest_step = 30 * PI / 180;
/* Heights off the helix are made up for by moving rows. In a cone that is exact only on the axis,
 * and may be wrong by so many pixels at the rim. Each such row is also lost to the windows. */
static const double most_rim_error = 1, most_deviating_share = 1.0 / 8;

/* A gap is more than so many usual steps, and radians. */
static const double least_gap_steps = 2.5, least_gap = 2 * PI / 180;

/* Angles that start again at each turn are counted on. */
static status unwind_angles(struct helix *helix) {
    const double *angles = helix->geometry.orbit.angles;
    const int64_t count = helix->geometry.count;
    double *turned = helix->turned;
    for (int64_t i = 1; i < count; i++)
        turned[i] = turned[i - 1] + remainder(angles[i] - angles[i - 1], 2 * PI);
    helix->sense = turned[count - 1] < 0 ? -1 : 1;
    for (int64_t i = 1; i < count; i++) {
        turned[i] *= helix->sense;
        if (turned[i] < turned[i - 1])
            return fail_input("a helix turns one way, but projection %lld goes back by %.3g "
                              "degrees. " SOLVERS_ADVICE,
                              (long long)i, in_degrees(turned[i - 1] - turned[i]));
    }
    return STATUS_OK;
}

/* The median of the steps that move at all. */
static status find_step(struct helix *helix) {
    double *steps = memory_zeroed(helix->geometry.count, sizeof *steps);
    if (!steps)
        return fail_memory("the angles");
    size_t count = 0;
    for (int64_t i = 1; i < helix->geometry.count; i++)
        if (helix->turned[i] > helix->turned[i - 1])
            steps[count++] = helix->turned[i] - helix->turned[i - 1];
    qsort(steps, count, sizeof *steps, compare_doubles);
    helix->step = steps[count / 2];
    free(steps);
    if (helix->step == 0 || helix->step > longest_step)
        return fail_input("the helix turns by %.1f degrees from one projection to the next, and "
                          "back-projection needs more than 0 and at most %.0f. " SOLVERS_ADVICE,
                          in_degrees(helix->step), in_degrees(longest_step));
    return STATUS_OK;
}

static void find_gaps(struct helix *helix) {
    for (int64_t i = 1; i < helix->geometry.count; i++) {
        const double gap = helix_step_to(helix, i);
        if (gap <= fmax(least_gap_steps * helix->step, least_gap))
            continue;
        int place = helix->gap_count;
        for (; place > 0 && helix_step_to(helix, helix->after_gaps[place - 1]) < gap; place--)
            if (place < HELIX_MOST_GAPS)
                helix->after_gaps[place] = helix->after_gaps[place - 1];
        if (place < HELIX_MOST_GAPS)
            helix->after_gaps[place] = i;
        helix->gap_count = (int)smaller(helix->gap_count + 1, HELIX_MOST_GAPS);
    }
}

/* By least squares. */
static void fit_heights(struct helix *helix) {
    const struct geometry *geometry = &helix->geometry;
    double mean_turned = 0;
    double mean_height = 0;
    for (int64_t i = 0; i < geometry->count; i++) {
        mean_turned += helix->turned[i] / (double)geometry->count;
        mean_height += geometry_height(geometry, i) / (double)geometry->count;
    }
    double variance = 0;
    double covariance = 0;
    for (int64_t i = 0; i < geometry->count; i++) {
        const double away = helix->turned[i] - mean_turned;
        variance += away * away;
        covariance += away * (geometry_height(geometry, i) - mean_height);
    }
    /* A rise of 0 would divide by it, and one this small moves nothing. */
    helix->rise = copysign(fmax(fabs(covariance / variance), 1e-9), covariance);
    helix->first_height = mean_height - helix->rise * mean_turned;
}

static status check_heights(struct helix *helix) {
    const struct geometry *geometry = &helix->geometry;
    int64_t worst = 0;
    for (int64_t i = 0; i < geometry->count; i++) {
        const double off =
            fabs(geometry_height(geometry, i) - helix_height(helix, helix->turned[i]));
        if (off > helix->most_deviation) {
            helix->most_deviation = off;
            worst = i;
        }
    }
    double allowed = most_deviating_share * (double)geometry->rows * geometry->orbit.aspect;
    if (helix->curvature > 0)
        allowed =
            fmin(allowed, most_rim_error / (helix->curvature * (double)geometry->columns / 2));
    if (helix->most_deviation > allowed)
        return fail_input("the heights do not follow the angle: projection %lld is %.4g mm off the "
                          "helix that fits best, whose pitch is %.4g mm, and back-projection "
                          "allows %.4g mm. " SOLVERS_ADVICE,
                          (long long)worst, helix->most_deviation * geometry->millimetres,
                          helix_pitch(helix), allowed * geometry->millimetres);
    return STATUS_OK;
}

/* The ray at u on the detector, from the source at β, is parallel to the view at β − atan(u/D). */
static void find_arc(struct helix *helix) {
    const struct geometry *geometry = &helix->geometry;
    const double to_last = (double)geometry->columns - 1 - geometry->orbit.center;
    const double first = helix->sense * atan(-geometry->orbit.center * helix->curvature);
    const double last = helix->sense * atan(to_last * helix->curvature);
    helix->fan = (struct interval){.low = fmin(first, last), .high = fmax(first, last)};
    helix->arc = (struct interval){.low = -helix->step / 2 - helix->fan.low,
                                   .high = helix->turned[geometry->count - 1] + helix->step / 2 -
                                           helix->fan.high};
}

status helix_fit(const struct geometry *geometry, struct helix *helix) {
    assert(!geometry->free_views && geometry->count > 0);
    *helix =
        (struct helix){.geometry = *geometry,
                       .turned = memory_zeroed(geometry->count, sizeof(double)),
                       .curvature = geometry->beam == BEAM_CONE ? 1 / geometry->orbit.source : 0};
    if (!helix->turned)
        return fail_memory("the angles");
    if (geometry->orbit.laminography != 0)
        return fail_input(
            "no back-projection is valid for a helix with --laminography %g. " SOLVERS_ADVICE,
            in_degrees(geometry->orbit.laminography));
    status result = unwind_angles(helix);
    if (!result)
        result = find_step(helix);
    if (result)
        return result;
    find_gaps(helix);
    fit_heights(helix);
    find_arc(helix);
    return check_heights(helix);
}

void helix_free(struct helix *helix) {
    free(helix->turned);
    helix->turned = NULL;
}

double helix_pitch(const struct helix *helix) {
    return 2 * PI * fabs(helix->rise) * helix->geometry.millimetres;
}

/* The last projection that has not turned further; or the first. */
static int64_t projection_before(const struct helix *helix, double turned) {
    int64_t before = 0;
    for (int64_t step = SCAN_MOST_FRAMES; step > 0; step /= 2)
        if (before + step < helix->geometry.count && helix->turned[before + step] <= turned)
            before += step;
    return before;
}

struct range helix_projections_around(const struct helix *helix, double low, double high) {
    return (struct range){.start = projection_before(helix, low),
                          .stop =
                              smaller(projection_before(helix, high) + 2, helix->geometry.count)};
}
