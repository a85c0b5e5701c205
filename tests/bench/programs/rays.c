/* Times the ray projector alone: `bench_rays SIZE VIEWS DEGREES` prints the device's name, and the
 * seconds of a forward and of a back projection. The volume is a cube, and the beam a cone with
 * that laminography angle, whose source is two sides from the axis. */
#include "bench_device.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "tomo/passes.h"
#include "tomo/project/ray_projector.h"

#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 2 };

typedef status projection(void *self, struct array from, struct array to, enum deposit how);

/* Lowers `*least` to the time of one call. */
static status measure(struct device *device, projection *project, void *self, struct array from,
                      struct array to, double *least) {
    const struct passes *passes = device->backend->passes;
    double seconds = 0;
    int64_t counts[COUNTERS] = {0};
    status result = passes->begin(device);
    if (!result)
        result = project(self, from, to, DEPOSIT_SET);
    if (!result)
        result = passes->finish(device, &seconds, counts);
    *least = fmin(*least, seconds);
    return result;
}

static status fill_randomly(struct device *device, struct array array) {
    float *values = memory_zeroed(box_size(array.box), sizeof *values);
    if (!values)
        return fail_memory("the voxels");
    for (int64_t i = 0; i < box_size(array.box); i++)
        values[i] = bell((uint32_t)i);
    device_copy_bytes(device, array.data, values, array_bytes(array));
    free(values);
    return STATUS_OK;
}

static status run(struct device *device, const struct projector_setup *setup) {
    struct array voxels = array_dense(NULL, SAMPLE_FLOAT32, setup->most_voxels);
    struct array pixels = array_dense(NULL, SAMPLE_FLOAT32, setup->most_projections);
    struct projector projector;
    double forward = INFINITY;
    double back = INFINITY;
    status result = projector_create(&ray_projector, device, setup, &projector);
    if (!result)
        result = device_allocate(device, array_bytes(voxels), &voxels.data);
    if (!result)
        result = device_allocate(device, array_bytes(pixels), &pixels.data);
    if (!result)
        result = fill_randomly(device, voxels);
    for (int repeat = 0; repeat < REPEATS && !result; repeat++) {
        result = measure(device, ray_projector.forward, projector.self, voxels, pixels, &forward);
        if (!result)
            result = measure(device, ray_projector.adjoint, projector.self, pixels, voxels, &back);
    }
    if (!result)
        printf("%s\n%g\n%g\n", device->name, forward, back);
    device_release(device, voxels.data, array_bytes(voxels));
    device_release(device, pixels.data, array_bytes(pixels));
    projector_destroy(&projector);
    return result;
}

static status run_circle(struct device *device, int64_t size, int64_t views, int64_t degrees) {
    double *angles = malloc((size_t)views * sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    for (int64_t view = 0; view < views; view++)
        angles[view] = 2 * PI * (double)view / (double)views;
    const struct geometry geometry = {.beam = BEAM_CONE,
                                      .count = views,
                                      .rows = size,
                                      .columns = size,
                                      .orbit = {.source = 2 * (double)size,
                                                .aspect = 1,
                                                .center = (double)(size - 1) / 2,
                                                .central_row = (double)(size - 1) / 2,
                                                .laminography = (double)degrees * PI / 180,
                                                .angles = angles},
                                      .bin = 1,
                                      .row_bin = 1};
    const struct projector_setup setup = {.geometry = geometry,
                                          .grid = geometry_upright_grid(&geometry, size),
                                          .most_voxels = box_of_size(size, size, size),
                                          .most_projections = box_of_size(views, size, size)};
    const status result = run(device, &setup);
    free(angles);
    return result;
}

int main(int count, char **words) {
    int64_t size = 0;
    int64_t views = 0;
    int64_t degrees = 0;
    const bool is_valid = count == 4 && text_to_integer(words[1], &size) &&
                          text_to_integer(words[2], &views) &&
                          text_to_integer(words[3], &degrees) && size > 0 && views > 0;
    struct device *device = NULL;
    status result = bench_open(is_valid, "bench_rays SIZE VIEWS DEGREES", &device);
    if (!result && device)
        result = run_circle(device, size, views, degrees);
    return bench_close(device, result);
}
