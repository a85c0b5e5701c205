#include "cpu/particles/align.h"

#include <fftw3.h>

static const struct lane whole_job = {.x = 0, .y = 0, .columns = 1, .rows = 1};

typedef void job_function(const struct align_work *work, int job);

static void each_job(struct device *device, job_function *run, const struct align_work *work,
                     int jobs) {
#pragma omp parallel for num_threads(device->threads) schedule(dynamic)
    for (int job = 0; job < jobs; job++)
        run(work, job);
}

#define DEFINE_RUN(name)                                                                     \
    static void run_##name(struct device *device, const struct align_work *work, int jobs) { \
        each_job(device, name##_job, work, jobs);                                            \
    }

/* The copy of the work lets the compiler see that the loops' stores do not change it. */
#define DEFINE_STEP(name)                                                          \
    FUSED_CLONES static void name##_job(const struct align_work *given, int job) { \
        const struct align_work work = *given;                                     \
        name##_step(&work, job, whole_job);                                        \
    }                                                                              \
    DEFINE_RUN(name)
EACH_ALIGN_STEP(DEFINE_STEP)

#define DEFINE_SUM(name, type)                                                    \
    FUSED_CLONES static void name##_job(const struct align_work *work, int job) { \
        struct type sums = {0};                                                   \
        name##_add(work, job, whole_job, &sums);                                  \
        name##_end(work, job, &sums);                                             \
    }                                                                             \
    DEFINE_RUN(name)
EACH_ALIGN_SUM(DEFINE_SUM)

static status transform(struct device *device, const struct align_shape *shape,
                        struct complex32 *planes, int count, bool inverse) {
    const int box = shape->box;
    fftwf_complex *data = (fftwf_complex *)planes;
    /* Planes of an odd length do not all start where vectors do. */
    const unsigned flags = FFTW_ESTIMATE | (plane_length(box) % 2 ? FFTW_UNALIGNED : 0);
    fftwf_plan plan = inverse ? fftwf_plan_dft_c2r_2d(box, box, data, *data, flags)
                              : fftwf_plan_dft_r2c_2d(box, box, *data, data, flags);
    if (!plan)
        return fail_memory("a transform");
#pragma omp parallel for num_threads(device->threads)
    for (int i = 0; i < count; i++) {
        fftwf_complex *plane = data + i * plane_length(box);
        if (inverse)
            fftwf_execute_dft_c2r(plan, plane, *plane);
        else
            fftwf_execute_dft_r2c(plan, *plane, plane);
    }
    fftwf_destroy_plan(plan);
    return STATUS_OK;
}

#define NAME_STEP(name) .run_##name = run_##name,
#define NAME_SUM(name, type) NAME_STEP(name)

const struct align_backend cpu_align = {.transform = transform,
                                        EACH_ALIGN_STEP(NAME_STEP) EACH_ALIGN_SUM(NAME_SUM)};
