// An open GPU: what outlives a job.
#pragma once

#include "core/device.h"
#include "gpu/event_timer.cuh"
#include "gpu/fft_cache.cuh"
#include "gpu/pinned_pool.cuh"

#include <pthread.h>

constexpr int warp_size = 32;
constexpr unsigned all_lanes = 0xffffffffU;

// One direction of the link. Copies queue on one stream, so the events around each time it alone.
struct gpu_link {
    cudaStream_t stream;
    pthread_mutex_t lock;
};

struct gpu_device {
    device base;
    cudaStream_t compute;
    gpu_link up, down;
    pinned_pool pool;
    event_timer *lane_timers; // one for each buffer of the pool
    int lane_count;
    fft_cache ffts;
};

inline gpu_device *gpu_of(device *base) {
    return reinterpret_cast<gpu_device *>(base);
}

// Each thread must choose the GPU before its first CUDA call.
inline status gpu_select(const gpu_device *gpu) {
    return cuda_check(cudaSetDevice(gpu->base.index), "being selected");
}

// Allocates `count` elements and, if `values` is given, fills them from the host.
template <typename T>
status gpu_array(gpu_device *gpu, T **array, int64_t count, const T *values = nullptr) {
    const int64_t bytes = (count > 0 ? count : 1) * static_cast<int64_t>(sizeof(T));
    status result =
        gpu->base.methods->allocate(&gpu->base, bytes, reinterpret_cast<void **>(array));
    if (result == STATUS_OK && values)
        result = cuda_check(cudaMemcpyAsync(*array, values, count * sizeof(T),
                                            cudaMemcpyHostToDevice, gpu->compute),
                            "receiving a table");
    return result;
}
