#include "tomo/check/small_slice.h"

#include "tomo/analytic/slice.h"
#include "tomo/grid.h"

/* Views may stand in for each other across this angle, or across so many of their usual steps. */
static const double widest_gap = 6 * PI / 180, widest_gap_steps = 2.5;
/* Views that are closer are not mixed, as neighbouring directions would then share their noise. */
static const double close_step = 4.1 * PI / 180;

/* Between the views on both sides of that angle; NaN where those are far apart. */
static float value_at_angle(const struct miniature *miniature, const struct sinogram *views,
                            double angle, int sample) {
    const double *angles = miniature->angles;
    const int last = miniature->views - 1;
    const double step = (angles[last] - angles[0]) / last;
    const double widest = fmax(widest_gap, widest_gap_steps * step);
    angle -= 2 * PI * floor((angle - angles[0] + 1e-9) / (2 * PI));
    int before = within((int)((angle - angles[0]) / step), miniature->views);
    while (before > 0 && angles[before] > angle)
        before--;
    while (before < last && angles[before + 1] <= angle)
        before++;
    const int after = (before + 1) % miniature->views;
    const double behind = angle - angles[before];
    const double ahead = angles[after] + (after == 0 ? 2 * PI : 0) - angle;
    const float value = views->views[before][sample];
    if (step > close_step && behind + ahead <= widest)
        return value + (float)(behind / (behind + ahead)) * (views->views[after][sample] - value);
    if (fmin(behind, ahead) > widest / 2)
        return NAN;
    return behind < ahead ? value : views->views[after][sample];
}

/* The fan's ray at the distance s from the axis and the angle β has the direction β − asin(s/D). */
static float ray_at(const struct miniature *miniature, const struct sinogram *views, int samples,
                    double direction, int sample) {
    const double turn = asin((sample - (samples - 1) / 2.0) * miniature->used.divergence);
    const double column = miniature->used.center + (sample - (samples - 1) / 2.0) / cos(turn);
    if (column < -1 || column > miniature->columns)
        return NAN;
    return value_at_angle(miniature, views, direction + turn, sample);
}

static float mean_of_known(float one, float other) {
    if (isnan(one))
        return other;
    return isnan(other) ? one : (one + other) / 2;
}

/* Even, and unless they are few, as far apart as the views, so that each has its own noise. */
static int direction_count(const struct miniature *miniature) {
    enum { FEW = 36 };
    const int views = miniature->views;
    const double span = miniature->angles[views - 1] - miniature->angles[0];
    const int64_t count = lround(fmin(views, (views - 1) * PI / span));
    return (int)larger(smaller(views, FEW), count) / 2 * 2;
}

static void remove_air(int views, int first, int count, int samples, struct sinogram *sinogram) {
    for (int view = 0; view < views; view++) {
        float *values = sinogram->views[view];
        float air = 0;
        for (int i = first; i < first + count; i++)
            air += values[i] / (float)count;
        for (int i = 0; i < samples; i++)
            values[i] -= air;
    }
}

bool small_slice_gather(const struct miniature *miniature, int line, int air_columns,
                        struct half_turn *turn) {
    const struct trial_geometry *used = &miniature->used;
    const double to_last = miniature->columns - 1 - used->center;
    const double far = fmax(used->center, to_last) + 0.5;
    const int samples =
        (int)smaller((int64_t)(2 * far * cos(atan(far * used->divergence))), SINOGRAM_MOST_SAMPLES);
    struct sinogram views;
    sinogram_sample(miniature, used, line, samples, &views);
    const int air = (int)smaller(air_columns, samples / 2);
    remove_air(miniature->views, to_last > used->center ? samples - air : 0, air, samples, &views);
    turn->samples = samples;
    turn->directions = direction_count(miniature);
    for (int i = 0; i < turn->directions; i++) {
        const double direction = miniature->angles[0] + PI * i / turn->directions;
        for (int sample = 0; sample < samples; sample++) {
            const float value = mean_of_known(
                ray_at(miniature, &views, samples, direction, sample),
                ray_at(miniature, &views, samples, direction + PI, samples - 1 - sample));
            /* Beyond the near edge of a half turn there can only be air. */
            if (isnan(value) && fabs(sample - (samples - 1) / 2.0) < fmin(used->center, to_last))
                return false;
            turn->rays.views[i][sample] = isnan(value) ? 0 : value;
        }
    }
    return true;
}

/* With Shepp and Logan's kernel, 2/(π²·(1 − 4n²)). */
static void filter_row(const float *row, int samples, int power, float *filtered) {
    float kernel[2 * SINOGRAM_MOST_SAMPLES];
    for (int n = -samples; n < samples; n++)
        kernel[samples + n] = (float)(2 / (PI * PI)) / (float)(1 - 4 * n * n);
    for (int i = 0; i < samples; i++)
        add_multiple(filtered, kernel + samples - i, powf(row[i], (float)power), samples);
}

void small_slice_make(const struct half_turn *turn, int power, int first, float *slice) {
    const int size = turn->samples;
    const float middle = (float)(size - 1) / 2;
    const float weight = (float)(2 * PI / turn->directions);
    memset(slice, 0, (size_t)size * (size_t)size * sizeof *slice);
    for (int i = first; i < turn->directions; i += 2) {
        float padded[SINOGRAM_MOST_SAMPLES + 2] = {0};
        filter_row(turn->rays.views[i], size, power, padded + 1);
        const struct gridding_view view = {.cosine = (float)cos(PI * i / turn->directions),
                                           .sine = (float)sin(PI * i / turn->directions)};
        for (int row = 0; row < size; row++) {
            const struct range inside = slice_columns_inside(row, size);
            for (int column = (int)inside.start; column < inside.stop; column++) {
                const float place = 1 + middle + slice_to_detector(&view, row, column, size);
                const float *pair = padded + (int)place;
                const float share = place - (float)(int)place;
                slice[row * size + column] += weight * (pair[0] + share * (pair[1] - pair[0]));
            }
        }
    }
}
