#include "run/project/projection_stream.h"

#include "core/memory.h"
#include "mpi/placement.h"
#include "run/engine/roster.h"
#include "run/engine/transfers.h"
#include "tomo/geometry/shadow.h"
#include "tomo/passes_run.h"
#include "tomo/project/unblur.h"

#include <stdlib.h>

/* A thicker slab is projected no faster, and takes longer to arrive. */
static const int64_t most_slab_bytes = 2048 * MEBIBYTE;

struct stream {
    const struct projection_request *request;
    struct device *device;
    struct bulk_file *file;
    struct range views; /* this rank's */
    int64_t frame_bytes, slice_bytes;
    int64_t batch_views, slab_slices;
    int64_t slabs; /* of the volume */
    struct pipeline_job pipeline;
    struct buffers *buffers; /* for each reader */
    struct projector projector;
    void *sums; /* a batch's projections */
};

static struct range part_of(struct range all, int64_t length, int64_t index) {
    const int64_t start = all.start + index * length;
    return (struct range){start, smaller(start + length, all.stop)};
}

static struct range views_of(const struct stream *stream, int64_t batch) {
    return part_of(stream->views, stream->batch_views, batch);
}

static struct box slab_of(const struct stream *stream, int64_t index) {
    struct box slab = stream->request->placed.voxels;
    slab.frames = part_of(slab.frames, stream->slab_slices, index);
    return slab;
}

/* The batch's views count from 0. */
static struct projector_setup setup_of(const struct stream *stream, int64_t batch) {
    const struct geometry part = geometry_part(&stream->request->geometry, views_of(stream, batch));
    return (struct projector_setup){.geometry = part,
                                    .grid = stream->request->placed.grid,
                                    .most_voxels = slab_of(stream, 0),
                                    .most_projections =
                                        box_of_size(part.count, part.rows, part.columns)};
}

/* The slots, the sums and the projector. */
static int64_t device_bytes(const struct stream *stream) {
    const struct projector_setup setup = setup_of(stream, 0);
    return PIPELINE_INPUT_SLOTS * stream->slab_slices * stream->slice_bytes +
           2 * stream->batch_views * stream->frame_bytes +
           stream->request->kind->bytes(stream->device, &setup);
}

/* Halves the larger of the two until they fit. Each batch reads the volume again, so views count
 * for less. */
static status choose_sizes(struct stream *stream, const struct budget *budget) {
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
    const struct stream *stream = self;
    const int64_t length = stream->pipeline.transfer_bytes / stream->slice_bytes;
    const int64_t stop =
        range_length(slab_of(stream, load % stream->slabs).frames) * stream->slice_bytes;
    return (struct range){from, smaller(from + length * stream->slice_bytes, stop)};
}

static int64_t count_views(void *self, int64_t batch) {
    return range_length(views_of(self, batch));
}

static struct range output_piece(void *self, int64_t batch, int64_t from) {
    const struct stream *stream = self;
    return (struct range){from, smaller(from + stream->pipeline.transfer_bytes,
                                        count_views(self, batch) * stream->frame_bytes)};
}

static status read_slices(void *self, int reader, int64_t load, struct range piece, void *data) {
    const struct stream *stream = self;
    const int64_t first = load % stream->slabs * stream->slab_slices;
    const struct range slices = {first + piece.start / stream->slice_bytes,
                                 first + piece.stop / stream->slice_bytes};
    const status result =
        volume_source_read(stream->request->source, slices, &stream->buffers[reader], data);
    if (result || stream->request->kind->blur == 0)
        return result;
    const struct box voxels = stream->request->placed.voxels;
    for (int64_t i = 0; i < range_length(slices); i++)
        unblur_slice((float *)data + i * box_frame_size(voxels), range_length(voxels.rows),
                     range_length(voxels.columns), stream->request->kind->blur);
    return STATUS_OK;
}

static int64_t loads_before(void *self, int64_t batch) {
    const struct stream *stream = self;
    return (batch + 1) * stream->slabs;
}

