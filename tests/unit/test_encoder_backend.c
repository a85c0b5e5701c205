/* The back end's encoder, and the GPU's steps on the host, against two libraries that inflate. */
#include "core/memory.h"
#include "core/random.h"
#include "support/device.h"
#include "support/segment_steps.h"

#include <libdeflate.h>
#include <zlib.h>

enum content { CONSTANT, RANDOM, NOISY, RUNS, LOPSIDED, CONTENTS };

struct trial {
    struct encoder_shape shape;
    struct array voxels; /* on the host, with gaps between the rows */
    int64_t voxel_bytes;
};

/* What was made of a trial, on the host. */
struct chunks {
    uint8_t *bytes;
    int64_t *ends;
};

static uint64_t next_voxel(enum content content, int64_t place, uint64_t before, uint64_t *seed) {
    const double unit = random_unit(seed);
    const uint64_t any = *seed ^ *seed >> 32;
    switch (content) {
    case CONSTANT:
        return 0x0123456789abcdefU;
    case RANDOM:
        return any;
    case NOISY: /* two steps of noise on a staircase, as --compress noise makes */
        return (uint64_t)(16448.5F + 2 * bell((uint32_t)place) + (float)(place / 90 % 3 * 9));
    case RUNS:
        return unit < 1.0 / (double)(1 + before % 199) ? any : before;
    default: /* each value is 0.6 times as frequent as the last, which makes the deepest trees */
        return (uint64_t)(log(1 - unit) / log(0.6)) * 2 + (uint64_t)(place % 2);
    }
}

static struct trial make_trial(struct encoder_shape shape, struct box box, enum content content,
                               uint64_t *seed) {
    const int64_t size = sample_bytes(shape.type);
    struct trial trial = {.shape = shape, .voxels = {.type = shape.type, .box = box}};
    trial.shape.most_chunks = chunks_in(box, shape.chunk);
    trial.voxels.row_pitch = range_length(box.columns) + 3;
    trial.voxels.frame_pitch = trial.voxels.row_pitch * range_length(box.rows) + 5;
    trial.voxel_bytes = trial.voxels.frame_pitch * range_length(box.frames) * size;
    trial.voxels.data = memory_zeroed(trial.voxel_bytes, 1);
    uint64_t voxel = 0;
    for (int64_t place = 0; place * size < trial.voxel_bytes; place++) {
        voxel = next_voxel(content, place, voxel, seed);
        memcpy((char *)trial.voxels.data + place * size, &voxel, (size_t)size);
    }
    return trial;
}

static int64_t room_for(const struct trial *trial) {
    return trial->shape.most_chunks * encoded_bytes_at_most(&trial->shape);
}

static struct chunks dirty_chunks(const struct trial *trial) {
    const struct chunks chunks = {.bytes = malloc((size_t)room_for(trial)),
                                  .ends = calloc((size_t)trial->shape.most_chunks, 8)};
    memset(chunks.bytes, 0xff, (size_t)room_for(trial));
    return chunks;
}

static struct chunks encode_on_device(const struct trial *trial) {
    const struct encoder_backend *encoder = device->backend->encoder;
    const struct chunks chunks = dirty_chunks(trial);
    struct array voxels = trial->voxels;
    voxels.data = to_device(voxels.data, trial->voxel_bytes);
    void *bytes = to_device(chunks.bytes, room_for(trial));
    void *plan = NULL;
    double seconds = 0;
    assert_int_equal(encoder->plan(device, &trial->shape, &plan), STATUS_OK);
    assert_int_equal(encoder->encode(plan, voxels, bytes, chunks.ends, &seconds), STATUS_OK);
    memcpy(chunks.bytes, on_host(bytes, room_for(trial)), (size_t)room_for(trial));
    encoder->destroy(plan);
    device_release(device, voxels.data, trial->voxel_bytes);
    device_release(device, bytes, room_for(trial));
    return chunks;
}

