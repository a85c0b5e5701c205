/* The global search against the plain sum, in double precision. */
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "particles/global_search.h"
#include "support/device.h"

#include <complex.h>

struct problem {
    struct global_shape shape;
    struct frequency *frequencies;
    struct global_shift *shifts;
    struct complex32 *projections, *values;
    float *weights; /* or NULL */
};

static int true_projection(const struct problem *problem, int image) {
    return (int)(scramble(image + 1) % problem->shape.projections);
}

static double complex as_double(struct complex32 value) {
    return value.re + I * value.im;
}

static double complex moved_by(struct frequency at, struct global_shift shift) {
    return cexp(2 * PI * I * (at.x * shift.x + at.y * shift.y));
}

/* Image i is a projection at the shift i, with a CTF and noise. The spectrum falls from `level` by
 * more than half precision could hold. */
static struct problem make_problem(struct global_shape shape, float level) {
    const int64_t samples = shape.samples;
    const struct problem made = {
        .shape = shape,
        .frequencies = memory_zeroed(samples, sizeof(struct frequency)),
        .shifts = memory_zeroed(shape.shifts, sizeof(struct global_shift)),
        .projections = memory_zeroed(shape.projections * samples, sizeof(struct complex32)),
        .values = memory_zeroed(shape.batch * samples, sizeof(struct complex32)),
        .weights = memory_zeroed(shape.batch * samples, sizeof(float))};
    uint32_t key = 1;
    for (int i = 0; i < shape.shifts; i++)
        made.shifts[i] = (struct global_shift){
            .x = 0.1F * (float)(i % 5), .y = -0.023F * (float)i, .prior = -0.3F * (float)(i % 3)};
    for (int k = 0; k < samples; k++) {
        const int row = k / 9;
        made.frequencies[k] = (struct frequency){.x = (float)(k % 9), .y = (float)(row - 4)};
        const float size = level * powf(1e-6F, (float)k / (float)samples);
        for (int64_t i = 0; i < shape.projections; i++, key += 2)
            made.projections[i * samples + k] =
                (struct complex32){.re = size * bell(key), .im = size * bell(key + 1)};
        for (int i = 0; i < shape.batch; i++, key += 3) {
            const double ctf = sin(7 * uniform(key));
            const double complex sample =
                ctf * as_double(made.projections[true_projection(&made, i) * samples + k]) *
                    moved_by(made.frequencies[k], made.shifts[i % shape.shifts]) +
                0.3 * size * (bell(key + 1) + I * bell(key + 2));
            const double complex value = ctf * sample / size / size;
            made.values[i * samples + k] =
                (struct complex32){.re = (float)creal(value), .im = (float)cimag(value)};
            made.weights[i * samples + k] = (float)(ctf * ctf / size / size);
        }
    }
    return made;
}

static void free_problem(struct problem *problem) {
    free(problem->frequencies);
    free(problem->shifts);
    free(problem->projections);
    free(problem->values);
    free(problem->weights);
}

/* [projection][shift] */
static double *plain_scores(const struct problem *problem, int64_t image) {
    const struct global_shape *shape = &problem->shape;
    double *scores = memory_zeroed((int64_t)shape->projections * shape->shifts, sizeof *scores);
    for (int shift = 0; shift < shape->shifts; shift++) {
        for (int k = 0; k < shape->samples; k++) {
            const int64_t place = image * shape->samples + k;
            const double complex value = as_double(problem->values[place]) /
                                         moved_by(problem->frequencies[k], problem->shifts[shift]);
            const double weight = problem->weights ? problem->weights[place] : 0;
            for (int64_t i = 0; i < shape->projections; i++) {
                const double re = problem->projections[i * shape->samples + k].re;
                const double im = problem->projections[i * shape->samples + k].im;
                scores[i * shape->shifts + shift] +=
                    creal(value) * re + cimag(value) * im - weight * (re * re + im * im) / 2;
            }
        }
        for (int64_t i = 0; i < shape->projections; i++)
            scores[i * shape->shifts + shift] += problem->shifts[shift].prior;
    }
    return scores;
}

static void check_image(const struct problem *problem, int image,
                        const struct global_candidate *candidates, const float *scores) {
    const struct global_shape *shape = &problem->shape;
    const double single = 2e-5 * shape->samples;
    const double half = 1e-3 * sqrt(shape->samples) + single;
    double *plain = plain_scores(problem, image);
    assert_int_equal(candidates[0].projection, true_projection(problem, image));
    assert_int_equal(candidates[0].shift, image % shape->shifts);
    for (int64_t i = 0; i < shape->kept; i++) {
        assert_in_range(candidates[i].projection, 0, shape->projections - 1);
        assert_true(i == 0 || candidates[i].score <= candidates[i - 1].score);
        assert_true(candidates[i].score == scores[i * shape->shifts + candidates[i].shift]);
        double *own = plain + (int64_t)candidates[i].projection * shape->shifts;
        for (int shift = 0; shift < shape->shifts; shift++) {
            assert_true(fabs(scores[i * shape->shifts + shift] - own[shift]) < single);
            assert_true(scores[i * shape->shifts + shift] <= candidates[i].score);
            own[shift] = -INFINITY;
        }
    }
    for (int i = 0; i < shape->projections * shape->shifts; i++)
        assert_true(plain[i] < candidates[shape->kept - 1].score + half);
    free(plain);
}

