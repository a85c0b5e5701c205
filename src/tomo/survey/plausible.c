#include "tomo/survey/plausible.h"

#include "core/text.h"

#include <stdlib.h>

/* With fewer, the edges cannot be told from the middle. */
enum { LEAST_ZONES = 8 };
/* Transmissions: what a beam's drift explains, and what nothing does. */
static const double most_drift = 1.15, most_transmission = 2;
/* Air that passes less than this has the wrong open beam. */
static const double least_air = 0.8;
/* Projections that are so much brighter than their flats are not of the same beam. */
static const double most_exposure_ratio = 10;
/* A line integral of 20 leaves one photon in 5·10⁸. */
static const double most_attenuation = 20;

static bool has_one_sign(struct mean mean) {
    return fabs(mean.value) > 0.8 * mean.magnitude;
}

/* Counts from half of the type's range up come out far below 0, where no dark takes them. The
 * type's least value may mark a gap. */
static bool has_wrapped_counts(const struct excerpt *excerpt, enum frame_role role) {
    const float top = sample_top(excerpt->scan->types[role]);
    int wrapped = 0;
    for (int i = 0; i < excerpt_samples(excerpt, role) && top > 0; i++)
        wrapped += excerpt->samples[role][i] < -top / 8 && excerpt->samples[role][i] > -top;
    const bool darks_are_negative = excerpt->frames[ROLE_DARK] > 0 &&
                                    excerpt_largest(excerpt, ROLE_DARK, 0) == 0 &&
                                    excerpt_count(excerpt, ROLE_DARK, 0) == 0;
    return wrapped > 0.01 * excerpt_samples(excerpt, role) && !darks_are_negative;
}

status plausible_check_sign(const struct excerpt *excerpt) {
    for (int role = ROLE_FLAT; role >= ROLE_PROJECTION; role--) {
        const char *type = sample_name(excerpt->scan->types[role]);
        if (has_wrapped_counts(excerpt, (enum frame_role)role))
            return fail_input("the %ss have counts far below 0, as u%s values have when they are "
                              "stored as %s; save them as u%s",
                              role_name((enum frame_role)role), type, type, type);
    }
    return STATUS_OK;
}

status plausible_check_flats(struct observer *observer, const struct profile *profile,
                             bool finds_air) {
    const double stored_open = profile->open.value / profile->flat_gain;
    const double flat = profile->dark + stored_open;
    const double signal = profile->signal.value;
    if (has_one_sign(profile->open) && profile->open.value < -0.2 * fabs(flat))
        return fail_input("the darks, at about %.5g, are brighter than the flats, at %.5g, as if "
                          "the two were swapped; --flats and --darks name them",
                          profile->dark, flat);
    /* Behind a slit, flats and projections alike are noise and the drift of the dark. */
    const bool has_beam = has_one_sign(profile->signal) && fabs(signal) > 0.1 * fabs(profile->dark);
    const bool air_mends =
        finds_air && profile->open.value > 0.1 * fabs(profile->dark) && has_one_sign(profile->open);
    const bool is_too_dim =
        has_beam && fabs(signal) > most_exposure_ratio * profile->open.value && !air_mends;
    if (is_too_dim && fabs(signal) <= most_exposure_ratio * stored_open)
        return fail_input("the flats are taken as exposed %.4g times as long as the projections, "
                          "which leaves them "
                          "too little beam: as stored, they are at about %.5g and the projections "
                          "at %.5g. --flat-exposure 1 takes them as they are",
                          1 / profile->flat_gain, flat, profile->dark + signal);
    if (is_too_dim)
        return fail_input("the flats, at about %.5g, have too little beam for projections at %.5g "
                          "and a dark at %.5g; check --flats and --darks, or give the open "
                          "beam's level with --white-level",
                          flat, profile->dark + signal, profile->dark);
    if (profile_is_unlit(profile))
        log_warning(observer,
                    "the flats differ from the dark only by noise, so the slices are noise too");
    return STATUS_OK;
}

struct outline {
    double least, greatest; /* of the zones */
    double ends[2];         /* the lower of the outermost zones, and the higher */
    double bright; /* what three zones surely exceed: the fringes of a centred rim light up two */
};

static struct outline outline_of(const struct profile *profile) {
    const int last = profile->zones - 1;
    const double *medians = profile->medians;
    struct outline outline = {
        .least = INFINITY,
        .greatest = -INFINITY,
        .ends = {fmin(medians[0], medians[last]), fmax(medians[0], medians[last])}};
    double sorted[PROFILE_MOST_ZONES];
    for (int zone = 0; zone <= last; zone++) {
        outline.least = fmin(outline.least, medians[zone]);
        outline.greatest = fmax(outline.greatest, medians[zone]);
        sorted[zone] = profile->lower_quartiles[zone];
    }
    qsort(sorted, (size_t)profile->zones, sizeof *sorted, compare_doubles);
    outline.bright = sorted[larger(0, last - 2)] - 3 * profile->noise;
    return outline;
}

