/* librecon as a caller sees it. The back end only lends its memory, for arrays on the device. */
#include "support/device.h"

#include <pthread.h>
#include <recon.h>
#include <stdio.h>

enum { VIEWS = 72, ROWS = 4, COLUMNS = 48, FRAME = ROWS * COLUMNS, SLICE = COLUMNS * COLUMNS };
enum { PIXELS = VIEWS * FRAME, VOXELS = ROWS * SLICE };
static const double axis = 24.25, open_beam = 1000;

/* A Gaussian column off the axis, which grows denser from row to row. */
static const double blob_x = 6, blob_y = -4, blob_width = 3.5;

struct sample {
    double density;
    double angles[VIEWS];
    float counts[PIXELS], flat[FRAME], dark[FRAME];
};

static double true_integral(const struct sample *sample, int view, int row, int column) {
    const double angle = sample->angles[view] * PI / 180;
    const double off = (column - axis - blob_x * cos(angle) - blob_y * sin(angle)) / blob_width;
    return sample->density * (1 + row) * blob_width * sqrt(2 * PI) * exp(-off * off / 2);
}

static double true_voxel(const struct sample *sample, int voxel) {
    const int slice = voxel / SLICE;
    const int row = voxel / COLUMNS % COLUMNS;
    const double x = voxel % COLUMNS - (COLUMNS - 1) / 2.0 - blob_x;
    const double y = (COLUMNS - 1) / 2.0 - row - blob_y;
    return sample->density * (1 + slice) * exp(-(x * x + y * y) / (2 * blob_width * blob_width));
}

static struct sample *make_sample(double density) {
    struct sample *sample = calloc(1, sizeof *sample);
    assert(sample);
    sample->density = density;
    for (int view = 0; view < VIEWS; view++)
        sample->angles[view] = 360.0 * view / VIEWS;
    for (int i = 0; i < PIXELS; i++)
        sample->counts[i] =
            (float)(open_beam *
                    exp(-true_integral(sample, i / FRAME, i % FRAME / COLUMNS, i % COLUMNS)));
    for (int i = 0; i < FRAME; i++)
        sample->flat[i] = (float)open_beam;
    return sample;
}

static struct recon_scan scan_of(struct sample *sample) {
    return (struct recon_scan){
        .projections = {.data = sample->counts, .shape = {VIEWS, ROWS, COLUMNS}},
        .flats = {.data = sample->flat, .shape = {1, ROWS, COLUMNS}},
        .darks = {.data = sample->dark, .shape = {1, ROWS, COLUMNS}},
        .angles = sample->angles};
}

/* The options are in one text, between spaces. */
static enum recon_status plan_with(enum recon_task task, const struct recon_scan *scan,
                                   struct recon_array *volume, const char *text,
                                   const struct recon_caller *caller, struct recon_plan **plan) {
    char words[256];
    snprintf(words, sizeof words, "backend=%s threads=2 %s", device->backend->name, text);
    const char *list[16] = {0};
    char *rest = NULL;
    int count = 0;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        list[count++] = word;
    return recon_make_plan(task, scan, volume, list, caller, plan);
}

static bool reconstruct(const struct recon_scan *scan, const char *text, float voxels[VOXELS]) {
    struct recon_array volume = {.data = voxels};
    struct recon_plan *plan = NULL;
    const bool works = plan_with(RECON_RECONSTRUCT, scan, &volume, text, NULL, &plan) == RECON_OK &&
                       volume.shape[0] * volume.shape[1] * volume.shape[2] == VOXELS &&
                       recon_execute(plan, scan, &volume, NULL) == RECON_OK;
    if (!works)
        fprintf(stderr, "%s: %s\n", text, recon_error());
    recon_destroy(plan);
    return works;
}

static void assert_true_volume(const struct sample *sample, const float *voxels) {
    for (int i = 0; i < VOXELS; i++)
        assert_near(voxels[i], true_voxel(sample, i), 0.02 * ROWS * sample->density);
}

static void assert_refused(enum recon_status outcome, const char *words) {
    assert_int_equal(outcome, RECON_BAD_INPUT);
    if (!strstr(recon_error(), words))
        fail_msg("'%s' does not say '%s'", recon_error(), words);
}

