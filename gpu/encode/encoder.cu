#include "gpu/encode/encoder.cuh"

#include "core/memory.h"
#include "gpu/encode/segment_stream.h"
#include "gpu/runtime/device.cuh"

#include <stdlib.h>

struct encoder {
    gpu_device *gpu;
    encoder_shape shape;
    event_timer timer;
    block_codes *blocks; // one for each segment, like the summaries
    segment_summary *summaries, *host_summaries;
};

// Each kernel has a block for each segment, and reads the voxels once.
__global__ void __launch_bounds__(SEGMENT_THREADS)
    plain_kernel(array voxels, chunk_shape chunk, uint8_t *chunks) {
    __shared__ uint8_t bytes[SEGMENT_BYTES];
    const segment own = segment_at(chunk, voxels.type, blockIdx.x);
    segment_gather(voxels, chunk, own, threadIdx.x, bytes);
    const int64_t size = sample_bytes(voxels.type);
    uint8_t *target = chunks + (own.chunk * voxels_in_chunk(chunk) + own.first) * size + own.plane;
    // A thread stores the very bytes that it has gathered.
    for (int at = threadIdx.x; at < own.length; at += SEGMENT_THREADS)
        target[at * size] = bytes[at];
}

__global__ void __launch_bounds__(SEGMENT_THREADS)
    measure_kernel(array voxels, chunk_shape chunk, block_codes *blocks,
                   segment_summary *summaries) {
    __shared__ measuring work;
    const int thread = threadIdx.x;
    const segment own = segment_at(chunk, voxels.type, blockIdx.x);
    segment_gather(voxels, chunk, own, thread, work.bytes);
    measure_clear(&work, thread);
    __syncthreads();
    measure_count(&work, own, thread);
    __syncthreads();
    measure_sort(&work, thread);
    __syncthreads();
    measure_fit(&work, thread);
    __syncthreads();
    measure_add_up(&work, thread);
    __syncthreads();
    measure_keep(&work, own, thread, &blocks[blockIdx.x], &summaries[blockIdx.x]);
}

__global__ void __launch_bounds__(SEGMENT_THREADS)
    write_kernel(array voxels, chunk_shape chunk, const block_codes *blocks,
                 const segment_summary *summaries, uint8_t *chunks) {
    __shared__ writing work;
    const int thread = threadIdx.x;
    const segment own = segment_at(chunk, voxels.type, blockIdx.x);
    const segment_summary summary = summaries[blockIdx.x];
    uint8_t *target = chunks + summary.start;
    segment_gather(voxels, chunk, own, thread, work.bytes);
    copy_codes(&work.block, &blocks[blockIdx.x], thread);
    write_wrapper(own, summary, thread, target);
    __syncthreads();
    if (is_stored(own, summary)) {
        write_stored(&work, own, thread, target);
        return;
    }
    write_prepare(&work, own, thread);
    __syncthreads();
    write_tokens(&work, own, thread, target);
    __syncthreads();
    write_join(&work, thread, target);
}

static int64_t most_segments(const encoder_shape *shape) {
    return shape->most_chunks * segments_in_chunk(shape->chunk, shape->type);
}

static int64_t workspace_bytes(const device *, const encoder_shape *shape) {
    if (shape->coding == CODING_PLAIN)
        return 0;
    return most_segments(shape) * (sizeof(block_codes) + sizeof(segment_summary));
}

static status plan(device *base, const encoder_shape *shape, void **made) {
    assert(chunk_bytes(shape->chunk, shape->type) <= MOST_CHUNK_BYTES);
    assert(most_segments(shape) <= INT32_MAX);
    encoder *self = static_cast<encoder *>(*made = memory_zeroed(1, sizeof(encoder)));
    if (!self)
        return fail_memory("the encoder");
    self->gpu = gpu_of(base);
    self->shape = *shape;
    if (shape->coding == CODING_PLAIN)
        return STATUS_OK;
    const int64_t segments = most_segments(shape);
    self->host_summaries =
        static_cast<segment_summary *>(memory_zeroed(segments, sizeof(segment_summary)));
    if (!self->host_summaries)
        return fail_memory("the encoder");
    const status result = gpu_array(self->gpu, &self->blocks, segments);
    return result != STATUS_OK ? result : gpu_zeroed_array(self->gpu, &self->summaries, segments);
}

static void destroy(void *plan) {
    encoder *self = static_cast<encoder *>(plan);
    if (!self)
        return;
    gpu_release(self->gpu, {self->blocks, self->summaries});
    event_timer_destroy(&self->timer);
    free(self->host_summaries);
    free(self);
}

// Runs a kernel over the segments of so many chunks, and waits for it.
template <typename... Parameters, typename... Arguments>
static status run(encoder *self, int64_t chunks, double *seconds, void (*kernel)(Parameters...),
                  Arguments... arguments) {
    const int64_t segments = chunks * segments_in_chunk(self->shape.chunk, self->shape.type);
    cudaStream_t stream = self->gpu->compute;
    self->timer.marks = 0;
    status result = event_timer_mark(&self->timer, stream, 0);
    if (result != STATUS_OK)
        return result;
    kernel<<<segments, SEGMENT_THREADS, 0, stream>>>(arguments...);
    result = event_timer_mark(&self->timer, stream, 0);
    return result != STATUS_OK ? result : event_timer_collect(&self->timer, seconds, "encoding");
}

static status deflate_chunks(encoder *self, array voxels, int64_t chunks, uint8_t *bytes,
                             int64_t *ends, double *seconds) {
    const chunk_shape chunk = self->shape.chunk;
    const int64_t segments = chunks * segments_in_chunk(chunk, voxels.type);
    status result =
        run(self, chunks, seconds, measure_kernel, voxels, chunk, self->blocks, self->summaries);
    if (result == STATUS_OK)
        result = gpu_fetch(self->gpu, self->host_summaries, self->summaries, segments);
    if (result != STATUS_OK)
        return result;
    segments_place(&self->shape, chunks, self->host_summaries, ends);
    device_copy_bytes(&self->gpu->base, self->summaries, self->host_summaries,
                      segments * sizeof(segment_summary));
    return run(self, chunks, seconds, write_kernel, voxels, chunk, self->blocks, self->summaries,
               bytes);
}

static status encode(void *plan, array voxels, void *bytes, int64_t *ends, double *seconds) {
    encoder *self = static_cast<encoder *>(plan);
    const chunk_shape chunk = self->shape.chunk;
    const int64_t chunks = chunks_in(voxels.box, chunk);
    assert(voxels.type == self->shape.type && chunks <= self->shape.most_chunks);
    const status result = gpu_select(self->gpu);
    if (result != STATUS_OK || chunks == 0)
        return result;
    if (self->shape.coding == CODING_DEFLATE)
        return deflate_chunks(self, voxels, chunks, static_cast<uint8_t *>(bytes), ends, seconds);
    for (int64_t i = 0; i < chunks; i++)
        ends[i] = (i + 1) * chunk_bytes(chunk, voxels.type);
    return run(self, chunks, seconds, plain_kernel, voxels, chunk, static_cast<uint8_t *>(bytes));
}

const encoder_backend gpu_encoder = {
    .workspace_bytes = workspace_bytes, .plan = plan, .encode = encode, .destroy = destroy};
