#include "gpu/particles/map.cuh"

#include "core/memory.h"
#include "core/numbers.h"
#include "gpu/particles/cells.cuh"
#include "gpu/runtime/device.cuh"
#include "particles/cube.h"

#include <stdlib.h>

constexpr int block_threads = 256;

struct map_plan {
    gpu_device *gpu;
    map_shape shape;
    event_timer timer;
    cell *sums;
    float2 *spectra; // [pick][y][box/2 + 1], transformed in place
    particle *particles;
    optics_group *groups;
    int32_t *picks;
    float2 *padded; // [z][y][box + 1], transformed in place
    float *map, *shell_weights, *rotations;
};

// A warp takes one row of one image.
__global__ void load_kernel(const void *images, sample_type type, const int32_t *picks,
                            int slot_box, int box, float *rows) {
    const int y = blockIdx.x * blockDim.y + threadIdx.y;
    const int64_t from = int64_t{picks[blockIdx.y]} * slot_box * slot_box + y * box;
    const int64_t to = (int64_t{blockIdx.y} * box + y) * 2 * (box / 2 + 1);
    for (int x = threadIdx.x; x < box && y < box; x += warp_size)
        rows[to + x] = sample_load(type, images, from + x);
}

// Two threads share a sample. The images are the grid's fast index: the blocks in flight then work
// at about the same radius, and find much of that shell in the cache.
__global__ void __launch_bounds__(block_threads)
    insert_kernel(const float2 *spectra, const int32_t *picks, const particle *particles,
                  const optics_group *groups, int box, cell *sums) {
    constexpr int tile_width = 16, tile_height = block_threads / 2 / tile_width;
    const int image = blockIdx.x;
    const particle &own = particles[picks[image]];
    const optics_group &group = groups[own.group];
    const int width = group.box / 2 + 1;
    const int x = blockIdx.y * tile_width + threadIdx.x / 2 % tile_width;
    const int row = blockIdx.z * tile_height + threadIdx.x / 2 / tile_width;
    const int y = signed_frequency(row, group.box);
    if (row >= group.box || !sample_is_inserted(&group, x, y, box))
        return;
    const float2 value = spectra[(int64_t{image} * group.box + row) * width + x];
    const cell added = sample_contribution(&own, &group, x, y, {value.x, value.y});
    const grid_point point = sample_point(&own, optics_frequency(&group, x, y));
    add_to_cells(sums + own.half * sums_cells(box), box, point, added);
}

// A warp takes one shell.
__global__ void shell_kernel(sums_view view, float *shell_weights) {
    float sum = 0;
    for (int probe = threadIdx.x; probe < SHELL_PROBES; probe += warp_size)
        sum += probe_weight(&view, blockIdx.x, probe);
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        shell_weights[blockIdx.x] = sum / SHELL_PROBES;
}

// A block is a small brick, so that its rotated copies are compact too.
__global__ void divide_kernel(sums_view view, const float *rotations, int order,
                              const float *shell_weights, float2 *padded) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x > view.box || y >= 2 * view.box || z >= 2 * view.box)
        return;
    const complex32 value = map_coefficient(&view, rotations, order, shell_weights, x, y, z);
    padded[(int64_t{z} * 2 * view.box + y) * (view.box + 1) + x] = make_float2(value.re, value.im);
}

__global__ void crop_kernel(const float *padded, int box, float *map) {
    const int64_t row =
        int64_t{padded_place(blockIdx.y, box)} * 2 * box + padded_place(blockIdx.x, box);
    for (int x = threadIdx.x; x < box; x += block_threads)
        map[(int64_t{blockIdx.y} * box + blockIdx.x) * box + x] =
            padded[row * 2 * (box + 1) + padded_place(x, box)];
}

static int64_t spectra_length(const map_shape *shape) {
    return int64_t{shape->batch} * shape->slot_box * (shape->slot_box / 2 + 1);
}

static int64_t map_voxels(int box) {
    return int64_t{box} * box * box;
}

