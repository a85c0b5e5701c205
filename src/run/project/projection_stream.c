#include "run/project/projection_stream.h"

#include "core/memory.h"
#include "mpi/placement.h"
#include "run/engine/transfers.h"
#include "tomo/geometry/shadow.h"
#include "tomo/passes.h"
#include "tomo/passes_run.h"
#include "tomo/project/unblur.h"

#include <stdlib.h>

/* A thicker slab is projected no faster, and takes longer to arrive. */
static const int64_t most_slab_bytes = 2048 * MEBIBYTE;

static struct range part_of(struct range all, int64_t length, int64_t index) {
    const int64_t start = all.start + index * length;
    return (struct range){start, smaller(start + length, all.stop)};
}

static struct range views_of(const struct projection_stream *stream, int64_t batch) {
    return part_of(stream->views, stream->batch_views, batch);
}

static struct box slab_of(const struct projection_stream *stream, int64_t index) {
    struct box slab = stream->request->placed.voxels;
    slab.frames = part_of(slab.frames, stream->slab_slices, index);
    return slab;
}

/* The batch's views count from 0. */
static struct projector_setup setup_of(const struct projection_stream *stream, int64_t batch) {
    const struct geometry part = geometry_part(&stream->request->geometry, views_of(stream, batch));
    return (struct projector_setup){.geometry = part,
                                    .grid = stream->request->placed.grid,
                                    .most_voxels = slab_of(stream, 0),
                                    .most_projections =
                                        box_of_size(part.count, part.rows, part.columns)};
}

/* The slots, the sums and the projector. */
static int64_t device_bytes(const struct projection_stream *stream) {
    const struct projector_setup setup = setup_of(stream, 0);
    return PIPELINE_INPUT_SLOTS * stream->slab_slices * stream->slice_bytes +
           2 * stream->batch_views * stream->frame_bytes +
           stream->request->kind->bytes(stream->device, &setup);
}

/* Halves the larger of the two until they fit. Each batch reads the volume again, so views count
 * for less. */
static status choose_sizes(struct projection_stream *stream, const struct budget *budget) {
    assert(stream->slice_bytes > 0);
    stream->batch_views = range_length(stream->views);
    stream->slab_slices = clamped(most_slab_bytes / stream->slice_bytes, 1,
                                  range_length(stream->request->placed.voxels.frames));
    while (device_bytes(stream) > budget_device_left(budget) / 8 * 7 &&
           stream->batch_views * stream->slab_slices > 1) {
        const bool slab_is_larger = 4 * stream->slab_slices * stream->slice_bytes >
                                    stream->batch_views * stream->frame_bytes;
        if (stream->batch_views == 1 || (slab_is_larger && stream->slab_slices > 1))
            stream->slab_slices = divide_up(stream->slab_slices, 2);
        else
            stream->batch_views = divide_up(stream->batch_views, 2);
    }
    return budget_check_smallest(budget, device_bytes(stream));
}

/* Whole slices. */
static struct range input_piece(void *self, int64_t load, int64_t from) {
    const struct projection_stream *stream = self;
    if (stream->ends->volume.data)
        return (struct range){0, 0};
    const int64_t length = stream->pipeline.transfer_bytes / stream->slice_bytes;
    const int64_t stop =
        range_length(slab_of(stream, load % stream->slabs).frames) * stream->slice_bytes;
    return (struct range){from, smaller(from + length * stream->slice_bytes, stop)};
}

static int64_t count_views(void *self, int64_t batch) {
    return range_length(views_of(self, batch));
}

static struct range output_piece(void *self, int64_t batch, int64_t from) {
    const struct projection_stream *stream = self;
    return (struct range){from, smaller(from + stream->pipeline.transfer_bytes,
                                        count_views(self, batch) * stream->frame_bytes)};
}

