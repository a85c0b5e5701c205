#include "run/particles/map_checkpoint.h"

#include "core/checksum.h"
#include "core/clock.h"
#include "core/memory.h"
#include "io/file/files.h"
#include "run/particles/particle_checkpoint.h"

#include <stdlib.h>

/* The file has this head, then the sums, the rows' marks and their images' fingerprints. */
struct sums_head {
    struct signature signature;
    uint64_t checksum;
};

/* The mark of a row that is done is ROW_DONE plus its image's fault. */
enum { ROW_TO_DO, ROW_DONE };

struct resuming {
    struct job *job;
    const struct map_sums *sums;
    const struct particle_feed *feed;
    const struct particle_set *set;
    const struct claim *output;
    struct path path;
    int64_t floats; /* of the sums */
    uint8_t *marks;
    int64_t rows_done;        /* by all ranks, when the marks were last shared */
    struct progress progress; /* of the rows that no earlier run had done */

    struct range slab;      /* the rows that this rank has still to feed */
    double due;             /* the time of the next checkpoint */
    struct failure failure; /* of this rank's insertion, which may have spoilt its sums */
};

/* A file that is being read or written. */
struct sums_file {
    const char *path;
    uint64_t checksum;
};

static int64_t offset_of(int64_t floats) {
    return CHECKPOINT_HEAD_BYTES + floats * (int64_t)sizeof(float);
}

static void add_to_checksum(struct sums_file *file, const void *data, int64_t count, int64_t size) {
    file->checksum = checksum_chained(file->checksum, data, count, size);
}

static status write_sums(void *self, struct range places, float *values) {
    struct sums_file *file = self;
    add_to_checksum(file, values, range_length(places), sizeof *values);
    return file_write_part(file->path, values, range_length(places) * (int64_t)sizeof *values,
                           offset_of(places.start), false);
}

static status read_sums(void *self, struct range places, float *values) {
    struct sums_file *file = self;
    const status result =
        file_read_part(file->path, values, range_length(places) * (int64_t)sizeof *values,
                       offset_of(places.start));
    add_to_checksum(file, values, range_length(places), sizeof *values);
    return result;
}

/* On rank 0. A mask and sharpening come after the sums, so they may change from one run to the
 * next. */
static struct signature signature_of(const struct resuming *run) {
    static const char *const free_options[] = {"mask", "sharpen", "fit-from", NULL};
    struct name_list inputs = {0};
    const struct checkpoint_source source = {.inputs = &inputs,
                                             .sizes = {run->set->count, run->sums->box},
                                             .free_options = free_options};
    struct signature signature = {0};
    if (particle_file_list(run->feed->file, &inputs) == STATUS_OK)
        signature = particle_checkpoint_sign(run->job, &source);
    name_list_free(&inputs);
    return signature;
}

static void add_rows_to_checksum(const struct resuming *run, struct sums_file *file) {
    add_to_checksum(file, run->marks, run->set->count, 1);
    add_to_checksum(file, run->set->fingerprints, run->set->count, sizeof(int32_t));
}

static int64_t fingerprint_bytes(const struct resuming *run) {
    return run->set->count * (int64_t)sizeof(int32_t);
}

/* On rank 0. Reads the marks and the fingerprints, and only checks the sums. */
static bool is_whole(const struct resuming *run, const struct sums_head *head) {
    const struct map_sums no_cells = {.job = run->job, .box = run->sums->box};
    struct sums_file file = {.path = run->path.text};
    if (map_sums_import(&no_cells, read_sums, &file) ||
        file_read_part(file.path, run->marks, run->set->count, offset_of(run->floats)) ||
        file_read_part(file.path, run->set->fingerprints, fingerprint_bytes(run),
                       offset_of(run->floats) + run->set->count))
        return false;
    add_rows_to_checksum(run, &file);
    return file.checksum == head->checksum;
}

/* On rank 0. */
static status load(const struct resuming *run, enum checkpoint_state state,
                   const struct sums_head *head) {
    const char *objection =
        particle_checkpoint_objection(state, head->signature, signature_of(run));
    if (!objection && !is_whole(run, head))
        objection = "is damaged";
    struct sums_file file = {.path = run->path.text};
    if (!objection)
        return map_sums_import(run->sums, read_sums, &file);
    particle_checkpoint_drop(run->job, run->output->path, file.path, objection);
    memset(run->marks, ROW_TO_DO, (size_t)run->set->count);
    memset(run->set->fingerprints, 0, (size_t)fingerprint_bytes(run));
    return STATUS_OK;
}

/* Collective. */
static void share_marks(struct resuming *run) {
    ranks_reduce(run->job->ranks, run->marks, (int)run->set->count, SAMPLE_UINT8, REDUCE_MAX);
    ranks_reduce(run->job->ranks, run->set->fingerprints, (int)run->set->count, SAMPLE_INT32,
                 REDUCE_MAX);
    run->rows_done = 0;
    for (int64_t row = 0; row < run->set->count; row++)
        run->rows_done += run->marks[row] != ROW_TO_DO;
}

