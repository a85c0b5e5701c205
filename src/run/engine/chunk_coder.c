#include "run/engine/chunk_coder.h"

#include "core/memory.h"
#include "io/volume/slice_chunks.h"
#include "run/engine/pipeline.h"

#include <stdlib.h>

/* What one of the pipeline's slots holds. */
struct coded_batch {
    struct range chunks;
    int64_t *starts; /* of each chunk in the slot, and then the end of the last */
};

struct coder {
    struct coder_task task;
    void *encoder;
    int64_t *starts;
    struct coded_batch batches[PIPELINE_MOST_OUTPUT_SLOTS];
};

static struct encoder_shape shape_for(const struct coder_task *task) {
    const struct volume *volume = &task->output->volume;
    return (struct encoder_shape){.type = volume->type,
                                  .coding = CODING_DEFLATE,
                                  .chunk = slice_chunk_shape(volume),
                                  .most_chunks = task->batch_slices * chunks_in_slice(volume)};
}

static struct coder_bytes count_bytes(const struct coder_task *task) {
    const struct encoder_shape shape = shape_for(task);
    return (struct coder_bytes){
        .slot = shape.most_chunks * encoded_bytes_at_most(&shape),
        .workspace = task->device->backend->encoder->workspace_bytes(task->device, &shape),
        .least_transfer = encoded_bytes_at_most(&shape)};
}

static status plan(const struct coder_task *task, void **self) {
    const struct encoder_shape shape = shape_for(task);
    struct coder *coder = *self = memory_zeroed(1, sizeof *coder);
    if (!coder)
        return fail_memory("the encoder");
    coder->task = *task;
    if (task->batch_slices == 0)
        return STATUS_OK;
    const int64_t each = shape.most_chunks + 1;
    coder->starts = memory_zeroed(each * PIPELINE_MOST_OUTPUT_SLOTS, sizeof *coder->starts);
    if (!coder->starts)
        return fail_memory("the list of chunks");
    for (int i = 0; i < PIPELINE_MOST_OUTPUT_SLOTS; i++)
        coder->batches[i].starts = coder->starts + i * each;
    return task->device->backend->encoder->plan(task->device, &shape, &coder->encoder);
}

static struct coded_batch *batch_at(struct coder *coder, int64_t batch) {
    return &coder->batches[batch % PIPELINE_MOST_OUTPUT_SLOTS];
}

static status code(void *self, int64_t number, struct array slices, void *slot, double *seconds) {
    struct coder *coder = self;
    struct coded_batch *batch = batch_at(coder, number);
    batch->chunks = chunks_of_slices(&coder->task.output->volume, slices.box.frames);
    return coder->task.device->backend->encoder->encode(coder->encoder, slices, slot,
                                                        batch->starts + 1, seconds);
}

static void place(void *self, int64_t number) {
    struct coder *coder = self;
    const struct coded_batch batch =
        number == PIPELINE_NO_BATCH ? (struct coded_batch){0} : *batch_at(coder, number);
    volume_output_place(coder->task.output, batch.chunks, batch.starts);
}

/* How many of the batch's chunks end at or before a byte of the slot. */
static int64_t chunks_before(const struct coded_batch *batch, int64_t byte) {
    int64_t count = 0;
    while (count < range_length(batch->chunks) && batch->starts[count + 1] <= byte)
        count++;
    return count;
}

/* Whole chunks. */
static struct range piece(void *self, int64_t number, int64_t from, int64_t transfer) {
    const struct coded_batch *batch = batch_at(self, number);
    return (struct range){from, batch->starts[chunks_before(batch, from + transfer)]};
}

static status write_piece(void *self, int64_t number, struct range bytes, const void *data) {
    struct coder *coder = self;
    const struct coded_batch *batch = batch_at(coder, number);
    const struct range chunks = {batch->chunks.start + chunks_before(batch, bytes.start),
                                 batch->chunks.start + chunks_before(batch, bytes.stop)};
    return volume_output_write_chunks(coder->task.output, chunks, data);
}

static void destroy(void *self) {
    struct coder *coder = self;
    if (coder->encoder)
        coder->task.device->backend->encoder->destroy(coder->encoder);
    free(coder->starts);
    free(coder);
}

const struct slice_coder chunk_coder = {.bytes = count_bytes,
                                        .plan = plan,
                                        .code = code,
                                        .place = place,
                                        .piece = piece,
                                        .write = write_piece,
                                        .destroy = destroy};
