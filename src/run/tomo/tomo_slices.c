#include "run/tomo/tomo_slices.h"

#include "run/survey/light.h"
#include "run/tomo/tomo_flow.h"
#include "tomo/iterative/solver_account.h"
#include "tomo/method/straight_method.h"

struct box tomo_slices_needs(const struct tomo_slices *slices, struct range numbers) {
    const struct method method = slices->method;
    return method.kind->needs(method.self, tomo_voxels_of(slices->recipe, numbers));
}

static struct range raw_rows_of(const struct tomo_slices *slices, struct range rows) {
    return preparation_raw_rows(&slices->recipe->steps, &slices->file->scan, rows);
}

struct range tomo_band_time(const struct tomo_slices *slices, const struct band *band) {
    const struct scan_file *file = slices->file;
    const int64_t time = band->slices.start / slices->recipe->volume.slices;
    return scan_file_time(file, file->times.start + time);
}

struct load tomo_load(const struct tomo_slices *slices, struct range rows,
                      struct range projections) {
    return (struct load){.scan = &slices->file->scan,
                         .rows = raw_rows_of(slices, rows),
                         .frames = {[ROLE_PROJECTION] = projections}};
}

struct range tomo_slices_own_rows(const struct tomo_slices *slices) {
    if (slices->sink->own_count == 0)
        return (struct range){0, 0};
    /* The method knows the views of one time, and another may need other rows. */
    if (method_sums(slices->method.kind) && slices->recipe->volume.times > 1)
        return (struct range){0, slices->file->scan.rows};
    return raw_rows_of(slices, tomo_slices_needs(slices, sink_own_rows(slices->sink)).rows);
}

status tomo_slices_create_preparer(struct tomo_slices *slices, struct device *device) {
    struct light_limits limits;
    const status result = light_find_limits(slices->file, &limits);
    if (result)
        return result;
    return preparer_create(device, &slices->file->scan, &slices->recipe->steps,
                           tomo_preparer_sizes(&slices->sizes), limits, &slices->preparer);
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
        result = tomo_slices_create_preparer(slices, device);
    slices->kept_bytes = tomo_kept_rows_bytes(&work, &slices->sizes);
    if (!result && slices->sizes.keeps_rows)
        result = device_allocate(device, slices->kept_bytes, &slices->kept.data);
    if (result)
        return result;
    return slices->method.kind->plan(slices->method.self, device, slices->sizes.method);
}

static status plan_band(void *self, const struct band *before, struct band *band) {
    struct tomo_slices *slices = self;
    const status result = slices->flow->plan_band(slices, before, band);
    const struct range earlier = {0, band->slices.start % slices->recipe->volume.slices};
    if (!result && band->loads > 0 && range_length(earlier) > 0)
        band->counted_before = tomo_slices_needs(slices, earlier);
    return result;
}

static struct range input_piece(void *self, const struct band *band, int number, int64_t from,
                                int64_t transfer) {
    const struct tomo_slices *slices = self;
    const struct load load = slices->flow->load(slices, band, number);
    return tomo_input_piece(slices->input, &load, from, transfer);
}

static status read_piece(void *self, struct reader *reader, const struct band *band, int number,
                         struct range piece, void *data) {
    const struct tomo_slices *slices = self;
    const struct load load = slices->flow->load(slices, band, number);
    return tomo_input_read(slices->input, &load, piece, reader, data);
}

static status absorb(void *self, const struct band *band, int number, const void *slot,
                     double *seconds) {
    struct tomo_slices *slices = self;
    const struct load load = slices->flow->load(slices, band, number);
    struct array frames[ROLE_COUNT];
    status result =
        tomo_input_frames(slices->input, tomo_slices_device(slices), &load, slot, false, frames);
    if (result)
        return result;
    preparer_count_beyond(&slices->preparer, band->counted_before, tomo_band_time(slices, band));
    const double before = tally_seconds(&slices->tally);
    result = slices->flow->absorb(slices, band, number, frames);
    *seconds = tally_seconds(&slices->tally) - before;
    return result;
}

