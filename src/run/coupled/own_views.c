#include "run/coupled/own_views.h"

#include "core/memory.h"
#include "run/engine/transfers.h"
#include "run/tomo/size_rules.h"
#include "run/tomo/tomo_flow.h"

#include <stdlib.h>

/* In which the sample is looked for. */
enum { SAMPLED_VIEWS = 64 };

/* The pipeline's batches are bands of rows, each of which has as many loads. */
struct reading {
    struct tomo_slices *slices;
    const struct own_views *views;
    struct box band_box; /* of the band that is being planned */
    struct band *bands;
    struct reader *readers;
    struct pipeline_job pipeline;
};

static struct box needs(const void *self, struct box voxels) {
    (void)voxels;
    const struct reading *reading = self;
    return reading->band_box;
}

static status change_views(void *self, const struct method_setup *setup) {
    (void)self, (void)setup;
    return STATUS_OK;
}

static status begin(void *self, struct box voxels) {
    (void)self, (void)voxels;
    return STATUS_OK;
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    (void)tally;
    const struct own_views *views = ((const struct reading *)self)->views;
    projections.box.columns = views->measured;
    return spread_write(views->space, views->data, projections);
}

static status weigh(void *self, struct array weights, struct tomo_tally *tally) {
    (void)tally;
    const struct own_views *views = ((const struct reading *)self)->views;
    weights.box.columns = views->measured;
    return spread_write(views->space, views->weights, weights);
}

const struct method_kind view_collector = {
    .needs = needs, .change_views = change_views, .begin = begin, .take = take, .weigh = weigh};

static int loads_in_band(const struct reading *reading) {
    return reading->bands[0].loads;
}

static struct load load_at(const struct reading *reading, int64_t input) {
    return summing_flow.load(reading->slices, &reading->bands[input / loads_in_band(reading)],
                             (int)(input % loads_in_band(reading)));
}

static struct range input_piece(void *self, int64_t input, int64_t from) {
    const struct reading *reading = self;
    const struct load load = load_at(reading, input);
    return tomo_input_piece(reading->slices->input, &load, from, reading->pipeline.transfer_bytes);
}

static status read_piece(void *self, int reader, int64_t input, struct range piece, void *data) {
    const struct reading *reading = self;
    const struct load load = load_at(reading, input);
    if (range_length(piece) == 0)
        return STATUS_OK;
    return tomo_input_read(reading->slices->input, &load, piece, &reading->readers[reader], data);
}

static status absorb(void *self, int64_t input, const void *slot, double *seconds) {
    const struct reading *reading = self;
    const struct load load = load_at(reading, input);
    struct array frames[ROLE_COUNT];
    status result = tomo_input_frames(reading->slices->input, reading->views->space->device, &load,
                                      slot, false, frames);
    if (result)
        return result;
    const double before = tally_seconds(&reading->slices->tally);
    result = summing_flow.absorb(reading->slices, &reading->bands[input / loads_in_band(reading)],
                                 (int)(input % loads_in_band(reading)), frames);
    *seconds = tally_seconds(&reading->slices->tally) - before;
    return result;
}

static int64_t loads_before(void *self, int64_t band) {
    return (band + 1) * loads_in_band(self);
}

static status end_band(void *self, int64_t band, const void *input, void *output, double *seconds) {
    (void)self, (void)band, (void)input, (void)output;
    *seconds = 0;
    return STATUS_OK;
}

static int64_t count_one(void *self, int64_t band) {
    (void)self, (void)band;
    return 1;
}

static int64_t bytes_for(const struct tomo_work *work, const struct tomo_sizes *sizes) {
    const struct load load = work_largest_load(work, sizes->method.band);
    return preparer_bytes(work->scan, &work->recipe->steps, tomo_preparer_sizes(sizes)) +
           PIPELINE_INPUT_SLOTS * load_bytes(&load);
}

struct tomo_work own_views_work(const struct tomo_slices *slices) {
    return (struct tomo_work){.scan = &slices->file->scan,
                              .frames = range_length(slices->viewed_frames),
                              .recipe = slices->recipe,
                              .device = slices->sink->job->context->device};
}

int64_t own_views_least_bytes(const struct tomo_work *work) {
    const struct band_sizes band = {.frames = work->frames, .rows = 1, .group = 2};
    return bytes_for(work, &(struct tomo_sizes){.method = {.band = band}});
}

static status fit_sizes(const struct tomo_work *work, const struct budget *budget, int64_t rows,
                        struct tomo_sizes *sizes) {
    struct band_sizes *band = &sizes->method.band;
    *band = (struct band_sizes){.frames = work->frames, .rows = rows};
    band->group = work_group_of(work, *band, work->device->backend->tuning.load_pixels);
    while (bytes_for(work, sizes) > budget_device_left(budget) && band->group > 2)
        band->group = round_up(band->group / 2, 2);
    while (bytes_for(work, sizes) > budget_device_left(budget) && band->rows > 1)
        band->rows = divide_up(band->rows, 2);
    return budget_check_smallest(budget, bytes_for(work, sizes));
}

