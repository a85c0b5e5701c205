#include "io/volume_output.h"

#include "core/memory.h"

#include <stdlib.h>

status volume_output_check(const struct ranks *ranks, const struct output_request *request,
                           bool *is_collective) {
    status result = STATUS_OK;
    *is_collective = request->io == IO_COLLECTIVE;
    if (ranks->rank == 0) {
        char *folder = path_folder(request->path);
        *is_collective |= request->io == IO_AUTO && request->layout == LAYOUT_SINGLE && folder &&
                          file_system_at(folder) == FILE_SYSTEM_PARALLEL;
        free(folder);
        if (request->layout == LAYOUT_PARTS && request->io == IO_COLLECTIVE)
            result = fail_input("--io collective applies to --layout single, not to parts");
        else if (request->hints && !*is_collective)
            result = fail_input("--io-hints applies to collective writing; add --io collective");
        else
            result = collective_check_hints(request->hints);
        if (!result)
            result = claim_check(request->path, request->overwrite);
    }
    ranks_broadcast(ranks, is_collective, sizeof *is_collective);
    return ranks_agree(ranks, result);
}

/* What rank 0 tells the others about the main file. */
struct main_file {
    int64_t offset, stripe;
    struct parts parts;
};

/* Empties a partial file that a killed job left, so that its space counts as free. */
static status clear_leftovers(const struct volume_output *output) {
    struct parts stale;
    parts_find(output->claim.partial, output->request.path, &stale);
    parts_remove(output->request.path, &stale);
    return file_truncate(output->claim.descriptor, output->claim.partial);
}

static status create_main_file(struct volume_output *output, const struct record *record,
                               struct main_file *made) {
    const struct output_request *request = &output->request;
    const char *partial = output->claim.partial;
    const int64_t bytes = volume_bytes(&output->volume);
    if (output->is_collective)
        collective_create(partial, request->hints);
    status result = claim_take(&output->claim);
    if (!result)
        result = clear_leftovers(output);
    if (!result)
        result = file_system_check_room(partial, bytes + MEBIBYTE / 16, request->path);
    if (!result && request->layout == LAYOUT_PARTS) {
        result = parts_plan(request->path, &output->volume, &made->parts);
        return result ? result
                      : parts_create_main(request->path, partial, &made->parts, &output->volume,
                                          record);
    }
    /* Whole stripes, and whole huge pages too where the stripe divides one. */
    made->stripe = output->is_collective ? collective_stripe(partial, request->hints) : 1;
    if (bulk_alignment(bytes) % made->stripe == 0)
        made->stripe = bulk_alignment(bytes);
    if (!result)
        result =
            volume_create_single(partial, &output->volume, record, made->stripe, &made->offset);
    if (result)
        return result;
    return output->is_collective ? file_reserve(partial, made->offset + bytes)
                                 : bulk_reserve(partial, made->offset + bytes);
}

static int64_t part_bytes(const struct volume_output *output, int64_t part) {
    return range_length(parts_slices(&output->parts, &output->volume, part)) *
           volume_slice_bytes(&output->volume);
}

/* Each part is made by the rank that has its first slice. */
static status create_parts(const struct volume_output *output, struct range own, int64_t *offsets) {
    const struct parts *parts = &output->parts;
    status result = STATUS_OK;
    for (int64_t part = divide_up(own.start, parts->slices_each);
         part * parts->slices_each < own.stop && !result; part++) {
        char *path = parts_path(output->request.path, parts, part);
        result = path ? parts_create_one(path, parts, &output->volume, part, &offsets[part])
                      : fail_memory("a path");
        if (!result)
            result = bulk_reserve(path, offsets[part] + part_bytes(output, part));
        free(path);
    }
    return result;
}

static status open_parts(struct volume_output *output, struct range own) {
    const struct parts *parts = &output->parts;
    int64_t offsets[MOST_PARTS] = {0};
    status result = ranks_agree(output->ranks, create_parts(output, own, offsets));
    if (result)
        return result;
    ranks_reduce(output->ranks, offsets, MOST_PARTS, MPI_INT64_T, MPI_MAX);
    /* Parts this long leave too few of them in the pipeline at once for a thread each. */
    const bool crowded = parts->slices_each > 32;
    for (int64_t part = 0; part < parts->count && !result; part++) {
        if (range_length(range_overlap(own, parts_slices(parts, &output->volume, part))) == 0)
            continue;
        char *path = parts_path(output->request.path, parts, part);
        result = path ? bulk_open(path, offsets[part], part_bytes(output, part), crowded,
                                  output->request.sync, &output->files[part])
                      : fail_memory("a path");
        free(path);
    }
    return result;
}

