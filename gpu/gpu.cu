
#include "gpu/gpu.h"

#include "core/memory.h"
#include "core/text.h"
#include "gpu/encode/encoder.cuh"
#include "gpu/particles/align.cuh"
#include "gpu/particles/global_search.cuh"
#include "gpu/particles/map.cuh"
#include "gpu/particles/refinement.cuh"
#include "gpu/runtime/arrays.cuh"
#include "gpu/runtime/cufft_loader.cuh"
#include "gpu/runtime/device.cuh"
#include "gpu/solve/formulas.cuh"
#include "gpu/tomo/fourier_pair.cuh"
#include "gpu/tomo/passes.cuh"
#include "gpu/tomo/rays.cuh"
#include "gpu/tomo/tomo.cuh"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static status allocate(device *base, int64_t bytes, void **memory) {
    *memory = nullptr;
    const status result = gpu_select(gpu_of(base));
    if (result != STATUS_OK)
        return result;
    const cudaError_t error = block_cache_take(&gpu_of(base)->blocks, bytes, memory);
    if (error != cudaErrorMemoryAllocation)
        return cuda_check(error, "allocating");
    cudaGetLastError();
    return fail_run("GPU %d (%s) has no room for another %s; is another program using it?",
                    base->index, base->name, text_from_bytes(bytes).text);
}

static void release(device *base, void *memory, int64_t) {
    if (gpu_select(gpu_of(base)) == STATUS_OK)
        block_cache_release(&gpu_of(base)->blocks, memory);
}

static void destroy_channel_timers(gpu_device *gpu) {
    for (int channel = 0; channel < gpu->channel_count; channel++)
        event_timer_destroy(&gpu->channel_timers[channel]);
    free(gpu->channel_timers);
    gpu->channel_timers = nullptr;
    gpu->channel_count = 0;
}

static status reserve_channels(device *base, int count, int64_t bytes) {
    gpu_device *gpu = gpu_of(base);
    const status result = gpu_select(gpu);
    if (result != STATUS_OK)
        return result;
    if (count > gpu->channel_count) {
        destroy_channel_timers(gpu);
        gpu->channel_timers = static_cast<event_timer *>(memory_zeroed(count, sizeof(event_timer)));
        if (!gpu->channel_timers)
            return fail_memory("the channels");
        gpu->channel_count = count;
    }
    return pinned_pool_reserve(&gpu->pool, count, bytes, base->threads);
}

static void *upload_buffer(device *base, int channel, void *) {
    return pinned_pool_buffer(&gpu_of(base)->pool, channel);
}

static status copy(gpu_device *gpu, gpu_link *link, int channel, void *target, const void *source,
                   int64_t bytes, double *seconds) {
    event_timer *timer = &gpu->channel_timers[channel];
    status result = gpu_select(gpu);
    pthread_mutex_lock(&link->lock);
    if (result == STATUS_OK)
        result = event_timer_mark(timer, link->stream, 0);
    if (result == STATUS_OK)
        result = cuda_check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, link->stream),
                            "starting a copy");
    if (result == STATUS_OK)
        result = event_timer_mark(timer, link->stream, 0);
    pthread_mutex_unlock(&link->lock);
    *seconds = 0;
    if (result != STATUS_OK)
        return result;
    return event_timer_collect(timer, seconds, "copying");
}

static status upload(device *base, int channel, void *target, int64_t bytes, double *seconds) {
    gpu_device *gpu = gpu_of(base);
    return copy(gpu, &gpu->up, channel, target, upload_buffer(base, channel, target), bytes,
                seconds);
}

static status download(device *base, int channel, const void *source, int64_t bytes, void **on_host,
                       double *seconds) {
    gpu_device *gpu = gpu_of(base);
    *on_host = pinned_pool_buffer(&gpu->pool, channel);
    return copy(gpu, &gpu->down, channel, *on_host, source, bytes, seconds);
}

static void close_device(device *base) {
    gpu_device *gpu = gpu_of(base);
    if (gpu_select(gpu) == STATUS_OK) {
        block_cache_flush(&gpu->blocks);
        cudaFree(gpu->counts);
        cudaFree(gpu->block_totals);
        event_timer_destroy(&gpu->pass_timer);
        fft_cache_destroy(&gpu->ffts);
        destroy_channel_timers(gpu);
        pinned_pool_destroy(&gpu->pool);
        const cudaStream_t streams[] = {gpu->compute, gpu->up.stream, gpu->down.stream};
        for (cudaStream_t stream : streams)
            if (stream)
                cudaStreamDestroy(stream);
    }
    free(gpu);
}

