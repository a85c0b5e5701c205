// A warp owns a tile of 8 × 4 cells, in registers, and each lane one pair of slices. The warp takes
// the tile's samples 32 at a time: first each lane finds one sample and its 8 + 4 kernel weights,
// then all lanes add all 32 samples to their own pair. The weights thus cost 1/32 of a lane's work,
// and the loop is 72 multiply-adds for every 256 bytes loaded.
#include "gpu/tomo/tomo_gather.cuh"

#include "core/numbers.h"

constexpr int block_warps = 4;
constexpr int in_flight = 4; // samples loaded ahead of the arithmetic

struct round_of_samples {
    float4 along_u[2][warp_size], along_v[warp_size];
    unsigned places[warp_size]; // in the spectra: view · padded + frequency
};

// One row of a tile for all pairs, on its way to the grid. The padding avoids bank conflicts.
struct row_of_cells {
    float4 cells[warp_size][tile_width / 2 + 1];
};

union warp_memory {
    round_of_samples samples;
    row_of_cells row;
};

struct gather {
    const float2 *spectra;
    const gridding_view *views;
    float2 *cells, *partials;
    int view_count, padded, highest, grid, pairs;
    float beta;
};

using tile_sums = float2[tile_height][tile_width];

__device__ inline float4 four_weights(float position, float beta) {
    return make_float4(kernel_value(position, beta), kernel_value(position - 1, beta),
                       kernel_value(position - 2, beta), kernel_value(position - 3, beta));
}

__device__ inline void add_sample(tile_sums &sums, const round_of_samples &round, int sample,
                                  float2 value) {
    const float4 left = round.along_u[0][sample], right = round.along_u[1][sample];
    const float4 down = round.along_v[sample];
    const float along_u[] = {left.x, left.y, left.z, left.w, right.x, right.y, right.z, right.w};
    const float along_v[] = {down.x, down.y, down.z, down.w};
#pragma unroll
    for (int v = 0; v < tile_height; v++) {
        const float re = along_v[v] * value.x, im = along_v[v] * value.y;
#pragma unroll
        for (int u = 0; u < tile_width; u++) {
            sums[v][u].x = fmaf(along_u[u], re, sums[v][u].x);
            sums[v][u].y = fmaf(along_u[u], im, sums[v][u].y);
        }
    }
}

using sample_group = float2[in_flight];

__device__ inline void load_group(sample_group &group, const round_of_samples &round, int first,
                                  const float2 *lane_spectra, unsigned pairs) {
    static_assert(in_flight == 4, "one load fetches the group's places");
    const uint4 places = *reinterpret_cast<const uint4 *>(&round.places[first]);
    group[0] = __ldg(lane_spectra + uint64_t{places.x} * pairs);
    group[1] = __ldg(lane_spectra + uint64_t{places.y} * pairs);
    group[2] = __ldg(lane_spectra + uint64_t{places.z} * pairs);
    group[3] = __ldg(lane_spectra + uint64_t{places.w} * pairs);
}

__device__ inline void add_group(tile_sums &sums, const round_of_samples &round, int first,
                                 const sample_group &group) {
#pragma unroll
    for (int i = 0; i < in_flight; i++)
        add_sample(sums, round, first + i, group[i]);
}

// Two groups take turns, one loading while the other is added. With a single one, the compiler
// would copy each value as it arrives, and so wait for it. `even` comes in already loading.
// Places from `count` on have weight 0, so the last group needs no test.
__device__ inline void add_round(tile_sums &sums, const round_of_samples &round, int count,
                                 sample_group &even, const float2 *lane_spectra, unsigned pairs) {
    sample_group odd;
#pragma unroll 1
    for (int first = 0;; first += 2 * in_flight) {
        load_group(odd, round, first + in_flight, lane_spectra, pairs);
        add_group(sums, round, first, even);
        if (first + in_flight >= count)
            return;
        load_group(even, round, min(first + 2 * in_flight, warp_size - in_flight), lane_spectra,
                   pairs);
        add_group(sums, round, first + in_flight, odd);
        if (first + 2 * in_flight >= count)
            return;
    }
}

