// A Fourier transform of one row by one block. Unlike cuFFT's, it takes its input from a function
// and gives its output to another, so padding, weighing and transposing cost no pass over memory.
//
// It is Stockham's algorithm. A stage of radix R joins R transforms of length `done` into one of
// R·done, and the row passes from stage to stage through shared memory.
#pragma once

#include "core/complex32.h"

// The length must be a tomo_fft_length. A block has a thread for each `fft_share` elements.
constexpr int fft_share = 16, fft_last_radix = 4;
constexpr int fft_longest = 5760; // that fits in 48 KB

// The gaps keep the first stage's stores in different banks. All later strides are multiples of
// fft_share, so the slot of a sum is the sum of the slots.
__host__ __device__ constexpr unsigned fft_slot(unsigned index) {
    return index + index / fft_share;
}

// exp(−2πi·k/R), summed by the compiler as a Taylor series.
template <int R> struct unit_roots {
    complex32 of[R] = {};

    __host__ __device__ constexpr unit_roots() {
        for (int k = 0; k < R; k++) {
            double re = 1, im = 0;
            for (int term = 40; term > 0; term--) {
                const double angle = -2 * PI * k / R / term;
                const double turned = 1 - angle * im;
                im = angle * re;
                re = turned;
            }
            of[k] = {static_cast<float>(re), static_cast<float>(im)};
        }
    }
};

__device__ inline complex32 plus(complex32 a, complex32 b, float factor = 1) {
    return {a.re + factor * b.re, a.im + factor * b.im};
}

// The transform of an odd number of values. Opposite ones share their cosines and sines.
template <int R> __device__ inline void transform_odd(complex32 (&values)[R]) {
    constexpr unit_roots<R> roots;
    complex32 given[R];
#pragma unroll
    for (int i = 0; i < R; i++)
        given[i] = values[i];
#pragma unroll
    for (int k = 1; k <= R / 2; k++) {
        complex32 cosines = given[0], sines = {};
#pragma unroll
        for (int i = 1; i <= R / 2; i++) {
            cosines = plus(cosines, plus(given[i], given[R - i]), roots.of[i * k % R].re);
            sines = plus(sines, plus(given[i], given[R - i], -1), roots.of[i * k % R].im);
        }
        values[0] = plus(values[0], plus(given[k], given[R - k]));
        values[k] = {cosines.re - sines.im, cosines.im + sines.re};
        values[R - k] = {cosines.re + sines.im, cosines.im - sines.re};
    }
}

// The transform of a few values, in registers.
template <int R> __device__ inline void transform_few(complex32 (&values)[R]) {
    if constexpr (R % 2 == 0) {
        constexpr unit_roots<R> roots;
        complex32 even[R / 2], odd[R / 2];
#pragma unroll
        for (int i = 0; i < R / 2; i++) {
            even[i] = values[2 * i];
            odd[i] = values[2 * i + 1];
        }
        transform_few(even);
        transform_few(odd);
#pragma unroll
        for (int k = 0; k < R / 2; k++) {
            if (4 * k == R)
                odd[k] = {odd[k].im, -odd[k].re};
            else if (k > 0)
                odd[k] = complex_product(odd[k], roots.of[k]);
            values[k] = plus(even[k], odd[k]);
            values[k + R / 2] = plus(even[k], odd[k], -1);
        }
    } else if constexpr (R > 1) {
        transform_odd(values);
    }
}

// Butterfly `index` of a stage: it joins frequency k of R transforms.
template <int R>
__device__ inline void butterfly(complex32 (&values)[R], const float2 *row, int length, int index,
                                 int k, int done) {
    const float angle = static_cast<float>(-2 * PI / R) / done * k;
#pragma unroll
    for (int i = 0; i < R; i++) {
        const float2 value = row[fft_slot(index) + i * fft_slot(length / R)];
        values[i] = {value.x, value.y};
        if (i > 0)
            values[i] = complex_product(values[i], complex_phase(i * angle));
    }
    transform_few(values);
}

// With an odd radix, some threads have none in the last round.
template <int R> __device__ inline bool has_butterfly(int round, int length) {
    return round < fft_share / R || static_cast<int>(threadIdx.x + round * blockDim.x) < length / R;
}

// Runs stages of radix R for as long as it divides what is `left` of the length.
template <int R>
__device__ inline void middle_stages(float2 *row, int length, int &done, int &left) {
    constexpr int rounds = (fft_share + R - 1) / R;
    for (; left % R == 0; left /= R, done *= R) {
        complex32 values[rounds][R];
        float2 *targets[rounds] = {};
        const float per_transform = 1.0F / done;
#pragma unroll
        for (int round = 0; round < rounds; round++) {
            if (!has_butterfly<R>(round, length))
                break;
            const int index = threadIdx.x + round * blockDim.x;
            const int before = static_cast<int>((index + 0.5F) * per_transform) * done;
            butterfly(values[round], row, length, index, index - before, done);
            targets[round] = row + fft_slot(index + before * (R - 1));
        }
        __syncthreads();
#pragma unroll
        for (int round = 0; round < rounds; round++)
#pragma unroll
            for (int i = 0; i < R; i++)
                if (has_butterfly<R>(round, length))
                    targets[round][i * fft_slot(done)] =
                        make_float2(values[round][i].re, values[round][i].im);
        __syncthreads();
    }
}

// The inverse transform is the forward one with the real and imaginary parts swapped on both sides.
template <bool inverse> __device__ inline complex32 swapped_if(complex32 value) {
    return inverse ? complex32{value.im, value.re} : value;
}

// Calls source.read(position) and target.write(position, value) once for each position. `row` is
// shared, and has fft_slot(length) elements. The result is not normalised.
template <bool inverse, typename Source, typename Target>
__device__ inline void block_fft(const Source &source, const Target &target, float2 *row,
                                 int length) {
    complex32 first[fft_share];
#pragma unroll
    for (int i = 0; i < fft_share; i++)
        first[i] = swapped_if<inverse>(source.read(threadIdx.x + i * blockDim.x));
    transform_few(first);
#pragma unroll
    for (int i = 0; i < fft_share; i++)
        row[fft_slot(fft_share * threadIdx.x) + i] = make_float2(first[i].re, first[i].im);
    __syncthreads();

    int done = fft_share, left = length / (fft_share * fft_last_radix);
    middle_stages<8>(row, length, done, left);
    middle_stages<4>(row, length, done, left);
    middle_stages<2>(row, length, done, left);
    middle_stages<5>(row, length, done, left);
    middle_stages<3>(row, length, done, left);

#pragma unroll
    for (int round = 0; round < fft_share / fft_last_radix; round++) {
        const int k = threadIdx.x + round * blockDim.x;
        complex32 last[fft_last_radix];
        butterfly(last, row, length, k, k, done);
#pragma unroll
        for (int i = 0; i < fft_last_radix; i++)
            target.write(k + i * done, swapped_if<inverse>(last[i]));
    }
}
