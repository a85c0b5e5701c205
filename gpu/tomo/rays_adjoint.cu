// Each voxel gathers the rays that cross its plane within one voxel, so nothing is added
// atomically. Views come in groups that stay in the cache, each first multiplied by its rays'
// lengths and copied to the scratch.
#include "gpu/tomo/rays_adjoint.cuh"

#include "gpu/runtime/device.cuh"

constexpr int group_views = 64;
constexpr int64_t group_floats = 1 << 27;
constexpr int weigh_columns = 8, weigh_rows = 32;

// |width| − |distance|, confined to 0 and 1. Written in C, it takes three instructions for one.
static __device__ float tent(float width, float distance) {
    float height;
    asm("{.reg .f32 a, b; abs.f32 a, %1; abs.f32 b, %2; sub.sat.f32 %0, a, b;}"
        : "=f"(height)
        : "f"(width), "f"(distance));
    return height;
}

struct pixel_span {
    int first, stop;
};

// Of `count` pixels, those whose rays may pass within one voxel of a position, along y and z of a
// plane. `map` gives the position's `own` u or v, and `origin` is that of the first pixel.
static __device__ pixel_span pixels_near(triple map, triple depth_map, float depth, float own,
                                         float origin, int count) {
    const float least_depth = fabsf(depth) - fabsf(depth_map.y) - fabsf(depth_map.z);
    const float reach = (fabsf(map.y - own * depth_map.y) + fabsf(map.z - own * depth_map.z)) /
                        fmaxf(least_depth, 1e-12F);
    return {.first = max(__float2int_ru(own - origin - reach), 0),
            .stop = min(__float2int_rd(own - origin + reach), count - 1) + 1};
}

// Upright views. The scratch is [view][column][row], with zeros before and after each column.

constexpr int margin = 2 * RAY_MOST_REACH;
constexpr int line_columns = 8;
constexpr int lanes_per_view = 4;

static __global__ void weigh_upright_kernel(const __grid_constant__ ray_job job) {
    const grid pixels = grid_of_box(job.projections.box);
    const int column = blockIdx.x * weigh_columns + threadIdx.x;
    const int row = blockIdx.y * weigh_rows + threadIdx.y - margin;
    const int frame = blockIdx.z;
    if (column >= pixels.columns || row >= pixels.rows + margin)
        return;
    float value = 0;
    if (row >= 0 && row < pixels.rows)
        value = *ray_element(&job.projections, column, row, frame) *
                ray_of_pixel(&job, ray_view_of(&job, frame), column, row).length;
    job.scratch[(frame * pixels.columns + column) * (pixels.rows + 2 * margin) + margin + row] =
        value;
}

// What one column of one view gives to a line of voxels along z.
struct __align__(16) column_share {
    int place;          // of the column in the scratch
    float weight;       // from its distance to the line
    float start, slope; // the track of each slice's first row
};

static __device__ column_share share_of(const ray_job &job, int frame, int column, triple line) {
    const grid pixels = grid_of_box(job.projections.box);
    const ray_view *view = ray_view_of(&job, frame);
    const ray middle = ray_of_pixel(&job, view, column, pixels.rows / 2);
    const triple at = triple_facing(line, middle.axis);
    const float along = (at.x - middle.point.x) / middle.direction.x;
    const float height = middle.point.z + along * middle.direction.z;
    const float rows_per_slice = 1 / (view->point.row.z + along * view->direction.row.z);
    const float first_row = (at.z - height) * rows_per_slice - fabsf(rows_per_slice) + 1;
    const float span = pixels.rows + margin;
    return {.place = (frame * pixels.columns + column) * (pixels.rows + 2 * margin),
            .weight = 1 - fabsf(middle.point.y - at.y + along * middle.direction.y),
            .start = (first_row + (pixels.rows / 2 + margin)) / span,
            .slope = rows_per_slice / span};
}

// Row n of a slice's rows passes (n + 1 − fraction)·spacing − 1 above it. The first of three or
// more is always below the slice, and the last is always above.
template <int least_rows, int depth>
static __device__ void add_rows(const float *column, ray_track track, float weight, float spacing,
                                int rows, float (&sums)[depth]) {
#pragma unroll
    for (int i = 0; i < depth; i++) {
        const ray_cell cell = ray_cell_at(track, i * warp_size);
        const float *values = column + cell.index;
        const float lowest = spacing - cell.fraction * spacing;
        float sum = __ldg(values) * (least_rows > 2 ? lowest : tent(1, lowest - 1));
#pragma unroll 1
        for (int n = 1; n < rows - 1; n++)
            sum += __ldg(values + n) * tent(1, lowest + (n * spacing - 1));
        sum += __ldg(values + rows - 1) * tent(fmaxf(2 - (rows - 1) * spacing, 0), lowest);
        sums[i] += weight * sum;
    }
}

