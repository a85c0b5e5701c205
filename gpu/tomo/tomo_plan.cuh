// The GPU's plan for tomography. Each launch_ function that is given it queues work on the compute
// stream; its `slices` are the batch's, and travel as (slices + 1)/2 complex pairs.
#pragma once

#include "gpu/runtime/device.cuh"
#include "tomo/analytic/backend.h"
#include "tomo/analytic/tiles.h"

constexpr int tile_width = 8, tile_height = 4, tile_cells = tile_width * tile_height;

// Small enough to pass to a kernel by value.
struct batch_axes {
    axis of[TOMO_MOST_SLICES];
};

struct tomo_plan {
    gpu_device *gpu;
    const tomo_geometry *geometry;
    event_timer timer;

    gridding_view *views;
    float *response, *deapodization;
    float *dark, *open;         // [slice][column]; `open` for each series of flats
    unsigned long long *faults; // [pixel_fault]
    tile_piece *pieces;         // those of split tiles, which take longest, first
    split_tile *splits;
    int piece_count, split_count;
    float2 *partials; // [partial][cell][lane]

    // The steps alternate between two buffers.
    float2 *first;  // padded rows [pair][view][position], then the grid [pair][v][u]
    float2 *second; // spectra [view][frequency][pair], then half-done slices [pair][row][v]
};

inline int pairs_of(int slices) {
    return (slices + 1) / 2;
}