static int64_t workspace_bytes(const device *, const map_shape *shape) {
    const int64_t spectra = spectra_length(shape) * sizeof(float2);
    const int64_t padded = shape->transforms ? cube_bytes(2 * shape->box) : 0;
    // cuFFT may ask for as much again as it transforms.
    return 2 * sums_cells(shape->box) * sizeof(cell) + spectra + padded + larger(spectra, padded) +
           (shape->transforms ? map_voxels(shape->box) * sizeof(float) : 0) +
           shape->group_count * sizeof(optics_group) + 64 * MEBIBYTE;
}

// Always the full batch, so that a short last one needs no plan of its own.
static status plan_images(map_plan *plan, int box, cufftHandle *handle) {
    return fft_cache_plan(&plan->gpu->ffts, fft_of_frames(CUFFT_R2C, box, box, plan->shape.batch),
                          handle);
}

static status plan_map(map_plan *plan, cufftHandle *handle) {
    const long long side = 2 * plan->shape.box;
    return fft_cache_plan(&plan->gpu->ffts,
                          {.type = CUFFT_C2R, .rank = 3, .lengths = {side, side, side}, .batch = 1},
                          handle);
}

static status make_plan(device *base, const map_shape *shape, void **made) {
    map_plan *plan = static_cast<map_plan *>(memory_zeroed(1, sizeof(map_plan)));
    *made = plan;
    if (!plan)
        return fail_memory("the plan");
    gpu_device *gpu = plan->gpu = gpu_of(base);
    const int box = shape->box;
    plan->shape = *shape;
    cufftHandle handle = 0;
    status result = gpu_zeroed_array(gpu, &plan->sums, 2 * sums_cells(box));
    if (result == STATUS_OK)
        result = gpu_zeroed_array(gpu, &plan->spectra, spectra_length(shape));
    if (result == STATUS_OK)
        result = gpu_array(gpu, &plan->particles, shape->batch);
    if (result == STATUS_OK)
        result = gpu_array(gpu, &plan->picks, shape->batch);
    if (result == STATUS_OK)
        result = gpu_array(gpu, &plan->groups, shape->group_count, shape->groups);
    if (result == STATUS_OK)
        result = plan_images(plan, shape->slot_box, &handle);
    if (result == STATUS_OK && shape->transforms)
        result = gpu_array(gpu, &plan->padded, cube_bytes(2 * box) / sizeof(float2));
    if (result == STATUS_OK && shape->transforms)
        result = gpu_array(gpu, &plan->map, map_voxels(box));
    if (result == STATUS_OK && shape->transforms)
        result = gpu_array(gpu, &plan->shell_weights, box + 1);
    if (result == STATUS_OK && shape->transforms)
        result = plan_map(plan, &handle);
    if (result != STATUS_OK)
        return result;
    return cuda_check(cudaStreamSynchronize(gpu->compute), "clearing the sums");
}

