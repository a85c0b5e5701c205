#include "run/survey/missing_rays.h"

#include "core/observer.h"
#include "core/text.h"
#include "tomo/analytic/cone.h"
#include "tomo/geometry/turning.h"
#include "tomo/resample/fitted_orbit.h"
#include "tomo/resample/straight_detector.h"

/* With fewer, many turns are one scan, as with golden angles. */
enum { LEAST_VIEWS_IN_TURN = 8 };
/* The share of the detector by which an axis must be off for a sample to pass one edge only. */
static const double far_offset = 1.0 / 8;
/* A wider gap in a half turn costs some percent, though the weights bridge it. */
static const double least_named_gap = 6.5 * PI / 180;

/* For the end of a warning. */
static const char *advice_for(const struct wanted_slices *wanted) {
    return wanted->is_solved ? "" : ". " SOLVERS_ADVICE;
}

static void warn_of_turns(struct observer *observer, const struct coverage *coverage,
                          int64_t count) {
    const int64_t each = llround((double)(count - 1) * 2 * PI / fmax(PI, coverage->span));
    if (coverage->span > 3.5 * PI && each >= LEAST_VIEWS_IN_TURN)
        log_warning(observer,
                    "the angles span %.1f turns, which are averaged into one volume; --time-series "
                    "%lld makes one for each turn, and --projections takes a part of them",
                    coverage->span / (2 * PI), (long long)each);
}

/* False if there is none to name. `when` is empty, or names a time. */
static bool name_wedge(struct observer *observer, const struct geometry *geometry,
                       const struct wedges *wedges, const char *when, const char *advice) {
    if (wedges->count == 0)
        return false;
    if (laminography_is_steep(geometry->orbit.laminography)) {
        log_warning(observer,
                    "laminography needs a full turn, but the angles%s have %s, so features will be "
                    "smeared in one direction%s",
                    when, angles_name_gap(wedges->widest[0]).text, advice);
        return true;
    }
    if (geometry->beam == BEAM_CONE) {
        const struct cone_shape cone = {.source = geometry->orbit.source,
                                        .columns = geometry->columns};
        const struct arc *unseen = cone_unseen_wedge(&cone, wedges);
        if (unseen)
            log_warning(observer,
                        "the angles%s have %s, and not all of its rays are measured from the other "
                        "side, so features will be smeared in one direction%s",
                        when, angles_name_gap(*unseen).text, advice);
        return unseen != NULL;
    }
    log_warning(observer,
                "the angles%s leave out %.1f degrees of a half turn, so features will be "
                "smeared in one direction; they have %s%s%s",
                when, wedges->missing * 180 / PI, angles_name_gap(wedges->widest[0]).text,
                wedges->count > 1 ? ", and narrower ones" : "", advice);
    return true;
}

/* Names the first time that lacks a wedge of rays: any of them may have lost projections. The
 * `angles` are those of all times. */
static status warn_of_wedges(const struct scan_file *file, const struct geometry *geometry,
                             const double *angles, const char *advice) {
    const bool sides_differ =
        geometry->beam == BEAM_CONE || laminography_is_steep(geometry->orbit.laminography);
    const double period = sides_differ ? 2 * PI : PI;
    const double least = sides_differ ? ANGLES_LEAST_WEDGE : least_named_gap;
    for (int64_t time = file->times.start; time < file->times.stop; time++) {
        const struct range frames = scan_file_time(file, time);
        struct wedges wedges;
        const status result =
            angles_wedges(angles + frames.start, range_length(frames), period, least, &wedges);
        if (result)
            return result;
        char when[48] = "";
        if (file->time_length > 0)
            text_append(when, sizeof when, " of time %lld", (long long)time);
        if (name_wedge(file->observer, geometry, &wedges, when, advice))
            break;
    }
    return STATUS_OK;
}

