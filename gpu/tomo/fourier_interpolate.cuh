// Interpolates polar samples from the Fourier grid: the transpose of tomo_gather.cuh.
#pragma once

#include "gpu/tomo/tomo_plan.cuh"
#include "tomo/analytic/patches.h"

// More samples would keep one block busy after all the others have finished.
constexpr patch_shape gpu_patch_shape = {.columns = 20, .rows = 16, .most_samples = 1024};

// A patchwork's lists, on the device.
struct gpu_patchwork {
    patch *patches;
    uint32_t *places;
    int patch_count;
};

// The grid in `first` to spectra in `second`.
void launch_interpolate(const tomo_plan *plan, const gpu_patchwork &patchwork, int slices);
