#include "cpu/tomo/tomo_loops.h"

#include "core/numbers.h"
#include "tomo/analytic/slice.h"

#ifndef TOMO_LOOPS
#define TOMO_LOOPS tomo_loops_baseline
#endif

/* Inlined with constant type, kind and `mixes`, this becomes one straight, vectorised loop. */
FORMULA void measure_as(const struct line *line, enum sample_type type, enum input_kind kind,
                        bool mixes, float *restrict values) {
    struct line fixed = *line;
    fixed.type = type;
    fixed.kind = kind;
    fixed.next_open = mixes ? line->next_open : NULL;
    for (int column = 0; column < fixed.columns; column++)
        values[column] = line_measured(&fixed, column);
}

FORMULA void measure_counts(const struct line *line, enum sample_type type,
                            float *restrict values) {
    if (line->next_open)
        measure_as(line, type, INPUT_COUNTS, true, values);
    else
        measure_as(line, type, INPUT_COUNTS, false, values);
}

static void measure(const struct line *line, float *restrict values) {
    if (line->kind == INPUT_COUNTS && line->type == SAMPLE_UINT16)
        measure_counts(line, SAMPLE_UINT16, values);
    else if (line->kind == INPUT_COUNTS && line->type == SAMPLE_FLOAT32)
        measure_counts(line, SAMPLE_FLOAT32, values);
    else
        measure_as(line, line->type, line->kind, true, values);
}

static void pad_line(const struct line *line, struct axis axis, int padded, bool wide,
                     float *restrict values, float *restrict row, int64_t *faults) {
    const int columns = line->columns;
    measure(line, values);
    int bad = 0;
    for (int column = 0; column < columns; column++)
        bad += values[column] != values[column];
    for (int column = 0; column < columns && bad > 0; column++) {
        if (isnan(values[column])) {
            faults[line_fault(line, column)]++;
            values[column] = line_repaired(line, column);
        }
    }
    for (int column = 0; column < columns && wide; column++)
        values[column] *= overlap_weight(axis, column, columns);

    for (int start = 0; start < padded; start += padded / 2) {
        const int first = padded_column(axis, start, padded);
        const int lead = (int)clamped(-first, 0, padded / 2);
        const int end = (int)clamped(columns - first, lead, padded / 2);
        float *half = row + start;
        for (int i = 0; i < lead; i++)
            half[i] = values[0];
        for (int i = lead; i < end; i++)
            half[i] = values[first + i];
        for (int i = end; i < padded / 2; i++)
            half[i] = values[columns - 1];
    }
}

static void store_spectra(const struct complex32 *restrict rows, int64_t pitch,
                          const struct complex32 *restrict factors, int padded, int pairs,
                          struct complex32 *restrict spectra) {
    enum { BLOCK = 32 }; /* divides padded/2 */
    for (int first = 0; first < padded; first += BLOCK) {
        struct complex32 block[CPU_LANES / 2][BLOCK];
        for (int pair = 0; pair < pairs; pair++)
            for (int k = 0; k < BLOCK; k++)
                block[pair][k] =
                    complex_product(rows[pair * pitch + first + k], factors[first + k]);
        struct complex32 *target = spectra + (int64_t)wrapped(first + padded / 2, padded) * pairs;
        for (int k = 0; k < BLOCK; k++)
            for (int pair = 0; pair < pairs; pair++)
                target[k * pairs + pair] = block[pair][k];
    }
}

/* Gives the kernel's weights around `position`, and returns the first cell that they belong to. */
FORMULA int kernel_taps(const struct kernel_table *kernel, float position, float *restrict taps) {
    const float start = ceilf(position - KERNEL_RADIUS);
    const float steps = (start - (position - KERNEL_RADIUS)) * CPU_KERNEL_STEPS;
    const int step = (int)steps;
#pragma omp simd
    for (int tap = 0; tap < CPU_KERNEL_TAPS; tap++)
        taps[tap] = kernel->rows[step][0][tap] + (steps - (float)step) * kernel->rows[step][1][tap];
    return (int)start;
}

