// Raw frames to padded rows of line integrals.
#include "core/numbers.h"
#include "gpu/tomo_plan.cuh"

constexpr int block_threads = 256;

__global__ void calibrate_kernel(scan shape, const void *flats, const void *darks, int64_t pixels,
                                 float *dark, float *open) {
    const int64_t pixel = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (pixel < pixels)
        calibrate_pixel(&shape, flats, darks, pixel, pixels, dark, open);
}

// Rare, so kept out of the loop's registers. `faults` is null for a second look at a pixel.
__device__ __noinline__ float repair(line row, int column, unsigned *faults) {
    if (faults)
        atomicAdd(&faults[line_fault(&row, column)], 1U);
    return line_repaired(&row, column);
}

struct correction {
    scan shape;
    const void *projections;
    const float *dark, *open;
    const view *views;
    int slices, padded;
    bool wide;
};

// A block makes one view's padded row for one pair. Per 2048² slice: reads 8 MB, writes 34 MB.
// The usual input, 16-bit counts, has a version of its own, without the tests of type and kind.
template <bool usual>
__global__ void __launch_bounds__(block_threads)
    correct_kernel(const __grid_constant__ correction job, const __grid_constant__ batch_axes axes,
                   float2 *__restrict__ rows, unsigned long long *faults) {
    constexpr int unroll = 4;
    __shared__ unsigned block_faults[PIXEL_FAULTS];
    __shared__ float edges[2][2];
    const int pair = blockIdx.y;
    const int columns = static_cast<int>(job.shape.columns);
    const bool has_second = 2 * pair + 1 < job.slices;
    line lines[2];
    axis pair_axes[2];
#pragma unroll
    for (int half = 0; half < 2; half++) {
        lines[half] = batch_line(&job.shape, job.projections, job.dark, job.open, job.slices,
                                 job.views[blockIdx.x].frame, 2 * pair + (has_second ? half : 0));
        if (usual) {
            lines[half].type = SAMPLE_UINT16;
            lines[half].kind = INPUT_COUNTS;
        }
        pair_axes[half] = axes.of[2 * pair + half];
    }
    if (threadIdx.x < PIXEL_FAULTS)
        block_faults[threadIdx.x] = 0;
    if (threadIdx.x < 4) {
        const line row = threadIdx.x / 2 ? lines[1] : lines[0];
        const int column = threadIdx.x % 2 ? columns - 1 : 0;
        const float value = line_measured(&row, column);
        edges[threadIdx.x / 2][threadIdx.x % 2] =
            isnan(value) ? repair(row, column, nullptr) : value;
    }
    __syncthreads();

    float2 *row = rows + (int64_t{pair} * gridDim.x + blockIdx.x) * job.padded;
    for (int start = threadIdx.x; start < job.padded; start += unroll * block_threads) {
        // All loads first, so that they are in flight together.
        float values[unroll][2];
#pragma unroll
        for (int i = 0; i < 2 * unroll; i++) {
            const int position = min(start + i / 2 * block_threads, job.padded - 1);
            const int column = padded_column(pair_axes[i % 2], position, job.padded);
            values[i / 2][i % 2] = column >= 0 && column < columns
                                       ? line_measured(&lines[i % 2], column)
                                       : edges[i % 2][column > 0];
        }
#pragma unroll
        for (int i = 0; i < unroll; i++) {
            const int position = start + i * block_threads;
            if (position >= job.padded)
                break;
#pragma unroll
            for (int half = 0; half < 2; half++) {
                const int column = padded_column(pair_axes[half], position, job.padded);
                if (isnan(values[i][half]))
                    values[i][half] = repair(lines[half], column,
                                             half == 0 || has_second ? block_faults : nullptr);
                if (job.wide)
                    values[i][half] *= overlap_weight(pair_axes[half], column, columns);
            }
            row[position] = make_float2(values[i][0], has_second ? values[i][1] : 0.0F);
        }
    }
    __syncthreads();
    if (threadIdx.x < PIXEL_FAULTS && block_faults[threadIdx.x] > 0)
        atomicAdd(&faults[threadIdx.x], static_cast<unsigned long long>(block_faults[threadIdx.x]));
}

void launch_correction(const tomo_plan *plan, const tomo_batch *batch, const batch_axes &axes) {
    const tomo_geometry *geometry = plan->geometry;
    const scan &shape = geometry->scan;
    cudaStream_t stream = plan->gpu->compute;
    const int64_t pixels = batch->slices * shape.columns;
    cudaMemsetAsync(plan->faults, 0, PIXEL_FAULTS * sizeof *plan->faults, stream);
    if (shape.kind == INPUT_COUNTS)
        calibrate_kernel<<<divide_up(pixels, block_threads), block_threads, 0, stream>>>(
            shape, batch->frames[ROLE_FLAT], batch->frames[ROLE_DARK], pixels, plan->dark,
            plan->open);
    const correction job = {shape,
                            batch->frames[ROLE_PROJECTION],
                            plan->dark,
                            plan->open,
                            plan->views,
                            batch->slices,
                            geometry->padded,
                            geometry->method.wide};
    const bool usual = shape.kind == INPUT_COUNTS && shape.types[ROLE_PROJECTION] == SAMPLE_UINT16;
    const auto kernel = usual ? correct_kernel<true> : correct_kernel<false>;
    kernel<<<dim3(geometry->view_count, pairs_of(batch->slices)), block_threads, 0, stream>>>(
        job, axes, plan->first, plan->faults);
}
