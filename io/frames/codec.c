#include "io/frames/codec.h"

#include "io/frames/blocks.h"
#include "io/frames/shuffle.h"

#include <assert.h>
#include <blosc.h>
#include <libdeflate.h>
#include <zstd.h>

const char *codec_name(enum codec codec) {
    static const char *const names[] = {[CODEC_NONE] = "none",
                                        [CODEC_BITSHUFFLE_LZ4] = "bitshuffle and LZ4",
                                        [CODEC_BITSHUFFLE_ZSTD] = "bitshuffle and Zstandard",
                                        [CODEC_LZ4] = "LZ4",
                                        [CODEC_BLOSC] = "Blosc",
                                        [CODEC_ZSTD] = "Zstandard",
                                        [CODEC_DEFLATE] = "gzip",
                                        [CODEC_SHUFFLE_DEFLATE] = "shuffle and gzip",
                                        [CODEC_TIFF] = "decoded by libtiff",
                                        [CODEC_FITS] = "decoded by CFITSIO",
                                        [CODEC_LIBRARY] = "decoded by HDF5"};
    return names[codec];
}

/* Blosc may only be given a chunk that has passed this. HDF5's filter can leave bytes after it. */
static int64_t blosc_decoded_bytes(const void *stored, int64_t stored_bytes) {
    if (stored_bytes < BLOSC_MIN_HEADER_LENGTH)
        return 0;
    size_t bytes;
    size_t used;
    size_t block_bytes;
    blosc_cbuffer_sizes(stored, &bytes, &used, &block_bytes);
    const bool good =
        used <= (size_t)stored_bytes && blosc_cbuffer_validate(stored, used, &bytes) == 0;
    return good ? (int64_t)bytes : 0;
}

int64_t codec_decoded_bytes(enum codec codec, const void *stored, int64_t stored_bytes) {
    switch (codec) {
    case CODEC_BITSHUFFLE_LZ4:
    case CODEC_BITSHUFFLE_ZSTD:
    case CODEC_LZ4:
        return stored_bytes < BLOCKS_HEADER_BYTES ? 0 : blocks_decoded_bytes(stored);
    case CODEC_BLOSC:
        return blosc_decoded_bytes(stored, stored_bytes);
    case CODEC_ZSTD: {
        const unsigned long long bytes = ZSTD_getFrameContentSize(stored, (size_t)stored_bytes);
        return bytes <= INT64_MAX ? (int64_t)bytes : 0;
    }
    default:
        return 0;
    }
}

static bool inflate(const void *stored, int64_t stored_bytes, void *decoded, int64_t bytes) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    const bool good =
        state && libdeflate_zlib_decompress(state, stored, (size_t)stored_bytes, decoded,
                                            (size_t)bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return good;
}

bool codec_decode(enum codec codec, const void *stored, int64_t stored_bytes, int64_t element_bytes,
                  void *spare, void *decoded, int64_t bytes) {
    assert(element_bytes > 0 && bytes > 0 && bytes % element_bytes == 0);
    switch (codec) {
    case CODEC_BITSHUFFLE_LZ4:
    case CODEC_BITSHUFFLE_ZSTD:
    case CODEC_LZ4:
        return blocks_decode_all(
            (struct blocks){.codec = codec, .element_bytes = element_bytes, .chunk_bytes = bytes},
            stored, stored_bytes, spare, decoded);
    case CODEC_BLOSC:
        return blosc_decoded_bytes(stored, stored_bytes) == bytes &&
               blosc_decompress_ctx(stored, decoded, (size_t)bytes, 1) == bytes;
    case CODEC_ZSTD:
        return ZSTD_decompress(decoded, (size_t)bytes, stored, (size_t)stored_bytes) ==
               (size_t)bytes;
    case CODEC_DEFLATE:
        return inflate(stored, stored_bytes, decoded, bytes);
    case CODEC_SHUFFLE_DEFLATE:
        if (!inflate(stored, stored_bytes, spare, bytes))
            return false;
        unshuffle_bytes(spare, bytes / element_bytes, element_bytes, decoded);
        return true;
    default:
        return false;
    }
}
