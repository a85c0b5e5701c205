/* Most slabs are made as their slices pass. That leaves the coarse ones whose slices were made by
 * several ranks, or by an earlier job. Those are made at the end, level by level, from what is
 * stored of the level before. */
#include "run/engine/pyramid_coder.h"

#include "core/memory.h"
#include "mpi/placement.h"
#include "run/engine/pyramid.h"
#include "run/engine/transfers.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

struct coder {
    struct coder_task task;
    struct pyramid pyramid;
    struct coded_slabs batches[PIPELINE_MOST_OUTPUT_SLOTS];
};

static struct pyramid pyramid_for(const struct coder_task *task) {
    return pyramid_of(&task->output->volume, store_coding(&task->output->store));
}

static struct coder_bytes count_bytes(const struct coder_task *task) {
    const struct pyramid pyramid = pyramid_for(task);
    return (struct coder_bytes){.slot = pyramid_slot_bytes(&pyramid, task->batch_slices),
                                .workspace = pyramid_workspace_bytes(&pyramid, task->device),
                                .least_transfer = pyramid_largest_chunk(&pyramid)};
}

static status plan(const struct coder_task *task, void **self) {
    struct coder *coder = *self = memory_zeroed(1, sizeof *coder);
    if (!coder)
        return fail_memory("the pyramid");
    coder->task = *task;
    coder->pyramid = pyramid_for(task);
    status result = pyramid_create(&coder->pyramid);
    for (int i = 0; i < PIPELINE_MOST_OUTPUT_SLOTS && !result; i++)
        result = coded_slabs_create(&coder->pyramid, task->batch_slices, &coder->batches[i]);
    if (result || task->batch_slices == 0)
        return result;
    return pyramid_allocate(&coder->pyramid, task->device);
}

static struct coded_slabs *batch_at(struct coder *coder, int64_t batch) {
    return &coder->batches[batch % PIPELINE_MOST_OUTPUT_SLOTS];
}

static struct coded_slabs *begin_batch(struct coder *coder, int64_t batch, void *slot) {
    struct coded_slabs *coded = batch_at(coder, batch);
    coded->count = 0;
    coded->slot = slot;
    return coded;
}

static status code(void *self, int64_t batch, struct array slices, void *slot, double *seconds) {
    struct coder *coder = self;
    return pyramid_add(&coder->pyramid, slices, begin_batch(coder, batch, slot), seconds);
}

/* The first slab that ends after a byte of the slot; NULL if there is none. */
static const struct coded_slab *slab_after(const struct coded_slabs *coded, int64_t byte) {
    for (const struct coded_slab *slab = coded->list; slab < coded->list + coded->count; slab++)
        if (slab->offset + slab->starts[level_chunk_count(slab->level)] > byte)
            return slab;
    return NULL;
}

/* As many whole chunks of one shard as `most_bytes` hold, from a byte of the slot on. */
static struct range chunks_from(const struct coded_slab *slab, int64_t byte, int64_t most_bytes) {
    struct range chunks = {0, 0};
    while (slab->offset + slab->starts[chunks.start] < byte)
        chunks.start++;
    const int64_t limit = level_shard_with(slab->level, chunks.start).stop;
    chunks.stop = chunks.start + 1;
    while (chunks.stop < limit &&
           slab->starts[chunks.stop + 1] - slab->starts[chunks.start] <= most_bytes)
        chunks.stop++;
    return chunks;
}

static struct range piece(void *self, int64_t batch, int64_t from, int64_t transfer) {
    const struct coded_slab *slab = slab_after(batch_at(self, batch), from);
    if (!slab)
        return (struct range){0, 0};
    const struct range chunks = chunks_from(slab, from, transfer);
    return range_moved((struct range){slab->starts[chunks.start], slab->starts[chunks.stop]},
                       slab->offset);
}

