/* A back end on its own: `test_backend cpu` or `test_backend gpu`. */
#include "core/numbers.h"
#include "support/device.h"
#include "tomo/analytic/backend.h"

enum { VIEWS = 210 };
static const double blob_x = 9, blob_y = -5, blob_sigma = 3;

static const struct fbp_backend *backend;

static double strength_of(int64_t slice) {
    return 1 + 0.1 * (double)slice;
}

static float *project_blob(const double *angles, const double *centers, int slices, int columns) {
    float *values = malloc(sizeof(float) * VIEWS * (size_t)(slices * columns));
    for (int i = 0; i < VIEWS * slices * columns; i++) {
        const double angle = angles[i / columns / slices];
        const int slice = i / columns % slices;
        const double t = i % columns - centers[slice] - blob_x * cos(angle) - blob_y * sin(angle);
        values[i] = (float)(strength_of(slice) * sqrt(2 * PI) * blob_sigma *
                            exp(-t * t / (2 * blob_sigma * blob_sigma)));
    }
    return values;
}

static double error_of(const float *slice, int size, double strength) {
    double error = 0;
    double norm = 0;
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++) {
            const double x = column - (size - 1) / 2.0 - blob_x;
            const double y = (size - 1) / 2.0 - row - blob_y;
            const double truth = strength * exp(-(x * x + y * y) / (2 * blob_sigma * blob_sigma));
            error += pow(slice[row * size + column] - truth, 2);
            norm += truth * truth;
        }
    }
    return sqrt(error / norm);
}

/* Each slice has its own centre, the slice's size is not the detector's, and the output starts as
 * NaN. */
static void check(enum algorithm algorithm, int slices, int columns, int size, double bound) {
    uint64_t seed = (uint64_t)slices;
    double angles[VIEWS];
    double centers[TOMO_MOST_SLICES];
    for (int i = 0; i < VIEWS; i++)
        angles[i] = PI * i / VIEWS;
    for (int slice = 0; slice < slices; slice++)
        centers[slice] =
            slice % 4 == 3 ? centers[slice - 1] : columns / 2.0 + 8 * (random_unit(&seed) - 0.5);
    const struct scan scan = {.columns = columns,
                              .frames = {VIEWS},
                              .types = {SAMPLE_FLOAT32},
                              .kind = INPUT_ATTENUATION,
                              .angles = angles};
    const struct fbp_settings settings = {
        .algorithm = algorithm, .filter = FILTER_RAMP, .size = size, .output_type = SAMPLE_FLOAT32};
    struct tomo_geometry geometry;
    void *plan = NULL;
    assert_int_equal(tomo_geometry_create(&scan, &settings, &geometry), STATUS_OK);
    assert_int_equal(backend->plan(device, &geometry, slices, &plan), STATUS_OK);

    const int64_t input_bytes = (int64_t)sizeof(float) * VIEWS * slices * columns;
    const int64_t output_bytes = (int64_t)sizeof(float) * slices * size * size;
    float *projections = project_blob(angles, centers, slices, columns);
    projections[VIEWS] = NAN;
    void *poison = memset(malloc((size_t)output_bytes), 0xff, (size_t)output_bytes);
    void *input = to_device(projections, input_bytes);
    const struct tomo_batch batch = {
        .slices = slices,
        .frames = {[ROLE_PROJECTION] =
                       array_dense(input, SAMPLE_FLOAT32, box_of_size(VIEWS, slices, columns))},
        .centers = centers,
        .output = array_dense(to_device(poison, output_bytes), SAMPLE_FLOAT32,
                              box_of_size(slices, size, size))};
    struct tomo_tally tally = {0};
    assert_int_equal(backend->execute(plan, &batch, &tally), STATUS_OK);
    assert_int_equal(tally.faults[PIXEL_NOT_FINITE], 1);
    const float *volume = on_host(batch.output.data, output_bytes);
    for (int64_t slice = 0; slice < slices; slice++)
        assert_true(error_of(volume + slice * size * size, size, strength_of(slice)) < bound);

    device_release(device, input, input_bytes);
    device_release(device, batch.output.data, output_bytes);
    free(poison);
    free(projections);
    backend->destroy(plan);
    tomo_geometry_destroy(&geometry);
}

static void fourier(void **state) {
    (void)state;
    check(ALGORITHM_FOURIER, 1, 64, 64, 2e-3);
    check(ALGORITHM_FOURIER, 5, 71, 51, 2e-3);
    check(ALGORITHM_FOURIER, backend->best_slices, 70, 102, 2e-3);
}

static void direct(void **state) {
    (void)state;
    check(ALGORITHM_DIRECT, 1, 64, 64, 2e-2);
    check(ALGORITHM_DIRECT, 5, 71, 51, 2e-2);
    check(ALGORITHM_DIRECT, backend->best_slices, 70, 102, 2e-2);
}

int main(int count, char **words) {
    open_device(count, words);
    backend = device->backend->fbp;
    const struct CMUnitTest tests[] = {cmocka_unit_test(fourier), cmocka_unit_test(direct)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
