#include "gpu/particles/align.cuh"

#include "core/memory.h"
#include "core/numbers.h"
#include "gpu/particles/align_search.cuh"
#include "particles/cube.h"

#include <stdlib.h>

constexpr int block_threads = 256;
// The sizes that a chunk's rings, and a block's correlations, aim for.
constexpr int64_t chunk_bytes = 256 * MEBIBYTE, block_bytes = 512 * MEBIBYTE;

// A block takes one image.
__global__ void pick_kernel(const void *images, sample_type type, const int32_t *picks, int box,
                            float2 *planes) {
    float *rows = &planes[blockIdx.x * plane_length(box)].x;
    for (int pixel = threadIdx.x; pixel < box * box; pixel += block_threads)
        rows[pixel / box * 2 * (box / 2 + 1) + pixel % box] =
            sample_load(type, images, int64_t{picks[blockIdx.x]} * box * box + pixel);
}

__global__ void matched_filter_kernel(const particle *particles, const optics_group *groups,
                                      const float *typical, int box, float2 *planes,
                                      float2 *spectra) {
    const int width = box / 2 + 1;
    const particle &own = particles[blockIdx.x];
    for (int k = threadIdx.x; k < box * width; k += block_threads) {
        const int64_t place = blockIdx.x * plane_length(box) + k;
        const complex32 gain = matched_filter(&own.ctf, &groups[own.group], typical, k % width,
                                              signed_frequency(k / width, box));
        const float2 value = spectra[place] = planes[place];
        const complex32 filtered =
            complex_product({value.x, value.y}, complex_scaled(gain, 1.0F / (box * box)));
        planes[place] = make_float2(filtered.re, filtered.im);
    }
}

// A warp takes one particle through all the steps; every lane solves the same small system.
__global__ void __launch_bounds__(warp_size)
    refine_kernel(const float2 *spectra, padded_map map, float spacing, const optics_group *groups,
                  particle *particles, float *scores) {
    const int box = map.box;
    const float2 *spectrum = spectra + blockIdx.x * plane_length(box);
    particle own = particles[blockIdx.x];
    float score = 0;
    for (int step = 0; step <= REFINE_STEPS; step++) {
        const int limit = refine_limit(step, spacing, box);
        fit sums = {};
        for (int k = threadIdx.x; k < (2 * limit + 1) * (limit + 1); k += warp_size) {
            const int x = k % (limit + 1), y = k / (limit + 1) - limit;
            const float2 value = spectrum[(y < 0 ? y + box : y) * (box / 2 + 1) + x];
            fit_add(&sums, &map, &own, &groups[own.group], x, y, limit, {value.x, value.y});
        }
#pragma unroll
        for (int i = 0; i <= FIT_TERMS; i++)
#pragma unroll
            for (int j = 0; j <= i; j++)
                sums.products[i][j] = warp_sum(sums.products[i][j]);
        score = fit_score(&sums);
        if (step < REFINE_STEPS)
            fit_apply(&sums, spacing, &own);
    }
    if (threadIdx.x == 0) {
        particles[blockIdx.x] = own;
        scores[blockIdx.x] = score;
    }
}

__global__ void class_kernel(const float2 *planes, const particle *particles,
                             const int32_t *classes, int box, float *sums) {
    const int64_t own = classes[blockIdx.x];
    const float *image = &planes[blockIdx.x * plane_length(box)].x;
    for (int pixel = threadIdx.x; pixel < box * box && own >= 0; pixel += block_threads)
        atomicAdd(&sums[own * box * box + pixel],
                  aligned_pixel(&particles[blockIdx.x], image, box, 2 * (box / 2 + 1), pixel % box,
                                pixel / box));
}

static int64_t class_pixels(const align_shape &shape) {
    return shape.has_map ? 0 : int64_t{shape.references} * shape.polar.box * shape.polar.box;
}

