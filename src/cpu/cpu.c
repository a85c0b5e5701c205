
#include "cpu/cpu.h"

#include "core/memory.h"
#include "core/text.h"
#include "cpu/particles/align.h"
#include "cpu/particles/global_search.h"
#include "cpu/particles/map.h"
#include "cpu/particles/refinement.h"
#include "cpu/runtime/arrays.h"
#include "cpu/runtime/device.h"
#include "cpu/runtime/encoder.h"
#include "cpu/solve/formulas.h"
#include "cpu/tomo/fourier_pair.h"
#include "cpu/tomo/passes.h"
#include "cpu/tomo/rays.h"
#include "cpu/tomo/tomo.h"
#include "cpu/tomo/tomo_loops.h"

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

/* The CPU's channels copy nothing. */
static status reserve_channels(struct device *device, int count, int64_t bytes) {
    (void)device, (void)count, (void)bytes;
    return STATUS_OK;
}

static void *upload_buffer(struct device *device, int channel, void *target) {
    (void)device, (void)channel;
    return target;
}

static status upload(struct device *device, int channel, void *target, int64_t bytes,
                     double *seconds) {
    (void)device, (void)channel, (void)target, (void)bytes;
    *seconds = 0;
    return STATUS_OK;
}

static status download(struct device *device, int channel, const void *source, int64_t bytes,
                       void **on_host, double *seconds) {
    (void)device, (void)channel, (void)bytes;
    *on_host = (void *)source;
    *seconds = 0;
    return STATUS_OK;
}

static void close_device(struct device *device) {
    free(device);
}

static const struct backend backend = {
    .name = "cpu",
    /* Few threads move data, as the cores are better spent on computing. A batch of the search is
     * slow, and progress shows only between batches. */
    .tuning = {.readers = 4,
               .writers = 4,
               .readers_alone = 4,
               .output_slots = 2,
               .load_pixels = 8 << 20,
               .straight_pixels = 8 << 20,
               .scanner_sweeps = 64,
               .image_bytes = 16 * MEBIBYTE,
               .searches_per_thread = 8},
    .allocate = allocate,
    .release = release,
    .channels = {.reserve = reserve_channels,
                 .upload_buffer = upload_buffer,
                 .upload = upload,
                 .download = download},
    .close = close_device,
    .copy = cpu_copy,
    .transform = cpu_transform,
    .checksum = cpu_checksum,
    .encoder = &cpu_encoder,
    .passes = &cpu_passes,
    .fbp = &cpu_fbp,
    .formulas = &cpu_formulas,
    .fourier = &cpu_fourier,
    .rays = &cpu_rays,
    .refine = &cpu_refine,
    .map = &cpu_map,
    .global = &cpu_global,
    .align = &cpu_align};

struct device cpu_for_sizes(void) {
    return (struct device){.backend = &backend, .index = -1, .threads = 1};
}

struct instruction_set {
    const char *name;
    bool supported;
    const struct tomo_loops *tomo_loops;
};

status cpu_open(int threads, struct device **device) {
    assert(threads >= 1);
    const struct instruction_set sets[] = {
#ifdef __x86_64__
        {.name = "avx512",
         .supported = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"),
         .tomo_loops = &tomo_loops_avx512},
        {.name = "avx2",
         .supported = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
         .tomo_loops = &tomo_loops_avx2},
#endif
        {.name = "baseline", .supported = true, .tomo_loops = &tomo_loops_baseline}};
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
    cpu->base = cpu_for_sizes();
    cpu->base.threads = threads;
    cpu->tomo_loops = sets[choice].tomo_loops;
    snprintf(cpu->base.name, sizeof cpu->base.name, "CPU (%s)", sets[choice].name);
    *device = &cpu->base;
    return STATUS_OK;
}

void cpu_set_interrupter(struct device *device, const struct observer *interrupter) {
    assert(device->backend == &backend);
    cpu_of(device)->interrupter = interrupter;
}
