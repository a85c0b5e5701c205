/* Weighted filtered back-projection for a helix, after Stierstorfer et al. (2004).
 *
 * The view at θ has, at the distance t from the axis, the rays of the source at θ + γ, where
 * sin γ = t/D. They meet the detector at u = D·tan γ, and keep their rows. The view is filtered
 * along t. A voxel that lies b beyond the axis is seen magnified by 1/((cos γ + b/D)·cos γ). With
 * 1/D = 0 all of this holds for a parallel beam. Lengths and angles are as in struct helix. */
#ifndef TOMO_ANALYTIC_HELIX_PASSES_H
#define TOMO_ANALYTIC_HELIX_PASSES_H

#include "tomo/analytic/direct_passes.h"

/* The slices that are summed together: they share their column and magnification in each view. */
enum { HELIX_DEPTH = 16 };

struct helix_detector {
    int columns;
    int first_row, rows; /* of those in use */
    struct axis axis;
    float central_row, aspect;
    float curvature; /* 1/D */
};

struct helix_frame {
    double turned, height;
};

/* Where one column of a view is found: between two projections, and among their columns. */
struct helix_tap {
    int frames[2];
    float weights[2];
    float row_shifts[2]; /* which bring their rays to the height of the helix, at the axis */
    float column;
    float slope; /* of the rays, for each row from the central one */
};

/* Over the columns of padded rows, with the axis first, and over some views. */
struct helix_aim_pass {
    struct helix_detector detector;
    const struct helix_frame *frames;
    int first_view, padded;
    int first_frame, last_frame; /* that these views can need */
    double sense, first_height, rise;
    bool joins_halves;
    struct helix_tap *taps;
};

FORMULA int helix_aim_at(const struct helix_aim_pass *pass, int x, int y, int z) {
    (void)y;
    const struct helix_detector *detector = &pass->detector;
    const struct axis axis = detector->axis;
    const float center = (float)axis.column + axis.fraction;
    const float t = (float)(padded_column(axis, x, pass->padded) - axis.column) - axis.fraction;
    const float sine = confined(t * detector->curvature, -0.999F, 0.999F);
    /* Beyond the detector, its edge is repeated. */
    const float u =
        confined(t / sqrtf(1 - sine * sine), -center, (float)(detector->columns - 1) - center);
    const float gamma = atanf(u * detector->curvature);
    const double turned = pass->frames[pass->first_view + z].turned + pass->sense * (double)gamma;

    int before = pass->first_frame;
    for (int step = pass->last_frame - before; step > 0; step /= 2)
        while (before + step <= pass->last_frame && pass->frames[before + step].turned <= turned)
            before += step;
    if (detector->curvature == 0)
        before = pass->first_view + z;
    const int after = before < pass->last_frame ? before + 1 : before;
    const double gap = pass->frames[after].turned - pass->frames[before].turned;
    const float share =
        gap > 0 ? higher((float)((turned - pass->frames[before].turned) / gap), 0.0F) : 0.0F;
    const float gain = pass->joins_halves
                           ? overlap_weight_within(axis, center + u, detector->columns, INFINITY)
                           : 1.0F;
    const double height = pass->first_height + pass->rise * turned;
    const struct helix_tap tap = {
        .frames = {before, after},
        .weights = {gain * (1 - share), gain * share},
        .row_shifts = {(float)(height - pass->frames[before].height) / detector->aspect,
                       (float)(height - pass->frames[after].height) / detector->aspect},
        .column = center + u,
        .slope = detector->aspect * detector->curvature * cosf(gamma)};
    pass->taps[z * pass->padded + x] = tap;
    return COUNT_NOTHING;
}

/* Over the grid of the pairs. */
struct helix_rebin_pass {
    struct cone_frames views;
    struct helix_detector detector;
    const struct helix_tap *taps;
    const float *frames; /* the latest ones: frame f is at f % capacity */
    int capacity;
};

