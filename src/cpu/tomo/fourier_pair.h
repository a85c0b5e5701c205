/* The Fourier projector and its adjoint on the CPU. */
#ifndef CPU_TOMO_FOURIER_PAIR_H
#define CPU_TOMO_FOURIER_PAIR_H

#include "tomo/project/fourier_backend.h"

extern const struct fourier_backend cpu_fourier;

#endif
