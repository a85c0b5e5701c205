// The Fourier projector and its adjoint on a GPU.
#pragma once

#include "tomo/project/fourier_backend.h"

extern const fourier_backend gpu_fourier;