// Calls each(&array, elements) for every array of the plan.
template <typename Each> static void for_each_array(align_plan *plan, Each each) {
    const align_shape &shape = plan->shape;
    const polar &rings = shape.polar;
    const int64_t rows = int64_t{plan->chunk_images} * polar_shifts(&rings);
    each(&plan->spectra, shape.batch * plane_length(rings.box));
    each(&plan->images, shape.batch * plane_length(rings.box));
    each(&plan->numbers, shape.batch);
    each(&plan->groups, shape.group_count);
    each(&plan->particles, shape.batch);
    each(&plan->matches, shape.batch);
    each(&plan->scores, shape.batch);
    each(&plan->typical_ctf, rings.box + 1);
    each(&plan->map, shape.has_map ? cube_bytes(2 * rings.box) / sizeof(float2) : 0);
    each(&plan->sums, class_pixels(shape));
    each(&plan->samples, rows * rings.rings * rings.angles);
    each(&plan->rings, rows * row_length(rings));
    each(&plan->scales, rows);
    each(&plan->references, align_candidates(&shape) * row_length(rings));
    each(&plan->products, rows * plan->block_candidates * (rings.angles / 2 + 1));
    each(&plan->correlations, rows * plan->block_candidates * rings.angles);
    each(&plan->peaks, rows * align_candidates(&shape));
}

// Chunks and blocks of even size, since their transforms always run in full.
static align_plan sized_plan(const align_shape *shape) {
    align_plan plan = {};
    plan.shape = *shape;
    const int64_t shifts = polar_shifts(&shape->polar), candidates = align_candidates(shape);
    const int64_t most_images =
        larger(1, chunk_bytes / (shifts * row_length(shape->polar) * sizeof(float2)));
    plan.chunk_images = divide_up(shape->batch, divide_up(shape->batch, most_images));
    const int64_t most =
        larger(8, block_bytes / (plan.chunk_images * shifts * shape->polar.angles * sizeof(float)));
    plan.block_candidates =
        smaller(candidates, round_up(divide_up(candidates, divide_up(candidates, most)), 8));
    return plan;
}

static int64_t workspace_bytes(const device *, const align_shape *shape) {
    align_plan plan = sized_plan(shape);
    int64_t bytes = block_bytes; // for cuFFT
    for_each_array(&plan, [&](auto **array, int64_t count) { bytes += count * sizeof **array; });
    return bytes;
}

static status make_plan(device *base, const align_shape *shape, void **made) {
    align_plan *plan = static_cast<align_plan *>(malloc(sizeof(align_plan)));
    *made = plan;
    if (!plan)
        return fail_memory("the plan");
    *plan = sized_plan(shape);
    plan->gpu = gpu_of(base);
    status result = STATUS_OK;
    for_each_array(plan, [&](auto **array, int64_t count) {
        if (result == STATUS_OK)
            result = gpu_zeroed_array(plan->gpu, array, count);
    });
    return result;
}

// Errors show at the next fetch.
template <typename T>
static void send(align_plan *plan, T *array, const void *values, int64_t count) {
    cudaMemcpyAsync(array, values, count * sizeof(T), cudaMemcpyHostToDevice, plan->gpu->compute);
}

static status set_references(void *made, const align_references *references) {
    align_plan *plan = static_cast<align_plan *>(made);
    const align_shape &shape = plan->shape;
    const int box = shape.polar.box;
    cudaStream_t stream = plan->gpu->compute;
    status result = gpu_select(plan->gpu);
    send(plan, plan->groups, shape.groups, shape.group_count);
    send(plan, plan->typical_ctf, references->typical_ctf, box + 1);
    if (shape.has_map)
        send(plan, plan->map, references->map, cube_bytes(2 * box) / sizeof(float2));
    cudaMemsetAsync(plan->sums, 0, class_pixels(shape) * sizeof(float), stream);
    for (int first = 0; first < shape.references && result == STATUS_OK; first += shape.batch) {
        const int count = min(shape.batch, shape.references - first);
        cudaMemcpy2DAsync(plan->images, (box / 2 + 1) * sizeof(float2),
                          references->images + int64_t{first} * box * box, box * sizeof(float),
                          box * sizeof(float), int64_t{count} * box, cudaMemcpyHostToDevice,
                          stream);
        result = search_add_references(plan, first, count, false);
        if (result == STATUS_OK && shape.mirror)
            result = search_add_references(plan, shape.references + first, count, true);
    }
    if (result != STATUS_OK)
        return result;
    float scale = 0; // fetched only to wait, and to learn of any error
    return gpu_fetch(plan->gpu, &scale, plan->scales, 1);
}

