#include "tomo/survey/beam.h"

/* Of fewer, too few might be left. */
enum { LEAST_PROJECTIONS = 4 };
/* Above the dark: a projection's share of the flat and a flat's of the usual projection, under
 * which they have no beam, and a dark's share of the flat, over which it has. */
static const double least_projection = 0.002, least_flat = 0.2, most_dark = 0.05;
/* Where the sample passes less of the beam than this, the levels are too close to judge. */
static const double least_transmission = 0.02;
/* A uniform frame within this share of the open beam may be simulated air. */
static const double most_drift = 0.15;

struct usual_levels {
    double dark;
    double open, seen; /* the flats at the projections' exposure, and those, less the dark */
    double flat_gain;
    double air_drift; /* how far from `open` a uniform frame may be air */
};

static status find_usual_levels(const struct scan *scan, const struct glances roles[ROLE_COUNT],
                                struct usual_levels *usual) {
    double levels[ROLE_COUNT] = {0};
    for (int role = 0; role < ROLE_COUNT; role++) {
        const enum quartile which = role == ROLE_DARK ? QUARTILE_LOWER : QUARTILE_UPPER;
        const status result =
            glances_quartile(&roles[role], roles[role].levels, which, &levels[role]);
        if (result)
            return result;
    }
    usual->flat_gain = scan_flat_gain(scan);
    usual->dark = isnan(levels[ROLE_DARK]) ? 0 : levels[ROLE_DARK];
    usual->open = (levels[ROLE_FLAT] - usual->dark) * usual->flat_gain;
    usual->seen = levels[ROLE_PROJECTION] - usual->dark;
    if (scan->kind != INPUT_COUNTS)
        usual->open = scan->kind == INPUT_TRANSMISSION ? 1 : 0;
    const bool air_is_zero = scan->kind == INPUT_ATTENUATION && scan_may_travel(scan);
    usual->air_drift = most_drift * (air_is_zero ? 1 : usual->open);
    return STATUS_OK;
}

static double signal_of(const struct usual_levels *usual, enum frame_role role, double level) {
    return (level - usual->dark) * (role == ROLE_FLAT ? usual->flat_gain : 1);
}

static bool has_wrong_beam(const struct usual_levels *usual, enum frame_role role, double level) {
    const double signal = signal_of(usual, role, level);
    if (role == ROLE_DARK)
        return signal > most_dark * usual->open;
    if (role == ROLE_FLAT)
        return signal < least_flat * fmin(usual->seen, usual->open);
    return signal < least_projection * usual->open;
}

static void find_wrong_beam(const struct usual_levels *usual, enum frame_role role,
                            const struct glances *frames) {
    for (int64_t i = 0; i < frames->count; i++)
        if (glances_can_judge(frames, i) && has_wrong_beam(usual, role, frames->levels[i]))
            frames->faults[i] = FRAME_BEAM;
}

static bool is_uniform(const struct glances *frames, int64_t frame) {
    return glances_can_judge(frames, frame) && silhouette_is_uniform(&frames->silhouettes[frame]);
}

/* Among frames that show something. A frame of the dark's own value has no beam, at worst. */
static void find_one_value(const struct usual_levels *usual, enum frame_role role,
                           const struct glances *frames) {
    int64_t uniform = 0;
    int64_t judged = 0;
    for (int64_t i = 0; i < frames->count; i++) {
        uniform += is_uniform(frames, i);
        judged += glances_can_judge(frames, i);
    }
    if (judged - uniform < 2 || 4 * uniform > 3 * judged)
        return;
    for (int64_t i = 0; i < frames->count; i++) {
        const double signal = signal_of(usual, role, frames->levels[i]);
        const bool may_be_air = fabs(signal - usual->open) <= usual->air_drift;
        if (is_uniform(frames, i) && !may_be_air && signal != 0)
            frames->faults[i] = FRAME_ONE_VALUE;
    }
}

status beam_find_faults(const struct scan *scan, const struct glances roles[ROLE_COUNT]) {
    if (roles[ROLE_PROJECTION].count < LEAST_PROJECTIONS)
        return STATUS_OK;
    struct usual_levels usual;
    const status result = find_usual_levels(scan, roles, &usual);
    if (result)
        return result;
    /* With no beam in the rows that were read, all differences are noise. */
    const bool has_beam = scan->kind == INPUT_COUNTS && usual.open > 0.2 * fabs(usual.dark) &&
                          usual.seen > least_transmission * usual.open;
    for (int role = 0; role < ROLE_COUNT && has_beam; role++)
        find_wrong_beam(&usual, (enum frame_role)role, &roles[role]);
    find_one_value(&usual, ROLE_PROJECTION, &roles[ROLE_PROJECTION]);
    find_one_value(&usual, ROLE_FLAT, &roles[ROLE_FLAT]);
    return STATUS_OK;
}
