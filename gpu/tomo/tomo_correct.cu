#include "gpu/tomo/tomo_correct.cuh"

#include "core/numbers.h"

constexpr int block_threads = 256, thread_views = 8;

__global__ void calibrate_kernel(const __grid_constant__ scan shape, const void *flats,
                                 const void *darks, int64_t pixels, float *dark, float *open) {
    const int64_t pixel = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (pixel < pixels)
        calibrate_pixel(&shape, flats, darks, pixel, pixels, dark, open);
}

struct correction {
    scan shape;
    const void *projections;
    struct pitch pitch;
    const float *dark, *open;
    const gridding_view *views;
    int view_count, slices, padded;
    bool wide;
    float limit; // as in struct line
};

// A thread's counts of faults share one word, with room for the sum over a warp.
constexpr int fault_bits = 10;

struct repaired {
    float value;
    unsigned faults;
};

// Rare, so kept out of line. The kernel must stay within 80 registers, for three blocks at a time.
__device__ __noinline__ repaired repair(const correction &job, int index, int slice, int column) {
    const line row =
        batch_line(&job.shape, job.projections, job.pitch, job.dark, job.open, job.slices,
                   job.views[index].frame, job.views[index].flat_mix, slice);
    const unsigned faults = 1U << fault_bits * (line_fault(&row, column) - 1);
    return {.value = line_repaired(&row, column), .faults = faults};
}

__device__ inline void count_faults(unsigned own, unsigned long long *faults) {
    if (!__any_sync(all_lanes, own != 0))
        return;
    own = warp_sum(own);
    const int fault = threadIdx.x % warp_size;
    if (fault > PIXEL_GOOD && fault < PIXEL_FAULTS)
        atomicAdd(&faults[fault], own >> fault_bits * (fault - 1) & ((1ULL << fault_bits) - 1));
}

// The open beam that a view saw, between two series of flats.
__device__ inline float open_of_view(const correction &job, int index, int pixel) {
    const float flat_mix = job.views[min(index, job.view_count - 1)].flat_mix;
    const int series = earlier_series(flat_mix, job.shape.flat_series);
    const int pixels = job.slices * static_cast<int>(job.shape.columns);
    const float *open = job.open + series * pixels + pixel;
    return mixed_open(open[0], open[pixels], flat_mix - static_cast<float>(series));
}

// The second half of an odd batch's last pair is empty.
__device__ inline float column_weight(const correction &job, const batch_axes &axes, int slice,
                                      int column, int columns) {
    if (slice == job.slices)
        return 0.0F;
    return job.wide ? overlap_weight(axes.of[slice], column, columns) : 1.0F;
}

