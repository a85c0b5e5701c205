/* Loops over rows of floats, which vectorise. */
#ifndef CORE_FLOATS_H
#define CORE_FLOATS_H

static inline float dot_product(const float *a, const float *b, int count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static inline void add_multiple(float *target, const float *source, float factor, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        target[i] += factor * source[i];
}

#endif
