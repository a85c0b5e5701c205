// Where the Fourier projector's transforms take their lines from, and where they put them. Each
// kind of lines gives `at(pair, line)`, which can `read` or `write` a position of the periodic row.
#pragma once

#include "tomo/project/fourier_backend.h"

// A line of the caller's array.
struct callers_line {
    pair_line line;
    bool adds;

    // It loads even where there is no column: without a branch, a thread's loads all fly at once.
    __device__ complex32 read(int position) const {
        const int column = wrapped(position - line.start, line.length);
        const bool is_there = column < line.columns;
        const complex32 value = pair_line_read(&line, is_there ? column : 0);
        return {is_there ? value.re : 0, is_there ? value.im : 0};
    }

    __device__ void write(int position, complex32 value) const {
        const int column = wrapped(position - line.start, line.length);
        if (column < line.columns)
            pair_line_write(&line, column, value, adds);
    }
};

struct lines_of_views {
    fourier_batch batch;
    const gridding_view *views;
    int padded;

    __device__ callers_line at(int pair, int view) const {
        return {pair_line_of_view(&batch, pair, &views[view], padded), batch.adds};
    }
};

struct lines_of_voxels {
    fourier_batch batch;
    const float *deapodization;
    int size, grid;

    __device__ callers_line at(int pair, int row) const {
        return {pair_line_of_row(&batch, pair, row, deapodization, size, grid), batch.adds};
    }
};

// [pair][line][position].
struct dense_lines {
    float2 *data;
    int count, length;

    struct line {
        float2 *data;

        __device__ complex32 read(int position) const {
            const float2 value = data[position];
            return {value.x, value.y};
        }

        __device__ void write(int position, complex32 value) const {
            data[position] = make_float2(value.re, value.im);
        }
    };

    __device__ line at(int pair, int index) const {
        return {data + (int64_t{pair} * count + index) * length};
    }
};

// The columns of dense lines. Each load uses a quarter of a sector, and the neighbouring blocks
// find the rest in the cache. Line `middle` of the array is at position 0, and absent lines are 0.
struct columns_of_lines {
    dense_lines lines;
    int middle;
    int first_column; // which may be negative, as it wraps

    struct line {
        const float2 *top;
        int count, length, middle;

        __device__ complex32 read(int position) const {
            const int index = wrapped(position + middle, length);
            const float2 value = index < count ? __ldg(top + int64_t{index} * length) : float2{};
            return {value.x, value.y};
        }
    };

    __device__ line at(int pair, int index) const {
        return {.top = lines.at(pair, 0).data + wrapped(first_column + index, lines.length),
                .count = lines.count,
                .length = lines.length,
                .middle = middle};
    }
};

// Interpolated spectra, [view][frequency + padded/2][pair]. Reading them is the transpose of
// tomo_fourier.cu's spectra_kernel.
struct lines_of_spectra {
    const float2 *spectra;
    const gridding_view *views;
    int padded, highest, pairs;

    struct line {
        const float2 *middle;
        int padded, highest, pairs;
        float weight, offset;

        __device__ complex32 read(int position) const {
            const int k = position < padded / 2 ? position : position - padded;
            const float2 value = abs(k) <= highest ? __ldg(middle + k * pairs) : float2{};
            return complex_product({value.x, value.y},
                                   complex_scaled(shift_phase(-k, offset, padded), weight));
        }
    };

    __device__ line at(int pair, int view) const {
        return {.middle = spectra + (int64_t{view} * padded + padded / 2) * pairs + pair,
                .padded = padded,
                .highest = highest,
                .pairs = pairs,
                .weight = views[view].weight,
                .offset = views[view].offset};
    }
};
