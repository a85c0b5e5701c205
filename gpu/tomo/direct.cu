// A thread sums a line of voxels along z. A block copies its shadow in each view to a tile in
// shared memory, the next while it sums the last, and then needs no test for the frame's edges.
// An update is four loads and about 20 other instructions, or 12 where the line stays between two
// columns. Views whose shadow is too large for a tile are read where they lie.
#include "gpu/tomo/direct.cuh"

#include "gpu/runtime/device.cuh"

#include <cuda_pipeline.h>

// A warp is a patch of voxels, so that it sees few columns and rows.
constexpr int block_side = 16, block_threads = block_side * block_side;
constexpr int warp_width = 8, warp_height = warp_size / warp_width;
// Tiles are copied in quads of columns. The pitch puts neighbouring rows 12 banks apart.
constexpr int quad = DIRECT_BORDER, tile_quads = 16, tile_rows = 72, tile_pitch = 76;
constexpr int views_at_once = 64;

// What a block sees of one view. With no rows, it does not fit a tile.
struct block_view {
    direct_matrix matrix; // from the block's first voxel to the tile
    int first_quad, quads, first_row, rows;
};

template <int depth> __device__ inline int3 first_voxel(const direct_projection &job) {
    return make_int3(blockIdx.x * block_side, blockIdx.y * block_side,
                     job.first_slice + blockIdx.z * depth);
}

__device__ inline homogeneous counted_from(homogeneous point, float column, float row) {
    return {.column = point.column - column * point.depth,
            .row = point.row - row * point.depth,
            .depth = point.depth};
}

template <int depth>
__device__ inline block_view view_of_block(const direct_projection &job, int index) {
    const int3 first = first_voxel<depth>(job);
    direct_matrix matrix = job.matrices[index];
    matrix.origin = direct_project(&matrix, first.x, first.y, first.z);
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    float nearest = INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        const homogeneous point =
            direct_project(&matrix, corner & 1 ? block_side - 1 : 0,
                           corner & 2 ? block_side - 1 : 0, corner & 4 ? depth - 1 : 0);
        nearest = fminf(nearest, point.depth);
        left = fminf(left, point.column / point.depth);
        right = fmaxf(right, point.column / point.depth);
        top = fminf(top, point.row / point.depth);
        bottom = fmaxf(bottom, point.row / point.depth);
    }
    const float slack = 0.25F; // for rounding
    const float column = quad * floorf((left - slack) / quad);
    const float row = floorf(top - slack);
    const float quads = floorf((right + slack + 1 - column) / quad) + 1;
    const float rows = floorf(bottom + slack + 1 - row) + 1;
    const bool is_near = fabsf(column) < 1e5F && fabsf(row) < 1e5F;
    if (!(nearest > 0.1F && is_near && quads <= tile_quads && rows <= tile_rows))
        return {.matrix = matrix, .first_quad = 0, .quads = 0, .first_row = 0, .rows = 0};
    return {.matrix = {.origin = counted_from(matrix.origin, column, row),
                       .per_column = counted_from(matrix.per_column, column, row),
                       .per_row = counted_from(matrix.per_row, column, row),
                       .per_slice = counted_from(matrix.per_slice, column, row)},
            .first_quad = static_cast<int>(column) / quad,
            .quads = static_cast<int>(quads),
            .first_row = static_cast<int>(row) - job.frames.first_row,
            .rows = static_cast<int>(rows)};
}

__device__ inline void start_copy(const direct_frames &frames, int index, const block_view &view,
                                  float *tile) {
    const int x = threadIdx.x % tile_quads;
    const int column = quad * within(view.first_quad + x, frames.grid.columns / quad);
    const float *source = frames.values + grid_place(frames.grid, column, 0, index);
    const int rows = x < view.quads ? view.rows : 0;
#pragma unroll 1
    for (int y = threadIdx.x / tile_quads; y < rows; y += block_threads / tile_quads)
        __pipeline_memcpy_async(tile + y * tile_pitch + x * quad,
                                source + within(view.first_row + y, frames.grid.rows) *
                                             frames.grid.columns,
                                quad * sizeof(float));
    __pipeline_commit();
}