/* The chunk at that corner, before it is deflated. */
static uint8_t *expected_chunk(const struct trial *trial, int64_t top, int64_t up, int64_t left) {
    const struct chunk_shape chunk = trial->shape.chunk;
    const struct box box = trial->voxels.box;
    const int64_t size = sample_bytes(trial->shape.type);
    const int64_t count = chunk.frames * chunk.rows * chunk.columns;
    const bool is_plain = trial->shape.coding == CODING_PLAIN;
    uint8_t *bytes = calloc((size_t)count, (size_t)size);
    for (int64_t i = 0; i < count; i++) {
        const int64_t frame = top + i / chunk.columns / chunk.rows;
        const int64_t row = up + i / chunk.columns % chunk.rows;
        const int64_t column = left + i % chunk.columns;
        if (frame >= box.frames.stop || row >= box.rows.stop || column >= box.columns.stop)
            continue;
        const uint8_t *voxel = array_at(trial->voxels, frame, row, column);
        for (int64_t byte = 0; byte < size; byte++)
            bytes[is_plain ? i * size + byte : byte * count + i] = voxel[byte];
    }
    return bytes;
}

/* Both libraries check Adler's sum, and must use the stream to its last byte. */
static void check_stream(const uint8_t *stream, size_t length, const uint8_t *expected,
                         size_t bytes) {
    uint8_t *found = calloc(bytes, 1);
    uLong used = length;
    uLongf made = bytes;
    assert_int_equal(uncompress2(found, &made, stream, &used), Z_OK);
    assert_true(made == bytes && used == length && memcmp(found, expected, bytes) == 0);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    assert_int_equal(libdeflate_zlib_decompress(inflater, stream, length, found, bytes, NULL),
                     LIBDEFLATE_SUCCESS);
    assert_true(memcmp(found, expected, bytes) == 0);
    libdeflate_free_decompressor(inflater);
    free(found);
}

static void check_chunk(const struct encoder_shape *shape, const uint8_t *stored, int64_t length,
                        uint8_t *expected) {
    const size_t bytes = (size_t)chunk_bytes(shape->chunk, shape->type);
    assert_in_range(length, 1, encoded_bytes_at_most(shape));
    if (shape->coding == CODING_PLAIN)
        assert_true((size_t)length == bytes && memcmp(stored, expected, bytes) == 0);
    else
        check_stream(stored, (size_t)length, expected, bytes);
    free(expected);
}

/* Frees the chunks, and gives their size. */
static int64_t check_chunks(const struct trial *trial, struct chunks chunks) {
    const struct chunk_shape chunk = trial->shape.chunk;
    const struct box box = trial->voxels.box;
    const int64_t *end = chunks.ends;
    int64_t start = 0;
    for (int64_t top = box.frames.start; top < box.frames.stop; top += chunk.frames) {
        for (int64_t up = box.rows.start; up < box.rows.stop; up += chunk.rows) {
            for (int64_t left = box.columns.start; left < box.columns.stop; left += chunk.columns) {
                check_chunk(&trial->shape, chunks.bytes + start, *end - start,
                            expected_chunk(trial, top, up, left));
                start = *end++;
            }
        }
    }
    free(chunks.bytes);
    free(chunks.ends);
    return start;
}

/* Frees the trial, and gives the larger of the two encoders' sizes. */
static int64_t check_trial(struct trial trial) {
    int64_t size = check_chunks(&trial, encode_on_device(&trial));
    if (trial.shape.coding == CODING_DEFLATE) {
        const struct chunks chunks = dirty_chunks(&trial);
        deflate_in_steps(&trial.shape, trial.voxels, chunks.bytes, chunks.ends);
        size = larger(size, check_chunks(&trial, chunks));
    }
    free(trial.voxels.data);
    return size;
}

