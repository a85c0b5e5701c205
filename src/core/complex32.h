/* Complex numbers that are the same in C and in CUDA, and lie as FFTW's and cuFFT's do. */
#ifndef CORE_COMPLEX32_H
#define CORE_COMPLEX32_H

#include "core/portable.h"

#include <math.h>

struct complex32 {
    float re, im;
};

FORMULA struct complex32 complex_product(struct complex32 a, struct complex32 b) {
    const struct complex32 product = {.re = a.re * b.re - a.im * b.im,
                                      .im = a.re * b.im + a.im * b.re};
    return product;
}

FORMULA struct complex32 complex_scaled(struct complex32 a, float factor) {
    const struct complex32 scaled = {.re = factor * a.re, .im = factor * a.im};
    return scaled;
}

FORMULA struct complex32 complex_conjugate(struct complex32 a) {
    const struct complex32 conjugate = {.re = a.re, .im = -a.im};
    return conjugate;
}

/* exp(i·angle). */
FORMULA struct complex32 complex_phase(float angle) {
    struct complex32 phase;
#ifdef __CUDA_ARCH__
    __sincosf(angle, &phase.im, &phase.re);
#else
    phase.re = cosf(angle);
    phase.im = sinf(angle);
#endif
    return phase;
}

#endif