static status write_piece(void *self, int64_t batch, struct range bytes, const void *data) {
    struct coder *coder = self;
    const struct volume_output *output = coder->task.output;
    const struct coded_slab *slab = slab_after(batch_at(coder, batch), bytes.start);
    const struct shard_part part = {.level = slab->level,
                                    .slab = slab->slab,
                                    .starts = slab->starts,
                                    .chunks = chunks_from(slab, bytes.start, range_length(bytes)),
                                    .data = data};
    return output->form->pyramid->write(&output->store, &part);
}

/* One rank's part in making the slabs that a level lacks. A batch is one slab of the finer level.
 */
struct completion {
    struct coder *coder;
    const struct volume_level *finer;
    int64_t *slabs;
    void *chunk_row; /* on the host */
    struct pipeline_job pipeline;
};

static status halve_stored_slab(void *self, int64_t batch, const void *input, void *slot,
                                double *seconds) {
    (void)input;
    const struct completion *work = self;
    const struct volume_output *output = work->coder->task.output;
    struct pyramid *pyramid = &work->coder->pyramid;
    const struct volume_level *finer = work->finer;
    const int64_t slab = work->slabs[batch];
    status result = STATUS_OK;
    for (int64_t row = 0; row < finer->down && !result; row++) {
        const struct array voxels =
            array_dense(work->chunk_row, finer->volume.type, level_chunk_row(finer, slab, row));
        /* This job wrote or checked it, so the input is not at fault. */
        if (output->form->pyramid->read(&output->store, finer, voxels, pyramid->device->threads))
            return STATUS_FAILED;
        result = passes_copy(pyramid->device, pyramid_slab(pyramid, finer->number, slab), voxels,
                             seconds);
    }
    if (result)
        return result;
    return pyramid_halve(pyramid, finer->number, slab, begin_batch(work->coder, batch, slot),
                         seconds);
}

static struct range no_input(void *self, int64_t batch, int64_t from) {
    (void)self, (void)batch, (void)from;
    return (struct range){0, 0};
}

static status read_nothing(void *self, int reader, int64_t batch, struct range bytes, void *data) {
    (void)self, (void)reader, (void)batch, (void)bytes, (void)data;
    return STATUS_OK;
}

static int64_t one_slab(void *self, int64_t batch) {
    (void)self, (void)batch;
    return 1;
}

static struct range completed_piece(void *self, int64_t batch, int64_t from) {
    const struct completion *work = self;
    return piece(work->coder, batch, from, work->pipeline.transfer_bytes);
}

static status write_completed(void *self, int64_t batch, struct range bytes, const void *data) {
    const struct completion *work = self;
    return write_piece(work->coder, batch, bytes, data);
}

static bool is_missing(const struct pyramid_level *own, int64_t slab) {
    return own->checksums[level_slab(&own->level, slab).start] == 0;
}

/* Lists the finer slabs behind this rank's share of the missing ones, and counts those of all
 * ranks. The first `workers` ranks have a device. */
static void share_out(struct completion *work, int rank, int workers) {
    const struct pyramid_level *own = &work->coder->pyramid.levels[work->finer->number + 1];
    int64_t missing = 0;
    for (int64_t slab = 0; slab < level_slab_count(&own->level); slab++)
        missing += is_missing(own, slab);
    const struct range share =
        rank < workers ? placement_slab(missing, 1, rank, workers) : (struct range){0, 0};
    for (int64_t slab = 0, number = 0; slab < level_slab_count(&own->level); slab++) {
        if (!is_missing(own, slab))
            continue;
        const struct range sources = level_finer_slabs(work->finer, &own->level, slab);
        for (int64_t finer = sources.start; finer < sources.stop && range_holds(share, number);
             finer++)
            work->slabs[work->pipeline.batches++] = finer;
        work->pipeline.total += range_length(sources);
        number++;
    }
}

