/* The formulas of total variation; see tv.c. The slope of x is its difference to the next column,
 * row and frame, and 0 where there is none. Each voxel has a dual value p for each of the three. */
#ifndef SOLVE_TV_FORMULAS_H
#define SOLVE_TV_FORMULAS_H

#include "solve/element.h"

struct tv_duals {
    float *columns, *rows, *frames;
    float frame_gain; /* a voxel's width over its thickness */
};

/* With `ahead` holding Aᵀy, finds x̃ = max(floor, x − step·(Aᵀy − div p)). Then x moves `relaxation`
 * times as far as to x̃, and `ahead` becomes 2x̃ − x. Gives Σ (x̃ − x)² and Σ x̃², within
 * the margins. */
struct tv_voxels_formula {
    float *voxels, *ahead;
    struct tv_duals duals;
    float step, relaxation, floor;
    struct margins margins;
};

FORMULA float tv_divergence(const struct tv_duals *duals, struct element at) {
    const int64_t frame = (int64_t)at.rows * at.columns;
    const float left = at.column > 0 ? duals->columns[at.place - 1] : 0.0F;
    const float above = at.row > 0 ? duals->rows[at.place - at.columns] : 0.0F;
    const float before = at.has_frame_before ? duals->frames[at.place - frame] : 0.0F;
    return duals->columns[at.place] - left + duals->rows[at.place] - above +
           duals->frame_gain * (duals->frames[at.place] - before);
}

FORMULA struct terms tv_voxels_at(const struct tv_voxels_formula *job, struct element at) {
    const float value = job->voxels[at.place];
    const float slope = job->ahead[at.place] - tv_divergence(&job->duals, at);
    const float next = higher(value - job->step * slope, job->floor);
    const float change = next - value;
    job->voxels[at.place] = value + job->relaxation * change;
    job->ahead[at.place] = next + change;
    const float counts = is_within(job->margins, at) ? 1.0F : 0.0F;
    return terms_of(counts * change * change, counts * next * next);
}

/* p̃ is p + step·slope(ahead), shortened to the length `weight`. Then p moves as x did. */
struct tv_slopes_formula {
    float *ahead;
    struct tv_duals duals;
    float step, relaxation, weight;
};

FORMULA struct terms tv_slopes_at(const struct tv_slopes_formula *job, struct element at) {
    const struct tv_duals *duals = &job->duals;
    const float *own = job->ahead + at.place;
    const float right = at.column + 1 < at.columns ? own[1] : own[0];
    const float below = at.row + 1 < at.rows ? own[at.columns] : own[0];
    const float after = at.has_frame_after ? own[(int64_t)at.rows * at.columns] : own[0];
    const float p = duals->columns[at.place];
    const float q = duals->rows[at.place];
    const float r = duals->frames[at.place];
    const float next_p = p + job->step * (right - own[0]);
    const float next_q = q + job->step * (below - own[0]);
    const float next_r = r + job->step * duals->frame_gain * (after - own[0]);
    const float length = quick_sqrt(next_p * next_p + next_q * next_q + next_r * next_r);
    const float shorten = job->weight / higher(length, job->weight);
    duals->columns[at.place] = p + job->relaxation * (shorten * next_p - p);
    duals->rows[at.place] = q + job->relaxation * (shorten * next_q - q);
    duals->frames[at.place] = r + job->relaxation * (shorten * next_r - r);
    return terms_of(0, 0);
}

/* Turns A·x into w·(A·x − b) − y, by which y falls short of its goal. Gives Σ w·(A·x − b)². */
struct tv_rays_formula {
    float *rays, *duals, *data, *weights;
};

FORMULA struct terms tv_rays_at(const struct tv_rays_formula *job, struct element at) {
    const float misfit = job->rays[at.place] - job->data[at.place];
    const float weighted = job->weights[at.place] * misfit;
    job->rays[at.place] = weighted - job->duals[at.place];
    return terms_of(weighted * misfit, 0);
}

#endif
