/* The ray projector: `test_rays_backend cpu` or `test_rays_backend gpu`. */
#include "core/memory.h"
#include "tomo/project/ray_projector.h"

#include "support/device.h"

enum { MOST_VIEWS = 136 };
static const double degree = PI / 180;
static double angles[MOST_VIEWS], heights[MOST_VIEWS];
static struct view free_views[MOST_VIEWS];
static uint64_t seed = 1;

struct trial {
    const char *name;
    double roll, laminography, climb; /* degrees, and pixels for each view */
    double width, thickness;          /* of a voxel */
    struct grid pixels;
    int slices, size;
    bool is_free;
};

static const struct trial trials[] = {
    {.name = "circle",
     .width = 1,
     .thickness = 1,
     .pixels = {45, 40, 16},
     .slices = 38,
     .size = 42},
    {.name = "roll",
     .roll = 5,
     .width = 1,
     .thickness = 1,
     .pixels = {45, 40, 8},
     .slices = 37,
     .size = 42},
    {.name = "laminography at 25",
     .laminography = 25,
     .width = 1,
     .thickness = 1,
     .pixels = {45, 46, 8},
     .slices = 37,
     .size = 42},
    {.name = "laminography at 60",
     .laminography = 60,
     .width = 1,
     .thickness = 1,
     .pixels = {45, 46, 8},
     .slices = 37,
     .size = 42},
    {.name = "helix",
     .climb = 3,
     .width = 1,
     .thickness = 1,
     .pixels = {45, 20, 11},
     .slices = 54,
     .size = 42},
    {.name = "free views",
     .width = 1,
     .thickness = 1,
     .pixels = {45, 44, 12},
     .slices = 41,
     .size = 42,
     .is_free = true},
    {.name = "fine voxels",
     .width = 0.6,
     .thickness = 0.45,
     .pixels = {45, 40, 5},
     .slices = 77,
     .size = 61},
    {.name = "coarse voxels",
     .width = 2.5,
     .thickness = 2.2,
     .pixels = {45, 40, 7},
     .slices = 17,
     .size = 18},
    {.name = "coarse free views",
     .width = 3,
     .thickness = 6,
     .pixels = {45, 40, 7},
     .slices = 9,
     .size = 14,
     .is_free = true},
    {.name = "one slice",
     .width = 1,
     .thickness = 1,
     .pixels = {45, 1, MOST_VIEWS},
     .slices = 1,
     .size = 42},
    {.name = "wide", .width = 1, .thickness = 1, .pixels = {140, 9, 3}, .slices = 9, .size = 135},
    {.name = "tall",
     .width = 1,
     .thickness = 1,
     .pixels = {13, 290, 5},
     .slices = 300,
     .size = 11}};

static struct vector random_vector(double length) {
    const double x = random_unit(&seed) - 0.5;
    const double y = random_unit(&seed) - 0.5;
    const double z = random_unit(&seed) - 0.5;
    return vector_scaled(vector_unit(vector_of(x, y, z)), length);
}

/* The detector is askew, and twice as far from a cone's source as the origin is. */
static struct view random_view(enum beam beam, double source) {
    const struct vector rays = random_vector(1);
    const struct vector across = vector_unit(vector_cross(rays, random_vector(1)));
    const double pixel = beam == BEAM_CONE ? 2 : 1;
    return (struct view){.source = beam == BEAM_CONE ? vector_scaled(rays, -source) : rays,
                         .middle = vector_moved(random_vector(2), rays, source),
                         .column_step = vector_moved(random_vector(0.1), across, pixel),
                         .row_step =
                             vector_moved(random_vector(0.1), vector_cross(across, rays), pixel)};
}

/* Pixels are 1 mm wide. The first angle is 0, so that some rays run at exactly 45°. */
static struct projector_setup setup_of(const struct trial *trial, enum beam beam) {
    const double source = 2.0 * (double)larger(trial->pixels.rows, trial->pixels.columns);
    for (int view = 0; view < trial->pixels.frames; view++) {
        angles[view] = 2 * PI * view / trial->pixels.frames;
        heights[view] = trial->climb * (view - (trial->pixels.frames - 1) / 2.0);
        free_views[view] = random_view(beam, source);
    }
    return (struct projector_setup){
        .geometry = {.beam = beam,
                     .count = trial->pixels.frames,
                     .rows = trial->pixels.rows,
                     .columns = trial->pixels.columns,
                     .orbit = {.source = beam == BEAM_CONE ? source : 0,
                               .aspect = 1,
                               .center = (trial->pixels.columns - 1) / 2.0 + 0.75,
                               .central_row = (trial->pixels.rows - 1) / 2.0,
                               .roll = trial->roll * degree,
                               .laminography = trial->laminography * degree,
                               .angles = angles,
                               .heights = heights},
                     .free_views = trial->is_free ? free_views : NULL,
                     .bin = 1,
                     .row_bin = 1,
                     .millimetres = 1},
        .grid = {.slices = trial->slices,
                 .rows = trial->size - 1,
                 .columns = trial->size,
                 .width = trial->width,
                 .thickness = trial->thickness,
                 .first_height = -(trial->slices - 1) / 2.0 * trial->thickness},
        .most_voxels = box_of_size(trial->slices, trial->size - 1, trial->size),
        .most_projections =
            box_of_size(trial->pixels.frames, trial->pixels.rows, trial->pixels.columns)};
}

