#include "cpu/tomo/tomo.h"

#include "core/clock.h"
#include "cpu/runtime/device.h"
#include "cpu/tomo/tomo_direct.h"
#include "cpu/tomo/tomo_fourier.h"

static int64_t workspace_bytes(const struct device *device, const struct tomo_geometry *geometry,
                               int slices) {
    return tomo_plan_bytes(geometry, slices, device->threads);
}

static status make_plan(struct device *device, const struct tomo_geometry *geometry, int slices,
                        void **made) {
    struct tomo_plan *plan = NULL;
    const status result = tomo_plan_create(device, geometry, slices, &plan);
    *made = plan;
    return result;
}

static status execute(void *made, const struct tomo_batch *batch, struct tomo_tally *tally) {
    const struct tomo_plan *plan = made;
    assert(batch->slices >= 1 && batch->slices <= CPU_LANES);
    const struct scan *scan = &plan->geometry->scan;
    const double start = clock_seconds();
    const int64_t pixels = scan->kind == INPUT_COUNTS ? batch->slices * scan->columns : 0;
#pragma omp parallel for num_threads(plan->threads)
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        calibrate_pixel(scan, batch->frames[ROLE_FLAT].data, batch->frames[ROLE_DARK].data, pixel,
                        pixels, plan->dark, plan->open);
    tally->seconds[STEP_CORRECT] += clock_seconds() - start;
    if (plan->geometry->settings.algorithm == ALGORITHM_FOURIER)
        tomo_run_fourier(plan, batch, tally);
    else
        tomo_run_direct(plan, batch, tally);
    return STATUS_OK;
}

static void destroy(void *made) {
    tomo_plan_destroy(made);
}

const struct fbp_backend cpu_fbp = {.best_slices = CPU_LANES,
                                    .workspace_bytes = workspace_bytes,
                                    .plan = make_plan,
                                    .execute = execute,
                                    .destroy = destroy};
