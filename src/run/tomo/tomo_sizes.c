#include "run/tomo/tomo_sizes.h"

#include "run/tomo/tomo_input.h"

/* About what the steps and the input slots take for each pixel of a group of frames. */
enum { BYTES_PER_LOADED_PIXEL = 48 };

/* The sizes that can be chosen. All others follow from them. */
struct choice {
    int64_t band_slices, batch_slices;
    int64_t group; /* frames in a load */
    int output_slots;
};

/* The most binned rows that so many slices need, wherever they lie. In a cone beam that is at the
 * top or the bottom, if the detector does not cut it short. */
static int64_t most_rows(const struct tomo_work *work, int64_t slices) {
    const struct method method = work->method;
    int64_t most = 0;
    for (int64_t first = 0; first + slices <= work->recipe->volume.slices; first++) {
        const struct box voxels =
            tomo_voxels_of(work->recipe, (struct range){first, first + slices});
        most = larger(most, range_length(method.kind->needs(method.self, voxels).rows));
    }
    return most;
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
           preparer_bytes(work->scan, &work->recipe->steps, sizes.band);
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
    return work->recipe->is_prepared && most_rows(work, slices) == most_rows(work, 1);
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
    if (!band_is_free(work, own_slices))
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
    *bytes = own_bytes(work, *sizes);
    return budget_check_smallest(budget, all_bytes);
}

int64_t tomo_least_bytes(const struct tomo_work *work) {
    assert(work->own_count > 0 && work->frames > 0);
    struct choice choice = best_choice(work, work->recipe->volume.slices);
    while (shrink(work, 0, &choice))
        continue;
    return try_choice(work, choice, &(struct slice_maker){.size = work->recipe->fbp.size});
}
