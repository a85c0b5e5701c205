#include "run/refine/image_store.h"

#include "core/clock.h"
#include "run/particles/input/screening.h"

struct visiting {
    struct image_store *store;
    const struct image_visit *visit;
    struct progress progress;
    int64_t done; /* by all ranks, before the pipeline */
};

status image_store_open(struct job *job, const struct particle_file *file,
                        const struct sample_list *samples, int batch, int64_t resident,
                        struct image_store *store) {
    *store = (struct image_store){.job = job,
                                  .file = file,
                                  .slab = particle_slab(&file->set, job->ranks),
                                  .resident = resident,
                                  .bytes = resident * spectrum_bytes(samples)};
    if (batch == 0)
        return STATUS_OK;
    assert(resident % batch == 0 || resident == range_length(store->slab));
    struct device *device = job->context->device;
    const status result = workspace_open(device, &file->set, samples, batch, &store->workspace);
    if (result || resident == 0)
        return result;
    return device_allocate(device, store->bytes, (void **)&store->spectra);
}

void image_store_close(struct image_store *store) {
    if (store->spectra)
        device_release(store->job->context->device, store->spectra, store->bytes);
    workspace_close(&store->workspace);
    *store = (struct image_store){0};
}

/* `images` is NULL where their spectra are already there. */
static status visit_batch(void *self, struct range rows, const void *images, double *seconds) {
    const struct visiting *visiting = self;
    struct image_store *store = visiting->store;
    struct workspace *workspace = &store->workspace;
    const double began = clock_seconds();
    const int64_t place = rows.start - store->slab.start;
    workspace_select(workspace, rows,
                     place < store->resident ? store->spectra + place * workspace->samples->length
                                             : workspace->own.streamed);
    status result = images ? workspace_transform(workspace, images) : STATUS_OK;
    if (!result)
        result = visiting->visit->take(visiting->visit->self);
    *seconds = clock_seconds() - began;
    return result;
}

/* Collective. The ranks meet after each batch, to learn of a failure or a request to stop. */
static status visit_resident(struct visiting *visiting) {
    const struct image_store *store = visiting->store;
    struct job *job = store->job;
    const struct range resident = {store->slab.start, store->slab.start + store->resident};
    for (int64_t batch = 0;; batch++) {
        const struct range rows = range_group(resident, store->workspace.batch, batch);
        double seconds = 0;
        status result = STATUS_OK;
        if (range_length(rows) > 0)
            result = visit_batch(visiting, rows, NULL, &seconds);
        job->busy[STAGE_COMPUTE] += seconds;
        enum { DONE, LEFT, STOPS, COUNTS };
        int64_t counts[COUNTS] = {range_length(rows), resident.stop - rows.stop,
                                  stop_is_requested(job->observer)};
        result = ranks_agree_and_sum(job->ranks, result, counts, COUNTS);
        visiting->done += counts[DONE];
        if (!result && counts[STOPS] > 0)
            result = stop_now();
        if (result || counts[LEFT] == 0)
            return result;
        progress_show(&visiting->progress, visiting->done);
    }
}

status image_store_visit(struct image_store *store, const struct image_visit *visit) {
    struct job *job = store->job;
    const int64_t count = store->file->set.count;
    struct visiting visiting = {.store = store,
                                .visit = visit,
                                .progress = progress_start(job->observer, visit->noun, count)};
    struct particle_feed feed = {.file = store->file,
                                 .slab = store->slab,
                                 .batch = store->workspace.batch,
                                 .progress = &visiting.progress,
                                 .take = visit_batch,
                                 .self = &visiting};
    if (store->is_filled) {
        const status result = visit_resident(&visiting);
        if (result || visiting.done == count)
            return result;
        feed.slab.start += store->resident;
        feed.done_before = visiting.done;
        return particle_feed_run(job, &feed);
    }
    store->is_filled = true;
    const status result = particle_feed_run(job, &feed);
    return result ? result : screening_share(job->ranks, store->file);
}
