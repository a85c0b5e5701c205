#include "particles/refine/start.h"

#include "particles/references.h"
#include "particles/refine/fine_pose.h"

/* Origins that are not yet known blur the images' mean beyond this shell. */
enum { MEAN_SHELLS = 3 };
/* A wrong order of a ring may show only beyond the low-pass. */
enum { SYMMETRY_SHELLS = 12 };
enum { PROBES = 256 }; /* of a shell */
static const double sure_deviations = 5, seen_deviations = 4.5;
/* The start is scaled to explain no less of the images' power than the first share, over all its
 * shells, and in none of them more than the second. */
static const double least_share = 0.02, most_share = 0.7;

bool start_normalise(float *map, int box) {
    const int64_t voxels = reference_voxels(box);
    double level = 0;
    for (int64_t i = 0; i < (int64_t)box * box; i++)
        level +=
            ((double)map[i] + map[i * box] + map[i / box * box * box + i % box]) / 3 / box / box;
    double peak = 0;
    bool has_contrast = false;
    for (int64_t i = 0; i < voxels; i++) {
        peak = fmax(peak, fabs(map[i] - level));
        has_contrast |= map[i] != map[0];
    }
    for (int64_t i = 0; i < voxels && has_contrast; i++)
        map[i] = (float)((map[i] - level) / peak);
    return has_contrast;
}

/* The transform at one of the directions that cover a half sphere evenly, turned. */
static struct complex32 probe(const struct padded_map *map, double radius, int number,
                              const struct rotation *turn) {
    const double x = (number + 0.5) / PROBES;
    const double around = 2.39996323 * number;
    const double direction[3] = {x, sqrt(1 - x * x) * cos(around), sqrt(1 - x * x) * sin(around)};
    float at[3] = {0, 0, 0};
    for (int i = 0; i < 9; i++)
        at[i / 3] += (float)(2 * radius * turn->m[i / 3][i % 3] * direction[i % 3]);
    const struct grid_point point = grid_point_at(at[0], at[1], at[2]);
    struct complex32 slopes[3];
    return map_between(map, &point, slopes);
}

struct sphere {
    double mean;   /* of the transform */
    double shared; /* the mean of its product with the turned one */
};

static struct sphere sphere_of(const struct padded_map *map, double radius,
                               const struct symmetry *symmetry, int copy) {
    struct sphere sphere = {0};
    for (int number = 0; number < PROBES && 2 * radius < map->box - 1; number++) {
        const struct complex32 value = probe(map, radius, number, symmetry->rotations);
        const struct complex32 turned = probe(map, radius, number, &symmetry->rotations[copy]);
        sphere.mean += (double)value.re / PROBES;
        sphere.shared += (double)real_product(value, turned) / PROBES;
    }
    return sphere;
}

/* Sums over the images' samples in a shell, each over its noise's variance. */
struct shell_match {
    double mean_cross, mean_power; /* of the images, and of itself, with the start's mean section */
    double model_power, image_power;
};

/* Of those groups' samples in the map's shell. */
static struct shell_match match_shell(const struct start_inputs *inputs,
                                      const struct padded_map *map, struct range groups,
                                      int shell) {
    const struct noise *noise = inputs->noise;
    struct shell_match match = {0};
    double last_radius = -1;
    struct sphere sphere = {0};
    for (int64_t group = groups.start; group < groups.stop; group++) {
        const double scale = sqrtf(fabsf(optics_sample_area(&inputs->set->groups[group])));
        const int own = (int)clamped(lround(shell / scale), 1, noise->shells - 1);
        const double radius = scale * sample_list_radius(inputs->samples, own);
        if (fabs(radius - last_radius) > 0.01) {
            sphere = sphere_of(map, radius, inputs->symmetry, 0);
            last_radius = radius;
        }
        const struct ring_totals *totals = &noise->totals[group * noise->shells + own];
        const double precision = noise->precisions[group * noise->shells + own];
        match.mean_cross += precision * totals->mean * sphere.mean;
        match.mean_power += precision * totals->weight * sphere.mean * sphere.mean;
        match.model_power += precision * totals->weight * sphere.shared;
        match.image_power += 2 * totals->count;
    }
    return match;
}

