#include "run/engine/levels/noise_meter.h"

#include "core/memory.h"

#include <stdlib.h>

/* A difference's bin is the leading bits of its float: there are 8 bins to a factor of two. */
enum { BIN_SHIFT = 20, BINS = 1 << (31 - BIN_SHIFT) };
/* So many of a slice give its noise to 0.3%. */
enum { ENOUGH_DIFFERENCES = 1 << 18 };
/* A slice with fewer, such as the tip of a cone, could seem quiet by chance. */
enum { FEWEST_DIFFERENCES = 16 };
/* By how much the result may exceed the noise of the quietest slice. Steps of half of that leave an
 * error of 0.19 of its noise. */
static const double most_excess = 1.3;

status noise_meter_create(int64_t rows, int64_t columns, struct noise_meter *meter) {
    meter->row_step = clamped(rows * columns / ENOUGH_DIFFERENCES, 1, rows);
    meter->counts = memory_zeroed((int64_t)MOST_METERED_SLICES * BINS, sizeof *meter->counts);
    return meter->counts ? STATUS_OK : fail_memory("measuring the noise");
}

void noise_meter_destroy(struct noise_meter *meter) {
    free(meter->counts);
}

/* Zeros, as outside the circle, were not measured. */
static void count_row(const float *values, int64_t length, uint32_t counts[BINS]) {
    for (int64_t i = 1; i < length; i++)
        if (values[i] != 0 && values[i - 1] != 0)
            counts[float_bits(fabsf(values[i] - values[i - 1])) >> BIN_SHIFT]++;
}

void noise_meter_add(struct noise_meter *meter, int slice, struct array rows) {
    assert(rows.type == SAMPLE_FLOAT32 && slice < MOST_METERED_SLICES);
    const struct box box = rows.box;
    uint32_t counts[BINS] = {0};
    for (int64_t row = round_up(box.rows.start, meter->row_step); row < box.rows.stop;
         row += meter->row_step)
        count_row(array_at(rows, box.frames.start, row, box.columns.start),
                  range_length(box.columns), counts);
    for (int bin = 0; bin < BINS; bin++)
        __atomic_fetch_add(&meter->counts[slice * BINS + bin], counts[bin], __ATOMIC_RELAXED);
}

static double noise_of_slice(const uint32_t counts[BINS]) {
    double half = 0;
    for (int bin = 0; bin < BINS; bin++)
        half += counts[bin] / 2.0;
    if (2 * half < FEWEST_DIFFERENCES)
        return 0;
    uint32_t bin = 0;
    for (; half > counts[bin]; bin++)
        half -= counts[bin];
    const uint32_t within = (uint32_t)(half / counts[bin] * (1 << BIN_SHIFT));
    return 1.4826 * float_from_bits((bin << BIN_SHIFT) + within) / sqrt(2);
}

double noise_of_rows(struct array rows) {
    assert(rows.type == SAMPLE_FLOAT32 && range_length(rows.box.frames) == 1);
    const struct box box = rows.box;
    uint32_t counts[BINS] = {0};
    for (int64_t row = box.rows.start; row < box.rows.stop; row++)
        count_row(array_at(rows, box.frames.start, row, box.columns.start),
                  range_length(box.columns), counts);
    return noise_of_slice(counts);
}

double noise_meter_read(const struct noise_meter *meter, const struct ranks *ranks,
                        double negligible) {
    double noises[MOST_METERED_SLICES];
    for (int64_t slice = 0; slice < MOST_METERED_SLICES; slice++)
        noises[slice] = noise_of_slice(meter->counts + slice * BINS);
    /* Each slice was made by one rank. */
    ranks_reduce(ranks, noises, MOST_METERED_SLICES, SAMPLE_FLOAT64, REDUCE_MAX);
    int count = 0;
    for (int slice = 0; slice < MOST_METERED_SLICES; slice++)
        if (noises[slice] > negligible)
            noises[count++] = noises[slice];
    if (count == 0)
        return 0;
    qsort(noises, (size_t)count, sizeof *noises, compare_doubles);
    const double median = (noises[(count - 1) / 2] + noises[count / 2]) / 2;
    return fmin(median, most_excess * noises[0]);
}
