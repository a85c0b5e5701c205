#include "solve/noise.h"

/* Voxels model no sample better than this share of a typical ray, so even exact data count as that
 * noisy. */
static const double least_noise = 2e-3;
/* The median of |x| for a normal x, times the √6 by which a second difference magnifies noise. */
static const double median_bend = 0.67449 * 2.44949;
/* Once the residual is down to this share of the roughness, a closer fit only adds ripples. */
static const double unfitted_roughness = 0.3;
enum { BISECTIONS = 12 };

/* The mean of w, each counted by its ray's attenuation; or plainly, if nothing attenuates. */
static status find_typical_weight(const struct problem *problem, double *weight) {
    const struct space *range = problem->model.range;
    struct weigh_data_formula weigh;
    const struct task task = {.runner = range->formulas->weigh_data,
                              .formula = &weigh,
                              .operands = {{problem->data, ACCESS_READ, &weigh.data},
                                           {problem->weights, ACCESS_READ, &weigh.weights}}};
    struct totals totals = {0};
    status result = space_run(range, &task, &totals);
    if (!result && totals.first <= 0)
        result = space_dot(range, problem->weights, problem->weights, &totals);
    *weight = totals.first > 0 ? totals.first / totals.second : 1;
    return result;
}

/* Whether most rays bend by less than `limit`. */
static status are_smoother(const struct problem *problem, double limit, bool *most) {
    const struct space *range = problem->model.range;
    struct count_smooth_formula count = {.limit = (float)limit};
    const struct task task = {.runner = range->formulas->count_smooth,
                              .formula = &count,
                              .operands = {{problem->data, ACCESS_READ, &count.data},
                                           {problem->weights, ACCESS_READ, &count.weights}}};
    struct totals totals = {0};
    const status result = space_run(range, &task, &totals);
    *most = 2 * totals.first >= totals.second;
    return result;
}

/* The noise is the median of the rays' second differences, which the sample's edges barely move. It
 * is found by bisection, as that takes only sums. */
status noise_measure(const struct problem *problem, double *typical_weight, double *noise) {
    const struct space *range = problem->model.range;
    struct totals data = {0};
    status result = find_typical_weight(problem, typical_weight);
    if (!result)
        result = space_dot(range, problem->data, problem->data, &data);
    const double root_mean_square = sqrt(data.first / (double)box_size(range->box));
    double low = least_noise * root_mean_square;
    double high = 2 * root_mean_square;
    for (int i = 0; i < BISECTIONS && !result; i++) {
        const double middle = sqrt(low * high);
        bool is_above = false;
        result = are_smoother(problem, middle * median_bend * sqrt(*typical_weight), &is_above);
        *(is_above ? &high : &low) = middle;
    }
    *noise = sqrt(low * high);
    return result;
}

status noise_bound_misfit(const struct problem *problem, double data_square,
                          double *misfit_square) {
    const struct space *range = problem->model.range;
    struct roughness_formula roughness;
    const struct task task = {.runner = range->formulas->roughness,
                              .formula = &roughness,
                              .operands = {{problem->data, ACCESS_READ, &roughness.data},
                                           {problem->weights, ACCESS_READ, &roughness.weights}}};
    struct totals totals = {0};
    const status result = space_run(range, &task, &totals);
    const double of_edges = unfitted_roughness * unfitted_roughness * totals.first;
    const double least = fmax(of_edges, least_noise * least_noise * data_square);
    *misfit_square = fmax(least, fmin(*misfit_square, totals.first));
    return result;
}
