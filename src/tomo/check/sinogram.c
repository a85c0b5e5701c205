#include "tomo/check/sinogram.h"

#include "tomo/grid.h"

#include <string.h>

/* No ray is taken from a gap that is wider than so many of the usual steps between views. */
static const double widest_gap = 3.5;

static double distance_of(int sample, int samples) {
    return sample - (samples - 1) / 2.0;
}

/* In the row that begins at `first`. Beyond its ends it goes on level. */
static inline float value_in_row(const float *frame, int first, int columns, float column) {
    const float place = confined(column, 0, (float)(columns - 1));
    const int left = (int)place;
    const int right = left + (left + 1 < columns);
    const float *row = frame + first;
    const float values[4] = {row[left - (left > 0)], row[left], row[right],
                             row[right + (right + 1 < columns)]};
    return cubic_between(values, place - (float)left);
}

/* Without branches, so that it vectorises. */
VECTOR_CLONES static void sample_view(const struct miniature *miniature, int view,
                                      struct shift shift, const float *rows, const float *columns,
                                      int samples, float *restrict values) {
    const float *frame = miniature_row(miniature, view, 0);
    const int *kept = miniature->nearest_kept;
    const int width = miniature->columns;
    const int last = miniature->detector_rows - 1;
#pragma omp simd
    for (int i = 0; i < samples; i++) {
        const float column = columns[i] + (float)shift.columns;
        const float place = confined(rows[i] + (float)shift.rows, 0, (float)last);
        const int above = (int)place;
        const float upper = value_in_row(frame, kept[above] * width, width, column);
        const float next = value_in_row(frame, kept[above + (above < last)] * width, width, column);
        values[i] = upper + (place - (float)above) * (next - upper);
    }
}

void sinogram_sample(const struct miniature *miniature, const struct trial_geometry *trial,
                     int line, int samples, struct sinogram *sinogram) {
    const double offset = miniature->line_offsets[line];
    const double height = offset * miniature->aspect;
    const double cosine = cos(trial->roll);
    const double sine = sin(trial->roll);
    float rows[SINOGRAM_MOST_SAMPLES], columns[SINOGRAM_MOST_SAMPLES];
    for (int i = 0; i < samples; i++) {
        const double distance = distance_of(i, samples);
        const double across = distance / cos(asin(distance * trial->divergence));
        columns[i] =
            (float)(trial->center + trial->lean * offset + across * cosine + height * sine);
        rows[i] =
            (float)(trial->central_row + (height * cosine - across * sine) / miniature->aspect);
    }
    for (int view = 0; view < miniature->views; view++)
        sample_view(miniature, view, trial->shifts[view], rows, columns, samples,
                    sinogram->views[view]);
}

/* Lagrange's weights. `before` is the view that the angle follows. */
static struct view_mix mix_at(const double *angles, int views, int before, double angle) {
    struct view_mix mix = {.first = (int)clamped(before - 1, 0, views - 4)};
    const double *nodes = angles + mix.first;
    for (int i = 0; i < 4; i++) {
        float numerator = 1;
        float denominator = 1;
        for (int other = 1; other < 4; other++) {
            numerator *= (float)(angle - nodes[(i + other) % 4]);
            denominator *= (float)(nodes[i] - nodes[(i + other) % 4]);
        }
        mix.weights[i] = numerator / denominator;
    }
    return mix;
}

/* False if a ray in that view's direction was not measured. `turns` are the angles in the fan. */
static bool plan_direction(const struct miniature *miniature, int view, const double *turns,
                           int samples, struct view_mix *mixes) {
    const double *angles = miniature->angles;
    const int last = miniature->views - 1;
    const double step = (angles[last] - angles[0]) / last;
    int before = (int)smaller(view, last - 1);
    for (int i = 0; i < samples; i++) {
        const double angle = angles[view] + turns[i];
        if (angle < angles[0] || angle > angles[last])
            return false;
        while (angles[before] > angle)
            before--;
        while (angles[before + 1] < angle)
            before++;
        if (angles[before + 1] - angles[before] > widest_gap * step)
            return false;
        mixes[i] = mix_at(angles, miniature->views, before, angle);
    }
    return true;
}

void rebinning_plan(const struct miniature *miniature, const struct trial_geometry *trial,
                    int samples, struct rebinning *rebinning) {
    double turns[SINOGRAM_MOST_SAMPLES];
    for (int i = 0; i < samples; i++)
        turns[i] = asin(distance_of(i, samples) * trial->divergence) / trial->stretch;
    rebinning->views = miniature->views;
    rebinning->samples = samples;
    rebinning->is_needed = trial->divergence != 0;
    rebinning->directions = 0;
    for (int view = 0; view < miniature->views; view++) {
        struct view_mix *mixes = rebinning->mixes[rebinning->directions];
        if (!rebinning->is_needed || plan_direction(miniature, view, turns, samples, mixes))
            rebinning->angles[rebinning->directions++] = miniature->angles[view] * trial->stretch;
    }
}

static void copy_views(const struct rebinning *rebinning, const struct sinogram *from,
                       struct sinogram *to) {
    for (int view = 0; view < rebinning->views; view++)
        memcpy(to->views[view], from->views[view], (size_t)rebinning->samples * sizeof(float));
}

void rebinning_apply(const struct rebinning *rebinning, const struct sinogram *fan,
                     struct sinogram *parallel) {
    if (!rebinning->is_needed) {
        copy_views(rebinning, fan, parallel);
        return;
    }
    for (int direction = 0; direction < rebinning->directions; direction++)
        for (int i = 0; i < rebinning->samples; i++) {
            const struct view_mix *mix = &rebinning->mixes[direction][i];
            float sum = 0;
            for (int k = 0; k < 4; k++)
                sum += mix->weights[k] * fan->views[mix->first + k][i];
            parallel->views[direction][i] = sum;
        }
}

void rebinning_transpose(const struct rebinning *rebinning, const struct sinogram *parallel,
                         struct sinogram *fan) {
    if (!rebinning->is_needed) {
        copy_views(rebinning, parallel, fan);
        return;
    }
    memset(fan->views, 0, (size_t)rebinning->views * sizeof *fan->views);
    for (int direction = 0; direction < rebinning->directions; direction++)
        for (int i = 0; i < rebinning->samples; i++) {
            const struct view_mix *mix = &rebinning->mixes[direction][i];
            for (int k = 0; k < 4; k++)
                fan->views[mix->first + k][i] += mix->weights[k] * parallel->views[direction][i];
        }
}
