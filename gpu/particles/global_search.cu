// Tensor cores rank the projections, and the best of them are scored again in single precision.
#include "gpu/particles/global_search.cuh"

#include "core/memory.h"
#include "gpu/particles/tensor_product.cuh"

#include <stdlib.h>

constexpr int block_threads = 256, block_warps = block_threads / warp_size;
constexpr int64_t chunk_bytes = 512 * MEBIBYTE; // what a chunk of images aims for
static_assert(GLOBAL_MOST_KEPT <= block_threads);

// One of the score's two sums, as the tensor cores take it.
struct half_operands {
    int words;
    __half2 *projections, *images;
    float *scales; // for each image
};

struct global_plan {
    gpu_device *gpu;
    global_shape shape;
    int chunk; // the images that are searched at a time
    const complex32 *projections;

    frequency *frequencies;
    global_shift *shifts;
    complex32 *phases; // [shift][sample]
    float *priors;
    float *peaks; // of |P| at each sample. Dividing by them fits any spectrum into half precision.
    half_operands cross; // values by P
    half_operands power; // weights by |P|²
    float *ranks;        // [image][projection]: the scores in half precision
    int32_t *chosen;     // [image][kept]
    float *exact;        // [image][kept][shift]
};

// Every thread gets the highest.
template <typename T> __device__ inline T block_highest(T value) {
    __shared__ T of_warps[block_warps];
    for (int step = warp_size / 2; step > 0; step /= 2)
        value = max(value, __shfl_xor_sync(all_lanes, value, step));
    __syncthreads();
    if (threadIdx.x % warp_size == 0)
        of_warps[threadIdx.x / warp_size] = value;
    __syncthreads();
    for (int warp = 0; warp < block_warps; warp++)
        value = max(value, of_warps[warp]);
    return value;
}

__device__ inline float divided(float value, float peak) {
    return peak > 0 ? value / peak : 0.0F;
}

// A block takes one shift.
__global__ void phase_kernel(const global_plan plan) {
    const global_shift shift = plan.shifts[blockIdx.x];
    if (threadIdx.x == 0)
        plan.priors[blockIdx.x] = shift.prior;
    for (int k = threadIdx.x; k < plan.shape.samples; k += block_threads)
        plan.phases[int64_t{blockIdx.x} * plan.shape.samples + k] =
            global_shift_phase(plan.frequencies[k], shift);
}

// A block takes a fragment's projections. Numbers that are not negative are ordered as their bits.
__global__ void peak_kernel(const global_plan plan) {
    const int64_t first = int64_t{blockIdx.x} * fragment_rows;
    for (int k = threadIdx.x; k < plan.shape.samples; k += block_threads) {
        float peak = 0;
        for (int64_t i = first; i < smaller(first + fragment_rows, plan.shape.projections); i++) {
            const complex32 value = plan.projections[i * plan.shape.samples + k];
            peak = fmaxf(peak, fabsf(value.re) + fabsf(value.im));
        }
        atomicMax(reinterpret_cast<int *>(&plan.peaks[k]), __float_as_int(peak));
    }
}

// A block takes one projection.
__global__ void pack_projections_kernel(const global_plan plan) {
    const int samples = plan.shape.samples;
    const auto scaled = [&](int k) -> complex32 {
        if (k >= samples)
            return {0, 0};
        return complex_scaled(plan.projections[int64_t{blockIdx.x} * samples + k],
                              divided(1, plan.peaks[k]));
    };
    for (int word = threadIdx.x; word < plan.cross.words; word += block_threads) {
        const complex32 value = scaled(word);
        plan.cross.projections[projection_place(plan.cross.words, blockIdx.x, word)] =
            __floats2half2_rn(value.re, value.im);
    }
    for (int word = threadIdx.x; word < plan.power.words; word += block_threads) {
        const complex32 a = scaled(2 * word), b = scaled(2 * word + 1);
        plan.power.projections[projection_place(plan.power.words, blockIdx.x, word)] =
            __floats2half2_rn(a.re * a.re + a.im * a.im, b.re * b.re + b.im * b.im);
    }
}

