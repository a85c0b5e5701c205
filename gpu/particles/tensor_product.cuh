// The global search's matrix product, on tensor cores. It keeps only the best shift's score, so the
// whole product, (images × shifts) by projections, never reaches memory.
//
// Operands are rows of "words", each two numbers in half precision. They are stored as the tensor
// cores take them, in "fragments" of 16 rows by 8 words, and in the order in which a block reads.
#pragma once

#include "core/numbers.h"
#include "gpu/runtime/device.cuh"

#include <cuda_fp16.h>

constexpr int fragment_rows = 16, fragment_words = 8;
// What a block multiplies at once.
constexpr int tile_projections = 256, tile_images = 32, tile_shifts = 4;
constexpr int tile_words = 2 * fragment_words;

struct tensor_product {
    int projections, images, shifts;
    int words;                       // in a row; a multiple of tile_words
    const __half2 *projection_words; // by projection_place, in whole tiles
    const __half2 *image_words;      // by image_place, in whole tiles
    const float *scales;             // for each image
    const float *priors;             // for each shift; or NULL
    bool adds;                       // to what `scores` holds
    float *scores; // [image][projection]: the highest scale·product + prior of any shift
};

// In a tile of `rows` rows. A lane's four words of a fragment lie together.
__device__ inline int64_t place_in_tile(int rows, int row, int word) {
    const int fragment = word / fragment_words * (rows / fragment_rows) + row / fragment_rows;
    const int lane = row % 8 * 4 + word % 4;
    return (int64_t{fragment} * warp_size + lane) * 4 + word / 4 % 2 * 2 + row / 8 % 2;
}

__device__ inline int64_t projection_place(int words, int projection, int word) {
    return int64_t{projection / tile_projections} * tile_projections * words +
           place_in_tile(tile_projections, projection % tile_projections, word);
}

// A fragment holds 16 images at one shift. An image's tiles follow each other.
__device__ inline int64_t image_place(int words, int shifts, int image, int shift, int word) {
    constexpr int rows = tile_images * tile_shifts;
    const int64_t tile = image / tile_images * divide_up(shifts, tile_shifts) + shift / tile_shifts;
    const int fragment = image % tile_images / fragment_rows * tile_shifts + shift % tile_shifts;
    return tile * rows * words +
           place_in_tile(rows, fragment * fragment_rows + image % fragment_rows, word);
}

status tensor_multiply(gpu_device *gpu, const tensor_product &product);
