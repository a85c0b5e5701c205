#include "gpu/tomo/tomo_fourier.cuh"

#include "core/numbers.h"
#include "tomo/analytic/slice.h"

constexpr int block_rows = 8; // a block is block_rows warps

__device__ inline complex32 as_complex(float2 value) {
    return {value.x, value.y};
}

// Filters, centres and transposes 32 frequencies of one view, for all pairs. Frequency k goes to
// place k + padded/2. Per 2048² slice: reads 34 MB, writes 34 MB.
__global__ void __launch_bounds__(warp_size *block_rows)
    spectra_kernel(const float2 *__restrict__ rows, float2 *__restrict__ spectra,
                   const gridding_view *views, const float *response,
                   const __grid_constant__ batch_axes axes, int view_count, int padded, int pairs) {
    __shared__ float2 tile[warp_size][warp_size + 1];
    const int blocks_per_view = padded / warp_size;
    const int index = blockIdx.x / blocks_per_view;
    const int first_place = blockIdx.x % blocks_per_view * warp_size;
    const int k = first_place + threadIdx.x - padded / 2;
    const float gain = views[index].weight * response[abs(k)];
    const float offset = views[index].offset;

    float2 values[warp_size / block_rows];
#pragma unroll
    for (int i = 0; i < warp_size / block_rows; i++) {
        const int pair = min(static_cast<int>(threadIdx.y) + i * block_rows, pairs - 1);
        values[i] = rows[(int64_t{pair} * view_count + index) * padded + wrapped(k, padded)];
    }
#pragma unroll
    for (int i = 0; i < warp_size / block_rows; i++) {
        const int pair = threadIdx.y + i * block_rows;
        if (pair >= pairs)
            break;
        const float first = axes.of[2 * pair].fraction;
        const float second = axes.of[2 * pair + 1].fraction;
        const complex32 phase = shift_phase(k, first + offset, padded);
        complex32 value = complex_product(as_complex(values[i]), phase);
        if (second != first) {
            const float2 opposite =
                rows[(int64_t{pair} * view_count + index) * padded + wrapped(-k, padded)];
            value = pair_product(as_complex(values[i]), as_complex(opposite), phase,
                                 shift_phase(k, second + offset, padded));
        }
        tile[threadIdx.x][pair] = make_float2(gain * value.re, gain * value.im);
    }
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < pairs)
#pragma unroll
        for (int place = threadIdx.y; place < warp_size; place += block_rows)
            spectra[(int64_t{index} * padded + first_place + place) * pairs + threadIdx.x] =
                tile[place][threadIdx.x];
}

void launch_spectra(const tomo_plan *plan, int slices, const batch_axes &axes) {
    const tomo_geometry *geometry = plan->geometry;
    const unsigned blocks =
        static_cast<unsigned>(geometry->padded / warp_size) * geometry->view_count;
    spectra_kernel<<<blocks, dim3(warp_size, block_rows), 0, plan->gpu->compute>>>(
        plan->first, plan->second, plan->views, plan->response, axes, geometry->view_count,
        geometry->padded, pairs_of(slices));
}

// Keeps the slice's rows of [pair][v][u], as [pair][row][v], so that the second pass of the
// inverse transform also runs along memory, and over fewer rows. Reads 21 MB, writes 21 MB.
__global__ void __launch_bounds__(warp_size *block_rows)
    transpose_kernel(const float2 *__restrict__ cells, float2 *__restrict__ half_done, int grid,
                     int size) {
    __shared__ float2 tile[warp_size][warp_size + 1];
    const int first_row = blockIdx.x * warp_size;
    const int first_v = blockIdx.y * warp_size;
    const int64_t pair = blockIdx.z;
    const int u =
        wrapped(min(first_row + static_cast<int>(threadIdx.x), size - 1) - size / 2, grid);
#pragma unroll
    for (int i = 0; i < warp_size; i += block_rows)
        tile[threadIdx.y + i][threadIdx.x] =
            cells[(pair * grid + first_v + threadIdx.y + i) * grid + u];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < warp_size; i += block_rows) {
        const int row = first_row + threadIdx.y + i;
        if (row < size)
            half_done[(pair * size + row) * grid + first_v + threadIdx.x] =
                tile[threadIdx.x][threadIdx.y + i];
    }
}

void launch_transpose(const tomo_plan *plan, int slices) {
    const int grid = plan->geometry->grid;
    const int size = plan->geometry->settings.size;
    const dim3 blocks(divide_up(size, warp_size), grid / warp_size, pairs_of(slices));
    transpose_kernel<<<blocks, dim3(warp_size, block_rows), 0, plan->gpu->compute>>>(
        plan->first, plan->second, grid, size);
}

// A block crops, corrects, masks and separates one row of a pair. Reads 13 MB, writes 17 MB.
__global__ void __launch_bounds__(warp_size *block_rows)
    unpack_kernel(const float2 *__restrict__ transformed, const float *__restrict__ deapodization,
                  int grid, int size, int slices, sample_type type, void *__restrict__ output) {
    constexpr int unroll = 4, threads = warp_size * block_rows;
    const int row = blockIdx.x;
    const int pair = blockIdx.y;
    const float2 *source = transformed + (int64_t{pair} * size + row) * grid;
    const int64_t target = (int64_t{2} * pair * size + row) * size;
    const float row_gain = deapodization[row];
    for (int start = threadIdx.x; start < size; start += unroll * threads) {
        float2 values[unroll];
#pragma unroll
        for (int i = 0; i < unroll; i++) {
            const int column = start + i * threads;
            values[i] = column < size && slice_inside(row, column, size)
                            ? source[wrapped(column - size / 2, grid)]
                            : make_float2(0, 0);
        }
#pragma unroll
        for (int i = 0; i < unroll; i++) {
            const int column = start + i * threads;
            if (column >= size)
                break;
            const float gain = row_gain * deapodization[column];
            sample_store(type, output, target + column, gain * values[i].x);
            if (2 * pair + 1 < slices)
                sample_store(type, output, target + int64_t{size} * size + column,
                             gain * values[i].y);
        }
    }
}

void launch_unpack(const tomo_plan *plan, int slices, void *output) {
    const tomo_geometry *geometry = plan->geometry;
    const int size = geometry->settings.size;
    unpack_kernel<<<dim3(size, pairs_of(slices)), warp_size * block_rows, 0, plan->gpu->compute>>>(
        plan->second, plan->deapodization, geometry->grid, size, slices,
        geometry->settings.output_type, output);
}
