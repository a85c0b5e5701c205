/* The formulas that make a refinement's references, compare images with them, and add images to the
 * next maps. */
#ifndef PARTICLES_REFINE_MAP_STEPS_H
#define PARTICLES_REFINE_MAP_STEPS_H

#include "particles/post/cube_passes.h"
#include "particles/refine/image_steps.h"
#include "particles/section.h"
#include "particles/unrolled.h"

/* Over the padded cube. It puts the map round the cube's corner, and zeros elsewhere. */
struct embed_step {
    const float *map;
    const float *boosts; /* along each axis: what makes up for the interpolation */
    struct cube padded;
};

FORMULA void embed_at(const struct embed_step *step, int x, int y, int z) {
    const int box = step->padded.side / 2;
    const int column = wrapped(x + box / 2, 2 * box);
    const int row = wrapped(y + box / 2, 2 * box);
    const int plane = wrapped(z + box / 2, 2 * box);
    float value = 0;
    if (column < box && row < box && plane < box)
        value = step->map[grid_place(map_grid(box), column, row, plane)] * step->boosts[column] *
                step->boosts[row] * step->boosts[plane];
    *cube_voxel(step->padded, x, y, z) = value;
}

/* The shares of a half map itself, and of the mean of both, in its reference. */
struct blend {
    float own, shared;
};

/* Over the padded transforms. `blends` are for the shells 0 to box/2 + 1 of the unpadded box. */
struct blend_step {
    struct cube padded[2];
    const struct blend *blends;
    float drift[3]; /* the maps are moved back by it; in their widths */
};

FORMULA void blend_at(const struct blend_step *step, int x, int y, int z) {
    const int side = step->padded[0].side;
    const int last = side / 4;
    const float radius = fminf(sqrtf((float)frequency_squared(side, x, y, z)) / 2, (float)last);
    const struct blend *near = &step->blends[(int)radius];
    const float between = radius - floorf(radius);
    const float own = near[0].own + between * (near[1].own - near[0].own);
    const float shared = (near[0].shared + between * (near[1].shared - near[0].shared)) / 2;
    const struct complex32 first = *cube_coefficient(step->padded[0], x, y, z);
    const struct complex32 second = *cube_coefficient(step->padded[1], x, y, z);
    const struct complex32 phase =
        turned_by((step->drift[0] * (float)x + step->drift[1] * (float)signed_frequency(y, side) +
                   step->drift[2] * (float)signed_frequency(z, side)) /
                  2);
    for (int half = 0; half < 2; half++) {
        struct complex32 *value = cube_coefficient(step->padded[half], x, y, z);
        value->re = own * value->re + shared * (first.re + second.re);
        value->im = own * value->im + shared * (first.im + second.im);
        *value = complex_product(*value, phase);
    }
}

/* The map's section, up to a radius. The origin holds the images' arbitrary mean, and gives 0. */
FORMULA struct complex32 section_at(const struct padded_map *map, const struct fine_pose *pose,
                                    struct frequency at, float radius) {
    struct complex32 slopes[3];
    const struct complex32 nothing = {0, 0};
    if (!frequency_is_within(at, radius) || (at.x == 0 && at.y == 0))
        return nothing;
    const struct grid_point point = section_point(pose->axes, at);
    return map_between(map, &point, slopes);
}

/* Over (sample, pose). */
struct sections_step {
    struct padded_map map;
    const struct fine_pose *poses;
    const struct sample_index *indices;
    const struct optics_group *group;
    int length;
    float radius;
    struct complex32 *sections; /* [pose][sample] */
};

FORMULA void sections_at(const struct sections_step *step, int sample, int pose, int unused) {
    (void)unused;
    const struct sample_index index = step->indices[sample];
    step->sections[(int64_t)pose * step->length + sample] =
        section_at(&step->map, &step->poses[pose], optics_frequency(step->group, index.x, index.y),
                   step->radius);
}

/* Sums over a shell of an image X, with the CTF C and the section P. */
struct ring_sums {
    float misfit; /* of |X − C·P|² */
    float count;  /* of what that would be for noise of power 1 */
    float mean;   /* of C·Re(X) */
    float weight; /* of C² */
};