FORMULA void spread_sample(const float *restrict sample, const float *restrict along_u,
                           const float *restrict along_v, float *restrict corner) {
#pragma GCC unroll 5
    for (int64_t v = 0; v < KERNEL_WIDTH; v++) {
        float *cells = corner + v * CPU_RIMMED_WIDTH * CPU_LANES;
#pragma omp simd
        for (int lane = 0; lane < CPU_LANES; lane++) {
            const float value = along_v[v] * sample[lane];
#pragma GCC unroll 5
            for (int u = 0; u < KERNEL_WIDTH; u++)
                cells[u * CPU_LANES + lane] += along_u[u] * value;
        }
    }
}

static void gather_piece(const struct tomo_geometry *geometry, const struct kernel_table *kernel,
                         const struct tile_piece *piece, const struct complex32 *spectra, int pairs,
                         float *tile) {
    enum { AHEAD = 2 }; /* views whose samples are fetched while earlier ones are spread */
    const int padded = geometry->padded;
    for (int i = -AHEAD; i < piece->views; i++) {
        int first = 0;
        if (i + AHEAD < piece->views) {
            const int64_t coming = wrapped(piece->first_view + i + AHEAD, geometry->view_count);
            const int count = tile_samples(&geometry->views[coming], piece, CPU_TILE_WIDTH,
                                           CPU_TILE_HEIGHT, geometry->highest, &first);
            for (int k = first; k < first + count; k++)
                __builtin_prefetch(spectra + (coming * padded + padded / 2 + k) * pairs);
        }
        if (i < 0)
            continue;
        const int64_t index = wrapped(piece->first_view + i, geometry->view_count);
        const struct gridding_view *view = &geometry->views[index];
        const int count =
            tile_samples(view, piece, CPU_TILE_WIDTH, CPU_TILE_HEIGHT, geometry->highest, &first);
        for (int k = first; k < first + count; k++) {
            float along_u[CPU_KERNEL_TAPS];
            float along_v[CPU_KERNEL_TAPS];
            const int u =
                kernel_taps(kernel, (float)((double)k * view->step_u - piece->u), along_u);
            const int v =
                kernel_taps(kernel, (float)((double)k * view->step_v - piece->v), along_v);
            /* Rounding can admit a sample just out of reach. */
            if (u <= -KERNEL_WIDTH || u >= CPU_TILE_WIDTH || v <= -KERNEL_WIDTH ||
                v >= CPU_TILE_HEIGHT)
                continue;
            const int64_t cell = (v + CPU_RIM) * CPU_RIMMED_WIDTH + u + CPU_RIM;
            spread_sample(&spectra[(index * padded + padded / 2 + k) * pairs].re, along_u, along_v,
                          tile + cell * CPU_LANES);
        }
    }
}

static void load_spectra(const struct complex32 *restrict spectra,
                         const struct complex32 *restrict factors, int padded, int pairs,
                         struct complex32 *restrict rows, int64_t pitch) {
    enum { BLOCK = 32 }; /* divides padded/2 */
    for (int first = 0; first < padded; first += BLOCK) {
        const struct complex32 *source =
            spectra + (int64_t)wrapped(first + padded / 2, padded) * pairs;
        for (int pair = 0; pair < pairs; pair++) {
            struct complex32 block[BLOCK];
            for (int k = 0; k < BLOCK; k++)
                block[k] = source[k * pairs + pair];
            for (int k = 0; k < BLOCK; k++)
                rows[pair * pitch + first + k] =
                    complex_product(block[k], complex_conjugate(factors[first + k]));
        }
    }
}

