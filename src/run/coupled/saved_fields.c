#include "run/coupled/saved_fields.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"
#include "mpi/placement.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct sealed_head {
    struct saved_head head;
    uint64_t seal;
};

enum { HEAD_BYTES = 65536 };
static_assert(sizeof(struct sealed_head) <= HEAD_BYTES, "the floats follow the head");

/* Moves a frame between its field and that place of the file, and leaves it in `frame`. */
typedef status frame_mover(const char *path, int64_t offset, const struct saved_part *part,
                           struct array frame);

static uint64_t seal_of(const struct saved_head *head) {
    return hash_bytes(sizeof *head, head, sizeof *head);
}

static status write_frame(const char *path, int64_t offset, const struct saved_part *part,
                          struct array frame) {
    const status result = spread_read(part->space, part->field, frame);
    return result ? result : file_write_part(path, frame.data, array_bytes(frame), offset, false);
}

static status read_frame(const char *path, int64_t offset, const struct saved_part *part,
                         struct array frame) {
    const status result = file_read_part(path, frame.data, array_bytes(frame), offset);
    return result || !part->space ? result : spread_write(part->space, part->field, frame);
}

static struct range own_frames(const struct ranks *ranks, const struct saved_part *part) {
    const struct range all = part->box.frames;
    if (part->space)
        return range_overlap(all, part->space->own.frames);
    return range_moved(placement_slab(range_length(all), 1, ranks->rank, ranks->size), all.start);
}

static status move_part(const struct ranks *ranks, frame_mover *move, const char *path,
                        int64_t start, const struct saved_part *part, uint64_t *checksum) {
    const int64_t floats = box_frame_size(part->box);
    const struct range own = own_frames(ranks, part);
    float *values = memory_zeroed(floats, sizeof *values);
    status result = values ? STATUS_OK : fail_memory("a checkpoint");
    struct box box = part->box;
    for (int64_t frame = own.start; frame < own.stop && !result; frame++) {
        const int64_t offset =
            start + (frame - part->box.frames.start) * floats * (int64_t)sizeof(float);
        box.frames = (struct range){frame, frame + 1};
        result = move(path, offset, part, array_dense(values, SAMPLE_FLOAT32, box));
        *checksum += hash_bytes(checksum_of(values, floats, sizeof(float)), &offset, sizeof offset);
    }
    free(values);
    return result;
}

static status move_parts(const struct ranks *ranks, frame_mover *move, const char *path,
                         const struct saved_part *parts, int count, uint64_t *checksum) {
    status result = STATUS_OK;
    int64_t start = HEAD_BYTES;
    *checksum = 0;
    for (int i = 0; i < count && !result; i++) {
        result = move_part(ranks, move, path, start, &parts[i], checksum);
        start += box_size(parts[i].box) * (int64_t)sizeof(float);
    }
    result = ranks_agree(ranks, result);
    ranks_reduce(ranks, checksum, 1, SAMPLE_UINT64, REDUCE_SUM);
    return result;
}

/* On rank 0. */
static status begin_file(const char *unfinished) {
    char *folder = path_folder(unfinished);
    const status result = folder ? folder_make(folder) : fail_memory("a path");
    free(folder);
    unlink(unfinished);
    return result ? result : file_write_part(unfinished, "", 1, 0, false);
}

/* On rank 0. */
static status finish_file(const char *unfinished, const char *path, const struct saved_head *head,
                          bool sync) {
    struct sealed_head sealed;
    memcpy(&sealed.head, head, sizeof *head);
    sealed.seal = seal_of(head);
    const status result = file_write_part(unfinished, &sealed, sizeof sealed, 0, sync);
    if (!result && rename(unfinished, path) != 0)
        return fail_run("cannot write %s: %s", path, strerror(errno));
    return result;
}

status saved_fields_write(const struct job *job, const char *path, struct saved_head *head,
                          const struct saved_part *parts, int count) {
    const struct ranks *ranks = job->ranks;
    const bool is_first = ranks->rank == 0;
    const bool sync = job->settings->output.sync;
    char *unfinished = text_format("%s.new", path);
    status result = unfinished ? STATUS_OK : fail_memory("a path");
    if (!result && is_first)
        result = begin_file(unfinished);
    result = ranks_agree(ranks, result);
    if (!result)
        result = move_parts(ranks, write_frame, unfinished, parts, count, &head->checksum);
    if (!result && sync)
        path_sync(unfinished);
    if (!result)
        result = ranks_agree(ranks, STATUS_OK);
    if (!result && is_first)
        result = finish_file(unfinished, path, head, sync);
    if (result && is_first && unfinished)
        unlink(unfinished);
    free(unfinished);
    return ranks_agree(ranks, result);
}

enum saved_state saved_fields_read_head(const struct ranks *ranks, const char *path,
                                        struct saved_head *head) {
    enum saved_state state = SAVED_ABSENT;
    struct sealed_head sealed = {0};
    if (ranks->rank == 0 && access(path, F_OK) == 0) {
        const bool is_whole = !file_read_part(path, &sealed, sizeof sealed, 0) &&
                              sealed.seal == seal_of(&sealed.head);
        state = is_whole ? SAVED_WHOLE : SAVED_DAMAGED;
    }
    *head = sealed.head;
    ranks_broadcast(ranks, &state, sizeof state);
    ranks_broadcast(ranks, head, sizeof *head);
    return state;
}

bool saved_fields_read(const struct ranks *ranks, const char *path, const struct saved_head *head,
                       const struct saved_part *parts, int count) {
    uint64_t checksum = 0;
    return !move_parts(ranks, read_frame, path, parts, count, &checksum) &&
           checksum == head->checksum;
}

status saved_fields_read_bytes(const char *path, struct range bytes, void *data) {
    return file_read_part(path, data, range_length(bytes), HEAD_BYTES + bytes.start);
}