/* Over (shell, trial). With a radius of 0 there need be no maps. */
struct rings_step {
    struct spectra spectra;
    const int32_t *shell_starts;
    struct padded_map maps[2];
    float radius;
    const struct pose_trial *trials;
    int shells;
    struct ring_sums *sums; /* [trial][shell] */
};

FORMULA void rings_at(const struct rings_step *step, int shell, int number, int unused) {
    (void)unused;
    const struct spectra *spectra = &step->spectra;
    const struct pose_trial trial = step->trials[number];
    const struct particle particle = spectra->particles[trial.image];
    const struct optics_group *group = &spectra->groups[particle.group];
    const struct complex32 *values = spectra->values + (int64_t)trial.image * spectra->length;
    struct ring_sums sums = {0, 0, 0, 0};
    for (int sample = step->shell_starts[shell]; sample < step->shell_starts[shell + 1]; sample++) {
        const struct sample_index index = spectra->indices[sample];
        if (!sample_is_in_image(index, group))
            continue;
        const struct transfer transfer = optics_transfer(group, &particle.ctf, index.x, index.y);
        const bool is_premultiplied = particle.ctf.state == CTF_PREMULTIPLIED;
        const float again = is_premultiplied ? transfer.ctf : 1.0F;
        const struct complex32 value = moved_back(&trial.pose, transfer.at, values[sample]);
        const struct complex32 model = complex_scaled(
            section_at(&step->maps[particle.half], &trial.pose, transfer.at, step->radius),
            transfer.ctf * again);
        sums.misfit += (value.re - model.re) * (value.re - model.re) +
                       (value.im - model.im) * (value.im - model.im);
        sums.count += again * again;
        sums.mean += is_premultiplied ? value.re : transfer.ctf * value.re;
        sums.weight += transfer.ctf * transfer.ctf;
    }
    step->sums[(int64_t)number * step->shells + shell] = sums;
}

/* A pose moves by three small turns, as in fine_pose_moved, and then two shifts. */
enum { TURNS = 3, MOVES = 5, MOVE_PAIRS = MOVES * (MOVES + 1) / 2 };

/* With V and W the weighted lists, P the section and Pᵢ its derivatives by the moves, these are the
 * places of the sums of Re(V·P*), W·|P|², Re(V·Pᵢ*), W·Re(P·Pᵢ*), and W·Re(Pᵢ·Pⱼ*) for j ≤ i. */
enum {
    SUM_CROSS,
    SUM_POWER,
    SUM_CROSS_SLOPES,
    SUM_POWER_SLOPES = SUM_CROSS_SLOPES + MOVES,
    SUM_CURVATURES = SUM_POWER_SLOPES + TURNS,
    TRIAL_SUMS = SUM_CURVATURES + MOVE_PAIRS
};

struct trial_sums {
    float values[TRIAL_SUMS];
};

/* Trials of a batch whose weighted lists are in the order of its images. */
struct trials {
    struct spectra spectra;
    struct weighted weighted;
    const struct pose_trial *list;
    int count;
    int samples; /* that may be within the radius */
    float radius;
};

FORMULA float real_product(struct complex32 a, struct complex32 b) {
    return a.re * b.re + a.im * b.im;
}

/* What all samples of a trial share. */
struct trial_view {
    struct fine_pose pose;
    struct padded_map map;
    const struct optics_group *group;
    const struct sample_index *indices;
    const struct complex32 *values;
    const float *weights;
    float radius;
};

FORMULA struct trial_view trial_view_of(const struct trials *trials,
                                        const struct padded_map maps[2], int number) {
    const struct pose_trial *trial = &trials->list[number];
    const struct particle *particle = &trials->spectra.particles[trial->image];
    const int64_t start = (int64_t)trial->image * trials->weighted.length;
    const struct trial_view view = {.pose = trial->pose,
                                    .map = maps[particle->half],
                                    .group = &trials->spectra.groups[particle->group],
                                    .indices = trials->spectra.indices,
                                    .values = trials->weighted.values + start,
                                    .weights = trials->weighted.weights + start,
                                    .radius = trials->radius};
    return view;
}

/* All that is read for one sample. Its size is a power of two, so that a CPU can load a vector of
 * them. */
struct __attribute__((aligned(128))) fetched_sample {
    struct complex32 corners[8];
    struct frequency at;
    struct complex32 value;
    struct grid_point point;
    float weight;
};