// A block takes one image, and packs its weights too.
__global__ void scale_images_kernel(const global_plan plan, const global_batch batch) {
    const int samples = plan.shape.samples;
    const int64_t first = int64_t{blockIdx.x} * samples;
    const auto weight = [&](int k) {
        const bool has_one = batch.weights && k < samples;
        return has_one ? batch.weights[first + k] * plan.peaks[k] * plan.peaks[k] : 0.0F;
    };
    float top_value = 0, top_weight = 0;
    for (int k = threadIdx.x; k < samples; k += block_threads) {
        const complex32 value = batch.values[first + k];
        top_value = fmaxf(top_value, (fabsf(value.re) + fabsf(value.im)) * plan.peaks[k]);
        top_weight = fmaxf(top_weight, weight(k));
    }
    top_value = block_highest(top_value);
    top_weight = block_highest(top_weight);
    if (threadIdx.x == 0) {
        plan.cross.scales[blockIdx.x] = top_value;
        plan.power.scales[blockIdx.x] = -top_weight / 2;
    }
    for (int word = threadIdx.x; word < plan.power.words && batch.weights; word += block_threads)
        plan.power.images[image_place(plan.power.words, 1, blockIdx.x, 0, word)] =
            __floats2half2_rn(divided(weight(2 * word), top_weight),
                              divided(weight(2 * word + 1), top_weight));
}

// A block takes 16 images at one shift, and its threads fill a fragment at a time.
__global__ void pack_images_kernel(const global_plan plan, const global_batch batch) {
    const int samples = plan.shape.samples;
    const int shift = blockIdx.x, image = blockIdx.y * fragment_rows + threadIdx.y;
    if (image >= batch.count)
        return;
    const float gain = divided(1, plan.cross.scales[image]);
    for (int k = threadIdx.x; k < samples; k += fragment_words) {
        const complex32 value = complex_product(
            complex_scaled(batch.values[int64_t{image} * samples + k], gain * plan.peaks[k]),
            plan.phases[int64_t{shift} * samples + k]);
        plan.cross.images[image_place(plan.cross.words, plan.shape.shifts, image, shift, k)] =
            __floats2half2_rn(value.re, value.im);
    }
}

// A higher score, or an equal one of an earlier projection, has a higher key. None is 0.
using rank_key = unsigned long long;

__device__ inline rank_key key_of(const float *ranks, int projection) {
    const unsigned bits = __float_as_uint(ranks[projection]);
    const unsigned ordered = bits >> 31 ? ~bits : bits | 1U << 31;
    return rank_key{ordered} << 32 | ~static_cast<unsigned>(projection);
}

// A block takes one image. Each thread knows the best of its share of the projections. When that is
// chosen, all threads look for the next best of that share.
__global__ void __launch_bounds__(block_threads) choose_kernel(const global_plan plan) {
    const int count = plan.shape.projections;
    const float *ranks = plan.ranks + int64_t{blockIdx.x} * count;
    rank_key own = 0;
#pragma unroll 8
    for (int i = threadIdx.x; i < count; i += block_threads)
        own = max(own, key_of(ranks, i));
    for (int place = 0; place < plan.shape.kept; place++) {
        const rank_key best = block_highest(own);
        const int projection = ~static_cast<unsigned>(best);
        rank_key next = 0;
        for (int i = projection % block_threads + threadIdx.x * block_threads; i < count;
             i += block_threads * block_threads)
            if (key_of(ranks, i) < best)
                next = max(next, key_of(ranks, i));
        next = block_highest(next);
        if (own == best) {
            plan.chosen[int64_t{blockIdx.x} * plan.shape.kept + place] = projection;
            own = next;
        }
    }
}

// A warp takes a few of an image's chosen projections at a few shifts, with the samples across its
// lanes: 14 loads feed 100 operations.
constexpr int exact_projections = 4, exact_shifts = 8;
static_assert(exact_projections * exact_shifts == warp_size);

