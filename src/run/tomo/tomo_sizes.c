#include "run/tomo/tomo_sizes.h"

#include "run/tomo/tomo_input.h"

/* About what the steps and the input slots take for each pixel of a group of frames. */
enum { BYTES_PER_LOADED_PIXEL = 48 };
enum { MOST_TRIED_RUNS = 16 };

/* The sizes that can be chosen. All others follow from them. */
struct choice {
    int64_t band_slices, batch_slices;
    int64_t group; /* frames in a load */
    int output_slots;
};

static struct box needs_of(const struct tomo_work *work, struct range slices) {
    return work->method.kind->needs(work->method.self, tomo_voxels_of(work->recipe, slices));
}

/* The most binned rows that so many slices need, wherever they lie. A summing method may look at
 * every view to answer, so it is asked about a few longer runs, of which one holds any band. */
static int64_t most_rows(const struct tomo_work *work, int64_t slices) {
    const int64_t count = work->recipe->volume.slices;
    const int64_t step = method_sums(work->method.kind) ? divide_up(count, MOST_TRIED_RUNS) : 1;
    int64_t most = 1;
    for (int64_t first = 0; first + slices <= count; first += step) {
        const struct range run = {first, smaller(count, first + slices + step - 1)};
        most = larger(most, range_length(needs_of(work, run).rows));
    }
    return most;
}

struct band_sizes tomo_preparer_sizes(struct method method, struct band_sizes band) {
    if (method_sums(method.kind))
        band.frames = band.group;
    return band;
}

static struct method_sizes sizes_of(const struct tomo_work *work, struct choice choice) {
    return (struct method_sizes){.band = {.frames = work->frames,
                                          .rows = most_rows(work, choice.band_slices),
                                          .group = choice.group},
                                 .band_slices = choice.band_slices,
                                 .batch_slices = (int)choice.batch_slices};
}

static struct load largest_load(const struct tomo_work *work, struct band_sizes band) {
    const struct scan *scan = work->scan;
    const struct preparation *steps = &work->recipe->steps;
    const int64_t rows = band.rows * steps->row_bin + 2 * preparation_margin(steps);
    return (struct load){.scan = scan,
                         .rows = {0, smaller(scan->rows, rows)},
                         .frames = {[ROLE_PROJECTION] = {0, band.group},
                                    [ROLE_FLAT] = {0, scan->frames[ROLE_FLAT]},
                                    [ROLE_DARK] = {0, scan->frames[ROLE_DARK]}}};
}

static int64_t pixels_of_frame(const struct tomo_work *work, struct band_sizes band) {
    const int64_t pixels = range_length(largest_load(work, band).rows) * work->scan->columns;
    assert(pixels > 0);
    return pixels;
}

static struct method_bytes method_bytes(const struct tomo_work *work, struct method_sizes sizes) {
    return work->method.kind->bytes(work->method.self, work->device, sizes);
}

/* Of the preparer and the method. */
static int64_t own_bytes(const struct tomo_work *work, struct method_sizes sizes) {
    const struct method_bytes method = method_bytes(work, sizes);
    if (!work->recipe->is_prepared)
        return method.band + method.batch;
    return method.band + method.batch +
           preparer_bytes(work->scan, &work->recipe->steps,
                          tomo_preparer_sizes(work->method, sizes.band));
}

/* Gives the maker those sizes, and returns the bytes of everything. */
static int64_t try_choice(const struct tomo_work *work, struct choice choice,
                          struct slice_maker *maker) {
    const struct method_sizes sizes = sizes_of(work, choice);
    const struct load load = largest_load(work, sizes.band);
    maker->band_slices = choice.band_slices;
    maker->batch_slices = choice.batch_slices;
    maker->output_slots = choice.output_slots;
    maker->loads = work->recipe->is_prepared ? (int)divide_up(work->frames, choice.group) : 0;
    maker->loads += method_sums(work->method.kind);
    maker->input_bytes = load_bytes(&load);
    maker->least_transfer = load_least_transfer(&load);
    return own_bytes(work, sizes) +
           sink_device_bytes(maker, &work->recipe->volume, work->own_count);
}

/* The binned rows that are read on each side of a band's own. */
static int64_t margin_of(const struct tomo_work *work) {
    const struct preparation *steps = &work->recipe->steps;
    return preparation_margin(steps) / steps->row_bin + most_rows(work, 1) / 2;
}

/* As in a sweep, whose slices all come from the same rows. */
static bool band_is_free(const struct tomo_work *work, int64_t slices) {
    return work->recipe->is_prepared && !method_sums(work->method.kind) &&
           most_rows(work, slices) == most_rows(work, 1);
}

static int64_t pixels_for_middle(const struct tomo_work *work, int64_t slices) {
    const int64_t first = (work->recipe->volume.slices - slices) / 2;
    return box_size(needs_of(work, (struct range){first, first + slices}));
}