/* False, and nothing is fetched, for a sample beyond the radius. */
FORMULA bool trial_fetch(const struct trial_view *view, int sample,
                         struct fetched_sample *fetched) {
    const struct sample_index index = view->indices[sample];
    const struct frequency at = optics_frequency(view->group, index.x, index.y);
    if (!frequency_is_within(at, view->radius))
        return false;
    const struct grid_point point = section_point(view->pose.axes, at);
    map_corners(&view->map, &point, fetched->corners);
    fetched->at = at;
    fetched->value = view->values[sample];
    fetched->point = point;
    fetched->weight = view->weights[sample];
    return true;
}

/* The section, and its derivatives by the moves. */
FORMULA struct complex32 section_with_slopes(const float axes[2][3],
                                             const struct fetched_sample *sample,
                                             struct complex32 derivatives[MOVES]) {
    const struct frequency at = sample->at;
    struct complex32 slopes[3];
    const struct complex32 section = corners_between(sample->corners, &sample->point, slopes);
    struct complex32 outward = {0, 0};
    struct complex32 around = {0, 0};
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const float normal = 2 * axes_normal(axes, i);
        const float tangent = 2 * (at.x * axes[1][i] - at.y * axes[0][i]);
        outward.re += normal * slopes[i].re;
        outward.im += normal * slopes[i].im;
        around.re += tangent * slopes[i].re;
        around.im += tangent * slopes[i].im;
    }
    const struct complex32 turned = {(float)(-2 * PI) * section.im, (float)(2 * PI) * section.re};
    derivatives[0] = complex_scaled(outward, at.x);
    derivatives[1] = complex_scaled(outward, at.y);
    derivatives[2] = around;
    derivatives[3] = complex_scaled(turned, at.x);
    derivatives[4] = complex_scaled(turned, at.y);
    return section;
}

/* Adds a sample other than the origin to sums that lie `pitch` apart. */
FORMULA void trial_add(const struct fine_pose *pose, const struct fetched_sample *sample,
                       float *sums, int64_t pitch) {
    const struct complex32 value = moved_back(pose, sample->at, sample->value);
    const float weight = sample->weight;
    struct complex32 derivatives[MOVES];
    const struct complex32 section = section_with_slopes(pose->axes, sample, derivatives);
    sums[SUM_CROSS * pitch] += real_product(value, section);
    sums[SUM_POWER * pitch] += real_product(complex_scaled(section, weight), section);
    UNROLLED
    for (int i = 0; i < MOVES; i++) {
        const struct complex32 weighted = complex_scaled(derivatives[i], weight);
        sums[(SUM_CROSS_SLOPES + i) * pitch] += real_product(value, derivatives[i]);
        if (i < TURNS)
            sums[(SUM_POWER_SLOPES + i) * pitch] += real_product(section, weighted);
        UNROLLED
        for (int j = 0; j <= i; j++)
            sums[(SUM_CURVATURES + i * (i + 1) / 2 + j) * pitch] +=
                real_product(weighted, derivatives[j]);
    }
}

/* The sums of a map's plan, to which trials are added. */
struct insertion {
    struct cell *cells;
    int box;
    /* A usual σ² for each of the map's shells. It keeps the weights near CTF², as steep ones would
     * bias the cells between two shells. */
    const float *variances;
};

/* What a sample of a trial adds to the sums, at a frequency within the radius. */
FORMULA struct cell trial_contribution(const struct trials *trials, const struct pose_trial *trial,
                                       const struct insertion *insertion, int sample,
                                       struct frequency at) {
    const int64_t place = (int64_t)trial->image * trials->weighted.length + sample;
    const int shell = (int)(sqrtf(at.x * at.x + at.y * at.y) + 0.5F);
    /* The origin is its own opposite, and would count twice. */
    const float share = (sample == 0 ? 0.5F : 1.0F) * trial->weight * insertion->variances[shell];
    const struct complex32 value = moved_back(&trial->pose, at, trials->weighted.values[place]);
    const struct cell cell = {.re = share * value.re,
                              .im = share * value.im,
                              .weight = share * trials->weighted.weights[place],
                              .unused = 0};
    return cell;
}

#endif
