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

static status fill_views(struct tomo_geometry *geometry, const double *angles) {
    const int count = geometry->view_count;
    /* Rows run down and y up, so the view at θ lies along (−sin θ, cos θ): direction θ + π/2. */
    for (int i = 0; i < count; i++)
        geometry->directions[i] = angles[i] + PI / 2;
    struct folded_angle *sorted = angles_fold(geometry->directions, count, PI);
    if (!sorted)
        return fail_memory("the angles");

    const struct slice_shape shape = geometry->shape;
    const double cells = shape.width * geometry->grid / geometry->padded;
    /* The transform's pixel 0 is row rows/2 and column columns/2: half a voxel off if even. */
    const double x = shape.columns % 2 == 0 ? shape.width / 2 : 0;
    const double y = shape.rows % 2 == 0 ? -shape.width / 2 : 0;
    for (int i = 0; i < count; i++) {
        const int64_t frame = sorted[i].index;
        const double cosine = cos(angles[frame]);
        const double sine = sin(angles[frame]);
        geometry->directions[i] = sorted[i].angle;
        geometry->views[i] = (struct gridding_view){.step_u = (float)(-sine * cells),
                                                    .step_v = (float)(cosine * cells),
                                                    .cosine = (float)cosine,
                                                    .sine = (float)sine,
                                                    .offset = (float)(x * cosine + y * sine),
                                                    .frame = (int32_t)frame};
    }
    free(sorted);
    return STATUS_OK;
}

static status weigh_views(struct tomo_geometry *geometry, const struct scan *scan) {
    const int count = geometry->view_count;
    double *weights = memory_zeroed(count, sizeof *weights);
    if (!weights)
        return fail_memory("the angles");
    const double period = geometry->settings.blends ? 2 * PI : PI;
    const status result = angles_weights(scan->angles, count, period, weights);
    const double per_length = scan->pixel_size > 0 ? 1e4 / scan->pixel_size : 1;
    for (int i = 0; i < count && result == STATUS_OK; i++) {
        struct gridding_view *view = &geometry->views[i];
        view->weight = (float)(weights[view->frame] * per_length / geometry->padded);
        view->flat_mix = scan_flat_mix(scan, view->frame);
    }
    free(weights);
    return result;
}

/* The kernel's transform by the midpoint rule, which converges fast: it is almost 0 at its ends. */
void gridding_deapodization(float beta, int cells, int pixels, int middle, float *factors) {
    enum { NODES = 40 };
    const double spacing = KERNEL_RADIUS / (double)NODES;
    double kernel[NODES];
    for (int node = 0; node < NODES; node++)
        kernel[node] = kernel_value((float)((node + 0.5) * spacing), beta);
    for (int pixel = 0; pixel < pixels; pixel++) {
        const double frequency = 2 * PI * (pixel - middle) / cells;
        double sum = 0;
        for (int node = 0; node < NODES; node++)
            sum += kernel[node] * cos(frequency * (node + 0.5) * spacing);
        factors[pixel] = (float)(1 / (2 * spacing * sum));
    }
}

float gridding_beta(double oversampling) {
    return (float)(0.97 * PI * KERNEL_WIDTH * (1 - 1 / (2 * oversampling)));
}

struct tomo_geometry tomo_geometry_outline(struct slice_shape shape, int columns, int view_count,
                                           int padded) {
    const int size = slice_shape_side(shape);
    const int grid = tomo_fft_length((int)ceil(GRID_OVERSAMPLING * size));
    const double oversampling = (double)grid / size;
    return (struct tomo_geometry){.settings = {.algorithm = ALGORITHM_FOURIER, .size = size},
                                  .shape = shape,
                                  .columns = columns,
                                  .view_count = view_count,
                                  .padded = padded,
                                  .highest = (int)ceil(padded / (2 * fmax(1, shape.width))) - 1,
                                  .grid = grid,
                                  .beta = gridding_beta(oversampling)};
}

status tomo_geometry_fill(struct tomo_geometry *geometry, const double *angles) {
    geometry->views = memory_zeroed(geometry->view_count, sizeof(struct gridding_view));
    geometry->directions = memory_zeroed(geometry->view_count, sizeof(double));
    geometry->response = memory_zeroed(geometry->padded / 2 + 1, sizeof(float));
    geometry->deapodization = memory_zeroed(geometry->settings.size, sizeof(float));
    if (!geometry->views || !geometry->directions || !geometry->response ||
        !geometry->deapodization)
        return fail_memory("the geometry");
    const int size = geometry->settings.size;
    gridding_deapodization(geometry->beta, geometry->grid, size, size / 2, geometry->deapodization);
    return fill_views(geometry, angles);
}

status tomo_geometry_create(const struct scan *scan, const struct fbp_settings *settings,
                            struct tomo_geometry *geometry) {
    assert(scan->angles && settings->size > 0);
    const int columns = (int)scan->columns;
    const int padded = tomo_fft_length(2 * (int)larger(settings->size, columns));
    struct slice_shape shape = settings->voxels;
    if (shape.width == 0)
        shape = (struct slice_shape){.rows = settings->size, .columns = settings->size, .width = 1};
    *geometry = tomo_geometry_outline(shape, columns, (int)scan->frames[ROLE_PROJECTION], padded);
    geometry->settings = *settings;
    geometry->settings.size = slice_shape_side(shape);
    geometry->scan = *scan;
    geometry->scan.angles = NULL;
    geometry->scan.flat_mix = NULL;
    status result = tomo_geometry_fill(geometry, scan->angles);
    if (result == STATUS_OK)
        result = weigh_views(geometry, scan);
    if (result)
        return result;
    return filter_response_for_voxels(settings->filter, padded, shape.width, geometry->response);
}

void tomo_geometry_destroy(struct tomo_geometry *geometry) {
    free(geometry->views);
    free(geometry->directions);
    free(geometry->response);
    free(geometry->deapodization);
    *geometry = (struct tomo_geometry){0};
}
