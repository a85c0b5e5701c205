#include "run/coupled/spread_space.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"
#include "mpi/exchange.h"
#include "mpi/placement.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

/* The part of the host's memory that fields leave for buffers. */
enum { SPARED_PART = 8 };

static struct float_store *store_of(struct field *field) {
    return (struct float_store *)field;
}

static struct box with_frames(struct box box, struct range frames) {
    box.frames = frames;
    return box;
}

static int64_t frame_bytes(const struct spread_space *own) {
    return larger(1, box_frame_size(own->own)) * (int64_t)sizeof(float);
}

struct range spread_share(const struct spread_space *own, int rank) {
    const struct range all = own->space.box.frames;
    return range_moved(
        placement_slab(range_length(all), own->request.granule, rank, own->job->ranks->size),
        all.start);
}

int64_t spread_most_frames(const struct spread_space *own) {
    if (own->home == HOME_DEVICE)
        return larger(1, range_length(own->space.box.frames));
    return range_length(own->room.array.box.frames);
}

status spread_read(const struct spread_space *own, struct field *field, struct array target) {
    const struct float_store *store = store_of(field);
    const status result =
        passes_copy(own->device, target, array_part(store->array, target.box), NULL);
    float_store_rest(store);
    return result;
}

status spread_write(const struct spread_space *own, struct field *field, struct array source) {
    const struct float_store *store = store_of(field);
    const status result = passes_copy(own->device, store->array, source, NULL);
    float_store_rest(store);
    return result;
}

/* `place` is the frame of the room at which the part begins, if it needs one. */
static status borrow_at(const struct spread_space *own, struct field *field, struct box box,
                        enum access access, int64_t place, struct array *part) {
    if (own->home == HOME_DEVICE) {
        *part = array_part(store_of(field)->array, box);
        return STATUS_OK;
    }
    assert(place + range_length(box.frames) <= spread_most_frames(own));
    *part =
        array_dense(array_at(own->room.array, place, own->own.rows.start, 0), SAMPLE_FLOAT32, box);
    return access == ACCESS_WRITE ? STATUS_OK : spread_read(own, field, *part);
}

status spread_borrow(const struct spread_space *own, struct field *field, struct box box,
                     enum access access, struct array *part) {
    return borrow_at(own, field, box, access, 0, part);
}

status spread_return(const struct spread_space *own, struct field *field, struct array part) {
    return own->home == HOME_DEVICE ? STATUS_OK : spread_write(own, field, part);
}

static void destroy_field(void *self, struct field *field) {
    const struct spread_space *own = self;
    if (field)
        float_store_destroy(own->device, store_of(field));
    free(field);
}

static status create_field(void *self, struct field **field) {
    const struct spread_space *own = self;
    struct float_store *store = memory_zeroed(1, sizeof *store);
    *field = (struct field *)store;
    status result = store ? STATUS_OK : fail_memory(own->request.noun);
    if (!result)
        result = float_store_create(own->device, own->home, own->request.scratch_folder, own->held,
                                    store);
    return ranks_agree(own->job->ranks, result);
}

/* Those that an operand reads for a piece. */
static struct range frames_read(const struct spread_space *own, struct range piece,
                                enum access access) {
    piece.start -= access == ACCESS_READ_BEFORE;
    piece.stop += access == ACCESS_READ_AFTER;
    return range_overlap(piece, own->held.frames);
}

/* Collective, but the ranks do not agree. Each gets the frame before its own, or the one after. */
static status pass_halo(const struct spread_space *own, struct field *field, enum access access) {
    const struct range frames = own->own.frames;
    const struct range held = own->held.frames;
    const struct range before = {held.start, frames.start};
    const struct range after = {frames.stop, held.stop};
    const int step = access == ACCESS_READ_BEFORE ? 1 : -1;
    const struct range taken = step > 0 ? before : after;
    const struct range given = step > 0 ? range_moved(after, -1) : range_moved(before, 1);
    const struct array outgoing =
        array_dense(own->halos, SAMPLE_FLOAT32, with_frames(own->own, given));
    const struct array incoming = array_dense(own->halos + box_frame_size(own->own), SAMPLE_FLOAT32,
                                              with_frames(own->own, taken));
    const status result = range_length(given) > 0 ? spread_read(own, field, outgoing) : STATUS_OK;
    exchange_round(own->job->ranks, step, outgoing, incoming);
    return result || range_length(taken) == 0 ? result : spread_write(own, field, incoming);
}

static status run_piece(const struct spread_space *own, const struct task *task,
                        struct range frames, struct totals *totals) {
    struct array parts[SPACE_MOST_OPERANDS];
    const struct operand *operands = task->operands;
    int64_t place = 0;
    for (int i = 0; operands[i].field; i++) {
        const struct range read = frames_read(own, frames, operands[i].access);
        const status result = borrow_at(own, operands[i].field, with_frames(own->own, read),
                                        operands[i].access, place, &parts[i]);
        if (result)
            return result;
        place += range_length(read);
        *operands[i].array = array_frames(parts[i], frames).data;
    }
    const struct space_piece piece = {.box = with_frames(own->own, frames),
                                      .all_frames = own->space.box.frames};
    status result = task->runner(own->device, task->formula, piece, totals);
    for (int i = 0; operands[i].field && !result; i++)
        if (operands[i].access == ACCESS_WRITE || operands[i].access == ACCESS_UPDATE)
            result = spread_return(own, operands[i].field, parts[i]);
    return result;
}

