/* Which files a stack is in, and whether they are still those that an earlier run read. */
#include "core/checksum.h"
#include "core/numbers.h"
#include "io/files.h"
#include "io/stack.h"

#include <sys/stat.h>

enum { SAMPLES = 32, SAMPLE_BYTES = 1024 };

bool stack_uses(const struct stack *stack, const char *path) {
    bool uses = false;
    for (int64_t i = 0; i < stack->source_count && !uses; i++)
        uses = path_same(stack->sources[i].path, path);
    for (int64_t i = 0; i < stack->hidden_count && !uses; i++)
        uses = path_same(stack->hidden[i].path, path);
    return uses;
}

/* The samples show most changes by a program that kept the file's time. */
static uint64_t add_source(uint64_t hash, const struct source *source, int64_t samples) {
    struct stat about = {0};
    if (source->memory)
        return hash_bytes(hash, source->memory, (size_t)source_chunk_bytes(source));
    stat(source->path, &about);
    const int64_t identity[] = {about.st_size, about.st_mtim.tv_sec, about.st_mtim.tv_nsec};
    hash = hash_bytes(hash, identity, sizeof identity);
    for (int64_t i = 0; i < samples; i++) {
        char sample[SAMPLE_BYTES] = {0};
        file_read_part(source->path, sample, sizeof sample,
                       about.st_size / samples * i + about.st_size / samples / 2);
        hash = hash_bytes(hash, sample, sizeof sample);
    }
    return hash;
}

uint64_t stack_signature(uint64_t hash, const struct stack *stack, int64_t frames) {
    const int64_t samples =
        smaller(frames, SAMPLES) / larger(1, stack->source_count + stack->hidden_count);
    for (int64_t i = 0; i < stack->source_count; i++)
        hash = add_source(hash, &stack->sources[i], samples);
    for (int64_t i = 0; i < stack->hidden_count; i++)
        hash = add_source(hash, &stack->hidden[i], samples);
    return hash_bytes(hash, &frames, sizeof frames);
}
