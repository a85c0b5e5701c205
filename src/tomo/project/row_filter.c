/* A row of floats is transformed as it lies, as half as many complex numbers. So no row mixes with
 * another, and a dense array needs no copy. */
#include "tomo/project/row_filter.h"

#include "core/memory.h"
#include "tomo/analytic/geometry.h"
#include "tomo/passes.h"

#include <stdlib.h>

/* Of padded rows, unless one frame is larger. */
#define MOST_SCRATCH_BYTES (128 * MEBIBYTE)
/* Transforms want their data to begin at a multiple of this many bytes. */
enum { ALIGNMENT = 64 };

struct row_filter {
    struct device *device;
    struct box most;
    int length;
    struct row_factors *factors, *factors_on_host;
    float *scratch;
};

int row_filter_length(int64_t columns) {
    return tomo_fft_length((int)columns);
}

static int64_t frame_bytes(struct box box) {
    const int64_t length = row_filter_length(range_length(box.columns));
    return larger(1, range_length(box.rows)) * length * (int64_t)sizeof(float);
}

static int64_t scratch_bytes(struct box most) {
    const int64_t frames =
        smaller(MOST_SCRATCH_BYTES / frame_bytes(most), range_length(most.frames));
    return larger(1, frames) * frame_bytes(most);
}

static int64_t factor_bytes(int length) {
    return length / 2 * (int64_t)sizeof(struct row_factors);
}

int64_t row_filter_bytes(struct box most) {
    return scratch_bytes(most) + factor_bytes(row_filter_length(range_length(most.columns)));
}

/* Frequency k of the complex row holds the real row's k and n − k. The factors include the 1/n of
 * the inverse transform. */
static void fill_factors(const float *response, int half, struct row_factors *factors) {
    for (int k = 0; k < half; k++) {
        const double mean = ((double)response[k] + response[half - k]) / 2;
        const double difference = ((double)response[k] - response[half - k]) / 2;
        const double angle = PI * k / half;
        factors[k] = (struct row_factors){.same = (float)((mean - difference * sin(angle)) / half),
                                          .opposite = (float)(difference * cos(angle) / half)};
    }
}

status row_filter_create(struct device *device, struct box most, const float *response,
                         struct row_filter **made) {
    struct row_filter *filter = *made = memory_zeroed(1, sizeof *filter);
    if (!filter)
        return fail_memory("the filter");
    const int length = row_filter_length(range_length(most.columns));
    *filter = (struct row_filter){.device = device,
                                  .most = most,
                                  .length = length,
                                  .factors_on_host =
                                      memory_zeroed(length / 2, sizeof(struct row_factors))};
    if (!filter->factors_on_host)
        return fail_memory("the filter");
    fill_factors(response, length / 2, filter->factors_on_host);
    const status result = device_allocate(device, factor_bytes(length), (void **)&filter->factors);
    if (result)
        return result;
    device_copy_bytes(device, filter->factors, filter->factors_on_host, factor_bytes(length));
    return device_allocate(device, scratch_bytes(most), (void **)&filter->scratch);
}

/* The rows are dense, and have the filter's length. */
static status filter_padded(const struct row_filter *filter, void *rows, struct grid floats) {
    struct device *device = filter->device;
    const struct row_multiply_pass multiply = {
        .grid = {.columns = filter->length / 2, .rows = floats.rows * floats.frames, .frames = 1},
        .spectra = rows,
        .factors = filter->factors};
    const struct array each_row = array_dense(
        rows, SAMPLE_COMPLEX64, box_of_size(multiply.grid.rows, 1, multiply.grid.columns));
    const status result = device_transform(device, each_row, false);
    if (result)
        return result;
    struct grid over = multiply.grid;
    over.columns /= 2;
    device->backend->passes->row_multiply(device, &multiply, over);
    return device_transform(device, each_row, true);
}

static status filter_in_scratch(const struct row_filter *filter, struct float_rows rows) {
    struct device *device = filter->device;
    struct grid padded = rows.grid;
    padded.columns = filter->length;
    const struct row_pack_pass pack = {.rows = rows, .grid = padded, .padded = filter->scratch};
    device->backend->passes->row_pack(device, &pack, padded);
    const status result = filter_padded(filter, filter->scratch, padded);
    if (result)
        return result;
    const struct row_unpack_pass unpack = {.rows = rows, .grid = padded, .padded = filter->scratch};
    device->backend->passes->row_unpack(device, &unpack, rows.grid);
    return STATUS_OK;
}

status row_filter_apply(const struct row_filter *filter, struct array floats) {
    const struct box box = floats.box;
    assert(range_length(box.columns) == range_length(filter->most.columns));
    assert(range_length(box.rows) <= range_length(filter->most.rows));
    if (box_size(box) == 0)
        return STATUS_OK;
    if (array_is_dense(floats) && range_length(box.columns) == filter->length &&
        (uintptr_t)floats.data % ALIGNMENT == 0)
        return filter_padded(filter, floats.data, float_rows_of(floats).grid);

    const int64_t at_once = scratch_bytes(filter->most) / frame_bytes(box);
    status result = STATUS_OK;
    for (int64_t first = box.frames.start; first < box.frames.stop && result == STATUS_OK;
         first += at_once) {
        const struct range frames = {first, smaller(first + at_once, box.frames.stop)};
        result = filter_in_scratch(filter, float_rows_of(array_frames(floats, frames)));
    }
    return result;
}

void row_filter_destroy(struct row_filter *filter) {
    if (!filter)
        return;
    device_release(filter->device, filter->factors, factor_bytes(filter->length));
    device_release(filter->device, filter->scratch, scratch_bytes(filter->most));
    free(filter->factors_on_host);
    free(filter);
}