static float *random_values(struct box box) {
    float *values = memory_zeroed(box_size(box), sizeof *values);
    for (int64_t i = 0; i < box_size(box); i++)
        values[i] = (float)(random_unit(&seed) - 0.5);
    return values;
}

static struct range half_of(struct range range, bool is_second) {
    const int64_t cut = range.start + range_length(range) * 2 / 5;
    return is_second ? (struct range){cut, range.stop} : (struct range){range.start, cut};
}

/* One of 1 or 8 unequal blocks, which may be empty. */
static struct array block_of(struct array array, int block, int blocks) {
    if (blocks == 1)
        return array;
    return array_part(array, (struct box){.frames = half_of(array.box.frames, block & 1),
                                          .rows = half_of(array.box.rows, block & 2),
                                          .columns = half_of(array.box.columns, block & 4)});
}

enum way { FORWARD, ADJOINT };

/* The result starts as NaN. The caller frees it. */
static float *apply(const struct projector_setup *setup, enum way way, const float *values,
                    int blocks) {
    const struct box from = way == FORWARD ? setup->most_voxels : setup->most_projections;
    const struct box to = way == FORWARD ? setup->most_projections : setup->most_voxels;
    const int64_t bytes = box_size(to) * (int64_t)sizeof(float);
    float *result = memory_zeroed(box_size(to), sizeof *result);
    memset(result, 0xff, (size_t)bytes);
    const struct array input =
        array_dense(to_device(values, box_size(from) * 4), SAMPLE_FLOAT32, from);
    const struct array output = array_dense(to_device(result, bytes), SAMPLE_FLOAT32, to);
    struct projector projector;
    double seconds = 0;
    int64_t counts[COUNTERS] = {0};
    assert_int_equal(projector_create(&ray_projector, device, setup, &projector), STATUS_OK);
    assert_int_equal(device->backend->passes->begin(device), STATUS_OK);
    for (int target = 0; target < blocks; target++)
        for (int source = 0; source < blocks; source++)
            assert_int_equal((way == FORWARD ? ray_projector.forward : ray_projector.adjoint)(
                                 projector.self, block_of(input, source, blocks),
                                 block_of(output, target, blocks),
                                 source == 0 ? DEPOSIT_SET : DEPOSIT_ADD),
                             STATUS_OK);
    assert_int_equal(device->backend->passes->finish(device, &seconds, counts), STATUS_OK);
    memcpy(result, on_host(output.data, bytes), (size_t)bytes);
    projector_destroy(&projector);
    device_release(device, input.data, array_bytes(input));
    device_release(device, output.data, bytes);
    return result;
}

