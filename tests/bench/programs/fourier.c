/* Times a solver's operators for the parallel beam: `bench_fourier SIZE VIEWS SLICES` prints the
 * device's name, and the seconds a slice of the forward projection, its adjoint and the row filter.
 * A profiler shows the kernels within each. */
#include "bench_device.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "tomo/passes.h"
#include "tomo/project/fourier_projector.h"
#include "tomo/project/row_filter.h"

#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 3 };
enum stage { STAGE_FORWARD, STAGE_ADJOINT, STAGE_FILTER, STAGES };

struct operators {
    struct device *device;
    struct projector projector;
    struct row_filter *filter;
    struct array voxels, projections;
};

static status queue(const struct operators *all, enum stage stage) {
    void *projector = all->projector.self;
    if (stage == STAGE_FORWARD)
        return fourier_projector.forward(projector, all->voxels, all->projections, DEPOSIT_SET);
    if (stage == STAGE_ADJOINT)
        return fourier_projector.adjoint(projector, all->projections, all->voxels, DEPOSIT_SET);
    return row_filter_apply(all->filter, all->projections);
}

/* The least time of several. */
static status measure(const struct operators *all, enum stage stage, double *least) {
    const struct passes *passes = all->device->backend->passes;
    status result = STATUS_OK;
    *least = INFINITY;
    for (int repeat = 0; repeat < REPEATS && !result; repeat++) {
        double seconds = 0;
        int64_t counts[COUNTERS] = {0};
        result = passes->begin(all->device);
        if (!result)
            result = queue(all, stage);
        if (!result)
            result = passes->finish(all->device, &seconds, counts);
        *least = fmin(*least, seconds);
    }
    return result;
}

static status allocate_floats(struct device *device, struct box box, struct array *array) {
    *array = array_dense(NULL, SAMPLE_FLOAT32, box);
    return device_allocate(device, array_bytes(*array), &array->data);
}

static status fill_slices(struct device *device, struct array voxels) {
    const int64_t count = box_frame_size(voxels.box);
    float *slice = memory_zeroed(count, sizeof *slice);
    if (!slice)
        return fail_memory("a slice");
    for (int64_t i = 0; i < count; i++)
        slice[i] = (float)(scramble((uint32_t)i) >> 16) / 0x1p16F;
    for (int64_t frame = 0; frame < voxels.box.frames.stop; frame++)
        device_copy_bytes(device, array_at(voxels, frame, 0, 0), slice,
                          count * (int64_t)sizeof *slice);
    free(slice);
    return STATUS_OK;
}

static status create_projector(struct operators *all) {
    const struct box box = all->projections.box;
    double *angles = memory_zeroed(box.frames.stop, sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    for (int64_t view = 0; view < box.frames.stop; view++)
        angles[view] = PI * (double)view / (double)box.frames.stop;
    struct projector_setup setup = {.geometry = {.beam = BEAM_PARALLEL,
                                                 .count = box.frames.stop,
                                                 .rows = box.rows.stop,
                                                 .columns = box.columns.stop,
                                                 .orbit = {.aspect = 1,
                                                           .center = (double)box.columns.stop / 2,
                                                           .angles = angles},
                                                 .bin = 1,
                                                 .row_bin = 1},
                                    .most_voxels = all->voxels.box,
                                    .most_projections = box};
    setup.grid = geometry_upright_grid(&setup.geometry, box.columns.stop);
    const status result =
        projector_create(&fourier_projector, all->device, &setup, &all->projector);
    free(angles);
    return result;
}

static status create_filter(struct operators *all) {
    const int length = row_filter_length(all->projections.box.columns.stop);
    float *ramp = memory_zeroed(length / 2 + 1, sizeof *ramp);
    if (!ramp)
        return fail_memory("the ramp");
    for (int k = 0; k <= length / 2; k++)
        ramp[k] = (float)k / (float)length;
    const status result = row_filter_create(all->device, all->projections.box, ramp, &all->filter);
    free(ramp);
    return result;
}

static status run(struct device *device, int64_t size, int64_t views, int64_t slices) {
    struct operators all = {.device = device};
    status result = allocate_floats(device, box_of_size(slices, size, size), &all.voxels);
    if (!result)
        result = allocate_floats(device, box_of_size(views, slices, size), &all.projections);
    if (!result)
        result = fill_slices(device, all.voxels);
    if (!result)
        result = create_projector(&all);
    if (!result)
        result = create_filter(&all);
    printf("%s\n", device->name);
    for (enum stage stage = 0; stage < STAGES && !result; stage++) {
        double seconds = 0;
        result = measure(&all, stage, &seconds);
        printf("%g\n", seconds / (double)slices);
    }
    row_filter_destroy(all.filter);
    projector_destroy(&all.projector);
    device_release(device, all.voxels.data, array_bytes(all.voxels));
    device_release(device, all.projections.data, array_bytes(all.projections));
    return result;
}

int main(int count, char **words) {
    int64_t numbers[3] = {0};
    bool is_understood = count == 4;
    for (int i = 0; i < 3 && is_understood; i++)
        is_understood = text_to_integer(words[i + 1], &numbers[i]) && numbers[i] > 0;
    struct device *device = NULL;
    status result = bench_open(is_understood, "bench_fourier SIZE VIEWS SLICES", &device);
    if (!result && device)
        result = run(device, numbers[0], numbers[1], numbers[2]);
    return bench_close(device, result);
}