static status plan_bands(struct reading *reading, int64_t time) {
    struct tomo_slices *slices = reading->slices;
    const struct box own = reading->views->space->own;
    const int64_t rows = slices->sizes.method.band.rows;
    const int64_t count = divide_up(range_length(own.rows), rows);
    const int64_t slice = time * slices->recipe->volume.slices;
    reading->bands = memory_zeroed(count, sizeof *reading->bands);
    status result = reading->bands ? STATUS_OK : fail_memory("the list of bands");
    for (int64_t i = 0; i < count && !result; i++) {
        reading->band_box = own;
        reading->band_box.columns = (struct range){0, range_length(reading->views->measured)};
        reading->band_box.rows = range_group(own.rows, rows, i);
        reading->bands[i].slices = (struct range){slice, slice + 1};
        result = summing_flow.plan_band(slices, NULL, &reading->bands[i]);
        reading->pipeline.loads += reading->bands[i].loads;
    }
    reading->pipeline.batches = count;
    return result;
}

static status plan(struct reading *reading, int64_t time) {
    struct tomo_slices *slices = reading->slices;
    const struct spread_space *space = reading->views->space;
    const struct tomo_work work = own_views_work(slices);
    status result =
        fit_sizes(&work, &space->job->budget, range_length(space->own.rows), &slices->sizes);
    if (!result)
        result = tomo_slices_create_preparer(slices, space->device);
    if (!result)
        result = plan_bands(reading, time);
    if (result)
        return result;
    const struct load load = work_largest_load(&work, slices->sizes.method.band);
    reading->pipeline.input_bytes = load_bytes(&load);
    transfers_choose(&reading->pipeline, space->device, load_least_transfer(&load));
    reading->readers = memory_zeroed(reading->pipeline.readers, sizeof *reading->readers);
    return reading->readers ? STATUS_OK : fail_memory("the readers");
}

status own_views_read(struct tomo_slices *slices, int64_t time, const struct own_views *views) {
    struct job *job = views->space->job;
    struct reading reading = {.slices = slices, .views = views};
    reading.pipeline = (struct pipeline_job){.observer = job->observer,
                                             .budget = &job->budget,
                                             .self = &reading,
                                             .input_piece = input_piece,
                                             .items = count_one,
                                             .read = read_piece,
                                             .compute = end_band,
                                             .loads_before = loads_before,
                                             .absorb = absorb};
    slices->method = (struct method){.kind = &view_collector, .self = &reading};
    status result = box_size(views->space->own) > 0 ? plan(&reading, time) : STATUS_OK;
    result = ranks_agree(job->ranks, result);
    double busy[STAGE_COUNT] = {0};
    if (!result)
        result = pipeline_run(job->ranks, views->space->device, &reading.pipeline, busy);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        job->busy[stage] += busy[stage];
    for (int i = 0; i < reading.pipeline.readers && reading.readers; i++)
        reader_free(&reading.readers[i]);
    free(reading.readers);
    free(reading.bands);
    preparer_destroy(&slices->preparer);
    slices->method = (struct method){0};
    return result;
}

static void add_to_profiles(struct array view, double *profiles) {
    const int64_t rows = range_length(view.box.rows);
    const int64_t columns = range_length(view.box.columns);
    const float *values = view.data;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++) {
            profiles[row] += values[row * columns + column];
            profiles[rows + column] += values[row * columns + column];
        }
}

static status sum_profiles(const struct own_views *views, double *profiles) {
    const struct range all = views->space->space.box.frames;
    const int64_t step = divide_up(range_length(all), SAMPLED_VIEWS);
    struct box box = views->space->own;
    float *values = memory_zeroed(box_frame_size(box), sizeof *values);
    status result = values ? STATUS_OK : fail_memory("a view");
    for (int64_t index = all.start; index < all.stop && !result; index += step) {
        if (!range_holds(views->space->own.frames, index))
            continue;
        box.frames = (struct range){index, index + 1};
        const struct array view = array_dense(values, SAMPLE_FLOAT32, box);
        result = spread_read(views->space, views->data, view);
        add_to_profiles(view, profiles);
    }
    free(values);
    return result;
}

status own_views_find_sample(const struct own_views *views, struct sample_shadow *sample) {
    const struct ranks *ranks = views->space->job->ranks;
    const struct box rays = views->space->space.box;
    const int64_t count = range_length(rays.rows) + range_length(rays.columns);
    double *profiles = memory_zeroed(count, sizeof *profiles);
    const status result =
        ranks_agree(ranks, profiles ? sum_profiles(views, profiles) : fail_memory("a view"));
    if (!result && profiles) {
        ranks_reduce(ranks, profiles, (int)count, SAMPLE_FLOAT64, REDUCE_SUM);
        *sample = domain_find_sample(rays, profiles);
    }
    free(profiles);
    return result;
}