/* Air is level and has the sample between it. A sample that is wider than the field goes on getting
 * thinner towards both edges. */
static bool has_level_edges(const struct profile *profile, const struct outline *outline) {
    const double *medians = profile->medians;
    const int last = profile->zones - 1;
    const double tolerance = 0.003 * outline->greatest;
    if (profile->zones < LEAST_ZONES || outline->least >= 0.95 * outline->greatest ||
        outline->greatest - outline->ends[0] >= 4 * tolerance)
        return false;
    const double across_zones = medians[0] - medians[1] + medians[last] - medians[last - 1];
    /* The air may be only one zone wide. */
    const double within_zones = profile->edges[0] - medians[0] + profile->edges[1] - medians[last];
    return fabs(across_zones) < 2 * tolerance ||
           (fabs(within_zones) < tolerance && profile->noise < 2 * tolerance);
}

/* To four digits. */
static double typeable(double value) {
    const double unit = pow(10, floor(log10(value)) - 3);
    return unit * round(value / unit);
}

/* At either edge, the brightest level goes on for two zones. */
static bool shows_air(const struct profile *profile, const struct outline *outline) {
    const double *medians = profile->medians;
    const int last = profile->zones - 1;
    const double least = 0.98 * outline->greatest - 3 * profile->noise;
    return profile->zones < LEAST_ZONES || fmin(medians[0], medians[1]) > least ||
           fmin(medians[last], medians[last - 1]) > least;
}

/* Air that is at 1 with the flats as stored; or no air, but only the scaling makes it too bright.
 */
static bool contradicts_exposure(const struct profile *profile, const struct outline *outline) {
    const double as_stored = outline->greatest * profile->flat_gain;
    const bool ends_are_open = fabs(outline->ends[0] * profile->flat_gain - 1) < 0.02 &&
                               fabs(outline->ends[1] * profile->flat_gain - 1) < 0.02;
    if (!shows_air(profile, outline) && !ends_are_open)
        return outline->bright > most_drift && outline->bright * profile->flat_gain < 1.05;
    const double misfit = fabs(log(outline->greatest));
    return misfit > 0.04 + 3 * profile->noise && fabs(log(as_stored)) < fmin(misfit / 3, 0.05);
}

static void warn_of_open_beam(struct observer *observer, const struct profile *profile,
                              const struct outline *outline) {
    if (contradicts_exposure(profile, outline)) {
        log_warning(
            observer,
            "the flats are scaled for an exposure %.3g times the projections', which puts "
            "the brightest part of those at %.3g of the open beam; with the flats as "
            "stored it is at %.3g. If that is air, --flat-exposure 1 takes them as they are",
            1 / profile->flat_gain, outline->greatest, outline->greatest * profile->flat_gain);
        return;
    }
    if (outline->bright > most_drift) {
        log_warning(observer,
                    "the projections are up to %.3g times as bright as the open beam, which gives "
                    "negative attenuation. Do the flats, or --white-level, fit their exposure, and "
                    "are they free of the sample?%s",
                    outline->greatest,
                    shows_air(profile, outline)
                        ? " --air N takes the open beam from N columns at each edge"
                        : "");
        return;
    }
    if (outline->greatest < 0.002) {
        log_warning(observer, "the projections have almost no beam: at most %.2g of the open one",
                    fmax(0, outline->greatest));
        return;
    }
    if (outline->greatest < least_air && has_level_edges(profile, outline))
        log_warning(observer,
                    "both edges of the projections are level, but have only %.3g of the open beam. "
                    "Unless the sample or its cell is wider than the view (see --sample-diameter), "
                    "the attenuation is too high: do the flats, or --white-level, fit their "
                    "exposure? Only if the edges "
                    "are air, --air N takes the open beam from N columns at each",
                    outline->greatest);
}

static status check_transmissions(struct observer *observer, const struct profile *profile,
                                  const struct outline *outline, bool finds_air) {
    const bool rises_from_zero = profile->zones >= LEAST_ZONES &&
                                 outline->greatest > 6 * profile->noise &&
                                 outline->ends[1] < 0.1 * outline->greatest;
    const bool is_too_bright = outline->bright > most_transmission && !finds_air;
    if (rises_from_zero && outline->greatest < most_attenuation) {
        log_warning(observer,
                    "the transmissions are near 0 at both edges and %.3g between them. If they are "
                    "attenuation, give --input-kind attenuation; if the edges are behind slits, "
                    "leave them out with --columns",
                    outline->greatest);
        return STATUS_OK;
    }
    if (is_too_bright && !shows_air(profile, outline))
        return fail_input("transmissions cannot be far above 1, but these reach %.5g. No air is "
                          "seen at the edges, so they do not "
                          "tell the open beam's level; give it with --white-level, or give "
                          "--flats, in place of --input-kind",
                          outline->greatest);
    if (is_too_bright)
        return fail_input("transmissions cannot be far above 1, but these reach %.5g; if that is "
                          "the open beam, give --white-level %.10g in place of --input-kind, or "
                          "--air N to take it from N columns at each edge",
                          outline->greatest, typeable(outline->greatest));
    if (!finds_air)
        warn_of_open_beam(observer, profile, outline);
    return STATUS_OK;
}

