// What the GPU does to whole arrays: copies, Fourier transforms and checksums, as in struct
// backend.
#pragma once

#include "core/device.h"

#include <cuda_runtime.h>

void queue_copy(cudaStream_t stream, array target, array source);
void gpu_copy(device *base, array target, array source);
status gpu_transform(device *base, array frames, bool inverse);
status gpu_checksum(device *base, array frames, uint64_t *checksums);
