// Each voxel gathers the rays that cross its plane within one voxel, so nothing is added
// atomically. Views come in groups that stay in the cache. Each group is first multiplied by its
// rays' lengths and copied to the scratch, as [view][column][row] with zeros around each column.
#include "gpu/tomo/rays_gather.cuh"

#include "gpu/runtime/device.cuh"

constexpr int group_views = 64;
constexpr int64_t group_floats = 1 << 27;
constexpr int weigh_columns = 8, weigh_rows = 32;
constexpr int margin = 2 * RAY_MOST_REACH;
constexpr int line_columns = 8, line_rows = 2; // of a block
constexpr int lanes_per_view = 4;

// |width| − |distance|, confined to 0 and 1. Written in C, it takes three instructions for one.
static __device__ float tent(float width, float distance) {
    float height;
    asm("{.reg .f32 a, b; abs.f32 a, %1; abs.f32 b, %2; sub.sat.f32 %0, a, b;}"
        : "=f"(height)
        : "f"(width), "f"(distance));
    return height;
}

struct column_span {
    int first, stop;
};

static __global__ void weigh_kernel(const __grid_constant__ ray_job job) {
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
    const float along = (at.x - middle.point.x) * middle.per_plane;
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
static __device__ column_span columns_near(const ray_job &job, int frame, triple line) {
    const ray_view *view = ray_view_of(&job, frame);
    const float depth = position_map_at(&view->depth, line);
    const float u = position_map_at(&view->column, line) / depth;
    const triple own = view->column.slope;
    const triple deeper = view->depth.slope;
    const float reach = fmaxf(fabsf(own.x - u * deeper.x), fabsf(own.y - u * deeper.y)) /
                        (depth - fmaxf(fabsf(deeper.x), fabsf(deeper.y)));
    const float column = u - ray_u(&job, 0);
    const int last = range_length(job.projections.box.columns) - 1;
    return {.first = max(__float2int_ru(column - reach), 0),
            .stop = min(__float2int_rd(column + reach), last) + 1};
}

// The lanes first work out a few columns each of several views, and then add them one by one.
template <int depth>
static __device__ void sum_line(const ray_job &job, triple line, column_share *shares,
                                float (&sums)[depth]) {
    const grid pixels = grid_of_box(job.projections.box);
    const int span = pixels.rows + margin;
    for (int first = 0; first < pixels.frames; first += warp_size / lanes_per_view) {
        const int frame = first + threadIdx.x / lanes_per_view;
        column_span near = {};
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
template <int depth>
static __global__ void __launch_bounds__(warp_size *line_columns *line_rows, 2)
    gather_kernel(const __grid_constant__ ray_job job) {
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

template <int depth> static void launch_gather(cudaStream_t stream, const ray_job &job) {
    const grid size = grid_of_box(job.voxels.box);
    const dim3 blocks(divide_up(size.columns, line_columns), divide_up(size.rows, line_rows),
                      divide_up(size.frames, warp_size * depth));
    gather_kernel<depth><<<blocks, dim3(warp_size, line_columns, line_rows), 0, stream>>>(job);
}

static void gather_group(cudaStream_t stream, const ray_job &job) {
    const grid pixels = grid_of_box(job.projections.box);
    const dim3 blocks(divide_up(pixels.columns, weigh_columns),
                      divide_up(pixels.rows + 2 * margin, weigh_rows), pixels.frames);
    weigh_kernel<<<blocks, dim3(weigh_columns, weigh_rows), 0, stream>>>(job);
    const int64_t slices = range_length(job.voxels.box.frames);
    if (slices <= 2 * warp_size)
        launch_gather<2>(stream, job);
    else
        launch_gather<8>(stream, job);
}

static int64_t view_floats(box projections) {
    return range_length(projections.columns) * (range_length(projections.rows) + 2 * margin);
}

int64_t ray_gather_scratch(box projections) {
    const int64_t views = smaller(group_views, range_length(projections.frames));
    return larger(view_floats(projections),
                  smaller(group_floats, views * view_floats(projections)));
}

bool ray_gather_suits(const ray_job *job) {
    const bool fills_lanes = range_length(job->voxels.box.frames) >= warp_size / 4;
    return job->is_upright && fills_lanes && box_size(job->projections.box) > 0;
}

void launch_ray_gather(cudaStream_t stream, const ray_job *job) {
    const range all = job->projections.box.frames;
    const int64_t views = clamped(group_floats / view_floats(job->projections.box), 1, group_views);
    for (int64_t first = all.start; first < all.stop; first += views) {
        ray_job group = *job;
        group.projections =
            array_frames(job->projections, {first, smaller(first + views, all.stop)});
        group.how = first == all.start ? job->how : DEPOSIT_ADD;
        gather_group(stream, group);
    }
}