static double dot(const float *a, const float *b, struct box box) {
    double sum = 0;
    for (int64_t i = 0; i < box_size(box); i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static double relative_error(const float *values, const float *truth, struct box box) {
    double squares = 0;
    for (int64_t i = 0; i < box_size(box); i++)
        squares += pow((double)values[i] - truth[i], 2);
    return sqrt(squares / dot(truth, truth, box));
}

static void require_below(double error, double bound, const struct trial *trial, enum beam beam) {
    if (!(error < bound))
        fail_msg("%s, %s beam: %g is not below %g", trial->name,
                 beam == BEAM_CONE ? "cone" : "parallel", error, bound);
}

/* A product of random vectors may by chance be near 0, so the unit is its standard deviation. */
static void check_adjoint(const struct trial *trial, enum beam beam) {
    const struct projector_setup setup = setup_of(trial, beam);
    float *voxels = random_values(setup.most_voxels);
    float *pixels = random_values(setup.most_projections);
    float *projected = apply(&setup, FORWARD, voxels, 1);
    float *spread = apply(&setup, ADJOINT, pixels, 1);
    const double gap =
        dot(projected, pixels, setup.most_projections) - dot(voxels, spread, setup.most_voxels);
    const double typical = sqrt(dot(projected, projected, setup.most_projections) / 12);
    require_below(fabs(gap) / typical, 1e-4, trial, beam);
    free(voxels);
    free(pixels);
    free(projected);
    free(spread);
}

static void check_blocks(const struct trial *trial, enum beam beam) {
    const struct projector_setup setup = setup_of(trial, beam);
    for (enum way way = FORWARD; way <= ADJOINT; way++) {
        float *values = random_values(way == FORWARD ? setup.most_voxels : setup.most_projections);
        float *whole = apply(&setup, way, values, 1);
        float *summed = apply(&setup, way, values, 8);
        const struct box box = way == FORWARD ? setup.most_projections : setup.most_voxels;
        require_below(relative_error(summed, whole, box), 1e-4, trial, beam);
        free(values);
        free(whole);
        free(summed);
    }
}

static const struct ball {
    struct vector middle;
    double sigma;
} balls[] = {{{7.3, -4.1, 3.4}, 2.5}, {{-6.2, 5.5, -4.7}, 3}, {{-1.4, -5.8, 0.3}, 3.5}};

static float ball_density(struct vector point) {
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(balls); i++) {
        const double distance = vector_length(vector_difference(point, balls[i].middle));
        sum += exp(-pow(distance / balls[i].sigma, 2) / 2);
    }
    return (float)sum;
}

/* Densities are in 1/cm, and lengths in mm. */
static float ball_integral(const struct geometry *geometry, int64_t index, int64_t row,
                           int64_t column) {
    const struct view view = geometry_view(geometry, index);
    struct vector pixel = view.middle;
    pixel = vector_moved(pixel, view.row_step, (double)(2 * row + 1 - geometry->rows) / 2);
    pixel = vector_moved(pixel, view.column_step, (double)(2 * column + 1 - geometry->columns) / 2);
    const struct vector ray = vector_unit(
        geometry->beam == BEAM_CONE ? vector_difference(pixel, view.source) : view.source);
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(balls); i++) {
        const double miss =
            vector_length(vector_cross(vector_difference(balls[i].middle, pixel), ray));
        sum += sqrt(2 * PI) * balls[i].sigma * exp(-pow(miss / balls[i].sigma, 2) / 2);
    }
    return (float)(sum / 10);
}

static void check_balls(const struct trial *trial, enum beam beam) {
    if (trial->width > 1 || trial->slices < 30 || trial->size < 40)
        return;
    const struct projector_setup setup = setup_of(trial, beam);
    float *voxels = memory_zeroed(box_size(setup.most_voxels), sizeof *voxels);
    float *exact = memory_zeroed(box_size(setup.most_projections), sizeof *exact);
    float *next = voxels;
    for (int slice = 0; slice < setup.grid.slices; slice++)
        for (int row = 0; row < setup.grid.rows; row++)
            for (int column = 0; column < setup.grid.columns; column++)
                *next++ = ball_density(voxel_grid_point(&setup.grid, slice, row, column));
    next = exact;
    for (int view = 0; view < trial->pixels.frames; view++)
        for (int row = 0; row < trial->pixels.rows; row++)
            for (int column = 0; column < trial->pixels.columns; column++)
                *next++ = ball_integral(&setup.geometry, view, row, column);
    float *projected = apply(&setup, FORWARD, voxels, 1);
    /* Interpolation blurs, and most where the rays also run between the slices. */
    const bool is_level = beam == BEAM_PARALLEL && trial->laminography == 0 && !trial->is_free;
    require_below(relative_error(projected, exact, setup.most_projections), is_level ? 0.01 : 0.014,
                  trial, beam);
    free(voxels);
    free(exact);
    free(projected);
}

static void each_trial(void (*check)(const struct trial *trial, enum beam beam)) {
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        check(&trials[i], BEAM_PARALLEL);
        check(&trials[i], BEAM_CONE);
    }
}

static void the_pair_is_adjoint(void **state) {
    (void)state;
    each_trial(check_adjoint);
}

static void blocks_add_up_to_the_whole(void **state) {
    (void)state;
    each_trial(check_blocks);
}

static void balls_give_their_line_integrals(void **state) {
    (void)state;
    each_trial(check_balls);
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_pair_is_adjoint),
                                       cmocka_unit_test(blocks_add_up_to_the_whole),
                                       cmocka_unit_test(balls_give_their_line_integrals)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
