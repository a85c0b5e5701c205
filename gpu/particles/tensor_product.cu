#include "gpu/particles/tensor_product.cuh"

#include <cuda_pipeline.h>
#include <float.h>

// A warp takes 4 fragments of projections by 4 of images, which are 16 images at 4 shifts.
constexpr int warp_fragments = 4;
constexpr int projection_fragments = tile_projections / fragment_rows;
constexpr int image_fragments = tile_images * tile_shifts / fragment_rows;
constexpr int warps_across = projection_fragments / warp_fragments;
constexpr int block_threads = warps_across * (image_fragments / tile_shifts) * warp_size;
// Blocks that run together cover this many tiles of images, so that both operands stay in L2.
constexpr int image_tiles_together = 8;

// What shared memory holds of tile_words words.
struct stage {
    uint4 projections[2][projection_fragments][warp_size];
    uint4 images[2][image_fragments][warp_size];
};

// Turing has less shared memory, and no copies that run behind the arithmetic.
__host__ __device__ constexpr int stages_for(int architecture) {
    return architecture >= 80 ? 4 : 2;
}

struct fragments {
    uint4 projections[warp_fragments], images[tile_shifts];
};

// A lane has the projections lane/4 and lane/4 + 8 of each fragment, and the images 2·(lane%4) and
// the next, of each half of a fragment: [half][2·projection + image].
struct lane_scores {
    float of[warp_fragments][2][4];
};

// 16 projections by 8 images, over 8 words.
__device__ inline void multiply_add(float sums[4], uint4 a, unsigned b_low, unsigned b_high) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%6,%7}, {%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
#endif
}

__device__ inline void multiply_fragments(const fragments &own, lane_scores sums[tile_shifts]) {
#pragma unroll
    for (int shift = 0; shift < tile_shifts; shift++) {
        const uint4 images = own.images[shift];
#pragma unroll
        for (int i = 0; i < warp_fragments; i++) {
            multiply_add(sums[shift].of[i][0], own.projections[i], images.x, images.z);
            multiply_add(sums[shift].of[i][1], own.projections[i], images.y, images.w);
        }
    }
}

__device__ inline fragments load_fragments(const stage &from, int step) {
    const int warp = threadIdx.x / warp_size, lane = threadIdx.x % warp_size;
    fragments own;
#pragma unroll
    for (int i = 0; i < warp_fragments; i++)
        own.projections[i] = from.projections[step][warp % warps_across * warp_fragments + i][lane];
#pragma unroll
    for (int shift = 0; shift < tile_shifts; shift++)
        own.images[shift] = from.images[step][warp / warps_across * tile_shifts + shift][lane];
    return own;
}

// Starts to copy the piece numbered `piece` of an operand.
template <int count>
__device__ inline void fetch(uint4 (&target)[2][count][warp_size], const __half2 *words,
                             int64_t piece) {
    constexpr int length = 2 * count * warp_size;
    const uint4 *source = reinterpret_cast<const uint4 *>(words) + piece * length + threadIdx.x;
#pragma unroll
    for (int i = 0; i < length; i += block_threads)
        __pipeline_memcpy_async(&target[0][0][0] + threadIdx.x + i, source + i, sizeof(uint4));
}

// Calls each(fragment, half, element, projection, image), with those two counted within the tile.
template <typename Each> __device__ inline void for_each_score(Each each) {
    const int warp = threadIdx.x / warp_size, lane = threadIdx.x % warp_size;
#pragma unroll
    for (int i = 0; i < warp_fragments; i++)
#pragma unroll
        for (int half = 0; half < 2; half++)
#pragma unroll
            for (int j = 0; j < 4; j++)
                each(i, half, j,
                     (warp % warps_across * warp_fragments + i) * fragment_rows + j / 2 * 8 +
                         lane / 4,
                     warp / warps_across * fragment_rows + half * 8 + lane % 4 * 2 + j % 2);
}

// A block takes a tile of projections and one of images through all shifts. For each 24 kB that it
// reads from L2, it does 2.1 million operations.
__global__ void __launch_bounds__(block_threads, 1) product_kernel(const tensor_product product) {
#ifdef __CUDA_ARCH__
    constexpr int stage_count = stages_for(__CUDA_ARCH__ / 10);
    extern __shared__ stage stages[];
    const int image_tile = blockIdx.z * image_tiles_together + blockIdx.x;
    const int first_image = image_tile * tile_images;
    if (first_image >= product.images)
        return;
    const int depth = product.words / tile_words;
    const int pieces = depth * static_cast<int>(divide_up(product.shifts, tile_shifts));
    int fetched = 0, fetched_of_row = 0;
    const auto fetch_next = [&] {
        stage &target = stages[fetched % stage_count];
        if (fetched < pieces) {
            fetch(target.projections, product.projection_words,
                  int64_t{blockIdx.y} * depth + fetched_of_row);
            fetch(target.images, product.image_words, int64_t{image_tile} * pieces + fetched);
        }
        __pipeline_commit();
        fetched++;
        fetched_of_row = fetched_of_row + 1 < depth ? fetched_of_row + 1 : 0;
    };
    for (int i = 0; i < stage_count; i++)
        fetch_next();
    __pipeline_wait_prior(stage_count - 1);
    __syncthreads();

    lane_scores best;
    for_each_score([&](int i, int half, int j, int, int) { best.of[i][half][j] = -FLT_MAX; });
    fragments first = load_fragments(stages[0], 0);
    int piece = 0;
    for (int first_shift = 0; first_shift < product.shifts; first_shift += tile_shifts) {
        lane_scores sums[tile_shifts] = {};
        // Each set of fragments is loaded while the one before is multiplied.
        for (int i = 0; i < depth; i++, piece++) {
            const fragments second = load_fragments(stages[piece % stage_count], 1);
            multiply_fragments(first, sums);
            __pipeline_wait_prior(stage_count - 2);
            __syncthreads();
            first = load_fragments(stages[(piece + 1) % stage_count], 0);
            fetch_next();
            multiply_fragments(second, sums);
        }
#pragma unroll
        for (int shift = 0; shift < tile_shifts; shift++) {
            if (first_shift + shift >= product.shifts)
                break;
            const float prior = product.priors ? product.priors[first_shift + shift] : 0.0F;
            for_each_score([&](int i, int half, int j, int, int image) {
                const float scale = product.scales[first_image + image];
                best.of[i][half][j] =
                    fmaxf(best.of[i][half][j], scale * sums[shift].of[i][half][j] + prior);
            });
        }
    }
    for_each_score([&](int i, int half, int j, int projection, int image) {
        projection += blockIdx.y * tile_projections;
        image += first_image;
        if (projection >= product.projections || image >= product.images)
            return;
        float *score = &product.scores[int64_t{image} * product.projections + projection];
        if (product.adds)
            atomicAdd(score, best.of[i][half][j]); // the only writer; this form needs no wait
        else
            *score = best.of[i][half][j];
    });
#endif
}

status tensor_multiply(gpu_device *gpu, const tensor_product &product) {
    assert(product.words > 0 && product.words % tile_words == 0);
    cudaFuncAttributes compiled = {};
    cudaFuncGetAttributes(&compiled, product_kernel);
    const int bytes = stages_for(compiled.ptxVersion) * sizeof(stage);
    cudaFuncSetAttribute(product_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    const dim3 blocks(image_tiles_together, divide_up(product.projections, tile_projections),
                      divide_up(product.images, image_tiles_together * tile_images));
    product_kernel<<<blocks, block_threads, bytes, gpu->compute>>>(product);
    return cuda_check(cudaGetLastError(), "starting the search");
}
