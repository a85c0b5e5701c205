#include "cpu/runtime/encoder.h"

#include "core/clock.h"
#include "core/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <zlib.h>

/* What zlib takes for one stream with these settings. */
enum { WINDOW_BITS = 15, MEMORY_LEVEL = 8, STREAM_BYTES = 272 << 10 };

/* One thread's. */
struct compressor {
    z_stream stream;
    unsigned char *planes; /* a chunk's first bytes, then its second bytes, and so on */
};

struct encoder {
    struct encoder_shape shape;
    int threads;
    struct compressor *compressors;
};

static int threads_for(const struct device *device, const struct encoder_shape *shape) {
    return (int)clamped(shape->most_chunks, 1, device->threads);
}

static int64_t workspace_bytes(const struct device *device, const struct encoder_shape *shape) {
    if (shape->coding == CODING_PLAIN)
        return 0;
    return threads_for(device, shape) * (chunk_bytes(shape->chunk, shape->type) + STREAM_BYTES);
}

/* Noise has no repeats worth a search, so runs alone are both quicker and smaller. */
static status start_compressor(struct compressor *compressor, int64_t bytes) {
    compressor->planes = memory_zeroed(bytes, 1);
    if (!compressor->planes || deflateInit2(&compressor->stream, Z_BEST_SPEED, Z_DEFLATED,
                                            WINDOW_BITS, MEMORY_LEVEL, Z_RLE) != Z_OK)
        return fail_memory("a compressor");
    return STATUS_OK;
}

static status plan(struct device *device, const struct encoder_shape *shape, void **made) {
    assert(chunk_bytes(shape->chunk, shape->type) <= MOST_CHUNK_BYTES);
    struct encoder *encoder = *made = memory_zeroed(1, sizeof *encoder);
    if (!encoder)
        return fail_memory("the encoder");
    encoder->shape = *shape;
    encoder->threads = threads_for(device, shape);
    if (shape->coding == CODING_PLAIN)
        return STATUS_OK;
    encoder->compressors = memory_zeroed(encoder->threads, sizeof *encoder->compressors);
    status result = encoder->compressors ? STATUS_OK : fail_memory("the encoder");
    for (int i = 0; i < encoder->threads && !result; i++)
        result = start_compressor(&encoder->compressors[i], chunk_bytes(shape->chunk, shape->type));
    return result;
}

static void destroy(void *self) {
    struct encoder *encoder = self;
    for (int i = 0; encoder && encoder->compressors && i < encoder->threads; i++) {
        deflateEnd(&encoder->compressors[i].stream);
        free(encoder->compressors[i].planes);
    }
    if (encoder)
        free(encoder->compressors);
    free(encoder);
}

FORMULA void split_bytes(const unsigned char *restrict voxels, int64_t count, int64_t size,
                         unsigned char *restrict planes, int64_t plane_bytes) {
    for (int64_t byte = 0; byte < size; byte++)
        for (int64_t i = 0; i < count; i++)
            planes[byte * plane_bytes + i] = voxels[i * size + byte];
}

/* The usual sizes are constants here, so that their loops become vectors. */
VECTOR_CLONES static void shuffle_row(const unsigned char *voxels, int64_t count, int64_t size,
                                      unsigned char *planes, int64_t plane_bytes) {
    if (size == 2)
        split_bytes(voxels, count, 2, planes, plane_bytes);
    else if (size == 4)
        split_bytes(voxels, count, 4, planes, plane_bytes);
    else
        split_bytes(voxels, count, size, planes, plane_bytes);
}

/* Copies a chunk's voxels to `target`: as they are, or as planes of bytes for deflate. */
static void gather(const struct encoder_shape *shape, struct array voxels, int64_t number,
                   unsigned char *target) {
    const struct box whole = chunk_box(voxels.box, shape->chunk, number);
    const struct box box = box_overlap(whole, voxels.box);
    const int64_t size = sample_bytes(shape->type);
    const int64_t count = range_length(box.columns);
    if (box_size(box) < box_size(whole))
        memset(target, 0, (size_t)(box_size(whole) * size));
    for (int64_t frame = 0; frame < range_length(box.frames); frame++) {
        for (int64_t row = 0; row < range_length(box.rows); row++) {
            const unsigned char *source =
                array_at(voxels, box.frames.start + frame, box.rows.start + row, box.columns.start);
            const int64_t place = (frame * shape->chunk.rows + row) * shape->chunk.columns;
            if (shape->coding == CODING_PLAIN)
                memcpy(target + place * size, source, (size_t)(count * size));
            else
                shuffle_row(source, count, size, target + place, box_size(whole));
        }
    }
}

/* Gives the stream's length, or 0 if zlib fails. Each plane begins a block, to get its own codes.
 */
static int64_t compress_planes(struct compressor *compressor, const struct encoder_shape *shape,
                               unsigned char *target) {
    z_stream *stream = &compressor->stream;
    const int64_t planes = sample_bytes(shape->type);
    int outcome = deflateReset(stream);
    stream->next_in = compressor->planes;
    stream->next_out = target;
    stream->avail_out = (uInt)encoded_bytes_at_most(shape);
    for (int64_t plane = 0; plane < planes && outcome == Z_OK; plane++) {
        stream->avail_in = (uInt)(chunk_bytes(shape->chunk, shape->type) / planes);
        outcome = deflate(stream, plane + 1 < planes ? Z_BLOCK : Z_FINISH);
    }
    return outcome == Z_STREAM_END ? stream->next_out - target : 0;
}

/* Gives the chunk's length, or 0 on failure. */
static int64_t encode_chunk(struct encoder *encoder, struct array voxels, int64_t number,
                            unsigned char *target) {
    const struct encoder_shape *shape = &encoder->shape;
    if (shape->coding == CODING_PLAIN) {
        gather(shape, voxels, number, target);
        return chunk_bytes(shape->chunk, shape->type);
    }
    struct compressor *compressor = &encoder->compressors[omp_get_thread_num()];
    gather(shape, voxels, number, compressor->planes);
    return compress_planes(compressor, shape, target);
}

/* Each chunk is made where it would lie if all were as large as can be, and then moved up. */
static status encode(void *self, struct array voxels, void *bytes, int64_t *ends, double *seconds) {
    struct encoder *encoder = self;
    const int64_t count = chunks_in(voxels.box, encoder->shape.chunk);
    const int64_t room = encoded_bytes_at_most(&encoder->shape);
    assert(voxels.type == encoder->shape.type && count <= encoder->shape.most_chunks);
    const double began = clock_seconds();
    unsigned char *chunks = bytes;
#pragma omp parallel for num_threads(encoder->threads) schedule(dynamic)
    for (int64_t i = 0; i < count; i++)
        ends[i] = encode_chunk(encoder, voxels, i, chunks + i * room);
    for (int64_t i = 0, end = 0; i < count; i++) {
        if (ends[i] == 0)
            return fail_run("zlib could not compress a chunk");
        if (end < i * room)
            memmove(chunks + end, chunks + i * room, (size_t)ends[i]);
        ends[i] = end += ends[i];
    }
    *seconds += clock_seconds() - began;
    return STATUS_OK;
}

const struct encoder_backend cpu_encoder = {
    .workspace_bytes = workspace_bytes, .plan = plan, .encode = encode, .destroy = destroy};
