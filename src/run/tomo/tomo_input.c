#include "run/tomo/tomo_input.h"

#include "io/file/paths.h"
#include "run/engine/block_marks.h"
#include "run/engine/staging.h"

#include <stdlib.h>

enum { ROLE_ALIGNMENT = 256 };

static int64_t frame_bytes(const struct load *load, int role) {
    const int64_t pixels = range_length(load->rows) * load->scan->columns;
    return larger(1, pixels * sample_bytes(load->scan->types[role]));
}

static struct range role_in_slot(const struct load *load, int role) {
    struct range place = {0, 0};
    for (int each = 0; each <= role; each++) {
        place.start = round_up(place.stop, ROLE_ALIGNMENT);
        place.stop = place.start + range_length(load->frames[each]) * frame_bytes(load, each);
    }
    return place;
}

static struct box box_of(const struct load *load, struct range frames) {
    return (struct box){.frames = frames, .rows = load->rows, .columns = {0, load->scan->columns}};
}

int64_t load_bytes(const struct load *load) {
    return role_in_slot(load, ROLE_COUNT - 1).stop;
}

struct range load_piece(const struct load *load, int64_t from, int64_t transfer) {
    for (int role = 0; role < ROLE_COUNT; role++) {
        const int64_t frame = frame_bytes(load, role);
        struct range piece = role_in_slot(load, role);
        piece.start = larger(piece.start, from);
        piece.stop = smaller(piece.stop, piece.start + transfer / frame * frame);
        if (range_length(piece) > 0)
            return piece;
    }
    return (struct range){0, 0};
}

int64_t load_least_transfer(const struct load *load) {
    int64_t least = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        least = larger(least, frame_bytes(load, role));
    return least;
}

void load_frames(const struct load *load, const void *slot, struct array frames[ROLE_COUNT]) {
    assert(slot);
    for (int role = 0; role < ROLE_COUNT; role++)
        frames[role] = array_dense((const char *)slot + role_in_slot(load, role).start,
                                   load->scan->types[role], box_of(load, load->frames[role]));
}

struct load load_with_calibration(struct load load) {
    load.frames[ROLE_FLAT] = (struct range){0, load.scan->frames[ROLE_FLAT]};
    load.frames[ROLE_DARK] = (struct range){0, load.scan->frames[ROLE_DARK]};
    return load;
}

int64_t scan_row_bytes(const struct scan *scan) {
    int64_t bytes = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        bytes += scan->frames[role] * scan->columns * sample_bytes(scan->types[role]);
    return bytes;
}

void tomo_input_open(const struct scan_file *file, struct tomo_input *input) {
    *input = (struct tomo_input){.file = file};
    for (int role = 0; role < ROLE_COUNT; role++) {
        input->selections[role] = (struct selection){
            .stack = &file->stacks[role],
            .frames = file->frames[role],
            .columns = {.start = file->columns.start, .count = file->scan.columns}};
        input->needs_staging |= !stack_reads_rows(&file->stacks[role]);
    }
}

void tomo_input_close(struct tomo_input *input) {
    for (int role = 0; role < ROLE_COUNT; role++)
        selection_close(&input->selections[role]);
    if (input->budget)
        budget_give_back(input->budget, input->taken);
}

/* The batches need their share afterwards. */
static int64_t memory_for_staging(const struct budget *budget, const struct scan *scan,
                                  int64_t margin) {
    const int64_t left = budget_host_left(budget);
    const int64_t for_batches = (48 + 24 * margin) * scan_row_bytes(scan) + 512 * MEBIBYTE;
    return left - smaller(left / 2, for_batches);
}

static status stage_role(struct tomo_input *input, const struct job *job, int role,
                         struct staging_plan *plan) {
    struct selection *selection = &input->selections[role];
    if (selection->frames.count == 0 || stack_codec(selection->stack) == CODEC_NONE)
        return STATUS_OK;
    if (stack_reads_rows(selection->stack))
        return block_marks_find(job, plan->slabs, selection);
    input->is_staged = true;
    const char *noun = role == ROLE_PROJECTION ? "frames decoded" : NULL;
    return staging_run(job->ranks, plan, noun, selection);
}

status tomo_input_stage(struct tomo_input *input, struct job *job, struct range rows,
                        int64_t margin, const char *output) {
    const char *scratch = job->settings->resources.scratch;
    char *beside_output = path_folder(output);
    struct range *slabs = memory_zeroed(job->ranks->size, sizeof *slabs);
    const int64_t offered = memory_for_staging(&job->budget, &input->file->scan, margin);
    struct staging_plan plan = {.observer = job->observer,
                                .slabs = slabs,
                                .memory = offered,
                                .scratch_folder = scratch ? scratch : beside_output,
                                .threads = job->threads};
    status result =
        ranks_agree(job->ranks, beside_output && slabs ? STATUS_OK : fail_memory("staging"));
    if (!result)
        ranks_gather(job->ranks, &rows, sizeof rows, slabs);
    for (int role = 0; role < ROLE_COUNT && !result; role++)
        result = stage_role(input, job, role, &plan);
    input->budget = &job->budget;
    input->taken.host = offered - plan.memory;
    budget_take(input->budget, input->taken);
    input->is_spilled = plan.spilled;
    free(slabs);
    free(beside_output);
    return result;
}

status tomo_input_read(const struct tomo_input *input, const struct load *load, struct range piece,
                       struct reader *reader, void *data) {
    int role = 0;
    while (role + 1 < ROLE_COUNT && piece.start >= role_in_slot(load, role).stop)
        role++;
    const int64_t frame = frame_bytes(load, role);
    const int64_t first =
        load->frames[role].start + (piece.start - role_in_slot(load, role).start) / frame;
    const struct range frames = {first, first + range_length(piece) / frame};
    return selection_read(&input->selections[role], box_of(load, frames), reader, data);
}