static void a_kept_plan_gives_each_scan_its_true_volume(void **state) {
    (void)state;
    struct sample *samples[] = {make_sample(0.02), make_sample(0.05)};
    struct recon_scan scan = scan_of(samples[0]);
    static float voxels[VOXELS];
    struct recon_array volume = {0};
    struct recon_plan *plan = NULL;
    assert_int_equal(plan_with(RECON_RECONSTRUCT, &scan, &volume, "filter=ramp", NULL, &plan),
                     RECON_OK);
    assert_near(recon_center(plan), axis, 0.1);
    double center = 0;
    assert_int_equal(recon_find_center(&scan, NULL, NULL, &center), RECON_OK);
    assert_true(center == recon_center(plan));
    volume.data = voxels;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        scan = scan_of(samples[i]);
        assert_int_equal(recon_execute(plan, &scan, &volume, NULL), RECON_OK);
        assert_true_volume(samples[i], voxels);
        free(samples[i]);
    }
    recon_destroy(plan);
}

/* As sinograms, with a gap after each row. */
static struct recon_array sinograms_on_device(const float *frames, int count) {
    enum { PITCH = COLUMNS + 3 };
    static float moved[VIEWS * ROWS * PITCH];
    for (int i = 0; i < count * FRAME; i++)
        moved[(i % FRAME / COLUMNS * count + i / FRAME) * PITCH + i % COLUMNS] = frames[i];
    return (struct recon_array){.data = to_device(moved, sizeof moved),
                                .on_gpu = device->has_own_memory,
                                .shape = {count, ROWS, COLUMNS},
                                .strides = {PITCH, (int64_t)count * PITCH}};
}

static void release_sinograms(struct recon_array array) {
    device_release(device, array.data, sizeof(float[VIEWS * ROWS * (COLUMNS + 3)]));
}

/* One frame is blank, so the others are not all side by side; the second run shows a plan that has
 * kept something of the first. */
static void arrays_on_the_device_give_the_same_values(void **state) {
    (void)state;
    static const char *const choices[] = {"",
                                          "projections=0:40",
                                          "columns=0:48 zingers air=2",
                                          "flip=rows",
                                          "roll=2",
                                          "source-axis=100 source-detector=150 pixel-size=100",
                                          "laminography=10 volume=4,48,48",
                                          "algorithm=tv iterations=2",
                                          "algorithm=cgls iterations=1 roll=1 projections=0:46"};
    struct sample *sample = make_sample(0.02);
    memset(sample->counts + 50 * FRAME, 0, sizeof(float[FRAME]));
    const struct recon_scan on_the_host = scan_of(sample);
    struct recon_scan scan = on_the_host;
    scan.projections = sinograms_on_device(sample->counts, VIEWS);
    scan.flats = sinograms_on_device(sample->flat, 1);
    static float wanted[VOXELS];
    struct recon_array volume = {.data = to_device(wanted, sizeof wanted),
                                 .on_gpu = device->has_own_memory};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        char text[128];
        snprintf(text, sizeof text, "center=24.25 no-check %s", choices[i]);
        assert_true(reconstruct(&on_the_host, text, wanted));
        struct recon_plan *plan = NULL;
        assert_int_equal(plan_with(RECON_RECONSTRUCT, &scan, &volume, text, NULL, &plan), RECON_OK);
        for (int run = 0; run < 2; run++) {
            assert_int_equal(recon_execute(plan, &scan, &volume, NULL), RECON_OK);
            const float *made = on_host(volume.data, sizeof wanted);
            for (int voxel = 0; voxel < VOXELS; voxel++)
                assert_near(made[voxel], wanted[voxel], 1e-5 * (fabsf(wanted[voxel]) + 0.1));
        }
        recon_destroy(plan);
    }
    release_sinograms(scan.projections);
    release_sinograms(scan.flats);
    device_release(device, volume.data, sizeof wanted);
    free(sample);
}

