#include "gpu/runtime/pinned_pool.cuh"

#include "core/memory.h"
#include "core/numbers.h"

// Pinning takes whole pages, and a smaller block would share its pages with the rest of the heap.
static int64_t mapped_bytes(int count, int64_t buffer_bytes) {
    const carver buffers = {.block = nullptr, .used = count * buffer_bytes};
    return carved_bytes(&buffers);
}

// Registering huge pages that several threads have touched is about six times quicker than
// cudaHostAlloc, which faults small pages in one by one.
status pinned_pool_reserve(pinned_pool *pool, int count, int64_t buffer_bytes, int threads) {
    if (count <= pool->count && buffer_bytes <= pool->buffer_bytes)
        return STATUS_OK;
    pinned_pool_destroy(pool);
    buffer_bytes = round_up(buffer_bytes, 4096);
    const int64_t bytes = mapped_bytes(count, buffer_bytes);
    char *memory = static_cast<char *>(memory_map(bytes));
    if (!memory)
        return fail_memory("the pinned buffers");
    memory_touch(memory, bytes, threads);
    const status result =
        cuda_check(cudaHostRegister(memory, bytes, cudaHostRegisterDefault), "pinning host memory");
    if (result == STATUS_OK)
        *pool = {.memory = memory, .count = count, .buffer_bytes = buffer_bytes};
    else
        memory_unmap(memory, bytes);
    return result;
}

void pinned_pool_destroy(pinned_pool *pool) {
    if (pool->memory) {
        cudaHostUnregister(pool->memory);
        memory_unmap(pool->memory, mapped_bytes(pool->count, pool->buffer_bytes));
    }
    *pool = {};
}
