#include "run/refine/refine_checkpoint.h"

#include "core/checksum.h"
#include "io/file/files.h"
#include "io/volume/checkpoint.h"
#include "io/volume/ledger.h"
#include "run/option_record.h"
#include "run/particles/map_checkpoint.h"
#include "run/refine/refine_round.h"

/* The file has this head, and then the parts. */
struct round_head {
    struct signature signature;
    int64_t rows, noise_length, box;
    uint64_t checksum;
    struct refine_course course;
    struct reference_filter filter;
};

static_assert(sizeof(struct round_head) < CHECKPOINT_HEAD_BYTES - sizeof(uint64_t),
              "the head must fit");

struct part {
    void *data;
    int64_t bytes;
};

/* All ranks have the parts before the reference's maps. */
enum { PART_OF_MAPS = 3, PARTS };

/* `box` is the reference's. */
static struct part part_of(const struct refinement *run, int box, int number) {
    const struct noise *noise = &run->noise;
    const int64_t size = sizeof(float);
    const struct part parts[PARTS] = {
        {run->beliefs, run->particles.set.count * (int64_t)sizeof *run->beliefs},
        {noise->precisions, noise_length(noise) * size},
        {noise->usual, noise->map_shells * size},
        {run->reference.maps, 2 * reference_voxels(box) * size}};
    return parts[number];
}

static uint64_t with_part(uint64_t checksum, struct part part) {
    const uint64_t own = checksum_of(part.data, part.bytes / 4, 4);
    return hash_bytes(checksum, &own, sizeof own);
}

/* On rank 0. */
static struct round_head head_of(const struct refinement *run) {
    const struct signature signature = {.input = map_checkpoint_hash(&run->job->inputs),
                                        .settings =
                                            option_record_signature(&run->job->settings->record)};
    return (struct round_head){.signature = signature,
                               .rows = run->particles.set.count,
                               .noise_length = noise_length(&run->noise),
                               .box = run->limits.box,
                               .course = run->course,
                               .filter = run->reference.filter};
}

/* On rank 0. Reads the parts; with a `spare`, into that and not into their places. */
static status read_parts(const struct refinement *run, const struct round_head *head,
                         const char *path, struct scratch *spare) {
    int64_t offset = CHECKPOINT_HEAD_BYTES;
    uint64_t checksum = 0;
    for (int number = 0; number < PARTS; number++) {
        struct part part = part_of(run, head->filter.box, number);
        status result = spare ? scratch_reserve(spare, part.bytes) : STATUS_OK;
        if (spare)
            part.data = spare->data;
        if (!result)
            result = file_read_part(path, part.data, part.bytes, offset);
        if (result)
            return result;
        checksum = with_part(checksum, part);
        offset += part.bytes;
    }
    return checksum == head->checksum ? STATUS_OK : fail_run("the checkpoint %s is damaged", path);
}

/* On rank 0. NULL if the checkpoint can be used. */
static const char *objection_to(const struct refinement *run, const struct round_head *head,
                                const char *path) {
    const struct round_head own = head_of(run);
    if (head->signature.settings != own.signature.settings)
        return "was made with other settings, or by another release";
    if (head->signature.input != own.signature.input || head->rows != own.rows ||
        head->noise_length != own.noise_length || head->box != own.box)
        return "was made from another input, or before it changed";
    struct scratch spare = {0};
    const status result = read_parts(run, head, path, &spare);
    scratch_free(&spare);
    return result ? "is damaged" : NULL;
}

/* Collective. */
static status take_up(struct refinement *run, const struct round_head *head, const char *path) {
    const struct ranks *ranks = run->job->ranks;
    status result = STATUS_OK;
    if (ranks->rank == 0)
        result = reference_resize(&run->reference, head->filter.box);
    if (!result && ranks->rank == 0) {
        run->reference.filter = head->filter;
        result = read_parts(run, head, path, NULL);
    }
    result = ranks_agree(ranks, result);
    if (result)
        return result;
    for (int number = 0; number < PART_OF_MAPS; number++) {
        const struct part part = part_of(run, head->filter.box, number);
        ranks_broadcast(ranks, part.data, (size_t)part.bytes);
    }
    run->course = head->course;
    /* This job may have less memory than the one before. */
    if (run->course.schedule.is_global)
        run->course.schedule.step = fmax(run->course.schedule.step, run->limits.finest_grid);
    log_info(run->job->observer, "resuming from the checkpoint %s, after round %d", path,
             run->course.schedule.round - 1);
    return refine_share_reference(run);
}

status refine_checkpoint_resume(struct refinement *run, const struct claim *output,
                                bool *has_resumed) {
    const struct ranks *ranks = run->job->ranks;
    const struct path path = checkpoint_of_round(output->path);
    struct round_head head;
    const enum checkpoint_state state = checkpoint_read_head(ranks, path.text, &head, sizeof head);
    const char *objection = NULL;
    if (ranks->rank == 0 && state != CHECKPOINT_ABSENT)
        objection =
            state == CHECKPOINT_DAMAGED ? "is damaged" : objection_to(run, &head, path.text);
    if (objection) {
        log_warning(run->job->observer, "starting afresh: the checkpoint %s %s", path.text,
                    objection);
        checkpoint_remove(output->path);
    }
    *has_resumed = !ranks_any(ranks, objection != NULL) && state == CHECKPOINT_WHOLE;
    return *has_resumed ? take_up(run, &head, path.text) : STATUS_OK;
}

/* On rank 0. */
static status write_parts(const struct refinement *run, const char *path, struct round_head *head) {
    int64_t offset = CHECKPOINT_HEAD_BYTES;
    status result = STATUS_OK;
    *head = head_of(run);
    for (int number = 0; number < PARTS && !result; number++) {
        const struct part part = part_of(run, head->filter.box, number);
        result = file_write_part(path, part.data, part.bytes, offset, false);
        head->checksum = with_part(head->checksum, part);
        offset += part.bytes;
    }
    return result;
}

/* If the output has come to be another job's, so has its checkpoint. */
status refine_checkpoint_save(const struct refinement *run, const struct claim *output,
                              bool *gives_up) {
    const struct ranks *ranks = run->job->ranks;
    const struct path path = checkpoint_of_round(output->path);
    status result = ranks_agree(ranks, ranks->rank == 0 ? claim_confirm(output) : STATUS_OK);
    if (result)
        return result;
    struct round_head head = {0};
    result = checkpoint_begin(ranks, path.text);
    if (!result && ranks->rank == 0)
        result = write_parts(run, checkpoint_unfinished(path.text).text, &head);
    *gives_up = checkpoint_finish(ranks, result, path.text, &head, sizeof head,
                                  run->job->settings->output.sync) != STATUS_OK;
    if (*gives_up)
        log_warning(run->job->observer, "no more checkpoints are saved: %s", status_message());
    return STATUS_OK;
}
