/* The formulas of the polar rotation estimator.
 *
 * An image is sampled on rings about each shifted centre, and each ring is transformed. For every
 * angular frequency, the sum over rings of radius·reference·conj(image) is one element of a matrix
 * product, (images × shifts) by references; its inverse transform is the correlation at all angles.
 */
#ifndef PARTICLES_POLAR_H
#define PARTICLES_POLAR_H

#include "particles/insertion.h"

struct polar {
    int box;
    int first_ring, rings; /* one pixel apart */
    int angles;            /* on each ring; a multiple of 16 */
    float span;            /* of those angles: 2π, or π for the half circle */
    int reach;             /* origins are tried at whole pixels from −reach to reach */
};

/* The best angle of one (shift, reference), between samples, and its correlation. */
struct peak {
    float score, angle;
};

struct match {
    int32_t reference;
    float psi; /* radians */
    float origin[2];
    float score;
};

FORMULA int polar_side(const struct polar *polar) {
    return 2 * polar->reach + 1;
}

FORMULA int polar_shifts(const struct polar *polar) {
    return polar_side(polar) * polar_side(polar);
}

/* A ring of radius r has no detail beyond the angular frequency r·span/2. This is the first ring,
 * counted from first_ring, that counts at a frequency; it is the same within each group of 8. */
FORMULA int first_ring_at(const struct polar *polar, int frequency) {
    const int ring =
        (int)((float)(frequency - frequency % 8) * 2 / polar->span) - polar->first_ring;
    return ring > 0 ? ring : 0;
}

/* Bilinear, at (x, y) from the pixel box/2; 0 outside. Rows are `pitch` apart. */
FORMULA float image_between(const float *image, int box, int pitch, float x, float y) {
    const int middle = box / 2;
    x += (float)middle;
    y += (float)middle;
    if (!(x >= 0 && y >= 0 && x <= (float)(box - 1) && y <= (float)(box - 1)))
        return 0.0F;
    const int left = (int)x < box - 2 ? (int)x : box - 2;
    const int top = (int)y < box - 2 ? (int)y : box - 2;
    const float *corner = image + (int64_t)top * pitch + left;
    const float upper = corner[0] + (x - (float)left) * (corner[1] - corner[0]);
    const float lower = corner[pitch] + (x - (float)left) * (corner[pitch + 1] - corner[pitch]);
    return upper + (y - (float)top) * (lower - upper);
}

/* The direction of a ring's sample. */
FORMULA struct complex32 polar_direction(const struct polar *polar, int angle) {
    return turned_by((float)angle * polar->span / ((float)(2 * PI) * (float)polar->angles));
}

/* One sample of the image about the origin numbered `shift`; `mirror` turns x over. */
FORMULA float polar_sample(const struct polar *polar, const float *image, int pitch, int shift,
                           bool mirror, int ring, struct complex32 direction) {
    const float radius = (float)(polar->first_ring + ring);
    const int x = shift % polar_side(polar) - polar->reach;
    const int y = shift / polar_side(polar) - polar->reach;
    return image_between(image, polar->box, pitch,
                         (mirror ? -radius : radius) * direction.re - (float)x,
                         radius * direction.im - (float)y);
}

/* The sum of the rings' radii. */
FORMULA float polar_weight(const struct polar *polar) {
    return (float)polar->rings * ((float)polar->first_ring + (float)(polar->rings - 1) / 2);
}

/* What gives the rings a weighted variance of 1; 0 for a blank image. `mean` is the weighted mean
 * of their transforms at frequency 0, and `energy` the weighted sum of squares about it. */
FORMULA float polar_scale(const struct polar *polar, float mean, float energy) {
    if (!(energy < INFINITY))
        return NAN;
    const bool has_contrast =
        energy > 1e-10F * polar_weight(polar) * mean * mean && energy > 1e-30F;
    return has_contrast ? 1 / sqrtf(energy) : 0.0F;
}

/* The top of the parabola through three values, as an offset from the middle one. */
FORMULA float parabola_top(float before, float middle, float after, float limit) {
    const float bend = 2 * middle - before - after;
    return bend > 0 ? fminf(fmaxf((after - before) / (2 * bend), -limit), limit) : 0.0F;
}

FORMULA struct peak peak_near(const struct polar *polar, const float *correlation, int best,
                              float scale) {
    const float before = correlation[best > 0 ? best - 1 : polar->angles - 1];
    const float after = correlation[best + 1 < polar->angles ? best + 1 : 0];
    const float offset = parabola_top(before, correlation[best], after, 0.5F);
    const struct peak peak = {.score = scale * (correlation[best] + offset * (after - before) / 4),
                              .angle = ((float)best + offset) * polar->span / (float)polar->angles};
    return peak;
}

