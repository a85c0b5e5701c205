#include "gpu/particles/align_search.cuh"

#include "core/numbers.h"

constexpr int block_threads = 256, block_warps = block_threads / warp_size;

// A block samples one row; `shifts` is 1 for the unshifted one alone.
__global__ void sample_kernel(polar rings, const float2 *images, int shifts, bool mirror,
                              float *samples) {
    const float *image = &images[blockIdx.x / shifts * plane_length(rings.box)].x;
    const int shift = shifts == 1 ? polar_shifts(&rings) / 2 : blockIdx.x % shifts;
    float *row = samples + int64_t{blockIdx.x} * rings.rings * rings.angles;
    for (int angle = threadIdx.x; angle < rings.angles; angle += blockDim.x) {
        const complex32 direction = polar_direction(&rings, angle);
        for (int ring = 0; ring < rings.rings; ring++)
            row[ring * rings.angles + angle] = polar_sample(&rings, image, 2 * (rings.box / 2 + 1),
                                                            shift, mirror, ring, direction);
    }
}

// A warp takes one row: it removes the mean, and clears what lies beyond each ring's detail. A
// reference is also weighted, normalised and moved to `references`.
__global__ void normalise_kernel(polar rings, float2 *spectra, int rows, float *scales,
                                 float2 *references) {
    const int index = blockIdx.x * block_warps + threadIdx.y;
    if (index >= rows)
        return;
    const int width = rings.angles / 2 + 1;
    float2 *row = spectra + index * row_length(rings);
    float mean = 0;
    for (int ring = threadIdx.x; ring < rings.rings; ring += warp_size)
        mean += (rings.first_ring + ring) * row[ring * width].x;
    mean = warp_sum(mean) / polar_weight(&rings);
    __syncwarp();
    float energy = 0;
    for (int frequency = threadIdx.x; frequency < width; frequency += warp_size) {
        const int first = frequency < width - 1 ? first_ring_at(&rings, frequency) : rings.rings;
        for (int ring = 0; ring < rings.rings; ring++) {
            float2 &cell = row[ring * width + frequency];
            float2 value = ring < first ? make_float2(0, 0) : cell;
            value.x -= frequency == 0 ? mean : 0.0F;
            if (ring < first || frequency == 0)
                cell = value;
            energy += (frequency == 0 ? 1.0F : 2.0F) * (rings.first_ring + ring) *
                      (value.x * value.x + value.y * value.y);
        }
    }
    const float scale = polar_scale(&rings, mean, warp_sum(energy));
    __syncwarp();
    if (threadIdx.x == 0)
        scales[index] = scale;
    for (int i = threadIdx.x; i < row_length(rings) && references; i += warp_size) {
        const float gain = scale * (rings.first_ring + i / width);
        references[index * row_length(rings) + i] = make_float2(gain * row[i].x, gain * row[i].y);
    }
}

// The matrix product, with the frequencies across the lanes: every load and store then runs along
// memory, and the inverse transforms need no transposition. A thread keeps 4 rows by `wide`
// candidates; the warps of a block share their candidates through the cache.
template <int wide>
__global__ void __launch_bounds__(block_threads)
    multiply_kernel(polar rings, const float2 *__restrict__ spectra, int rows,
                    const float2 *__restrict__ references, int candidates,
                    float2 *__restrict__ products) {
    constexpr int tall = 4;
    const int width = rings.angles / 2 + 1;
    const int frequency = blockIdx.z * warp_size + threadIdx.x;
    const int first_row = (blockIdx.y * block_warps + threadIdx.y) * tall;
    const int first_candidate = blockIdx.x * wide;
    if (frequency >= width || first_row >= rows)
        return;
    const float2 *own_rows[tall], *own_candidates[wide];
#pragma unroll
    for (int i = 0; i < tall; i++)
        own_rows[i] = spectra + min(first_row + i, rows - 1) * row_length(rings) + frequency;
#pragma unroll
    for (int j = 0; j < wide; j++)
        own_candidates[j] =
            references + min(first_candidate + j, candidates - 1) * row_length(rings) + frequency;
    float2 sums[tall][wide] = {};
#pragma unroll 2
    for (int ring = first_ring_at(&rings, blockIdx.z * warp_size); ring < rings.rings; ring++) {
        float2 a[tall];
#pragma unroll
        for (int i = 0; i < tall; i++)
            a[i] = own_rows[i][ring * width];
#pragma unroll
        for (int j = 0; j < wide; j++) {
            const float2 b = own_candidates[j][ring * width];
#pragma unroll
            for (int i = 0; i < tall; i++) {
                sums[i][j].x = fmaf(b.x, a[i].x, fmaf(b.y, a[i].y, sums[i][j].x));
                sums[i][j].y = fmaf(b.y, a[i].x, fmaf(-b.x, a[i].y, sums[i][j].y));
            }
        }
    }
#pragma unroll
    for (int i = 0; i < tall; i++)
#pragma unroll
        for (int j = 0; j < wide; j++)
            if (first_row + i < rows && first_candidate + j < candidates)
                products[(int64_t{first_row + i} * candidates + first_candidate + j) * width +
                         frequency] = sums[i][j];
}

