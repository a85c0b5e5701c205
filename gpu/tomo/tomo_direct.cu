#include "gpu/tomo/tomo_direct.cuh"

#include "core/numbers.h"
#include "tomo/analytic/slice.h"

constexpr int block_side = 16, rows_per_thread = 4;

__global__ void direct_filter_kernel(float2 *rows, const gridding_view *views,
                                     const float *response, int padded) {
    float2 *row = rows + (int64_t{blockIdx.y} * gridDim.x + blockIdx.x) * padded;
    const float weight = views[blockIdx.x].weight;
    for (int k = threadIdx.x; k < padded; k += blockDim.x) {
        const float gain = weight * centered_response(response, k, padded);
        row[k] = make_float2(gain * row[k].x, gain * row[k].y);
    }
}

void launch_direct_filter(const tomo_plan *plan, int slices) {
    const tomo_geometry *geometry = plan->geometry;
    direct_filter_kernel<<<dim3(geometry->view_count, pairs_of(slices)), 256, 0,
                           plan->gpu->compute>>>(plan->first, plan->views, plan->response,
                                                 geometry->padded);
}

__device__ inline float2 interpolate(const float2 *middle, float position) {
    const float below = floorf(position);
    const float2 a = __ldg(middle + static_cast<int>(below));
    const float2 b = __ldg(middle + static_cast<int>(below) + 1);
    return make_float2(a.x + (position - below) * (b.x - a.x),
                       a.y + (position - below) * (b.y - a.y));
}

// A thread sums four pixels of a pair; neighbours read the same few lines of the cache.
__global__ void __launch_bounds__(block_side *block_side)
    direct_kernel(const float2 *rows, const gridding_view *views,
                  const __grid_constant__ batch_axes axes, int view_count, int padded, int size,
                  int slices, sample_type type, void *output) {
    const int column = blockIdx.x * block_side + threadIdx.x;
    const int first_row = (blockIdx.y * block_side + threadIdx.y) * rows_per_thread;
    const int pair = blockIdx.z;
    if (column >= size)
        return;
    const float first = axes.of[2 * pair].fraction, second = axes.of[2 * pair + 1].fraction;
    bool wanted = false;
    for (int i = 0; i < rows_per_thread; i++)
        wanted |= first_row + i < size && slice_inside(first_row + i, column, size);

    float2 sums[rows_per_thread] = {};
    const float2 *middle = rows + int64_t{pair} * view_count * padded + padded / 2;
    for (int index = 0; index < view_count && wanted; index++, middle += padded) {
        const gridding_view current = views[index];
#pragma unroll
        for (int i = 0; i < rows_per_thread; i++) {
            const float position = slice_to_detector(&current, first_row + i, column, size);
            float2 value = interpolate(middle, position + first);
            if (second != first)
                value.y = interpolate(middle, position + second).y;
            sums[i] = make_float2(sums[i].x + value.x, sums[i].y + value.y);
        }
    }
#pragma unroll
    for (int i = 0; i < rows_per_thread; i++) {
        if (first_row + i >= size)
            break;
        const bool inside = slice_inside(first_row + i, column, size);
        const int64_t target = (int64_t{2} * pair * size + first_row + i) * size + column;
        sample_store(type, output, target, inside ? sums[i].x : 0.0F);
        if (2 * pair + 1 < slices)
            sample_store(type, output, target + int64_t{size} * size, inside ? sums[i].y : 0.0F);
    }
}

void launch_direct(const tomo_plan *plan, int slices, const batch_axes &axes, void *output) {
    const tomo_geometry *geometry = plan->geometry;
    const int size = geometry->settings.size;
    const dim3 blocks(divide_up(size, block_side), divide_up(size, block_side * rows_per_thread),
                      pairs_of(slices));
    direct_kernel<<<blocks, dim3(block_side, block_side), 0, plan->gpu->compute>>>(
        plan->first, plan->views, axes, geometry->view_count, geometry->padded, size, slices,
        geometry->settings.output_type, output);
}
