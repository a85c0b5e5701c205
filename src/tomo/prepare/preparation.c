#include "tomo/prepare/preparation.h"

#include "core/text.h"
#include "tomo/prepare/air_passes.h"
#include "tomo/prepare/zinger_passes.h"

/* hc, in keV·µm. */
static const double photon_constant = 1.23984198e-3;

status paganin_spread(const struct scan *scan, double delta_beta, double *spread) {
    const char *const names[] = {"the energy (--energy KEV)", "the distance (--distance MM)",
                                 "the pixel size (--pixel-size UM)"};
    /* By Fresnel's scaling, a cone beam is a parallel one at the axis, with the detector nearer. */
    const double behind =
        scan->distance > 0 ? scan->distance : scan->source_detector - scan->source_axis;
    const double distance = behind / scan_magnification(scan);
    const double pixel = scan_voxel_size(scan);
    const double values[] = {scan->energy, distance, pixel};
    char missing[128] = "";
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (values[i] == 0)
            text_append(missing, sizeof missing, "%s%s", *missing ? ", " : "", names[i]);
    *spread = 0;
    if (*missing)
        return delta_beta > 0 ? fail_input("%s", missing) : STATUS_OK;
    *spread = PI * photon_constant / scan->energy * distance * 1e3 * delta_beta / (pixel * pixel);
    return STATUS_OK;
}

bool preparation_does_anything(const struct preparation *steps) {
    return steps->zinger_window > 0 || steps->air_columns > 0 || steps->paganin_spread > 0 ||
           steps->bin > 1 || steps->ring_strength > 0 || steps->weighs ||
           hardening_is_on(steps->hardening);
}

double paganin_spread_down(const struct preparation *steps) {
    const double aspect = steps->pixel_aspect > 0 ? steps->pixel_aspect : 1;
    return steps->paganin_spread / (aspect * aspect);
}

/* The filter falls off as exp(−distance/length); past 12 lengths, less than 10⁻⁵ of it is left. The
 * rest is for the ringing of a filter that is short. */
int64_t paganin_reach(double spread) {
    const double length = sqrt(spread) / (2 * PI);
    return length > 0 ? (int64_t)fmin(12 * length + 12, SCAN_MOST_ROWS) : 0;
}

/* In each round, a pixel depends on the peaks whose skirt it may be in, and they on their rings.
 * The last of those depends on the noise of rows further on. */
static int64_t zinger_margin(const struct preparation *steps) {
    const int radius = steps->zinger_window / 2;
    return radius > 0 ? ZINGER_ROUNDS * (ZINGER_SKIRT + radius) + 1 + ZINGER_NOISE_STEP : 0;
}

int64_t preparation_margin(const struct preparation *steps) {
    return zinger_margin(steps) + (steps->air_columns > 0 ? AIR_REACH : 0) +
           paganin_reach(paganin_spread_down(steps));
}

struct range preparation_raw_rows(const struct preparation *steps, const struct scan *scan,
                                  struct range rows) {
    const int64_t margin = preparation_margin(steps);
    return range_overlap(
        (struct range){0, scan->rows},
        (struct range){rows.start * steps->row_bin - margin, rows.stop * steps->row_bin + margin});
}