__global__ void __launch_bounds__(block_threads)
    exact_kernel(const global_plan plan, const global_batch batch) {
    const int samples = plan.shape.samples, kept = plan.shape.kept, shifts = plan.shape.shifts;
    const int64_t image = blockIdx.x;
    const int across = divide_up(shifts, exact_shifts);
    const int tile = blockIdx.y * block_warps + threadIdx.y;
    const int first = tile / across * exact_projections, first_shift = tile % across * exact_shifts;
    if (first >= kept)
        return;
    const complex32 *projections[exact_projections];
#pragma unroll
    for (int i = 0; i < exact_projections; i++)
        projections[i] = plan.projections +
                         int64_t{plan.chosen[image * kept + min(first + i, kept - 1)]} * samples;
    float sums[exact_projections][exact_shifts] = {}, powers[exact_projections] = {};
    for (int k = threadIdx.x; k < samples; k += warp_size) {
        const complex32 value = batch.values[image * samples + k];
        const float weight = batch.weights ? batch.weights[image * samples + k] : 0.0F;
        complex32 phases[exact_shifts];
#pragma unroll
        for (int j = 0; j < exact_shifts; j++)
            phases[j] = plan.phases[int64_t{min(first_shift + j, shifts - 1)} * samples + k];
#pragma unroll
        for (int i = 0; i < exact_projections; i++) {
            const complex32 projection = projections[i][k];
            const complex32 product = complex_product(value, complex_conjugate(projection));
            powers[i] += weight * (projection.re * projection.re + projection.im * projection.im);
#pragma unroll
            for (int j = 0; j < exact_shifts; j++)
                sums[i][j] =
                    fmaf(product.re, phases[j].re, fmaf(-product.im, phases[j].im, sums[i][j]));
        }
    }
    float own = 0;
#pragma unroll
    for (int lane = 0; lane < warp_size; lane++) {
        const int i = lane / exact_shifts;
        const float sum = warp_sum(sums[i][lane % exact_shifts] - powers[i] / 2);
        own = lane == threadIdx.x ? sum : own;
    }
    const int place = first + threadIdx.x / exact_shifts;
    const int shift = first_shift + threadIdx.x % exact_shifts;
    if (place < kept && shift < shifts)
        plan.exact[(image * kept + place) * shifts + shift] = own + plan.priors[shift];
}

// A block takes one image, and a thread one candidate, whose place is the number of better ones.
__global__ void sort_kernel(const global_plan plan, const global_batch batch) {
    __shared__ global_candidate all[GLOBAL_MOST_KEPT];
    const int kept = plan.shape.kept, shifts = plan.shape.shifts;
    const int64_t first = int64_t{blockIdx.x} * kept;
    const float *scores = plan.exact + (first + threadIdx.x) * shifts;
    const global_candidate own =
        global_candidate_of(plan.chosen[first + threadIdx.x], scores, shifts);
    all[threadIdx.x] = own;
    __syncthreads();
    int place = 0;
    for (int i = 0; i < kept; i++)
        place += all[i].score > own.score ||
                 (all[i].score == own.score && all[i].projection < own.projection);
    batch.candidates[first + place] = own;
    for (int shift = 0; shift < shifts && batch.scores; shift++)
        batch.scores[(first + place) * shifts + shift] = scores[shift];
}

// Calls each(&array, elements) for every array of the plan.
template <typename Each> static void for_each_array(global_plan *plan, Each each) {
    const global_shape &shape = plan->shape;
    const int64_t chunk = plan->chunk, projections = round_up(shape.projections, tile_projections);
    each(&plan->frequencies, shape.samples);
    each(&plan->shifts, shape.shifts);
    each(&plan->phases, int64_t{shape.shifts} * shape.samples);
    each(&plan->priors, shape.shifts);
    each(&plan->peaks, shape.samples);
    each(&plan->cross.projections, projections * plan->cross.words);
    each(&plan->cross.images, chunk * round_up(shape.shifts, tile_shifts) * plan->cross.words);
    each(&plan->cross.scales, chunk);
    each(&plan->power.projections, projections * plan->power.words);
    each(&plan->power.images, chunk * tile_shifts * plan->power.words);
    each(&plan->power.scales, chunk);
    each(&plan->ranks, chunk * shape.projections);
    each(&plan->chosen, chunk * shape.kept);
    each(&plan->exact, chunk * shape.kept * shape.shifts);
}

static global_plan sized_plan(const global_shape *shape) {
    constexpr int most_images = 1 << 16;
    global_plan plan = {};
    plan.shape = *shape;
    plan.cross.words = round_up(shape->samples, tile_words);
    plan.power.words = round_up(divide_up(shape->samples, 2), tile_words);
    const int64_t image_bytes =
        sizeof(float) * (shape->projections +
                         round_up(shape->shifts, tile_shifts) * (plan.cross.words + shape->kept));
    const int64_t chunks =
        divide_up(shape->batch, clamped(chunk_bytes / image_bytes, 1, most_images));
    plan.chunk = round_up(divide_up(shape->batch, chunks), tile_images);
    return plan;
}

static int64_t workspace_bytes(const device *, const global_shape *shape) {
    global_plan plan = sized_plan(shape);
    int64_t bytes = 0;
    for_each_array(&plan, [&](auto **array, int64_t count) { bytes += count * sizeof **array; });
    return bytes;
}

