/* Times the global search alone, on random numbers that are already on the device.
 *
 *     bench_global_search cpu|gpu IMAGES SHIFTS PROJECTIONS SAMPLES KEPT */
#include "particles/global_search.h"
#include "core/memory.h"
#include "core/random.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "tomo/passes.h"

#include <stdio.h>
#include <stdlib.h>

static void require(status result) {
    if (result == STATUS_OK)
        return;
    fprintf(stderr, "%s\n", status_message());
    exit(EXIT_FAILURE);
}

static float *random_numbers(int64_t count, float mean) {
    float *numbers = memory_zeroed(count, sizeof *numbers);
    require(numbers ? STATUS_OK : fail_memory("random numbers"));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = mean + bell((uint32_t)(i + count));
    return numbers;
}

static void *random_on_device(struct device *device, int64_t count, float mean) {
    float *numbers = random_numbers(count, mean);
    void *memory = NULL;
    require(device_allocate(device, count * (int64_t)sizeof *numbers, &memory));
    device_copy_bytes(device, memory, numbers, count * (int64_t)sizeof *numbers);
    free(numbers);
    return memory;
}

int main(int count, char **words) {
    require(count == 7 ? STATUS_OK : fail_input("cpu|gpu IMAGES SHIFTS PROJECTIONS SAMPLES KEPT"));
    struct device *device = NULL;
    require(strcmp(words[1], "gpu") == 0 ? gpu_open(0, &device) : cpu_open(1, &device));
    const struct global_shape shape = {.batch = (int)strtol(words[2], NULL, 10),
                                       .shifts = (int)strtol(words[3], NULL, 10),
                                       .projections = (int)strtol(words[4], NULL, 10),
                                       .samples = (int)strtol(words[5], NULL, 10),
                                       .kept = (int)strtol(words[6], NULL, 10)};
    const int64_t samples = shape.samples;
    void *frequencies = random_numbers(2 * samples, 0);
    void *shifts = random_numbers(3 * (int64_t)shape.shifts, 0);
    const struct global_batch batch = {
        .count = shape.batch,
        .values = random_on_device(device, 2 * samples * shape.batch, 0),
        .weights = random_on_device(device, samples * shape.batch, 4),
        .candidates = random_on_device(device, 3 * (int64_t)shape.kept * shape.batch, 0)};
    const struct global_backend *backend = device->backend->global;
    void *plan = NULL;
    require(backend->plan(device, &shape, &(struct global_grid){frequencies, shifts}, &plan));
    require(backend->set_projections(plan,
                                     random_on_device(device, 2 * samples * shape.projections, 0)));
    double best = INFINITY;
    for (int repeat = 0; repeat < 3; repeat++) {
        double seconds = 0;
        int64_t counts[COUNTERS] = {0};
        require(device->backend->passes->begin(device));
        require(backend->search(plan, &batch));
        require(device->backend->passes->finish(device, &seconds, counts));
        best = fmin(best, seconds);
    }
    const double operations = 4.0 * shape.batch * shape.shifts * shape.projections * shape.samples;
    printf("{\"seconds\": %.6f, \"tflops\": %.3f}\n", best, operations / best / 1e12);
    backend->destroy(plan);
    free(frequencies);
    free(shifts);
    device_close(device);
    return EXIT_SUCCESS;
}
