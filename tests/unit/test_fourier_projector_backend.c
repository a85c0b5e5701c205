/* The Fourier projector against exact line integrals and its own adjoint, and the row filter. */
#include "core/memory.h"
#include "tomo/project/fourier_projector.h"
#include "tomo/project/row_filter.h"

#include "support/device.h"

enum { VIEWS = 37 };

struct scene {
    int slices, rows, columns, detector;
    double width, center, arc, jitter;
};

static const struct scene scenes[] = {
    {.slices = 3, .rows = 64, .columns = 64, .detector = 64, .width = 1, .center = 31.5, .arc = PI},
    /* More slices than a batch, wider than the field, in two turns with repeated angles. */
    {.slices = 67,
     .rows = 51,
     .columns = 51,
     .detector = 30,
     .width = 1,
     .center = 4.25,
     .arc = 2 * PI * VIEWS / 18},
    {.slices = 2,
     .rows = 46,
     .columns = 77,
     .detector = 150,
     .width = 1,
     .center = 90.6,
     .arc = -1,
     .jitter = 9},
    {.slices = 1, .rows = 49, .columns = 40, .detector = 99, .width = 1.7, .center = 47, .arc = PI},
    {.slices = 4,
     .rows = 102,
     .columns = 102,
     .detector = 70,
     .width = 0.6,
     .center = -3,
     .arc = 5},
    /* Rows whose transforms have many stages, and rows that are too long for a block of a GPU. */
    {.slices = 1, .rows = 40, .columns = 40, .detector = 2500, .width = 1, .center = 70, .arc = PI},
    {.slices = 1, .rows = 40, .columns = 40, .detector = 4500, .width = 1, .center = 70, .arc = PI},
    {.slices = 3,
     .rows = 40,
     .columns = 40,
     .detector = 6000,
     .width = 1,
     .center = 70,
     .arc = PI}};

struct trial {
    double angles[VIEWS];
    struct shift shifts[VIEWS];
    struct projector_setup setup;
    struct projector projector;
    struct array voxels, projections; /* on the host */
};

static struct array zeros(struct box box) {
    return array_dense(memory_zeroed(box_size(box), sizeof(float)), SAMPLE_FLOAT32, box);
}

static void fill_at_random(struct array array, uint64_t seed) {
    for (int64_t i = 0; i < box_size(array.box); i++)
        ((float *)array.data)[i] = (float)(random_unit(&seed) - 0.5);
}

static double dot(struct array a, struct array b) {
    double sum = 0;
    for (int64_t i = 0; i < box_size(a.box); i++)
        sum += (double)((float *)a.data)[i] * ((float *)b.data)[i];
    return sum;
}

static float *element(struct array array, int64_t frame, int64_t row, int64_t column) {
    return array_at(array, frame, row, column);
}

static void describe(const struct scene *scene, struct trial *trial) {
    uint64_t seed = 5;
    for (int view = 0; view < VIEWS; view++) {
        trial->angles[view] = scene->arc * view / VIEWS;
        trial->shifts[view] = (struct shift){.columns = scene->jitter * (random_unit(&seed) - 0.5)};
    }
    struct projector_setup *setup = &trial->setup;
    setup->geometry = (struct geometry){.beam = BEAM_PARALLEL,
                                        .count = VIEWS,
                                        .rows = scene->slices,
                                        .columns = scene->detector,
                                        .orbit = {.aspect = 1.5,
                                                  .center = scene->center,
                                                  .central_row = 0.7,
                                                  .angles = trial->angles,
                                                  .shifts = trial->shifts},
                                        .bin = 1,
                                        .row_bin = 1,
                                        .millimetres = 0.2};
    setup->grid = geometry_upright_grid(&setup->geometry, scene->rows);
    setup->grid.columns = scene->columns;
    setup->grid.width = scene->width;
    setup->most_voxels = voxel_grid_box(&setup->grid);
    setup->most_projections = box_of_size(VIEWS, scene->slices, scene->detector);
}

