/* The compression filters that we undo ourselves, so that many threads can do it at once. */
#ifndef IO_FRAMES_CODEC_H
#define IO_FRAMES_CODEC_H

#include "core/status.h"

enum codec {
    CODEC_NONE,
    CODEC_DEFLATE,
    CODEC_SHUFFLE_DEFLATE,
    CODEC_BITSHUFFLE_LZ4,
    CODEC_TIFF, /* these two are left to their libraries, a frame for each thread */
    CODEC_FITS,
    CODEC_LIBRARY /* anything else: HDF5 and its plugins decode it, one thread at a time */
};

const char *codec_name(enum codec codec);

/* Decodes a chunk into exactly `bytes` bytes; `spare` is as large. False if it is damaged. */
bool codec_decode(enum codec codec, const void *stored, int64_t stored_bytes, int64_t element_bytes,
                  void *spare, void *decoded, int64_t bytes);

#endif
