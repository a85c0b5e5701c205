// A block owns a brick of voxels, padded and in shared memory. Its threads follow the rays in the
// brick's shadow, and add to it atomically. They add integers, whose sum does not depend on the
// order, so a run repeats to the bit. After a few views the brick is added to the volume.
//
// No voxel can get more than all of those rays together, and that bound sets the integers' unit.
#include "gpu/tomo/rays_scatter.cuh"

constexpr int most_threads = 1024, most_warps = most_threads / warp_size;
// With so many rays at once, the unit is about 10⁻⁵ of their mean.
constexpr int rays_at_once = 20000;
// Below 2³¹ by enough for the rounding of the bound and of each term.
constexpr float integer_range = 2e9F;
// Anything less counts as 0, as its inverse would overflow.
constexpr float least_bound = 1e-28F;

// The pixels whose rays may meet a brick.
struct shadow {
    int left, top, columns, rows;
};

// The whole numbers from 0 to count − 1 that are between the least and the greatest of the corners.
static __device__ int2 span_of_corners(float own, int count) {
    float low = own;
    float high = own;
    for (int step = 4; step > 0; step /= 2) {
        low = fminf(low, __shfl_xor_sync(all_lanes, low, step));
        high = fmaxf(high, __shfl_xor_sync(all_lanes, high, step));
    }
    const int first = min(max(__float2int_ru(low), 0), count);
    return make_int2(first, max(min(__float2int_rd(high), count - 1) + 1, first) - first);
}

// A warp works it out, with a corner in each lane. A brick that is level with the source may be met
// by any ray.
static __device__ shadow shadow_of(const ray_job &brick, int frame) {
    const grid size = grid_of_box(brick.voxels.box);
    const grid pixels = grid_of_box(brick.projections.box);
    const ray_view *view = ray_view_of(&brick, frame);
    const triple corner =
        ray_voxel(&brick, threadIdx.x & 1 ? size.columns : -1, threadIdx.x & 2 ? size.rows : -1,
                  threadIdx.x & 4 ? size.frames : -1);
    const float depth = position_map_at(&view->depth, corner);
    if (__any_sync(all_lanes, depth <= 0) && __any_sync(all_lanes, depth >= 0))
        return {.left = 0, .top = 0, .columns = pixels.columns, .rows = pixels.rows};
    const int2 columns = span_of_corners(
        position_map_at(&view->column, corner) / depth - ray_u(&brick, 0), pixels.columns);
    const int2 rows = span_of_corners(
        position_map_at(&view->row, corner) / depth - ray_v(&brick, 0), pixels.rows);
    return {.left = columns.x, .top = rows.x, .columns = columns.y, .rows = rows.y};
}

// At least one.
static __device__ int views_at_once(const shadow *shadows, int most) {
    int views = 1;
    for (int rays = shadows[0].columns * shadows[0].rows; views < most; views++) {
        rays += shadows[views].columns * shadows[views].rows;
        if (rays > rays_at_once)
            break;
    }
    return views;
}

// The most that those views can add to a voxel. Every thread gets it.
static __device__ float bound_of(const ray_job &brick, const shadow *shadows, int first,
                                 int views) {
    __shared__ float parts[most_warps];
    const int lane = threadIdx.x % warp_size;
    const int warps = blockDim.x / warp_size;
    float sum = 0;
    for (int i = 0; i < views; i++) {
        const shadow own = shadows[i];
        for (int row = threadIdx.x / warp_size; row < own.rows; row += warps)
            for (int column = lane; column < own.columns; column += warp_size)
                sum += fabsf(
                    *ray_element(&brick.projections, own.left + column, own.top + row, first + i));
    }
    parts[threadIdx.x / warp_size] = warp_sum(sum);
    __syncthreads();
    const float longest = norm3df(brick.voxel_size.x, brick.voxel_size.y, brick.voxel_size.z);
    return longest * warp_sum(lane < warps ? parts[lane] : 0);
}