/* The change of the best angle from one shift to the next; 0 if that is another peak altogether. */
FORMULA float angle_step(const struct polar *polar, float from, float to) {
    const float step = to - from - polar->span * rintf((to - from) / polar->span);
    return fabsf(step) < 0.2F ? step : 0.0F;
}

/* A reference's best shift among an image's peaks, [shift][reference], refined between the shifts:
 * a quadratic through the nine scores around it gives the origin and the score, and the angle
 * follows along. Half a pixel can cost more than the wrong reference, so references are compared
 * after this. */
FORMULA struct match match_of(const struct polar *polar, const struct peak *peaks, int references,
                              int reference) {
    int best = reference;
    for (int i = reference; i < polar_shifts(polar) * references; i += references)
        best = peaks[i].score > peaks[best].score ? i : best;
    const int side = polar_side(polar);
    const int x = best / references % side;
    const int y = best / references / side;
    const struct peak top = peaks[best];
    struct match match = {.reference = best % references,
                          .psi = top.angle,
                          .origin = {(float)(x - polar->reach), (float)(y - polar->reach)},
                          .score = top.score};
    if (isnan(top.score) || top.score == 0) {
        const struct match none = {
            .reference = top.score == 0 ? 0 : -1, .psi = 0, .origin = {0, 0}, .score = 0};
        return none;
    }
    if (side == 1)
        return match;
    const int inward[2] = {(x == 0) - (x == side - 1), (y == 0) - (y == side - 1)};
    const int64_t steps[2] = {references, (int64_t)side * references};
    const struct peak *middle = peaks + best + inward[0] * steps[0] + inward[1] * steps[1];
    float slope[2];
    float bend[2];
    for (int i = 0; i < 2; i++) {
        slope[i] = (middle[steps[i]].score - middle[-steps[i]].score) / 2;
        bend[i] = 2 * middle->score - middle[steps[i]].score - middle[-steps[i]].score;
    }
    const float twist = (middle[steps[0] - steps[1]].score + middle[steps[1] - steps[0]].score -
                         middle[steps[0] + steps[1]].score - middle[-steps[0] - steps[1]].score) /
                        4;
    const float determinant = bend[0] * bend[1] - twist * twist;
    float moved[2] = {0, 0};
    for (int i = 0; i < 2 && bend[0] > 0 && determinant > 0; i++) {
        const float found =
            (float)inward[i] + (bend[1 - i] * slope[i] - twist * slope[1 - i]) / determinant;
        const float offset = fminf(fmaxf(found, -0.75F), 0.75F);
        const int way = offset < 0 ? -1 : 1;
        const int toward = inward[i] != 0 ? inward[i] : way;
        match.origin[i] += offset;
        /* The score is not extrapolated beyond the shifts that were tried. */
        moved[i] = offset * (float)inward[i] < 0 ? 0.0F : offset;
        match.psi += offset * (float)toward *
                     angle_step(polar, top.angle, peaks[best + toward * steps[i]].angle);
    }
    float gain = -twist * moved[0] * moved[1];
    for (int i = 0; i < 2; i++)
        gain += moved[i] * (slope[i] + bend[i] * ((float)inward[i] - moved[i] / 2) +
                            twist * (float)inward[1 - i]);
    match.score += fmaxf(gain, 0.0F);
    return match;
}

/* The matched filter is the image's CTF, with its optics' correction. It is divided here by the
 * set's root-mean-square CTF, `typical` at each whole radius, and the references are multiplied by
 * that instead: their norms are then those that they have in the images, and are computed once. */
FORMULA struct complex32 matched_filter(const struct ctf *ctf, const struct optics_group *group,
                                        const float *typical, int x, int y) {
    const struct transfer transfer = optics_transfer(group, ctf, x, y);
    const float gain = ctf->state == CTF_PREMULTIPLIED ? 1.0F : transfer.ctf;
    return complex_scaled(transfer.correction,
                          gain / typical[(int)(sqrtf((float)(x * x + y * y)) + 0.5F)]);
}

/* The pixel (x, y) of a particle's image, brought into the frame of its 2D reference. */
FORMULA float aligned_pixel(const struct particle *particle, const float *image, int box, int pitch,
                            int x, int y) {
    const int middle = box / 2;
    const float u = (float)(x - middle);
    const float v = (float)(y - middle);
    return image_between(image, box, pitch,
                         particle->axes[0][0] * u + particle->axes[0][1] * v - particle->origin[0],
                         particle->axes[1][0] * u + particle->axes[1][1] * v - particle->origin[1]);
}

#endif
