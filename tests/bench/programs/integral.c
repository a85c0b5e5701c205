/* Times the integral image alone: `bench_integral SIZE FRAMES` prints the device's name, and the
 * pixels a second of the integral image and of a plain copy of its table. */
#include "bench_device.h"
#include "core/random.h"
#include "core/text.h"
#include "tomo/passes.h"

#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 7 };

/* The least time of several, after a first. */
static status measure(struct device *device, struct grid grid, bool copies, const uint32_t *levels,
                      struct moments *tables, double *least) {
    const struct passes *passes = device->backend->passes;
    status result = STATUS_OK;
    *least = INFINITY;
    for (int repeat = 0; repeat <= REPEATS && !result; repeat++) {
        double seconds = 0;
        int64_t counts[COUNTERS] = {0};
        result = passes->begin(device);
        if (copies)
            device_copy_bytes(device, tables + grid_size(grid), tables,
                              grid_size(grid) * (int64_t)sizeof *tables);
        else
            passes->integrate(device, levels, grid, tables);
        if (!result)
            result = passes->finish(device, &seconds, counts);
        *least = repeat > 0 ? fmin(*least, seconds) : *least;
    }
    return result;
}

static status run(struct device *device, struct grid grid) {
    const int64_t pixels = grid_size(grid);
    uint32_t *random = malloc((size_t)pixels * sizeof *random);
    void *levels = NULL;
    void *tables = NULL;
    double seconds[2] = {0};
    status result =
        random ? device_allocate(device, pixels * 4, &levels) : fail_memory("the levels");
    if (!result)
        result = device_allocate(device, pixels * 32, &tables);
    for (int64_t i = 0; i < pixels && random; i++)
        random[i] = scramble((uint32_t)i) >> 16;
    if (!result)
        device_copy_bytes(device, levels, random, pixels * 4);
    for (int copies = 0; copies < 2 && !result; copies++)
        result = measure(device, grid, copies, levels, tables, &seconds[copies]);
    if (!result)
        printf("%s\n%g\n%g\n", device->name, (double)pixels / seconds[0],
               (double)pixels / seconds[1]);
    device_release(device, levels, pixels * 4);
    device_release(device, tables, pixels * 32);
    free(random);
    return result;
}

int main(int count, char **words) {
    int64_t size = 0;
    int64_t frames = 0;
    const bool is_valid = count == 3 && text_to_integer(words[1], &size) &&
                          text_to_integer(words[2], &frames) && size > 0 && frames > 0;
    struct device *device = NULL;
    status result = bench_open(is_valid, "bench_integral SIZE FRAMES", &device);
    if (!result && device)
        result = run(device, (struct grid){(int)size, (int)size, (int)frames});
    return bench_close(device, result);
}
