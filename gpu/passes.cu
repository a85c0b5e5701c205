// The passes on the GPU: a thread for each element.
#include "core/checksum.h"
#include "gpu/cone.cuh"
#include "gpu/device.cuh"
#include "gpu/gpu.h"
#include "gpu/integral.cuh"

constexpr int block_threads = 256;
constexpr int most_grid_frames = 65535, checksums_at_once = 1024;

template <typename Pass, int (*formula)(const Pass *, int, int, int)>
__global__ void __launch_bounds__(block_threads)
    pass_kernel(const __grid_constant__ Pass pass, grid over, int first_frame,
                unsigned blocks_across, unsigned long long *counts) {
    const int x = blockIdx.x % blocks_across * blockDim.x + threadIdx.x;
    const int y = blockIdx.x / blocks_across * blockDim.y + threadIdx.y;
    if (x >= over.columns || y >= over.rows)
        return;
    const int counter = formula(&pass, x, y, first_frame + blockIdx.y);
    if (counter == COUNT_NOTHING)
        return;
    const unsigned alike = __match_any_sync(__activemask(), counter);
    if (threadIdx.x % warp_size == __ffs(alike) - 1U)
        atomicAdd(&counts[counter], __popc(alike));
}

template <typename Pass, int (*formula)(const Pass *, int, int, int)>
static void run_pass(device *base, const Pass *pass, grid over) {
    const gpu_device *gpu = gpu_of(base);
    // Rows of a block share what their windows read.
    const int height = over.rows >= 4 ? 4 : 1;
    const dim3 block(block_threads / height, height);
    const unsigned across = divide_up(over.columns, block.x);
    for (int first = 0; first < over.frames && grid_size(over) > 0; first += most_grid_frames) {
        const dim3 blocks(across * divide_up(over.rows, height),
                          smaller(most_grid_frames, over.frames - first));
        pass_kernel<Pass, formula>
            <<<blocks, block, 0, gpu->compute>>>(*pass, over, first, across, gpu->counts);
    }
}

static status begin(device *base) {
    gpu_device *gpu = gpu_of(base);
    gpu->pass_timer.marks = 0;
    status result = gpu_select(gpu);
    if (result == STATUS_OK && !gpu->counts)
        result = cuda_check(
            cudaMalloc(&gpu->counts, (COUNTERS + checksums_at_once) * sizeof *gpu->counts),
            "allocating");
    if (result != STATUS_OK)
        return result;
    cudaMemsetAsync(gpu->counts, 0, COUNTERS * sizeof *gpu->counts, gpu->compute);
    return event_timer_mark(&gpu->pass_timer, gpu->compute, 0);
}

static status finish(device *base, double *seconds, int64_t counts[COUNTERS]) {
    gpu_device *gpu = gpu_of(base);
    unsigned long long found[COUNTERS] = {};
    status result = event_timer_mark(&gpu->pass_timer, gpu->compute, 0);
    if (result == STATUS_OK)
        result = event_timer_collect(&gpu->pass_timer, seconds, "computing");
    if (result == STATUS_OK)
        result = gpu_fetch(gpu, found, gpu->counts, COUNTERS);
    for (int counter = 0; counter < COUNTERS; counter++)
        counts[counter] += static_cast<int64_t>(found[counter]);
    return result;
}

static void copy(device *base, void *target, const void *source, int64_t bytes) {
    cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, gpu_of(base)->compute);
}

static status transform(device *base, complex32 *frames, grid shape, bool inverse) {
    fft_cache *ffts = &gpu_of(base)->ffts;
    float2 *data = reinterpret_cast<float2 *>(frames);
    const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    if (shape.rows == 1)
        return fft_cache_rows(ffts, data, shape.columns, shape.frames, direction);
    cufftHandle plan = 0;
    const status result =
        fft_cache_plan(ffts, {CUFFT_C2C, 2, {shape.rows, shape.columns, 0}, shape.frames}, &plan);
    return result != STATUS_OK
               ? result
               : cufft_check(cufftExecC2C(plan, data, data, direction), "transforming frames");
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

static status checksum(device *base, const void *frames, grid shape, int voxel_bytes,
                       uint64_t *checksums) {
    gpu_device *gpu = gpu_of(base);
    const int64_t voxels = int64_t{shape.columns} * shape.rows;
    const auto kernel = voxel_bytes == 4   ? checksum_kernel<uint32_t>
                        : voxel_bytes == 2 ? checksum_kernel<uint16_t>
                                           : checksum_kernel<uint8_t>;
    unsigned long long *sums = gpu->counts + COUNTERS;
    status result = STATUS_OK;
    for (int first = 0; first < shape.frames && result == STATUS_OK; first += checksums_at_once) {
        const int count = smaller(checksums_at_once, shape.frames - first);
        cudaMemsetAsync(sums, 0, count * sizeof *sums, gpu->compute);
        kernel<<<dim3(divide_up(voxels, 64 * block_threads), count), block_threads, 0,
                 gpu->compute>>>(static_cast<const char *>(frames) + first * voxels * voxel_bytes,
                                 voxels, sums);
        result =
            gpu_fetch(gpu, reinterpret_cast<unsigned long long *>(checksums + first), sums, count);
    }
    return result;
}

#define NAME_PASS(name) run_pass<name##_pass, name##_at>,

const passes *gpu_passes(void) {
    static const passes table = {EACH_PASS(NAME_PASS) begin,
                                 finish,
                                 copy,
                                 launch_integral,
                                 transform,
                                 checksum,
                                 launch_cone};
    return &table;
}