/* A batch's first slab sets all its sums. The others add to those in their shadows. */
static status project_slab(struct stream *stream, int64_t load, const void *input) {
    const struct projector_kind *kind = stream->request->kind;
    const struct projector_setup setup = setup_of(stream, load / stream->slabs);
    const struct array voxels =
        array_dense(input, SAMPLE_FLOAT32, slab_of(stream, load % stream->slabs));
    const struct array sums = array_dense(stream->sums, SAMPLE_FLOAT32, setup.most_projections);
    if (load % stream->slabs == 0) {
        projector_destroy(&stream->projector);
        const status result = projector_create(kind, stream->device, &setup, &stream->projector);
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
    struct stream *stream = self;
    status result = passes_begin(stream->device);
    if (!result)
        result = project_slab(stream, load, input);
    return result ? result : passes_finish(stream->device, seconds);
}

static status hand_over(void *self, int64_t batch, const void *input, void *output,
                        double *seconds) {
    (void)input;
    const struct stream *stream = self;
    const status result = passes_begin(stream->device);
    if (result)
        return result;
    device_copy_bytes(stream->device, output, stream->sums,
                      count_views(self, batch) * stream->frame_bytes);
    return passes_finish(stream->device, seconds);
}

static status write_views(void *self, int64_t batch, struct range piece, const void *data) {
    const struct stream *stream = self;
    const int64_t first = views_of(stream, batch).start * stream->frame_bytes;
    return bulk_write(stream->file, first + piece.start, data, range_length(piece));
}

static status plan(struct stream *stream, struct budget *budget) {
    const status result = choose_sizes(stream, budget);
    if (result)
        return result;
    stream->slabs =
        divide_up(range_length(stream->request->placed.voxels.frames), stream->slab_slices);
    struct pipeline_job *pipeline = &stream->pipeline;
    pipeline->batches = divide_up(range_length(stream->views), stream->batch_views);
    pipeline->loads = pipeline->batches * stream->slabs;
    pipeline->input_bytes = stream->slab_slices * stream->slice_bytes;
    pipeline->output_bytes = stream->batch_views * stream->frame_bytes;
    transfers_choose(pipeline, stream->device, stream->slice_bytes);
    stream->buffers = memory_zeroed(pipeline->readers, sizeof *stream->buffers);
    if (!stream->buffers)
        return fail_memory("the readers");
    return device_allocate(stream->device, pipeline->output_bytes, &stream->sums);
}

static void free_stream(struct stream *stream) {
    projector_destroy(&stream->projector);
    device_release(stream->device, stream->sums, stream->pipeline.output_bytes);
    for (int i = 0; i < stream->pipeline.readers && stream->buffers; i++) {
        reader_free(&stream->buffers[i].reader);
        scratch_free(&stream->buffers[i].data);
    }
    free(stream->buffers);
}

status projection_stream_run(struct job *job, const struct projection_request *request,
                             struct bulk_file *file) {
    const struct ranks *ranks = job->ranks;
    struct stream stream = {
        .request = request,
        .device = job->context->device,
        .file = file,
        .views = placement_slab(request->geometry.count, 1, ranks->rank, ranks->size),
        .frame_bytes = request->geometry.rows * request->geometry.columns * (int64_t)sizeof(float),
        .slice_bytes = box_frame_size(request->placed.voxels) * (int64_t)sizeof(float),
        .pipeline = {.observer = job->observer,
                     .budget = &job->budget,
                     .self = &stream,
                     .output_slots = 1,
                     .noun = "projections",
                     .total = request->geometry.count,
                     .input_piece = input_piece,
                     .output_piece = output_piece,
                     .items = count_views,
                     .read = read_slices,
                     .compute = hand_over,
                     .write = write_views,
                     .loads_before = loads_before,
                     .absorb = absorb}};
    const bool has_work = range_length(stream.views) > 0;
    status result = ranks_agree(ranks, has_work ? plan(&stream, &job->budget) : STATUS_OK);
    if (!result)
        result = roster_gather(job, stream.views, (int)stream.batch_views);
    job_end_phase(job, PHASE_PLAN);
    if (!result)
        result = pipeline_run(ranks, stream.device, &stream.pipeline, job->busy);
    job_end_phase(job, PHASE_PIPELINE);
    free_stream(&stream);
    return result;
}