static status read_slices(void *self, int reader, int64_t load, struct range piece, void *data) {
    const struct projection_stream *stream = self;
    if (range_length(piece) == 0)
        return STATUS_OK;
    const int64_t first = load % stream->slabs * stream->slab_slices;
    const struct range slices = {first + piece.start / stream->slice_bytes,
                                 first + piece.stop / stream->slice_bytes};
    const status result =
        stream->ends->read(stream->ends->self, slices, &stream->buffers[reader], data);
    if (result || stream->request->kind->blur == 0)
        return result;
    const struct box voxels = stream->request->placed.voxels;
    for (int64_t i = 0; i < range_length(slices); i++)
        unblur_slice((float *)data + i * box_frame_size(voxels), range_length(voxels.rows),
                     range_length(voxels.columns), stream->request->kind->blur);
    return STATUS_OK;
}

static int64_t loads_before(void *self, int64_t batch) {
    const struct projection_stream *stream = self;
    return (batch + 1) * stream->slabs;
}

static status aim_projector(struct projection_stream *stream, int64_t batch) {
    if (stream->projector.self && stream->aimed_batch == batch)
        return STATUS_OK;
    const struct projector_setup setup = setup_of(stream, batch);
    projector_destroy(&stream->projector);
    const status result =
        projector_create(stream->request->kind, stream->device, &setup, &stream->projector);
    if (result)
        projector_destroy(&stream->projector);
    stream->aimed_batch = batch;
    return result;
}

/* Does on the device what reading a slab does on the host. */
static status fetch_slab(const struct projection_stream *stream, int64_t load, void *slot) {
    const struct passes *passes = stream->device->backend->passes;
    const struct array slab =
        array_part(stream->ends->volume, slab_of(stream, load % stream->slabs));
    const struct unblur_pass pass = {.grid = grid_of_box(slab.box),
                                     .voxels = slab.data,
                                     .frame_pitch = slab.frame_pitch,
                                     .row_pitch = slab.row_pitch,
                                     .variance = stream->request->kind->blur,
                                     .sharp = slot};
    double seconds = 0;
    int64_t counts[COUNTERS] = {0};
    status result = passes->begin(stream->device);
    if (result)
        return result;
    passes->unblur(stream->device, &pass, pass.grid);
    result = passes->finish(stream->device, &seconds, counts);
    if (result || counts[PIXEL_NOT_FINITE] == 0)
        return result;
    return projection_refuse_voxels();
}

/* A batch's first slab sets all its sums. The others add to those in their shadows. */
static status project_slab(struct projection_stream *stream, int64_t load, const void *input) {
    const struct projector_kind *kind = stream->request->kind;
    const struct projector_setup setup = setup_of(stream, load / stream->slabs);
    const struct array voxels =
        array_dense(input, SAMPLE_FLOAT32, slab_of(stream, load % stream->slabs));
    const struct array sums = array_dense(stream->sums, SAMPLE_FLOAT32, setup.most_projections);
    if (load % stream->slabs == 0) {
        const status result = aim_projector(stream, load / stream->slabs);
        return result ? result : kind->forward(stream->projector.self, voxels, sums, DEPOSIT_SET);
    }
    struct box shadow = shadow_of_voxels(&setup.geometry, &setup.grid, voxels.box, 1);
    if (box_size(shadow) == 0)
        return STATUS_OK;
    /* The Fourier projector's edges ring a little beyond the shadow. */
    shadow.columns = sums.box.columns;
    return kind->forward(stream->projector.self, voxels, array_part(sums, shadow), DEPOSIT_ADD);
}

static status absorb(void *self, int64_t load, const void *input, double *seconds) {
    struct projection_stream *stream = self;
    status result = STATUS_OK;
    if (stream->ends->volume.data)
        result = fetch_slab(stream, load, (void *)input);
    if (!result)
        result = passes_begin(stream->device);
    if (!result)
        result = project_slab(stream, load, input);
    return result ? result : passes_finish(stream->device, seconds);
}