static void open_trial(const struct scene *scene, struct trial *trial) {
    describe(scene, trial);
    assert_true(fourier_projector_suits(&trial->setup));
    assert_int_equal(projector_create(&fourier_projector, device, &trial->setup, &trial->projector),
                     STATUS_OK);
    trial->voxels = zeros(trial->setup.most_voxels);
    trial->projections = zeros(trial->setup.most_projections);
}

static void close_trial(struct trial *trial) {
    projector_destroy(&trial->projector);
    free(trial->voxels.data);
    free(trial->projections.data);
}

static struct array uploaded(struct array array) {
    array.data = to_device(array.data, array_bytes(array));
    assert_int_equal(device->backend->passes->begin(device), STATUS_OK);
    return array;
}

static void download(struct array on_device, struct array target) {
    double seconds = 0;
    int64_t counts[COUNTERS] = {0};
    const int64_t bytes = array_bytes(target);
    assert_int_equal(device->backend->passes->finish(device, &seconds, counts), STATUS_OK);
    memcpy(target.data, on_host(on_device.data, bytes), (size_t)bytes);
    device_release(device, on_device.data, bytes);
}

typedef status direction(void *self, struct array source, struct array target, enum deposit how);

static void apply_to_parts(const struct trial *trial, direction *run, struct array source,
                           struct box from, struct array target, struct box to, enum deposit how) {
    const struct array input = uploaded(source);
    const struct array output = uploaded(target);
    assert_int_equal(
        run(trial->projector.self, array_part(input, from), array_part(output, to), how),
        STATUS_OK);
    download(output, target);
    device_release(device, input.data, array_bytes(input));
}

static void apply(const struct trial *trial, direction *run, struct array source,
                  struct array target) {
    apply_to_parts(trial, run, source, source.box, target, target.box, DEPOSIT_SET);
}

static void the_pair_is_adjoint(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        struct trial trial;
        open_trial(&scenes[i], &trial);
        const struct array projected = zeros(trial.projections.box);
        const struct array spread = zeros(trial.voxels.box);
        fill_at_random(trial.voxels, 1);
        fill_at_random(trial.projections, 2);
        apply(&trial, fourier_projector.forward, trial.voxels, projected);
        apply(&trial, fourier_projector.adjoint, trial.projections, spread);
        /* The usual size of either product, which by chance may be far smaller. */
        const double usual = sqrt(dot(projected, projected) / 12);
        assert_true(usual > 0);
        assert_near(dot(projected, trial.projections), dot(trial.voxels, spread), 1e-4 * usual);
        free(projected.data);
        free(spread.data);
        close_trial(&trial);
    }
}

/* Slice k has a Gaussian disc in corner k, four of its widths from both edges. */
static struct vector disc_middle(const struct voxel_grid *grid, int64_t slice, double sigma) {
    const double inset = 4 * sigma / grid->width;
    return voxel_grid_point(grid, 0, slice & 1 ? inset : (double)grid->rows - 1 - inset,
                            slice & 2 ? inset : (double)grid->columns - 1 - inset);
}

static void draw_disc(const struct trial *trial, int64_t slice, double sigma) {
    const struct voxel_grid *grid = &trial->setup.grid;
    const struct vector middle = disc_middle(grid, slice, sigma);
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++) {
            const struct vector at = voxel_grid_point(grid, 0, row, column);
            const double distance = hypot(at.x - middle.x, at.y - middle.y) / sigma;
            *element(trial->voxels, slice, row, column) = (float)exp(-distance * distance / 2);
        }
    }
}

