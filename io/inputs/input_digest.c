#include "io/inputs/input_digest.h"

#include "core/checksum.h"
#include "io/file/input_watch.h"
#include "io/file/paths.h"

#include <inttypes.h>
#include <string.h>

enum { NANOSECONDS = 1000000000 };

struct digest {
    int64_t count;
    uint64_t in_seconds, in_nanoseconds; /* sums over the files, so their order does not count */
    int64_t tick;       /* the greatest power of ten, in nanoseconds, that divides all times */
    const char *newest; /* the file that was last written, copied or renamed */
};

static struct stat look_now(const char *path) {
    struct stat about = {0};
    stat(path, &about);
    return about;
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec);
}

/* The main file is left out, as it may be renamed, and the record describes it in full. */
static struct digest digest_of(const struct name_list *files, struct stat (*look)(const char *)) {
    struct digest digest = {.count = files->count - 1, .tick = NANOSECONDS, .newest = ""};
    struct timespec latest = {0};
    for (int64_t i = 1; i < files->count; i++) {
        const char *name = path_name(files->names[i]);
        const struct stat about = look(files->names[i]);
        const int64_t numbers[] = {about.st_size, about.st_mtim.tv_sec};
        const int64_t nanoseconds = about.st_mtim.tv_nsec;
        const uint64_t hash =
            hash_bytes(hash_bytes(0, name, strlen(name)), numbers, sizeof numbers);
        digest.in_seconds += hash;
        digest.in_nanoseconds += hash_bytes(hash, &nanoseconds, sizeof nanoseconds);
        while (nanoseconds % digest.tick != 0)
            digest.tick /= 10;
        if (is_later(about.st_ctim, latest)) {
            latest = about.st_ctim;
            digest.newest = files->names[i];
        }
    }
    return digest;
}

static json_t *describe(const struct digest *digest) {
    return json_pack("{s:I, s:o, s:o, s:I}", "count", (json_int_t)digest->count, "in_seconds",
                     json_sprintf("%016" PRIx64, digest->in_seconds), "in_nanoseconds",
                     json_sprintf("%016" PRIx64, digest->in_nanoseconds), "tick",
                     (json_int_t)digest->tick);
}

json_t *input_digest_make(const struct name_list *files) {
    const struct digest digest = digest_of(files, watch_noted);
    return describe(&digest);
}

status input_digest_compare(const struct name_list *files, const json_t *recorded) {
    const struct digest digest = digest_of(files, look_now);
    const long long count = json_integer_value(json_object_get(recorded, "count"));
    if (digest.count != count)
        return fail_input("the number of files to read has changed from %lld to %lld", count + 1,
                          (long long)digest.count + 1);
    /* A copy on another file system, or from tape, may have lost the times' last digits. */
    const bool is_as_exact = digest.tick == json_integer_value(json_object_get(recorded, "tick"));
    const char *key = is_as_exact ? "in_nanoseconds" : "in_seconds";
    json_t *present = describe(&digest);
    const bool is_same = json_equal(json_object_get(present, key), json_object_get(recorded, key));
    json_decref(present);
    if (is_same)
        return STATUS_OK;
    return fail_input("the name, size or time of some of its %lld files has changed; the last to "
                      "change was %s",
                      count + 1, digest.newest);
}
