#include "run/coupled/saved_fields.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "io/file/files.h"
#include "io/volume/checkpoint.h"
#include "mpi/placement.h"

#include <stdlib.h>

/* Moves a frame between its field and that place of the file, and leaves it in `frame`. */
typedef status frame_mover(const char *path, int64_t offset, const struct saved_part *part,
                           struct array frame);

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
    int64_t start = CHECKPOINT_HEAD_BYTES;
    *checksum = 0;
    for (int i = 0; i < count && !result; i++) {
        result = move_part(ranks, move, path, start, &parts[i], checksum);
        start += box_size(parts[i].box) * (int64_t)sizeof(float);
    }
    result = ranks_agree(ranks, result);
    ranks_reduce(ranks, checksum, 1, SAMPLE_UINT64, REDUCE_SUM);
    return result;
}

status saved_fields_write(const struct job *job, const char *path, struct saved_head *head,
                          const struct saved_part *parts, int count) {
    status result = checkpoint_begin(job->ranks, path);
    if (!result)
        result = move_parts(job->ranks, write_frame, checkpoint_unfinished(path).text, parts, count,
                            &head->checksum);
    return checkpoint_finish(job->ranks, result, path, head, sizeof *head,
                             job->settings->output.sync);
}

bool saved_fields_read(const struct ranks *ranks, const char *path, const struct saved_head *head,
                       const struct saved_part *parts, int count) {
    uint64_t checksum = 0;
    return !move_parts(ranks, read_frame, path, parts, count, &checksum) &&
           checksum == head->checksum;
}

status saved_fields_read_bytes(const char *path, struct range bytes, void *data) {
    return file_read_part(path, data, range_length(bytes), CHECKPOINT_HEAD_BYTES + bytes.start);
}