static status insert(void *made, const map_batch *batch, double *seconds) {
    map_plan *plan = static_cast<map_plan *>(made);
    cudaStream_t stream = plan->gpu->compute;
    const int box = batch->box;
    constexpr int block_rows = block_threads / warp_size;
    float *rows = &plan->spectra->x;
    cufftHandle handle = 0;
    const int places = batch->picks[batch->count - 1] + 1;
    assert(places <= plan->shape.batch);
    *seconds = 0;
    status result = gpu_select(plan->gpu);
    if (result == STATUS_OK)
        result = plan_images(plan, box, &handle);
    if (result == STATUS_OK)
        result = event_timer_mark(&plan->timer, stream, 0);
    if (result != STATUS_OK)
        return result;
    cudaMemcpyAsync(plan->picks, batch->picks, batch->count * sizeof(int32_t),
                    cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(plan->particles, batch->particles, places * sizeof(particle),
                    cudaMemcpyHostToDevice, stream);
    load_kernel<<<dim3(divide_up(box, block_rows), batch->count), dim3(warp_size, block_rows), 0,
                  stream>>>(batch->images, plan->shape.type, plan->picks, plan->shape.slot_box, box,
                            rows);
    result = cufft_check(cufftExecR2C(handle, rows, plan->spectra), "transforming images");
    if (result != STATUS_OK)
        return result;
    insert_kernel<<<dim3(batch->count, divide_up(box / 2 + 1, 16), divide_up(box, 8)),
                    block_threads, 0, stream>>>(plan->spectra, plan->picks, plan->particles,
                                                plan->groups, plan->shape.box, plan->sums);
    result = event_timer_mark(&plan->timer, stream, 0);
    if (result == STATUS_OK)
        result = event_timer_collect(&plan->timer, seconds, "inserting images");
    return result;
}

static cell *sums_of(void *made) {
    return static_cast<map_plan *>(made)->sums;
}

static status transform(void *made, int first_half, int halves, const float *rotations, int order,
                        float *map, float *total) {
    map_plan *plan = static_cast<map_plan *>(made);
    cudaStream_t stream = plan->gpu->compute;
    const int box = plan->shape.box;
    const sums_view view = {
        .cells = plan->sums + first_half * sums_cells(box), .halves = halves, .box = box};
    assert(plan->shape.transforms && first_half + halves <= 2);
    cufftHandle handle = 0;
    device_release(&plan->gpu->base, plan->rotations, 0);
    status result = gpu_array(plan->gpu, &plan->rotations, 9 * order, rotations);
    if (result == STATUS_OK)
        result = plan_map(plan, &handle);
    if (result != STATUS_OK)
        return result;
    shell_kernel<<<box + 1, warp_size, 0, stream>>>(view, plan->shell_weights);
    divide_kernel<<<dim3(divide_up(box + 1, 16), divide_up(2 * box, 4), divide_up(2 * box, 4)),
                    dim3(16, 4, 4), 0, stream>>>(view, plan->rotations, order, plan->shell_weights,
                                                 plan->padded);
    result = gpu_fetch(plan->gpu, total, &plan->padded->x, 1);
    if (result == STATUS_OK)
        result = cufft_check(cufftExecC2R(handle, plan->padded, &plan->padded->x),
                             "transforming the map");
    if (result != STATUS_OK)
        return result;
    crop_kernel<<<dim3(box, box), block_threads, 0, stream>>>(&plan->padded->x, box, plan->map);
    return gpu_fetch(plan->gpu, map, plan->map, map_voxels(box));
}

static void destroy(void *made) {
    map_plan *plan = static_cast<map_plan *>(made);
    if (!plan)
        return;
    gpu_release(plan->gpu, {plan->sums, plan->spectra, plan->particles, plan->groups, plan->picks,
                            plan->padded, plan->map, plan->shell_weights, plan->rotations});
    fft_cache_free_workspace(&plan->gpu->ffts); // it was counted as this plan's
    event_timer_destroy(&plan->timer);
    free(plan);
}

static status transform_cube(device *base, cube values, bool inverse) {
    fft_cache *ffts = &gpu_of(base)->ffts;
    const long long side = values.side;
    const cufftType type = inverse ? CUFFT_C2R : CUFFT_R2C;
    float2 *data = reinterpret_cast<float2 *>(values.data);
    cufftHandle handle = 0;
    status result = fft_cache_plan(
        ffts, {.type = type, .rank = 3, .lengths = {side, side, side}, .batch = 1}, &handle);
    if (result == STATUS_OK)
        result = cufft_check(inverse ? cufftExecC2R(handle, data, &data->x)
                                     : cufftExecR2C(handle, &data->x, data),
                             "transforming a map");
    fft_cache_free_workspace(ffts);
    return result;
}

const map_backend gpu_map = {.workspace_bytes = workspace_bytes,
                             .plan = make_plan,
                             .insert = insert,
                             .sums = sums_of,
                             .transform = transform,
                             .destroy = destroy,
                             .transform_cube = transform_cube};
