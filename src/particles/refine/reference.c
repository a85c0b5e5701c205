#include "particles/refine/reference.h"

#include "core/elementary.h"
#include "core/memory.h"
#include "particles/post/mask.h"
#include "particles/references.h"
#include "particles/refine/resample.h"

#include <stdlib.h>

/* The drawn mask has no detail finer than this, in Å, nor any that the halves do not share anyway.
 */
static const double finest_outline = 20;
/* It holds all above this share of the peak, then a margin, and then an edge, both in wavelengths.
 * A mask that dims any part of the particle does far more harm than a loose one. */
static const float peak_share = 0.15F;
static const double margin_width = 0.2, edge_width = 0.6;
/* A mask cannot take the reference further beyond the unmasked resolution than this factor. */
static const double most_masked_gain = 1.25;
/* Over so many shells beyond its radius, a low-pass falls to 0. */
enum { LOWPASS_SHELLS = 2 };
/* The first shells have few samples, a weak CTF and much noise. Their FSC does not end the curve,
 * which would wipe out the reference. */
enum { DOUBTFUL_SHELLS = 2 };
static const double least_significance = 5; /* standard deviations */
/* Of the power in the start's last shells. Pure noise shows about 2e-5. */
static const double most_leak = 2e-4;

status reference_resize(struct reference *reference, int box) {
    reference_free(reference);
    reference->filter = (struct reference_filter){.box = box};
    reference->maps = memory_map(2 * reference_voxels(box) * (int64_t)sizeof(float));
    return reference->maps ? STATUS_OK : fail_memory("the references");
}

void reference_free(struct reference *reference) {
    memory_unmap(reference->maps,
                 2 * reference_voxels(reference->filter.box) * (int64_t)sizeof(float));
    reference->maps = NULL;
}

void reference_find_radius(struct reference_filter *filter) {
    int last = filter->box / 2;
    while (last > 1 && filter->blends[last].own == 0 && filter->blends[last].shared == 0)
        last--;
    filter->radius = fminf((float)last + 0.5F, (float)filter->box / 2 - 0.01F);
}

static status resample_mask(const struct reference_rules *rules, int box, int threads,
                            float *mask) {
    if (box != rules->mask_box)
        return map_resample(rules->mask, (struct map_extent){rules->mask_box, 1},
                            (struct map_extent){box, 1}, threads, mask);
    memcpy(mask, rules->mask, (size_t)reference_voxels(box) * sizeof *mask);
    return STATUS_OK;
}

status reference_mask_start(struct reference *reference, const struct reference_rules *rules,
                            int threads) {
    const int box = reference->filter.box;
    if (!rules->mask)
        return STATUS_OK;
    float *mask = memory_zeroed(reference_voxels(box), sizeof *mask);
    const status result = mask ? resample_mask(rules, box, threads, mask) : fail_memory("the mask");
    for (int64_t i = 0; i < 2 * reference_voxels(box) && !result; i++)
        reference->maps[i] *= confined(mask[i % reference_voxels(box)], 0, 1);
    free(mask);
    return result;
}

/* A finished map has the solvent's level in its corners. */
static void remove_solvent(struct reference *reference, int threads) {
    const int64_t voxels = reference_voxels(reference->filter.box);
    for (float *map = reference->maps; map < reference->maps + 2 * voxels; map += voxels) {
        const float solvent = map[0];
#pragma omp parallel for num_threads(threads)
        for (int64_t i = 0; i < voxels; i++)
            map[i] -= solvent;
    }
}

/* Draws a mask round the halves' mean, as they have it in common. The particle may be dark. */
static status draw_mask(struct half_maps *halves, const struct reference_rules *rules,
                        float *mask) {
    const int box = halves->box;
    const double radius = fmin(rules->joined_radius, fmax(rules->width / finest_outline, 5));
    const double wavelength = box / radius;
    float weights[MOST_SHELLS + 1];
    gains_of_lowpass(box, radius - 1, weights);
    const status result = half_maps_filter(halves, weights, 0, mask);
    if (result)
        return result;
    const struct mask_survey smooth = mask_survey(mask, box, halves->device->threads);
    const float peak = smooth.most >= -smooth.least ? smooth.most : smooth.least;
    const struct mask_outline outline = {.threshold = peak_share * peak,
                                         .sign = copysignf(1, peak),
                                         .margin = (float)(margin_width * wavelength),
                                         .edge = (float)(edge_width * wavelength)};
    return half_maps_draw_mask(halves, outline, mask);
}

static status lowpass(struct half_maps *work, const float *map, double radius, float *filtered) {
    float weights[MOST_SHELLS + 1];
    gains_of_lowpass(work->box, radius, weights);
    const status result = half_maps_take(work, map, map);
    return result ? result : half_maps_filter(work, weights, 0, filtered);
}

/* A mask spreads each shell over its neighbours. It would carry what the halves share, even if that
 * is only noise aligned to the start, to ever higher frequencies. So the coarse part of a map is
 * masked apart from the rest, and only within the shells that are joined. */
