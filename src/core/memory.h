/* Large host buffers. */
#ifndef CORE_MEMORY_H
#define CORE_MEMORY_H

#include "core/status.h"

C_DECLARATIONS_BEGIN

#define MEBIBYTE ((int64_t)1 << 20)

/* Zeroed memory, on huge pages where the system has them: they fault and pin far faster.
 * NULL when there is none. Free it with memory_unmap and the same size. */
void *memory_map(int64_t bytes);
void memory_unmap(void *memory, int64_t bytes);
/* Faults zeroed memory in, on several threads. */
void memory_touch(char *memory, int64_t bytes, int threads);

/* calloc that takes the program's signed counts, and gives a block even for none. */
void *memory_zeroed(int64_t count, size_t size);

/* Hands out aligned parts of one block. With no block it only measures. */
struct carver {
    char *block;
    int64_t used;
};

void *carve(struct carver *carver, int64_t count, size_t size);
/* The size to ask memory_map for: its blocks are aligned to a cache line only when they are large.
 */
int64_t carved_bytes(const struct carver *carver);

/* A thread's working space, which only ever grows. Zero it first. */
struct scratch {
    char *data;
    int64_t bytes;
};

/* Makes room for `bytes`; the contents are not kept. */
status scratch_reserve(struct scratch *scratch, int64_t bytes);
void scratch_free(struct scratch *scratch);

C_DECLARATIONS_END
#endif
