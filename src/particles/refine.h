/* The formulas that refine a pose against a map, by Gauss-Newton steps in Fourier space.
 *
 * The image's transform is fitted, by linear least squares, with six functions: the map's section
 * times the CTF, and its derivatives by three small turns and two shifts. The derivatives'
 * coefficients over the section's are the step. The steps take in ever higher frequencies. */
#ifndef PARTICLES_REFINE_H
#define PARTICLES_REFINE_H

#include "particles/section.h"

enum { FIT_TERMS = 6, REFINE_STEPS = 8 };

/* Products of the six functions and, last, the image; only the lower triangle is used. */
struct fit {
    float products[FIT_TERMS + 1][FIT_TERMS + 1];
};

/* The highest frequency that a step uses. The first is one at which a pose that is off by half of
 * the grid's spacing, in radians, is still in phase; the last three steps use all. */
FORMULA int refine_limit(int step, float spacing, int box) {
    const int highest = (box - 1) / 2;
    const float first = fminf(fmaxf(1 / spacing, 5.0F), (float)highest);
    return (int)(first *
                     powf((float)highest / first, fminf(1.0F, (float)step / (REFINE_STEPS - 3))) +
                 0.01F);
}

/* Adds the image's transform at (x, y). The lowest frequencies hold the background, and are left
 * out. */
FORMULA void fit_add(struct fit *fit, const struct padded_map *map, const struct particle *particle,
                     const struct optics_group *group, int x, int y, int limit,
                     struct complex32 value) {
    const struct frequency at = optics_frequency(group, x, y);
    if (at.x * at.x + at.y * at.y > (float)(limit * limit) || x * x + y * y < 3 ||
        (x == 0 && y < 0))
        return;
    const struct transfer transfer = optics_transfer(group, &particle->ctf, x, y);
    const float gain =
        particle->ctf.state == CTF_PREMULTIPLIED ? transfer.ctf * transfer.ctf : transfer.ctf;
    const struct grid_point point = sample_point(particle, at);
    value = complex_product(value, transfer.correction);
    struct complex32 slopes[3];
    const struct complex32 section = map_between(map, &point, slopes);
    float normal[3];
    view_direction(particle, normal);
    struct complex32 outward = {0, 0};
    struct complex32 around = {0, 0};
    for (int i = 0; i < 3; i++) {
        const float tangent = 2 * (at.x * particle->axes[1][i] - at.y * particle->axes[0][i]);
        outward.re += 2 * normal[i] * slopes[i].re;
        outward.im += 2 * normal[i] * slopes[i].im;
        around.re += tangent * slopes[i].re;
        around.im += tangent * slopes[i].im;
    }
    const float per_pixel = (float)(2 * PI) / (float)map->box;
    const struct complex32 moved = {-per_pixel * section.im, per_pixel * section.re};
    const struct complex32 bases[] = {section,
                                      outward,
                                      outward,
                                      around,
                                      moved,
                                      moved,
                                      centered_sample(particle, x, y, map->box, value)};
    const float factors[] = {gain, gain * at.x, gain * at.y, gain, gain * (float)x, gain * (float)y,
                             1};
    for (int i = 0; i <= FIT_TERMS; i++)
        for (int j = 0; j <= i; j++)
            fit->products[i][j] +=
                factors[i] * factors[j] * (bases[i].re * bases[j].re + bases[i].im * bases[j].im);
}

/* The correlation of the image with the section. */
FORMULA float fit_score(const struct fit *fit) {
    const float norm = sqrtf(fit->products[0][0]) * sqrtf(fit->products[FIT_TERMS][FIT_TERMS]);
    return norm > 0 && norm < INFINITY ? fit->products[FIT_TERMS][0] / norm : 0.0F;
}

/* False if the functions are not independent, or the image is not like the section at all. */
FORMULA bool fit_solve(const struct fit *fit, double solution[FIT_TERMS]) {
    double m[FIT_TERMS][FIT_TERMS + 1];
    for (int i = 0; i < FIT_TERMS; i++)
        for (int j = 0; j <= FIT_TERMS; j++)
            m[i][j] = (j > i ? fit->products[j][i] : fit->products[i][j]) * (i == j ? 1.0001 : 1);
    for (int pivot = 0; pivot < FIT_TERMS; pivot++) {
        if (!(m[pivot][pivot] > 0))
            return false;
        for (int i = 0; i < FIT_TERMS; i++)
            for (int j = FIT_TERMS; j >= pivot && i != pivot; j--)
                m[i][j] -= m[i][pivot] / m[pivot][pivot] * m[pivot][j];
    }
    for (int i = 0; i < FIT_TERMS; i++)
        solution[i] = m[i][FIT_TERMS] / m[i][i];
    return solution[0] > 0 && solution[0] < INFINITY;
}

/* Takes the step, shortened to at most half of the grid's spacing and one pixel. */
FORMULA void fit_apply(const struct fit *fit, float spacing, struct particle *particle) {
    double solution[FIT_TERMS];
    if (!fit_solve(fit, solution))
        return;
    const double turn =
        sqrt(solution[1] * solution[1] + solution[2] * solution[2] + solution[3] * solution[3]);
    const double shift = sqrt(solution[4] * solution[4] + solution[5] * solution[5]);
    const double divisor = fmax(solution[0], fmax(2 * turn / spacing, shift));
    if (!(divisor < INFINITY))
        return;
    float normal[3];
    view_direction(particle, normal);
    double axes[2][3];
    double products[3] = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        axes[0][i] = particle->axes[0][i] +
                     (solution[1] * normal[i] + solution[3] * particle->axes[1][i]) / divisor;
        axes[1][i] = particle->axes[1][i] +
                     (solution[2] * normal[i] - solution[3] * particle->axes[0][i]) / divisor;
        products[0] += axes[0][i] * axes[0][i];
        products[1] += axes[0][i] * axes[1][i];
        products[2] += axes[1][i] * axes[1][i];
    }
    const double overlap = products[1] / products[0];
    for (int i = 0; i < 3; i++) {
        particle->axes[0][i] = (float)(axes[0][i] / sqrt(products[0]));
        particle->axes[1][i] = (float)((axes[1][i] - overlap * axes[0][i]) /
                                       sqrt(products[2] - overlap * products[1]));
    }
    particle->origin[0] += (float)(solution[4] / divisor);
    particle->origin[1] += (float)(solution[5] / divisor);
}

#endif
