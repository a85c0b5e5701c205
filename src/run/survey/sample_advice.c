#include "run/survey/sample_advice.h"

#include "core/observer.h"

static const char *edges_name(bool first, bool last) {
    if (first && last)
        return "both edges";
    return first ? "the left edge" : "the right edge";
}

/* In half acquisition, both of the steps' edges are the one that is far from the axis. */
static void warn_of_covered_air(struct observer *observer, const struct value_findings *values,
                                const struct preparation *steps) {
    const bool first = values->covered_air[0] && steps->air_starts[0] == 0;
    const bool last = values->covered_air[1] && steps->air_starts[1] > 0;
    if (first || last)
        log_warning(
            observer,
            "the sample seems to reach into the columns that --air %d takes for air, at %s. "
            "That makes the attenuation too low; give fewer columns, or leave out --air",
            steps->air_columns, edges_name(first, last));
}

static void warn_of_falling_curve(struct observer *observer, const struct value_findings *values,
                                  struct hardening curve) {
    const double turning_point = hardening_turning_point(curve);
    if (values->thickness.greatest > turning_point)
        log_warning(observer,
                    "the polynomial of --beam-hardening %g,%g stops rising at an attenuation of "
                    "%.3g, but the scan reaches %.3g, so its thickest parts come out too thin",
                    curve.square, curve.cube, turning_point, values->thickness.greatest);
}

/* An offset scan is meant to cut the sample off at its near edge; free views may be one. */
static bool edge_matters(const struct value_findings *values, const struct method_setup *setup,
                         int side) {
    const bool *beyond = values->thickness.passes_beyond;
    /* A solver puts sample beside the field wherever both edges are dim, even if they are level. */
    if (setup->solver.kind && values->covered_edges[0] && values->covered_edges[1])
        return true;
    if (setup->geometry.free_views)
        return beyond[0] && beyond[1];
    const double columns = (double)setup->geometry.columns;
    const double offset = (setup->axis - (columns - 1) / 2) / columns;
    const bool is_near = side == (offset > 0);
    return beyond[side] && !(is_near && (setup->settings.blends || fabs(offset) > 1.0 / 8));
}

/* A laminography's plate is as thick beyond the edges as at them, which the filters assume. */
static void warn_of_wide_sample(struct observer *observer, const struct value_findings *values,
                                const struct preparation *steps, const struct method_setup *setup) {
    const bool first = edge_matters(values, setup, 0);
    const bool last = edge_matters(values, setup, 1);
    if (!(first || last) || setup->sample_radius > 0 ||
        laminography_is_steep(setup->geometry.orbit.laminography))
        return;
    const char *harm = "The grey values are then too high or too low, most of all at the rim.";
    if (setup->solver.kind)
        harm = "The rays then leave a solver's grey values open by a smooth offset.";
    log_warning(observer,
                "the sample seems wider than the field: it goes on beyond %s of the detector. %s "
                "--sample-diameter MM continues the projections as a cylinder%s",
                edges_name(first, last), harm,
                steps->air_columns > 0 ? "; leave out --air, which makes it worse" : "");
}

void sample_advice_warn(struct observer *observer, const struct value_findings *values,
                        const struct preparation *steps, const struct method_setup *setup) {
    warn_of_covered_air(observer, values, steps);
    warn_of_wide_sample(observer, values, steps, setup);
    warn_of_falling_curve(observer, values, steps->hardening);
}
