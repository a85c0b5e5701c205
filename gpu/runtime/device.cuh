// An open GPU: what outlives a job.
#pragma once

#include "core/device.h"
#include "gpu/runtime/block_cache.cuh"
#include "gpu/runtime/event_timer.cuh"
#include "gpu/runtime/fft_cache.cuh"
#include "gpu/runtime/pinned_pool.cuh"

#include <initializer_list>
#include <pthread.h>

constexpr int warp_size = 32;
constexpr unsigned all_lanes = 0xffffffffU;
constexpr int checksums_at_once = 1024;
constexpr int formula_blocks = 4096;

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
    event_timer *channel_timers; // one for each buffer of the pool
    int channel_count;
    fft_cache ffts;
    block_cache blocks;
    event_timer pass_timer;
    unsigned long long *counts; // the passes' counters, and then room for checksums
    double2 *block_totals;      // of the solvers' formulas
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
    status result = device_allocate(&gpu->base, bytes, reinterpret_cast<void **>(array));
    if (result != STATUS_OK || !values)
        return result;
    if (count > 0)
        device_copy_bytes(&gpu->base, *array, values, bytes);
    return cuda_check(cudaGetLastError(), "receiving a table");
}

template <typename T> status gpu_zeroed_array(gpu_device *gpu, T **array, int64_t count) {
    const status result = gpu_array(gpu, array, count);
    if (result != STATUS_OK)
        return result;
    return cuda_check(cudaMemsetAsync(*array, 0, count * sizeof(T), gpu->compute),
                      "clearing memory");
}

// Waits for the compute stream's work, and copies its result to the host.
template <typename T> status gpu_fetch(gpu_device *gpu, T *values, const T *array, int64_t count) {
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        error =
            cudaMemcpyAsync(values, array, count * sizeof(T), cudaMemcpyDeviceToHost, gpu->compute);
    return cuda_check(error == cudaSuccess ? cudaStreamSynchronize(gpu->compute) : error,
                      "computing");
}

inline void gpu_release(gpu_device *gpu, std::initializer_list<void *> arrays) {
    for (void *array : arrays)
        device_release(&gpu->base, array, 0);
}

// Every lane gets the sum.
template <typename T> __device__ inline T warp_sum(T value) {
    for (int step = warp_size / 2; step > 0; step /= 2)
        value += __shfl_xor_sync(all_lanes, value, step);
    return value;
}
