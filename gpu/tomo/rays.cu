// The forward projector. A warp's lanes are neighbouring rows, and the padded copy has its slices
// side by side, so each of a sample's four loads reads few lines of the cache. A block has
// neighbouring columns of neighbouring views, whose rays pass the same voxels at the same time.
#include "gpu/tomo/rays.cuh"

#include "gpu/runtime/device.cuh"
#include "gpu/tomo/rays_gather.cuh"
#include "gpu/tomo/rays_scatter.cuh"

// The volume is taken in pieces, so that what the blocks at work see of it stays in the cache.
constexpr int64_t piece_floats = 1 << 28, piece_rows = 128;
constexpr int pad_columns = 8, pad_slices = 32;
constexpr int most_grid_side = 65535;

static __global__ void pad_kernel(const __grid_constant__ ray_job job) {
    const grid size = grid_of_box(job.voxels.box);
    const int column = blockIdx.y * pad_columns + threadIdx.x - 1;
    const int slice = blockIdx.z * pad_slices + threadIdx.y - 1;
    const int row = blockIdx.x - 1;
    if (column < size.columns + RAY_PADDING - 1 && slice < size.frames + RAY_PADDING - 1)
        job.scratch[ray_padded_place(size, column, row, slice)] =
            ray_padded_value(&job, column, row, slice);
}

// The planes in which any ray of the warp meets a voxel. Its lanes take them in step.
static __device__ int2 planes_of_warp(int first, int stop) {
    for (int step = warp_size / 2; step > 0; step /= 2) {
        first = min(first, __shfl_xor_sync(all_lanes, first, step));
        stop = max(stop, __shfl_xor_sync(all_lanes, stop, step));
    }
    return make_int2(first, stop);
}

template <int rays>
static __device__ void sum_planes(const float *padded, const ray_walk (&walks)[rays], int first,
                                  int stop, float (&sums)[rays]) {
#pragma unroll 4
    for (int plane = first; plane < stop; plane++)
#pragma unroll
        for (int i = 0; i < rays; i++)
            sums[i] += ray_sample(padded, &walks[i], plane);
}

// A thread has several rays only in upright views, where they share all but their height.
template <int rays>
static __global__ void __launch_bounds__(1024)
    forward_kernel(const __grid_constant__ ray_job job, int first_frame) {
    const grid pixels = grid_of_box(job.projections.box);
    const int column = blockIdx.x * blockDim.y + threadIdx.y;
    const int frame = first_frame + blockIdx.y * blockDim.z + threadIdx.z;
    const int first_row = blockIdx.z * blockDim.x * rays + threadIdx.x;
    const ray_view *view = ray_view_of(&job, min(frame, pixels.frames - 1));
    ray_walk walks[rays];
    int first = INT32_MAX;
    int stop = 0;
#pragma unroll
    for (int i = 0; i < rays; i++) {
        const ray own = ray_of_pixel(&job, view, min(column, pixels.columns - 1),
                                     min(first_row + i * blockDim.x, pixels.rows - 1));
        walks[i] = ray_walk_of(&job, &own);
        walks[i].y = walks[0].y;
        walks[i].strides = walks[0].strides;
        if (walks[i].first < walks[i].stop) {
            first = min(first, walks[i].first);
            stop = max(stop, walks[i].stop);
        }
    }
    const int2 planes = planes_of_warp(first, stop);
    const ray top =
        ray_of_pixel(&job, view, min(column, pixels.columns - 1), min(first_row, pixels.rows - 1));
    stop = min(planes.y, grid_facing(grid_of_box(job.voxels.box), top.axis).columns);
    float sums[rays] = {};
    // With a stride that is known to be 1, two loads share an address.
    if (rays > 1 || top.axis != RAY_Z) {
#pragma unroll
        for (int i = 0; i < rays; i++)
            walks[i].strides.frames = 1;
        sum_planes(job.scratch, walks, planes.x, stop, sums);
    } else {
        sum_planes(job.scratch, walks, planes.x, stop, sums);
    }
#pragma unroll
    for (int i = 0; i < rays; i++) {
        const int row = first_row + i * blockDim.x;
        const bool is_inside =
            column < pixels.columns && row < pixels.rows && frame < pixels.frames;
        if (is_inside && (sums[i] != 0 || job.how == DEPOSIT_SET))
            ray_deposit(ray_element(&job.projections, column, row, frame),
                        sums[i] * ray_of_pixel(&job, view, column, row).length, job.how);
    }
}

// A block is so many rows, columns and views.
template <int rays>
static void launch_forward(cudaStream_t stream, const ray_job &job, dim3 block) {
    const grid pixels = grid_of_box(job.projections.box);
    while (block.x / 2 >= static_cast<unsigned>(pixels.rows)) {
        block.x /= 2;
        block.y *= 2;
    }
    for (int first = 0; first < pixels.frames; first += most_grid_side * block.z) {
        const dim3 blocks(divide_up(pixels.columns, block.y),
                          smaller(most_grid_side, divide_up(pixels.frames - first, block.z)),
                          divide_up(pixels.rows, block.x * rays));
        forward_kernel<rays><<<blocks, block, 0, stream>>>(job, first);
    }
}

static void project_piece(cudaStream_t stream, const ray_job &job) {
    const grid size = grid_of_box(job.voxels.box);
    const dim3 blocks(size.rows + RAY_PADDING, divide_up(size.columns + RAY_PADDING, pad_columns),
                      divide_up(size.frames + RAY_PADDING, pad_slices));
    pad_kernel<<<blocks, dim3(pad_columns, pad_slices), 0, stream>>>(job);
    if (job.is_upright && range_length(job.projections.box.rows) > warp_size)
        launch_forward<2>(stream, job, dim3(warp_size, 4, 8));
    else
        launch_forward<1>(stream, job, dim3(8, 8, 8));
}

static void forward(device *base, const ray_job *job) {
    const int64_t rows = smaller(piece_rows, ray_piece_rows(job->voxels.box, piece_floats));
    for (int64_t first = 0; first == 0 || first < range_length(job->voxels.box.rows);
         first += rows) {
        ray_job piece = ray_piece(job, first, rows);
        piece.how = first == 0 ? job->how : DEPOSIT_ADD;
        project_piece(gpu_of(base)->compute, piece);
    }
}

static void adjoint(device *base, const ray_job *job) {
    if (ray_gather_suits(job))
        launch_ray_gather(gpu_of(base)->compute, job);
    else
        launch_ray_scatter(gpu_of(base), job);
}

static int64_t scratch(box voxels, box projections) {
    voxels.rows = {0, smaller(piece_rows, range_length(voxels.rows))};
    return larger(ray_piece_floats(voxels, piece_floats), ray_gather_scratch(projections));
}

const ray_backend gpu_rays = {.scratch = scratch, .forward = forward, .adjoint = adjoint};
