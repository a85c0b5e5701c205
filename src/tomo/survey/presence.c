#include "tomo/survey/presence.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* A zone with under this share of the brightest open beam lies behind a slit, and a lower
 * transmission than this is mostly noise. */
static const float least_beam = 0.05F, least_transmission = 0.01F;
/* Line integrals: the contrast, and the change of level, that a drifting beam explains; and the
 * depth of a shadow that it does not. */
static const double drift_contrast = 0.01, drift_level = 0.15, least_shadow = 0.2;
/* A contrast stands out at so many times the change from one projection to the next. */
static const double least_steps = 3;
/* Two frames show the same if they differ by less than this share of what is usual. */
static const double alike = 0.25;

enum { LONGEST_LAPSE = 5 }; /* projections */

struct views {
    const struct glances *projections, *flats;
    struct silhouette air;
    bool may_travel;
    double least_contrast; /* that neither noise nor drift explains */
    double *spare;         /* a value for each projection */
};

static int64_t brightest_frame(const struct glances *frames) {
    int64_t best = -1;
    for (int64_t i = 0; i < frames->count; i++)
        if (glances_can_judge(frames, i) && (best < 0 || frames->levels[i] > frames->levels[best]))
            best = i;
    return best;
}

static struct silhouette first_dark(const struct glances *darks) {
    for (int64_t i = 0; i < darks->count; i++)
        if (glances_can_judge(darks, i))
            return darks->silhouettes[i];
    return silhouette_filled(0);
}

/* The brightest flat is the least likely to have the sample in it. NaN where it has no beam. */
static struct silhouette open_beam(const struct glances *flats, const struct silhouette *dark) {
    const int64_t flat = brightest_frame(flats);
    if (flat < 0)
        return silhouette_filled(NAN);
    struct silhouette open = flats->silhouettes[flat];
    float most = 0;
    for (int zone = 0; zone < SILHOUETTE_ZONES; zone++) {
        open.zones[zone] -= dark->zones[zone];
        most = fmaxf(most, open.zones[zone]);
    }
    for (int zone = 0; zone < SILHOUETTE_ZONES; zone++)
        if (open.zones[zone] <= least_beam * most || most < 0.1F * dark->zones[zone])
            open.zones[zone] = NAN;
    return open;
}

static void take_logarithms(const struct glances *frames, const struct silhouette *dark,
                            const struct silhouette *open, float gain) {
    for (int64_t i = 0; i < frames->count; i++) {
        float *zones = frames->silhouettes[i].zones;
        for (int zone = 0; zone < SILHOUETTE_ZONES; zone++) {
            const float share = (zones[zone] - dark->zones[zone]) / (gain * open->zones[zone]);
            zones[zone] = isnan(share) ? NAN : -logf(fmaxf(share, least_transmission));
        }
    }
}

static void make_line_integrals(const struct scan *scan, const struct glances roles[ROLE_COUNT]) {
    if (scan->kind == INPUT_ATTENUATION)
        return;
    const struct silhouette dark = first_dark(&roles[ROLE_DARK]);
    const struct silhouette open =
        scan->kind == INPUT_COUNTS ? open_beam(&roles[ROLE_FLAT], &dark) : silhouette_filled(1);
    take_logarithms(&roles[ROLE_FLAT], &dark, &open, 1);
    take_logarithms(&roles[ROLE_PROJECTION], &dark, &open, scan_flat_gain(scan));
}

static struct difference change_at(const struct glances *frames, int64_t frame) {
    return silhouette_compare(&frames->silhouettes[frame], &frames->silhouettes[frame - 1]);
}

static status find_least_contrast(struct views *views) {
    const struct glances *projections = views->projections;
    for (int64_t i = 0; i < projections->count; i++) {
        const bool has_step = i > 0 && glances_can_judge(projections, i - 1);
        views->spare[i] = has_step ? change_at(projections, i).contrast : NAN;
    }
    double step = 0;
    const status result = glances_quartile(projections, views->spare, QUARTILE_LOWER, &step);
    views->least_contrast = isnan(step) ? INFINITY : fmax(drift_contrast, least_steps * step);
    return result;
}

