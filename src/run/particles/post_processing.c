#include "run/particles/post_processing.h"

#include "core/memory.h"
#include "io/file/paths.h"
#include "particles/post/fsc.h"
#include "particles/post/mask.h"
#include "particles/post/sharpening.h"

#include <stdlib.h>

/* The correlation that the mask alone makes, near the resolution: from the first on it gets a
 * warning, and from the second on the correction is no longer to be trusted. */
static const double doubtful_mask_fsc = 0.2, most_mask_fsc = 0.5;
enum { PHASE_DRAWS = 4, LEAST_FITTED_SHELLS = 4 };
static const double most_gain = 1e12;

struct post {
    const struct job *job;
    const struct post_request *request;
    const struct particle_set *set;
    const struct symmetry *symmetry;
    struct map_result *result;
    struct half_maps halves;
    struct shell_sums shells[MOST_SHELLS]; /* unmasked */
    struct shell_sums masked_shells[MOST_SHELLS];
};

static status new_map(const struct post *post, float **map) {
    *map = memory_zeroed(map_bytes(post->result->box), 1);
    if (!*map)
        return fail_memory("the maps");
    memory_touch((char *)*map, map_bytes(post->result->box), post->job->threads);
    return STATUS_OK;
}

static status set_mask(struct post *post) {
    struct map_result *result = post->result;
    if (result->mask)
        return half_maps_take_mask(&post->halves, result->mask);
    const status made = new_map(post, &result->mask);
    if (made)
        return made;
    return mask_find(&post->halves, post->shells, result->pixel_size, result->mask);
}

/* The mean FSC of the masked halves over several draws of random phases. */
static status compare_randomised(struct post *post, int random_from, double *mean) {
    for (uint32_t draw = 0; draw < PHASE_DRAWS; draw++) {
        const struct comparison how = {.random_from = random_from,
                                       .seed = scramble(post->request->seed) + draw,
                                       .is_masked = true};
        struct shell_sums shells[MOST_SHELLS];
        double fsc[MOST_SHELLS];
        const status compared = half_maps_compare(&post->halves, how, shells);
        if (compared)
            return compared;
        fsc_of_shells(shells, post->result->box, fsc);
        for (int shell = 0; shell <= post->result->box / 2; shell++)
            mean[shell] += fsc[shell] / PHASE_DRAWS;
    }
    return STATUS_OK;
}

static struct resolution judge_masked(const struct post *post, const struct masked_fsc *curves) {
    struct observer *observer = post->job->observer;
    const struct map_result *result = post->result;
    const double radius = fsc_crossing(result->masked.corrected, result->box, FSC_THRESHOLD);
    const double of_mask = fsc_of_mask(curves, radius);
    struct resolution none = {0};
    if (radius == 0) {
        text_append(none.why_none, sizeof none.why_none,
                    "the half maps do not correlate inside the mask");
        return none;
    }
    if (of_mask > most_mask_fsc) {
        text_append(none.why_none, sizeof none.why_none,
                    "the mask is so tight or so sharp that it makes the correlation, with an FSC "
                    "of %.2f for random phases; use a wider, softer mask",
                    of_mask);
        return none;
    }
    if (!fsc_is_borne_out(post->shells, post->masked_shells, result->masked.corrected, result->box,
                          post->symmetry->order)) {
        text_append(none.why_none, sizeof none.why_none,
                    "the mask makes the correlation, as the unmasked halves show no such signal; "
                    "draw it from a low-passed map, and make it wider and softer");
        return none;
    }
    if (of_mask > doubtful_mask_fsc)
        log_warning(observer,
                    "the mask is tight: random phases have an FSC of %.2f near the resolution, "
                    "which makes that uncertain; a wider, softer mask is safer",
                    of_mask);
    const double unmasked = fsc_crossing(result->fsc, result->box, FSC_THRESHOLD);
    if (radius + 1 < unmasked)
        log_warning(observer, "the resolution is worse with the mask than without; does the mask "
                              "cut through the particle, or miss it?");
    /* The corrected curve is too rough to be read between shells. The rounding alone must not make
     * the mask look harmful, though. */
    const double rounded = fmax(floor(radius), fmin(radius, unmasked));
    return map_resolution_at(post->set, post->symmetry, rounded, post->job->threads);
}

static status correct_for_mask(struct post *post) {
    struct map_result *result = post->result;
    struct masked_curves *own = &result->masked;
    const struct masked_fsc curves = {.box = result->box,
                                      .random_from = fsc_random_from(result->fsc, result->box),
                                      .masked = own->uncorrected,
                                      .random = own->randomised};
    status made = set_mask(post);
    if (!made)
        made = compare_randomised(post, curves.random_from, own->randomised);
    if (!made)
        made = half_maps_compare(&post->halves, (struct comparison){.is_masked = true},
                                 post->masked_shells);
    if (made)
        return made;
    fsc_of_shells(post->masked_shells, result->box, own->uncorrected);
    fsc_correct(&curves, own->corrected);
    own->are_known = true;
    own->resolution = judge_masked(post, &curves);
    if (own->resolution.angstroms == 0)
        log_warning(post->job->observer, "%s",
                    map_resolution_text("masked resolution", &own->resolution).text);
    return STATUS_OK;
}

