/* The steps that make trials of an image's best projections, and keep the best trial. */
#ifndef PARTICLES_ALIGN_TRIAL_STEPS_H
#define PARTICLES_ALIGN_TRIAL_STEPS_H

#include "particles/align/work.h"

/* The share of its score that the grid alone can cost the true pose. It falls with the square of
 * the steps, once they are finer than the detail needs; but a map's views have a spacing of their
 * own. */
FORMULA float most_loss(const struct align_work *work) {
    const float loss = 0.25F;
    const float coarseness = fminf(1, (float)work->grid.detail / (float)work->grid.radius);
    return work->shape.has_map ? loss : loss * coarseness * coarseness;
}

/* Adds to psi. */
FORMULA void axes_turn(float axes[2][3], float angle) {
    const float c = cosf(angle);
    const float s = sinf(angle);
    for (int i = 0; i < 3; i++) {
        const float first = axes[0][i];
        axes[0][i] = c * first + s * axes[1][i];
        axes[1][i] = c * axes[1][i] - s * first;
    }
}

FORMULA void origin_limit(float origin[2], float most) {
    for (int axis = 0; axis < 2; axis++)
        origin[axis] = fminf(fmaxf(origin[axis], -most), most);
}

FORMULA struct reference_view projection_view(const struct align_work *work, int projection) {
    struct reference_view view = work->views[projection / work->grid.angles];
    axes_turn(view.axes, coarse_angle(&work->shape, &work->grid, projection % work->grid.angles));
    return view;
}

/* True for two projections of which a fit would make the same pose. */
FORMULA bool are_neighbours(const struct align_work *work,
                            const struct global_candidate *candidates,
                            const struct reference_view *views, int a, int b) {
    const int angles = work->grid.angles;
    if (!work->shape.has_map) {
        const int apart = (candidates[a].projection - candidates[b].projection + angles) % angles;
        return candidates[a].projection / angles == candidates[b].projection / angles &&
               (apart == 1 || apart == angles - 1);
    }
    const float reach = 1.2F * fmaxf(work->shape.spacing, work->shape.span / (float)angles);
    float distance = 0; /* twice the squared angle for a turn in the plane, once for a tilt */
    for (int row = 0; row < 2; row++) {
        for (int i = 0; i < 3; i++) {
            const float difference = views[a].axes[row][i] - views[b].axes[row][i];
            distance += difference * difference;
        }
    }
    return distance < 2 * reach * reach;
}

FORMULA void trial_start(const struct align_work *work, int image,
                         struct global_candidate candidate, const struct reference_view *view,
                         struct trial *trial) {
    trial->particle = work->particles[image];
    for (int i = 0; i < 3; i++) {
        trial->particle.axes[0][i] = view->axes[0][i];
        trial->particle.axes[1][i] = view->axes[1][i];
        trial->proposed[i] = trial->taken[i] = 0;
    }
    const int side = work->grid.side;
    trial->particle.origin[0] = coarse_shift(&work->shape, &work->grid, candidate.shift % side);
    trial->particle.origin[1] = coarse_shift(&work->shape, &work->grid, candidate.shift / side);
    trial->view = candidate.projection / work->grid.angles;
    trial->state = TRIAL_MOVING;
    trial->score = 0;
}

/* A candidate becomes a trial if no neighbour is better. */
FORMULA void trials_step(const struct align_work *work, int image, struct lane lane) {
    if (!lane_leads(lane))
        return;
    const struct global_candidate *candidates = work->candidates + (int64_t)image * work->kept;
    struct trial *trials = work->trials + (int64_t)image * ALIGN_TRIALS;
    struct reference_view views[ALIGN_KEPT];
    const float least_score = (1 - most_loss(work)) * candidates[0].score;
    int count = 0;
    for (int i = 0; i < work->kept && count < ALIGN_TRIALS; i++) {
        if (i > 0 && !(candidates[i].score > least_score))
            break;
        views[i] = projection_view(work, candidates[i].projection);
        bool is_peak = true;
        for (int better = 0; better < i && is_peak; better++)
            is_peak = !are_neighbours(work, candidates, views, i, better);
        if (is_peak)
            trial_start(work, image, candidates[i], &views[i], &trials[count++]);
    }
    while (count < ALIGN_TRIALS)
        trials[count++].state = TRIAL_UNUSED;
}

/* Leaves the best trial as the only one, and copies it to `best`. */
FORMULA void choose_step(const struct align_work *work, int image, struct lane lane) {
    if (!lane_leads(lane))
        return;
    struct trial *trials = work->trials + (int64_t)image * ALIGN_TRIALS;
    for (int i = 1; i < ALIGN_TRIALS; i++) {
        if (trials[i].state != TRIAL_UNUSED && trials[i].score > trials[0].score)
            trials[0] = trials[i];
        trials[i].state = TRIAL_UNUSED;
    }
    work->best[image] = trials[0];
}

#endif