static double bits_per_voxel(enum content content) {
    const struct encoder_shape shape = {
        .type = SAMPLE_UINT16, .coding = CODING_DEFLATE, .chunk = {64, 64, 64}};
    uint64_t seed = 1;
    const struct box box = box_of_size(64, 64, 64);
    return 8.0 * (double)check_trial(make_trial(shape, box, content, &seed)) /
           (double)box_size(box);
}

/* The noise has an entropy of 3.06 bits, and the staircase adds at most log2(3) = 1.58. */
static void sizes_are_close_to_the_entropy(void **state) {
    (void)state;
    assert_true(bits_per_voxel(CONSTANT) < 0.04);
    assert_true(bits_per_voxel(NOISY) < 4.7);
    assert_true(bits_per_voxel(RANDOM) < 16.01);
}

static void chunks_may_end_anywhere_in_a_stretch_or_a_segment(void **state) {
    (void)state;
    const int lengths[] = {
        1, 2, STRETCH_BYTES, SEGMENT_BYTES - 1, SEGMENT_BYTES, SEGMENT_BYTES + 1};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(lengths) * CONTENTS; i++) {
        const int length = lengths[i / CONTENTS];
        const struct encoder_shape shape = {
            .type = SAMPLE_UINT8, .coding = CODING_DEFLATE, .chunk = {1, 1, length}};
        check_trial(make_trial(shape, box_of_size(1, 2, length), i % CONTENTS, &seed));
    }
}

/* Up to two and a half chunks, from anywhere. */
static struct range random_range(int64_t chunk, uint64_t *seed) {
    const int start = random_below(seed, 9);
    return (struct range){start, start + 1 + random_below(seed, (int)chunk * 5 / 2)};
}

static void any_box_comes_back(void **state) {
    (void)state;
    const enum sample_type types[] = {SAMPLE_UINT8, SAMPLE_UINT16, SAMPLE_FLOAT32, SAMPLE_FLOAT64};
    uint64_t seed = 3;
    for (int i = 0; i < 60; i++) {
        struct encoder_shape shape = {.type = types[i % 4],
                                      .coding = i % 3 == 0 ? CODING_PLAIN : CODING_DEFLATE};
        shape.chunk.frames = 1 + random_below(&seed, 6);
        shape.chunk.rows = 1 + random_below(&seed, 40);
        shape.chunk.columns = 1 + random_below(&seed, i % 7 < 3 ? 20 : 300);
        struct box box = {.frames = random_range(shape.chunk.frames, &seed)};
        box.rows = random_range(shape.chunk.rows, &seed);
        box.columns = random_range(shape.chunk.columns, &seed);
        check_trial(make_trial(shape, box, i % CONTENTS, &seed));
    }
}

/* Fibonacci's numbers would give codes of up to 21 bits. */
static void codes_are_complete_within_their_limit(void **state) {
    (void)state;
    enum { SYMBOLS = 22 };
    uint32_t counts[SYMBOLS] = {1, 1};
    for (int symbol = 2; symbol < SYMBOLS; symbol++)
        counts[symbol] = counts[symbol - 1] + counts[symbol - 2];
    for (int longest = 5; longest <= LONGEST_CODE; longest++) {
        struct huffman_tree tree = {0};
        uint8_t lengths[SYMBOLS];
        for (int symbol = 0; symbol < SYMBOLS; symbol++)
            huffman_sort(&tree, counts, SYMBOLS, symbol);
        huffman_fit(&tree, counts, SYMBOLS, longest, lengths);
        double share = 0;
        for (int symbol = 0; symbol < SYMBOLS; symbol++) {
            assert_in_range(lengths[symbol], 1, longest);
            share += ldexp(1, -lengths[symbol]);
        }
        assert_true(share == 1);
    }
}

int main(int count, char **words) {
    open_device(count, words);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_close_to_the_entropy),
        cmocka_unit_test(chunks_may_end_anywhere_in_a_stretch_or_a_segment),
        cmocka_unit_test(any_box_comes_back),
        cmocka_unit_test(codes_are_complete_within_their_limit)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
