#include "run/refine/refine_checkpoint.h"

#include "core/checksum.h"
#include "io/file/files.h"
#include "run/particles/particle_checkpoint.h"
#include "run/refine/refine_round.h"

/* The file has this head, and then the parts. */
struct round_head {
    struct signature signature;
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
    return checksum_chained(checksum, part.data, part.bytes / 4, 4);
}

/* On rank 0. The rounds so far do not depend on when they end, or on what comes after them. */
static struct signature signature_of(const struct refinement *run) {
    static const char *const free_options[] = {"iterations", "sharpen", "fit-from", NULL};
    const struct checkpoint_source source = {
        .inputs = &run->job->inputs,
        .sizes = {run->particles.set.count, noise_length(&run->noise), run->limits.box},
        .free_options = free_options};
    return particle_checkpoint_sign(run->job, &source);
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

/* On rank 0. It leaves the start and the noise as they are, for a job that has to begin afresh. */
static bool is_whole(const struct refinement *run, const struct round_head *head,
                     const char *path) {
    struct scratch spare = {0};
    const status result = read_parts(run, head, path, &spare);
    scratch_free(&spare);
    return result == STATUS_OK;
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
    schedule_resume(&run->course.schedule, &run->limits);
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
    if (ranks->rank == 0 && state != CHECKPOINT_ABSENT) {
        objection = particle_checkpoint_objection(state, head.signature, signature_of(run));
        if (!objection && !is_whole(run, &head, path.text))
            objection = "is damaged";
    }
    if (objection)
        particle_checkpoint_drop(run->job, output->path, path.text, objection);
    *has_resumed = !ranks_any(ranks, objection != NULL) && state == CHECKPOINT_WHOLE;
    return *has_resumed ? take_up(run, &head, path.text) : STATUS_OK;
}

/* On rank 0. */
static status write_parts(const struct refinement *run, const char *path, struct round_head *head) {
    int64_t offset = CHECKPOINT_HEAD_BYTES;
    status result = STATUS_OK;
    *head = (struct round_head){
        .signature = signature_of(run), .course = run->course, .filter = run->reference.filter};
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