static void warn_of_attenuation(struct observer *observer, const struct profile *profile,
                                const struct outline *outline) {
    const bool is_brightest_outside = profile->zones >= LEAST_ZONES &&
                                      outline->ends[1] > 0.98 * outline->greatest &&
                                      outline->least < outline->ends[1] - 4 * profile->noise;
    struct phrase level = {""};
    if (outline->ends[0] > most_attenuation && shows_air(profile, outline))
        text_append(level.text, sizeof level.text, " %.10g", typeable(outline->greatest));
    if (outline->ends[0] > most_attenuation)
        log_warning(observer,
                    "the values reach %.5g, and are far above 0 at both edges, as counts are and "
                    "attenuation is not. For counts, give --flats or --white-level%s in place "
                    "of --input-kind",
                    outline->greatest, level.text);
    else if (is_brightest_outside && fabs(outline->ends[1] - 1) < 0.1)
        log_warning(observer,
                    "the values are near 1 at the edge and lower inside, as transmissions are and "
                    "attenuation is not; for those, give --input-kind transmission");
    else if (profile->signal.value < 0 && has_one_sign(profile->signal))
        log_warning(observer,
                    "the attenuation is negative, down to %.3g, so the volume will be too; it "
                    "should be -ln(transmission)",
                    outline->least);
}

status plausible_check_values(struct observer *observer, const struct profile *profile,
                              enum input_kind kind, bool finds_air) {
    if (profile->zones == 0)
        return STATUS_OK;
    const struct outline outline = outline_of(profile);
    if (kind == INPUT_TRANSMISSION)
        return check_transmissions(observer, profile, &outline, finds_air);
    if (kind == INPUT_ATTENUATION)
        warn_of_attenuation(observer, profile, &outline);
    else if (!finds_air)
        warn_of_open_beam(observer, profile, &outline);
    return STATUS_OK;
}

bool plausible_reaches_open_beam(const struct profile *profile) {
    return profile->zones == 0 ||
           fabs(outline_of(profile).greatest - 1) < 0.04 + 3 * profile->noise;
}

bool plausible_warn_of_level(struct observer *observer, double level,
                             const struct profile *with_level, const struct profile *with_flats) {
    if (with_level->zones == 0 || with_flats->zones == 0 || profile_is_unlit(with_flats))
        return false;
    const double by_level = outline_of(with_level).greatest;
    const struct outline by_flats = outline_of(with_flats);
    const bool differ = fabs(log(by_level / by_flats.greatest)) > 0.04;
    const bool flats_fit_better = fabs(log(by_flats.greatest)) < fabs(log(by_level));
    if (!differ || by_flats.bright > most_drift || (!flats_fit_better && by_level < 1))
        return false;
    log_warning(
        observer,
        "--white-level %.10g replaces the file's flats, which are at about %.5g. It puts the "
        "brightest part of the projections at %.3g of the open beam, and the flats put it "
        "at %.3g. If that is air, leave out --white-level",
        level, with_flats->dark + with_flats->open.value / with_flats->flat_gain, by_level,
        by_flats.greatest);
    return true;
}

void plausible_shaded_edges(const struct profile *profile, enum input_kind kind, bool shaded[2]) {
    const double *edges = profile->edges;
    /* The first edge's line integral less the last one's. */
    const double excess =
        kind == INPUT_ATTENUATION ? edges[0] - edges[1] : log(edges[1] / edges[0]);
    const double least = 0.03 + 2 * profile->noise;
    shaded[0] = excess > least;
    shaded[1] = excess < -least;
}

static double line_integral_of(double value, enum input_kind kind) {
    return kind == INPUT_ATTENUATION ? value : -log(fmax(value, 1e-5));
}

void plausible_covered_edges(const struct profile *profile, enum input_kind kind, bool covered[2]) {
    double thickest = 0;
    for (int zone = 0; zone < profile->zones; zone++)
        thickest = fmax(thickest, line_integral_of(profile->medians[zone], kind));
    for (int end = 0; end < 2; end++)
        covered[end] = !isnan(profile->edges[end]) && line_integral_of(profile->edges[end], kind) >
                                                          0.05 * thickest + profile->noise;
}
