/* What an optics group does to each frequency of its images, besides the particle's own CTF.
 *
 * The image's transform at k is the map's at M·k, with M the magnification matrix. There the even
 * aberrations add to the CTF's phase and the odd ones turn the value's, with RELION's signs. */
#ifndef PARTICLES_OPTICS_H
#define PARTICLES_OPTICS_H

#include "core/complex32.h"
#include "particles/ctf.h"

C_DECLARATIONS_BEGIN

/* The group's `mtf_gains` are this many to a period per pixel, from 0 to beyond the corner. */
enum { MTF_POINTS_PER_PERIOD = 128 };

/* Coefficients in RELION's order: by rising order n, and then m from −n to n. */
struct zernike {
    int count;
    double coefficients[ABERRATION_MOST_TERMS];
};

/* The most coefficients that an odd or an even list may have. */
int zernike_most_terms(bool is_odd);
/* Puts a beam tilt, in mrad, into odd terms. As in RELION 3.1, it replaces their coma; gives true
 * if they had one. */
bool zernike_set_tilt(struct zernike *odd, const double tilt[2],
                      const struct microscope *microscope);
struct aberration aberration_from_zernike(const struct zernike *zernike, bool is_odd);

/* A group of images like the map, with no aberrations. */
struct optics_group optics_plain(int box, double pixel_size);

/* How a map samples space. Its grey values are those of a map of `full_box` voxels in that width.
 */
struct map_sampling {
    int box, full_box;
    double width; /* Å */
};

/* Sets `to_map`, `map_period` and `gain` of a group whose box and pixel size are set. */
void optics_set_geometry(struct optics_group *group, const double magnification[2][2],
                         struct map_sampling map);
/* The largest share by which the group's frequencies differ from the map's of the same index. */
double optics_distortion(const struct optics_group *group);

C_DECLARATIONS_END

/* In periods across the map. */
struct frequency {
    float x, y;
};

FORMULA struct frequency optics_frequency(const struct optics_group *group, int x, int y) {
    const struct frequency at = {
        .x = group->to_map[0][0] * (float)x + group->to_map[0][1] * (float)y,
        .y = group->to_map[1][0] * (float)x + group->to_map[1][1] * (float)y};
    return at;
}

/* The area of a section that one sample stands for. As a weight it makes every image count the
 * same: a wider one has more samples, and more noise in each. */
FORMULA float optics_sample_area(const struct optics_group *group) {
    return group->to_map[0][0] * group->to_map[1][1] - group->to_map[0][1] * group->to_map[1][0];
}

/* Horner's rule within each degree. */
FORMULA float aberration_at(const struct aberration *aberration, float x, float y) {
    const float *term = aberration->terms;
    float phase = 0;
    for (int degree = aberration->order & 1; degree <= aberration->order; degree += 2) {
        float sum = *term++;
        float power = 1;
        for (int i = 0; i < degree; i++) {
            power *= y;
            sum = sum * x + *term++ * power;
        }
        phase += sum;
    }
    return phase;
}

FORMULA float mtf_gain_at(const struct optics_group *group, int x, int y) {
    if (!group->has_mtf_gains)
        return 1;
    const float place = sqrtf((float)(x * x + y * y)) * MTF_POINTS_PER_PERIOD / (float)group->box;
    const float *gains = group->mtf_gains + (int)place;
    return gains[0] + (place - floorf(place)) * (gains[1] - gains[0]);
}

/* exp(2πi·turns). */
FORMULA struct complex32 turned_by(float turns) {
    return complex_phase((float)(2 * PI) * (turns - rintf(turns)));
}

/* The image's transform times `correction` is the map's at `at` times `ctf`. */
struct transfer {
    struct frequency at;
    float ctf;
    struct complex32 correction;
};

/* At the index (x, y) of an image's transform. */
FORMULA struct transfer optics_transfer(const struct optics_group *group, const struct ctf *ctf,
                                        int x, int y) {
    const struct frequency at = optics_frequency(group, x, y);
    const float u = at.x * group->map_period;
    const float v = at.y * group->map_period;
    struct complex32 turn = {1, 0};
    if (group->odd.order >= 0)
        turn = turned_by(aberration_at(&group->odd, u, v) * (float)(-0.5 / PI));
    const struct transfer transfer = {
        .at = at,
        .ctf = ctf_shifted_at(ctf, at.x, at.y, -aberration_at(&group->even, u, v)),
        .correction = complex_scaled(turn, group->gain * mtf_gain_at(group, x, y))};
    return transfer;
}

#endif
