/* Measures the noise of slices: 1.4826 · median |difference of neighbours| / √2, which edges hardly
 * move. It only counts, so the result depends neither on the order nor on the number of ranks. */
#ifndef RUN_ENGINE_LEVELS_NOISE_METER_H
#define RUN_ENGINE_LEVELS_NOISE_METER_H

#include "core/array.h"
#include "mpi/ranks.h"

enum { MOST_METERED_SLICES = 128 };

struct noise_meter {
    int64_t row_step;
    uint32_t *counts; /* of each slice's differences, by their size */
};

/* For slices of that size. Destroy the meter even after failure. */
status noise_meter_create(int64_t rows, int64_t columns, struct noise_meter *meter);
void noise_meter_destroy(struct noise_meter *meter);

/* Takes whole rows of one float32 slice, which the caller numbers from 0. Any thread may call. */
void noise_meter_add(struct noise_meter *meter, int slice, struct array rows);
/* Collective. The noise of a typical slice, or less if any is much quieter. Slices with no more
 * than `negligible` are empty, and do not count; it is 0 if all are. */
double noise_meter_read(const struct noise_meter *meter, const struct ranks *ranks,
                        double negligible);

/* The same measure of some rows of one float32 slice; 0 if they are empty. */
double noise_of_rows(struct array rows);

#endif