FORMULA float helix_pixel(const struct helix_rebin_pass *pass, int frame, int row, float row_shift,
                          float column) {
    const struct helix_detector *detector = &pass->detector;
    const float *pixels =
        pass->frames + (int64_t)(frame % pass->capacity) * detector->rows * detector->columns;
    const float left = floorf(column);
    const float top = floorf(row_shift);
    float rows[4];
    for (int j = 0; j < 4; j++) {
        const int start = within(row + (int)top + j - 1, detector->rows) * detector->columns;
        float values[4];
        for (int i = 0; i < 4; i++)
            values[i] = pixels[start + within((int)left + i - 1, detector->columns)];
        rows[j] = cubic_between(values, column - left);
    }
    return cubic_between(rows, row_shift - top);
}

FORMULA int helix_rebin_at(const struct helix_rebin_pass *pass, int x, int y, int z) {
    const struct grid grid = pass->views.grid;
    float values[2] = {0, 0};
    for (int half = 0; half < 2 && 2 * z + half < pass->views.count; half++) {
        const struct helix_tap tap = pass->taps[(2 * z + half) * grid.columns + x];
        for (int i = 0; i < 2; i++)
            if (tap.weights[i] != 0)
                values[half] += tap.weights[i] *
                                helix_pixel(pass, tap.frames[i], y, tap.row_shifts[i], tap.column);
        /* The cosine of the ray's slope makes its length that of a level one. */
        const float slope =
            ((float)(pass->detector.first_row + y) - pass->detector.central_row) * tap.slope;
        values[half] /= quick_sqrt(1 + slope * slope);
    }
    const struct complex32 pair = {values[0], values[1]};
    pass->views.pairs[grid_place(grid, x, y, z)] = pair;
    return COUNT_NOTHING;
}

/* A filtered view, as HELIX_DEPTH slices see it. */
struct __attribute__((aligned(16))) helix_view {
    float cosine, sine;
    float height;  /* of the first slice above the helix, in rows */
    int is_needed; /* some weight is not 0 */
    float weights[HELIX_DEPTH];
};

/* Over the columns and rows of the slices, and over stacks of HELIX_DEPTH of them. */
struct helix_project_pass {
    struct helix_detector detector;
    struct direct_frames filtered;
    const struct helix_view *views; /* [stack][view] */
    struct grid grid;
    float width, radius;
    float thickness, rise; /* in rows: of a slice, and of the source for each radian of γ */
    float *sums;
};

FORMULA int helix_project_at(const struct helix_project_pass *pass, int x, int y, int z) {
    const float right = ((float)x - (float)(pass->grid.columns - 1) / 2) * pass->width;
    const float up = ((float)(pass->grid.rows - 1) / 2 - (float)y) * pass->width;
    if (right * right + up * up > pass->radius * pass->radius)
        return COUNT_NOTHING;
    const float curvature = pass->detector.curvature;
    const struct grid filtered = pass->filtered.grid;
    const float middle = pass->detector.axis.fraction + (float)filtered.columns / 2;
    const float central_row = pass->detector.central_row - (float)pass->filtered.first_row;
    float sums[HELIX_DEPTH] = {0};
    for (int index = 0; index < filtered.frames; index++) {
        const struct helix_view *view = &pass->views[z * filtered.frames + index];
        if (!view->is_needed)
            continue;
        const float t = right * view->cosine + up * view->sine;
        const float beyond = up * view->cosine - right * view->sine;
        const float sine = t * curvature;
        const float cosine = quick_sqrt(1 - sine * sine);
        const float magnification = 1 / ((cosine + beyond * curvature) * cosine);
        const float first_row =
            central_row + (view->height - pass->rise * asinf(sine)) * magnification;
        const float step = pass->thickness * magnification;
        const float *frame = pass->filtered.values + grid_place(filtered, 0, 0, index);
        for (int i = 0; i < HELIX_DEPTH; i++) {
            const float row = confined(first_row + (float)i * step, 0, (float)(filtered.rows - 2));
            sums[i] +=
                view->weights[i] * direct_interpolate(frame, filtered.columns, middle + t, row);
        }
    }
    for (int i = 0; i < HELIX_DEPTH; i++)
        if (z * HELIX_DEPTH + i < pass->grid.frames)
            pass->sums[grid_place(pass->grid, x, y, z * HELIX_DEPTH + i)] += sums[i];
    return COUNT_NOTHING;
}

#endif
