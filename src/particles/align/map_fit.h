/* The step that fits a trial to a map, in Fourier space and with the particle's own CTF and optics.
 *
 * The six functions are the map's section times the CTF, and its derivatives by three small turns
 * and two shifts. The steps take in ever higher frequencies. */
#ifndef PARTICLES_ALIGN_MAP_FIT_H
#define PARTICLES_ALIGN_MAP_FIT_H

#include "particles/align/fit.h"
#include "particles/align/trial_steps.h"

/* The last step only scores the pose. After most of them, only the best trial goes on. */
enum { MAP_FIT_STEPS = 9, MAP_FIT_STEPS_OF_ALL = 7, MAP_FIT_RISING_STEPS = 5 };

/* The highest frequency that a step uses. The first is one at which a pose that is off by half of
 * the grid's spacing, in radians, is still in phase; the last steps use all. */
FORMULA int map_fit_limit(int step, float spacing, int box) {
    const int highest = (box - 1) / 2;
    const float first = fminf(fmaxf(1 / spacing, 5.0F), (float)highest);
    return (int)(first *
                     powf((float)highest / first, fminf(1.0F, (float)step / MAP_FIT_RISING_STEPS)) +
                 0.01F);
}

/* Adds the image's transform at (x, y). The lowest frequencies hold the background, and are left
 * out. */
FORMULA void map_fit_add_sample(struct fit *fit, const struct padded_map *map,
                                const struct particle *particle, const struct optics_group *group,
                                int x, int y, int limit, struct complex32 value) {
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
    UNROLLED
    for (int i = 0; i <= FIT_TERMS; i++) {
        UNROLLED
        for (int j = 0; j <= i; j++)
            fit->products[i][j] +=
                factors[i] * factors[j] * (bases[i].re * bases[j].re + bases[i].im * bases[j].im);
    }
}

FORMULA void map_fit_add(const struct align_work *work, int job, struct lane lane,
                         struct fit *fit) {
    const int box = work->shape.box;
    const int image = job / ALIGN_TRIALS;
    if (work->trials[job].state != TRIAL_MOVING || work->scales[image].gain == 0)
        return;
    const struct particle particle = work->trials[job].particle;
    const struct complex32 *spectrum = work->spectra + image * plane_length(box);
    const int limit = map_fit_limit(work->step, work->shape.spacing, box);
    for (int y = lane.y - limit; y <= limit; y += lane.rows)
        for (int x = lane.x; x <= limit; x += lane.columns)
            map_fit_add_sample(fit, &work->map, &particle, &work->groups[particle.group], x, y,
                               limit, spectrum[wrapped(y, box) * (box / 2 + 1) + x]);
}

/* Takes the step, shortened to at most half of the grid's spacing and one pixel. */
FORMULA void map_fit_apply(const struct fit *fit, float spacing, struct particle *particle) {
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

FORMULA void map_fit_end(const struct align_work *work, int job, const struct fit *fit) {
    struct trial *trial = &work->trials[job];
    if (trial->state != TRIAL_MOVING)
        return;
    trial->score = fit_score(fit);
    if (work->step < MAP_FIT_STEPS - 1)
        map_fit_apply(fit, work->shape.spacing, &trial->particle);
    origin_limit(trial->particle.origin, work->shape.max_shift);
}

#endif
