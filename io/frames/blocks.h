/* The chunks of HDF5's bitshuffle and LZ4 filters, which are cut into blocks that decode alone.
 *
 * A header gives the decoded sizes of the chunk (8 bytes) and of a block (4). Each block then has a
 * prefix with its packed size (4), and its data. These numbers are big-endian. Bitshuffle packs
 * whole groups of 8 elements, and the elements that are left over follow as they are. */
#ifndef IO_FRAMES_BLOCKS_H
#define IO_FRAMES_BLOCKS_H

#include "io/frames/codec.h"

enum { BLOCKS_HEADER_BYTES = 12, BLOCK_PREFIX_BYTES = 4 };

/* The sizes are decoded ones. */
struct blocks {
    enum codec codec;
    int64_t element_bytes, chunk_bytes;
    int64_t block_bytes; /* of all but the last, which may be shorter */
};

/* Bitshuffle's blocks, if the writer did not choose their size. */
int64_t blocks_default_bytes(int64_t element_bytes);
/* The size of the chunk, by its header; 0 if that cannot be. */
int64_t blocks_decoded_bytes(const uint8_t *header);
/* Sets block_bytes. False if the header does not fit the other fields. */
bool blocks_read_header(struct blocks *blocks, const uint8_t *header);
/* Where the last block ends in the decoded chunk. */
int64_t blocks_end(const struct blocks *blocks);

/* The stored size of a block, with its prefix; 0 if that cannot be. */
int64_t block_stored_bytes(const struct blocks *blocks, const uint8_t *prefix);
/* Decodes the stored block that begins at `prefix` into `bytes` bytes; `spare` is as large. False
 * if it is damaged. */
bool block_decode(const struct blocks *blocks, const uint8_t *prefix, void *spare, void *decoded,
                  int64_t bytes);

/* As codec_decode. It reads the header itself. */
bool blocks_decode_all(struct blocks blocks, const uint8_t *stored, int64_t stored_bytes,
                       void *spare, char *decoded);

#endif
