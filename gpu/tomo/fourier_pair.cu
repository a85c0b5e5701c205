// Both directions work in the plan of filtered back-projection. The adjoint shares its kernels, and
// the forward projection has their transposes.
#include "gpu/tomo/fourier_pair.cuh"

#include "core/memory.h"
#include "gpu/tomo/fourier_interpolate.cuh"
#include "gpu/tomo/tomo.cuh"
#include "gpu/tomo/tomo_fourier.cuh"
#include "gpu/tomo/tomo_gather.cuh"

#include <stdlib.h>

constexpr int block_rows = 8, block_threads = block_rows * warp_size;
constexpr int in_flight = 4; // loads of a thread, before it stores

struct pair_plan {
    tomo_plan *gridding;
    gpu_patchwork patchwork;
};

// The two kinds of lines. Their periodic rows lie as [pair][line][position].
struct lines_of_views {
    fourier_batch batch;
    const gridding_view *views;
    int count, length;

    __device__ pair_line at(int pair, int line) const {
        return pair_line_of_view(&batch, pair, &views[line], length);
    }
};

struct lines_of_voxels {
    fourier_batch batch;
    const float *deapodization;
    int count, length;

    __device__ pair_line at(int pair, int line) const {
        return pair_line_of_row(&batch, pair, line, deapodization, count, length);
    }
};

// A block fills one periodic row. Per 2048² slice: reads 17 MB and writes 21 MB of voxels, or 12 MB
// and 15 MB of views.
template <typename Lines>
__global__ void __launch_bounds__(block_threads)
    read_lines_kernel(const __grid_constant__ Lines lines, float2 *__restrict__ rows) {
    const pair_line line = lines.at(blockIdx.y, blockIdx.x);
    float2 *row = rows + (int64_t{blockIdx.y} * lines.count + blockIdx.x) * line.length;
    for (int first = threadIdx.x; first < line.length; first += in_flight * block_threads) {
        complex32 values[in_flight] = {};
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const int position = min(first + i * block_threads, line.length - 1);
            const int column = wrapped(position - line.start, line.length);
            if (column < line.columns)
                values[i] = pair_line_read(&line, column);
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            if (first + i * block_threads < line.length)
                row[first + i * block_threads] = make_float2(values[i].re, values[i].im);
    }
}

