#include "tomo/geometry/helix_window.h"

#include "tomo/geometry/angles.h"

#include <assert.h>

enum { RIM_POINTS = 360, HALVINGS = 40 };
/* The share of a window over which its weight rises, and falls again. Level weights have the least
 * noise, but a cone's error grows with the slope of its rays, so its middle rows count for more. */
static const double parallel_taper = 0.15, cone_taper = 0.4, half_weight_slope = 0.1;
/* A window is lengthened towards so many periods, while this share of the radius stays in view. */
static const double least_periods = 1.25, inner_share = 0.6;
/* The views in a gap leave their weight to others of their direction, and regain it over this arc.
 */
static const double gap_ramp = 20 * PI / 180;

/* What a view sees of a point on the rim: its source is `lead` radians ahead of the view's own. */
struct rim_ray {
    double lead, magnification;
};

static struct rim_ray rim_ray_at(const struct helix *helix, double radius, int point) {
    const double angle = 2 * PI * point / RIM_POINTS;
    const double reach = radius * helix->curvature;
    const double gamma = asin(reach * cos(angle));
    return (struct rim_ray){.lead = helix->sense * gamma,
                            .magnification = 1 / ((cos(gamma) + reach * sin(angle)) * cos(gamma))};
}

/* From the central plane to the detector's edges, with so many rows left out at each. */
static struct interval rows_within(const struct helix *helix, double margin) {
    const struct orbit *orbit = &helix->geometry.orbit;
    const double first = margin - 0.5;
    const double last = (double)helix->geometry.rows - margin - 0.5;
    return (struct interval){.low = (first - orbit->central_row) * orbit->aspect,
                             .high = (last - orbit->central_row) * orbit->aspect};
}

static double detector_height(const struct helix *helix) {
    return (double)(helix->geometry.rows - helix->added_rows) * helix->geometry.orbit.aspect;
}

static struct interval heights_on_rows(const struct helix *helix, struct interval rows,
                                       double radius, double rise) {
    struct interval all = {.low = -INFINITY, .high = INFINITY};
    for (int point = 0; point < RIM_POINTS; point++) {
        const struct rim_ray ray = rim_ray_at(helix, radius, point);
        all.low = fmax(all.low, rise * ray.lead + rows.low / ray.magnification);
        all.high = fmin(all.high, rise * ray.lead + rows.high / ray.magnification);
    }
    return all;
}

/* In the rows that every view has, whatever its roll, shift and deviation. */
static struct interval heights_in_view(const struct helix *helix, double radius, double rise) {
    const struct interval all =
        heights_on_rows(helix, rows_within(helix, (double)helix->added_rows), radius, rise);
    return (struct interval){.low = all.low + helix->most_deviation,
                             .high = all.high - helix->most_deviation};
}

double helix_greatest_pitch(const struct helix *helix) {
    struct interval rise = {.high = interval_length(heights_in_view(helix, helix->radius, 0)) /
                                    helix->period};
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (rise.low + rise.high) / 2;
        if (interval_length(heights_in_view(helix, helix->radius, middle)) >=
            middle * helix->period)
            rise.low = middle;
        else
            rise.high = middle;
    }
    return 2 * PI * fmax(0, rise.low) * helix->geometry.millimetres;
}

/* A scan that was planned for an axis in the very middle may lack a little of the fan. */
static bool arc_holds_period(const struct helix *helix) {
    return interval_length(helix->arc) + 0.1 * interval_length(helix->fan) + helix->step / 2 >=
           helix->period;
}

/* The rim must stay for a period on the detector as it lies in the mean. The greatest pitch is
 * named to four digits, so that much more is allowed. */
static bool leaves_gaps(const struct helix *helix) {
    const struct interval rows = rows_within(helix, (double)helix->added_rows / 2);
    const struct interval seen = heights_on_rows(helix, rows, helix->radius, helix->rise);
    return fabs(helix->rise) * helix->period > 1.001 * interval_length(seen);
}

