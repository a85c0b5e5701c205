#include "run/engine/roster.h"

#include "core/memory.h"
#include "core/observer.h"
#include "core/text.h"
#include "mpi/cores.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct rank_entry {
    char host[64], cores[192], device[128], backend[16];
    bool is_working;
    int gpu_index; /* −1 without one */
    int threads, batch;
    uint64_t identity;
    struct range share;
};

static json_t *describe(const struct rank_entry *entry, int rank) {
    return json_pack("{s:i, s:o, s:s, s:o, s:o, s:s, s:i, s:[I,I], s:i}", "rank", rank, "host",
                     json_from_text(entry->host), "backend", entry->backend, "device",
                     json_from_text(entry->is_working ? entry->device : NULL), "gpu_index",
                     entry->gpu_index >= 0 ? json_integer(entry->gpu_index) : json_null(), "cores",
                     entry->cores, "threads", entry->threads, "rows",
                     (json_int_t)entry->share.start, (json_int_t)entry->share.stop, "batch",
                     entry->batch);
}

static void announce(struct observer *observer, const struct rank_entry *entries, int size,
                     const struct context *context) {
    const char *why_no_gpu = context->why_no_gpu;
    int working = 0;
    int on_gpu = 0;
    int gpus = 0;
    for (int i = 0; i < size; i++) {
        bool is_new = entries[i].gpu_index >= 0;
        for (int j = 0; j < i && is_new; j++)
            is_new = entries[j].identity != entries[i].identity;
        working += entries[i].is_working;
        on_gpu += entries[i].gpu_index >= 0;
        gpus += is_new;
    }
    char text[768] = "";
    if (entries->gpu_index >= 0)
        text_append(text, sizeof text, "GPU, %d x ", gpus);
    text_append(text, sizeof text, "%s; %s with %s%s", entries->device,
                text_counted(working, "rank").text, text_counted(entries->threads, "thread").text,
                working > 1 ? " each" : "");
    if (working < size)
        text_append(text, sizeof text, ", %d idle", size - working);
    if (*why_no_gpu)
        text_append(text, sizeof text, "; no GPU: %s", why_no_gpu);
    log_info(observer, "back end: %s", text);
    context_warn_of_idle_gpu(observer, context);
    if (on_gpu > 0 && on_gpu < working)
        log_warning(observer,
                    "only %d of the %d working ranks have a GPU; the others will hold the job up",
                    on_gpu, working);
}

status roster_gather(struct job *job, struct range share, int batch) {
    const struct ranks *ranks = job->ranks;
    const struct context *context = job->context;
    struct rank_entry own = {.backend = "idle",
                             .gpu_index = -1,
                             .is_working = range_length(share) > 0 || ranks->rank == 0,
                             .threads = job->threads,
                             .batch = batch,
                             .share = share};
    gethostname(own.host, sizeof own.host - 1);
    cores_describe(own.cores, sizeof own.cores);
    if (own.is_working) {
        snprintf(own.device, sizeof own.device, "%s", context->device->name);
        snprintf(own.backend, sizeof own.backend, "%s", context->device->backend->name);
        own.gpu_index = context->device->index;
        own.identity = context->device->identity;
    }
    struct rank_entry *entries = memory_zeroed(ranks->rank == 0 ? ranks->size : 0, sizeof *entries);
    const status result =
        ranks_agree(ranks, entries ? STATUS_OK : fail_memory("the list of ranks"));
    if (!result)
        ranks_gather_to_first(ranks, &own, sizeof own, entries);
    if (!result && entries && ranks->rank == 0) {
        announce(job->observer, entries, ranks->size, context);
        job->roster = json_array();
        for (int rank = 0; rank < ranks->size; rank++)
            json_array_append_new(job->roster, describe(&entries[rank], rank));
    }
    free(entries);
    return result;
}
