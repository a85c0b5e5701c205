/* The step that fits a trial to its 2D reference, over all pixels of the rings. The reference is
 * interpolated and the image is not, so the image's noise is the same at every pose. */
#ifndef PARTICLES_ALIGN_FLAT_FIT_H
#define PARTICLES_ALIGN_FLAT_FIT_H

#include "particles/align/fit.h"
#include "particles/align/image_steps.h"
#include "particles/align/trial_steps.h"

#include <assert.h>

/* The last step only scores the pose. After the first few, only the best trial goes on. */
enum { FLAT_FIT_STEPS = 9, FLAT_FIT_STEPS_OF_ALL = 3 };
enum flat_term { FLAT_REFERENCE, FLAT_TURN, FLAT_X, FLAT_Y, FLAT_OFFSET, FLAT_IMAGE, FLAT_TERMS };
/* The pixels of a row that a lane takes at once: one on a GPU, and a vector on a CPU. */
#ifdef __CUDACC__
enum { FLAT_RUN = 1 };
#else
enum { FLAT_RUN = 8 };
#endif
static_assert((int)FLAT_RUN <= (int)PARTICLE_LEAST_BOX, "a run must fit in a row");
#define FLAT_LEAST_STEP 0.02F /* pixels */

/* A turn is measured by how far it moves this radius, so that all three steps are in pixels. */
FORMULA float flat_lever(const struct align_shape *shape) {
    return (float)shape->rings.last / 2;
}

/* The terms, and last the image, at the run of pixels from (x, y) on; 0 outside the rings. */
FORMULA void flat_terms_of_run(const struct align_work *work, int job, int x, int y,
                               float terms[FLAT_TERMS][FLAT_RUN]) {
    const struct align_shape *shape = &work->shape;
    const struct trial *trial = &work->trials[job];
    const struct particle *pose = &trial->particle;
    const int box = shape->box;
    const int middle = box / 2;
    const float *reference =
        work->references + (int64_t)(trial->view % shape->references) * box * box;
    const float *row = plane_row(work->filtered, box, job / ALIGN_TRIALS, y);
    const struct image_scale scale = work->scales[job / ALIGN_TRIALS];
    const float per_lever = 1 / flat_lever(shape);
    const float may_shift = shape->max_shift > 0 ? 1.0F : 0.0F;
    const float down = (float)(y - middle) + pose->origin[1];
    const int first = x + FLAT_RUN <= box ? x : box - FLAT_RUN; /* a row's last run overlaps */
    VECTOR_LOOP
    for (int k = 0; k < FLAT_RUN; k++) {
        const float across = (float)(first + k - middle) + pose->origin[0];
        const bool counts = (first + k >= x) & rings_hold(shape->rings, across, down, 0);
        const float weight = counts ? 1.0F : 0.0F;
        const struct interpolated model =
            image_between(reference, box, box, pose->axes[0][0] * across + pose->axes[1][0] * down,
                          pose->axes[0][1] * across + pose->axes[1][1] * down);
        const float by_x = pose->axes[0][0] * model.along_x + pose->axes[0][1] * model.along_y;
        const float by_y = pose->axes[1][0] * model.along_x + pose->axes[1][1] * model.along_y;
        terms[FLAT_REFERENCE][k] = weight * model.value;
        terms[FLAT_TURN][k] = weight * (across * by_y - down * by_x) * per_lever;
        terms[FLAT_X][k] = weight * may_shift * by_x;
        terms[FLAT_Y][k] = weight * may_shift * by_y;
        terms[FLAT_OFFSET][k] = weight;
        terms[FLAT_IMAGE][k] = weight * (row[first + k] - scale.mean) * scale.gain;
    }
}

FORMULA int place_in_fit(int term) {
    return term == FLAT_IMAGE ? FIT_TERMS : term;
}

