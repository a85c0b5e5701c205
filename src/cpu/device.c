#include "cpu/device.h"

#include "core/memory.h"
#include "core/text.h"
#include "cpu/cpu.h"
#include "cpu/tomo_loops.h"

#include <stdio.h>
#include <stdlib.h>

static status allocate(struct device *device, int64_t bytes, void **memory) {
    (void)device;
    *memory = memory_map(bytes);
    return *memory ? STATUS_OK
                   : fail_run("out of memory for a buffer of %s; a lower --memory takes smaller "
                              "batches",
                              text_from_bytes(bytes).text);
}

static void release(struct device *device, void *memory, int64_t bytes) {
    (void)device;
    memory_unmap(memory, bytes);
}

static void close_device(struct device *device) {
    free(device);
}

struct instruction_set {
    const char *name;
    bool supported;
    const struct tomo_loops *tomo_loops;
};

status cpu_open(int threads, struct device **device) {
    static const struct device_methods methods = {
        .allocate = allocate, .release = release, .close = close_device};
    const struct instruction_set sets[] = {
#ifdef __x86_64__
        {"avx512",
         __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"),
         &tomo_loops_avx512},
        {"avx2", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), &tomo_loops_avx2},
#endif
        {"baseline", true, &tomo_loops_baseline}};
    const char *widest = getenv("RECON_MPI_ISA");
    size_t choice = 0;
    while (widest && *widest && choice < COUNT_OF(sets) && strcmp(sets[choice].name, widest) != 0)
        choice++;
    if (choice == COUNT_OF(sets))
        return fail_input("RECON_MPI_ISA is '%s'; it can be avx512, avx2 or baseline", widest);
    while (choice + 1 < COUNT_OF(sets) && !sets[choice].supported)
        choice++;

    struct cpu_device *cpu = memory_zeroed(1, sizeof *cpu);
    if (!cpu)
        return fail_memory("the CPU's description");
    cpu->base.methods = &methods;
    cpu->base.threads = threads;
    cpu->tomo_loops = sets[choice].tomo_loops;
    snprintf(cpu->base.name, sizeof cpu->base.name, "CPU (%s)", sets[choice].name);
    *device = &cpu->base;
    return STATUS_OK;
}
