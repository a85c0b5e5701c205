// Both directions work in the plan of filtered back-projection, and the adjoint shares its
// gridding. Per 2048² slice from 1500 views, the forward projection moves 150 MB and the adjoint
// 190 MB.
#include "gpu/tomo/fourier_pair.cuh"

#include "core/memory.h"
#include "gpu/tomo/block_fft.cuh"
#include "gpu/tomo/fourier_interpolate.cuh"
#include "gpu/tomo/fourier_lines.cuh"
#include "gpu/tomo/tomo.cuh"
#include "gpu/tomo/tomo_fourier.cuh"
#include "gpu/tomo/tomo_gather.cuh"

#include <stdlib.h>
#include <type_traits>

constexpr int copy_threads = 256;
// More than a transform has, which keeps its threads to 64 registers.
constexpr int most_fft_threads = 512;
static_assert(fft_longest / fft_share <= most_fft_threads, "a block holds the longest row");

struct pair_plan {
    tomo_plan *gridding;
    gpu_patchwork patchwork;
};

struct line_number {
    int pair, line;
};

// A block has one line. Blocks that run together read neighbouring elements of the source.
template <typename Source> __device__ inline line_number own_line(int pairs) {
    const int block = blockIdx.x, lines = gridDim.x / pairs;
    if constexpr (std::is_same_v<Source, lines_of_spectra>)
        return {.pair = block % pairs, .line = block / pairs};
    return {.pair = block / lines, .line = block % lines};
}

template <bool inverse, typename Source, typename Target>
__global__ void __launch_bounds__(most_fft_threads, 2)
    transform_kernel(const __grid_constant__ Source source, const __grid_constant__ Target target,
                     int pairs, int length) {
    extern __shared__ float2 row[];
    const line_number own = own_line<Source>(pairs);
    block_fft<inverse>(source.at(own.pair, own.line), target.at(own.pair, own.line), row, length);
}

template <typename Source, typename Target>
__global__ void __launch_bounds__(copy_threads)
    copy_kernel(const __grid_constant__ Source source, const __grid_constant__ Target target,
                int pairs, int length) {
    const line_number own = own_line<Source>(pairs);
    const auto from = source.at(own.pair, own.line);
    const auto to = target.at(own.pair, own.line);
    for (int position = threadIdx.x; position < length; position += copy_threads)
        to.write(position, from.read(position));
}

// Lines that are too long for a block go through cuFFT, in `room`. A dense target is its own room.
template <bool inverse, typename Source, typename Target>
static status transform_lines(gpu_device *gpu, int pairs, const Source &source, dense_lines room,
                              const Target &target) {
    const int length = room.length, blocks = pairs * room.count;
    if (length <= fft_longest) {
        transform_kernel<inverse>
            <<<blocks, length / fft_share, fft_slot(length) * sizeof(float2), gpu->compute>>>(
                source, target, pairs, length);
        return STATUS_OK;
    }
    copy_kernel<<<blocks, copy_threads, 0, gpu->compute>>>(source, room, pairs, length);
    const status result = fft_cache_rows(&gpu->ffts, room.data, length, blocks,
                                         inverse ? CUFFT_INVERSE : CUFFT_FORWARD);
    if constexpr (!std::is_same_v<Target, dense_lines>)
        copy_kernel<<<blocks, copy_threads, 0, gpu->compute>>>(room, target, pairs, length);
    return result;
}

// The arrays that both directions pass through.
struct stations {
    lines_of_voxels voxels;
    dense_lines half_done, cells, padded_rows;
    lines_of_views views;
};

static stations stations_of(const tomo_plan *plan, const fourier_batch *batch) {
    const tomo_geometry *geometry = plan->geometry;
    const int size = geometry->settings.size, grid = geometry->grid, padded = geometry->padded;
    return {.voxels = {.batch = *batch,
                       .deapodization = plan->deapodization,
                       .size = size,
                       .grid = grid},
            .half_done = {.data = plan->second, .count = size, .length = grid},
            .cells = {.data = plan->first, .count = grid, .length = grid},
            .padded_rows = {.data = plan->first, .count = geometry->view_count, .length = padded},
            .views = {.batch = *batch, .views = plan->views, .padded = padded}};
}

static status forward(void *made, const fourier_batch *batch) {
    const pair_plan *both = static_cast<const pair_plan *>(made);
    const tomo_plan *plan = both->gridding;
    const int pairs = pairs_of(batch->slices);
    const stations at = stations_of(plan, batch);
    const columns_of_lines columns = {
        .lines = at.half_done, .middle = at.voxels.size / 2, .first_column = 0};
    const lines_of_spectra spectra = {.spectra = plan->second,
                                      .views = plan->views,
                                      .padded = plan->geometry->padded,
                                      .highest = plan->geometry->highest,
                                      .pairs = pairs};
    status result = transform_lines<false>(plan->gpu, pairs, at.voxels, at.half_done, at.half_done);
    if (result == STATUS_OK)
        result = transform_lines<false>(plan->gpu, pairs, columns, at.cells, at.cells);
    if (result != STATUS_OK)
        return result;
    launch_interpolate(plan, both->patchwork, batch->slices);
    return transform_lines<true>(plan->gpu, pairs, spectra, at.padded_rows, at.views);
}

static status adjoint(void *made, const fourier_batch *batch) {
    const tomo_plan *plan = static_cast<const pair_plan *>(made)->gridding;
    const int pairs = pairs_of(batch->slices), grid = plan->geometry->grid;
    const stations at = stations_of(plan, batch);
    const columns_of_lines columns = {
        .lines = at.cells, .middle = 0, .first_column = -(at.voxels.size / 2)};
    status result =
        transform_lines<false>(plan->gpu, pairs, at.views, at.padded_rows, at.padded_rows);
    if (result != STATUS_OK)
        return result;
    launch_spectra(plan, batch->slices, batch_axes{});
    launch_gather(plan, batch->slices);
    result = fft_cache_rows(&plan->gpu->ffts, plan->first, grid, pairs * grid, CUFFT_INVERSE);
    if (result != STATUS_OK)
        return result;
    return transform_lines<true>(plan->gpu, pairs, columns, at.half_done, at.voxels);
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