// The first place of the highest of value(0 .. count), on every lane; 0 if they are all NaN.
template <typename Value> __device__ inline int warp_highest(int count, Value value) {
    float most = -INFINITY;
    int place = 0;
    for (int i = threadIdx.x; i < count; i += warp_size) {
        const float own = value(i);
        place = own > most ? i : place;
        most = own > most ? own : most;
    }
    for (int step = warp_size / 2; step > 0; step /= 2) {
        const float other = __shfl_xor_sync(all_lanes, most, step);
        const int other_place = __shfl_xor_sync(all_lanes, place, step);
        place = other > most || (other == most && other_place < place) ? other_place : place;
        most = fmaxf(most, other);
    }
    return place;
}

// A warp takes one correlation. `peaks` begins at the block's first candidate.
__global__ void peak_kernel(polar rings, const float *correlations, const float *scales, int rows,
                            int candidates, int all_candidates, peak *peaks) {
    const int index = blockIdx.x * block_warps + threadIdx.y;
    if (index >= rows * candidates)
        return;
    const float *correlation = correlations + int64_t{index} * rings.angles;
    const int best = warp_highest(rings.angles, [=](int i) { return correlation[i]; });
    if (threadIdx.x == 0)
        peaks[int64_t{index / candidates} * all_candidates + index % candidates] =
            peak_near(&rings, correlation, best, scales[index / candidates]);
}

// A warp takes one image.
__global__ void choose_kernel(polar rings, const peak *all_peaks, int candidates, match *matches) {
    const int count = polar_shifts(&rings) * candidates;
    const peak *peaks = all_peaks + int64_t{blockIdx.x} * count;
    const int best = warp_highest(
        candidates, [=](int i) { return match_of(&rings, peaks, candidates, i).score; });
    if (threadIdx.x == 0)
        matches[blockIdx.x] = match_of(&rings, peaks, candidates, best);
}

// The transforms always run over whole chunks and blocks, so that there is one plan of each.
static status transform_rows(align_plan *plan, int first_image, int rows, int shifts, bool mirror,
                             float2 *references) {
    const polar &rings = plan->shape.polar;
    cudaStream_t stream = plan->gpu->compute;
    cufftHandle handle = 0;
    sample_kernel<<<rows, 128, 0, stream>>>(
        rings, plan->images + first_image * plane_length(rings.box), shifts, mirror, plan->samples);
    const long long count = int64_t{plan->chunk_images} * polar_shifts(&rings) * rings.rings;
    status result =
        fft_cache_plan(&plan->gpu->ffts, fft_of_rows(CUFFT_R2C, rings.angles, count), &handle);
    if (result == STATUS_OK)
        result =
            cufft_check(cufftExecR2C(handle, plan->samples, plan->rings), "transforming rings");
    if (result == STATUS_OK)
        normalise_kernel<<<divide_up(rows, block_warps), dim3(warp_size, block_warps), 0, stream>>>(
            rings, plan->rings, rows, plan->scales, references);
    return result;
}

status search_add_references(align_plan *plan, int first, int count, bool mirror) {
    const polar &rings = plan->shape.polar;
    const int most = plan->chunk_images * polar_shifts(&rings);
    status result = STATUS_OK;
    for (int done = 0; done < count && result == STATUS_OK; done += most)
        result = transform_rows(plan, done, min(most, count - done), 1, mirror,
                                plan->references + (first + done) * row_length(rings));
    return result;
}

static status correlate_block(align_plan *plan, int rows, int first, int count) {
    const polar &rings = plan->shape.polar;
    cudaStream_t stream = plan->gpu->compute;
    const dim3 threads(warp_size, block_warps);
    const int wide = count > 2 ? 8 : 1;
    const auto multiply = wide == 8 ? multiply_kernel<8> : multiply_kernel<1>;
    multiply<<<dim3(divide_up(count, wide), divide_up(rows, 4 * block_warps),
                    divide_up(rings.angles / 2 + 1, warp_size)),
               threads, 0, stream>>>(rings, plan->rings, rows,
                                     plan->references + first * row_length(rings), count,
                                     plan->products);
    const long long all =
        int64_t{plan->chunk_images} * polar_shifts(&rings) * plan->block_candidates;
    cufftHandle handle = 0;
    status result =
        fft_cache_plan(&plan->gpu->ffts, fft_of_rows(CUFFT_C2R, rings.angles, all), &handle);
    if (result == STATUS_OK)
        result =
            cufft_check(cufftExecC2R(handle, plan->products, plan->correlations), "correlating");
    if (result == STATUS_OK)
        peak_kernel<<<divide_up(int64_t{rows} * count, block_warps), threads, 0, stream>>>(
            rings, plan->correlations, plan->scales, rows, count, align_candidates(&plan->shape),
            plan->peaks + first);
    return result;
}

status search_images(align_plan *plan, int first, int count) {
    const polar &rings = plan->shape.polar;
    const int rows = count * polar_shifts(&rings);
    const int candidates = align_candidates(&plan->shape);
    status result = transform_rows(plan, first, rows, polar_shifts(&rings), false, nullptr);
    for (int done = 0; done < candidates && result == STATUS_OK; done += plan->block_candidates)
        result = correlate_block(plan, rows, done, min(plan->block_candidates, candidates - done));
    if (result == STATUS_OK)
        choose_kernel<<<count, warp_size, 0, plan->gpu->compute>>>(rings, plan->peaks, candidates,
                                                                   plan->matches + first);
    return result;
}