/* Whether the method could tell two times apart: by their views or, if raw, by their flats. */
static bool look_alike(const struct tomo_slices *slices, struct range a, struct range b) {
    const struct scan *scan = &slices->file->scan;
    if (range_length(a) != range_length(b))
        return false;
    if (a.start == b.start)
        return true;
    if (scan->shifts || scan->heights || scan->views)
        return false;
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

status tomo_band_follow_views(struct tomo_slices *slices, const struct band *band) {
    const struct range frames = tomo_band_time(slices, band);
    if (look_alike(slices, frames, slices->viewed_frames))
        return STATUS_OK;
    const struct method_setup setup = tomo_method_setup(slices->file, slices->recipe, frames);
    slices->viewed_frames = frames;
    return slices->method.kind->change_views(slices->method.self, &setup);
}

static status make(void *self, const struct band *band, struct range numbers, const void *slot,
                   void *output, double *seconds) {
    struct tomo_slices *slices = self;
    const struct tomo_recipe *recipe = slices->recipe;
    const struct box voxels = tomo_voxels_of(recipe, numbers);
    struct method_batch batch = {.frames_are_new = numbers.start == band->slices.start,
                                 .band = tomo_voxels_of(recipe, band->slices),
                                 .voxels = array_dense(output, recipe->fbp.output_type, voxels)};
    status result = STATUS_OK;
    if (slices->flow->give_frames)
        result = slices->flow->give_frames(slices, band, slot, batch.frames);
    for (int64_t row = voxels.frames.start; row < voxels.frames.stop; row++)
        batch.places[row - voxels.frames.start] = (struct slice_place){
            .row = row, .axis = tomo_axis_in_row(slices->file, recipe, recipe->volume.center, row)};

    const double before = tally_seconds(&slices->tally);
    if (!result)
        result = tomo_band_follow_views(slices, band);
    if (!result)
        result = slices->method.kind->make(slices->method.self, &batch, &slices->tally.method);
    *seconds = tally_seconds(&slices->tally) - before;
    return result;
}

static void tell(void *self) {
    const struct tomo_slices *slices = self;
    if (slices->recipe->solver.kind)
        solver_account_tell(slices->recipe->solver.account);
}

static void restart(void *self) {
    struct tomo_slices *slices = self;
    slices->tally = (struct tally){0};
    if (slices->recipe->solver.kind)
        slices->recipe->solver.account->totals = (struct solver_totals){0};
}

void tomo_slices_begin(const struct tomo_recipe *recipe, const struct tomo_input *input,
                       struct sink *sink, struct tomo_slices *slices) {
    assert(recipe->method && input->file && sink->job);
    *slices =
        (struct tomo_slices){.file = input->file,
                             .recipe = recipe,
                             .input = input,
                             .sink = sink,
                             .flow = method_sums(recipe->method) ? &summing_flow : &holding_flow,
                             .viewed_frames = tomo_longest_time(input->file)};
    /* A rank stages its rows of all frames, so it should have few rows. */
    sink->maker = (struct slice_maker){.self = slices,
                                       .rows = (int)recipe->grid.rows,
                                       .columns = (int)recipe->grid.columns,
                                       .type = recipe->fbp.output_type,
                                       .period = recipe->volume.slices,
                                       .shares_by_row = input->needs_staging};
}

status tomo_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                          struct sink *sink, struct tomo_slices *slices) {
    tomo_slices_begin(recipe, input, sink, slices);
    struct slice_maker *maker = &sink->maker;
    maker->plan = plan;
    maker->plan_band = plan_band;
    maker->input_piece = input_piece;
    maker->read = read_piece;
    maker->absorb = absorb;
    maker->make = make;
    maker->tell = tell;
    maker->restart = restart;
    const struct method_setup setup = tomo_method_setup(input->file, recipe, slices->viewed_frames);
    return straight_method_create(recipe->method, &setup, &slices->method);
}

void tomo_slices_free(struct tomo_slices *slices) {
    method_destroy(&slices->method);
    device_release(slices->preparer.device, slices->kept.data, slices->kept_bytes);
    slices->kept.data = NULL;
    preparer_destroy(&slices->preparer);
    if (slices->sink)
        budget_give_back(&slices->sink->job->budget, slices->taken);
    slices->taken = (struct need){0};
}