static status hand_over(void *self, int64_t batch, const void *input, void *output,
                        double *seconds) {
    (void)input;
    const struct projection_stream *stream = self;
    const struct geometry *geometry = &stream->request->geometry;
    const struct box box = {.frames = views_of(stream, batch),
                            .rows = {0, geometry->rows},
                            .columns = {0, geometry->columns}};
    struct array target = stream->ends->projections;
    if (!target.data)
        target = array_dense(output, SAMPLE_FLOAT32, box);
    return passes_copy(stream->device, target, array_dense(stream->sums, SAMPLE_FLOAT32, box),
                       seconds);
}

static status write_views(void *self, int64_t batch, struct range piece, const void *data) {
    const struct projection_stream *stream = self;
    const int64_t first = views_of(stream, batch).start * stream->frame_bytes;
    return stream->ends->write(stream->ends->self, range_moved(piece, first), data);
}

static status plan(struct projection_stream *stream) {
    const status result = choose_sizes(stream, &stream->job->budget);
    if (result)
        return result;
    stream->slabs =
        divide_up(range_length(stream->request->placed.voxels.frames), stream->slab_slices);
    return device_allocate(stream->device, stream->batch_views * stream->frame_bytes,
                           &stream->sums);
}

status projection_stream_plan(struct job *job, const struct projection_request *request,
                              struct projection_stream *stream) {
    const struct ranks *ranks = job->ranks;
    *stream = (struct projection_stream){
        .job = job,
        .request = request,
        .device = job->context->device,
        .views = placement_slab(request->geometry.count, 1, ranks->rank, ranks->size),
        .frame_bytes = request->geometry.rows * request->geometry.columns * (int64_t)sizeof(float),
        .slice_bytes = box_frame_size(request->placed.voxels) * (int64_t)sizeof(float)};
    return ranks_agree(ranks, range_length(stream->views) > 0 ? plan(stream) : STATUS_OK);
}

static status size_pipeline(struct projection_stream *stream) {
    struct pipeline_job *pipeline = &stream->pipeline;
    pipeline->batches = divide_up(range_length(stream->views), stream->batch_views);
    pipeline->loads = pipeline->batches * stream->slabs;
    pipeline->input_bytes = stream->slab_slices * stream->slice_bytes;
    if (!stream->ends->projections.data) {
        pipeline->output_slots = 1;
        pipeline->output_bytes = stream->batch_views * stream->frame_bytes;
    }
    transfers_choose(pipeline, stream->device, stream->slice_bytes);
    if (stream->ends->volume.data)
        pipeline->readers = 1;
    stream->buffers = memory_zeroed(pipeline->readers, sizeof *stream->buffers);
    return stream->buffers ? STATUS_OK : fail_memory("the readers");
}

status projection_stream_run(struct projection_stream *stream, const struct projection_ends *ends) {
    struct job *job = stream->job;
    stream->ends = ends;
    stream->pipeline = (struct pipeline_job){.observer = job->observer,
                                             .budget = &job->budget,
                                             .self = stream,
                                             .noun = "projections",
                                             .total = stream->request->geometry.count,
                                             .input_piece = input_piece,
                                             .output_piece = output_piece,
                                             .items = count_views,
                                             .read = read_slices,
                                             .compute = hand_over,
                                             .write = write_views,
                                             .loads_before = loads_before,
                                             .absorb = absorb};
    const bool has_work = range_length(stream->views) > 0;
    status result = ranks_agree(job->ranks, has_work ? size_pipeline(stream) : STATUS_OK);
    if (!result)
        result = pipeline_run(job->ranks, stream->device, &stream->pipeline, job->busy);
    for (int i = 0; i < stream->pipeline.readers && stream->buffers; i++) {
        reader_free(&stream->buffers[i].reader);
        scratch_free(&stream->buffers[i].data);
    }
    free(stream->buffers);
    stream->buffers = NULL;
    return result;
}

void projection_stream_free(struct projection_stream *stream) {
    projector_destroy(&stream->projector);
    device_release(stream->device, stream->sums, stream->batch_views * stream->frame_bytes);
    stream->sums = NULL;
}
