#include "run/tomo/tomo_slices.h"

#include "run/survey/light.h"
#include "run/tomo/tomo_report.h"
#include "run/tomo/tomo_sizes.h"

/* The binned rows that a band of slices is made from. */
static struct range rows_of(const struct tomo_slices *slices, struct range band) {
    const struct method method = slices->method;
    return method.kind->needs(method.self, tomo_voxels_of(slices->recipe, band)).rows;
}

static struct range raw_rows_of(const struct tomo_slices *slices, struct range band) {
    return preparation_raw_rows(&slices->recipe->steps, &slices->file->scan, rows_of(slices, band));
}

/* All projections of the time that a band belongs to. */
static struct range frames_of(const struct tomo_slices *slices, struct range band) {
    const struct scan_file *file = slices->file;
    return scan_file_time(file, file->times.start + band.start / slices->recipe->volume.slices);
}

/* A band's first load also brings the flats and the darks. */
static struct load load_of(const struct tomo_slices *slices, struct range band, int number) {
    const struct scan *scan = &slices->file->scan;
    const struct range all = frames_of(slices, band);
    const int64_t group = slices->sizes.band.group;
    const int64_t first = smaller(all.start + number * group, all.stop);
    struct load load = {.scan = scan,
                        .rows = raw_rows_of(slices, band),
                        .frames = {[ROLE_PROJECTION] = {first, smaller(first + group, all.stop)}}};
    if (number == 0) {
        load.frames[ROLE_FLAT].stop = scan->frames[ROLE_FLAT];
        load.frames[ROLE_DARK].stop = scan->frames[ROLE_DARK];
    }
    return load;
}

struct range tomo_slices_own_rows(const struct tomo_slices *slices) {
    if (slices->sink->own_count == 0)
        return (struct range){0, 0};
    return raw_rows_of(slices, sink_own_rows(slices->sink));
}

static status create_preparer(struct tomo_slices *slices, struct device *device) {
    struct light_limits limits;
    const status result = light_find_limits(slices->file, &limits);
    if (result)
        return result;
    return preparer_create(device, &slices->file->scan, &slices->recipe->steps, slices->sizes.band,
                           limits, &slices->preparer);
}

static status plan(void *self, struct range *share) {
    struct tomo_slices *slices = self;
    struct job *job = slices->sink->job;
    struct device *device = job->context->device;
    const struct tomo_work work = {.scan = &slices->file->scan,
                                   .frames = range_length(slices->viewed_frames),
                                   .own_count = slices->sink->own_count,
                                   .recipe = slices->recipe,
                                   .method = slices->method,
                                   .device = device};
    *share = tomo_slices_own_rows(slices);
    int64_t bytes = 0;
    status result = tomo_fit_sizes(&work, &job->budget, slices->sink, &slices->sizes, &bytes);
    if (result)
        return result;
    slices->taken = (struct need){.device = bytes};
    budget_take(&job->budget, slices->taken);
    if (slices->recipe->is_prepared)
        result = create_preparer(slices, device);
    if (result)
        return result;
    return slices->method.kind->plan(slices->method.self, device, slices->sizes);
}

static struct range input_piece(void *self, struct range band, int number, int64_t from,
                                int64_t transfer) {
    const struct load load = load_of(self, band, number);
    return load_piece(&load, from, transfer);
}

static status read_piece(void *self, struct reader *reader, struct range band, int number,
                         struct range piece, void *data) {
    const struct tomo_slices *slices = self;
    const struct load load = load_of(slices, band, number);
    return tomo_input_read(slices->input, &load, piece, reader, data);
}

static void find_frames(const struct tomo_slices *slices, struct range band, int number,
                        const void *slot, struct array frames[ROLE_COUNT]) {
    const struct load load = load_of(slices, band, number);
    for (int role = 0; role < ROLE_COUNT; role++)
        frames[role] = load_frames(&load, slot, (enum frame_role)role);
}

static status prepare_load(struct tomo_slices *slices, struct range band, int number,
                           const void *slot) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    const struct range rows = rows_of(slices, band);
    struct array frames[ROLE_COUNT];
    find_frames(slices, band, number, slot, frames);
    status result = passes->begin(preparer->device);
    if (result)
        return result;
    if (number == 0)
        preparer_calibrate(preparer, rows, frames);
    /* A time that is shorter than the longest may leave its last loads empty. */
    if (box_size(frames[ROLE_PROJECTION].box) > 0)
        result = preparer_take(preparer, rows, frames_of(slices, band), frames[ROLE_PROJECTION]);
    if (result)
        return result;
    return passes->finish(preparer->device, &slices->tally.prepare_seconds, slices->tally.counts);
}

