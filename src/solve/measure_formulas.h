/* The formulas that measure the data b and their weights w before a solver starts. */
#ifndef SOLVE_MEASURE_FORMULAS_H
#define SOLVE_MEASURE_FORMULAS_H

#include "solve/element.h"

/* Gives Σ w·b and Σ b, over the rays that count and that meet the sample. */
struct weigh_data_formula {
    float *data, *weights;
};

FORMULA struct terms weigh_data_at(const struct weigh_data_formula *job, struct element at) {
    const float weight = job->weights[at.place];
    const float value = higher(job->data[at.place], 0);
    return terms_of(weight * value, weight > 0 ? value : 0.0F);
}

/* Counts the rays for which √w·|second difference along the row| is below the limit, and all that
 * have one. */
struct count_smooth_formula {
    float *data, *weights;
    float limit;
};

FORMULA struct terms count_smooth_at(const struct count_smooth_formula *job, struct element at) {
    if (at.column == 0 || at.column + 1 == at.columns)
        return terms_of(0, 0);
    const float *data = job->data + at.place;
    const float *weights = job->weights + at.place;
    const float bend = data[-1] - 2 * data[0] + data[1];
    const float counts = lower(weights[0], lower(weights[-1], weights[1])) > 0 ? 1.0F : 0.0F;
    return terms_of(weights[0] * bend * bend < job->limit * job->limit ? counts : 0.0F, counts);
}

/* w = min(1, w/cap), or 1 in the guessed columns. Gives the new Σ w·b², and what noise alone adds
 * to it, in units of its variance at the cap. */
struct cap_weights_formula {
    float *data, *weights;
    float cap;
    struct guessed_columns guessed;
};

FORMULA struct terms cap_weights_at(const struct cap_weights_formula *job, struct element at) {
    const float share = job->weights[at.place] / job->cap;
    const float weight = is_guessed(job->guessed, at) ? 1.0F : lower(share, 1);
    const float value = job->data[at.place];
    job->weights[at.place] = weight;
    return terms_of(weight * value * value, share > 0 ? 1 / higher(share, 1) : 0.0F);
}

/* Gives Σ w·(fourth difference along the row)²/70. Noise adds its variance to that, a sharp edge
 * its aliasing, and a smooth sample nothing. */
struct roughness_formula {
    float *data, *weights;
};

FORMULA struct terms roughness_at(const struct roughness_formula *job, struct element at) {
    if (at.column < 2 || at.column + 2 >= at.columns)
        return terms_of(0, 0);
    const float *data = job->data + at.place;
    const float *weights = job->weights + at.place;
    const float least = lower(lower(weights[-2], weights[-1]), lower(weights[1], weights[2]));
    if (lower(least, weights[0]) <= 0)
        return terms_of(0, 0);
    const float ripple = data[-2] + data[2] - 4 * (data[-1] + data[1]) + 6 * data[0];
    return terms_of(weights[0] * ripple * ripple / 70, 0);
}

#endif
