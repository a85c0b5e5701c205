#include "tomo/check/misfit.h"

#include "tomo/check/sinogram.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_SAMPLES = 16,
    FIRST_MOMENT = 2, /* below it is all that a drifting beam's level and slope can do */
    FULL_MOMENT = 12, /* those below it count in proportion */
    LEAST_MOMENTS = 6,
    MOST_MOMENTS = 44,
    WINDOW_DEGREE = 4, /* of (1 − x²)², which adds to each moment's */
    LEAST_FREEDOM = 3,
    LEAST_SHARED_RAYS = 15000 /* a line of fewer is over before threads have woken */
};

/* The room for measuring one line, and what that gave. */
struct line_work {
    struct sinogram sampled, parallel, spread;
    float residuals[MOST_MOMENTS][SINOGRAM_MOST_VIEWS];
    struct misfit misfit;
    /* Of each view: its residual, and its slope and curvature against the view's shift. */
    double parts[SINOGRAM_MOST_VIEWS], slopes[SINOGRAM_MOST_VIEWS], curvatures[SINOGRAM_MOST_VIEWS];
};

struct gauge {
    const struct miniature *miniature;
    int threads;
    int samples, moments;
    double extent; /* the sample's radius over the field's */
    bool sees_overhang;
    float window[SINOGRAM_MOST_SAMPLES];
    float polynomials[MOST_MOMENTS]
                     [SINOGRAM_MOST_SAMPLES]; /* windowed, and of their weight's norm */

    /* For the divergence and the stretch that were tried last. */
    double divergence, stretch;
    struct rebinning rebinning;
    struct harmonics harmonics[2];

    struct line_work lines[MINIATURE_MOST_LINES];
};

static double weight_of(int moment) {
    return fmin(1, (double)moment / FULL_MOMENT);
}

static int order_of(const struct gauge *gauge, int moment) {
    return (int)(gauge->extent * (moment + WINDOW_DEGREE));
}

/* Gegenbauer's polynomials for λ = 5/2, which are orthogonal under the window:
 * n·C(n) = (2n + 3)·x·C(n − 1) − (n + 3)·C(n − 2). */
static void make_polynomials(struct gauge *gauge) {
    const int samples = gauge->samples;
    for (int i = 0; i < samples; i++) {
        const double x = (2.0 * i + 1) / samples - 1;
        gauge->window[i] = (float)((1 - x * x) * (1 - x * x));
        double before = 0;
        double value = 1;
        for (int n = 1; n < gauge->moments; n++) {
            const double next = ((2 * n + 3) * x * value - (n + 3) * before) / n;
            before = value;
            value = next;
            gauge->polynomials[n][i] = (float)value * gauge->window[i];
        }
    }
    for (int n = 1; n < gauge->moments; n++) {
        float *polynomial = gauge->polynomials[n];
        const float scale =
            (float)weight_of(n) / sqrtf(dot_product(polynomial, polynomial, samples));
        for (int i = 0; i < samples; i++)
            polynomial[i] *= scale;
    }
}

/* Whether the detector's first or last column is, on average, well inside the sample's shadow. */
static bool covers_edge(const struct miniature *miniature, int column) {
    double edge = 0;
    double all = 0;
    for (int view = 0; view < miniature->views; view++)
        for (int row = 0; row < miniature->rows; row++) {
            const float *values = miniature_row(miniature, view, row);
            edge += values[column];
            for (int i = 0; i < miniature->columns; i++)
                all += values[i];
        }
    return edge > 0.2 * all / miniature->columns;
}

static void choose_field(struct gauge *gauge, double overhang) {
    const struct miniature *miniature = gauge->miniature;
    double axis = miniature->used.center;
    for (int view = 0; view < miniature->views; view++)
        axis += miniature->shifts[view].columns / miniature->views;
    const int last = miniature->columns - 1;
    const double near = fmin(axis, last - axis) + 0.5;
    const double radius = near * cos(atan(near * miniature->used.divergence));
    gauge->samples = (int)clamped((int64_t)(2 * radius), 0, SINOGRAM_MOST_SAMPLES);
    const int far_column = 2 * axis < last ? last : 0;
    gauge->extent = 1;
    if (covers_edge(miniature, last - far_column))
        gauge->extent = (miniature->columns - near) / near;
    gauge->sees_overhang = covers_edge(miniature, far_column);
    if (gauge->sees_overhang)
        gauge->extent *= overhang;
}