static status filter_images(align_plan *plan, int count) {
    const int box = plan->shape.polar.box;
    cufftHandle handle = 0;
    status result = fft_cache_plan(&plan->gpu->ffts,
                                   fft_of_frames(CUFFT_R2C, box, box, plan->shape.batch), &handle);
    if (result == STATUS_OK)
        result = cufft_check(cufftExecR2C(handle, &plan->images->x, plan->images),
                             "transforming images");
    if (result != STATUS_OK)
        return result;
    matched_filter_kernel<<<count, block_threads, 0, plan->gpu->compute>>>(
        plan->particles, plan->groups, plan->typical_ctf, box, plan->images, plan->spectra);
    result = fft_cache_plan(&plan->gpu->ffts, fft_of_frames(CUFFT_C2R, box, box, plan->shape.batch),
                            &handle);
    if (result != STATUS_OK)
        return result;
    return cufft_check(cufftExecC2R(handle, plan->images, &plan->images->x), "filtering images");
}

static status match_images(void *made, const align_batch *batch, match *matches) {
    align_plan *plan = static_cast<align_plan *>(made);
    const align_shape &shape = plan->shape;
    assert(batch->count <= shape.batch);
    status result = gpu_select(plan->gpu);
    send(plan, plan->numbers, batch->picks, batch->count);
    send(plan, plan->particles, batch->particles, batch->count);
    pick_kernel<<<batch->count, block_threads, 0, plan->gpu->compute>>>(
        batch->images, shape.type, plan->numbers, shape.polar.box, plan->images);
    if (result == STATUS_OK && (shape.has_ctf || shape.has_map))
        result = filter_images(plan, batch->count);
    for (int first = 0; first < batch->count && result == STATUS_OK; first += plan->chunk_images)
        result = search_images(plan, first, min(plan->chunk_images, batch->count - first));
    if (result != STATUS_OK)
        return result;
    return gpu_fetch(plan->gpu, matches, plan->matches, batch->count);
}

static status refine(void *made, const align_batch *batch, float *scores) {
    align_plan *plan = static_cast<align_plan *>(made);
    send(plan, plan->particles, batch->particles, batch->count);
    refine_kernel<<<batch->count, warp_size, 0, plan->gpu->compute>>>(
        plan->spectra,
        {.values = reinterpret_cast<complex32 *>(plan->map), .box = plan->shape.polar.box},
        plan->shape.spacing, plan->groups, plan->particles, plan->scores);
    const status result = gpu_fetch(plan->gpu, scores, plan->scores, batch->count);
    if (result != STATUS_OK)
        return result;
    return gpu_fetch(plan->gpu, batch->particles, plan->particles, batch->count);
}

static status add_to_classes(void *made, const align_batch *batch, const int32_t *classes) {
    align_plan *plan = static_cast<align_plan *>(made);
    send(plan, plan->particles, batch->particles, batch->count);
    send(plan, plan->numbers, classes, batch->count);
    class_kernel<<<batch->count, block_threads, 0, plan->gpu->compute>>>(
        plan->images, plan->particles, plan->numbers, plan->shape.polar.box, plan->sums);
    float first = 0; // fetched only to wait, and to learn of any error
    return gpu_fetch(plan->gpu, &first, plan->sums, 1);
}

static status class_sums(void *made, float *sums) {
    align_plan *plan = static_cast<align_plan *>(made);
    return gpu_fetch(plan->gpu, sums, plan->sums, class_pixels(plan->shape));
}

static void destroy(void *made) {
    align_plan *plan = static_cast<align_plan *>(made);
    if (!plan)
        return;
    for_each_array(plan, [&](auto **array, int64_t) { gpu_release(plan->gpu, {*array}); });
    fft_cache_free_workspace(&plan->gpu->ffts); // it was counted as this plan's
    free(plan);
}

const align_backend gpu_align = {.workspace_bytes = workspace_bytes,
                                 .plan = make_plan,
                                 .set_references = set_references,
                                 .match = match_images,
                                 .refine = refine,
                                 .add_to_classes = add_to_classes,
                                 .class_sums = class_sums,
                                 .destroy = destroy};