static status make_plan(device *base, const global_shape *shape, const global_grid *grid,
                        void **made) {
    assert(global_shape_is_valid(shape));
    global_plan *plan = static_cast<global_plan *>(malloc(sizeof(global_plan)));
    *made = plan;
    if (!plan)
        return fail_memory("the plan");
    *plan = sized_plan(shape);
    plan->gpu = gpu_of(base);
    status result = gpu_select(plan->gpu);
    for_each_array(plan, [&](auto **array, int64_t count) {
        if (result == STATUS_OK)
            result = gpu_zeroed_array(plan->gpu, array, count);
    });
    if (result != STATUS_OK)
        return result;
    device_copy_bytes(base, plan->frequencies, grid->frequencies,
                      shape->samples * sizeof(frequency));
    device_copy_bytes(base, plan->shifts, grid->shifts, shape->shifts * sizeof(global_shift));
    phase_kernel<<<shape->shifts, block_threads, 0, plan->gpu->compute>>>(*plan);
    return cuda_check(cudaGetLastError(), "planning the search");
}

static status set_projections(void *made, const complex32 *projections) {
    global_plan *plan = static_cast<global_plan *>(made);
    const int count = plan->shape.projections;
    cudaStream_t stream = plan->gpu->compute;
    plan->projections = projections;
    cudaMemsetAsync(plan->peaks, 0, plan->shape.samples * sizeof(float), stream);
    peak_kernel<<<divide_up(count, fragment_rows), block_threads, 0, stream>>>(*plan);
    pack_projections_kernel<<<count, block_threads, 0, stream>>>(*plan);
    return cuda_check(cudaGetLastError(), "preparing projections");
}

static tensor_product product_of(const global_plan &plan, const half_operands &operands,
                                 int count) {
    tensor_product product = {};
    product.projections = plan.shape.projections;
    product.images = count;
    product.shifts = 1;
    product.words = operands.words;
    product.projection_words = operands.projections;
    product.image_words = operands.images;
    product.scales = operands.scales;
    product.scores = plan.ranks;
    return product;
}

static status search_chunk(const global_plan &plan, const global_batch &batch) {
    const global_shape &shape = plan.shape;
    cudaStream_t stream = plan.gpu->compute;
    scale_images_kernel<<<batch.count, block_threads, 0, stream>>>(plan, batch);
    pack_images_kernel<<<dim3(shape.shifts, divide_up(batch.count, fragment_rows)),
                         dim3(fragment_words, fragment_rows), 0, stream>>>(plan, batch);
    tensor_product cross = product_of(plan, plan.cross, batch.count);
    cross.shifts = shape.shifts;
    cross.priors = plan.priors;
    status result = tensor_multiply(plan.gpu, cross);
    if (result == STATUS_OK && batch.weights) {
        tensor_product power = product_of(plan, plan.power, batch.count);
        power.adds = true;
        result = tensor_multiply(plan.gpu, power);
    }
    if (result != STATUS_OK)
        return result;
    choose_kernel<<<batch.count, block_threads, 0, stream>>>(plan);
    const int tiles =
        divide_up(shape.kept, exact_projections) * divide_up(shape.shifts, exact_shifts);
    exact_kernel<<<dim3(batch.count, divide_up(tiles, block_warps)), dim3(warp_size, block_warps),
                   0, stream>>>(plan, batch);
    sort_kernel<<<batch.count, shape.kept, 0, stream>>>(plan, batch);
    return cuda_check(cudaGetLastError(), "searching");
}

static status search(void *made, const global_batch *batch) {
    const global_plan &plan = *static_cast<global_plan *>(made);
    const global_shape &shape = plan.shape;
    assert(batch->count <= shape.batch && plan.projections);
    status result = STATUS_OK;
    for (int64_t first = 0; first < batch->count && result == STATUS_OK; first += plan.chunk) {
        global_batch chunk = *batch;
        chunk.count = smaller(plan.chunk, batch->count - first);
        chunk.values += first * shape.samples;
        chunk.candidates += first * shape.kept;
        if (chunk.weights)
            chunk.weights += first * shape.samples;
        if (chunk.scores)
            chunk.scores += first * shape.kept * shape.shifts;
        result = search_chunk(plan, chunk);
    }
    return result;
}

static void destroy(void *made) {
    global_plan *plan = static_cast<global_plan *>(made);
    if (!plan)
        return;
    for_each_array(plan, [&](auto **array, int64_t) { gpu_release(plan->gpu, {*array}); });
    free(plan);
}

const global_backend gpu_global = {.workspace_bytes = workspace_bytes,
                                   .plan = make_plan,
                                   .set_projections = set_projections,
                                   .search = search,
                                   .destroy = destroy};