// The transpose of read_lines_kernel.
template <typename Lines>
__global__ void __launch_bounds__(block_threads)
    write_lines_kernel(const __grid_constant__ Lines lines, const float2 *__restrict__ rows) {
    const pair_line line = lines.at(blockIdx.y, blockIdx.x);
    const float2 *row = rows + (int64_t{blockIdx.y} * lines.count + blockIdx.x) * line.length;
    for (int first = threadIdx.x; first < line.columns; first += in_flight * block_threads) {
        float2 values[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const int column = min(first + i * block_threads, line.columns - 1);
            values[i] = row[wrapped(line.start + column, line.length)];
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            if (first + i * block_threads < line.columns)
                pair_line_write(&line, first + i * block_threads, {values[i].x, values[i].y},
                                lines.batch.adds);
    }
}

// The transpose of tomo_fourier.cu's transpose_kernel: from [pair][row][v] to [pair][v][u], with
// zeros beyond the slice's rows. Reads 21 MB, writes 26 MB.
__global__ void __launch_bounds__(block_threads)
    widen_kernel(const float2 *__restrict__ half_done, float2 *__restrict__ cells, int grid,
                 int size) {
    __shared__ float2 tile[warp_size][warp_size + 1];
    const int first_u = blockIdx.x * warp_size;
    const int first_v = blockIdx.y * warp_size;
    const int64_t pair = blockIdx.z;
#pragma unroll
    for (int i = 0; i < warp_size; i += block_rows) {
        const int row = wrapped(first_u + threadIdx.y + i + size / 2, grid);
        tile[threadIdx.y + i][threadIdx.x] =
            row < size ? half_done[(pair * size + row) * grid + first_v + threadIdx.x]
                       : make_float2(0, 0);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < warp_size; i += block_rows)
        cells[(pair * grid + first_v + threadIdx.y + i) * grid + first_u + threadIdx.x] =
            tile[threadIdx.x][threadIdx.y + i];
}

// The transpose of tomo_fourier.cu's spectra_kernel: from [view][frequency][pair] to
// [pair][view][frequency], 32 frequencies at a time. Reads 15 MB, writes 15 MB.
__global__ void __launch_bounds__(block_threads)
    separate_kernel(const float2 *__restrict__ spectra, float2 *__restrict__ rows,
                    const gridding_view *views, int view_count, int padded, int highest,
                    int pairs) {
    __shared__ float2 tile[warp_size][warp_size + 1];
    const int blocks_per_view = padded / warp_size;
    const int index = blockIdx.x / blocks_per_view;
    const int first_place = blockIdx.x % blocks_per_view * warp_size;
    const int k = first_place + threadIdx.x - padded / 2;
    const complex32 factor =
        complex_scaled(shift_phase(-k, views[index].offset, padded), views[index].weight);
#pragma unroll
    for (int i = 0; i < warp_size; i += block_rows) {
        const int place = first_place + threadIdx.y + i;
        const bool is_made =
            static_cast<int>(threadIdx.x) < pairs && abs(place - padded / 2) <= highest;
        tile[threadIdx.y + i][threadIdx.x] =
            is_made ? spectra[(int64_t{index} * padded + place) * pairs + threadIdx.x]
                    : make_float2(0, 0);
    }
    __syncthreads();
    for (int pair = threadIdx.y; pair < pairs; pair += block_rows) {
        const float2 sample = tile[threadIdx.x][pair];
        const complex32 value = complex_product({sample.x, sample.y}, factor);
        rows[(int64_t{pair} * view_count + index) * padded + wrapped(k, padded)] =
            make_float2(value.re, value.im);
    }
}

static lines_of_views views_of(const tomo_plan *plan, const fourier_batch *batch) {
    return {.batch = *batch,
            .views = plan->views,
            .count = plan->geometry->view_count,
            .length = plan->geometry->padded};
}

static lines_of_voxels voxels_of(const tomo_plan *plan, const fourier_batch *batch) {
    return {.batch = *batch,
            .deapodization = plan->deapodization,
            .count = plan->geometry->settings.size,
            .length = plan->geometry->grid};
}

template <typename Lines>
static status read_and_transform(gpu_device *gpu, const Lines &lines, float2 *rows) {
    const dim3 blocks(lines.count, pairs_of(lines.batch.slices));
    read_lines_kernel<<<blocks, block_threads, 0, gpu->compute>>>(lines, rows);
    return fft_cache_rows(&gpu->ffts, rows, lines.length, blocks.x * blocks.y, CUFFT_FORWARD);
}

template <typename Lines>
static status invert_and_write(gpu_device *gpu, const Lines &lines, float2 *rows) {
    const dim3 blocks(lines.count, pairs_of(lines.batch.slices));
    const status result =
        fft_cache_rows(&gpu->ffts, rows, lines.length, blocks.x * blocks.y, CUFFT_INVERSE);
    if (result == STATUS_OK)
        write_lines_kernel<<<blocks, block_threads, 0, gpu->compute>>>(lines, rows);
    return result;
}

static status transform_grid_rows(const tomo_plan *plan, int slices, int direction) {
    const int grid = plan->geometry->grid;
    return fft_cache_rows(&plan->gpu->ffts, plan->first, grid, int64_t{pairs_of(slices)} * grid,
                          direction);
}

static status forward(void *made, const fourier_batch *batch) {
    const pair_plan *both = static_cast<const pair_plan *>(made);
    const tomo_plan *plan = both->gridding;
    const tomo_geometry *geometry = plan->geometry;
    cudaStream_t stream = plan->gpu->compute;
    const int pairs = pairs_of(batch->slices);
    const dim3 block(warp_size, block_rows);
    status result = read_and_transform(plan->gpu, voxels_of(plan, batch), plan->second);
    if (result != STATUS_OK)
        return result;
    const unsigned tiles = geometry->grid / warp_size;
    widen_kernel<<<dim3(tiles, tiles, pairs), block, 0, stream>>>(
        plan->second, plan->first, geometry->grid, geometry->settings.size);
    result = transform_grid_rows(plan, batch->slices, CUFFT_FORWARD);
    if (result != STATUS_OK)
        return result;
    launch_interpolate(plan, both->patchwork, batch->slices);
    separate_kernel<<<geometry->padded / warp_size * geometry->view_count, block, 0, stream>>>(
        plan->second, plan->first, plan->views, geometry->view_count, geometry->padded,
        geometry->highest, pairs);
    return invert_and_write(plan->gpu, views_of(plan, batch), plan->first);
}

static status adjoint(void *made, const fourier_batch *batch) {
    const tomo_plan *plan = static_cast<const pair_plan *>(made)->gridding;
    status result = read_and_transform(plan->gpu, views_of(plan, batch), plan->first);
    if (result != STATUS_OK)
        return result;
    launch_spectra(plan, batch->slices, batch_axes{});
    launch_gather(plan, batch->slices);
    result = transform_grid_rows(plan, batch->slices, CUFFT_INVERSE);
    if (result != STATUS_OK)
        return result;
    launch_transpose(plan, batch->slices);
    return invert_and_write(plan->gpu, voxels_of(plan, batch), plan->second);
}

static int64_t workspace_bytes(const device *base, const tomo_geometry *geometry, int slices) {
    return gpu_fbp.workspace_bytes(base, geometry, slices) +
           patchwork_bytes(geometry, gpu_patch_shape);
}

static status upload_patchwork(gpu_device *gpu, const tomo_geometry *geometry,
                               gpu_patchwork *uploaded) {
    patchwork lists;
    status result = patchwork_create(geometry, gpu_patch_shape, &lists);
    uploaded->patch_count = lists.patch_count;
    if (result == STATUS_OK)
        result = gpu_array(gpu, &uploaded->patches, lists.patch_count, lists.patches);
    if (result == STATUS_OK)
        result = gpu_array(gpu, &uploaded->places, patchwork_samples(geometry), lists.places);
    if (result == STATUS_OK)
        result = cuda_check(cudaStreamSynchronize(gpu->compute), "receiving a table");
    patchwork_destroy(&lists);
    return result;
}

static status make_plan(device *base, const tomo_geometry *geometry, int slices, void **made) {
    pair_plan *both = static_cast<pair_plan *>(memory_zeroed(1, sizeof(pair_plan)));
    *made = both;
    if (!both)
        return fail_memory("the plan");
    void *gridding = nullptr;
    const status result = gpu_fbp.plan(base, geometry, slices, &gridding);
    both->gridding = static_cast<tomo_plan *>(gridding);
    if (result != STATUS_OK)
        return result;
    return upload_patchwork(gpu_of(base), geometry, &both->patchwork);
}

static void destroy(void *made) {
    pair_plan *both = static_cast<pair_plan *>(made);
    if (both->gridding)
        gpu_release(both->gridding->gpu, {both->patchwork.patches, both->patchwork.places});
    gpu_fbp.destroy(both->gridding);
    free(both);
}

const fourier_backend gpu_fourier = {.best_slices = 2 * warp_size,
                                     .workspace_bytes = workspace_bytes,
                                     .plan = make_plan,
                                     .forward = forward,
                                     .adjoint = adjoint,
                                     .destroy = destroy};