static void projections_are_the_line_integrals(void **state) {
    (void)state;
    struct sample *sample = make_sample(0.02);
    static float voxels[VOXELS];
    for (int i = 0; i < VOXELS; i++)
        voxels[i] = (float)true_voxel(sample, i);
    struct recon_array volumes[] = {{.data = voxels, .shape = {ROWS, COLUMNS, COLUMNS}},
                                    {.data = to_device(voxels, sizeof voxels),
                                     .on_gpu = device->has_own_memory,
                                     .shape = {ROWS, COLUMNS, COLUMNS}}};
    const struct recon_scan scans[] = {
        scan_of(sample),
        {.projections = sinograms_on_device(sample->counts, VIEWS), .angles = sample->angles}};
    for (int i = 0; i < 8; i++) {
        const struct recon_scan *scan = &scans[i % 2];
        struct recon_array *volume = &volumes[i / 2 % 2];
        const char *text = i < 4 ? "center=24.25" : "center=24.25 algorithm=direct";
        struct recon_plan *plan = NULL;
        assert_int_equal(plan_with(RECON_PROJECT, scan, volume, text, NULL, &plan), RECON_OK);
        for (int run = 0; run < 2; run++)
            assert_int_equal(recon_execute(plan, scan, volume, NULL), RECON_OK);
        recon_destroy(plan);
        const int64_t *strides = scan->projections.strides;
        const float *made =
            i % 2 ? on_host(scan->projections.data, ROWS * strides[1] * 4) : sample->counts;
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            const int view = pixel / FRAME;
            const int row = pixel % FRAME / COLUMNS;
            const int64_t place =
                i % 2 ? view * strides[0] + row * strides[1] + pixel % COLUMNS : pixel;
            assert_near(made[place], true_integral(sample, view, row, pixel % COLUMNS), 0.005);
        }
    }
    voxels[77] = NAN;
    struct recon_plan *plan = NULL;
    assert_int_equal(plan_with(RECON_PROJECT, scans, volumes, "", NULL, &plan), RECON_OK);
    assert_refused(recon_execute(plan, scans, volumes, NULL), "NaN");
    recon_destroy(plan);
    release_sinograms(scans[1].projections);
    device_release(device, volumes[1].data, sizeof voxels);
    free(sample);
}

struct worker {
    pthread_t thread;
    struct sample *sample;
    float voxels[VOXELS];
    bool works;
};

static void *work(void *argument) {
    struct worker *worker = argument;
    const struct recon_scan scan = scan_of(worker->sample);
    worker->works = reconstruct(&scan, "filter=ramp no-check", worker->voxels);
    return NULL;
}

static void threads_get_their_own_volumes(void **state) {
    (void)state;
    static struct worker workers[4];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i].sample = make_sample(0.01 * (double)(i + 1));
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        assert_true(workers[i].works);
        assert_true_volume(workers[i].sample, workers[i].voxels);
        free(workers[i].sample);
    }
}

struct audience {
    pthread_t thread;
    int stops, strangers, warnings;
    double done;
};

static int hear(void *user, enum recon_event event, const char *text, double done) {
    struct audience *audience = user;
    audience->strangers += !pthread_equal(pthread_self(), audience->thread);
    audience->warnings += event == RECON_WARNING && strstr(text, "no darks");
    audience->done = done;
    return audience->stops;
}

static void the_callback_hears_and_can_stop(void **state) {
    (void)state;
    struct sample *sample = make_sample(0.02);
    struct recon_scan scan = scan_of(sample);
    scan.darks.data = NULL;
    struct audience audience = {.thread = pthread_self(), .stops = 1};
    const struct recon_caller caller = {.callback = hear, .user = &audience};
    static float voxels[VOXELS];
    struct recon_array volume = {.data = voxels};
    struct recon_plan *plan = NULL;
    assert_int_equal(plan_with(RECON_RECONSTRUCT, &scan, &volume, "", &caller, &plan),
                     RECON_STOPPED);
    assert_null(plan);
    assert_int_equal(audience.warnings, 1);
    audience.stops = 0;
    assert_int_equal(plan_with(RECON_RECONSTRUCT, &scan, &volume, "filter=ramp", &caller, &plan),
                     RECON_OK);
    audience.stops = 1;
    assert_int_equal(recon_execute(plan, &scan, &volume, &caller), RECON_STOPPED);
    audience.stops = 0;
    memset(voxels, 0, sizeof voxels);
    assert_int_equal(recon_execute(plan, &scan, &volume, &caller), RECON_OK);
    assert_true(audience.done == 1 && audience.strangers == 0);
    assert_true_volume(sample, voxels);
    recon_destroy(plan);
    free(sample);
}

static void assert_plan_refused(const struct recon_scan *scan, const char *text,
                                const char *words) {
    struct recon_array volume = {0};
    struct recon_plan *plan = NULL;
    assert_refused(plan_with(RECON_RECONSTRUCT, scan, &volume, text, NULL, &plan), words);
    assert_null(plan);
}

static void bad_options_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"centre=3", "did you mean --center"},
                                           {"output=a.h5", "does not apply"},
                                           {"angles=0:180", "does not apply"},
                                           {"--rings", "without dashes"},
                                           {"bin", "needs a value"},
                                           {"bin=0", "--bin"},
                                           {"center=99", "outside the columns"},
                                           {"source-axis=10", "needs both"},
                                           {"rows=2:9", "--rows reaches 9"},
                                           {"white-level=9", "not both"},
                                           {"input-kind=attenuation", "--flats does not apply"}};
    struct sample *sample = make_sample(0.02);
    const struct recon_scan scan = scan_of(sample);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_plan_refused(&scan, cases[i][0], cases[i][1]);
    free(sample);
}

