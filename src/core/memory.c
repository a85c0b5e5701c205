#include "core/memory.h"

#include "core/numbers.h"
#include "core/text.h"

#include <stdlib.h>
#include <sys/mman.h>

static const int64_t huge_page = 2 * MEBIBYTE;

void *memory_map(int64_t bytes) {
    if (bytes < huge_page)
        return memory_zeroed(bytes, 1);
    const size_t length = (size_t)round_up(bytes, huge_page);
    char *block = mmap(NULL, length + (size_t)huge_page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    const size_t lead = -(uintptr_t)block % (size_t)huge_page;
    if (lead > 0)
        munmap(block, lead);
    munmap(block + lead + length, (size_t)huge_page - lead);
    madvise(block + lead, length, MADV_HUGEPAGE);
    return block + lead;
}

void memory_unmap(void *memory, int64_t bytes) {
    if (bytes < huge_page)
        free(memory);
    else if (memory)
        munmap(memory, (size_t)round_up(bytes, huge_page));
}

void memory_touch(char *memory, int64_t bytes, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int64_t offset = 0; offset < bytes; offset += 4096)
        memory[offset] = 0;
}

void *memory_zeroed(int64_t count, size_t size) {
    return calloc((size_t)larger(count, 1), size);
}

void *carve(struct carver *carver, int64_t count, size_t size) {
    void *part = carver->block ? carver->block + carver->used : NULL;
    carver->used += round_up(count * (int64_t)size, 64);
    return part;
}

int64_t carved_bytes(const struct carver *carver) {
    return larger(carver->used, huge_page);
}

status scratch_reserve(struct scratch *scratch, int64_t bytes) {
    if (scratch->data && bytes <= scratch->bytes)
        return STATUS_OK;
    scratch_free(scratch);
    scratch->data = memory_map(bytes);
    if (!scratch->data)
        return fail_run("out of memory for a buffer of %s", text_from_bytes(bytes).text);
    scratch->bytes = bytes;
    return STATUS_OK;
}

void scratch_free(struct scratch *scratch) {
    memory_unmap(scratch->data, scratch->bytes);
    *scratch = (struct scratch){0};
}
