/* Times the encoder alone: `bench_encoder SIZE` encodes 64 slices of uint16 noise within a circle.
 * It prints the device's name, and for each kind of chunk the voxels a second and their bits. */
#include "core/encoder.h"
#include "bench_device.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { SLICES = 64, REPEATS = 3 };

/* The least time of several. */
static status measure(struct device *device, struct array voxels, struct chunk_shape chunk) {
    const struct encoder_backend *encoder = device->backend->encoder;
    const struct encoder_shape shape = {.type = voxels.type,
                                        .coding = CODING_DEFLATE,
                                        .chunk = chunk,
                                        .most_chunks = chunks_in(voxels.box, chunk)};
    const int64_t room = shape.most_chunks * encoded_bytes_at_most(&shape);
    int64_t *ends = memory_zeroed(shape.most_chunks, sizeof *ends);
    if (!ends)
        return fail_memory("the list of chunks");
    void *bytes = NULL;
    void *plan = NULL;
    status result = encoder->plan(device, &shape, &plan);
    if (!result)
        result = device_allocate(device, room, &bytes);
    double least = INFINITY;
    for (int repeat = 0; repeat < REPEATS && !result; repeat++) {
        double seconds = 0;
        result = encoder->encode(plan, voxels, bytes, ends, &seconds);
        least = fmin(least, seconds);
    }
    const double count = (double)box_size(voxels.box);
    if (!result)
        printf("%g %g\n", count / least, 8 * (double)ends[shape.most_chunks - 1] / count);
    encoder->destroy(plan);
    device_release(device, bytes, room);
    free(ends);
    return result;
}

static void fill(uint16_t *levels, int64_t size) {
    const double middle = (double)(size - 1) / 2;
#pragma omp parallel for
    for (int64_t i = 0; i < SLICES * size * size; i++) {
        const double x = (double)(i % size) - middle;
        const double y = (double)(i / size % size) - middle;
        const float noise = x * x + y * y < middle * middle ? 2 * bell((uint32_t)i) : 0;
        levels[i] = (uint16_t)lrintf(16448 + noise);
    }
}

static status run(struct device *device, int64_t size) {
    struct array voxels = array_dense(NULL, SAMPLE_UINT16, box_of_size(SLICES, size, size));
    uint16_t *levels = memory_zeroed(array_bytes(voxels), 1);
    if (!levels)
        return fail_memory("the slices");
    fill(levels, size);
    status result = device_allocate(device, array_bytes(voxels), &voxels.data);
    if (!result)
        device_copy_bytes(device, voxels.data, levels, array_bytes(voxels));
    free(levels);
    const struct chunk_shape chunks[] = {{.frames = 1, .rows = divide_up(size, 8), .columns = size},
                                         {.frames = 64, .rows = 64, .columns = 64}};
    printf("%s\n", device->name);
    for (size_t i = 0; i < COUNT_OF(chunks) && !result; i++)
        result = measure(device, voxels, chunks[i]);
    device_release(device, voxels.data, array_bytes(voxels));
    return result;
}

int main(int count, char **words) {
    int64_t size = 0;
    const bool is_valid = count == 2 && text_to_integer(words[1], &size) && size > 0;
    struct device *device = NULL;
    status result = bench_open(is_valid, "bench_encoder SIZE", &device);
    if (!result && device)
        result = run(device, size);
    return bench_close(device, result);
}