/* Collective. */
static status resume(struct resuming *run) {
    const struct ranks *ranks = run->job->ranks;
    struct sums_head head;
    const enum checkpoint_state state =
        checkpoint_read_head(ranks, run->path.text, &head, sizeof head);
    if (state == CHECKPOINT_ABSENT)
        return STATUS_OK;
    const status result =
        ranks_agree(ranks, ranks->rank == 0 ? load(run, state, &head) : STATUS_OK);
    if (result)
        return result;
    share_marks(run);
    for (int64_t row = 0; row < run->set->count; row++)
        if (run->marks[row] != ROW_TO_DO)
            run->set->particles[row].fault = run->marks[row] - ROW_DONE;
    run->job->has_kept_work = run->rows_done > 0;
    if (run->rows_done > 0)
        log_info(run->job->observer,
                 "resuming from the checkpoint %s: %lld of %lld particles are done", run->path.text,
                 (long long)run->rows_done, (long long)run->set->count);
    return STATUS_OK;
}

/* Collective. */
static status save(const struct resuming *run) {
    const struct ranks *ranks = run->job->ranks;
    const struct path unfinished = checkpoint_unfinished(run->path.text);
    struct sums_file file = {.path = unfinished.text};
    struct sums_head head = {0};
    status result = checkpoint_begin(ranks, run->path.text);
    if (!result)
        result = map_sums_export(run->sums, write_sums, &file);
    if (!result && ranks->rank == 0) {
        add_rows_to_checksum(run, &file);
        head = (struct sums_head){.signature = signature_of(run), .checksum = file.checksum};
        result =
            file_write_part(file.path, run->marks, run->set->count, offset_of(run->floats), false);
        if (!result)
            result = file_write_part(file.path, run->set->fingerprints, fingerprint_bytes(run),
                                     offset_of(run->floats) + run->set->count, false);
    }
    return checkpoint_finish(ranks, result, run->path.text, &head, sizeof head,
                             run->job->settings->output.sync);
}

/* Collective. A checkpoint that cannot be saved is no reason to end the work, but it is not tried
 * again. If the output has come to be another job's, so has its checkpoint. */
static status save_and_schedule(struct resuming *run) {
    const struct ranks *ranks = run->job->ranks;
    status own = failure_adopt(&run->failure);
    if (!own && ranks->rank == 0)
        own = claim_confirm(run->output);
    const status result = ranks_agree(ranks, own);
    if (result)
        return result;
    const double began = clock_seconds();
    share_marks(run);
    if (run->rows_done > 0 && save(run)) {
        log_warning(run->job->observer, "no more checkpoints are saved: %s", status_message());
        run->due = INFINITY;
    } else {
        run->job->has_kept_work = run->rows_done > 0;
        run->due = clock_seconds() + checkpoint_interval(clock_seconds() - began);
    }
    return STATUS_OK;
}

/* Stops the pipelines of all ranks when a checkpoint is due. */
static status take_and_mark(void *self, struct range rows, const void *images, double *seconds) {
    struct resuming *run = self;
    const status result = run->feed->take(run->feed->self, rows, images, seconds);
    failure_record(&run->failure, result);
    if (result)
        return result;
    assert(rows.start == run->slab.start);
    for (int64_t row = rows.start; row < rows.stop; row++)
        run->marks[row] = (uint8_t)(ROW_DONE + run->set->particles[row].fault);
    run->slab.start = rows.stop;
    return range_length(run->slab) > 0 && clock_seconds() > run->due ? stop_now() : STATUS_OK;
}

/* Collective. All ranks share these rows. */
static status feed_rows(struct resuming *run, struct range rows) {
    const struct ranks *ranks = run->job->ranks;
    struct particle_feed feed = *run->feed;
    feed.take = take_and_mark;
    feed.self = run;
    feed.progress = &run->progress;
    run->slab = particle_share(rows, ranks);
    for (;;) {
        feed.slab = run->slab;
        feed.done_before = run->rows_done - (run->set->count - run->progress.total);
        status result = particle_feed_run(run->job, &feed);
        if (result != STATUS_STOPPED)
            return result;
        result = save_and_schedule(run);
        if (result)
            return result;
        if (ranks_any(ranks, stop_is_requested(run->job->observer)))
            return stop_now();
    }
}

/* The first rows to do from that one on, as far as they adjoin. */
static struct range next_rows(const struct resuming *run, int64_t from) {
    while (from < run->set->count && run->marks[from] != ROW_TO_DO)
        from++;
    int64_t stop = from;
    while (stop < run->set->count && run->marks[stop] == ROW_TO_DO)
        stop++;
    return (struct range){from, stop};
}

status map_checkpoint_feed(const struct map_sums *sums, const struct particle_feed *feed,
                           const struct claim *output) {
    const struct particle_set *set = &feed->file->set;
    struct resuming run = {.job = sums->job,
                           .sums = sums,
                           .feed = feed,
                           .set = set,
                           .output = output,
                           .path = checkpoint_of_sums(output->path),
                           .floats = map_sums_floats(sums->box),
                           .marks = memory_zeroed(set->count, 1)};
    status result = ranks_agree(run.job->ranks, run.marks ? STATUS_OK : fail_memory("the rows"));
    if (!result && run.marks)
        result = resume(&run);
    run.progress = progress_start(run.job->observer, "particles", set->count - run.rows_done);
    run.due =
        clock_seconds() + checkpoint_interval(checkpoint_usual_seconds(offset_of(run.floats)));
    for (int64_t from = 0; !result && run.marks;) {
        const struct range rows = next_rows(&run, from);
        if (range_length(rows) == 0)
            break;
        result = feed_rows(&run, rows);
        from = rows.stop;
        if (!result && from < set->count)
            share_marks(&run);
    }
    free(run.marks);
    return result;
}
