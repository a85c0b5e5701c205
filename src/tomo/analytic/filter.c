#include "tomo/analytic/filter.h"

#include "core/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* f runs from 0 to 1/2 cycle per pixel. */
static double window(enum filter filter, double f) {
    const double q = 2 * f;
    switch (filter) {
    case FILTER_SHEPP:
        return f > 0 ? sin(PI * f) / (PI * f) : 1;
    case FILTER_COSINE:
        return cos(PI * f);
    case FILTER_HAMMING:
        return 0.54 + 0.46 * cos(PI * q);
    case FILTER_HANN:
        return 0.5 + 0.5 * cos(PI * q);
    case FILTER_PARZEN:
        return q <= 0.5 ? 1 - 6 * q * q * (1 - q) : 2 * (1 - q) * (1 - q) * (1 - q);
    default:
        return 1;
    }
}

/* The window on the voxels' own frequencies. It fades out between 0.4 and 0.6 cycles per voxel, as
 * a sharp end would ring far; with voxels barely wider than pixels, over a narrower range. */
static double window_for_voxels(enum filter filter, double f, double voxel_width) {
    if (voxel_width <= 1)
        return window(filter, f);
    const double per_voxel = f * voxel_width;
    const double half_range = fmin(0.1, (voxel_width - 1) / 2);
    const double beyond = fmin(fmax((per_voxel - 0.5) / half_range, -1), 1);
    return window(filter, fmin(per_voxel, 0.5)) * (1 - sin(PI / 2 * beyond)) / 2;
}

status filter_response(enum filter filter, int length, float *response) {
    return filter_response_for_voxels(filter, length, 1, response);
}

status filter_response_for_voxels(enum filter filter, int length, double voxel_width,
                                  float *response) {
    assert(length > 0 && length % 4 == 0);
    const int half = length / 2;
    double *cosines = memory_zeroed(length + half, sizeof *cosines);
    if (!cosines)
        return fail_memory("the filter");
    /* The kernel is 1/4 at 0, −1/(πn)² at odd n and 0 elsewhere. */
    double *kernel = cosines + length;
    for (int n = 1; n < half; n += 2)
        kernel[n] = -1 / (PI * PI * n * n);
    for (int i = 0; i < length; i++)
        cosines[i] = cos(2 * PI * i / length);
    /* Odd taps make the ramp antisymmetric about f = 1/4, so half of the sums suffice. */
    for (int k = 0; k <= half / 2; k++) {
        double sum = 0;
        for (int n = 1, phase = k; n < half; n += 2) {
            sum += 2 * kernel[n] * cosines[phase];
            phase += 2 * k - (phase + 2 * k >= length ? length : 0);
        }
        response[k] =
            (float)((0.25 + sum) * window_for_voxels(filter, (double)k / length, voxel_width));
        response[half - k] =
            (float)((0.25 - sum) *
                    window_for_voxels(filter, (double)(half - k) / length, voxel_width));
    }
    free(cosines);
    return STATUS_OK;
}