/* Neighbouring bands read some pixels twice, about those of one batch. A band that reads four times
 * as many is long enough. In laminography none does, and on a helix it is three detectors high. */
static int64_t summed_band(const struct tomo_work *work, int64_t batch, int64_t own_slices) {
    const int64_t enough = 4 * pixels_for_middle(work, batch);
    int64_t slices = batch;
    while (slices < own_slices && pixels_for_middle(work, slices) < enough)
        slices = round_up(slices + slices / 4 + 1, batch);
    return smaller(slices, own_slices);
}

/* What is quickest, given the memory. */
static struct choice best_choice(const struct tomo_work *work, int64_t own_slices) {
    const struct backend *backend = work->device->backend;
    const int64_t margin = margin_of(work);
    const int best_slices = work->method.kind->best_slices(work->method.self, work->device);
    struct choice choice = {.band_slices = own_slices,
                            .batch_slices = smaller(best_slices, own_slices),
                            .group = work->frames,
                            .output_slots = backend->tuning.output_slots};
    /* A band of four margins reads each row one and a half times. */
    if (method_sums(work->method.kind))
        choice.band_slices = summed_band(work, choice.batch_slices, own_slices);
    else if (!band_is_free(work, own_slices))
        choice.band_slices =
            smaller(own_slices, round_up(larger(1, 4 * margin), choice.batch_slices));
    if (!work->recipe->is_prepared)
        return choice;
    /* Frames that go straight to the band take no room besides, and the more of them are read
     * ahead, the better. */
    const struct method_sizes sizes = sizes_of(work, choice);
    const bool needs_room =
        margin > 0 || work->recipe->steps.bin > 1 || method_bytes(work, sizes).band > 0;
    const int64_t pixels =
        needs_room ? backend->tuning.load_pixels : backend->tuning.straight_pixels;
    choice.group =
        smaller(work->frames, round_up(divide_up(pixels, pixels_of_frame(work, sizes.band)), 2));
    return choice;
}

/* Gives up what costs least first. Slices and frames travel in pairs, so the sizes stay even. False
 * if nothing is left to give up. */
static bool shrink(const struct tomo_work *work, int64_t room, struct choice *choice) {
    const struct method_sizes sizes = sizes_of(work, *choice);
    const int64_t group_bytes =
        BYTES_PER_LOADED_PIXEL * choice->group * pixels_of_frame(work, sizes.band);
    const bool batch_can_shrink = choice->batch_slices > 2;
    const bool group_can_shrink = work->recipe->is_prepared && choice->group > 2;
    const bool keeps_band = band_is_free(work, choice->band_slices);
    const bool band_can_shrink = choice->band_slices > choice->batch_slices && !keeps_band;
    const bool batch_is_cheap = method_bytes(work, sizes).batch < room / 4;

    if (choice->output_slots > 2) {
        choice->output_slots = 2;
    } else if (group_can_shrink && (group_bytes > room / 4 || !batch_can_shrink)) {
        choice->group = round_up(choice->group / 2, 2);
    } else if (band_can_shrink && (batch_is_cheap || !batch_can_shrink)) {
        choice->band_slices = larger(choice->batch_slices, choice->band_slices * 3 / 4 / 2 * 2);
    } else if (batch_can_shrink) {
        choice->batch_slices = (choice->batch_slices - 1) / 2 * 2;
        if (!band_can_shrink && !keeps_band)
            choice->band_slices = choice->batch_slices;
    } else {
        return false;
    }
    return true;
}

status tomo_fit_sizes(const struct tomo_work *work, const struct budget *budget, struct sink *sink,
                      struct method_sizes *sizes, int64_t *bytes) {
    const int64_t own_slices = range_length(sink_own_rows(sink));
    assert(own_slices > 0 && work->frames > 0);
    const int64_t room = budget_device_left(budget);
    struct choice choice = best_choice(work, own_slices);
    int64_t all_bytes = try_choice(work, choice, &sink->maker);
    while (all_bytes > room && shrink(work, room, &choice))
        all_bytes = try_choice(work, choice, &sink->maker);
    /* Each run of the sample brings its margins with it. */
    sink->maker.sample_runs = margin_of(work) > 16 ? 4 : 16;
    *sizes = sizes_of(work, choice);
    sizes->spare_bytes = larger(0, room - all_bytes);
    *bytes = own_bytes(work, *sizes);
    return budget_check_smallest(budget, all_bytes);
}

int64_t tomo_least_bytes(const struct tomo_work *work) {
    assert(work->own_count > 0 && work->frames > 0);
    struct choice choice = best_choice(work, work->recipe->volume.slices);
    while (shrink(work, 0, &choice))
        continue;
    const struct tomo_recipe *recipe = work->recipe;
    struct slice_maker maker = {.rows = (int)recipe->grid.rows,
                                .columns = (int)recipe->grid.columns,
                                .type = recipe->fbp.output_type};
    return try_choice(work, choice, &maker);
}