/* The corrected FSC, unless it cannot be trusted or ends in an earlier shell. */
static const double *weighing_fsc(const struct map_result *result) {
    const struct masked_curves *masked = &result->masked;
    if (masked->resolution.angstroms == 0)
        return result->fsc;
    const int with_mask = (int)fsc_crossing(masked->corrected, result->box, FSC_THRESHOLD);
    const int without = (int)fsc_crossing(result->fsc, result->box, FSC_THRESHOLD);
    return with_mask >= without ? masked->corrected : result->fsc;
}

/* Amplitudes fall as a B-factor says only beyond about 10 Å. Before that their slope is the
 * particle's shape, and undoing it would harm the map. So too few shells there give the slope 0,
 * unless the user has chosen them. */
static double fit_slope(const struct post *post, const double *fsc, int last,
                        const float *weights) {
    const struct post_request *request = post->request;
    const int box = post->result->box;
    const double width = box * post->result->pixel_size;
    const struct range fitted = {.start = (int64_t)ceil(width / request->fit_from - 1e-6),
                                 .stop = last + 1};
    const int64_t resolved = (int64_t)fsc_crossing(fsc, box, FSC_THRESHOLD) + 1 - fitted.start;
    if (resolved >= LEAST_FITTED_SHELLS)
        return sharpening_slope(post->shells, weights, fitted);
    if (request->has_fit_from && fitted.start + 2 <= fitted.stop) {
        log_warning(post->job->observer,
                    "the map has few shells beyond %g Å, so the B-factor that is fitted to them is "
                    "uncertain",
                    request->fit_from);
        return sharpening_slope(post->shells, weights, fitted);
    }
    log_warning(post->job->observer,
                "the map has too few shells beyond %g Å to fit a B-factor, so the sharpened map is "
                "only weighted by the FSC; --sharpen B sets one",
                request->fit_from);
    return 0;
}

static status sharpen(struct post *post) {
    struct observer *observer = post->job->observer;
    struct map_result *result = post->result;
    const double *fsc = weighing_fsc(result);
    float weights[MOST_SHELLS];
    const int last = sharpening_weights(post->shells, fsc, result->box, weights);
    for (int shell = 0; shell <= last && post->set->mtf; shell++)
        weights[shell] /= post->set->mtf[shell];
    /* −B·s²/4 is −B·radius²/unit. */
    const double unit = 4 * pow(result->box * result->pixel_size, 2);
    double b_factor = post->request->b_factor;
    if (post->request->fits)
        b_factor = unit * fit_slope(post, fsc, last, weights);
    if (!(-b_factor * last * last / unit < log(most_gain))) {
        log_warning(observer,
                    "there is no sharpened map: a B-factor of %g Å² would raise its finest detail "
                    "more than %g times",
                    b_factor, most_gain);
        return STATUS_OK;
    }
    if (b_factor > 0)
        log_warning(observer, "the B-factor of %.4g Å² blurs the map; a negative one sharpens it",
                    b_factor);
    result->b_factor = b_factor;
    const status made = new_map(post, &result->sharpened);
    if (made)
        return made;
    return half_maps_filter(&post->halves, weights, -b_factor / unit, result->sharpened);
}

status post_process(const struct job *job, const struct post_request *request,
                    const struct particle_set *set, const struct symmetry *symmetry,
                    struct map_result *result) {
    if (!request->masks && !request->sharpens)
        return STATUS_OK;
    if (result->resolution.angstroms == 0) {
        if (request->masks)
            result->masked.resolution = result->resolution;
        log_warning(job->observer, "as the FSC means nothing, the map is not %s",
                    request->sharpens ? "sharpened" : "masked");
        return STATUS_OK;
    }
    struct post post = {
        .job = job, .request = request, .set = set, .symmetry = symmetry, .result = result};
    status made = half_maps_open(job->context->device, result->box, result->maps[MAP_HALF1],
                                 result->maps[MAP_HALF2], &post.halves);
    if (!made)
        made = half_maps_compare(&post.halves, (struct comparison){0}, post.shells);
    if (!made && request->masks)
        made = correct_for_mask(&post);
    if (!made && request->sharpens)
        made = sharpen(&post);
    half_maps_close(&post.halves);
    return made;
}

void post_warn_of_stale_files(const struct job *job, const struct post_request *request,
                              const char *output, const char *preview_path) {
    static const char *const options[EXTRA_COUNT] = {"--mask", "--sharpen"};
    const bool is_renewed[EXTRA_COUNT] = {request->masks, request->sharpens};
    for (enum map_extra extra = 0; extra < EXTRA_COUNT && path_is_mrc_name(output); extra++) {
        char *path = map_output_extra_path(output, extra);
        if (!is_renewed[extra])
            job_warn_if_stale(job, path, options[extra]);
        free(path);
    }
    if (!job->settings->reporting.preview)
        job_warn_if_stale(job, preview_path, "--preview");
}
