#include "run/particles/map_resolution.h"

#include "particles/post/copies.h"
#include "particles/post/fsc.h"
#include "particles/post/half_maps.h"
#include "particles/post/views.h"

enum { LEAST_IN_A_HALF = 10 };
static const double least_coverage = 0.5;
static const double least_significance = 4; /* standard deviations */

struct resolution map_resolution_at(const struct particle_set *set, const struct symmetry *symmetry,
                                    double radius, int threads) {
    assert(radius > 0);
    const double angstroms = set->box * particle_pixel_size(set) / radius;
    struct resolution found = {.coverage = views_coverage(set, symmetry, radius, threads),
                               .is_at_limit = (int)radius == set->box / 2};
    if (found.coverage >= least_coverage)
        found.angstroms = angstroms;
    else
        text_append(found.why_none, sizeof found.why_none,
                    "the views are too few or too much alike: they measure only %.0f%% of the "
                    "directions in the shell where the FSC ends",
                    100 * found.coverage);
    return found;
}

static int64_t count_half(const struct particle_set *set, int half) {
    int64_t count = 0;
    for (int64_t row = 0; row < set->count; row++)
        count += set->particles[row].half == half && !set->particles[row].fault;
    return count;
}

/* Even images with no noise leave more of a difference than this. */
static bool are_identical(const struct map_result *result) {
    for (int shell = 1; shell <= result->box / 2; shell++)
        if (result->fsc[shell] < 1 - 1e-7)
            return false;
    return true;
}

static struct resolution judge(const struct particle_set *set, const struct symmetry *symmetry,
                               const struct shell_sums *shells, const struct map_result *result,
                               int64_t copied_pairs, int threads) {
    const int64_t counts[2] = {count_half(set, 0), count_half(set, 1)};
    const int64_t smaller_half = smaller(counts[0], counts[1]);
    struct resolution none = {0};
    char *why = none.why_none;
    const size_t size = sizeof none.why_none;
    const double radius = fsc_crossing(result->fsc, set->box, FSC_THRESHOLD);
    if (*set->why_dependent) {
        text_append(why, size, "the halves are not independent, as %s", set->why_dependent);
        return none;
    }
    if (smaller_half < LEAST_IN_A_HALF) {
        text_append(why, size, "there are too few particles: a half has %lld, and needs %d",
                    (long long)smaller_half, LEAST_IN_A_HALF);
        return none;
    }
    if (views_are_all_one(set)) {
        text_append(why, size, "the views are too much alike: all images show the same one");
        return none;
    }
    if (radius == 0) {
        text_append(why, size, "the half maps do not correlate");
        return none;
    }
    const struct resolution found = map_resolution_at(set, symmetry, radius, threads);
    if (found.angstroms == 0)
        return found;
    if (are_identical(result))
        text_append(why, size, "the half maps are identical, so the halves hold the same images");
    else if ((double)copied_pairs > FSC_HARMLESS_SHARING * sqrt((double)(counts[0] * counts[1])))
        text_append(why, size,
                    "the halves are not independent, as they hold %s of identical images under "
                    "different names; remove the duplicates",
                    text_counted(copied_pairs, "pair").text);
    else if (fsc_significance(shells, radius, symmetry->order) < least_significance)
        text_append(why, size, "the half maps do not correlate more than noise may by chance");
    return *why ? none : found;
}

status map_find_resolution(const struct job *job, const struct particle_set *set,
                           const struct symmetry *symmetry, struct map_result *result) {
    struct half_maps halves;
    struct shell_sums shells[MOST_SHELLS];
    status compared = half_maps_open(job->context->device, result->box, result->maps[MAP_HALF1],
                                     result->maps[MAP_HALF2], &halves);
    if (!compared)
        compared = half_maps_compare(&halves, (struct comparison){0}, shells);
    half_maps_close(&halves);
    int64_t copied_pairs = 0;
    if (!compared)
        compared = copies_count_pairs(set, symmetry, &copied_pairs);
    if (compared)
        return compared;
    fsc_of_shells(shells, result->box, result->fsc);
    result->resolution = judge(set, symmetry, shells, result, copied_pairs, job->threads);
    return STATUS_OK;
}

struct resolution_text map_resolution_text(const char *noun, const struct resolution *resolution) {
    struct resolution_text line = {""};
    if (resolution->angstroms > 0)
        text_append(line.text, sizeof line.text, "%s %.2f Å at FSC %g%s", noun,
                    resolution->angstroms, FSC_THRESHOLD,
                    resolution->is_at_limit ? " (the sampling limit)" : "");
    else
        text_append(line.text, sizeof line.text, "no %s: %s", noun, resolution->why_none);
    return line;
}
