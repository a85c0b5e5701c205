#include "run/particles/particle_feed.h"

#include "core/observer.h"
#include "mpi/placement.h"
#include "run/engine/transfers.h"
#include "run/particles/input/screening.h"

#include <stdlib.h>

enum { FEWEST_FOR_A_RANK = 4 };

struct feeding {
    const struct particle_feed *feed;
    int64_t image_bytes;
    struct pipeline_job pipeline;
    struct reader *readers;
};

struct range particle_slab(const struct particle_set *set, const struct ranks *ranks) {
    return particle_share((struct range){0, set->count}, ranks);
}

struct range particle_share(struct range rows, const struct ranks *ranks) {
    return range_moved(
        placement_slab(range_length(rows), FEWEST_FOR_A_RANK, ranks->rank, ranks->size),
        rows.start);
}

int particle_batch(const struct job *job, const struct particle_set *set, struct range slab) {
    const int64_t bytes = job->context->device->backend->tuning.image_bytes;
    const int64_t box = particle_slot_box(set);
    return (int)clamped(bytes / (box * box * (int64_t)sizeof(float)), 1,
                        smaller(PARTICLE_MOST_IN_A_BATCH, range_length(slab)));
}

static struct range batch_rows(const struct feeding *feeding, int64_t batch) {
    const int64_t first = feeding->feed->slab.start + batch * feeding->feed->batch;
    return (struct range){first, smaller(first + feeding->feed->batch, feeding->feed->slab.stop)};
}

static int64_t count_images(void *self, int64_t batch) {
    return range_length(batch_rows(self, batch));
}

static struct range input_piece(void *self, int64_t batch, int64_t from) {
    const struct feeding *feeding = self;
    const int64_t each = feeding->image_bytes;
    return (struct range){from, smaller(count_images(self, batch) * each,
                                        from + feeding->pipeline.transfer_bytes / each * each)};
}

static status read_piece(void *self, int reader, int64_t batch, struct range piece, void *data) {
    const struct feeding *feeding = self;
    const int64_t first = batch_rows(feeding, batch).start;
    const struct range rows = {first + piece.start / feeding->image_bytes,
                               first + piece.stop / feeding->image_bytes};
    return screening_read(feeding->feed->file, rows, &feeding->readers[reader], data);
}

static status compute(void *self, int64_t batch, const void *input, void *output, double *seconds) {
    const struct feeding *feeding = self;
    (void)output;
    return feeding->feed->take(feeding->feed->self, batch_rows(feeding, batch), input, seconds);
}

status particle_feed_run(struct job *job, const struct particle_feed *feed) {
    const struct particle_set *set = &feed->file->set;
    struct feeding feeding = {.feed = feed, .image_bytes = particle_image_bytes(set)};
    feeding.pipeline = (struct pipeline_job){
        .observer = job->observer,
        .budget = &job->budget,
        .self = &feeding,
        .batches = divide_up(range_length(feed->slab), larger(1, feed->batch)),
        .input_bytes = feed->batch * feeding.image_bytes,
        .noun = feed->is_quiet ? NULL : "particles",
        .total = set->count,
        .progress = feed->progress,
        .done_before = feed->done_before,
        .input_piece = input_piece,
        .items = count_images,
        .read = read_piece,
        .compute = compute};
    if (feeding.pipeline.batches > 0)
        transfers_choose(&feeding.pipeline, job->context->device, feeding.image_bytes);
    feeding.readers = memory_zeroed(feeding.pipeline.readers, sizeof *feeding.readers);
    double busy[STAGE_COUNT] = {0};
    status result =
        ranks_agree(job->ranks, feeding.readers ? STATUS_OK : fail_memory("the readers"));
    if (!result)
        result = pipeline_run(job->ranks, job->context->device, &feeding.pipeline, busy);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        job->busy[stage] += busy[stage];
    for (int i = 0; i < feeding.pipeline.readers && feeding.readers; i++)
        reader_free(&feeding.readers[i]);
    free(feeding.readers);
    return result;
}

status particle_check_outputs(const struct job *job, const struct file_set *outputs,
                              const char *preview) {
    struct written_file files[2 * MOST_FILES_IN_SET + 1];
    int count = 0;
    for (int i = 0; i < outputs->count; i++) {
        files[count++] = (struct written_file){.noun = "output", .path = outputs->claims[i].path};
        files[count++] =
            (struct written_file){.noun = "output's work file", .path = outputs->claims[i].partial};
    }
    files[count++] = (struct written_file){
        .noun = "preview", .path = job->settings->reporting.preview ? preview : NULL};
    return job_check_paths(job, files, count);
}

/* Each with a comma in front. */
static struct phrase name_corrections(const struct particle_set *set) {
    bool has_odd = false;
    bool has_even = false;
    bool has_matrix = false;
    for (const struct optics_group *group = set->groups; group < set->groups + set->group_count;
         group++) {
        has_odd |= group->odd.order >= 0;
        has_even |= group->even.order >= 0;
        has_matrix |= group->to_map[0][0] != group->to_map[1][1] || group->to_map[0][1] != 0 ||
                      group->to_map[1][0] != 0;
    }
    struct phrase names = {""};
    text_append(names.text, sizeof names.text, "%s%s%s%s",
                has_odd ? ", beam tilt or odd aberrations" : "",
                has_even ? ", even aberrations" : "",
                has_matrix ? ", anisotropic magnification" : "", set->mtf ? ", MTF" : "");
    return names;
}

void particle_announce(struct observer *observer, const struct particle_file *file) {
    const struct particle_set *set = &file->set;
    char pixel[64] = "";
    if (set->pixel_size > 0)
        text_append(pixel, sizeof pixel, " at %g Å", set->pixel_size);
    const bool is_resampled = set->image_box > 0 || set->has_mixed_pixels;
    log_info(observer, "%s: %s %s %d x %d%s, %s%s", file->path,
             text_counted(set->count, "particle").text, is_resampled ? "resampled to" : "of",
             set->box, set->box, pixel, set->has_ctf ? "with CTF" : "no CTF is applied",
             name_corrections(set).text);
}