/* The mean of the images is the CTF times the start's spherical mean, whatever their angles are. */
static void set_filter(const struct start_inputs *inputs, const struct padded_map *map,
                       struct reference_filter *filter, struct start_findings *findings) {
    float gains[MOST_SHELLS + 1];
    double most_scales[MOST_SHELLS + 1] = {0};
    struct shell_match all = {0};
    gains_of_lowpass(filter->box, inputs->radius, gains);
    for (int shell = 1; shell <= filter->box / 2 + 1; shell++) {
        if (gains[shell] == 0)
            continue;
        const struct shell_match match =
            match_shell(inputs, map, (struct range){0, inputs->noise->groups}, shell);
        if (match.model_power > 0)
            most_scales[shell] = sqrt(most_share * match.image_power / match.model_power);
        all.model_power += match.model_power;
        all.image_power += match.image_power;
        if (shell <= MEAN_SHELLS) {
            all.mean_cross += match.mean_cross;
            all.mean_power += match.mean_power;
        }
    }
    most_scales[0] = most_scales[1];
    findings->is_inverted = all.mean_cross < -sure_deviations * sqrt(all.mean_power);
    findings->has_particles = fabs(all.mean_cross) > seen_deviations * sqrt(all.mean_power);
    /* fmax and fmin pass over the NaN of a start that has nothing in these shells. */
    const double scale = fmax(fabs(all.mean_cross / all.mean_power),
                              sqrt(least_share * all.image_power / all.model_power));
    for (int shell = 0; shell <= filter->box / 2 + 1; shell++) {
        const double gain = gains[shell] * fmin(scale, most_scales[shell]);
        filter->blends[shell] =
            (struct blend){.own = (float)(findings->is_inverted ? -gain : gain)};
    }
    reference_find_radius(filter);
}

/* Sets that were merged may have been extracted with different signs. */
static void find_opposed_groups(const struct start_inputs *inputs, const struct padded_map *map,
                                struct start_findings *findings) {
    const double sign = findings->is_inverted ? -1 : 1;
    for (int group = 0; group < inputs->noise->groups; group++) {
        double cross = 0;
        double power = 0;
        for (int shell = 1; shell <= MEAN_SHELLS; shell++) {
            const struct shell_match match =
                match_shell(inputs, map, (struct range){group, group + 1}, shell);
            cross += match.mean_cross;
            power += match.mean_power;
        }
        if (sign * cross < -sure_deviations * sqrt(power)) {
            findings->opposed_groups++;
            findings->opposed_group = group;
        }
    }
}

/* Particles show in the mean of their images before any alignment, which cannot fool this test. */
static bool has_rings_in_mean(const struct noise *noise) {
    for (int shell = 1; shell < noise->shells; shell++) {
        double sum = 0;
        double variance = 0;
        for (int64_t place = shell; place < noise_length(noise); place += noise->shells) {
            sum += noise->precisions[place] * noise->totals[place].mean;
            variance += noise->precisions[place] * noise->totals[place].weight;
        }
        if (fabs(sum) > seen_deviations * sqrt(variance))
            return true;
    }
    return false;
}

static double least_correlation(const struct start_inputs *inputs, const struct padded_map *map) {
    double least = 1;
    double power = 0;
    for (int copy = 0; copy < inputs->symmetry->order; copy++) {
        double shared = 0;
        for (int shell = 2; shell <= SYMMETRY_SHELLS; shell++)
            shared += shell * shell * sphere_of(map, shell, inputs->symmetry, copy).shared;
        if (copy == 0)
            power = shared;
        least = fmin(least, shared / power);
    }
    return least;
}

static double roundness_of(const struct start_inputs *inputs, const struct padded_map *map) {
    double round = 0;
    double power = 0;
    for (int shell = 2; shell <= inputs->radius + 1; shell++) {
        const struct sphere sphere = sphere_of(map, shell, inputs->symmetry, 0);
        round += shell * shell * sphere.mean * sphere.mean;
        power += shell * shell * sphere.shared;
    }
    return power > 0 ? round / power : 1;
}

status start_prepare(const struct start_inputs *inputs, int threads, struct reference *reference,
                     struct start_findings *findings) {
    const int box = reference->filter.box;
    const int64_t voxels = reference_voxels(box);
    memcpy(reference->maps + voxels, reference->maps, (size_t)voxels * sizeof(float));
    float gains[MOST_SHELLS + 1];
    gains_of_lowpass(box, INFINITY, gains);
    struct cube padded;
    const status result = map_pad(reference->maps, box, gains, threads, &padded);
    if (!result) {
        const struct padded_map map = {.values = padded.data, .box = box};
        set_filter(inputs, &map, &reference->filter, findings);
        find_opposed_groups(inputs, &map, findings);
        findings->has_particles |= has_rings_in_mean(inputs->noise);
        findings->roundness = roundness_of(inputs, &map);
        findings->symmetry = least_correlation(inputs, &map);
    }
    cube_destroy(&padded);
    return result ? result : sketch_of_map(reference->maps, box, threads, &findings->sketch);
}