static status check_coverage(const struct helix *helix) {
    const struct geometry *geometry = &helix->geometry;
    const char *need =
        helix->period > PI ? "a full turn, as the axis is far off the middle" : "half a turn";
    const double fan = interval_length(helix->fan);
    if (!arc_holds_period(helix))
        return fail_input("the arc is too short: the helix turns by %.1f degrees, and needs %.1f, "
                          "which is the fan's %.1f and %s. " SOLVERS_ADVICE,
                          in_degrees(interval_length(helix->arc) + fan),
                          in_degrees(helix->period + fan), in_degrees(fan), need);
    if (leaves_gaps(helix))
        return fail_input("a pitch of %.4g mm leaves gaps: the detector sees %.4g mm of the axis, "
                          "and each voxel must stay in view for %s. The greatest pitch that works "
                          "is %.4g mm%s. " SOLVERS_ADVICE,
                          helix_pitch(helix), detector_height(helix) * geometry->millimetres, need,
                          helix_greatest_pitch(helix),
                          helix->curvature > 0 ? "; a narrower --volume allows more" : "");
    return STATUS_OK;
}

/* A window of just one period cuts off sharply. In a cone its two ends look through different
 * heights, and that leaves streaks all over a slice. It is better to let the rim, where it is
 * nearest to the source, pass off the detector in views of little weight. */
static struct interval heights_in_use(const struct helix *helix) {
    const struct interval rim = helix->in_view;
    const struct interval inner = heights_in_view(helix, inner_share * helix->radius, helix->rise);
    const double lacking = least_periods * helix->period * fabs(helix->rise) - interval_length(rim);
    const double spare = interval_length(inner) - interval_length(rim);
    if (lacking <= 0 || spare <= 0)
        return rim;
    const double share = fmin(1, lacking / spare);
    return (struct interval){.low = rim.low + share * (inner.low - rim.low),
                             .high = rim.high + share * (inner.high - rim.high)};
}

status helix_aim(struct helix *helix, const struct voxel_grid *grid, bool joins_halves,
                 int64_t added_rows) {
    const struct geometry *geometry = &helix->geometry;
    const double near_edge = (double)geometry->columns - geometry_field_radius(geometry, true);
    const double corner = voxel_grid_radius(grid);
    helix->field = geometry_field_radius(geometry, joins_halves) - helix->added_field;
    helix->added_rows = added_rows;
    helix->radius = fmin(helix->field, corner);
    if (helix->radius * helix->curvature >= 0.99)
        return fail_input("the source is inside the volume: it is %g mm from the axis, and the "
                          "slices reach %g mm from it; "
                          "check --source-axis, --source-detector and --pixel-size",
                          geometry->orbit.source * geometry->millimetres,
                          helix->radius * geometry->millimetres);
    helix->in_view = heights_in_view(helix, helix->radius, helix->rise);
    helix->period = joins_halves ? 2 * PI : PI;
    /* Voxels within the near edge are seen from both sides, and can do with half a turn. */
    if (corner <= near_edge && (leaves_gaps(helix) || !arc_holds_period(helix)))
        helix->period = PI;
    helix->in_use = heights_in_use(helix);
    return check_coverage(helix);
}

bool helix_has_whole_windows(const struct helix *helix) {
    return interval_length(helix->in_view) >= 0.999999 * fabs(helix->rise) * helix->period;
}

struct interval helix_complete_heights(const struct helix *helix) {
    const double period = fmin(helix->period, interval_length(helix->arc));
    const double travel = fabs(helix->rise) * period;
    const double first = helix_height(helix, helix->arc.low);
    const double last = helix_height(helix, helix->arc.high);
    return (struct interval){.low = fmin(first, last) + travel + helix->in_view.low,
                             .high = fmax(first, last) - travel + helix->in_view.high};
}

/* While the helix is so far below that height. */
static struct interval angles_at(const struct helix *helix, double height, struct interval above) {
    const double low = (height - above.high - helix->first_height) / helix->rise;
    const double high = (height - above.low - helix->first_height) / helix->rise;
    if (helix->rise < 0)
        return (struct interval){.low = fmax(high, helix->arc.low),
                                 .high = fmin(low, helix->arc.high)};
    return (struct interval){.low = fmax(low, helix->arc.low), .high = fmin(high, helix->arc.high)};
}

static struct interval window_arc(const struct helix *helix, double height) {
    const struct interval window = angles_at(helix, height, helix->in_use);
    if (interval_length(window) >= helix->period)
        return window;
    const struct orbit *orbit = &helix->geometry.orbit;
    const double first_row = (-0.5 - orbit->central_row) * orbit->aspect;
    const struct interval on_axis = {
        .low = first_row, .high = first_row + (double)helix->geometry.rows * orbit->aspect};
    const double half = fmin(helix->period, interval_length(helix->arc)) / 2;
    const double middle =
        fmin(fmax((window.low + window.high) / 2, helix->arc.low + half), helix->arc.high - half);
    if (interval_length(angles_at(helix, height, on_axis)) <= 0)
        return (struct interval){.low = middle, .high = middle};
    return (struct interval){.low = middle - half, .high = middle + half};
}