static status run(void *self, const struct task *task, struct totals *totals) {
    const struct spread_space *own = self;
    const struct ranks *ranks = own->job->ranks;
    struct failure failure = {0};
    int operands = 0;
    int halos = 0;
    for (const struct operand *operand = task->operands; operand->field; operand++, operands++) {
        if (operand->access != ACCESS_READ_BEFORE && operand->access != ACCESS_READ_AFTER)
            continue;
        assert(own->request.has_neighbours);
        halos++;
        failure_record(&failure, pass_halo(own, operand->field, operand->access));
    }
    const int64_t most = spread_most_frames(own);
    const int64_t each = own->home == HOME_DEVICE ? most : (most - halos) / larger(1, operands);
    const int64_t pieces = divide_up(range_length(own->own.frames), each);
    *totals = (struct totals){0};
    status result = failure_adopt(&failure);
    for (int64_t i = 0; i < pieces && !result; i++)
        result = run_piece(own, task, range_group(own->own.frames, each, i), totals);
    result = ranks_agree(ranks, result);
    double sums[] = {totals->first, totals->second};
    ranks_reduce(ranks, sums, 2, SAMPLE_FLOAT64, REDUCE_SUM);
    *totals = (struct totals){.first = sums[0], .second = sums[1]};
    return result;
}

static const struct space_kind kind = {
    .create_field = create_field, .destroy_field = destroy_field, .run = run};

static status check_scratch(const struct spread_space *own, int64_t bytes) {
    const char *folder = own->request.scratch_folder;
    if (!folder)
        return fail_run(
            "%s need %s, and only %s of memory is left; give more --memory, a --scratch "
            "folder, or fewer voxels with --bin or --slices",
            own->request.noun, text_from_bytes(bytes).text,
            text_from_bytes(larger(0, budget_host_left(&own->job->budget))).text);
    if (!file_system_check_room(folder, bytes, own->request.noun))
        return STATUS_OK;
    return fail_run("%s (in %s), and this rank has only %s of memory left; give more --memory, "
                    "more ranks, another --scratch folder, or fewer voxels with --bin or --slices",
                    status_message(), folder,
                    text_from_bytes(larger(0, budget_host_left(&own->job->budget))).text);
}

/* Chooses the fields' home, and makes the room for those that are not on the device. */
static status house(struct spread_space *own) {
    const struct spread_request *request = &own->request;
    const struct budget *budget = &own->job->budget;
    const int64_t bytes = request->fields * range_length(own->held.frames) * frame_bytes(own);
    const int64_t least_room = SPREAD_LEAST_ROOM * frame_bytes(own);
    if (bytes <= larger(request->most_bytes, least_room)) {
        own->home = HOME_DEVICE;
        own->taken.device = bytes;
        return budget_check_smallest(budget, bytes);
    }
    const int64_t room = larger(least_room, smaller(request->room_bytes, bytes));
    const int64_t host_left = budget_host_left(budget);
    const bool fits_host =
        own->device->has_own_memory && bytes <= host_left - host_left / SPARED_PART;
    own->home = fits_host ? HOME_HOST : HOME_SCRATCH;
    own->taken = (struct need){.host = fits_host ? bytes : 0, .device = room};
    status result = budget_check_smallest(budget, room);
    if (!result && !fits_host)
        result = check_scratch(own, bytes);
    if (result)
        return result;
    const struct box box = with_frames(own->own, (struct range){0, room / frame_bytes(own)});
    return float_store_create(own->device, HOME_DEVICE, NULL, box, &own->room);
}

status spread_space_open(struct job *job, const struct spread_request *request,
                         struct spread_space *own) {
    struct device *device = job->context->device;
    assert(request->box.columns.start == 0);
    *own = (struct spread_space){.space = {.kind = &kind,
                                           .self = own,
                                           .formulas = device->backend->formulas,
                                           .box = request->box},
                                 .job = job,
                                 .device = device,
                                 .request = *request};
    const struct range frames = spread_share(own, job->ranks->rank);
    own->own = own->held = with_frames(request->box, frames);
    if (request->has_neighbours && range_length(frames) > 0)
        own->held.frames =
            range_overlap(request->box.frames, (struct range){frames.start - 1, frames.stop + 1});
    own->halos = memory_zeroed(2 * box_frame_size(own->own), sizeof(float));
    const status result = own->halos ? house(own) : fail_memory(request->noun);
    budget_take(&job->budget, own->taken);
    return ranks_agree(job->ranks, result);
}

void spread_space_close(struct spread_space *own) {
    if (!own->job)
        return;
    float_store_destroy(own->device, &own->room);
    free(own->halos);
    budget_give_back(&own->job->budget, own->taken);
    *own = (struct spread_space){0};
}