template <int depth>
static __device__ void add_share(const ray_job &job, int span, column_share share,
                                 float (&sums)[depth]) {
    const ray_track track = {
        .start = share.start + threadIdx.x * share.slope, .slope = share.slope, .span = span};
    const float *column = job.scratch + share.place;
    asm("" : "+l"(column)); // kept whole, it takes one instruction to add a row to
    const float reach = fabsf(share.slope) * span;
    const float spacing = 1 / reach;
    if (reach <= 1.000001F)
        add_rows<2>(column, track, share.weight, spacing, 2, sums);
    else if (reach <= 1.5F)
        add_rows<3>(column, track, share.weight, spacing, 3, sums);
    else
        add_rows<3>(column, track, share.weight, spacing, __float2int_ru(2 * reach), sums);
}

// The columns whose rays may pass within one voxel of the line, along either level axis.
static __device__ pixel_span columns_near(const ray_job &job, int frame, triple line) {
    const ray_view *view = ray_view_of(&job, frame);
    const float depth = position_map_at(&view->depth, line);
    const float u = position_map_at(&view->column, line) / depth;
    const int count = range_length(job.projections.box.columns);
    const pixel_span x =
        pixels_near(view->column.slope, view->depth.slope, depth, u, ray_u(&job, 0), count);
    const pixel_span y =
        pixels_near(triple_facing(view->column.slope, RAY_Y),
                    triple_facing(view->depth.slope, RAY_Y), depth, u, ray_u(&job, 0), count);
    return {.first = min(x.first, y.first), .stop = max(x.stop, y.stop)};
}

// The lanes first work out a few columns each of several views, and then add them one by one.
template <int depth>
static __device__ void sum_line(const ray_job &job, triple line, column_share *shares,
                                float (&sums)[depth]) {
    const grid pixels = grid_of_box(job.projections.box);
    const int span = pixels.rows + margin;
    for (int first = 0; first < pixels.frames; first += warp_size / lanes_per_view) {
        const int frame = first + threadIdx.x / lanes_per_view;
        pixel_span near = {};
        if (frame < pixels.frames)
            near = columns_near(job, frame, line);
        for (int column = near.first + threadIdx.x % lanes_per_view;
             __any_sync(all_lanes, column < near.stop); column += lanes_per_view) {
            column_share share = {};
            if (column < near.stop)
                share = share_of(job, frame, column, line);
            const unsigned useful = __ballot_sync(all_lanes, share.weight > 0);
            if (share.weight > 0)
                shares[__popc(useful & ((1U << threadIdx.x) - 1))] = share;
            __syncwarp();
            for (int i = 0; i < __popc(useful); i++)
                add_share(job, span, shares[i], sums);
            __syncwarp();
        }
    }
}

// A warp sums a line of voxels along z, so its loads read neighbouring rows. The sums leave through
// shared memory, where they are turned to lie along x.
template <int depth, int line_rows>
static __global__ void __launch_bounds__(warp_size *line_columns *line_rows,
                                         depth <= 4 ? 6 / line_rows : 4 / line_rows)
    upright_kernel(const __grid_constant__ ray_job job) {
    __shared__ column_share shares[line_rows][line_columns][warp_size];
    __shared__ float turned[line_rows][line_columns][warp_size + warp_size / line_columns];
    const grid size = grid_of_box(job.voxels.box);
    const int left = blockIdx.x * line_columns;
    const int row = blockIdx.y * line_rows + threadIdx.z;
    const int first_slice = blockIdx.z * warp_size * depth;
    float sums[depth] = {};
    if (left + static_cast<int>(threadIdx.y) < size.columns && row < size.rows)
        sum_line(job, ray_voxel(&job, left + threadIdx.y, row, first_slice),
                 shares[threadIdx.z][threadIdx.y], sums);
    const int x = threadIdx.x % line_columns;
    const int z = (threadIdx.y * warp_size + threadIdx.x) / line_columns;
#pragma unroll
    for (int i = 0; i < depth; i++) {
        turned[threadIdx.z][threadIdx.y][threadIdx.x] = sums[i];
        __syncthreads();
        const int slice = first_slice + i * warp_size + z;
        if (left + x < size.columns && row < size.rows && slice < size.frames)
            ray_deposit(ray_element(&job.voxels, left + x, row, slice), turned[threadIdx.z][x][z],
                        job.how);
        __syncthreads();
    }
}

