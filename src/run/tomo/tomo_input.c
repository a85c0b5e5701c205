#include "run/tomo/tomo_input.h"

#include "tomo/passes_run.h"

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

struct range tomo_input_piece(const struct tomo_input *input, const struct load *load, int64_t from,
                              int64_t transfer) {
    for (int role = 0; role < ROLE_COUNT; role++) {
        const int64_t frame = frame_bytes(load, role);
        struct range piece = role_in_slot(load, role);
        piece.start = larger(piece.start, from);
        piece.stop = smaller(piece.stop, piece.start + transfer / frame * frame);
        if (range_length(piece) > 0 && !input->resident[role].data)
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

/* The box's first frames, as far as they follow each other in the resident stack. */
static struct array resident_run(const struct tomo_input *input, int role, struct box box) {
    const struct selection *selection = &input->selections[role];
    const int64_t first = picks_at(&selection->frames, box.frames.start);
    int64_t count = 1;
    while (count < range_length(box.frames) &&
           picks_at(&selection->frames, box.frames.start + count) == first + count)
        count++;
    const struct box stored = {.frames = {first, first + count},
                               .rows = box.rows,
                               .columns = picks_span(&selection->columns)};
    struct array run = array_part(input->resident[role], stored);
    run.box = box;
    run.box.frames.stop = box.frames.start + count;
    return run;
}

/* A back end counts the pixels within a frame as an int. */
static bool can_be_lent(int role, struct array run) {
    if (role != ROLE_PROJECTION)
        return array_is_dense(run);
    return range_length(run.box.rows) * run.row_pitch <= INT32_MAX;
}

static status gather(const struct tomo_input *input, struct device *device, int role, bool may_lend,
                     struct array *frames) {
    status result = STATUS_OK;
    for (struct box left = frames->box; box_size(left) > 0 && !result;) {
        const struct array run = resident_run(input, role, left);
        if (may_lend && box_holds(run.box, frames->box) && can_be_lent(role, run))
            *frames = run;
        else
            result = passes_copy(device, *frames, run, NULL);
        left.frames.start = run.box.frames.stop;
    }
    return result;
}

status tomo_input_frames(const struct tomo_input *input, struct device *device,
                         const struct load *load, const void *slot, bool may_lend,
                         struct array frames[ROLE_COUNT]) {
    assert(slot);
    status result = STATUS_OK;
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        frames[role] = array_dense((const char *)slot + role_in_slot(load, role).start,
                                   load->scan->types[role], box_of(load, load->frames[role]));
        if (input->resident[role].data)
            result = gather(input, device, role, may_lend, &frames[role]);
    }
    return result;
}
