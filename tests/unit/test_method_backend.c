/* The methods through their table, on exact projections of a Gaussian ball: `test_method_backend
 * cpu` or `test_method_backend gpu`. A method gets only the rows that it says it needs. */
#include "core/memory.h"
#include "support/device.h"
#include "tomo/method/cone_method.h"
#include "tomo/method/parallel_method.h"
#include "tomo/method/sweep_method.h"

enum { VIEWS = 180, ROWS = 40, SIZE = 48, SLICES = 4, FIRST_ROW = 21 };
static const double ball_x = 7, ball_y = -4, ball_row = 22.5, sigma = 3;
static const double axis = 24.25, middle_row = (ROWS - 1) / 2.0;
static const double cone_source = 200, parallel_source = 1e7;
static double angles[VIEWS];

static void set_angles(double first) {
    for (int view = 0; view < VIEWS; view++)
        angles[view] = first + 2 * PI * view / VIEWS;
}

/* Along the line from the source through a pixel of a detector at the axis. */
static float line_integral(double source, double angle, double row, double column) {
    const double ray[] = {column - axis, source, row - middle_row};
    const double ball[] = {ball_x * cos(angle) + ball_y * sin(angle),
                           ball_y * cos(angle) - ball_x * sin(angle) + source,
                           ball_row - middle_row};
    const double normal[] = {ball[1] * ray[2] - ball[2] * ray[1],
                             ball[2] * ray[0] - ball[0] * ray[2],
                             ball[0] * ray[1] - ball[1] * ray[0]};
    const double miss =
        hypot(hypot(normal[0], normal[1]), normal[2]) / hypot(hypot(ray[0], ray[1]), ray[2]);
    return (float)(sqrt(2 * PI) * sigma * exp(-miss * miss / (2 * sigma * sigma)));
}

static struct array project(double source, struct box box) {
    float *values = memory_zeroed(box_size(box), sizeof *values);
    float *next = values;
    for (int64_t view = box.frames.start; view < box.frames.stop; view++)
        for (int64_t row = box.rows.start; row < box.rows.stop; row++)
            for (int64_t column = box.columns.start; column < box.columns.stop; column++)
                *next++ = line_integral(source, angles[view], (double)row, (double)column);
    void *memory = to_device(values, box_size(box) * (int64_t)sizeof(float));
    free(values);
    return array_dense(memory, SAMPLE_FLOAT32, box);
}

static double error_of(const float *slice, double row) {
    double error = 0;
    double norm = 0;
    for (int y = 0; y < SIZE; y++) {
        for (int x = 0; x < SIZE; x++) {
            const double across =
                hypot(x - (SIZE - 1) / 2.0 - ball_x, (SIZE - 1) / 2.0 - y - ball_y);
            const double truth = exp(-pow(hypot(across, row - ball_row) / sigma, 2) / 2);
            error += pow(slice[y * SIZE + x] - truth, 2);
            norm += truth * truth;
        }
    }
    return sqrt(error / norm);
}

/* Pixels are 1 cm wide, so the values are per pixel. */
static struct method_setup setup_of(double source) {
    return (struct method_setup){
        .grid_is_level = true,
        .scan = {.rows = ROWS,
                 .columns = SIZE,
                 .frames = {[ROLE_PROJECTION] = VIEWS},
                 .types = {[ROLE_PROJECTION] = SAMPLE_FLOAT32},
                 .kind = INPUT_ATTENUATION,
                 .angles = angles,
                 .pixel_size = 1e4},
        .settings = {.filter = FILTER_RAMP, .size = SIZE, .output_type = SAMPLE_FLOAT32},
        .cone = {.source = source, .middle_row = middle_row, .rows = ROWS, .columns = SIZE},
        .axis = axis};
}

static const struct box voxels = {
    .frames = {FIRST_ROW, FIRST_ROW + SLICES}, .rows = {0, SIZE}, .columns = {0, SIZE}};

static void plan(struct method method) {
    const int64_t rows = range_length(method.kind->needs(method.self, voxels).rows);
    const struct method_sizes sizes = {.band = {.frames = VIEWS, .rows = rows, .group = 50},
                                       .batch_slices = SLICES};
    const struct method_bytes bytes = method.kind->bytes(method.self, device, sizes);
    assert_true(rows < ROWS / 2 && bytes.band + bytes.batch > 0);
    assert_int_equal(method.kind->plan(method.self, device, sizes), STATUS_OK);
}

/* Slice i is compared with the ball at FIRST_ROW + i·row_step. */
static void make(struct method method, double source, int row_step, double errors[SLICES]) {
    static float poison[SLICES * SIZE * SIZE];
    memset(poison, 0xff, sizeof poison);
    const struct array input = project(source, method.kind->needs(method.self, voxels));
    struct method_batch batch = {
        .frames = {[ROLE_PROJECTION] = input},
        .frames_are_new = true,
        .voxels = array_dense(to_device(poison, sizeof poison), SAMPLE_FLOAT32, voxels)};
    for (int slice = 0; slice < SLICES; slice++)
        batch.places[slice] = (struct slice_place){.row = FIRST_ROW + slice, .axis = axis};
    struct tomo_tally tally = {0};
    assert_int_equal(method.kind->make(method.self, &batch, &tally), STATUS_OK);
    const float *made = on_host(batch.voxels.data, sizeof poison);
    for (int64_t slice = 0; slice < SLICES; slice++)
        errors[slice] =
            error_of(made + slice * SIZE * SIZE, (double)(FIRST_ROW + slice * row_step));
    device_release(device, batch.voxels.data, sizeof poison);
    device_release(device, input.data, array_bytes(input));
}

/* The second round has the angles of another time. */
static void check_volume(const struct method_kind *kind, double source, double bound) {
    const struct method_setup setup = setup_of(source);
    struct method method;
    set_angles(0);
    assert_int_equal(method_create(kind, &setup, &method), STATUS_OK);
    plan(method);
    for (int round = 0; round < 2; round++) {
        double errors[SLICES];
        make(method, source, 1, errors);
        for (int slice = 0; slice < SLICES; slice++)
            assert_true(errors[slice] < bound);
        set_angles(1);
        assert_int_equal(kind->change_views(method.self, &setup), STATUS_OK);
    }
    method_destroy(&method);
}

static void check_sweep(const struct method_kind *kind, double source, double bound) {
    const double axes[SLICES] = {axis - 2, axis, axis + 2, axis};
    const struct method_setup setup = setup_of(source);
    struct method method;
    double errors[SLICES];
    set_angles(0);
    assert_int_equal(method_create(kind, &setup, &method), STATUS_OK);
    assert_int_equal(sweep_method_wrap(&method, FIRST_ROW, axes, SLICES), STATUS_OK);
    plan(method);
    make(method, source, 0, errors);
    assert_true(errors[1] < bound && errors[3] < bound);
    assert_true(errors[0] > 0.1 && errors[2] > 0.1);
    method_destroy(&method);
}

static void parallel(void **state) {
    (void)state;
    check_volume(&parallel_method, parallel_source, 2e-3);
    check_sweep(&parallel_method, parallel_source, 2e-3);
}

static void cone(void **state) {
    (void)state;
    check_volume(&cone_method, cone_source, 2e-2);
    check_sweep(&cone_method, cone_source, 2e-2);
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {cmocka_unit_test(parallel), cmocka_unit_test(cone)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