template <int depth, int line_rows>
static void launch_upright(cudaStream_t stream, const ray_job &job) {
    const grid size = grid_of_box(job.voxels.box);
    const dim3 blocks(divide_up(size.columns, line_columns), divide_up(size.rows, line_rows),
                      divide_up(size.frames, warp_size * depth));
    upright_kernel<depth, line_rows>
        <<<blocks, dim3(warp_size, line_columns, line_rows), 0, stream>>>(job);
}

static void gather_upright(cudaStream_t stream, const ray_job &job) {
    const grid pixels = grid_of_box(job.projections.box);
    const dim3 blocks(divide_up(pixels.columns, weigh_columns),
                      divide_up(pixels.rows + 2 * margin, weigh_rows), pixels.frames);
    weigh_upright_kernel<<<blocks, dim3(weigh_columns, weigh_rows), 0, stream>>>(job);
    const int64_t slices = range_length(job.voxels.box.frames);
    if (slices <= 2 * warp_size)
        launch_upright<2, 2>(stream, job);
    else
        launch_upright<8, 2>(stream, job);
}

// Any views. The scratch is [view][axis][row][column], where a ray is 0 but for its own axis.
//
// A ray with the direction d passes a voxel at the distances (m, n)/d.x, where m, n and d.x are
// all linear in the pixel's u and v. So its weight is (|d.x| − |m|)·(|d.x| − |n|)/d.x², and the
// divisor goes into the scratch.

constexpr int columns_at_once = 3;
constexpr int block_columns = 32, block_rows = 4, block_slices = 2;

static __host__ __device__ grid weighed_grid(grid pixels) {
    return {.columns = pixels.columns + columns_at_once - 1,
            .rows = pixels.rows,
            .frames = pixels.frames * RAY_AXES};
}

static __global__ void weigh_kernel(const __grid_constant__ ray_job job) {
    const grid pixels = grid_of_box(job.projections.box);
    const grid weighed = weighed_grid(pixels);
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int frame = blockIdx.z;
    if (column >= weighed.columns || row >= weighed.rows)
        return;
    const ray_view *view = ray_view_of(&job, frame);
    const ray own = ray_of_pixel(&job, view, column, row);
    float value = 0;
    if (column < pixels.columns)
        value = *ray_element(&job.projections, column, row, frame) * own.length /
                (own.direction.x * own.direction.x);
    for (int axis = 0; axis < RAY_AXES; axis++)
        if (view->axes & 1 << axis)
            job.scratch[grid_place(weighed, column, row, frame * RAY_AXES + axis)] =
                axis == own.axis ? value : 0;
}

// Where a voxel falls in a view.
struct voxel_shadow {
    float depth, u, v;
    triple direction;
};

// How d.x, m and n change with a pixel's step, whose point and direction change by these.
template <ray_axis axis>
static __device__ triple change_with(const voxel_shadow &shadow, triple point, triple direction) {
    const triple ray = triple_facing(shadow.direction, axis);
    const triple step = triple_facing(point, axis);
    return {.x = triple_facing(direction, axis).x,
            .y = shadow.depth * (step.y * ray.x - step.x * ray.y),
            .z = shadow.depth * (step.z * ray.x - step.x * ray.z)};
}

static __device__ triple moved(triple start, triple step, float steps) {
    return {start.x + steps * step.x, start.y + steps * step.y, start.z + steps * step.z};
}

template <ray_axis axis>
static __device__ float gather_axis(const ray_job &job, const ray_view &view, int frame,
                                    const voxel_shadow &shadow) {
    if (!(view.axes & 1 << axis))
        return 0;
    const grid pixels = grid_of_box(job.projections.box);
    const grid weighed = weighed_grid(pixels);
    const triple depth_map = triple_facing(view.depth.slope, axis);
    const pixel_span columns = pixels_near(triple_facing(view.column.slope, axis), depth_map,
                                           shadow.depth, shadow.u, ray_u(&job, 0), pixels.columns);
    const pixel_span rows = pixels_near(triple_facing(view.row.slope, axis), depth_map,
                                        shadow.depth, shadow.v, ray_v(&job, 0), pixels.rows);
    const triple across = change_with<axis>(shadow, view.point.column, view.direction.column);
    const triple down = change_with<axis>(shadow, view.point.row, view.direction.row);
    const triple own = {.x = triple_facing(shadow.direction, axis).x, .y = 0, .z = 0};
    const triple top = moved(own, down, ray_v(&job, rows.first) - shadow.v);
    float sum = 0;
#pragma unroll 1
    for (int column = columns.first; column < columns.stop; column += columns_at_once) {
        triple first = moved(top, across, ray_u(&job, column) - shadow.u);
        int place =
            ((frame * RAY_AXES + axis) * weighed.rows + rows.first) * weighed.columns + column;
#pragma unroll 1
        for (int row = rows.first; row < rows.stop; row++) {
#pragma unroll
            for (int i = 0; i < columns_at_once; i++) {
                const triple at = i == 0 ? first : moved(first, across, i);
                sum += (job.scratch + place)[i] * tent(at.x, at.y) * tent(at.x, at.z);
            }
            first = moved(first, down, 1);
            place += weighed.columns;
        }
    }
    return sum;
}