static void check_disc(const struct trial *trial, int64_t slice, double sigma, double tolerance) {
    const struct geometry *geometry = &trial->setup.geometry;
    const struct vector middle = disc_middle(&trial->setup.grid, slice, sigma);
    const double peak = sqrt(2 * PI) * sigma * 0.02;
    for (int view = 0; view < VIEWS; view++) {
        const double shadow = geometry->orbit.center + trial->shifts[view].columns +
                              middle.x * cos(trial->angles[view]) +
                              middle.y * sin(trial->angles[view]);
        for (int column = 0; column < geometry->columns; column++) {
            const double distance = (column - shadow) / sigma;
            assert_near(*element(trial->projections, view, slice, column),
                        peak * exp(-distance * distance / 2), tolerance * peak);
        }
    }
}

static void discs_in_the_corners_have_their_integrals(void **state) {
    (void)state;
    const double sigma = 2.5;
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        struct trial trial;
        open_trial(&scenes[i], &trial);
        for (int slice = 0; slice < scenes[i].slices; slice++)
            draw_disc(&trial, slice, sigma);
        apply(&trial, fourier_projector.forward, trial.voxels, trial.projections);
        for (int slice = 0; slice < scenes[i].slices; slice++)
            check_disc(&trial, slice, sigma, 2e-3);
        close_trial(&trial);
    }
}

/* This size has the least oversampled grid, and the disc lies where that aliases most. */
static void the_corner_of_a_large_slice_is_within_one_percent(void **state) {
    (void)state;
    const struct scene scene = {.slices = 1,
                                .rows = 1024,
                                .columns = 1024,
                                .detector = 1500,
                                .width = 1,
                                .center = 750,
                                .arc = PI};
    struct trial trial;
    open_trial(&scene, &trial);
    draw_disc(&trial, 0, 1.5);
    apply(&trial, fourier_projector.forward, trial.voxels, trial.projections);
    check_disc(&trial, 0, 1.5, 0.01);
    close_trial(&trial);
}

static double slice_norm(struct array array, struct box box) {
    double sum = 0;
    for (int64_t frame = box.frames.start; frame < box.frames.stop; frame++)
        for (int64_t row = box.rows.start; row < box.rows.stop; row++)
            for (int64_t column = box.columns.start; column < box.columns.stop; column++)
                sum += pow(*element(array, frame, row, column), 2);
    return sqrt(sum);
}

/* A single voxel has all frequencies, and the very corner is where gridding is least exact. */
static void a_corner_voxel_has_unit_norm_and_stays_in_its_slice(void **state) {
    (void)state;
    const struct scene scene = {.slices = 2,
                                .rows = 102,
                                .columns = 102,
                                .detector = 160,
                                .width = 1,
                                .center = 80,
                                .arc = PI};
    struct trial trial;
    open_trial(&scene, &trial);
    *element(trial.voxels, 0, 0, 0) = 1;
    apply(&trial, fourier_projector.forward, trial.voxels, trial.projections);
    struct box row = box_of_size(VIEWS, 1, scene.detector);
    const double norm = slice_norm(trial.projections, row);
    assert_near(norm, 0.02 * sqrt(VIEWS), 0.01 * norm);
    row.rows = (struct range){1, 2};
    assert_near(slice_norm(trial.projections, row), 0, 1e-4 * norm);

    for (int view = 0; view < VIEWS; view++)
        memset(element(trial.projections, view, 1, 0), 0, sizeof(float) * (size_t)scene.detector);
    apply(&trial, fourier_projector.adjoint, trial.projections, trial.voxels);
    struct box slice = box_of_size(1, scene.rows, scene.columns);
    const double spread = slice_norm(trial.voxels, slice);
    slice.frames = (struct range){1, 2};
    assert_near(slice_norm(trial.voxels, slice), 0, 1e-4 * spread);
    close_trial(&trial);
}