static status mask_half(struct half_maps *work, const float *mask, double joined_radius, float *map,
                        float *coarse) {
    const int64_t voxels = reference_voxels(work->box);
    status result = lowpass(work, map, joined_radius + LOWPASS_SHELLS, coarse);
    if (result)
        return result;
#pragma omp parallel for num_threads(work->device->threads)
    for (int64_t i = 0; i < voxels; i++) {
        const float outside = 1 - confined(mask[i], 0, 1);
        map[i] -= outside * (map[i] - coarse[i]);
        coarse[i] *= outside;
    }
    result = lowpass(work, coarse, joined_radius - 1, coarse);
#pragma omp parallel for num_threads(work->device->threads)
    for (int64_t i = 0; i < voxels; i++)
        map[i] -= coarse[i];
    return result;
}

static status compare(struct half_maps *halves, struct shell_sums *shells, double *fsc) {
    const status result = half_maps_compare(halves, (struct comparison){0}, shells);
    if (result)
        return result;
    fsc_of_shells(shells, halves->box, fsc);
    fsc[0] = 1;
    for (int shell = 1; shell <= DOUBTFUL_SHELLS; shell++)
        fsc[shell] = fmax(fsc[shell], FSC_THRESHOLD);
    return STATUS_OK;
}

/* Masks the reference's maps, which `halves` hold before and after. */
static status mask_halves(struct half_maps *halves, const struct reference_rules *rules,
                          float *maps) {
    const int64_t voxels = reference_voxels(halves->box);
    const int64_t bytes = 2 * voxels * (int64_t)sizeof(float);
    float *mask = memory_map(bytes);
    if (!mask)
        return fail_memory("the mask");
    memory_touch((char *)mask, bytes, halves->device->threads);
    status result = rules->mask ? resample_mask(rules, halves->box, halves->device->threads, mask)
                                : draw_mask(halves, rules, mask);
    for (int half = 0; half < 2 && !result; half++)
        result = mask_half(halves, mask, rules->joined_radius, maps + half * voxels, mask + voxels);
    memory_unmap(mask, bytes);
    return result ? result : half_maps_take(halves, maps, maps + voxels);
}

/* Wiener's filter: the share of a half map that is signal is the FSC, and that of the mean of both
 * is 2·FSC/(1 + FSC). */
static void set_filter(const double *masked, double unmasked_radius, double joined_radius,
                       struct reference_filter *filter) {
    float gains[MOST_SHELLS + 1];
    float limits[MOST_SHELLS + 1];
    gains_of_fsc(filter->box, masked, gains);
    gains_of_lowpass(filter->box, most_masked_gain * unmasked_radius + 1, limits);
    for (int shell = 0; shell <= filter->box / 2 + 1; shell++) {
        const float gain = gains[shell] * limits[shell];
        if (shell <= joined_radius)
            filter->blends[shell] = (struct blend){.shared = 2 * gain / (1 + gain)};
        else
            filter->blends[shell] = (struct blend){.own = gain};
    }
    reference_find_radius(filter);
}

static struct agreement agreement_of(const struct shell_sums *shells, const double *fsc, int box,
                                     const struct reference_rules *rules) {
    struct agreement agreement = {.radius = fsc_crossing(fsc, box, FSC_THRESHOLD)};
    for (int shell = 1; shell <= agreement.radius; shell++)
        agreement.detail += fsc[shell];
    const int biased = (int)fmin(rules->joined_radius + LOWPASS_SHELLS, agreement.radius);
    agreement.is_significant = fsc_significance(shells + biased, agreement.radius - biased,
                                                rules->order) > least_significance;
    return agreement;
}

/* Noise that is aligned to the start also leaks a little into further shells, through the edges of
 * the maps, and enough particles make even that significant. But it is far fainter than any
 * structure. */
static bool is_more_than_a_leak(const struct shell_sums *masked, int box, double joined_radius) {
    const struct shell_sums *last = &masked[(int)joined_radius];
    const struct shell_sums *beyond =
        &masked[(int)fmin(ceil(joined_radius + LOWPASS_SHELLS + 1.5), box / 2.0)];
    const double of_start = fmax(last[0].cross / last[0].count, last[-1].cross / last[-1].count);
    return beyond->cross / beyond->count > most_leak * of_start;
}

status reference_from_halves(struct device *device, const struct reference_rules *rules,
                             struct reference *reference, struct agreement *agreement) {
    double unmasked[MOST_SHELLS];
    double masked[MOST_SHELLS];
    struct shell_sums shells[MOST_SHELLS];
    remove_solvent(reference, device->threads);
    const int box = reference->filter.box;
    struct half_maps halves;
    status result = half_maps_open(device, box, reference->maps,
                                   reference->maps + reference_voxels(box), &halves);
    if (!result)
        result = compare(&halves, shells, unmasked);
    if (!result)
        *agreement = agreement_of(shells, unmasked, box, rules);
    if (!result && (rules->mask || rules->draws_mask))
        result = mask_halves(&halves, rules, reference->maps);
    if (!result)
        result = compare(&halves, shells, masked);
    half_maps_close(&halves);
    if (result)
        return result;
    agreement->is_significant &= is_more_than_a_leak(shells, box, rules->joined_radius);
    set_filter(masked, agreement->radius, rules->joined_radius, &reference->filter);
    return STATUS_OK;
}
