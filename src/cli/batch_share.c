/* The list of scans, from rank 0 to all. */
#include "cli/batch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const keys[] = {"input", "output", "origin"};

static void pack_text(FILE *stream, const char *text) {
    fwrite(text, 1, strlen(text) + 1, stream);
}

/* JSON's own text could not carry names that are not UTF-8. */
char *batch_pack_scan(const json_t *scan, size_t *bytes) {
    char *packed = NULL;
    FILE *stream = open_memstream(&packed, bytes);
    if (!stream)
        return NULL;
    json_t *cells = json_object_get(scan, "cells");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        pack_text(stream, json_text_at(scan, keys[i]));
    for (void *cell = json_object_iter(cells); cell; cell = json_object_iter_next(cells, cell)) {
        pack_text(stream, json_object_iter_key(cell));
        pack_text(stream, json_string_value(json_object_iter_value(cell)));
    }
    fclose(stream);
    return packed;
}

json_t *batch_unpack_scan(const char *packed, size_t bytes) {
    const char *at = packed;
    json_t *scan = json_pack("{s:{}}", "cells");
    for (size_t i = 0; i < COUNT_OF(keys); i++, at += strlen(at) + 1)
        json_object_set_new(scan, keys[i], json_from_bytes(at));
    while (at < packed + bytes) {
        const char *text = at + strlen(at) + 1;
        json_object_set_new(json_object_get(scan, "cells"), at, json_from_bytes(text));
        at = text + strlen(text) + 1;
    }
    return scan;
}

/* Collective. Gives every rank rank 0's scan; a new reference, or NULL if that has none. */
static json_t *share_scan(const struct ranks *ranks, const json_t *scan, uint64_t settings) {
    size_t bytes = 0;
    char *packed = ranks->rank == 0 && scan ? batch_pack_scan(scan, &bytes) : NULL;
    ranks_broadcast(ranks, &bytes, sizeof bytes);
    packed = ranks->rank == 0 ? packed : malloc(bytes + 1);
    json_t *shared = NULL;
    if (bytes > 0 && !ranks_agree(ranks, packed ? STATUS_OK : fail_memory("a scan")) && packed) {
        ranks_broadcast(ranks, packed, bytes);
        shared = batch_unpack_scan(packed, bytes);
        json_object_set_new(
            shared, "request",
            json_sprintf("%016" PRIx64, json_hash(settings, json_object_get(shared, "cells"))));
    }
    free(packed);
    return shared;
}

/* Rank 0 lists the scans, as a folder may gain a file while the ranks look. */
status batch_share_list(struct batch *batch) {
    const struct ranks *ranks = batch->job->ranks;
    const int64_t *shard = batch->job->settings->batch.shard;
    const status result = ranks_agree(
        ranks, ranks->rank == 0 ? batch_list(batch->arguments, &batch->scans) : STATUS_OK);
    if (result)
        return result;
    size_t count = json_array_size(batch->scans);
    ranks_broadcast(ranks, &count, sizeof count);
    batch->own_count = divide_up(larger(0, (int64_t)count - shard[0]), shard[1]);
    const uint64_t settings = json_hash(0, batch->job->settings->shaping);
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(all, share_scan(ranks, json_array_get(batch->scans, i), settings));
    json_decref(batch->scans);
    batch->scans = all;
    return ranks_agree(ranks, json_array_size(all) == count ? STATUS_OK
                                                            : fail_memory("the list of scans"));
}
