/* The formulas that carry frames from one detector onto another that the same rays meet. */
#ifndef TOMO_RESAMPLE_RESAMPLE_PASSES_H
#define TOMO_RESAMPLE_RESAMPLE_PASSES_H

#include "tomo/grid.h"

/* The function per_column · column + per_row · row + offset. */
struct pixel_form {
    float per_column, per_row, offset;
};

/* The ray of a pixel meets the other detector at its column column(pixel)/depth(pixel), and
 * likewise at a row. */
struct homography {
    struct pixel_form column, row, depth;
};

FORMULA float pixel_form_at(struct pixel_form form, float column, float row) {
    return form.per_column * column + form.per_row * row + form.offset;
}

/* A place between the pixels n and n + 1 is interpolated from n − 2 to n + 3. */
enum { SPLINE_TAPS = 6, SPLINE_TAPS_BEFORE = 2 };

/* The natural cubic spline through six pixels, at the share t of the way from the third to the
 * fourth. Midway it keeps 99% of a wave that is four pixels long, where the usual cubic through
 * four pixels keeps 88%, and a straight line 71%. At t = 0 and t = 1 it copies a pixel. */
FORMULA void spline_weights(float t, float weights[SPLINE_TAPS]) {
    const float s = 1 - t;
    const float bend = t * s * (1.0F / 209);
    weights[0] = bend * (26 - 19 * t);
    weights[1] = bend * (114 * t - 156);
    weights[2] = s + bend * (206 - 247 * t);
    weights[3] = t + bend * (206 - 247 * s);
    weights[4] = bend * (114 * s - 156);
    weights[5] = bend * (26 - 19 * s);
}

/* The weights for a place on a line of `length` pixels, and the first pixel that they weigh. */
FORMULA int spline_taps(float place, int length, float weights[SPLINE_TAPS]) {
    const float near = confined(place, (float)-SPLINE_TAPS, (float)(length + SPLINE_TAPS));
    const float before = floorf(near);
    spline_weights(near - before, weights);
    return (int)before - SPLINE_TAPS_BEFORE;
}

/* Each array is a band of whole rows, with the same frames. */
struct resample_pass {
    const struct homography *homographies; /* for each frame, from the target to the source */
    struct grid from, grid;
    int first_source_row, first_row;
    const float *source;
    float *target;
};

/* The square of pixels whose corner is given, weighed; beyond the band, its edge repeats. */
FORMULA float spline_sum(const float *frame, struct grid grid, int left, int top,
                         const float across[SPLINE_TAPS], const float down[SPLINE_TAPS]) {
    const bool is_inside = left >= 0 && left + SPLINE_TAPS <= grid.columns;
    float columns[SPLINE_TAPS] = {0};
    for (int j = 0; j < SPLINE_TAPS; j++) {
        const float *row = frame + (int64_t)within(top + j, grid.rows) * grid.columns;
        if (is_inside)
            for (int i = 0; i < SPLINE_TAPS; i++)
                columns[i] += down[j] * (row + left)[i];
        else
            for (int i = 0; i < SPLINE_TAPS; i++)
                columns[i] += down[j] * row[within(left + i, grid.columns)];
    }
    float sum = 0;
    for (int i = 0; i < SPLINE_TAPS; i++)
        sum += across[i] * columns[i];
    return sum;
}

FORMULA int resample_at(const struct resample_pass *pass, int x, int y, int z) {
    const struct homography map = pass->homographies[z];
    const float column = (float)x;
    const float row = (float)(pass->first_row + y);
    const float scale = 1 / pixel_form_at(map.depth, column, row);
    float across[SPLINE_TAPS];
    float down[SPLINE_TAPS];
    const int left =
        spline_taps(pixel_form_at(map.column, column, row) * scale, pass->from.columns, across);
    const int top = spline_taps(pixel_form_at(map.row, column, row) * scale,
                                pass->first_source_row + pass->from.rows, down);
    pass->target[grid_place(pass->grid, x, y, z)] =
        spline_sum(pass->source + grid_place(pass->from, 0, 0, z), pass->from, left,
                   top - pass->first_source_row, across, down);
    return COUNT_NOTHING;
}

/* The same for the rays' weights. A ray weighs as the least of the pixels that lie around it, and
 * nothing beyond the real detector. */
struct resample_weights_pass {
    struct resample_pass resample;
    int real_rows;
};

FORMULA int resample_weights_at(const struct resample_weights_pass *job, int x, int y, int z) {
    /* A pixel that is all but a whole step away has no part in the ray. */
    const float slack = 0.02F;
    const struct resample_pass *pass = &job->resample;
    const struct homography map = pass->homographies[z];
    const float scale = 1 / pixel_form_at(map.depth, (float)x, (float)(pass->first_row + y));
    const float column = pixel_form_at(map.column, (float)x, (float)(pass->first_row + y)) * scale;
    const float row = pixel_form_at(map.row, (float)x, (float)(pass->first_row + y)) * scale;
    const bool is_in_columns = column >= -0.5F && column <= (float)pass->from.columns - 0.5F;
    /* A lone row stands for its neighbours too. */
    const bool is_in_rows =
        job->real_rows == 1 || (row >= -0.5F && row <= (float)job->real_rows - 0.5F);
    float least = is_in_columns && is_in_rows ? INFINITY : 0.0F;
    for (int corner = 0; corner < 4 && least > 0; corner++) {
        const int i = (int)floorf(column + (corner & 1 ? 1 - slack : slack));
        const int j = (int)floorf(row + (corner & 2 ? 1 - slack : slack)) - pass->first_source_row;
        least = lower(least, pass->source[grid_place(pass->from, within(i, pass->from.columns),
                                                     within(j, pass->from.rows), z)]);
    }
    pass->target[grid_place(pass->grid, x, y, z)] = least;
    return COUNT_NOTHING;
}

#endif
