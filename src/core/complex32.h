/* Complex numbers that are the same in C and in CUDA, and lie as FFTW's and cuFFT's do. */
#ifndef CORE_COMPLEX32_H
#define CORE_COMPLEX32_H

#include "core/portable.h"

struct complex32 {
    float re, im;
};

FORMULA struct complex32 complex_product(struct complex32 a, struct complex32 b) {
    const struct complex32 product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return product;
}

#endif
