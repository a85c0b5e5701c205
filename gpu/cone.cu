// A thread sums a line of voxels along the axis, which share their column, weight and magnification
// in each view. What is left for a voxel is four loads from the L1 cache, which bound the kernel;
// a warp is a patch of 8 × 4 voxels, so that its loads fall in one or two lines of it. The texture
// unit would do these loads itself, but with weights of only 8 bits.
#include "gpu/cone.cuh"

#include "gpu/device.cuh"

constexpr int block_side = 16, warp_width = 8, warp_height = warp_size / warp_width;

template <int depth>
__global__ void __launch_bounds__(block_side *block_side)
    cone_kernel(const __grid_constant__ cone_projection job) {
    const int lane = threadIdx.x % warp_size;
    const int warp = threadIdx.x / warp_size;
    const int column = blockIdx.x * block_side + warp % 2 * warp_width + lane % warp_width;
    const int row = blockIdx.y * block_side + warp / 2 * warp_height + lane / warp_width;
    const int first = blockIdx.z * depth;
    if (column >= job.size || row >= job.size)
        return;
    const cone_rows rows = cone_rows_of(&job);
    const float height = static_cast<float>(job.first_slice + first) - job.band.middle_row;
    const int views = slice_inside(row, column, job.size) ? job.grid.frames : 0;
    const float *frame = job.filtered;
    float sums[depth] = {};
    for (int index = 0; index < views; index++, frame += job.grid.rows * job.grid.columns) {
        const cone_ray ray = cone_ray_at(&job, job.band.views[index], row, column);
#pragma unroll
        for (int i = 0; i < depth; i++)
            sums[i] +=
                cone_sample(frame, rows, ray, job.band.middle_row, height + static_cast<float>(i));
    }
#pragma unroll
    for (int i = 0; i < depth; i++)
        if (first + i < job.slices)
            sample_store(job.type, job.output,
                         grid_place({job.size, job.size, job.slices}, column, row, first + i),
                         sums[i]);
}

void launch_cone(device *base, const cone_projection *job) {
    const int depth = job->slices > 2 ? 16 : 1;
    const unsigned side = divide_up(job->size, block_side);
    const auto kernel = depth > 1 ? cone_kernel<16> : cone_kernel<1>;
    kernel<<<dim3(side, side, divide_up(job->slices, depth)), block_side * block_side, 0,
             gpu_of(base)->compute>>>(*job);
}