// The transpose of ray_sample. The four shares add up to the value exactly.
static __device__ void spread_ray(const ray_job &brick, int frame, int column, int row, float gain,
                                  int *padded) {
    const ray own = ray_of_pixel(&brick, ray_view_of(&brick, frame), column, row);
    const ray_walk walk = ray_walk_of(&brick, &own);
    const float value = *ray_element(&brick.projections, column, row, frame) * own.length * gain;
    const int whole = __float2int_rn(value);
#pragma unroll 2
    for (int plane = walk.first; plane < walk.stop; plane++) {
        const ray_crossing at = ray_crossing_at(&walk, plane);
        const int beside = __float2int_rn(value * at.y.fraction);
        const int above = __float2int_rn(value * at.z.fraction);
        const int across = __float2int_rn(value * at.y.fraction * at.z.fraction);
        int *voxel = padded + at.line + at.z.index * walk.strides.frames;
        atomicAdd(voxel, whole - beside - above + across);
        atomicAdd(voxel + walk.strides.frames, above - across);
        atomicAdd(voxel + walk.strides.rows, beside - across);
        atomicAdd(voxel + walk.strides.rows + walk.strides.frames, across);
    }
}

// The threads take the rays of all the views in turn, down the columns.
static __device__ void spread_views(const ray_job &brick, const shadow *shadows, int first,
                                    int views, float gain, int *padded) {
    int pixel = threadIdx.x;
    for (int i = 0; i < views; i++) {
        const shadow own = shadows[i];
        for (; pixel < own.columns * own.rows; pixel += blockDim.x)
            spread_ray(brick, first + i, own.left + pixel / own.rows, own.top + pixel % own.rows,
                       gain, padded);
        pixel -= own.columns * own.rows;
    }
}

// Moves the sums to the volume. What the padding holds is never read.
static __device__ void empty_brick(const ray_job &brick, float unit, deposit how, int *padded) {
    const grid size = grid_of_box(brick.voxels.box);
    const int column = threadIdx.x % warp_size;
    for (int row = threadIdx.x / warp_size; row < size.rows && column < size.columns;
         row += blockDim.x / warp_size) {
#pragma unroll 8
        for (int slice = 0; slice < size.frames; slice++) {
            int *sum = padded + ray_padded_place(size, column, row, slice);
            ray_deposit(ray_element(&brick.voxels, column, row, slice), *sum * unit, how);
            *sum = 0;
        }
    }
}

static __device__ range side_of(range all, int index, int side) {
    const int64_t start = all.start + index * side;
    return {start, smaller(start + side, all.stop)};
}

static __global__ void __launch_bounds__(most_threads)
    scatter_kernel(const __grid_constant__ ray_job job, int side) {
    extern __shared__ int padded[];
    __shared__ shadow shadows[most_warps];
    ray_job brick = job;
    brick.voxels.data =
        ray_element(&job.voxels, blockIdx.y * side, blockIdx.z * side, blockIdx.x * side);
    brick.voxels.box = {.frames = side_of(job.voxels.box.frames, blockIdx.x, side),
                        .rows = side_of(job.voxels.box.rows, blockIdx.z, side),
                        .columns = side_of(job.voxels.box.columns, blockIdx.y, side)};
    for (int i = threadIdx.x; i < ray_padded_size(grid_of_box(brick.voxels.box)); i += blockDim.x)
        padded[i] = 0;
    __syncthreads();
    if (job.how == DEPOSIT_SET)
        empty_brick(brick, 0, DEPOSIT_SET, padded);
    const int frames = range_length(job.projections.box.frames);
    const int warp = threadIdx.x / warp_size;
    for (int first = 0, views = 0; first < frames; first += views) {
        const int most = min(frames - first, blockDim.x / warp_size);
        if (warp < most)
            shadows[warp] = shadow_of(brick, first + warp);
        __syncthreads();
        views = views_at_once(shadows, most);
        const float bound = bound_of(brick, shadows, first, views);
        if (bound < least_bound)
            continue;
        spread_views(brick, shadows, first, views, integer_range / bound, padded);
        __syncthreads();
        empty_brick(brick, bound / integer_range, DEPOSIT_ADD, padded);
    }
}

void launch_ray_scatter(const gpu_device *gpu, const ray_job *job) {
    constexpr int other_bytes = 1024;
    int shared_bytes = 0;
    cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu->base.index);
    const int fitting = cbrt((shared_bytes - other_bytes) / sizeof(int)) - RAY_PADDING;
    const int side = smaller(fitting, warp_size);
    const int bytes = ray_padded_size({side, side, side}) * sizeof(int);
    cudaFuncSetAttribute(scatter_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    const grid size = grid_of_box(job->voxels.box);
    const dim3 blocks(divide_up(size.frames, side), divide_up(size.columns, side),
                      divide_up(size.rows, side));
    scatter_kernel<<<blocks, most_threads, bytes, gpu->compute>>>(*job, side);
}
