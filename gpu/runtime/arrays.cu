#include "gpu/runtime/arrays.cuh"

#include "core/checksum.h"
#include "gpu/runtime/device.cuh"
#include "tomo/passes.h"

constexpr int block_threads = 256;

/* Each frame is in one piece, and they follow each other at a pitch that CUDA takes. */
static bool has_frames_like_lines(array frames) {
    const bool rows_meet =
        range_length(frames.box.rows) == 1 || frames.row_pitch == range_length(frames.box.columns);
    return rows_meet && frames.frame_pitch >= box_frame_size(frames.box) &&
           frames.frame_pitch * sample_bytes(frames.type) <= INT32_MAX;
}

void queue_copy(cudaStream_t stream, array target, array source) {
    if (array_is_dense(target) && array_is_dense(source)) {
        cudaMemcpyAsync(target.data, source.data, array_bytes(source), cudaMemcpyDefault, stream);
        return;
    }
    const struct box box = source.box;
    const int64_t size = sample_bytes(source.type);
    if (has_frames_like_lines(target) && has_frames_like_lines(source)) {
        cudaMemcpy2DAsync(target.data, target.frame_pitch * size, source.data,
                          source.frame_pitch * size, box_frame_size(box) * size,
                          range_length(box.frames), cudaMemcpyDefault, stream);
        return;
    }
    for (int64_t frame = box.frames.start; frame < box.frames.stop; frame++)
        cudaMemcpy2DAsync(
            array_at(target, frame, box.rows.start, box.columns.start), target.row_pitch * size,
            array_at(source, frame, box.rows.start, box.columns.start), source.row_pitch * size,
            range_length(box.columns) * size, range_length(box.rows), cudaMemcpyDefault, stream);
}

// The caller may free or change host memory on return. CUDA does not promise to have read it by
// then.
void gpu_copy(device *base, array target, array source) {
    cudaStream_t stream = gpu_of(base)->compute;
    queue_copy(stream, target, source);
    cudaPointerAttributes where = {};
    cudaPointerGetAttributes(&where, source.data);
    if (where.type != cudaMemoryTypeDevice)
        cudaStreamSynchronize(stream);
}

status gpu_transform(device *base, array frames, bool inverse) {
    fft_cache *ffts = &gpu_of(base)->ffts;
    float2 *data = static_cast<float2 *>(frames.data);
    const int count = range_length(frames.box.frames);
    const int rows = range_length(frames.box.rows);
    const int columns = range_length(frames.box.columns);
    const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    if (rows == 1)
        return fft_cache_rows(ffts, data, columns, count, direction);
    cufftHandle plan = 0;
    const status result =
        fft_cache_plan(ffts, fft_of_frames(CUFFT_C2C, rows, columns, count), &plan);
    if (result != STATUS_OK || !data)
        return result;
    return cufft_check(cufftExecC2C(plan, data, data, direction), "transforming frames");
}

// Reads the slices once: 17 MB for each of 2048². The sums are of integers, so their order is free.
template <typename Voxel>
__global__ void __launch_bounds__(block_threads)
    checksum_kernel(const void *frames, int64_t voxels, unsigned long long *sums) {
    const Voxel *frame = static_cast<const Voxel *>(frames) + blockIdx.y * voxels;
    unsigned long long sum = 0;
#pragma unroll 8
    for (int64_t place = blockIdx.x * block_threads + threadIdx.x; place < voxels;
         place += gridDim.x * block_threads)
        sum += checksum_term(frame[place], static_cast<uint32_t>(place));
    sum = warp_sum(sum);
    if (threadIdx.x % warp_size == 0)
        atomicAdd(&sums[blockIdx.y], sum);
}

static auto checksum_kernel_for(int64_t voxel_bytes) {
    if (voxel_bytes == 4)
        return checksum_kernel<uint32_t>;
    return voxel_bytes == 2 ? checksum_kernel<uint16_t> : checksum_kernel<uint8_t>;
}

status gpu_checksum(device *base, array frames, uint64_t *checksums) {
    gpu_device *gpu = gpu_of(base);
    const int64_t voxels = box_frame_size(frames.box);
    const int64_t voxel_bytes = sample_bytes(frames.type);
    const int64_t all = range_length(frames.box.frames);
    const auto kernel = checksum_kernel_for(voxel_bytes);
    unsigned long long *sums = gpu->counts + COUNTERS;
    status result = STATUS_OK;
    for (int64_t first = 0; first < all && result == STATUS_OK; first += checksums_at_once) {
        const int count = smaller(checksums_at_once, all - first);
        cudaMemsetAsync(sums, 0, count * sizeof *sums, gpu->compute);
        kernel<<<dim3(divide_up(voxels, 64 * block_threads), count), block_threads, 0,
                 gpu->compute>>>(
            static_cast<const char *>(frames.data) + first * voxels * voxel_bytes, voxels, sums);
        result =
            gpu_fetch(gpu, reinterpret_cast<unsigned long long *>(checksums + first), sums, count);
    }
    return result;
}
