#include "tomo/analytic/geometry.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "tomo/geometry/angles.h"

#include <assert.h>
#include <stdlib.h>

int tomo_fft_length(int least) {
    return quick_length(least, 64, 25);
}

int tomo_wide_size(double center, int64_t columns) {
    return (int)ceil(2 * fmax(center + 0.5, (double)columns - 0.5 - center) - 1e-9);
}

static status fill_views(const struct scan *scan, struct tomo_geometry *geometry) {
    const int count = geometry->view_count;
    double *weights = memory_zeroed(count, sizeof *weights);
    if (!weights)
        return fail_memory("the angles");
    /* Rows run down and y up, so the view at θ lies along (−sin θ, cos θ): direction θ + π/2. */
    for (int i = 0; i < count; i++)
        geometry->directions[i] = scan->angles[i] + PI / 2;
    struct folded_angle *sorted = angles_fold(geometry->directions, count, PI);
    const double period = geometry->settings.blends ? 2 * PI : PI;
    const status result =
        sorted ? angles_weights(scan->angles, count, period, weights) : fail_memory("the angles");

    const double per_length = scan->pixel_size > 0 ? 1e4 / scan->pixel_size : 1;
    const double cells = (double)geometry->grid / geometry->padded;
    /* The transform's pixel 0 is row and column size/2: half a pixel off the axis if even. */
    const double off_axis = geometry->settings.size % 2 == 0 ? 0.5 : 0;
    for (int i = 0; i < count && result == STATUS_OK; i++) {
        const int64_t frame = sorted[i].index;
        const double cosine = cos(scan->angles[frame]);
        const double sine = sin(scan->angles[frame]);
        geometry->directions[i] = sorted[i].angle;
        geometry->views[i] = (struct gridding_view){
            .step_u = (float)(-sine * cells),
            .step_v = (float)(cosine * cells),
            .cosine = (float)cosine,
            .sine = (float)sine,
            .weight = (float)(weights[frame] * per_length / geometry->padded),
            .offset = (float)(off_axis * (cosine - sine)),
            .frame = (int32_t)frame,
            .flat_mix = scan_flat_mix(scan, frame)};
    }
    free(sorted);
    free(weights);
    return result;
}

/* The kernel's transform by the midpoint rule, which converges fast: it is almost 0 at its ends. */
static void fill_deapodization(struct tomo_geometry *geometry) {
    enum { NODES = 40 };
    const double spacing = KERNEL_RADIUS / (double)NODES;
    double kernel[NODES];
    for (int node = 0; node < NODES; node++)
        kernel[node] = kernel_value((float)((node + 0.5) * spacing), geometry->beta);
    const int middle = geometry->settings.size / 2;
    for (int pixel = 0; pixel < geometry->settings.size; pixel++) {
        const double frequency = 2 * PI * (pixel - middle) / geometry->grid;
        double sum = 0;
        for (int node = 0; node < NODES; node++)
            sum += kernel[node] * cos(frequency * (node + 0.5) * spacing);
        geometry->deapodization[pixel] = (float)(1 / (2 * spacing * sum));
    }
}

status tomo_geometry_create(const struct scan *scan, const struct fbp_settings *settings,
                            struct tomo_geometry *geometry) {
    assert(scan->angles && settings->size > 0);
    const int columns = (int)scan->columns;
    const int count = (int)scan->frames[ROLE_PROJECTION];
    const int padded = tomo_fft_length(2 * (int)larger(settings->size, columns));
    const int grid = tomo_fft_length((int)ceil(GRID_OVERSAMPLING * settings->size));
    const double oversampling = (double)grid / settings->size;
    *geometry = (struct tomo_geometry){
        .scan = *scan,
        .settings = *settings,
        .columns = columns,
        .view_count = count,
        .padded = padded,
        .grid = grid,
        .beta = (float)(0.97 * PI * KERNEL_WIDTH * (1 - 1 / (2 * oversampling))),
        .views = memory_zeroed(count, sizeof(struct gridding_view)),
        .directions = memory_zeroed(count, sizeof(double)),
        .response = memory_zeroed(padded / 2 + 1, sizeof(float)),
        .deapodization = memory_zeroed(settings->size, sizeof(float))};
    geometry->scan.angles = NULL;
    geometry->scan.flat_mix = NULL;
    if (!geometry->views || !geometry->directions || !geometry->response ||
        !geometry->deapodization)
        return fail_memory("the geometry");
    fill_deapodization(geometry);
    const status result = fill_views(scan, geometry);
    return result ? result : filter_response(settings->filter, padded, geometry->response);
}

void tomo_geometry_destroy(struct tomo_geometry *geometry) {
    free(geometry->views);
    free(geometry->directions);
    free(geometry->response);
    free(geometry->deapodization);
    *geometry = (struct tomo_geometry){0};
}
