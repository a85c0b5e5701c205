#include "io/hdf5/h5_decoders.h"

#include "core/numbers.h"
#include "io/frames/blocks.h"
#include "io/frames/shuffle.h"
#include "io/hdf5/h5_filters.h"

#include <stdlib.h>
#include <string.h>

/* Bitshuffle with no compressor has blocks, but neither a header nor prefixes. */
static bool unshuffle_blocks(const struct blocks *blocks, const char *stored, char *decoded) {
    const int64_t size = blocks->element_bytes;
    const int64_t end = blocks->chunk_bytes / (8 * size) * (8 * size);
    if (blocks->block_bytes % (8 * size) != 0)
        return false;
    for (int64_t at = 0; at < end; at += blocks->block_bytes)
        unshuffle_bits(stored + at, smaller(blocks->block_bytes, end - at) / size, size,
                       decoded + at);
    memcpy(decoded + end, stored + end, (size_t)(blocks->chunk_bytes - end));
    return true;
}

static bool decode(const struct h5_filter *filter, const void *stored, int64_t stored_bytes,
                   void *decoded, int64_t bytes) {
    const int64_t size = filter->number == FILTER_BITSHUFFLE ? h5_filter_element_bytes(filter) : 1;
    if (size == 0 || size > UNSHUFFLE_LONGEST_ELEMENT || bytes % size != 0)
        return false;
    const enum codec codec = h5_filter_codec(filter);
    if (codec == CODEC_NONE) {
        const struct blocks blocks = {.element_bytes = size,
                                      .chunk_bytes = bytes,
                                      .block_bytes = h5_filter_block_bytes(filter)};
        return unshuffle_blocks(&blocks, stored, decoded);
    }
    void *spare = malloc((size_t)bytes);
    const bool good =
        spare && codec_decode(codec, stored, stored_bytes, size, spare, decoded, bytes);
    free(spare);
    return good;
}

/* As HDF5 calls a filter: replaces the buffer, and gives the decoded size, or 0 for a failure. */
static size_t undo_filter(H5Z_filter_t number, unsigned flags, size_t count, const unsigned *values,
                          size_t stored_bytes, size_t *room, void **buffer) {
    struct h5_filter filter = {.number = number};
    for (size_t i = 0; i < count && i < COUNT_OF(filter.values); i++)
        filter.values[i] = values[i];
    const enum codec codec = h5_filter_codec(&filter);
    int64_t bytes = (int64_t)stored_bytes;
    if (codec != CODEC_NONE)
        bytes = codec_decoded_bytes(codec, *buffer, bytes);
    if (!(flags & H5Z_FLAG_REVERSE) || bytes == 0 || bytes > UINT32_MAX)
        return 0;
    void *decoded = H5allocate_memory((size_t)bytes, false);
    if (!decoded || !decode(&filter, *buffer, (int64_t)stored_bytes, decoded, bytes)) {
        H5free_memory(decoded);
        return 0;
    }
    H5free_memory(*buffer);
    *buffer = decoded;
    *room = (size_t)bytes;
    return (size_t)bytes;
}

/* HDF5 does not tell a filter its own number. */
#define DECODER(name, number)                                                                     \
    static size_t name(unsigned flags, size_t count, const unsigned *values, size_t stored_bytes, \
                       size_t *room, void **buffer) {                                             \
        return undo_filter(number, flags, count, values, stored_bytes, room, buffer);             \
    }

DECODER(undo_blosc, FILTER_BLOSC)
DECODER(undo_lz4, FILTER_LZ4)
DECODER(undo_bitshuffle, FILTER_BITSHUFFLE)
DECODER(undo_zstandard, FILTER_ZSTANDARD)

static void add_decoder(H5Z_filter_t number, const char *name, H5Z_func_t undo) {
    H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                .id = number,
                                .decoder_present = true,
                                .name = name,
                                .filter = undo});
}

void h5_decoders_register(void) {
    add_decoder(FILTER_BLOSC, "Blosc", undo_blosc);
    add_decoder(FILTER_LZ4, "LZ4", undo_lz4);
    add_decoder(FILTER_BITSHUFFLE, "bitshuffle", undo_bitshuffle);
    add_decoder(FILTER_ZSTANDARD, "Zstandard", undo_zstandard);
}