// A thread makes one position of several views' padded rows, for one pair, so that it loads the
// flat and the dark once. Per 2048² slice: reads 8 MB, writes 34 MB.
// The usual input, 16-bit counts, has a version of its own, without the tests of type and kind.
// So have scans with several series of flats, which `mixes`.
template <bool usual, bool mixes>
__global__ void __launch_bounds__(block_threads)
    correct_kernel(const __grid_constant__ correction job, const __grid_constant__ batch_axes axes,
                   float2 *__restrict__ rows, unsigned long long *faults) {
    const int blocks_per_row = (job.padded + block_threads - 1) / block_threads;
    const int position = blockIdx.x % blocks_per_row * block_threads + threadIdx.x;
    const int first_view = blockIdx.x / blocks_per_row * thread_views;
    const int pair = blockIdx.y;
    const int columns = static_cast<int>(job.shape.columns);
    const sample_type type = usual ? SAMPLE_UINT16 : job.shape.types[ROLE_PROJECTION];
    const input_kind kind = usual ? INPUT_COUNTS : job.shape.kind;
    if (position >= job.padded) // whole warps
        return;

    int64_t frame_starts[thread_views];
#pragma unroll
    for (int i = 0; i < thread_views; i++)
        frame_starts[i] =
            int64_t{job.views[min(first_view + i, job.view_count - 1)].frame} * job.pitch.frame;
    float values[2][thread_views];
    int wanted[2], pixels[2];
#pragma unroll
    for (int half = 0; half < 2; half++) {
        wanted[half] = padded_column(axes.of[2 * pair + half], position, job.padded);
        const int slice = min(2 * pair + half, job.slices - 1);
        const int column = max(0, min(wanted[half], columns - 1));
        pixels[half] = slice * columns + column;
#pragma unroll
        for (int i = 0; i < thread_views; i++)
            values[half][i] = sample_load(type, job.projections,
                                          frame_starts[i] + (slice * job.pitch.slice + column));
    }

    unsigned own_faults = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int slice = 2 * pair + half;
        const int column = max(0, min(wanted[half], columns - 1));
        const float dark = kind == INPUT_COUNTS ? job.dark[pixels[half]] : 0.0F;
        const float open = kind == INPUT_COUNTS ? job.open[pixels[half]] : 0.0F;
        const float weight = column_weight(job, axes, slice, column, columns);
        float sum = 0;
#pragma unroll
        for (int i = 0; i < thread_views; i++) {
            values[half][i] = pixel_attenuation(
                kind, values[half][i], dark,
                mixes ? open_of_view(job, first_view + i, pixels[half]) : open, job.limit);
            sum += values[half][i];
        }
        if (isnan(sum)) {
#pragma unroll
            for (int i = 0; i < thread_views; i++) {
                if (!isnan(values[half][i]))
                    continue;
                const bool is_real = slice < job.slices && first_view + i < job.view_count;
                const repaired pixel =
                    is_real ? repair(job, first_view + i, slice, column) : repaired{};
                values[half][i] = pixel.value;
                own_faults += column == wanted[half] ? pixel.faults : 0;
            }
        }
#pragma unroll
        for (int i = 0; i < thread_views; i++)
            values[half][i] *= weight;
    }
    float2 *target = rows + (int64_t{pair} * job.view_count + first_view) * job.padded + position;
#pragma unroll
    for (int i = 0; i < thread_views; i++)
        if (first_view + i < job.view_count)
            target[i * job.padded] = make_float2(values[0][i], values[1][i]);
    count_faults(own_faults, faults);
}

static auto correct_kernel_for(const scan &shape) {
    const bool usual = shape.kind == INPUT_COUNTS && shape.types[ROLE_PROJECTION] == SAMPLE_UINT16;
    if (shape.flat_series > 1)
        return usual ? correct_kernel<true, true> : correct_kernel<false, true>;
    return usual ? correct_kernel<true, false> : correct_kernel<false, false>;
}

void launch_correction(const tomo_plan *plan, const tomo_batch *batch, const batch_axes &axes) {
    const tomo_geometry *geometry = plan->geometry;
    const scan &shape = geometry->scan;
    cudaStream_t stream = plan->gpu->compute;
    const int64_t pixels = batch->slices * shape.columns;
    cudaMemsetAsync(plan->faults, 0, PIXEL_FAULTS * sizeof *plan->faults, stream);
    if (shape.kind == INPUT_COUNTS)
        calibrate_kernel<<<divide_up(pixels, block_threads), block_threads, 0, stream>>>(
            shape, batch->frames[ROLE_FLAT].data, batch->frames[ROLE_DARK].data, pixels, plan->dark,
            plan->open);
    const correction job = {.shape = shape,
                            .projections = batch->frames[ROLE_PROJECTION].data,
                            .pitch = batch_pitch(batch),
                            .dark = plan->dark,
                            .open = plan->open,
                            .views = plan->views,
                            .view_count = geometry->view_count,
                            .slices = batch->slices,
                            .padded = geometry->padded,
                            .wide = geometry->settings.blends,
                            .limit = measurement_limit(shape.markers[ROLE_PROJECTION])};
    const auto kernel = correct_kernel_for(shape);
    const int64_t blocks =
        divide_up(geometry->padded, block_threads) * divide_up(geometry->view_count, thread_views);
    kernel<<<dim3(blocks, pairs_of(batch->slices)), block_threads, 0, stream>>>(
        job, axes, plan->first, plan->faults);
}