/* Cuts the source, and then the target, in two along each side in turn. */
static void check_blocks(const struct trial *trial, direction *run, struct array source,
                         struct array whole) {
    fill_at_random(source, 3);
    apply(trial, run, source, whole);
    const double tolerance = 1e-3 * sqrt(dot(whole, whole) / (double)box_size(whole.box));
    const struct array sum = zeros(whole.box);
    for (int cut = 0; cut < 6; cut++) {
        fill_at_random(sum, 4);
        for (int half = 0; half < 2; half++) {
            struct box from = source.box;
            struct box to = whole.box;
            struct range *sides[] = {&from.frames, &from.rows, &from.columns,
                                     &to.frames,   &to.rows,   &to.columns};
            const int64_t middle = sides[cut]->stop / 2;
            *(half ? &sides[cut]->start : &sides[cut]->stop) = middle;
            apply_to_parts(trial, run, source, from, sum, to,
                           half && cut < 3 ? DEPOSIT_ADD : DEPOSIT_SET);
        }
        for (int64_t i = 0; i < box_size(whole.box); i++)
            assert_near(((float *)sum.data)[i], ((float *)whole.data)[i], tolerance);
    }
    free(sum.data);
}

static void blocks_add_up_to_the_whole(void **state) {
    (void)state;
    struct trial trial;
    open_trial(&scenes[2], &trial);
    check_blocks(&trial, fourier_projector.forward, trial.voxels, trial.projections);
    check_blocks(&trial, fourier_projector.adjoint, trial.projections, trial.voxels);
    close_trial(&trial);
}

static void slices_between_rows_do_not_suit(void **state) {
    (void)state;
    struct trial trial;
    describe(&scenes[0], &trial);
    trial.setup.grid.first_height += 1.5;
    assert_true(fourier_projector_suits(&trial.setup));
    trial.setup.grid.first_height += 0.5;
    assert_false(fourier_projector_suits(&trial.setup));
    describe(&scenes[0], &trial);
    trial.shifts[7].rows = 1;
    assert_false(fourier_projector_suits(&trial.setup));
    describe(&scenes[0], &trial);
    trial.setup.geometry.orbit.roll = 0.01;
    assert_false(fourier_projector_suits(&trial.setup));
}

/* The response is that of the taps 1 at 0, 1/2 at ±1 and −1/4 at ±4. */
static void check_row_filter(int columns) {
    const struct box box = box_of_size(5, 3, columns);
    const int length = row_filter_length(columns);
    float *response = memory_zeroed(length / 2 + 1, sizeof *response);
    for (int k = 0; k <= length / 2; k++)
        response[k] = (float)(1 + cos(2 * PI * k / length) - cos(8 * PI * k / length) / 2);
    struct row_filter *filter = NULL;
    assert_int_equal(row_filter_create(device, box, response, &filter), STATUS_OK);
    const struct array rows = zeros(box);
    const struct array filtered = zeros(box);
    fill_at_random(rows, 6);
    const struct array on_device = uploaded(rows);
    assert_int_equal(row_filter_apply(filter, on_device), STATUS_OK);
    download(on_device, filtered);
    const double taps[] = {-0.25, 0, 0, 0.5, 1, 0.5, 0, 0, -0.25};
    for (int64_t i = 0; i < box_size(box); i++) {
        const float *row = (const float *)rows.data + i / columns * columns;
        double expected = 0;
        for (int tap = 0; tap < 9; tap++) {
            const int column = wrapped((int)(i % columns) + tap - 4, length);
            expected += column < columns ? taps[tap] * row[column] : 0;
        }
        assert_near(((float *)filtered.data)[i], expected, 1e-5);
    }
    row_filter_destroy(filter);
    free(response);
    free(rows.data);
    free(filtered.data);
}

static void the_row_filter_convolves(void **state) {
    (void)state;
    check_row_filter(512);
    check_row_filter(189);
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pair_is_adjoint),
        cmocka_unit_test(discs_in_the_corners_have_their_integrals),
        cmocka_unit_test(the_corner_of_a_large_slice_is_within_one_percent),
        cmocka_unit_test(a_corner_voxel_has_unit_norm_and_stays_in_its_slice),
        cmocka_unit_test(blocks_add_up_to_the_whole),
        cmocka_unit_test(slices_between_rows_do_not_suit),
        cmocka_unit_test(the_row_filter_convolves)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failures;
}
