/* The formulas of linear algebra, and those of SIRT and of conjugate gradients. A is the model, b
 * the data and w their weights. */
#ifndef SOLVE_PLAIN_FORMULAS_H
#define SOLVE_PLAIN_FORMULAS_H

#include "core/random.h"
#include "solve/element.h"

struct fill_formula {
    float *target;
    float value;
};

FORMULA struct terms fill_at(const struct fill_formula *job, struct element at) {
    job->target[at.place] = job->value;
    return terms_of(0, 0);
}

/* Random numbers, which are the same however the space is cut. */
struct scatter_formula {
    float *target;
};

FORMULA struct terms scatter_at(const struct scatter_formula *job, struct element at) {
    job->target[at.place] = bell(scramble((uint32_t)at.row_in_space) + (uint32_t)at.column);
    return terms_of(0, 0);
}

/* Gives Σ a·b and Σ a. */
struct dot_formula {
    float *a, *b;
};

FORMULA struct terms dot_at(const struct dot_formula *job, struct element at) {
    const float a = job->a[at.place];
    return terms_of(a * job->b[at.place], a);
}

/* target = max(floor, keep·target + take·source), and gives Σ target². */
struct mix_formula {
    float *target, *source;
    float keep, take, floor;
};

FORMULA struct terms mix_at(const struct mix_formula *job, struct element at) {
    const float mixed = job->keep * job->target[at.place] + job->take * job->source[at.place];
    const float value = higher(mixed, job->floor);
    job->target[at.place] = value;
    return terms_of(value * value, 0);
}

/* Turns A·x into w·(b − A·x), and gives Σ w·(b − A·x)². */
struct misfit_formula {
    float *rays, *data, *weights;
};

FORMULA struct terms misfit_at(const struct misfit_formula *job, struct element at) {
    const float misfit = job->data[at.place] - job->rays[at.place];
    const float weighted = job->weights[at.place] * misfit;
    job->rays[at.place] = weighted;
    return terms_of(weighted * misfit, 0);
}

/* Turns sums into their reciprocals. What the model barely touches gets a small one. */
struct invert_sums_formula {
    float *sums;
    float least;
};

FORMULA struct terms invert_sums_at(const struct invert_sums_formula *job, struct element at) {
    job->sums[at.place] = 1 / higher(job->sums[at.place], job->least);
    return terms_of(0, 0);
}

/* Turns A·x into gain·w·(b − A·x), and gives Σ w·(b − A·x)². */
struct sirt_rays_formula {
    struct misfit_formula misfit;
    float *gains;
};

FORMULA struct terms sirt_rays_at(const struct sirt_rays_formula *job, struct element at) {
    const struct terms terms = misfit_at(&job->misfit, at);
    job->misfit.rays[at.place] *= job->gains[at.place];
    return terms;
}

/* Adds gain·correction to x, and gives the squares of its change and of itself. */
struct sirt_voxels_formula {
    float *voxels, *correction, *gains;
    float floor;
};

FORMULA struct terms sirt_voxels_at(const struct sirt_voxels_formula *job, struct element at) {
    const float before = job->voxels[at.place];
    const float moved = before + job->gains[at.place] * job->correction[at.place];
    const float value = higher(moved, job->floor);
    job->voxels[at.place] = value;
    return terms_of((value - before) * (value - before), value * value);
}

/* Gives Σ w·rays². */
struct weighted_square_formula {
    float *rays, *weights;
};

FORMULA struct terms weighted_square_at(const struct weighted_square_formula *job,
                                        struct element at) {
    const float value = job->rays[at.place];
    return terms_of(job->weights[at.place] * value * value, 0);
}

/* Takes step·rays from the residual, leaves w·residual in the rays, and gives Σ w·residual². */
struct cgls_residual_formula {
    float *residual, *rays, *weights;
    float step;
};

FORMULA struct terms cgls_residual_at(const struct cgls_residual_formula *job, struct element at) {
    const float residual = job->residual[at.place] - job->step * job->rays[at.place];
    const float weighted = job->weights[at.place] * residual;
    job->residual[at.place] = residual;
    job->rays[at.place] = weighted;
    return terms_of(weighted * residual, 0);
}

#endif
