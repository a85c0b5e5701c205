// Adds samples to a map's Fourier sums.
#pragma once

#include "particles/insertion.h"

#include <cuda_runtime.h>

__device__ inline void add_atomically(cell *target, float re, float im, float weight) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    atomicAdd(reinterpret_cast<float4 *>(target), make_float4(re, im, weight, 0));
#else
    atomicAdd(&target->re, re);
    atomicAdd(&target->im, im);
    atomicAdd(&target->weight, weight);
#endif
}

// Two neighbouring threads share a sample, so that their cells, neighbours along x, go in one
// request.
__device__ inline void add_to_cells(cell *cells, int box, const grid_point &point, cell added) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int corner = 2 * i + threadIdx.x % 2;
        const float weight = corner_weight(&point, corner);
        add_atomically(cells + corner_index(&point, corner, box), weight * added.re,
                       weight * point.sign * added.im, weight * added.weight);
    }
}