#define ASSERT_CHANGE_REFUSED(change, words)   \
    do {                                       \
        struct recon_scan scan = good;         \
        (change);                              \
        assert_plan_refused(&scan, "", words); \
    } while (0)

static void bad_arrays_are_refused(void **state) {
    (void)state;
    struct sample *sample = make_sample(0.02);
    const struct recon_scan good = scan_of(sample);
    ASSERT_CHANGE_REFUSED(scan.projections.data = NULL, "has no data");
    ASSERT_CHANGE_REFUSED(scan.projections.data = (char *)sample->counts + 1, "not aligned");
    ASSERT_CHANGE_REFUSED(scan.projections.shape[1] = 0, "is empty");
    ASSERT_CHANGE_REFUSED(scan.projections.shape[0] = INT64_MAX, "too large");
    ASSERT_CHANGE_REFUSED(scan.projections.shape[2] = 40000, "the limit is");
    ASSERT_CHANGE_REFUSED(scan.projections.strides[0] = -FRAME, "strides");
    ASSERT_CHANGE_REFUSED(scan.projections.on_gpu = 1, "said to be on a GPU");
    ASSERT_CHANGE_REFUSED(scan.flats.shape[2] = COLUMNS - 1, "but the projections have");
    ASSERT_CHANGE_REFUSED(scan.flats.data = NULL, "has no flats");
    ASSERT_CHANGE_REFUSED(scan.angles = NULL, "has no angles");

    static float voxels[VOXELS];
    struct recon_array volume = {.data = voxels};
    struct recon_plan *plan = NULL;
    assert_int_equal(
        plan_with(RECON_RECONSTRUCT, &good, &volume, "center=24 no-check", NULL, &plan), RECON_OK);
    struct recon_scan other = good;
    other.darks.data = NULL;
    assert_refused(recon_execute(plan, &other, &volume, NULL), "needs the darks");
    other.projections.type = RECON_INT32;
    assert_refused(recon_execute(plan, &other, &volume, NULL), "but the plan is for");
    struct recon_array overlapping = volume;
    overlapping.data = sample->counts + PIXELS - 1;
    assert_refused(recon_execute(plan, &good, &overlapping, NULL), "shares its memory");
    overlapping.data = voxels;
    overlapping.strides[0] = SLICE - 1;
    overlapping.strides[1] = COLUMNS;
    assert_refused(recon_execute(plan, &good, &overlapping, NULL), "of the result overlap");
    volume.shape[0]--;
    assert_refused(recon_execute(plan, &good, &volume, NULL), "the volume has 3 x");
    assert_refused(recon_execute(NULL, &good, &volume, NULL), "needs a plan");
    recon_destroy(plan);
    assert_refused(plan_with(RECON_RECONSTRUCT, &good, &volume, "center=24", NULL, &plan),
                   "the volume has 3 x");

    volume = (struct recon_array){.data = voxels};
    assert_int_equal(plan_with(RECON_RECONSTRUCT, &good, &volume,
                               "center=24 no-check volume=2,9000,9000 memory=64M gpu-memory=64M",
                               NULL, &plan),
                     RECON_FAILED);
    sample->angles[5] = NAN;
    assert_plan_refused(&good, "", "projection 5");
    free(sample);
}

static void each_listed_default_is_taken(void **state) {
    (void)state;
    struct recon_array volume = {0};
    const struct recon_scan empty = {0};
    for (enum recon_task task = RECON_RECONSTRUCT; task <= RECON_PROJECT; task++) {
        struct recon_option option;
        int count = 0;
        for (; recon_get_option(task, count, &option); count++) {
            assert_non_null(option.help);
            if (!option.fallback)
                continue;
            char text[64];
            snprintf(text, sizeof text, "%s=%s", option.name, option.fallback);
            struct recon_plan *plan = NULL;
            assert_refused(plan_with(task, &empty, &volume, text, NULL, &plan), "is empty");
        }
        assert_true(count > 10);
    }
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kept_plan_gives_each_scan_its_true_volume),
        cmocka_unit_test(arrays_on_the_device_give_the_same_values),
        cmocka_unit_test(projections_are_the_line_integrals),
        cmocka_unit_test(threads_get_their_own_volumes),
        cmocka_unit_test(the_callback_hears_and_can_stop),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(bad_arrays_are_refused),
        cmocka_unit_test(each_listed_default_is_taken)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failures;
}
