#include "particles/post/mask.h"

#include "particles/post/fsc.h"
#include "particles/references.h"

/* The outline has no detail finer than this, in Å, nor any that is mostly noise. Both halves would
 * get that noise from the mask, and would seem to agree. */
static const double finest_detail = 15, trusted_fsc = 0.5;
/* The particle begins at this share of its peak, unless the noise reaches higher. */
static const double peak_share = 0.15, noise_deviations = 5;
/* Voxels. Within these limits the margin is the resolution, and the edge is twice as wide. */
static const double least_margin = 3, most_margin = 8;

struct mask_survey mask_survey(const float *mask, int box, int threads) {
    float least = INFINITY;
    float most = -INFINITY;
    float steepest = 0;
    double sum = 0;
#pragma omp parallel for num_threads(threads) reduction(min : least) reduction(max : most, steepest) reduction(+ : sum)
    for (int64_t line = 0; line < (int64_t)box * box; line++) {
        const float *row = mask + line * box;
        const float *above = line % box > 0 ? row - box : row;
        const float *behind = line >= box ? row - (int64_t)box * box : row;
        for (int x = 0; x < box; x++) {
            const float steps[] = {fabsf(row[x] - row[larger(x - 1, 0)]), fabsf(row[x] - above[x]),
                                   fabsf(row[x] - behind[x])};
            for (int axis = 0; axis < 3; axis++)
                steepest = steps[axis] > steepest ? steps[axis] : steepest;
            least = row[x] < least ? row[x] : least;
            most = row[x] > most ? row[x] : most;
            sum += row[x];
        }
    }
    return (struct mask_survey){.is_finite = isfinite(sum),
                                .least = least,
                                .most = most,
                                .steepest = steepest,
                                .mean = sum / pow(box, 3)};
}

/* Trilinearly. Beyond the box the mask keeps its last value. */
static float mask_between(const float *mask, int box, const double place[3]) {
    double value = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        int64_t index = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double neighbour = floor(place[axis]) + (corner >> axis & 1);
            weight *= 1 - fabs(place[axis] - neighbour);
            index = index * box + clamped((int64_t)neighbour, 0, box - 1);
        }
        value += weight * mask[index];
    }
    return (float)value;
}

void mask_shrink(const float *mask, int box, float *small, int small_box) {
    assert(small_box <= box);
    const int middle = box / 2;
    const int small_middle = small_box / 2;
    const double step = (double)box / small_box;
    for (int z = 0; z < small_box; z++) {
        for (int y = 0; y < small_box; y++) {
            for (int x = 0; x < small_box; x++) {
                const double place[3] = {middle + (z - small_middle) * step,
                                         middle + (y - small_middle) * step,
                                         middle + (x - small_middle) * step};
                *small++ = mask_between(mask, box, place);
            }
        }
    }
}

/* The standard deviation of the filtered mean's noise, which is that of half the halves'
 * difference. It lies in the sphere, which is half of the box. */
static double noise_after(const struct shell_sums *shells, const float *weights, int box) {
    double power = 0;
    for (int shell = 1; shell <= box / 2; shell++)
        power += pow(weights[shell], 2) *
                 fabs(shells[shell].first + shells[shell].second - 2 * shells[shell].cross) / 4;
    return sqrt(2 * power) / pow(box, 3);
}

status mask_find(struct half_maps *maps, const struct shell_sums *shells, double pixel_size,
                 float *mask) {
    const int box = maps->box;
    double fsc[MOST_SHELLS];
    fsc_of_shells(shells, box, fsc);
    const double radius =
        fmin(box * pixel_size / finest_detail, fsc_crossing(fsc, box, trusted_fsc));
    float weights[MOST_SHELLS + 1];
    gains_of_lowpass(box, fmax(2, radius - 1), weights);
    const status result = half_maps_filter(maps, weights, 0, mask);
    if (result)
        return result;
    /* A map's corners have the solvent's level. The particle may be darker than that. */
    const double solvent = mask[0];
    const struct mask_survey smooth = mask_survey(mask, box, maps->device->threads);
    const double sign = smooth.most - solvent >= solvent - smooth.least ? 1 : -1;
    const double peak = fmax(smooth.most - solvent, solvent - smooth.least);
    const double above_noise = fmin(noise_deviations * noise_after(shells, weights, box), peak / 2);
    const double resolution = box / fsc_crossing(fsc, box, FSC_THRESHOLD);
    const double margin = fmin(fmax(resolution, least_margin), most_margin);
    const struct mask_outline outline = {
        .threshold = (float)(solvent + sign * fmax(peak_share * peak, above_noise)),
        .sign = (float)sign,
        .margin = (float)margin,
        .edge = (float)(2 * margin)};
    return half_maps_draw_mask(maps, outline, mask);
}