static struct difference shadow_in(const struct views *views, const struct glances *frames,
                                   int64_t frame) {
    return silhouette_compare(&frames->silhouettes[frame], &views->air);
}

/* Whether a part of the frame is brighter than the open beam, and than both of its edges. */
static bool has_highlight(struct difference shadow) {
    const double depth = shadow.greatest - shadow.least;
    return shadow.least < fmin(0, shadow.lower_edge) - alike * depth;
}

struct likeness {
    int64_t projection;
    double contrast;
};

static struct likeness nearest_projection(const struct glances *projections,
                                          const struct silhouette *silhouette) {
    struct likeness nearest = {.projection = -1, .contrast = INFINITY};
    for (int64_t i = 0; i < projections->count; i++) {
        if (!glances_can_judge(projections, i))
            continue;
        const double contrast =
            silhouette_compare(&projections->silhouettes[i], silhouette).contrast;
        if (contrast < nearest.contrast)
            nearest = (struct likeness){.projection = i, .contrast = contrast};
    }
    return nearest;
}

/* Such a flat has a projection's shadow. A beam that drifts past a faint sample looks the same, but
 * then some projection is like the brightest flat too. */
static void find_sample_in_some_flats(const struct views *views) {
    const struct glances *flats = views->flats;
    const double faintest = nearest_projection(views->projections, &views->air).contrast;
    for (int64_t i = 0; i < flats->count; i++) {
        const struct difference shadow = shadow_in(views, flats, i);
        const bool is_shaded = glances_can_judge(flats, i) && !has_highlight(shadow) &&
                               shadow.contrast > views->least_contrast;
        if (!is_shaded || faintest < alike * shadow.contrast)
            continue;
        const struct likeness nearest =
            nearest_projection(views->projections, &flats->silhouettes[i]);
        if (nearest.contrast < alike * shadow.contrast)
            flats->faults[i] = FRAME_SAMPLE;
    }
}

static bool starts_series(const struct scan *scan, int64_t flat) {
    for (int series = 0; series < scan->flat_series; series++)
        if (scan->flat_stops[series] == flat)
            return true;
    return false;
}

static int64_t find_changed_flat(const struct scan *scan, const struct views *views) {
    const struct glances *flats = views->flats;
    for (int64_t i = 1; i < flats->count; i++) {
        if (!glances_can_judge(flats, i) || !glances_can_judge(flats, i - 1) ||
            starts_series(scan, i))
            continue;
        const struct difference change = change_at(flats, i);
        if (change.contrast > views->least_contrast &&
            change.greatest - change.least > least_shadow)
            return i;
    }
    return -1;
}

/* Against such flats one projection is blank, and in the others the sample's features are dark
 * where they are and bright where they were. */
static int64_t find_projection_like_flats(const struct views *views) {
    const struct glances *projections = views->projections;
    const struct likeness nearest = nearest_projection(projections, &views->air);
    const double least = fmax(views->least_contrast, nearest.contrast / alike);
    int64_t judged = 0;
    int64_t with_highlights = 0;
    for (int64_t i = 0; i < projections->count; i++) {
        if (!glances_can_judge(projections, i))
            continue;
        const struct difference shadow = shadow_in(views, projections, i);
        judged++;
        with_highlights += shadow.contrast > least && has_highlight(shadow);
    }
    return 3 * with_highlights > judged ? nearest.projection : -1;
}

/* How much of a sample a projection shows. One that is wider than the view only lowers the level.
 */
static double strength_of(double contrast, double mean) {
    return hypot(contrast, fmax(0, fabs(mean) - drift_level));
}

