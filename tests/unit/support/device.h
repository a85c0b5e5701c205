/* The device that a back end's test runs on: `test_x_backend cpu` or `test_x_backend gpu`. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "tomo/passes.h"
#include "unit.h"

#include <stdlib.h>

static struct device *device;

/* Ends the program if there is none. */
static inline void open_device(int count, char **words) {
    enum { EXIT_SKIPPED = 77 };
    const bool on_gpu = count > 1 && strcmp(words[1], "gpu") == 0;
    bool faulty = false;
    if (on_gpu && gpu_count(&faulty) == 0)
        exit(faulty ? EXIT_FAILURE : EXIT_SKIPPED);
    if (on_gpu ? gpu_open(0, &device) : cpu_open(3, &device))
        exit(EXIT_FAILURE);
}

__attribute__((noinline, unused)) static void *to_device(const void *data, int64_t bytes) {
    void *memory = NULL;
    double seconds = 0;
    assert_int_equal(device_allocate(device, bytes, &memory), STATUS_OK);
    const struct channels *channels = &device->backend->channels;
    assert_int_equal(channels->reserve(device, 1, bytes), STATUS_OK);
    memcpy(channels->upload_buffer(device, 0, memory), data, (size_t)bytes);
    assert_int_equal(channels->upload(device, 0, memory, bytes, &seconds), STATUS_OK);
    return memory;
}

/* Valid until the next copy. */
static inline const void *on_host(const void *memory, int64_t bytes) {
    double seconds = 0;
    void *data = NULL;
    const struct channels *channels = &device->backend->channels;
    assert_int_equal(channels->reserve(device, 1, bytes), STATUS_OK);
    assert_int_equal(channels->download(device, 0, memory, bytes, &data, &seconds), STATUS_OK);
    return data;
}

#endif