static const backend table = {.name = "gpu",
                              .tuning = {.readers = 8,
                                         .writers = 16,
                                         .readers_alone = 16,
                                         .output_slots = 4,
                                         .load_pixels = 64 << 20,
                                         .straight_pixels = 256 << 20,
                                         .scanner_sweeps = 512,
                                         .image_bytes = 256 * MEBIBYTE,
                                         .searches_per_thread = INT32_MAX},
                              .allocate = allocate,
                              .release = release,
                              .channels = {.reserve = reserve_channels,
                                           .upload_buffer = upload_buffer,
                                           .upload = upload,
                                           .download = download},
                              .close = close_device,
                              .copy = gpu_copy,
                              .transform = gpu_transform,
                              .checksum = gpu_checksum,
                              .encoder = &gpu_encoder,
                              .passes = &gpu_passes,
                              .fbp = &gpu_fbp,
                              .formulas = &gpu_formulas,
                              .fourier = &gpu_fourier,
                              .rays = &gpu_rays,
                              .refine = &gpu_refine,
                              .map = &gpu_map,
                              .global = &gpu_global,
                              .align = &gpu_align};

bool gpu_is_built(void) {
    return true;
}

// The kernel's driver shows a GPU even where its library is absent, as in a container.
static bool has_device_file() {
    glob_t found = {};
    const bool has_any = glob("/dev/nvidia[0-9]*", GLOB_NOSORT, nullptr, &found) == 0;
    globfree(&found);
    return has_any;
}

int gpu_count(bool *faulty) {
    int count = 0;
    int driver = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    *faulty = error != cudaSuccess && error != cudaErrorNoDevice && driver != 0;
    if (error == cudaSuccess)
        return count;
    if (driver != 0 || error != cudaErrorInsufficientDriver) {
        status_set_message("%s", cudaGetErrorString(error));
    } else if (has_device_file()) {
        *faulty = true;
        status_set_message("the driver's library, libcuda.so.1, was not found");
    } else {
        status_set_message("no NVIDIA driver was found");
    }
    return 0;
}

static status describe(gpu_device *gpu) {
    cudaDeviceProp properties;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaError_t error = cudaGetDeviceProperties(&properties, gpu->base.index);
    if (error == cudaSuccess)
        error = cudaMemGetInfo(&free_bytes, &total_bytes);
    if (error != cudaSuccess)
        return cuda_check(error, "starting");
    snprintf(gpu->base.name, sizeof gpu->base.name, "%.120s", properties.name);
    for (char byte : properties.uuid.bytes)
        gpu->base.identity = gpu->base.identity * 1099511628211U + static_cast<uint8_t>(byte);
    gpu->base.memory_free = static_cast<int64_t>(free_bytes);
    return STATUS_OK;
}

status gpu_open(int index, device **opened) {
    *opened = nullptr;
    gpu_device *gpu = static_cast<gpu_device *>(memory_zeroed(1, sizeof(gpu_device)));
    if (!gpu)
        return fail_memory("the GPU's description");
    gpu->base.backend = &table;
    gpu->base.has_own_memory = true;
    gpu->base.index = index;
    gpu->base.threads = 1;
    pthread_mutex_init(&gpu->up.lock, nullptr);
    pthread_mutex_init(&gpu->down.lock, nullptr);
    status result = cufft_load();
    if (result == STATUS_OK)
        result = gpu_select(gpu);
    cudaStream_t *streams[] = {&gpu->compute, &gpu->up.stream, &gpu->down.stream};
    for (cudaStream_t *stream : streams)
        if (result == STATUS_OK)
            result =
                cuda_check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking), "starting");
    gpu->ffts.stream = gpu->compute;
    if (result == STATUS_OK)
        result = describe(gpu);
    if (result == STATUS_OK)
        result = cuda_check(
            cudaMalloc(&gpu->counts, (COUNTERS + checksums_at_once) * sizeof *gpu->counts),
            "starting");
    if (result == STATUS_OK)
        result = cuda_check(cudaMalloc(&gpu->block_totals, formula_blocks * sizeof(double2)),
                            "starting");
    if (result != STATUS_OK) {
        close_device(&gpu->base);
        return fail_run("cannot use GPU %d: %s", index, status_message());
    }
    *opened = &gpu->base;
    return STATUS_OK;
}