FORMULA void interpolate_sample(const float *restrict corner, const float *restrict along_u,
                                const float *restrict along_v, float *restrict sample) {
#pragma omp simd
    for (int lane = 0; lane < CPU_LANES; lane++) {
        float sum = 0;
#pragma GCC unroll 5
        for (int64_t v = 0; v < KERNEL_WIDTH; v++) {
            const float *cells = corner + v * CPU_PATCH_COLUMNS * CPU_LANES + lane;
            float along = 0;
#pragma GCC unroll 5
            for (int64_t u = 0; u < KERNEL_WIDTH; u++)
                along += along_u[u] * cells[u * CPU_LANES];
            sum += along_v[v] * along;
        }
        sample[lane] = sum;
    }
}

static void interpolate_patch(const struct tomo_geometry *geometry,
                              const struct kernel_table *kernel, const struct patch *patch,
                              const uint32_t *places, const float *cells, int pairs,
                              struct complex32 *spectra) {
    enum { AHEAD = 16 }; /* samples whose lines are fetched while earlier ones are summed */
    const uint32_t padded = (uint32_t)geometry->padded;
    const int64_t end = patch->first + patch->count;
    for (int64_t i = patch->first; i < end; i++) {
        __builtin_prefetch(spectra + (int64_t)places[smaller(i + AHEAD, end - 1)] * pairs, 1);
        const struct gridding_view *view = &geometry->views[places[i] / padded];
        const int k = (int)(places[i] % padded) - geometry->padded / 2;
        float along_u[CPU_KERNEL_TAPS];
        float along_v[CPU_KERNEL_TAPS];
        const int u = kernel_taps(
            kernel, patch_position(k, view->step_u, patch->u, CPU_PATCH_COLUMNS), along_u);
        const int v =
            kernel_taps(kernel, patch_position(k, view->step_v, patch->v, CPU_PATCH_ROWS), along_v);
        float sample[CPU_LANES];
        interpolate_sample(cells + (int64_t)(v * CPU_PATCH_COLUMNS + u) * CPU_LANES, along_u,
                           along_v, sample);
        struct complex32 *target = spectra + (int64_t)places[i] * pairs;
        if (2 * pairs == CPU_LANES)
            memcpy(target, sample, sizeof sample);
        else
            memcpy(target, sample, (size_t)pairs * sizeof *target);
    }
}

static void project_row(const float *restrict middle, const struct gridding_view *view,
                        float fraction, int row, int size, float *restrict sums) {
    const struct gridding_view own = *view;
    const struct range inside = slice_columns_inside(row, size);
#pragma omp simd
    for (int column = (int)inside.start; column < (int)inside.stop; column++) {
        const float position = slice_to_detector(&own, row, column, size) + fraction;
        const float below = floorf(position);
        const float value = middle[(int)below];
        sums[column] += value + (position - below) * (middle[(int)below + 1] - value);
    }
}

FORMULA void store_as(const float *restrict values, int64_t stride, float gain,
                      const float *restrict gains, struct range columns, enum sample_type type,
                      void *restrict output) {
    for (int64_t column = columns.start; column < columns.stop; column++)
        sample_store(type, output, column, gain * gains[column] * values[column * stride]);
}

static void store_row(const float *values, int stride, float gain, const float *gains, int row,
                      int size, enum sample_type type, void *output) {
    const struct range inside = slice_columns_inside(row, size);
    const size_t outside = (size_t)(inside.start * sample_bytes(type));
    memset(output, 0, outside);
    memset((char *)output + inside.stop * sample_bytes(type), 0, outside);
    if (type == SAMPLE_FLOAT32 && stride == 2)
        store_as(values, 2, gain, gains, inside, SAMPLE_FLOAT32, output);
    else
        store_as(values, stride, gain, gains, inside, type, output);
}

const struct tomo_loops TOMO_LOOPS = {.pad_line = pad_line,
                                      .store_spectra = store_spectra,
                                      .gather_piece = gather_piece,
                                      .load_spectra = load_spectra,
                                      .interpolate_patch = interpolate_patch,
                                      .project_row = project_row,
                                      .store_row = store_row};
