/* The start and the end of a benchmark's program that runs on the GPU, or else on the CPU. */
#ifndef TESTS_BENCH_PROGRAMS_BENCH_DEVICE_H
#define TESTS_BENCH_PROGRAMS_BENCH_DEVICE_H

#include "cpu/cpu.h"
#include "gpu/gpu.h"

#include <omp.h>
#include <stdio.h>

static inline status bench_open(bool has_good_arguments, const char *usage,
                                struct device **device) {
    if (!has_good_arguments)
        return fail_input("usage: %s", usage);
    bool faulty = false;
    if (gpu_count(&faulty) > 0)
        return gpu_open(0, device);
    return cpu_open(omp_get_max_threads(), device);
}

/* Gives the exit status. */
static inline int bench_close(struct device *device, status result) {
    if (result)
        fprintf(stderr, "%s\n", status_message());
    device_close(device);
    return (int)result;
}

#endif
