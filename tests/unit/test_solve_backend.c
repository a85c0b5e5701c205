/* The solvers, on models that are no projectors and whose answers are known: `test_solve_backend
 * cpu` or `test_solve_backend gpu`. */
#include "solve/device_space.h"
#include "solve/solver.h"
#include "support/device.h"

enum { FRAMES = 6, ROWS = 8, COLUMNS = 10, COUNT = FRAMES * ROWS * COLUMNS };

/* A ray is its own voxel plus `blur` times the next one. */
struct toy {
    struct device_space space;
    struct problem problem;
    struct solver solver;
    float blur, adjoint_gain, filter_gain;
};

static void fetch(struct field *field, float *values) {
    struct totals waited = {0};
    struct dot_formula dot = {.a = (float *)field, .b = (float *)field};
    const struct space_piece one = {.box = box_of_size(1, 1, 1)};
    assert_int_equal(device->backend->formulas->dot(device, &dot, one, &waited), STATUS_OK);
    memcpy(values, on_host(field, COUNT * sizeof(float)), COUNT * sizeof(float));
}

static void put(struct field *field, const float *values) {
    device_copy_bytes(device, field, values, COUNT * sizeof(float));
}

static void blur(const struct toy *toy, const float *values, int reach, float gain,
                 float *blurred) {
    for (int i = 0; i < COUNT; i++)
        blurred[i] = gain * (values[i] + toy->blur * values[(i + reach + COUNT) % COUNT]);
}

static status blur_field(const struct toy *toy, struct field *source, int reach, float gain,
                         struct field *target) {
    float values[COUNT];
    float blurred[COUNT];
    fetch(source, values);
    blur(toy, values, reach, gain, blurred);
    put(target, blurred);
    return STATUS_OK;
}

static status forward(void *self, struct field *voxels, struct field *rays) {
    return blur_field(self, voxels, 1, 1, rays);
}

static status adjoint(void *self, struct field *rays, struct field *voxels) {
    const struct toy *toy = self;
    return blur_field(toy, rays, -1, toy->adjoint_gain, voxels);
}

static status set_gains(void *self, const float *gains) {
    struct toy *toy = self;
    toy->filter_gain = gains[0];
    return STATUS_OK;
}

static status filter(void *self, struct field *rays) {
    const struct toy *toy = self;
    return blur_field(toy, rays, 0, toy->filter_gain / (1 + toy->blur), rays);
}

static void open_toy(struct toy *toy, const struct solver_kind *kind,
                     struct solver_settings settings) {
    static const float balance = 1;
    device_space_open(device, box_of_size(FRAMES, ROWS, COLUMNS), &toy->space);
    const struct space *space = &toy->space.space;
    toy->problem = (struct problem){.model = {.domain = space,
                                              .range = space,
                                              .self = toy,
                                              .forward = forward,
                                              .adjoint = adjoint},
                                    .filter = {.frequencies = 1,
                                               .balance = &balance,
                                               .self = toy,
                                               .set_gains = set_gains,
                                               .apply = filter},
                                    .voxel_length = 1,
                                    .frame_gain = 1};
    assert_int_equal(space->kind->create_field(space->self, &toy->problem.data), STATUS_OK);
    assert_int_equal(space->kind->create_field(space->self, &toy->problem.weights), STATUS_OK);
    assert_int_equal(space_fill(space, toy->problem.weights, 1), STATUS_OK);
    assert_int_equal(solver_create(kind, &toy->problem, settings, &toy->solver), STATUS_OK);
}

static void close_toy(struct toy *toy) {
    const struct space *space = &toy->space.space;
    solver_destroy(&toy->solver);
    space->kind->destroy_field(space->self, toy->problem.data);
    space->kind->destroy_field(space->self, toy->problem.weights);
}

static status solve(struct toy *toy, const float *data, const struct solver_scales *scales,
                    float *answer) {
    struct solver *solver = &toy->solver;
    put(toy->problem.data, data);
    status result = solver_take_data(solver, scales);
    if (!result)
        result = solver_start(solver);
    while (!result && solver->progress.ending == SOLVER_RUNNING)
        result = solver_step(solver);
    if (!result)
        result = solver_finish(solver);
    fetch(solver->voxels[0], answer);
    return result;
}

