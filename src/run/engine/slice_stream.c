#include "run/engine/slice_stream.h"

#include "run/engine/transfers.h"
#include "tomo/passes.h"

#include <stdlib.h>

struct batch {
    struct range slices;
    int64_t band;
};

/* On the device. */
struct stream_bytes {
    int64_t unpacked, uncoded;
    struct coder_bytes output;
};

/* A stream while it runs. */
struct streaming {
    const struct slice_stream *stream;
    struct device *device;
    struct band *bands;
    int64_t band_count;
    int64_t *first_inputs; /* of each band, and after the last */
    struct batch *batches;
    struct pipeline_job pipeline;
    struct reader *readers;
    float *unpacked; /* on the device; NULL if slices are made as they are handed over */
    void *uncoded;   /* likewise, a batch as the coder gets it; NULL if there is no coder */
    void *coder;
    struct stream_bytes bytes;
    int64_t clipped;
};

/* The number of the band that an input belongs to. */
static int64_t band_number(const struct streaming *run, int64_t input) {
    int64_t low = 0;
    int64_t high = run->band_count - 1;
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (run->first_inputs[middle] <= input)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static const struct band *band_of(const struct streaming *run, int64_t input) {
    return &run->bands[band_number(run, input)];
}

static int load_of(const struct streaming *run, int64_t input) {
    return (int)(input - run->first_inputs[band_number(run, input)]);
}

static struct range input_piece(void *self, int64_t input, int64_t from) {
    const struct streaming *run = self;
    const struct slice_maker *maker = run->stream->maker;
    return maker->input_piece(maker->self, band_of(run, input), load_of(run, input), from,
                              run->pipeline.transfer_bytes);
}

static status read_piece(void *self, int reader, int64_t input, struct range piece, void *data) {
    const struct streaming *run = self;
    const struct slice_maker *maker = run->stream->maker;
    if (range_length(piece) == 0)
        return STATUS_OK;
    return maker->read(maker->self, &run->readers[reader], band_of(run, input), load_of(run, input),
                       piece, data);
}

static int64_t loads_before(void *self, int64_t batch) {
    const struct streaming *run = self;
    return run->first_inputs[run->batches[batch].band + 1];
}

static status absorb(void *self, int64_t load, const void *input, double *seconds) {
    const struct streaming *run = self;
    const struct slice_maker *maker = run->stream->maker;
    return maker->absorb(maker->self, band_of(run, load), load_of(run, load), input, seconds);
}

static void tell(void *self) {
    const struct streaming *run = self;
    const struct slice_maker *maker = run->stream->maker;
    if (maker->tell)
        maker->tell(maker->self);
}

static int64_t count_slices(void *self, int64_t batch) {
    const struct streaming *run = self;
    return range_length(run->batches[batch].slices);
}

/* Crops and converts. */
static status pack(struct streaming *run, int slices, void *output, double *seconds) {
    const struct passes *passes = run->device->backend->passes;
    const struct volume *volume = &run->stream->volume;
    const struct slice_maker *maker = run->stream->maker;
    const struct pack_pass pass = {
        .from = {.columns = maker->columns, .rows = maker->rows, .frames = slices},
        .grid = {.columns = (int)volume->columns, .rows = (int)volume->rows, .frames = slices},
        .left = (int)run->stream->crop[1].start,
        .top = (int)run->stream->crop[0].start,
        .slices = run->unpacked,
        .type = volume->type,
        .offset = (float)volume_offset(volume),
        .gain = (float)(1 / volume_scale(volume)),
        .top_level = (float)volume_top_level(volume->type),
        .output = output};
    int64_t counts[COUNTERS] = {0};
    status result = passes->begin(run->device);
    if (result)
        return result;
    passes->pack(run->device, &pass, pass.grid);
    result = passes->finish(run->device, seconds, counts);
    run->clipped += counts[COUNT_CLIPPED];
    return result;
}

static struct array before_packing(const struct streaming *run, struct array slices) {
    if (!run->unpacked)
        return slices;
    const struct slice_stream *stream = run->stream;
    const int64_t top = stream->crop[0].start;
    const int64_t left = stream->crop[1].start;
    const struct box whole = {.frames = slices.box.frames,
                              .rows = {-top, stream->maker->rows - top},
                              .columns = {-left, stream->maker->columns - left}};
    return array_part(array_dense(run->unpacked, SAMPLE_FLOAT32, whole), slices.box);
}

static status compute(void *self, int64_t number, const void *input, void *output,
                      double *seconds) {
    struct streaming *run = self;
    const struct slice_stream *stream = run->stream;
    const struct slice_maker *maker = stream->maker;
    const struct batch batch = run->batches[number];
    if (stream->target)
        output = (char *)stream->target + batch.slices.start * volume_slice_bytes(&stream->volume);
    const struct array slices =
        piece_slices(&stream->volume, batch.slices, run->uncoded ? run->uncoded : output);
    void *made = run->unpacked ? run->unpacked : slices.data;
    status result =
        maker->make(maker->self, &run->bands[batch.band], batch.slices, input, made, seconds);
    if (!result && run->unpacked)
        result = pack(run, (int)range_length(batch.slices), slices.data, seconds);
    if (!result && stream->inspect)
        result = stream->inspect(stream->self, slices, before_packing(run, slices), seconds);
    if (result || !stream->coder)
        return result;
    return stream->coder->code(run->coder, number, slices, output, seconds);
}

static struct grain grain_at(const struct slice_stream *stream, int64_t slice) {
    return stream->grain ? stream->grain(stream->self, slice) : grain_of_whole(&stream->volume);
}

/* Where one thread's work should end that begins at `voxel`, if it likes to have `liked` of them.
 */
static int64_t work_end(const struct slice_stream *stream, int64_t voxel, int64_t liked) {
    const int64_t area = stream->volume.rows * stream->volume.columns;
    const struct grain grain = grain_at(stream, voxel / area);
    const int64_t first = grain.slices.start * area;
    const int64_t last = grain.slices.stop * area;
    if (grain.is_for_one_thread)
        return last;
    const int64_t step = larger(1, liked / grain.voxels) * grain.voxels;
    return smaller(last, first + round_up(voxel - first + 1, step));
}

/* The batch's voxels, numbered through the volume. */
static struct range batch_voxels(const struct streaming *run, int64_t batch) {
    const int64_t area = run->stream->volume.rows * run->stream->volume.columns;
    const struct range slices = run->batches[batch].slices;
    return (struct range){slices.start * area, slices.stop * area};
}

static struct range output_piece(void *self, int64_t batch, int64_t from) {
    const struct streaming *run = self;
    const int64_t each = sample_bytes(run->stream->volume.type);
    const struct range voxels = batch_voxels(run, batch);
    const int64_t first = voxels.start + from / each;
    if (first >= voxels.stop)
        return (struct range){0, 0};
    const int64_t end = work_end(run->stream, first, run->pipeline.transfer_bytes / each);
    return (struct range){from, (smaller(end, voxels.stop) - voxels.start) * each};
}

static status hand_over(void *self, int64_t batch, struct range bytes, const void *data) {
    const struct streaming *run = self;
    const struct slice_stream *stream = run->stream;
    struct piece piece = {0};
    if (range_length(bytes) > 0) {
        const int64_t each = sample_bytes(stream->volume.type);
        const int64_t origin = batch_voxels(run, batch).start;
        const struct range voxels = {origin + bytes.start / each, origin + bytes.stop / each};
        piece = piece_of(&stream->volume, voxels, data);
    }
    return stream->take(stream->self, &piece);
}

static void place_coded(void *self, int64_t batch) {
    const struct streaming *run = self;
    run->stream->coder->place(run->coder, batch);
}

static struct range coded_piece(void *self, int64_t batch, int64_t from) {
    const struct streaming *run = self;
    return run->stream->coder->piece(run->coder, batch, from, run->pipeline.transfer_bytes);
}

static status write_coded(void *self, int64_t batch, struct range bytes, const void *data) {
    const struct streaming *run = self;
    return run->stream->coder->write(run->coder, batch, bytes, data);
}

/* Fills in the bands and the batches, and tells the pipeline how many there are. */
static void cut_into_batches(struct streaming *run) {
    const struct slice_stream *stream = run->stream;
    const struct slice_maker *maker = stream->maker;
    const int64_t band_slices = maker->has_loads ? maker->band_slices : stream->batch_slices;
    int64_t bands = 0;
    int64_t batches = 0;
    for (int64_t slice = 0; slice < volume_count(&stream->volume); slice++) {
        if (!stream->wanted[slice])
            continue;
        const bool follows =
            bands > 0 && run->bands[bands - 1].slices.stop == slice && slice % maker->period != 0;
        if (!follows || range_length(run->bands[bands - 1].slices) == band_slices)
            run->bands[bands++].slices.start = slice;
        struct range *band = &run->bands[bands - 1].slices;
        if ((slice - band->start) % stream->batch_slices == 0)
            run->batches[batches++] = (struct batch){.slices = {slice, slice}, .band = bands - 1};
        band->stop = slice + 1;
        run->batches[batches - 1].slices.stop = slice + 1;
    }
    run->pipeline.batches = batches;
    run->band_count = bands;
}

static status plan_bands(struct streaming *run) {
    const struct slice_maker *maker = run->stream->maker;
    status result = STATUS_OK;
    for (int64_t i = 0; i < run->band_count && !result; i++) {
        struct band *band = &run->bands[i];
        if (maker->plan_band)
            result = maker->plan_band(maker->self, i > 0 ? band - 1 : NULL, band);
        run->first_inputs[i + 1] = run->first_inputs[i] + larger(1, band->loads);
        run->pipeline.loads += band->loads;
    }
    return result;
}

/* The room for a batch that is still to be cropped or converted. */
static int64_t unpacked_bytes(const struct slice_maker *maker, const struct volume *volume) {
    const bool is_whole = volume->rows == maker->rows && volume->columns == maker->columns;
    if (is_whole && volume->type == maker->type)
        return 0;
    return maker->batch_slices * maker->rows * maker->columns * (int64_t)sizeof(float);
}

static struct coder_task coder_task(const struct slice_stream *stream, struct device *device,
                                    int64_t batch_slices) {
    return (struct coder_task){.output = stream->output,
                               .device = device,
                               .own = stream->wanted,
                               .batch_slices = batch_slices};
}

static struct stream_bytes count_bytes(const struct slice_stream *stream, struct device *device) {
    const int64_t batch_bytes = stream->batch_slices * volume_slice_bytes(&stream->volume);
    struct stream_bytes bytes = {.unpacked = unpacked_bytes(stream->maker, &stream->volume),
                                 .output = {.slot = batch_bytes}};
    if (stream->coder) {
        const struct coder_task task = coder_task(stream, device, stream->batch_slices);
        bytes.uncoded = batch_bytes;
        bytes.output = stream->coder->bytes(&task);
    }
    return bytes;
}

static int64_t besides_slots(struct stream_bytes bytes) {
    return bytes.unpacked + bytes.uncoded + bytes.output.workspace;
}

int64_t slice_stream_device_bytes(const struct slice_stream *stream, struct device *device,
                                  int64_t slices) {
    const struct slice_maker *maker = stream->maker;
    const struct stream_bytes bytes = count_bytes(stream, device);
    const int64_t batches = divide_up(slices, maker->batch_slices);
    const int64_t input_slots =
        maker->has_loads ? PIPELINE_INPUT_SLOTS : smaller(batches, PIPELINE_INPUT_SLOTS);
    return besides_slots(bytes) + input_slots * maker->input_bytes +
           smaller(batches, maker->output_slots) * bytes.output.slot;
}

static status allocate(struct streaming *run) {
    run->readers = memory_zeroed(run->pipeline.readers, sizeof *run->readers);
    status result = run->readers ? STATUS_OK : fail_memory("the readers");
    if (!result && run->bytes.unpacked > 0)
        result = device_allocate(run->device, run->bytes.unpacked, (void **)&run->unpacked);
    if (!result && run->bytes.uncoded > 0)
        result = device_allocate(run->device, run->bytes.uncoded, &run->uncoded);
    return result;
}

static status plan_coder(struct streaming *run) {
    const struct slice_stream *stream = run->stream;
    const struct coder_task task =
        coder_task(stream, run->device, run->pipeline.batches > 0 ? stream->batch_slices : 0);
    run->pipeline.place = stream->coder->place ? place_coded : NULL;
    run->pipeline.output_piece = coded_piece;
    run->pipeline.write = write_coded;
    return stream->coder->plan(&task, &run->coder);
}

static status plan(struct streaming *run) {
    const struct slice_stream *stream = run->stream;
    const struct slice_maker *maker = stream->maker;
    struct pipeline_job *pipeline = &run->pipeline;
    int64_t wanted = 0;
    for (int64_t slice = 0; slice < volume_count(&stream->volume); slice++)
        wanted += stream->wanted[slice];
    if (wanted == 0)
        return STATUS_OK;
    assert(stream->batch_slices > 0 && stream->batch_slices <= maker->batch_slices);
    run->bands = memory_zeroed(wanted, sizeof *run->bands);
    run->batches = memory_zeroed(wanted, sizeof *run->batches);
    run->first_inputs = memory_zeroed(wanted + 1, sizeof *run->first_inputs);
    if (!run->bands || !run->batches || !run->first_inputs)
        return fail_memory("the list of batches");
    cut_into_batches(run);
    const status result = plan_bands(run);
    if (result)
        return result;
    /* A rank whose slices are scattered has more batches than were budgeted for. */
    pipeline->output_slots =
        (int)smaller(maker->output_slots, divide_up(wanted, maker->batch_slices) + 1);
    run->bytes = count_bytes(stream, run->device);
    pipeline->output_bytes = run->bytes.output.slot;
    if (stream->target)
        pipeline->output_bytes = pipeline->output_slots = 0;
    const int64_t grain_bytes = grain_at(stream, 0).voxels * sample_bytes(stream->volume.type);
    const int64_t least_output = larger(grain_bytes, run->bytes.output.least_transfer);
    transfers_choose(pipeline, run->device, larger(maker->least_transfer, least_output));
    if (stream->input_is_resident)
        pipeline->readers = 1;
    return allocate(run);
}

status slice_stream_run(struct job *job, const struct slice_stream *stream, int64_t *clipped) {
    assert(stream->maker && stream->crop && stream->wanted);
    assert(stream->take || stream->coder || stream->target);
    struct streaming run = {.stream = stream, .device = job->context->device};
    run.pipeline = (struct pipeline_job){.observer = job->observer,
                                         .budget = &job->budget,
                                         .self = &run,
                                         .input_bytes = stream->maker->input_bytes,
                                         .lockstep = stream->lockstep,
                                         .noun = stream->noun,
                                         .total = stream->total,
                                         .input_piece = input_piece,
                                         .output_piece = output_piece,
                                         .items = count_slices,
                                         .read = read_piece,
                                         .compute = compute,
                                         .write = hand_over,
                                         .tell = tell,
                                         .loads_before = loads_before,
                                         .absorb = absorb};
    status result = plan(&run);
    if (!result && stream->coder)
        result = plan_coder(&run);
    result = ranks_agree(job->ranks, result);
    const struct need buffers = {.device = besides_slots(run.bytes)};
    budget_take(&job->budget, buffers);
    if (!result)
        result = pipeline_run(job->ranks, run.device, &run.pipeline, job->busy);
    if (!result && stream->coder && stream->coder->finish)
        result = stream->coder->finish(run.coder, job);
    budget_give_back(&job->budget, buffers);
    *clipped += run.clipped;
    for (int i = 0; i < run.pipeline.readers && run.readers; i++)
        reader_free(&run.readers[i]);
    if (stream->coder && run.coder)
        stream->coder->destroy(run.coder);
    device_release(run.device, run.unpacked, run.bytes.unpacked);
    device_release(run.device, run.uncoded, run.bytes.uncoded);
    free(run.readers);
    free(run.bands);
    free(run.first_inputs);
    free(run.batches);
    return result;
}