/* A rank that made no slices has yet to allocate the pyramid. */
static status prepare(struct completion *work, const struct job *job) {
    struct coder *coder = work->coder;
    struct pyramid *pyramid = &coder->pyramid;
    struct device *device = coder->task.device;
    work->pipeline.output_bytes = pyramid_slot_bytes(pyramid, 1);
    transfers_choose(&work->pipeline, device, pyramid_largest_chunk(pyramid));
    work->pipeline.readers = 1;
    work->chunk_row = malloc((size_t)level_chunk_row_bytes(work->finer));
    if (!work->chunk_row)
        return fail_memory("a row of chunks");
    if (pyramid->device)
        return STATUS_OK;
    const status result = budget_check_smallest(
        &job->budget, pyramid_workspace_bytes(pyramid, device) + work->pipeline.output_bytes);
    return result ? result : pyramid_allocate(pyramid, device);
}

/* Collective. */
static void gather_checksums(const struct ranks *ranks, struct pyramid_level *own) {
    ranks_reduce(ranks, own->checksums, (int)volume_count(&own->level.volume), SAMPLE_UINT64,
                 REDUCE_BITS);
}

/* Collective. */
static status complete_level(struct coder *coder, struct job *job, int number, int workers) {
    struct completion work = {.coder = coder, .finer = &coder->pyramid.levels[number - 1].level};
    work.pipeline = (struct pipeline_job){.observer = job->observer,
                                          .budget = &job->budget,
                                          .self = &work,
                                          .input_bytes = 1,
                                          .output_slots = 1,
                                          .noun = "slabs of the pyramid",
                                          .input_piece = no_input,
                                          .output_piece = completed_piece,
                                          .items = one_slab,
                                          .read = read_nothing,
                                          .compute = halve_stored_slab,
                                          .write = write_completed};
    gather_checksums(job->ranks, &coder->pyramid.levels[number]);
    work.slabs = memory_zeroed(level_slab_count(work.finer), sizeof *work.slabs);
    status result = work.slabs ? STATUS_OK : fail_memory("the list of slabs");
    if (work.slabs)
        share_out(&work, job->ranks->rank, workers);
    if (work.pipeline.batches > 0)
        result = prepare(&work, job);
    result = ranks_agree(job->ranks, result);
    double busy[STAGE_COUNT] = {0};
    if (!result && work.pipeline.total > 0)
        result = pipeline_run(job->ranks, coder->task.device, &work.pipeline, busy);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        job->busy[stage] += busy[stage];
    free(work.slabs);
    free(work.chunk_row);
    return result;
}

static status finish(void *self, struct job *job) {
    struct coder *coder = self;
    const struct volume_output *output = coder->task.output;
    const struct ranks *ranks = job->ranks;
    int64_t workers = coder->task.device ? ranks->size : ranks->rank;
    ranks_reduce(ranks, &workers, 1, SAMPLE_INT64, REDUCE_MIN);
    assert(workers > 0);
    status result = STATUS_OK;
    for (int number = 1; number < coder->pyramid.count && !result; number++) {
        struct pyramid_level *own = &coder->pyramid.levels[number];
        result = complete_level(coder, job, number, (int)workers);
        if (result)
            return result;
        gather_checksums(ranks, own);
        if (ranks->rank == 0)
            result = output->form->pyramid->describe(&output->store, &own->level, own->checksums);
        result = ranks_agree(ranks, result);
    }
    return result;
}

static void destroy(void *self) {
    struct coder *coder = self;
    for (int i = 0; i < PIPELINE_MOST_OUTPUT_SLOTS; i++)
        coded_slabs_free(&coder->batches[i]);
    pyramid_destroy(&coder->pyramid);
    free(coder);
}

const struct slice_coder pyramid_coder = {.bytes = count_bytes,
                                          .plan = plan,
                                          .code = code,
                                          .piece = piece,
                                          .write = write_piece,
                                          .finish = finish,
                                          .destroy = destroy};