/* Total variation lowers a step by λ over the length of the level on each side. */
static void step_shrinks_along_each_axis(void **state) {
    (void)state;
    const int lengths[] = {COLUMNS, ROWS, FRAMES};
    const int strides[] = {1, COLUMNS, ROWS * COLUMNS};
    const struct solver_scales scales = {
        .weight_cap = 1, .voxel_noise = 0.1, .typical_value = 1, .balanced_norm = 1};
    const double weight = 0.14;
    for (int axis = 0; axis < 3; axis++) {
        struct toy toy = {.adjoint_gain = 1};
        open_toy(&toy, &tv_solver, (struct solver_settings){.iterations = 400, .smoothing = 1});
        float data[COUNT];
        float answer[COUNT];
        for (int i = 0; i < COUNT; i++)
            data[i] = i / strides[axis] % lengths[axis] < 2 ? -1.0F : 1.0F;
        assert_int_equal(solve(&toy, data, &scales, answer), STATUS_OK);
        for (int i = 0; i < COUNT; i++)
            assert_near(answer[i], data[i] < 0 ? weight / 2 - 1 : 1 - weight / (lengths[axis] - 2),
                        1e-3);
        close_toy(&toy);
    }
}

static void plain_solvers_undo_a_blur(void **state) {
    (void)state;
    const struct solver_kind *kinds[] = {&cgls_solver, &sirt_solver};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct toy toy = {.blur = 0.4F, .adjoint_gain = 1};
        open_toy(&toy, kinds[kind], (struct solver_settings){.iterations = kind == 0 ? 15 : 80});
        uint64_t seed = 1;
        float truth[COUNT];
        float data[COUNT];
        float answer[COUNT];
        for (int i = 0; i < COUNT; i++)
            truth[i] = (float)random_unit(&seed) - 0.2F;
        blur(&toy, truth, 1, 1, data);
        assert_int_equal(solve(&toy, data, NULL, answer), STATUS_OK);
        for (int i = 0; i < COUNT; i++)
            assert_near(answer[i], truth[i], 1e-4);
        close_toy(&toy);
    }
}

static void rays_of_no_weight_are_left_out(void **state) {
    (void)state;
    struct toy toy = {.adjoint_gain = 1};
    open_toy(&toy, &tv_solver, (struct solver_settings){.iterations = 600, .smoothing = 30});
    float data[COUNT];
    float weights[COUNT];
    float answer[COUNT];
    for (int i = 0; i < COUNT; i++) {
        weights[i] = i % 37 == 5 ? 0.0F : 3.0F;
        data[i] = weights[i] > 0 ? 2.0F : 9.0F;
    }
    put(toy.problem.weights, weights);
    assert_int_equal(solve(&toy, data, NULL, answer), STATUS_OK);
    for (int i = 0; i < COUNT; i++)
        assert_near(answer[i], 2, 1e-2);
    close_toy(&toy);
}

static void faults_end_a_solver(void **state) {
    (void)state;
    struct toy toy = {.adjoint_gain = -1};
    open_toy(&toy, &cgls_solver, (struct solver_settings){.iterations = 100});
    float data[COUNT];
    float answer[COUNT];
    for (int i = 0; i < COUNT; i++)
        data[i] = (float)(i % 3);
    assert_int_equal(solve(&toy, data, NULL, answer), STATUS_FAILED);
    assert_non_null(strstr(status_message(), "cgls diverged"));
    toy.adjoint_gain = NAN;
    assert_int_equal(solve(&toy, data, NULL, answer), STATUS_FAILED);
    assert_non_null(strstr(status_message(), "not finite in iteration 1"));
    data[7] = NAN;
    assert_int_equal(solve(&toy, data, NULL, answer), STATUS_FAILED);
    assert_non_null(strstr(status_message(), "cannot start"));
    close_toy(&toy);
}

static void no_data_give_no_voxels(void **state) {
    (void)state;
    const struct solver_kind *kinds[] = {&tv_solver, &cgls_solver, &sirt_solver};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct toy toy = {.adjoint_gain = 1};
        open_toy(&toy, kinds[kind], (struct solver_settings){.smoothing = 1});
        const float data[COUNT] = {0};
        float answer[COUNT];
        assert_int_equal(solve(&toy, data, NULL, answer), STATUS_OK);
        assert_int_equal(toy.solver.progress.ending, SOLVER_CONVERGED);
        for (int i = 0; i < COUNT; i++)
            assert_true(answer[i] == 0);
        close_toy(&toy);
    }
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(step_shrinks_along_each_axis), cmocka_unit_test(plain_solvers_undo_a_blur),
        cmocka_unit_test(rays_of_no_weight_are_left_out), cmocka_unit_test(faults_end_a_solver),
        cmocka_unit_test(no_data_give_no_voxels)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
