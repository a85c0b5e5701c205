#include "gpu/particles/refinement.cuh"

#include "gpu/particles/cells.cuh"
#include "gpu/runtime/device.cuh"

constexpr int block_threads = 256;
constexpr int compare_threads = 128;

template <typename Step, void (*formula)(const Step *, int, int, int)>
__global__ void __launch_bounds__(block_threads)
    refine_step_kernel(const __grid_constant__ Step step, grid over) {
    const int64_t place = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (place < int64_t{over.columns} * over.rows)
        formula(&step, place % over.columns, place / over.columns, blockIdx.y);
}

template <typename Step, void (*formula)(const Step *, int, int, int)>
static void run_step(device *base, const Step *step, grid over) {
    const dim3 blocks(divide_up(int64_t{over.columns} * over.rows, block_threads), over.frames);
    if (grid_size(over) > 0 && gpu_select(gpu_of(base)) == STATUS_OK)
        refine_step_kernel<Step, formula>
            <<<blocks, block_threads, 0, gpu_of(base)->compute>>>(*step, over);
}

// Always all planes, so that a short last batch needs no plan of its own.
static status transform(device *base, const planes_step *step, int count, int capacity) {
    gpu_device *gpu = gpu_of(base);
    float2 *planes = reinterpret_cast<float2 *>(step->planes);
    const int64_t length = plane_length(step->box);
    cufftHandle handle = 0;
    const status result = fft_cache_plan(
        &gpu->ffts, fft_of_frames(CUFFT_R2C, step->box, step->box, capacity), &handle);
    if (result != STATUS_OK)
        return result;
    cudaMemsetAsync(planes + count * length, 0, (capacity - count) * length * sizeof *planes,
                    gpu->compute);
    return cufft_check(cufftExecR2C(handle, &planes->x, planes), "transforming images");
}

struct both_maps {
    padded_map halves[2];
};

// A block takes one trial. It is bound by reading the map: four rows of two cells for each sample.
__global__ void __launch_bounds__(compare_threads)
    compare_kernel(const __grid_constant__ trials all, const __grid_constant__ both_maps maps,
                   trial_sums *sums) {
    __shared__ trial_sums of_warps[compare_threads / warp_size];
    const trial_view view = trial_view_of(&all, maps.halves, blockIdx.x);
    trial_sums own = {};
    for (int sample = 1 + threadIdx.x; sample < all.samples; sample += compare_threads) {
        fetched_sample fetched;
        if (trial_fetch(&view, sample, &fetched))
            trial_add(&view.pose, &fetched, own.values, 1);
    }
#pragma unroll
    for (int i = 0; i < TRIAL_SUMS; i++) {
        const float sum = warp_sum(own.values[i]);
        if (threadIdx.x % warp_size == 0)
            of_warps[threadIdx.x / warp_size].values[i] = sum;
    }
    __syncthreads();
    if (threadIdx.x >= TRIAL_SUMS)
        return;
    float sum = 0;
    for (const trial_sums &of_warp : of_warps)
        sum += of_warp.values[threadIdx.x];
    sums[blockIdx.x].values[threadIdx.x] = sum;
}

static void compare(device *base, const trials *all, const padded_map maps[2], trial_sums *sums) {
    if (all->count > 0 && gpu_select(gpu_of(base)) == STATUS_OK)
        compare_kernel<<<all->count, compare_threads, 0, gpu_of(base)->compute>>>(
            *all, {{maps[0], maps[1]}}, sums);
}

// Two threads share a sample. The trials are the grid's fast index: the blocks in flight then work
// at the same radius, and find much of that shell in the cache.
__global__ void __launch_bounds__(block_threads)
    insert_trials_kernel(const __grid_constant__ trials all,
                         const __grid_constant__ insertion into) {
    const int sample = (blockIdx.y * block_threads + threadIdx.x) / 2;
    if (sample >= all.samples)
        return;
    const pose_trial &own = all.list[blockIdx.x];
    const particle &of_image = all.spectra.particles[own.image];
    const sample_index index = all.spectra.indices[sample];
    const frequency at = optics_frequency(&all.spectra.groups[of_image.group], index.x, index.y);
    if (frequency_is_within(at, all.radius))
        add_to_cells(into.cells + of_image.half * sums_cells(into.box), into.box,
                     section_point(own.pose.axes, at),
                     trial_contribution(&all, &own, &into, sample, at));
}

static void insert(device *base, const trials *all, const insertion *into) {
    const dim3 blocks(all->count, divide_up(2 * all->samples, block_threads));
    if (all->count > 0 && gpu_select(gpu_of(base)) == STATUS_OK)
        insert_trials_kernel<<<blocks, block_threads, 0, gpu_of(base)->compute>>>(*all, *into);
}

#define NAME_STEP(name) .name = run_step<name##_step, name##_at>,

const refine_backend gpu_refine = {EACH_REFINE_STEP(NAME_STEP).transform = transform,
                                   .compare = compare, .insert = insert};
