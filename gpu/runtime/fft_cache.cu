#include "gpu/runtime/fft_cache.cuh"

static bool same_shape(const fft_shape &a, const fft_shape &b) {
    bool same = a.type == b.type && a.rank == b.rank && a.batch == b.batch;
    for (int axis = 0; axis < a.rank && same; axis++)
        same = a.lengths[axis] == b.lengths[axis];
    return same;
}

void fft_cache_free_workspace(fft_cache *cache) {
    cudaFree(cache->workspace); // waits for the transforms that use it
    cache->workspace = nullptr;
    cache->workspace_bytes = 0;
}

static status grow_workspace(fft_cache *cache, size_t bytes) {
    if (bytes <= cache->workspace_bytes)
        return STATUS_OK;
    fft_cache_free_workspace(cache);
    const status result = cuda_check(cudaMalloc(&cache->workspace, bytes), "allocating for cuFFT");
    cache->workspace_bytes = result == STATUS_OK ? bytes : 0;
    return result;
}

static status make_plan(cudaStream_t stream, fft_shape shape, fft_cache::entry *entry) {
    *entry = {.shape = shape, .plan = 0, .workspace_bytes = 0, .last_use = 0};
    cufftResult error = cufftCreate(&entry->plan);
    if (error != CUFFT_SUCCESS)
        return cufft_check(error, "starting");
    error = cufftSetAutoAllocation(entry->plan, 0);
    if (error == CUFFT_SUCCESS)
        error = cufftMakePlanMany64(entry->plan, shape.rank, shape.lengths, nullptr, 1, 0, nullptr,
                                    1, 0, shape.type, shape.batch, &entry->workspace_bytes);
    if (error == CUFFT_SUCCESS)
        error = cufftSetStream(entry->plan, stream);
    status result = cufft_check(error, "planning");
    // A plan's kernels find their tables through a pointer that cuFFT sends on the default stream,
    // for which our streams do not wait. Until it arrives, that pointer is null.
    if (result == STATUS_OK)
        result = cuda_check(cudaStreamSynchronize(cudaStreamLegacy), "planning a transform");
    if (result != STATUS_OK)
        cufftDestroy(entry->plan);
    return result;
}

static void evict_oldest(fft_cache *cache) {
    int oldest = 0;
    for (int i = 1; i < cache->count; i++)
        if (cache->entries[i].last_use < cache->entries[oldest].last_use)
            oldest = i;
    cudaStreamSynchronize(cache->stream);
    cufftDestroy(cache->entries[oldest].plan);
    cache->entries[oldest] = cache->entries[--cache->count];
}

status fft_cache_plan(fft_cache *cache, const fft_shape &shape, cufftHandle *plan) {
    int found = 0;
    while (found < cache->count && !same_shape(cache->entries[found].shape, shape))
        found++;
    if (found == cache->count) {
        if (cache->count == fft_cache::capacity)
            evict_oldest(cache);
        found = cache->count;
        const status result = make_plan(cache->stream, shape, &cache->entries[found]);
        if (result != STATUS_OK)
            return result;
        cache->count++;
    }
    cache->entries[found].last_use = ++cache->uses;
    *plan = cache->entries[found].plan;
    const status result = grow_workspace(cache, cache->entries[found].workspace_bytes);
    if (result != STATUS_OK || !cache->workspace)
        return result;
    return cufft_check(cufftSetWorkArea(*plan, cache->workspace), "sharing its workspace");
}

status fft_cache_rows(fft_cache *cache, float2 *data, int length, long long rows, int direction) {
    cufftHandle plan = 0;
    const status result = fft_cache_plan(cache, fft_of_rows(CUFFT_C2C, length, rows), &plan);
    if (result != STATUS_OK || !data)
        return result;
    return cufft_check(cufftExecC2C(plan, data, data, direction), "transforming rows");
}

void fft_cache_destroy(fft_cache *cache) {
    for (int i = 0; i < cache->count; i++)
        cufftDestroy(cache->entries[i].plan);
    cudaFree(cache->workspace);
    *cache = {};
}