// Adds the samples of up to 32 views, from the piece's `start`th on. A lane looks after one view.
__device__ inline void add_views(tile_sums &sums, round_of_samples &round, const gather &job,
                                 const tile_piece &piece, int start, int lane) {
    const int index =
        wrapped(piece.first_view + min(start + lane, piece.views - 1), job.view_count);
    gridding_view own;
    own.step_u = job.views[index].step_u;
    own.step_v = job.views[index].step_v;
    int first_k = 0;
    int count = tile_samples(&own, &piece, tile_width, tile_height, job.highest, &first_k);
    count = start + lane < piece.views ? count : 0;

    int end = count; // of this view's samples, in the list of all the views' samples
#pragma unroll
    for (int step = 1; step < warp_size; step *= 2) {
        const int before = __shfl_up_sync(all_lanes, end, step);
        end += lane >= step ? before : 0;
    }
    const int total = __shfl_sync(all_lanes, end, warp_size - 1);
    const int k_of_sample_0 = first_k - (end - count);

    const float2 *lane_spectra = job.spectra + min(lane, job.pairs - 1);
    for (int done = 0; done < total; done += warp_size) {
        const int sample = min(done + lane, total - 1);
        int owner = 0;
#pragma unroll
        for (int step = warp_size / 2; step > 0; step /= 2)
            owner += __shfl_sync(all_lanes, end, owner + step - 1) <= sample ? step : 0;
        const int k = sample + __shfl_sync(all_lanes, k_of_sample_0, owner);
        const float u = fmaf(k, __shfl_sync(all_lanes, own.step_u, owner), -piece.u);
        const float v = fmaf(k, __shfl_sync(all_lanes, own.step_v, owner), -piece.v);
        const unsigned owner_view = __shfl_sync(all_lanes, index, owner);
        round.places[lane] = owner_view * job.padded + (k + job.padded / 2);
        __syncwarp();
        sample_group first_group;
        load_group(first_group, round, 0, lane_spectra, job.pairs);
        round.along_u[0][lane] = four_weights(u, job.beta);
        round.along_u[1][lane] = four_weights(u - 4, job.beta);
        round.along_v[lane] =
            done + lane < total ? four_weights(v, job.beta) : make_float4(0, 0, 0, 0);
        __syncwarp();
        add_round(sums, round, min(total - done, warp_size), first_group, lane_spectra, job.pairs);
        __syncwarp();
    }
}

// A lane holds one pair's cells, but the grid wants four lanes to write 64 bytes of one pair.
__device__ inline void store_tile(const tile_sums &sums, row_of_cells &row, const gather &job,
                                  int first_u, int first_v, int lane) {
    constexpr int quads = tile_width / 2;
    const int64_t plane = int64_t{job.grid} * job.grid;
    float2 *corner = job.cells + int64_t{wrapped(first_v, job.grid)} * job.grid +
                     wrapped(first_u, job.grid) + 2 * (lane % quads);
#pragma unroll
    for (int v = 0; v < tile_height; v++) {
#pragma unroll
        for (int i = 0; i < quads; i++)
            row.cells[lane][i] = make_float4(sums[v][2 * i].x, sums[v][2 * i].y,
                                             sums[v][2 * i + 1].x, sums[v][2 * i + 1].y);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < quads; i++) {
            const int pair = lane / quads + i * (warp_size / quads);
            if (pair < job.pairs)
                *reinterpret_cast<float4 *>(corner + pair * plane + v * job.grid) =
                    row.cells[pair][lane % quads];
        }
        __syncwarp();
    }
}

// Per 2048² slice: reads 34 MB (three times, twice from the cache), writes 26 MB.
__global__ void __launch_bounds__(block_warps *warp_size, 4)
    gather_kernel(const __grid_constant__ gather job, const tile_piece *pieces, int piece_count) {
    __shared__ warp_memory memory[block_warps];
    const int lane = threadIdx.x;
    const int number = blockIdx.x * block_warps + threadIdx.y;
    if (number >= piece_count)
        return;
    const tile_piece piece = pieces[number];
    tile_sums sums = {};
    for (int start = 0; start < piece.views; start += warp_size)
        add_views(sums, memory[threadIdx.y].samples, job, piece, start, lane);
    if (piece.partial < 0) {
        store_tile(sums, memory[threadIdx.y].row, job, piece.u, piece.v, lane);
        return;
    }
    float2 *partial = job.partials + int64_t{piece.partial} * tile_cells * warp_size + lane;
#pragma unroll
    for (int cell = 0; cell < tile_cells; cell++)
        partial[cell * warp_size] = sums[cell / tile_width][cell % tile_width];
}

// Adds up a split tile's pieces in a fixed order, so that every run gives the same bits.
__global__ void __launch_bounds__(tile_cells *warp_size)
    join_kernel(const __grid_constant__ gather job, const split_tile *splits) {
    const split_tile tile = splits[blockIdx.x];
    const int pair = threadIdx.x, cell = threadIdx.y;
    if (pair >= job.pairs)
        return;
    float2 sum = make_float2(0, 0);
    for (int64_t partial = tile.first; partial < tile.first + tile.count; partial++) {
        const float2 value = job.partials[(partial * tile_cells + cell) * warp_size + pair];
        sum = make_float2(sum.x + value.x, sum.y + value.y);
    }
    const int v = wrapped(tile.v, job.grid) + cell / tile_width;
    job.cells[(int64_t{pair} * job.grid + v) * job.grid + wrapped(tile.u, job.grid) +
              cell % tile_width] = sum;
}

void launch_gather(const tomo_plan *plan, int slices) {
    const tomo_geometry *geometry = plan->geometry;
    cudaStream_t stream = plan->gpu->compute;
    const gather job = {.spectra = plan->second,
                        .views = plan->views,
                        .cells = plan->first,
                        .partials = plan->partials,
                        .view_count = geometry->view_count,
                        .padded = geometry->padded,
                        .highest = geometry->highest,
                        .grid = geometry->grid,
                        .pairs = pairs_of(slices),
                        .beta = geometry->beta};
    gather_kernel<<<divide_up(plan->piece_count, block_warps), dim3(warp_size, block_warps), 0,
                    stream>>>(job, plan->pieces, plan->piece_count);
    if (plan->split_count > 0)
        join_kernel<<<plan->split_count, dim3(warp_size, tile_cells), 0, stream>>>(job,
                                                                                   plan->splits);
}