status gauge_create(const struct miniature *miniature, double overhang, int threads,
                    struct gauge **created) {
    assert(miniature->views <= SINOGRAM_MOST_VIEWS);
    struct gauge *gauge = *created = calloc(1, sizeof *gauge);
    if (!gauge)
        return fail_memory("the check");
    gauge->miniature = miniature;
    choose_field(gauge, overhang);
    gauge->threads = gauge->samples * miniature->views < LEAST_SHARED_RAYS ? 1 : threads;
    if (gauge->samples < LEAST_SAMPLES)
        return fail_run("too few columns lie on both sides of the axis");
    /* The views must sample each harmonic that is fitted, with some to spare. */
    const int steps = miniature->views - 1;
    const double span = fmax(PI, miniature_span(miniature));
    const double most_order = fmin(0.85 * PI * steps / span, HARMONICS_MOST_ORDER);
    const int64_t most_moments = smaller(MOST_MOMENTS, 2 * gauge->samples / 5);
    while (gauge->moments < most_moments && order_of(gauge, gauge->moments) <= most_order)
        gauge->moments++;
    if (gauge->moments < LEAST_MOMENTS)
        return fail_run("there are too few views%s",
                        gauge->sees_overhang ? " for a sample wider than the field" : "");
    make_polynomials(gauge);
    return STATUS_OK;
}

void gauge_free(struct gauge *gauge) {
    free(gauge);
}

bool gauge_sees_overhang(const struct gauge *gauge) {
    return gauge->sees_overhang;
}

double gauge_radius(const struct gauge *gauge) {
    return gauge->samples / 2.0;
}

static void follow_angles(struct gauge *gauge, const struct trial_geometry *trial) {
    if (trial->divergence == gauge->divergence && trial->stretch == gauge->stretch)
        return;
    gauge->divergence = trial->divergence;
    gauge->stretch = trial->stretch;
    struct rebinning *rebinning = &gauge->rebinning;
    rebinning_plan(gauge->miniature, trial, gauge->samples, rebinning);
    for (int parity = 0; parity < 2 && rebinning->directions > 0; parity++)
        harmonics_make(rebinning->angles, rebinning->directions, parity,
                       order_of(gauge, gauge->moments - 1), &gauge->harmonics[parity]);
}

/* Rebinning would turn a flickering beam's levels into stripes, so they go first. */
static void remove_levels(const struct gauge *gauge, struct line_work *work) {
    float area = 0;
    for (int i = 0; i < gauge->samples; i++)
        area += gauge->window[i];
    for (int view = 0; view < gauge->miniature->views; view++) {
        float *values = work->sampled.views[view];
        const float level = dot_product(values, gauge->window, gauge->samples) / area;
        for (int i = 0; i < gauge->samples; i++)
            values[i] -= level;
    }
}

VECTOR_CLONES static struct misfit measure_line(const struct gauge *gauge,
                                                const struct trial_geometry *trial, int line,
                                                struct line_work *work) {
    const int directions = gauge->rebinning.directions;
    sinogram_sample(gauge->miniature, trial, line, gauge->samples, &work->sampled);
    remove_levels(gauge, work);
    rebinning_apply(&gauge->rebinning, &work->sampled, &work->parallel);
    struct misfit misfit = {0};
    double variances[MOST_MOMENTS] = {0};
    int tested = 0;
    for (int n = FIRST_MOMENT; n < gauge->moments; n++) {
        const struct harmonics *harmonics = &gauge->harmonics[n % 2];
        float *moment = work->residuals[n];
        for (int i = 0; i < directions; i++)
            moment[i] = dot_product(gauge->polynomials[n], work->parallel.views[i], gauge->samples);
        misfit.total += dot_product(moment, moment, directions);
        harmonics_remove(harmonics, 0, moment);
        misfit.varying += dot_product(moment, moment, directions);
        const int left = harmonics_remove(harmonics, order_of(gauge, n), moment);
        const double residual = dot_product(moment, moment, directions);
        const double freedom = left * weight_of(n) * weight_of(n);
        misfit.residual += residual;
        misfit.freedom += freedom;
        if (left >= LEAST_FREEDOM)
            variances[tested++] = residual / freedom;
    }
    qsort(variances, (size_t)tested, sizeof *variances, compare_doubles);
    misfit.noise = variances[tested / 3];
    return misfit;
}