/* By the angles about the circle that the views of all times lie near, if there is one. */
static status warn_of_free_wedges(const struct scan_file *file,
                                  const struct wanted_slices *wanted) {
    struct geometry all =
        geometry_of_scan(&file->scan, 0, wanted->geometry.bin, wanted->geometry.row_bin);
    struct turning turning;
    status result = turning_fit(&all, &turning);
    all.orbit.source = turning.source;
    all.orbit.laminography = turning.laminography;
    if (!result && !turning.heights)
        result = warn_of_wedges(file, &all, turning.angles, advice_for(wanted));
    turning_free(&turning);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

/* Only a full turn makes up for the rays that pass the near edge. One that is nearly full is told
 * of where its halves would be joined. */
static void warn_of_offset(const struct scan_file *file, const struct wanted_slices *wanted,
                           const struct coverage *coverage, const bool shaded_edges[2]) {
    const struct geometry *geometry = &wanted->geometry;
    const double axis = (geometry->orbit.center + 0.5) * geometry->bin - 0.5;
    const double last = (double)file->scan.columns - 1;
    const bool is_far_off = fabs(axis - last / 2) > far_offset * (double)file->scan.columns;
    if (coverage->gap < PI / 2 || coverage->full_turn || !is_far_off)
        return;
    if (geometry->beam == BEAM_CONE || shaded_edges[axis > last / 2])
        log_warning(file->observer,
                    "the axis is far off the middle, %.0f columns from the near edge, and such an "
                    "offset scan needs a full turn, but the angles cover %.1f degrees. Rays are "
                    "missing, and the slices are wrong, if the sample reaches beyond that edge",
                    fmin(axis, last - axis), (2 * PI - coverage->gap + coverage->step) * 180 / PI);
}

/* A roll moves the axis by aspect·tan ρ columns from one row to the next. Where it is off the
 * detector, no ray passes near it. */
static void warn_of_lost_axis(struct observer *observer, const struct wanted_slices *wanted) {
    const struct geometry *geometry = &wanted->geometry;
    const struct orbit *orbit = &geometry->orbit;
    if (orbit->roll == 0)
        return;
    double center = orbit->center;
    for (int64_t index = 0; index < geometry->count; index++)
        center += geometry_shift(geometry, index).columns / (double)geometry->count;
    const struct range rows =
        wanted->grid_is_level ? wanted->slices : (struct range){0, geometry->rows};
    int64_t lost = 0;
    struct range kept = {0, 0};
    for (int64_t row = 0; row < geometry->rows; row++) {
        const double column =
            center + ((double)row - orbit->central_row) * orbit->aspect * tan(orbit->roll);
        if (column >= -0.5 && column <= (double)geometry->columns - 0.5)
            kept = range_hull(kept, (struct range){row, row + 1});
        else
            lost += range_holds(rows, row);
    }
    if (lost > 0)
        log_warning(observer,
                    "with a roll of %g degrees the axis is on the detector only in rows %lld:%lld. "
                    "Slices beyond them have no rays near the axis, and are wrong there",
                    in_degrees(orbit->roll), (long long)kept.start * geometry->row_bin,
                    (long long)kept.stop * geometry->row_bin);
}

/* Names the widest gap between one projection of a helix and the next, if it matters. */
static void warn_of_helix_gap(struct observer *observer, const struct helix *helix,
                              const char *advice) {
    if (helix->gap_count == 0)
        return;
    const int64_t after = helix->after_gaps[0];
    const double gap = helix_step_to(helix, after);
    if (gap > least_named_gap)
        log_warning(observer,
                    "the helix has a gap of %.1f degrees after %lld projections, so features near "
                    "z = %.4g mm may be smeared in one direction%s",
                    gap * 180 / PI, (long long)after,
                    helix_height(helix, helix->turned[after] - gap / 2) *
                        helix->geometry.millimetres,
                    advice);
}

/* A path that is no helix, or that leaves gaps, is for an analytic method to refuse. */
static status warn_of_helix(struct observer *observer, const struct wanted_slices *wanted) {
    const struct straight_detector detector = straight_detector_for(&wanted->geometry, false);
    const struct geometry straight = straight_detector_geometry(&detector, &wanted->geometry);
    struct helix helix;
    status result = helix_fit(&straight, &helix);
    if (!result)
        result = helix_aim(&helix, &wanted->grid, wanted->joins_halves,
                           straight.rows - wanted->geometry.rows);
    if (!result) {
        partial_slices_tell_of_helix(observer, wanted, &helix);
        warn_of_helix_gap(observer, &helix, advice_for(wanted));
    }
    helix_free(&helix);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

/* Views that fit no orbit are for the solvers, which need no particular rays. */
static status warn_of_free_views(const struct scan_file *file, const struct wanted_slices *wanted) {
    struct fitted_orbit fit;
    status result = fitted_orbit_create(&wanted->geometry, wanted->joins_halves, &fit);
    if (!result) {
        struct wanted_slices fitted = *wanted;
        fitted.joins_halves = fit.blends;
        if (fit.geometry.orbit.heights && !fit.geometry.free_views) {
            fitted.geometry = fit.geometry;
            result = warn_of_helix(file->observer, &fitted);
        } else {
            partial_slices_tell(file->observer, &fitted);
            result = warn_of_free_wedges(file, wanted);
        }
    }
    fitted_orbit_free(&fit);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

status missing_rays_warn(const struct scan_file *file, const struct coverage *coverage,
                         const struct wanted_slices *wanted, const bool shaded_edges[2]) {
    const struct geometry *geometry = &wanted->geometry;
    if (geometry->free_views)
        return warn_of_free_views(file, wanted);
    warn_of_offset(file, wanted, coverage, shaded_edges);
    warn_of_lost_axis(file->observer, wanted);
    if (geometry->orbit.heights)
        return warn_of_helix(file->observer, wanted);
    warn_of_turns(file->observer, coverage, geometry->count);
    partial_slices_tell(file->observer, wanted);
    return warn_of_wedges(file, geometry, file->scan.angles, advice_for(wanted));
}
