#include "run/particles/round_checkpoint.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "io/file/files.h"

#include <assert.h>

enum { MOST_BYTES_SENT = 1 << 30 };

/* The file has this head, and then the parts. */
struct round_head {
    struct signature signature;
    uint64_t checksum;
    int64_t bytes[ROUND_MOST_PARTS];
};

struct round_checkpoint round_checkpoint_of(struct job *job, const struct claim *output,
                                            const struct checkpoint_source *source) {
    struct round_checkpoint checkpoint = {.job = job, .output = output};
    if (job->ranks->rank == 0)
        checkpoint.signature = particle_checkpoint_sign(job, source);
    return checkpoint;
}

static void share_part(const struct ranks *ranks, struct round_part part) {
    for (int64_t sent = 0; sent < part.bytes; sent += MOST_BYTES_SENT)
        ranks_broadcast(ranks, (char *)part.data + sent,
                        (size_t)smaller(MOST_BYTES_SENT, part.bytes - sent));
}

/* On rank 0. It reads into memory of its own, as the job may have to begin afresh. */
static bool is_whole(const struct round_head *head, const char *path) {
    struct scratch spare = {0};
    int64_t offset = CHECKPOINT_HEAD_BYTES;
    uint64_t checksum = 0;
    bool good = true;
    for (int i = 0; i < ROUND_MOST_PARTS && head->bytes[i] > 0 && good; i++) {
        good = !scratch_reserve(&spare, head->bytes[i]) &&
               !file_read_part(path, spare.data, head->bytes[i], offset);
        if (good)
            checksum = checksum_chained(checksum, spare.data, head->bytes[i] / 4, 4);
        offset += head->bytes[i];
    }
    scratch_free(&spare);
    return good && checksum == head->checksum;
}

bool round_checkpoint_find(const struct round_checkpoint *checkpoint, void *first, int64_t bytes) {
    const struct ranks *ranks = checkpoint->job->ranks;
    const struct path path = checkpoint_of_round(checkpoint->output->path);
    struct round_head head;
    const enum checkpoint_state state = checkpoint_read_head(ranks, path.text, &head, sizeof head);
    if (state == CHECKPOINT_ABSENT)
        return false;
    const char *objection = NULL;
    if (ranks->rank == 0) {
        objection = particle_checkpoint_objection(state, head.signature, checkpoint->signature);
        if (!objection && (head.bytes[0] != bytes || !is_whole(&head, path.text) ||
                           file_read_part(path.text, first, bytes, CHECKPOINT_HEAD_BYTES)))
            objection = "is damaged";
    }
    if (objection)
        particle_checkpoint_drop(checkpoint->job, checkpoint->output->path, path.text, objection);
    if (ranks_any(ranks, objection != NULL))
        return false;
    ranks_broadcast(ranks, first, (size_t)bytes);
    return true;
}

status round_checkpoint_read(const struct round_checkpoint *checkpoint,
                             const struct round_parts *parts, int round) {
    struct job *job = checkpoint->job;
    const struct path path = checkpoint_of_round(checkpoint->output->path);
    int64_t offset = CHECKPOINT_HEAD_BYTES;
    for (int i = 0; i < parts->count; i++) {
        const struct round_part part = parts->list[i];
        status result = STATUS_OK;
        if (job->ranks->rank == 0)
            result = file_read_part(path.text, part.data, part.bytes, offset);
        result = ranks_agree(job->ranks, result);
        if (result)
            return result;
        if (part.is_shared)
            share_part(job->ranks, part);
        offset += part.bytes;
    }
    log_info(job->observer, "resuming from the checkpoint %s, after round %d", path.text, round);
    job->has_kept_work = true;
    return STATUS_OK;
}

/* On rank 0. */
static status write_parts(const struct round_parts *parts, const char *path,
                          struct round_head *head) {
    int64_t offset = CHECKPOINT_HEAD_BYTES;
    status result = STATUS_OK;
    for (int i = 0; i < parts->count && !result; i++) {
        const struct round_part part = parts->list[i];
        assert(part.bytes > 0 && part.bytes % 4 == 0);
        result = file_write_part(path, part.data, part.bytes, offset, false);
        head->bytes[i] = part.bytes;
        head->checksum = checksum_chained(head->checksum, part.data, part.bytes / 4, 4);
        offset += part.bytes;
    }
    return result;
}

/* If the output has come to be another job's, so has its checkpoint. */
status round_checkpoint_save(const struct round_checkpoint *checkpoint,
                             const struct round_parts *parts, bool *gives_up) {
    struct job *job = checkpoint->job;
    const struct ranks *ranks = job->ranks;
    const struct path path = checkpoint_of_round(checkpoint->output->path);
    status result =
        ranks_agree(ranks, ranks->rank == 0 ? claim_confirm(checkpoint->output) : STATUS_OK);
    if (result)
        return result;
    struct round_head head = {.signature = checkpoint->signature};
    result = checkpoint_begin(ranks, path.text);
    if (!result && ranks->rank == 0)
        result = write_parts(parts, checkpoint_unfinished(path.text).text, &head);
    *gives_up = checkpoint_finish(ranks, result, path.text, &head, sizeof head,
                                  job->settings->output.sync) != STATUS_OK;
    if (*gives_up)
        log_warning(job->observer, "no more checkpoints are saved: %s", status_message());
    else
        job->has_kept_work = true;
    return STATUS_OK;
}