template <int depth, bool is_level>
__device__ inline void add_tile(const float *tile, homogeneous start, homogeneous step,
                                float (&sums)[depth]) {
#pragma unroll
    for (int i = 0; i < depth; i++) {
        const homogeneous point = homogeneous_moved(start, step, i);
        const homogeneous across = is_level ? start : point;
        const float magnification = 1.0F / across.depth;
        sums[i] += magnification * magnification *
                   direct_interpolate(tile, tile_pitch, across.column * magnification,
                                      point.row * magnification);
    }
}

template <int depth>
__device__ inline void add_frame(const direct_frames &frames, int index, homogeneous start,
                                 homogeneous step, float (&sums)[depth]) {
    const float *frame = frames.values + grid_place(frames.grid, 0, 0, index);
#pragma unroll
    for (int i = 0; i < depth; i++)
        sums[i] += direct_sample(&frames, frame, homogeneous_moved(start, step, i));
}

template <int depth>
__device__ inline void store(const direct_projection &job, int column, int row,
                             const float (&sums)[depth]) {
    const int first = blockIdx.z * depth;
    if (column >= job.grid.columns || row >= job.grid.rows)
        return;
    float *line = job.sums + grid_place(job.grid, column, row, first);
    const int64_t pitch = grid_place(job.grid, 0, 0, 1);
    // Several loads are on their way before the first store.
    constexpr int run = depth < 8 ? depth : 8;
#pragma unroll
    for (int done = 0; done < depth; done += run, line += run * pitch) {
        const int left = job.grid.frames - first - done;
        float earlier[run];
#pragma unroll
        for (int i = 0; i < run; i++)
            earlier[i] = !job.is_first && i < left ? line[i * pitch] : 0.0F;
#pragma unroll
        for (int i = 0; i < run; i++)
            if (i < left)
                line[i * pitch] = earlier[i] + sums[done + i];
    }
}

template <int depth, bool is_level>
__global__ void __launch_bounds__(block_threads, 2)
    direct_kernel(const __grid_constant__ direct_projection job) {
    __shared__ __align__(16) float tiles[2][tile_rows * tile_pitch];
    __shared__ block_view views[views_at_once];
    const int3 first = first_voxel<depth>(job);
    if (!direct_field_meets(&job.field, {block_side, block_side, depth}, first.x, first.y, first.z))
        return;
    const int lane = threadIdx.x % warp_size;
    const int warp = threadIdx.x / warp_size;
    const int row = warp / 2 * warp_height + lane / warp_width;
    const int column = warp % 2 * warp_width + lane % warp_width;
    float sums[depth] = {};
    for (int done = 0; done < job.frames.grid.frames; done += views_at_once) {
        const int count = min(views_at_once, job.frames.grid.frames - done);
        __syncthreads();
        if (threadIdx.x < count)
            views[threadIdx.x] = view_of_block<depth>(job, done + threadIdx.x);
        __syncthreads();
        start_copy(job.frames, done, views[0], tiles[0]);
        for (int i = 0; i < count; i++) {
            __pipeline_wait_prior(0);
            __syncthreads();
            if (i + 1 < count)
                start_copy(job.frames, done + i + 1, views[i + 1], tiles[(i + 1) % 2]);
            const direct_matrix matrix = views[i].matrix;
            const homogeneous start = homogeneous_moved(
                homogeneous_moved(matrix.origin, matrix.per_row, row), matrix.per_column, column);
            if (views[i].rows > 0)
                add_tile<depth, is_level>(tiles[i % 2], start, matrix.per_slice, sums);
            else
                add_frame(job.frames, done + i, start, matrix.per_slice, sums);
        }
    }
    store(job, first.x + column, first.y + row, sums);
}

template <int depth> static void launch(device *base, const direct_projection *job) {
    const auto kernel = job->is_level ? direct_kernel<depth, true> : direct_kernel<depth, false>;
    const dim3 blocks(divide_up(job->grid.columns, block_side),
                      divide_up(job->grid.rows, block_side), divide_up(job->grid.frames, depth));
    kernel<<<blocks, block_threads, 0, gpu_of(base)->compute>>>(*job);
}

void launch_direct(device *base, const direct_projection *job) {
    if (job->grid.frames <= 2)
        launch<1>(base, job);
    else if (job->grid.frames <= 16)
        launch<8>(base, job);
    else
        launch<32>(base, job);
}