/* A sample that swings out of view, or that grows, passes through many faint projections. */
static bool fades_gradually(const struct views *views, const double *strengths, double usual) {
    const struct glances *projections = views->projections;
    int64_t faint = 0;
    for (int64_t i = 0; i < projections->count; i++) {
        if (!glances_can_judge(projections, i) || strengths[i] < alike * usual)
            continue;
        const struct difference shadow = shadow_in(views, projections, i);
        faint += strength_of(shadow.inner_contrast, shadow.mean) < 1.5 * alike * usual;
    }
    return 50 * faint > projections->count;
}

/* Whether the frame beside a run of empty ones, if there is such a frame, shows far more than they
 * do. Of one that was not read, that is not known. */
static bool ends_run(const struct glances *projections, const double *strengths, int64_t frame,
                     double run_strength) {
    if (frame < 0 || frame == projections->count || projections->faults[frame] != FRAME_SOUND)
        return true;
    return glances_can_judge(projections, frame) && alike * strengths[frame] >= run_strength;
}

/* Views that travel along the sample pass its ends and its gaps. So they lack it by a fault only
 * briefly, and between two that show it clearly. */
static bool is_sudden_lapse(const struct glances *projections, const double *strengths,
                            struct range run, double least) {
    const bool is_inside = run.start > 0 && run.stop < projections->count;
    return is_inside && range_length(run) <= LONGEST_LAPSE &&
           strengths[run.start - 1] > 2 * least && strengths[run.stop] > 2 * least;
}

static void mark_empty_runs(const struct views *views, const double *strengths, double least) {
    const struct glances *projections = views->projections;
    for (int64_t first = 0; first < projections->count; first++) {
        int64_t stop = first;
        double weakest = least;
        while (stop < projections->count && glances_can_judge(projections, stop) &&
               strengths[stop] < least)
            weakest = fmin(weakest, strengths[stop++]);
        const bool may_be_fault =
            !views->may_travel ||
            is_sudden_lapse(projections, strengths, (struct range){first, stop}, least);
        if (may_be_fault && ends_run(projections, strengths, first - 1, weakest) &&
            ends_run(projections, strengths, stop, weakest))
            memset(projections->faults + first, FRAME_SAMPLE, (size_t)(stop - first));
        first = stop;
    }
}

static status find_empty_projections(const struct views *views) {
    const struct glances *projections = views->projections;
    double *strengths = views->spare;
    for (int64_t i = 0; i < projections->count; i++) {
        const struct difference shadow = shadow_in(views, projections, i);
        strengths[i] = strength_of(shadow.contrast, shadow.mean);
    }
    double usual = 0;
    const status result = glances_quartile(projections, strengths, QUARTILE_UPPER, &usual);
    if (!result && usual > views->least_contrast &&
        (views->may_travel || !fades_gradually(views, strengths, usual)))
        mark_empty_runs(views, strengths, alike * usual);
    return result;
}

static status judge(const struct scan *scan, struct views *views, struct presence_findings *found) {
    const status result = find_least_contrast(views);
    if (result)
        return result;
    if (scan->kind == INPUT_COUNTS) {
        find_sample_in_some_flats(views);
        found->changed_flat = find_changed_flat(scan, views);
    }
    if (scan->kind != INPUT_ATTENUATION)
        found->projection_like_flats = find_projection_like_flats(views);
    return found->projection_like_flats < 0 ? find_empty_projections(views) : STATUS_OK;
}

status presence_find_faults(const struct scan *scan, const struct glances roles[ROLE_COUNT],
                            struct presence_findings *found) {
    *found = (struct presence_findings){.projection_like_flats = -1, .changed_flat = -1};
    make_line_integrals(scan, roles);
    struct views views = {.projections = &roles[ROLE_PROJECTION],
                          .flats = &roles[ROLE_FLAT],
                          .air = silhouette_filled(0),
                          .may_travel = scan_may_travel(scan),
                          .spare = memory_zeroed(roles[ROLE_PROJECTION].count, sizeof(double))};
    const status result =
        views.spare ? judge(scan, &views, found) : fail_memory("the list of frames");
    free(views.spare);
    return result;
}
