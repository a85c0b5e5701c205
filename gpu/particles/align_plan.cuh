// The GPU's plan for finding poses. A "row" is one image at one shift.
#pragma once

#include "gpu/runtime/device.cuh"
#include "particles/align_backend.h"

struct align_plan {
    gpu_device *gpu;
    align_shape shape;
    int chunk_images, block_candidates; // how many are searched at a time

    float2 *spectra;  // [image][y][box/2 + 1], as they came
    float2 *images;   // the same after the matched filter, as real rows
    int32_t *numbers; // one for each image: its pick, and later its class
    optics_group *groups;
    particle *particles;
    match *matches;
    float *scores, *typical_ctf;
    float2 *map;
    float *sums; // [reference][y][x]

    float *samples;      // [row][ring][angle]
    float2 *rings;       // [row][ring][angles/2 + 1]
    float *scales;       // [row]
    float2 *references;  // [candidate][ring][angles/2 + 1], weighted and normalised
    float2 *products;    // [row][candidate of the block][angles/2 + 1]
    float *correlations; // [row][candidate of the block][angle]
    peak *peaks;         // [row][candidate]
};

__host__ __device__ inline int64_t plane_length(int box) {
    return int64_t{box} * (box / 2 + 1);
}

__host__ __device__ inline int64_t row_length(const polar &rings) {
    return int64_t{rings.rings} * (rings.angles / 2 + 1);
}
