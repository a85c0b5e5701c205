// cuFFT is not linked, so that a node without it can still run on the CPU. cufft_loader.cu has a
// stand-in for each of its functions that we call.
#pragma once

#include "core/status.h"

// Comes before any call of cuFFT. Any thread may call, any number of times.
status cufft_load();