template <int depth>
static __global__ void __launch_bounds__(block_columns *block_rows *block_slices)
    gather_kernel(const __grid_constant__ ray_job job) {
    const grid size = grid_of_box(job.voxels.box);
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int first_slice = (blockIdx.z * blockDim.z + threadIdx.z) * depth;
    if (column >= size.columns || row >= size.rows || first_slice >= size.frames)
        return;
    const int frames =
        box_size(job.projections.box) > 0 ? grid_of_box(job.projections.box).frames : 0;
    float sums[depth] = {};
    for (int frame = 0; frame < frames; frame++) {
        const ray_view view = *ray_view_of(&job, frame);
#pragma unroll
        for (int i = 0; i < depth; i++) {
            const triple at = ray_voxel(&job, column, row, first_slice + i);
            voxel_shadow shadow;
            shadow.depth = position_map_at(&view.depth, at);
            shadow.u = position_map_at(&view.column, at) / shadow.depth;
            shadow.v = position_map_at(&view.row, at) / shadow.depth;
            shadow.direction = pixel_map_at(&view.direction, shadow.u, shadow.v);
            if (shadow.depth != 0)
                sums[i] += gather_axis<RAY_X>(job, view, frame, shadow) +
                           gather_axis<RAY_Y>(job, view, frame, shadow) +
                           gather_axis<RAY_Z>(job, view, frame, shadow);
        }
    }
#pragma unroll
    for (int i = 0; i < depth; i++)
        if (first_slice + i < size.frames)
            ray_deposit(ray_element(&job.voxels, column, row, first_slice + i), sums[i], job.how);
}

template <int depth> static void launch_gather(cudaStream_t stream, const ray_job &job) {
    const grid size = grid_of_box(job.voxels.box);
    const dim3 blocks(divide_up(size.columns, block_columns), divide_up(size.rows, block_rows),
                      divide_up(size.frames, block_slices * depth));
    gather_kernel<depth><<<blocks, dim3(block_columns, block_rows, block_slices), 0, stream>>>(job);
}

static void gather_any(cudaStream_t stream, const ray_job &job) {
    const grid pixels = grid_of_box(job.projections.box);
    const dim3 blocks(divide_up(weighed_grid(pixels).columns, block_columns),
                      divide_up(pixels.rows, block_rows), pixels.frames);
    if (grid_size(pixels) > 0)
        weigh_kernel<<<blocks, dim3(block_columns, block_rows), 0, stream>>>(job);
    if (range_length(job.voxels.box.frames) < 8)
        launch_gather<1>(stream, job);
    else
        launch_gather<4>(stream, job);
}

// The scratch that one view takes in either form.
static int64_t view_floats(box projections) {
    const grid pixels = grid_of_box(projections);
    return (pixels.columns + columns_at_once) *
           larger(RAY_AXES * pixels.rows, pixels.rows + 2 * margin);
}

int64_t ray_adjoint_scratch(box projections) {
    const int64_t views = smaller(group_views, range_length(projections.frames));
    return larger(view_floats(projections),
                  smaller(group_floats, views * view_floats(projections)));
}

void launch_ray_adjoint(device *base, const ray_job *job) {
    const range all = job->projections.box.frames;
    const int64_t views = clamped(group_floats / view_floats(job->projections.box), 1, group_views);
    const bool fills_lanes = range_length(job->voxels.box.frames) >= warp_size / 4;
    for (int64_t first = all.start; first == all.start || first < all.stop; first += views) {
        ray_job group = *job;
        group.projections =
            array_frames(job->projections, {first, smaller(first + views, all.stop)});
        group.how = first == all.start ? job->how : DEPOSIT_ADD;
        if (job->is_upright && fills_lanes && box_size(group.projections.box) > 0)
            gather_upright(gpu_of(base)->compute, group);
        else
            gather_any(gpu_of(base)->compute, group);
    }
}