static status remove_rings(struct tomo_slices *slices, struct range band) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    status result = passes->begin(preparer->device);
    if (!result)
        result = preparer_remove_rings(preparer, rows_of(slices, band), frames_of(slices, band));
    if (result)
        return result;
    return passes->finish(preparer->device, &slices->tally.rings_seconds, slices->tally.counts);
}

static status absorb(void *self, struct range band, int number, const void *slot, double *seconds) {
    struct tomo_slices *slices = self;
    const double before = tally_seconds(&slices->tally);
    const bool is_last = number + 1 == slices->sink->maker.loads;
    status result = prepare_load(slices, band, number, slot);
    if (!result && is_last && slices->recipe->steps.ring_strength > 0)
        result = remove_rings(slices, band);
    *seconds = tally_seconds(&slices->tally) - before;
    return result;
}

/* Whether the method could tell two times apart: by their angles or, if raw, by their flats. */
static bool look_alike(const struct tomo_slices *slices, struct range a, struct range b) {
    const struct scan *scan = &slices->file->scan;
    if (range_length(a) != range_length(b))
        return false;
    if (a.start == b.start)
        return true;
    for (int64_t i = 0; i < range_length(a); i++) {
        const double turned = scan->angles[a.start + i] - scan->angles[b.start + i];
        const bool flats_differ =
            scan_flat_mix(scan, a.start + i) != scan_flat_mix(scan, b.start + i);
        if (fabs(remainder(turned, 2 * PI)) >= 1e-9)
            return false;
        if (flats_differ && !slices->recipe->is_prepared)
            return false;
    }
    return true;
}

static status follow_views(struct tomo_slices *slices, struct range frames) {
    if (look_alike(slices, frames, slices->viewed_frames))
        return STATUS_OK;
    const struct method_setup setup = tomo_method_setup(slices->file, slices->recipe, frames);
    slices->viewed_frames = frames;
    return slices->method.kind->change_views(slices->method.self, &setup);
}

static status make(void *self, struct range band, struct range numbers, const void *slot,
                   void *output, double *seconds) {
    struct tomo_slices *slices = self;
    const struct tomo_recipe *recipe = slices->recipe;
    const struct box voxels = tomo_voxels_of(recipe, numbers);
    struct method_batch batch = {.frames_are_new = numbers.start == band.start,
                                 .voxels = array_dense(output, recipe->fbp.output_type, voxels)};
    if (recipe->is_prepared)
        batch.frames[ROLE_PROJECTION] =
            preparer_band(&slices->preparer, rows_of(slices, band), frames_of(slices, band));
    else
        find_frames(slices, band, 0, slot, batch.frames);
    for (int64_t row = voxels.frames.start; row < voxels.frames.stop; row++)
        batch.places[row - voxels.frames.start] = (struct slice_place){
            .row = row, .axis = tomo_axis_in_row(slices->file, recipe, recipe->volume.center, row)};

    const double before = tally_seconds(&slices->tally);
    status result = follow_views(slices, frames_of(slices, band));
    if (!result)
        result = slices->method.kind->make(slices->method.self, &batch, &slices->tally.method);
    *seconds = tally_seconds(&slices->tally) - before;
    return result;
}

static void restart(void *self) {
    struct tomo_slices *slices = self;
    slices->tally = (struct tally){0};
}

static json_t *describe_settings(const void *self) {
    const struct tomo_slices *slices = self;
    return tomo_describe_settings(slices->file, slices->recipe, slices->sink);
}

static json_t *describe_input(const void *self) {
    const struct tomo_slices *slices = self;
    return tomo_describe_input(slices->file);
}

status tomo_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                          struct sink *sink, struct tomo_slices *slices) {
    assert(recipe->method && input->file && sink->job);
    *slices = (struct tomo_slices){.file = input->file,
                                   .recipe = recipe,
                                   .input = input,
                                   .sink = sink,
                                   .viewed_frames = tomo_longest_time(input->file)};
    /* A rank stages its rows of all frames, so it should have few rows. */
    sink->maker = (struct slice_maker){.self = slices,
                                       .size = recipe->fbp.size,
                                       .period = recipe->volume.slices,
                                       .shares_by_row = input->is_compressed,
                                       .describe_settings = describe_settings,
                                       .describe_input = describe_input,
                                       .plan = plan,
                                       .input_piece = input_piece,
                                       .read = read_piece,
                                       .absorb = absorb,
                                       .make = make,
                                       .restart = restart};
    const struct method_setup setup = tomo_method_setup(input->file, recipe, slices->viewed_frames);
    return method_create(recipe->method, &setup, &slices->method);
}

void tomo_slices_free(struct tomo_slices *slices) {
    method_destroy(&slices->method);
    preparer_destroy(&slices->preparer);
    if (slices->sink)
        budget_give_back(&slices->sink->job->budget, slices->taken);
    slices->taken = (struct need){0};
}
