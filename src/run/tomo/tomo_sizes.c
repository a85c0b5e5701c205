#include "run/tomo/tomo_sizes.h"

#include "run/engine/slice_stream.h"
#include "run/tomo/size_rules.h"
#include "run/tomo/tomo_input.h"

enum { BYTES_PER_LOADED_PIXEL = 48 };

int64_t work_most_rows(const struct tomo_work *work, int64_t slices, int64_t step) {
    const int64_t count = work->recipe->volume.slices;
    int64_t most = 1;
    for (int64_t first = 0; first + slices <= count; first += step) {
        const struct range run = {first, smaller(count, first + slices + step - 1)};
        most = larger(most, range_length(work_needs(work, run).rows));
    }
    return most;
}

struct load work_largest_load(const struct tomo_work *work, struct band_sizes band) {
    const struct preparation *steps = &work->recipe->steps;
    const int64_t rows = band.rows * steps->row_bin + 2 * preparation_margin(steps);
    return load_with_calibration((struct load){.scan = work->scan,
                                               .rows = {0, smaller(work->scan->rows, rows)},
                                               .frames = {[ROLE_PROJECTION] = {0, band.group}}});
}

static int64_t pixels_of_frame(const struct tomo_work *work, struct band_sizes band) {
    const int64_t pixels = range_length(work_largest_load(work, band).rows) * work->scan->columns;
    assert(pixels > 0);
    return pixels;
}

int64_t work_group_of(const struct tomo_work *work, struct band_sizes band, int64_t pixels) {
    return smaller(work->frames, round_up(divide_up(pixels, pixels_of_frame(work, band)), 2));
}

int64_t work_group_bytes(const struct tomo_work *work, struct band_sizes band) {
    return BYTES_PER_LOADED_PIXEL * band.group * pixels_of_frame(work, band);
}

struct band_sizes tomo_preparer_sizes(const struct tomo_sizes *sizes) {
    struct band_sizes band = sizes->method.band;
    if (!sizes->keeps_frames)
        band.frames = band.group;
    return band;
}

int64_t tomo_kept_rows_bytes(const struct tomo_work *work, const struct tomo_sizes *sizes) {
    const struct band_sizes band = sizes->method.band;
    const int64_t columns = work->scan->columns / work->recipe->steps.bin;
    return sizes->keeps_rows ? band.frames * band.rows * columns * (int64_t)sizeof(float) : 0;
}

/* Of the preparer and the method. */
static int64_t own_bytes(const struct tomo_work *work, const struct tomo_sizes *sizes) {
    const struct method_bytes method = work_method_bytes(work, sizes->method);
    if (!work->recipe->is_prepared)
        return method.band + method.batch;
    return method.band + method.batch + tomo_kept_rows_bytes(work, sizes) +
           preparer_bytes(work->scan, &work->recipe->steps, tomo_preparer_sizes(sizes));
}

static void give_sizes(const struct tomo_work *work, const struct tomo_sizes *sizes,
                       struct slice_maker *maker) {
    const struct load load = work_largest_load(work, sizes->method.band);
    maker->band_slices = sizes->method.band_slices;
    maker->batch_slices = sizes->method.batch_slices;
    maker->output_slots = sizes->output_slots;
    maker->has_loads = work->recipe->is_prepared;
    maker->input_bytes = load_bytes(&load);
    maker->least_transfer = load_least_transfer(&load);
}

/* Gives the sink's maker those sizes, and returns the bytes of everything. */
static int64_t try_sizes(const struct tomo_work *work, const struct tomo_sizes *sizes,
                         struct sink *sink) {
    give_sizes(work, sizes, &sink->maker);
    return own_bytes(work, sizes) + sink_device_bytes(sink);
}

static const struct size_rules *rules_for(const struct tomo_work *work) {
    return method_sums(work->method.kind) ? &summing_rules : &holding_rules;
}

status tomo_fit_sizes(const struct tomo_work *work, const struct budget *budget, struct sink *sink,
                      struct tomo_sizes *sizes, int64_t *bytes) {
    const struct size_rules *rules = rules_for(work);
    const int64_t own_slices = range_length(sink_own_rows(sink));
    assert(own_slices > 0 && work->frames > 0);
    const int64_t room = budget_device_left(budget);
    *sizes = rules->best(work, own_slices);
    int64_t all_bytes = try_sizes(work, sizes, sink);
    while (all_bytes > room && rules->shrink(work, own_slices, room, sizes))
        all_bytes = try_sizes(work, sizes, sink);
    sink->maker.sample_runs = rules->sample_runs(work);
    sizes->method.spare_bytes = larger(0, room - all_bytes);
    *bytes = own_bytes(work, sizes);
    return budget_check_smallest(budget, all_bytes);
}

int64_t tomo_least_bytes(const struct tomo_work *work, const struct slice_coder *coder) {
    const struct size_rules *rules = rules_for(work);
    const struct tomo_recipe *recipe = work->recipe;
    assert(work->own_count > 0 && work->frames > 0);
    struct tomo_sizes sizes = rules->best(work, recipe->volume.slices);
    while (rules->shrink(work, recipe->volume.slices, 0, &sizes))
        continue;
    struct slice_maker maker = {.rows = (int)recipe->grid.rows,
                                .columns = (int)recipe->grid.columns,
                                .type = recipe->fbp.output_type};
    give_sizes(work, &sizes, &maker);
    struct volume_output output = {.volume = recipe->volume};
    struct device device = *work->device;
    const struct slice_stream stream = {.maker = &maker,
                                        .volume = recipe->volume,
                                        .batch_slices = maker.batch_slices,
                                        .coder = coder,
                                        .output = &output};
    return own_bytes(work, &sizes) + slice_stream_device_bytes(&stream, &device, work->own_count);
}