/* Every `step`th image is checked, from the last one down; the first never is. */
static void check_search(const struct problem *problem, int step) {
    const struct global_shape *shape = &problem->shape;
    const struct global_backend *backend = device->backend->global;
    const int64_t slots = (int64_t)shape->batch * shape->kept;
    const int64_t weight_bytes = (int64_t)sizeof(float) * shape->batch * shape->samples;
    const int64_t projection_bytes =
        (int64_t)sizeof(struct complex32) * shape->projections * shape->samples;
    const int64_t candidate_bytes = slots * (int64_t)sizeof(struct global_candidate);
    const int64_t score_bytes = slots * shape->shifts * (int64_t)sizeof(float);
    struct global_candidate *candidates = memory_zeroed(slots, sizeof *candidates);
    float *scores = memory_zeroed(score_bytes, 1);
    void *projections = to_device(problem->projections, projection_bytes);
    void *values = to_device(problem->values, 2 * weight_bytes);
    void *weights = problem->weights ? to_device(problem->weights, weight_bytes) : NULL;
    const struct global_batch batch = {.count = shape->batch,
                                       .values = values,
                                       .weights = weights,
                                       .candidates = to_device(candidates, candidate_bytes),
                                       .scores = to_device(scores, score_bytes)};
    const struct global_grid grid = {.frequencies = problem->frequencies,
                                     .shifts = problem->shifts};
    void *plan = NULL;
    double seconds = 0;
    int64_t counts[COUNTERS] = {0};
    assert_int_equal(device->backend->passes->begin(device), STATUS_OK);
    assert_int_equal(backend->plan(device, shape, &grid, &plan), STATUS_OK);
    assert_int_equal(backend->set_projections(plan, projections), STATUS_OK);
    assert_int_equal(backend->search(plan, &batch), STATUS_OK);
    assert_int_equal(device->backend->passes->finish(device, &seconds, counts), STATUS_OK);
    memcpy(candidates, on_host(batch.candidates, candidate_bytes), (size_t)candidate_bytes);
    memcpy(scores, on_host(batch.scores, score_bytes), (size_t)score_bytes);
    for (int64_t i = 0; i < slots; i++) {
        assert_in_range(candidates[i].projection, 0, shape->projections - 1);
        assert_in_range(candidates[i].shift, 0, shape->shifts - 1);
    }
    for (int64_t image = shape->batch - 1; image > 0; image -= step)
        check_image(problem, (int)image, candidates + image * shape->kept,
                    scores + image * shape->kept * shape->shifts);
    backend->destroy(plan);
    device_release(device, projections, projection_bytes);
    device_release(device, values, 2 * weight_bytes);
    device_release(device, weights, weight_bytes);
    device_release(device, batch.candidates, candidate_bytes);
    device_release(device, batch.scores, score_bytes);
    free(candidates);
    free(scores);
}

static void candidates_are_the_best_at_any_shape_and_scale(void **state) {
    (void)state;
    const struct global_shape shapes[] = {
        {.samples = 75, .shifts = 9, .projections = 531, .batch = 37, .kept = 13},
        {.samples = 130, .shifts = 1, .projections = 1, .batch = 3, .kept = 1},
        {.samples = 64, .shifts = 4, .projections = 256, .batch = 5, .kept = 256},
        {.samples = 61, .shifts = 2, .projections = 30, .batch = 300, .kept = 30}};
    const float levels[] = {1e9F, 1, 1e-8F, 1e3F};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct problem problem = make_problem(shapes[i], levels[i]);
        check_search(&problem, 1);
        free_problem(&problem);
    }
}

static void an_image_that_is_not_finite_spoils_no_other(void **state) {
    (void)state;
    struct problem problem = make_problem(
        (struct global_shape){.samples = 90, .shifts = 6, .projections = 70, .batch = 9, .kept = 5},
        1);
    problem.values[3].re = NAN;
    problem.values[4].im = INFINITY;
    free(problem.weights);
    problem.weights = NULL;
    check_search(&problem, 1);
    free_problem(&problem);
}

/* A GPU takes this in two chunks. */
static void many_images_meet_many_projections(void **state) {
    (void)state;
    if (!device->has_own_memory)
        skip();
    struct problem problem = make_problem(
        (struct global_shape){
            .samples = 70, .shifts = 3, .projections = 70001, .batch = 2000, .kept = 8},
        1);
    check_search(&problem, 333);
    free_problem(&problem);
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(candidates_are_the_best_at_any_shape_and_scale),
        cmocka_unit_test(an_image_that_is_not_finite_spoils_no_other),
        cmocka_unit_test(many_images_meet_many_projections)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
