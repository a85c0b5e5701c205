#include "gpu/particles/align.cuh"

#include "gpu/runtime/device.cuh"

// A block takes one job, and each of its threads is a lane.
constexpr int block_warps = 4, block_threads = block_warps * warp_size;

__device__ inline lane own_lane() {
    return {.x = static_cast<int>(threadIdx.x),
            .y = static_cast<int>(threadIdx.y),
            .columns = warp_size,
            .rows = block_warps};
}

template <void (*formula)(const align_work *, int, lane)>
__global__ void __launch_bounds__(block_threads)
    step_kernel(const __grid_constant__ align_work work) {
    formula(&work, blockIdx.x, own_lane());
}

template <typename Sums, void (*add)(const align_work *, int, lane, Sums *),
          void (*end)(const align_work *, int, const Sums *)>
__global__ void __launch_bounds__(block_threads)
    sum_kernel(const __grid_constant__ align_work work) {
    constexpr int count = sizeof(Sums) / sizeof(float);
    __shared__ float of_warps[block_warps][count];
    Sums sums = {};
    add(&work, blockIdx.x, own_lane(), &sums);
    float *numbers = reinterpret_cast<float *>(&sums);
#pragma unroll
    for (int i = 0; i < count; i++) {
        const float sum = warp_sum(numbers[i]);
        if (threadIdx.x == 0)
            of_warps[threadIdx.y][i] = sum;
    }
    __syncthreads();
    if (!lane_leads(own_lane()))
        return;
#pragma unroll
    for (int i = 0; i < count; i++) {
        numbers[i] = 0;
        for (int warp = 0; warp < block_warps; warp++)
            numbers[i] += of_warps[warp][i];
    }
    end(&work, blockIdx.x, &sums);
}

template <void (*kernel)(align_work)>
static void run(device *base, const align_work *work, int jobs) {
    kernel<<<jobs, dim3(warp_size, block_warps), 0, gpu_of(base)->compute>>>(*work);
}

// It always takes a whole batch, so that there is one plan.
static status transform(device *base, const align_shape *shape, complex32 *planes, int count,
                        bool inverse) {
    const fft_shape frames =
        fft_of_frames(inverse ? CUFFT_C2R : CUFFT_R2C, shape->box, shape->box, shape->batch);
    cufftHandle handle = 0;
    const status result = fft_cache_plan(&gpu_of(base)->ffts, frames, &handle);
    if (result != STATUS_OK || count == 0)
        return result;
    float2 *data = reinterpret_cast<float2 *>(planes);
    return cufft_check(inverse ? cufftExecC2R(handle, data, &data->x)
                               : cufftExecR2C(handle, &data->x, data),
                       "transforming images");
}

#define NAME_STEP(name) .run_##name = run<step_kernel<name##_step>>,
#define NAME_SUM(name, sums) .run_##name = run<sum_kernel<sums, name##_add, name##_end>>,

const align_backend gpu_align = {EACH_ALIGN_STEP(NAME_STEP) EACH_ALIGN_SUM(NAME_SUM).transform =
                                     transform};