status volume_output_open(const struct ranks *ranks, const struct output_request *request,
                          bool is_collective, const struct volume *volume,
                          const struct record *record, struct range own,
                          struct volume_output *output) {
    *output = (struct volume_output){
        .ranks = ranks, .request = *request, .volume = *volume, .is_collective = is_collective};
    struct main_file made = {0};
    status result = claim_name(request->path, request->overwrite, &output->claim);
    if (!result && ranks->rank == 0)
        result = create_main_file(output, record, &made);
    ranks_broadcast(ranks, &made, sizeof made);
    output->parts = made.parts;
    output->stripe = made.stripe;
    result = ranks_agree(ranks, result);
    if (result)
        return result;

    const char *partial = output->claim.partial;
    if (request->layout == LAYOUT_PARTS) {
        result = open_parts(output, own);
    } else if (is_collective) {
        result = ranks_agree(ranks, collective_prepare(partial, volume, &output->collective));
        if (!result)
            result = collective_open(ranks->all, request->hints, &output->collective);
    } else if (range_length(own) > 0) {
        result = bulk_open(partial, made.offset, volume_bytes(volume), true, request->sync,
                           output->files);
    }
    return ranks_agree(ranks, result);
}

static int64_t bytes_per_file(const struct volume_output *output) {
    return larger(1, output->request.layout == LAYOUT_PARTS ? part_bytes(output, 0)
                                                            : volume_bytes(&output->volume));
}

int64_t volume_output_piece_end(const struct volume_output *output, int64_t at, int64_t liked) {
    const int64_t each = bytes_per_file(output);
    const int64_t file_start = at / each * each;
    /* Threads that share a part would only queue on its lock. */
    if (output->request.layout == LAYOUT_PARTS && !output->files[at / each].mapping)
        return file_start + each;
    const int64_t step = output->is_collective && liked >= output->stripe
                             ? liked / output->stripe * output->stripe
                             : liked;
    return file_start + smaller(each, round_up(at - file_start + 1, step));
}

status volume_output_write(struct volume_output *output, int64_t at, const void *data,
                           int64_t bytes) {
    if (output->is_collective)
        return collective_write(&output->collective, at, data, bytes);
    const int64_t each = bytes_per_file(output);
    return bulk_write(&output->files[at / each], at % each, data, bytes);
}

static status close_files(struct volume_output *output, bool complete, int threads) {
    struct failure failure = {0};
    failure_record(&failure,
                   collective_close(&output->collective, complete && output->request.sync));
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (output->parts.count > 1)
    for (int i = 0; i < MOST_PARTS; i++)
        failure_record(&failure, bulk_close(&output->files[i], complete));
    return failure_adopt(&failure);
}

static status publish(struct volume_output *output) {
    const char *path = output->request.path;
    if (output->request.layout == LAYOUT_PARTS && output->request.sync)
        parts_sync_folder(path, &output->parts);
    struct parts old;
    parts_find(path, path, &old);
    const status result = claim_publish(&output->claim, output->request.sync);
    if (!result)
        parts_remove(path, &old);
    return result;
}

status volume_output_finish(struct volume_output *output, status so_far, int threads) {
    const struct ranks *ranks = output->ranks;
    if (!ranks)
        return so_far;
    struct failure first = {0};
    failure_record(&first, so_far);
    failure_record(&first, ranks_agree(ranks, close_files(output, !so_far, threads)));
    if (!failure_happened(&first))
        failure_record(&first, ranks_agree(ranks, ranks->rank == 0 ? publish(output) : STATUS_OK));
    if (failure_happened(&first) && ranks->rank == 0)
        parts_remove(output->request.path, &output->parts);
    claim_release(&output->claim);
    output->ranks = NULL;
    return failure_adopt(&first);
}