struct helix_window helix_window_at(const struct helix *helix, double height) {
    return (struct helix_window){.arc = window_arc(helix, height), .height = height};
}

struct range helix_views_in(const struct helix *helix, struct helix_window window) {
    if (interval_length(window.arc) <= 0)
        return (struct range){0, 0};
    return helix_projections_around(helix, window.arc.low, window.arc.high);
}

/* From 0 at t = 0 to 1 at t = 1. */
static double smooth_step(double t) {
    const double kept = fmin(fmax(t, 0), 1);
    return kept * kept * (3 - 2 * kept);
}

/* Rises from almost 0 at a window's ends to 1, as in Stierstorfer et al. (2004). It is low where a
 * view has rays from a gap, or sees the slice steeply. */
static double presence(const struct helix *helix, struct helix_window window, double turned) {
    double clearance = gap_ramp;
    for (int i = 0; i < helix->gap_count; i++) {
        const double *after = &helix->turned[helix->after_gaps[i]];
        clearance = fmin(clearance, fmax(after[-1] - helix->fan.high - turned,
                                         turned + helix->fan.low - after[0]));
    }
    const double inside = fmin(turned - window.arc.low, window.arc.high - turned);
    const double taper = helix->curvature > 0 ? cone_taper : parallel_taper;
    const double slope =
        (window.height - helix_height(helix, turned)) * helix->curvature / half_weight_slope;
    return (1e-9 + smooth_step(inside / (taper * interval_length(window.arc)))) *
           (0.02 + smooth_step(clearance / gap_ramp)) / (1 + slope * slope * slope * slope);
}

double helix_weight(const struct helix *helix, struct helix_window window, int64_t view) {
    const double *turned = helix->turned;
    const double before = view > 0 ? turned[view - 1] : -helix->step;
    const double after =
        view + 1 < helix->geometry.count ? turned[view + 1] : turned[view] + helix->step;
    const struct interval own = {.low = fmax((before + turned[view]) / 2, window.arc.low),
                                 .high = fmin((turned[view] + after) / 2, window.arc.high)};
    if (interval_length(own) <= 0)
        return 0;
    const double middle = (own.low + own.high) / 2;
    const int first = (int)ceil((window.arc.low - middle) / helix->period);
    const int last = (int)floor((window.arc.high - middle) / helix->period);
    double all = 0;
    for (int periods = first; periods <= last; periods++)
        all += presence(helix, window, middle + periods * helix->period);
    return interval_length(own) * presence(helix, window, middle) / all;
}

struct range helix_frames_for(const struct helix *helix, struct range views) {
    if (range_length(views) == 0 || helix->curvature == 0)
        return views;
    return helix_projections_around(helix, helix->turned[views.start] + helix->fan.low,
                                    helix->turned[views.stop - 1] + helix->fan.high);
}

struct range helix_rows_for(const struct helix *helix, struct range views, struct interval heights,
                            int margin) {
    const struct orbit *orbit = &helix->geometry.orbit;
    const struct range frames = helix_frames_for(helix, views);
    assert(range_length(frames) > 0);
    const double first = helix_height(helix, helix->turned[frames.start]);
    const double last = helix_height(helix, helix->turned[frames.stop - 1]);
    /* Bounds on the magnification, and on how far a ray is moved to another source's height. */
    const double reach = helix->radius * helix->curvature;
    const double most = 1 / ((1 - reach) * sqrt(1 - reach * reach));
    const double least = 1 / (1 + reach);
    const double spare = helix->most_deviation + fabs(helix->rise) * asin(reach);
    const double low = heights.low - fmax(first, last) - spare;
    const double high = heights.high - fmin(first, last) + spare;
    const double top = orbit->central_row + fmin(low * most, low * least) / orbit->aspect;
    const double bottom = orbit->central_row + fmax(high * most, high * least) / orbit->aspect;
    /* Rows are interpolated twice: among four, and between two. */
    const int64_t rows = helix->geometry.rows;
    return (struct range){.start = clamped((int64_t)floor(top) - 3 - margin, 0, rows - 1),
                          .stop = clamped((int64_t)ceil(bottom) + 4 + margin, 1, rows)};
}
