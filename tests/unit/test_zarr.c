/* Blosc frames against Blosc itself, and shards with seeded damage. */
#include "../fuzz/shards.h"
#include "io/volume/zarr/blosc_frame.h"
#include "io/volume/zarr/zarr_folder.h"
#include "support/unit.h"

#include <blosc.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK = SHARD_ROWS * CHUNK_EDGE, ROOM = 4 * CHUNK };

static int64_t deflate_chunk(const uint8_t *voxels, void *stream) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    const size_t bytes = libdeflate_zlib_compress(compressor, voxels, CHUNK, stream, 2 * CHUNK);
    libdeflate_free_compressor(compressor);
    return (int64_t)bytes;
}

/* Ever more zeros take the stream from longer than its voxels to shorter. */
static void blosc_reads_streams_of_any_length(void **state) {
    (void)state;
    const struct blosc_content content = {.bytes = CHUNK, .voxel_bytes = 1};
    uint64_t seed = 1;
    int as_long = 0;
    for (int trial = 0; trial < 1000; trial++) {
        uint8_t voxels[CHUNK] = {0};
        uint8_t stream[ROOM];
        uint8_t frame[ROOM];
        uint8_t decoded[CHUNK];
        for (int i = trial % 100; i < CHUNK; i++)
            voxels[i] = (uint8_t)random_below(&seed, 256);
        const int64_t stream_bytes = deflate_chunk(voxels, stream);
        as_long += stream_bytes == CHUNK;
        const int64_t frame_bytes = blosc_frame_wrap(content, stream, stream_bytes, frame);
        assert_int_equal(blosc_decompress_ctx(frame, decoded, CHUNK, 1), CHUNK);
        assert_memory_equal(decoded, voxels, CHUNK);
        memset(decoded, 1, CHUNK);
        assert_true(blosc_frame_decode(content, frame, frame_bytes, stream, decoded));
        assert_memory_equal(decoded, voxels, CHUNK);
    }
    assert_true(as_long > 0);
}

/* Both chunks are the same, and the second is written first. Gives the file's length. */
static int64_t write_shard(const uint8_t *chunk) {
    const struct zarr_array array = shard_array();
    char stream[ROOM];
    const int64_t bytes = deflate_chunk(chunk, stream);
    const int64_t starts[] = {0, bytes, 2 * bytes};
    for (int64_t number = 1; number >= 0; number--) {
        const struct shard_part part = {.level = &array.level,
                                        .starts = starts,
                                        .chunks = {number, number + 1},
                                        .data = stream};
        assert_int_equal(zarr_array_write(&array, AT_FDCWD, &part, false), STATUS_OK);
    }
    return zarr_array_bytes(&array, 0);
}

static void a_damaged_shard_never_gives_other_voxels(void **state) {
    (void)state;
    uint64_t seed = 2;
    uint8_t chunk[CHUNK];
    uint8_t expected[SHARD_VOXELS];
    uint8_t voxels[SHARD_VOXELS];
    uint8_t whole[ROOM];
    for (int i = 0; i < CHUNK; i++)
        chunk[i] = (uint8_t)random_below(&seed, 4);
    for (int i = 0; i < SHARD_VOXELS; i++)
        expected[i] = chunk[i / SHARD_COLUMNS * CHUNK_EDGE + i % SHARD_COLUMNS % CHUNK_EDGE];
    const int length = (int)write_shard(chunk);
    assert_int_equal(shard_read(voxels), STATUS_OK);
    assert_memory_equal(voxels, expected, SHARD_VOXELS);
    assert_int_equal(file_read_part(SHARD_PATH, whole, length, 0), STATUS_OK);
    for (int place = 0; place < length; place++) {
        uint8_t damaged[ROOM];
        memcpy(damaged, whole, (size_t)length);
        damaged[place] ^= (uint8_t)(1 + random_below(&seed, 255));
        assert_true(shard_survives(damaged, (size_t)length));
        assert_true(shard_read(voxels) || memcmp(voxels, expected, SHARD_VOXELS) == 0);
        assert_true(shard_survives(whole, (size_t)place));
        assert_int_equal(shard_read(voxels), STATUS_BAD_INPUT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(blosc_reads_streams_of_any_length),
                                       cmocka_unit_test(a_damaged_shard_never_gives_other_voxels)};
    char folder[] = "/tmp/test_zarr.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    zarr_folder_remove(folder);
    return failures;
}