FORMULA void flat_fit_add(const struct align_work *work, int job, struct lane lane,
                          struct fit *fit) {
    const struct trial *trial = &work->trials[job];
    if (trial->state != TRIAL_MOVING)
        return;
    const int box = work->shape.box;
    const int middle = box / 2;
    const float *origin = trial->particle.origin;
    const float half_run = (FLAT_RUN - 1) / 2.0F;
    float sums[FLAT_TERMS][FLAT_TERMS][FLAT_RUN] = {{{0}}};
    for (int y = lane.y; y < box; y += lane.rows) {
        for (int x = lane.x * FLAT_RUN; x < box; x += lane.columns * FLAT_RUN) {
            if (!rings_hold(work->shape.rings, (float)(x - middle) + origin[0] + half_run,
                            (float)(y - middle) + origin[1], half_run))
                continue;
            float terms[FLAT_TERMS][FLAT_RUN];
            flat_terms_of_run(work, job, x, y, terms);
            UNROLLED
            for (int i = 0; i < FLAT_TERMS; i++) {
                UNROLLED
                for (int j = 0; j <= i; j++) {
                    VECTOR_LOOP
                    for (int k = 0; k < FLAT_RUN; k++)
                        sums[i][j][k] += terms[i][k] * terms[j][k];
                }
            }
        }
    }
    UNROLLED
    for (int i = 0; i < FLAT_TERMS; i++) {
        UNROLLED
        for (int j = 0; j <= i; j++)
            for (int k = 0; k < FLAT_RUN; k++)
                fit->products[place_in_fit(i)][place_in_fit(j)] += sums[i][j][k];
    }
}

/* The correlation of the two, each less its mean. */
FORMULA float flat_score(const struct fit *fit) {
    const float count = fit->products[FLAT_OFFSET][FLAT_OFFSET];
    const float reference_sum = fit->products[FLAT_OFFSET][FLAT_REFERENCE];
    const float image_sum = fit->products[FIT_TERMS][FLAT_OFFSET];
    struct fit centered = *fit;
    centered.products[FLAT_REFERENCE][FLAT_REFERENCE] -= reference_sum * reference_sum / count;
    centered.products[FIT_TERMS][FLAT_REFERENCE] -= image_sum * reference_sum / count;
    centered.products[FIT_TERMS][FIT_TERMS] -= image_sum * image_sum / count;
    return fit_score(&centered);
}

/* Noise in a reference adds to its slopes, and makes the proposed steps too short. How little the
 * last step has changed the proposal says by how much (Barzilai and Borwein, 1988). */
FORMULA float flat_stretch(const struct trial *trial, const float proposed[3]) {
    float taken = 0;
    float change = 0;
    for (int i = 0; i < 3; i++) {
        taken += trial->taken[i] * trial->taken[i];
        change += trial->taken[i] * (trial->proposed[i] - proposed[i]);
    }
    return taken > 0 ? fmaxf(0.5F, taken / fmaxf(change, taken / 6)) : 1.0F;
}

FORMULA void flat_fit_end(const struct align_work *work, int job, const struct fit *fit) {
    struct trial *trial = &work->trials[job];
    if (trial->state != TRIAL_MOVING)
        return;
    trial->score = flat_score(fit);
    trial->state = TRIAL_SETTLED;
    double solution[FIT_TERMS];
    if (work->step == FLAT_FIT_STEPS - 1 || !fit_solve(fit, solution))
        return;
    float proposed[3];
    float squared = 0;
    for (int i = 0; i < 3; i++) {
        proposed[i] = (float)(solution[FLAT_TURN + i] / solution[FLAT_REFERENCE]);
        squared += proposed[i] * proposed[i];
    }
    if (!(squared > FLAT_LEAST_STEP * FLAT_LEAST_STEP && squared < INFINITY))
        return;
    const float stretch = fminf(flat_stretch(trial, proposed), work->grid.pitch / sqrtf(squared));
    for (int i = 0; i < 3; i++) {
        trial->proposed[i] = proposed[i];
        trial->taken[i] = stretch * proposed[i];
    }
    axes_turn(trial->particle.axes, trial->taken[0] / flat_lever(&work->shape));
    trial->particle.origin[0] += trial->taken[1];
    trial->particle.origin[1] += trial->taken[2];
    origin_limit(trial->particle.origin, work->shape.max_shift);
    trial->state = TRIAL_MOVING;
}

#endif
