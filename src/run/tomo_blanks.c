/* Finds frames that hold only zeros: what an aborted scan leaves in a contiguous dataset, and what
 * a detector writes for a frame that it dropped. One row, or the size of one compressed chunk,
 * clears almost every frame; only the others are read further. */
#include "core/log.h"
#include "core/text.h"
#include "io/crew.h"
#include "mpi/placement.h"
#include "run/tomo_run.h"

#include <stdlib.h>

enum { LEAST_GROUP = 16 };

static bool is_zero(const char *data, int64_t bytes) {
    return data[0] == 0 && memcmp(data, data + 1, (size_t)bytes - 1) == 0;
}

/* Keeps, of the `*count` frames, those that are zero in these rows. */
static status keep_zeros(const struct stack *stack, struct range rows, int64_t *frames,
                         int64_t *count, struct reader *reader, struct scratch *pixels) {
    const struct picks picks[3] = {{frames, 0, *count},
                                   {NULL, rows.start, range_length(rows)},
                                   {NULL, 0, stack_length(stack, AXIS_COLUMN)}};
    const int64_t bytes =
        picks[AXIS_ROW].count * picks[AXIS_COLUMN].count * sample_bytes(stack->type);
    status result = scratch_reserve(pixels, *count * bytes);
    if (!result)
        result = stack_read(stack, picks, reader, pixels->data);
    int64_t kept = 0;
    for (int64_t i = 0; i < *count && !result; i++)
        if (is_zero(pixels->data + i * bytes, bytes))
            frames[kept++] = frames[i];
    *count = kept;
    return result;
}

struct search {
    const struct scan_file *file;
    enum frame_role role;
    int64_t group; /* the frames of one, which are whole chunks */
    unsigned char *marks;
};

/* Marks the blank frames among those that are picked from a group. */
static status mark_group(const void *self, int64_t number, struct buffers *own) {
    const struct search *search = self;
    const struct scan_file *file = search->file;
    const struct stack *stack = &file->stacks[search->role];
    const struct picks *picks = &file->frames[search->role];
    const struct range part = {picks_below(picks, number * search->group),
                               picks_below(picks, (number + 1) * search->group)};
    int64_t *frames = memory_zeroed(range_length(part), sizeof *frames);
    if (!frames)
        return fail_memory("the list of frames");
    int64_t count = 0;
    for (int64_t i = part.start; i < part.stop; i++)
        if (!stack_shows_content(stack, picks_at(picks, i)))
            frames[count++] = picks_at(picks, i);
    const int64_t middle = (file->rows.start + file->rows.stop) / 2;
    status result = count > 0 ? keep_zeros(stack, (struct range){middle, middle + 1}, frames,
                                           &count, &own->reader, &own->data)
                              : STATUS_OK;
    const int64_t line = file->detector_columns * sample_bytes(stack->type);
    const int64_t band =
        round_up(divide_up(MEBIBYTE / 4, larger(1, count) * line), stack_grain(stack, AXIS_ROW));
    for (int64_t row = 0; row < file->scan.rows && count > 0 && !result; row += band)
        result = keep_zeros(stack, (struct range){row, smaller(row + band, file->scan.rows)},
                            frames, &count, &own->reader, &own->data);
    for (int64_t i = 0; i < count; i++)
        search->marks[picks_below(picks, frames[i])] = 1;
    free(frames);
    return result;
}

/* A thread holds a band of chunks as stored, shuffled and decoded, and its pixels. */
static int affordable_threads(const struct job *job, const struct stack *stack, int64_t frames) {
    const int64_t band = frames * stack_grain(stack, AXIS_ROW) * stack_length(stack, AXIS_COLUMN) *
                         sample_bytes(stack->type);
    return (int)clamped(job->memory / 2 / (4 * band), 1, larger(1, job->threads));
}

/* The ranks and threads share out the groups. */
static status mark_blanks(const struct tomo_run *run, enum frame_role role, unsigned char *marks) {
    const struct stack *stack = &run->file.stacks[role];
    const struct picks *picks = &run->file.frames[role];
    const int64_t group =
        stack_codec(stack) == CODEC_NONE ? LEAST_GROUP : stack_grain(stack, AXIS_FRAME);
    const int64_t first = picks_at(picks, 0) / group;
    const int64_t groups = picks_at(picks, picks->count - 1) / group + 1 - first;
    const struct range own =
        placement_slab(groups, 1, run->job->ranks->rank, run->job->ranks->size);
    return crew_run((struct range){first + own.start, first + own.stop},
                    affordable_threads(run->job, stack, group), mark_group,
                    &(struct search){&run->file, role, group, marks});
}

static status judge(struct scan_file *file, enum frame_role role, const unsigned char *marks) {
    const int64_t count = file->frames[role].count;
    int64_t blanks = 0;
    int64_t first = 0;
    int64_t good_end = 0;
    for (int64_t i = 0; i < count; i++) {
        first = blanks == 0 ? i : first;
        blanks += marks[i];
        good_end = marks[i] ? good_end : i + 1;
    }
    /* Zeros are air in attenuation, and the true darks of a detector that counts photons. */
    const bool is_attenuation = file->scan.kind == INPUT_ATTENUATION;
    if (blanks == 0 || (blanks == count && (role == ROLE_DARK || is_attenuation)))
        return STATUS_OK;
    if (role == ROLE_PROJECTION && good_end < count)
        return scan_file_refuse_aborted(file, good_end,
                                        "and all after it hold only zeros, as if never written");
    if (count - blanks < (role == ROLE_PROJECTION ? 2 : 1))
        return fail_input("%s: the %ss in %s hold only zeros; --%s names others", file->path,
                          role_name(role), file->stacks[role].label,
                          role == ROLE_FLAT ? "flats" : "data");
    log_warning("leaving out %s of %lld with only zeros, the first being %s %lld",
                text_counted(blanks, role_name(role)).text, (long long)count, role_name(role),
                (long long)(role == ROLE_PROJECTION ? file->taken_at[role][first] : first));
    scan_file_leave_out(file, role, marks);
    return STATUS_OK;
}

status tomo_check_blanks(struct tomo_run *run) {
    const struct ranks *ranks = run->job->ranks;
    status result = STATUS_OK;
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        const int64_t count = run->file.frames[role].count;
        if (count == 0)
            continue;
        unsigned char *marks = memory_zeroed(count, 1);
        result = ranks_agree(ranks, marks ? mark_blanks(run, (enum frame_role)role, marks)
                                          : fail_memory("the list of frames"));
        if (!result && marks) {
            ranks_reduce(ranks, marks, (int)count, MPI_UNSIGNED_CHAR, MPI_MAX);
            result = judge(&run->file, (enum frame_role)role, marks);
        }
        free(marks);
    }
    return result;
}
