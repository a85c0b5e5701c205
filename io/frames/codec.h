/* The compression filters that we undo ourselves, so that many threads can do it at once. */
#ifndef IO_FRAMES_CODEC_H
#define IO_FRAMES_CODEC_H

#include "core/status.h"

/* Roughly from the quickest to the slowest. */
enum codec {
    CODEC_NONE,
    CODEC_BITSHUFFLE_LZ4,
    CODEC_BITSHUFFLE_ZSTD,
    CODEC_LZ4,
    CODEC_BLOSC,
    CODEC_ZSTD,
    CODEC_DEFLATE,
    CODEC_SHUFFLE_DEFLATE,
    CODEC_TIFF, /* these two are left to their libraries, a frame for each thread */
    CODEC_FITS,
    CODEC_LIBRARY /* anything else: HDF5 and its plugins decode it, one thread at a time */
};

static inline bool codec_shuffles_bits(enum codec codec) {
    return codec == CODEC_BITSHUFFLE_LZ4 || codec == CODEC_BITSHUFFLE_ZSTD;
}

const char *codec_name(enum codec codec);

/* The size that a chunk claims to decode to; 0 if it does not say, as with gzip. */
int64_t codec_decoded_bytes(enum codec codec, const void *stored, int64_t stored_bytes);
/* Decodes a chunk into exactly `bytes` bytes; `spare` is as large. False if it is damaged. */
bool codec_decode(enum codec codec, const void *stored, int64_t stored_bytes, int64_t element_bytes,
                  void *spare, void *decoded, int64_t bytes);

#endif
