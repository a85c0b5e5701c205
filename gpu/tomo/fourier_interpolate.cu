// A block holds a patch of the grid in shared memory, for 16 pairs of slices. It takes the patch's
// samples in rounds: first a thread finds one sample's 5 + 5 kernel weights, then half a warp sums
// that sample for all the pairs. Shared memory sets the pace, with 25 loads for each sample.
#include "gpu/tomo/fourier_interpolate.cuh"

#include <cuda_pipeline.h>

constexpr int block_pairs = 16, block_threads = 256, round_samples = 128;
constexpr int patch_columns = gpu_patch_shape.columns;
constexpr int patch_cells = patch_columns * gpu_patch_shape.rows;

struct alignas(16) weighted_sample {
    float along_u[KERNEL_WIDTH], along_v[KERNEL_WIDTH];
    int corner;     // the kernel's first cell in the patch
    unsigned place; // in the spectra
};

// The odd pitch puts a cell's pairs in different banks.
using patch_of_pairs = float2[block_pairs][patch_cells + 1];

struct interpolation {
    const float2 *cells;
    const gridding_view *views;
    const patch *patches;
    const uint32_t *places;
    float2 *spectra;
    int padded, grid, pairs;
    float beta;
};

// Only starts the copies.
__device__ inline void load_patch(patch_of_pairs &cells, const interpolation &job, const patch &own,
                                  int first_pair) {
    const int64_t plane = int64_t{job.grid} * job.grid;
    const int pairs = min(block_pairs, job.pairs - first_pair);
    for (int cell = threadIdx.x; cell < patch_cells; cell += block_threads) {
        const int u = wrapped(own.u + cell % patch_columns, job.grid);
        const int v = wrapped(own.v + cell / patch_columns, job.grid);
        const float2 *source = job.cells + first_pair * plane + int64_t{v} * job.grid + u;
        for (int pair = 0; pair < pairs; pair++, source += plane)
            __pipeline_memcpy_async(&cells[pair][cell], source, sizeof(float2));
    }
    __pipeline_commit();
}

// Returns the first cell that the weights belong to.
__device__ inline int find_weights(float position, float beta, float *weights) {
    const float first = ceilf(position - KERNEL_RADIUS);
#pragma unroll
    for (int tap = 0; tap < KERNEL_WIDTH; tap++)
        weights[tap] = kernel_value(position - (first + tap), beta);
    return static_cast<int>(first);
}

__device__ inline weighted_sample weigh_sample(const interpolation &job, const patch &own,
                                               unsigned place) {
    const gridding_view *view = &job.views[place / job.padded];
    const int k = static_cast<int>(place % job.padded) - job.padded / 2;
    weighted_sample sample;
    const int u = find_weights(patch_position(k, view->step_u, own.u, patch_columns), job.beta,
                               sample.along_u);
    const int v = find_weights(patch_position(k, view->step_v, own.v, gpu_patch_shape.rows),
                               job.beta, sample.along_v);
    sample.corner = v * patch_columns + u;
    sample.place = place;
    return sample;
}

__device__ inline float2 sum_sample(const weighted_sample &sample, const float2 *cells) {
    float2 sum = make_float2(0, 0);
#pragma unroll
    for (int v = 0; v < KERNEL_WIDTH; v++) {
        float2 along = make_float2(0, 0);
#pragma unroll
        for (int u = 0; u < KERNEL_WIDTH; u++) {
            const float2 cell = cells[sample.corner + v * patch_columns + u];
            along.x = fmaf(sample.along_u[u], cell.x, along.x);
            along.y = fmaf(sample.along_u[u], cell.y, along.y);
        }
        sum.x = fmaf(sample.along_v[v], along.x, sum.x);
        sum.y = fmaf(sample.along_v[v], along.y, sum.y);
    }
    return sum;
}

// Per 2048² slice: reads 21 MB (and 14 MB again from the cache), writes 15 MB.
__global__ void __launch_bounds__(block_threads, 4)
    interpolate_kernel(const __grid_constant__ interpolation job) {
    __shared__ patch_of_pairs cells;
    __shared__ weighted_sample round[round_samples];
    const patch own = job.patches[blockIdx.x];
    const int first_pair = blockIdx.y * block_pairs;
    const int pair = threadIdx.x % block_pairs;
    load_patch(cells, job, own, first_pair);
    for (unsigned done = 0; done < own.count; done += round_samples) {
        const unsigned count = min(own.count - done, round_samples);
        if (threadIdx.x < count)
            round[threadIdx.x] = weigh_sample(job, own, job.places[own.first + done + threadIdx.x]);
        __pipeline_wait_prior(0);
        __syncthreads();
        if (first_pair + pair < job.pairs)
            for (unsigned i = threadIdx.x / block_pairs; i < count;
                 i += block_threads / block_pairs) {
                const weighted_sample sample = round[i];
                job.spectra[uint64_t{sample.place} * job.pairs + first_pair + pair] =
                    sum_sample(sample, cells[pair]);
            }
        __syncthreads();
    }
}

void launch_interpolate(const tomo_plan *plan, const gpu_patchwork &patchwork, int slices) {
    const interpolation job = {.cells = plan->first,
                               .views = plan->views,
                               .patches = patchwork.patches,
                               .places = patchwork.places,
                               .spectra = plan->second,
                               .padded = plan->geometry->padded,
                               .grid = plan->geometry->grid,
                               .pairs = pairs_of(slices),
                               .beta = plan->geometry->beta};
    const dim3 blocks(patchwork.patch_count, divide_up(job.pairs, block_pairs));
    interpolate_kernel<<<blocks, block_threads, 0, plan->gpu->compute>>>(job);
}