/* Takes the residuals back to the views, by the transposes of the steps that gave them. */
VECTOR_CLONES static void share_among_views(const struct gauge *gauge, struct line_work *work) {
    const int samples = gauge->samples;
    for (int i = 0; i < gauge->rebinning.directions; i++) {
        memset(work->parallel.views[i], 0, sizeof *work->parallel.views);
        for (int n = FIRST_MOMENT; n < gauge->moments; n++)
            add_multiple(work->parallel.views[i], gauge->polynomials[n], work->residuals[n][i],
                         samples);
    }
    rebinning_transpose(&gauge->rebinning, &work->parallel, &work->spread);
    for (int view = 0; view < gauge->miniature->views; view++) {
        const float *values = work->sampled.views[view];
        const float *residual = work->spread.views[view];
        float slopes[SINOGRAM_MOST_SAMPLES] = {0};
        for (int i = 1; i + 1 < samples; i++)
            slopes[i] = (values[i + 1] - values[i - 1]) / 2;
        work->parts[view] = dot_product(residual, residual, samples);
        work->slopes[view] = dot_product(residual, slopes, samples);
        work->curvatures[view] = 0;
        for (int n = FIRST_MOMENT; n < gauge->moments; n++)
            work->curvatures[view] += pow(dot_product(gauge->polynomials[n], slopes, samples), 2);
    }
}

/* Newton's steps, damped where a view has little to go by. The parts are scaled to `residual`. */
static void sum_views(const struct gauge *gauge, int lines, double residual,
                      struct view_misfit *views) {
    const int count = gauge->miniature->views;
    double curvatures[SINOGRAM_MOST_VIEWS] = {0};
    double damping = 1e-30;
    double parts = 1e-30;
    for (const struct line_work *work = gauge->lines; work < gauge->lines + lines; work++)
        for (int view = 0; view < count; view++) {
            views[view].residual += work->parts[view];
            views[view].step -= work->slopes[view];
            curvatures[view] += work->curvatures[view];
            damping += 0.05 * work->curvatures[view] / count;
            parts += work->parts[view];
        }
    for (int view = 0; view < count; view++) {
        views[view].step /= curvatures[view] + damping;
        views[view].residual *= residual / parts;
    }
}

struct misfit gauge_measure_views(struct gauge *gauge, const struct trial_geometry *trial,
                                  int lines, struct view_misfit *views) {
    assert(lines > 0 && lines <= gauge->miniature->lines);
    struct misfit sum = {0};
    if (views)
        memset(views, 0, (size_t)gauge->miniature->views * sizeof *views);
    if (!(fabs(trial->divergence) * gauge_radius(gauge) < 1))
        return sum;
    follow_angles(gauge, trial);
    if (2 * gauge->rebinning.directions < gauge->miniature->views)
        return sum;
#pragma omp parallel for num_threads((int)smaller(gauge->threads, lines))
    for (int line = 0; line < lines; line++) {
        struct line_work *work = &gauge->lines[line];
        work->misfit = measure_line(gauge, trial, line, work);
        if (views)
            share_among_views(gauge, work);
    }
    for (int line = 0; line < lines; line++) {
        const struct misfit own = gauge->lines[line].misfit;
        sum.total += own.total;
        sum.varying += own.varying;
        sum.residual += own.residual;
        sum.freedom += own.freedom;
        sum.noise += own.noise / lines;
    }
    if (views)
        sum_views(gauge, lines, sum.residual, views);
    return sum;
}

struct misfit gauge_measure(struct gauge *gauge, const struct trial_geometry *trial, int lines) {
    return gauge_measure_views(gauge, trial, lines, NULL);
}
