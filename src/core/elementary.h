/* log, sqrt and exp without calls or branches, so that the compiler can vectorise loops over them.
 */
#ifndef CORE_ELEMENTARY_H
#define CORE_ELEMENTARY_H

#include "core/portable.h"

#include <math.h>
#include <string.h>

FORMULA uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FORMULA float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* ln x for a positive normal x, to 2e-7: x = m·2^e with m near 1, ln m = 2 atanh((m−1)/(m+1)). */
FORMULA float quick_log(float x) {
#ifdef __CUDA_ARCH__
    return __logf(x);
#else
    const uint32_t root_half = 0x3f3504f3U;
    const uint32_t shifted = float_bits(x) - root_half;
    const float exponent = (float)((int32_t)shifted >> 23);
    const float m = float_from_bits((shifted & 0x007fffffU) + root_half);
    const float s = (m - 1.0F) / (m + 1.0F);
    const float q = s * s;
    const float series = 2.0F + q * (2.0F / 3 + q * (2.0F / 5 + q * (2.0F / 7 + q * (2.0F / 9))));
    return exponent * 0.69314718056F + s * series;
#endif
}

FORMULA float quick_sqrt(float x) {
#ifdef __CUDA_ARCH__
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return sqrtf(x);
#endif
}

/* Of numbers that are not NaN. On a CPU fminf and fmaxf are calls, because of what they do with
 * NaN. */
FORMULA float lower(float a, float b) {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return b < a ? b : a;
#endif
}

FORMULA float higher(float a, float b) {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return b > a ? b : a;
#endif
}

FORMULA float confined(float value, float low, float high) {
    return lower(higher(value, low), high);
}

/* e^x for |x| < 87, to a few 1e-7: 2^n times the Taylor series of the remainder. */
FORMULA float quick_exp(float x) {
#ifdef __CUDA_ARCH__
    return __expf(x);
#else
    const int32_t n = (int32_t)(x * 1.44269504F + 128.5F) - 128;
    const float r = (x - (float)n * 0.693359375F) + (float)n * 2.12194440e-4F;
    const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
    return (1.0F + r * (1.0F + r * (0.5F + r * tail))) * float_from_bits((uint32_t)(n + 127) << 23);
#endif
}

#endif
