/* Reads any part of a bitshuffled chunk, by decoding only the blocks (blocks.h) that hold it.
 *
 * A block's place is known only from the sizes of all those before it. So each read leaves marks
 * for the next: one for every 32 KiB of the decoded chunk, with the place of the block that holds
 * that byte. A chunk that is read from top to bottom is thus fetched only once, and the marks take
 * an 8192th of the decoded size. No call is collective. */
#ifndef IO_FRAMES_BLOCK_INDEX_H
#define IO_FRAMES_BLOCK_INDEX_H

#include "io/frames/frame_source.h"

/* For all chunks of a source. */
struct block_index {
    int64_t chunk_bytes; /* decoded */
    int64_t count;       /* of marks; at most INT32_MAX */
    /* Chunk by chunk. A mark is 0 until it is known, and anyone who finds it finds the same. The
     * first block's place is fixed, so the first mark holds the size of the blocks instead. */
    _Atomic uint32_t marks[];
};

struct stored_chunk {
    int64_t number;
    int64_t offset, bytes; /* in the source's file */
};

/* False if they are too many or too large. */
bool block_index_can_hold(int64_t chunks, int64_t chunk_bytes);
/* NULL if there is no memory. To be freed with `free`. */
struct block_index *block_index_create(int64_t chunks, int64_t chunk_bytes);

/* Gives these bytes of the decoded chunk, with the help of the source's index. The message for a
 * damaged chunk names neither it nor its file. Any thread may call. */
status block_index_read(const struct frame_source *source, struct stored_chunk chunk,
                        struct range wanted, struct reader *reader, char *target);

#endif
