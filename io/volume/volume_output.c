#include "io/volume/volume_output.h"

#include "core/memory.h"
#include "io/file/files.h"
#include "io/file/input_watch.h"
#include "io/volume/checkpoint.h"
#include "io/volume/slice_chunks.h"
#include "io/volume/stores/store_list.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_first_rank(const struct volume_output *output) {
    return output->store.ranks->rank == 0;
}

static status name_files(struct volume_output *output) {
    const char *path = output->request.path;
    status result = claim_name(path, output->request.overwrite, &output->claim);
    if (!result)
        result = ledger_name(path, &output->ledger);
    if (result || !record_is_beside(path))
        return result;
    output->record_path = record_path(path);
    return output->record_path ? STATUS_OK : fail_memory("a path");
}

status volume_output_name(struct observer *observer, const struct ranks *ranks,
                          const struct output_request *request, struct volume_output *output) {
    assert(request->path);
    *output = (struct volume_output){.store = {.observer = observer,
                                               .ranks = ranks,
                                               .request = &output->request,
                                               .volume = &output->volume,
                                               .claim = &output->claim},
                                     .request = *request};
    int number = 0;
    status result = name_files(output);
    if (!result && is_first_rank(output)) {
        char *folder = path_folder(output->claim.partial);
        result = store_choose(request, folder, &number);
        free(folder);
    }
    result = ranks_agree(ranks, result);
    if (result)
        return result;
    ranks_broadcast(ranks, &number, sizeof number);
    output->form = store_numbered(number);
    output->claim.contents = output->form->contents;
    output->claim.observer = observer;
    output->store.state = memory_zeroed(1, output->form->state_bytes);
    return ranks_agree(ranks, output->store.state ? STATUS_OK : fail_memory("the output"));
}

status volume_output_check(const struct volume_output *output) {
    const status result = claim_check(&output->claim);
    if (result || !output->form->check)
        return result;
    return output->form->check(&output->store);
}

/* If it can, the output gets the earlier range and checksums. */
static bool resume(struct volume_output *output) {
    struct store *store = &output->store;
    struct ledger_head head;
    if (!ledger_read_head(&output->ledger, &head))
        return false;
    const bool same_input = head.signature.input == output->signature.input &&
                            head.slices == volume_count(&output->volume);
    const bool same_settings = head.signature.settings == output->signature.settings;
    if (!same_input || !same_settings) {
        /* The settings are named first, as another release may sign the same input otherwise. */
        log_warning(store->observer, "starting afresh: %s was begun %s", output->claim.partial,
                    same_settings ? "from another input, or before it changed"
                                  : "with other settings, or by another release");
        checkpoint_remove(output->request.path);
        return false;
    }
    store->slices_per_part = head.part_slices;
    if (output->form->resume && !output->form->resume(store))
        return false;
    memcpy(output->volume.range, head.range, sizeof head.range);
    output->volume.noise = head.noise;
    ledger_read_entries(&output->ledger, output->checksums, store->places);
    return true;
}

/* What compressed voxels will take is not known. */
static int64_t room_for_voxels(const struct volume_output *output) {
    if (output->request.compression)
        return 0;
    if (output->form->plain_bytes)
        return output->form->plain_bytes(&output->volume);
    return volume_bytes(&output->volume);
}

/* Removes what another job left, so that its space counts as free. */
static status start_afresh(struct volume_output *output) {
    const struct volume_store *form = output->form;
    struct claim *claim = &output->claim;
    const bool has_hints = form->apply_hints && output->request.hints;
    ledger_discard(&output->ledger);
    output->store.slices_per_part = 0;
    if (form->clear)
        form->clear(&output->store);
    if (!claim->is_new || has_hints) {
        claim_discard(claim);
        if (has_hints)
            form->apply_hints(&output->store);
        const status result = claim_take(claim);
        if (result)
            return result;
    }
    return file_system_check_room(claim->partial, room_for_voxels(output) + MEBIBYTE / 16,
                                  output->request.path);
}

/* On rank 0. */
static status take_or_resume(struct volume_output *output) {
    struct claim *claim = &output->claim;
    /* A solver that has yet to find the range for integers leaves an empty one, which is new. */
    const bool had_partial = access(claim->partial, F_OK) == 0;
    status result = claim_take(claim);
    if (!result && !ledger_is_there(&output->ledger))
        result = claim_check_leftover(claim);
    if (!result && claim->is_new)
        result = ledger_check_name(&output->ledger);
    if (result)
        return result;
    if (!had_partial)
        checkpoint_remove(output->request.path);
    if (claim->is_new)
        return start_afresh(output);
    const enum ledger_users users = ledger_find_users(&output->ledger);
    if (users == LEDGER_HAS_JOB)
        return claim_yield(claim);
    if (users == LEDGER_HAS_STRAGGLERS)
        log_warning(output->store.observer,
                    "starting afresh: a rank of an earlier job is still alive, and may yet write "
                    "to %s",
                    claim->partial);
    output->store.is_resumed = users == LEDGER_UNUSED && resume(output);
    return output->store.is_resumed ? ledger_take(&output->ledger) : start_afresh(output);
}

status volume_output_claim(struct volume_output *output, const struct volume *volume,
                           struct signature signature) {
    assert(output->form && !output->checksums);
    struct store *store = &output->store;
    const int64_t count = volume_count(volume);
    output->volume = *volume;
    output->signature = signature;
    output->checksums = memory_zeroed(count, sizeof *output->checksums);
    output->ledger.slices = count;
    output->ledger.chunks = output->form->cargo == CARGO_CHUNKS ? chunks_in_volume(volume) : 0;
    store->places = memory_zeroed(output->ledger.chunks, sizeof *store->places);
    status result = output->checksums && store->places ? STATUS_OK : fail_memory("the checksums");
    if (!result && is_first_rank(output) && output->form->check_volume)
        result = output->form->check_volume(volume);
    if (!result && is_first_rank(output))
        result = take_or_resume(output);
    ranks_broadcast(store->ranks, &store->is_resumed, sizeof store->is_resumed);
    output->has_work = store->is_resumed;
    result = ranks_agree(store->ranks, result);
    if (result || !store->is_resumed)
        return result;
    ranks_broadcast(store->ranks, output->volume.range, sizeof volume->range);
    ranks_broadcast(store->ranks, &output->volume.noise, sizeof volume->noise);
    ranks_broadcast(store->ranks, output->checksums, (size_t)count * sizeof(uint64_t));
    ranks_broadcast(store->ranks, store->places,
                    (size_t)output->ledger.chunks * sizeof *store->places);
    return STATUS_OK;
}

/* On rank 0. */
static status create_files(struct volume_output *output, const struct record *record) {
    const status result = claim_confirm(&output->claim);
    if (result || !output->form->create)
        return result;
    return output->form->create(&output->store, record);
}

/* On rank 0, once the files are there: a ledger says that they can be taken up. */
static status create_ledger(struct volume_output *output) {
    const struct volume *volume = &output->volume;
    const struct ledger_head head = {.signature = output->signature,
                                     .range = {volume->range[0], volume->range[1]},
                                     .noise = volume->noise,
                                     .slices = volume_count(volume),
                                     .part_slices = output->store.slices_per_part};
    const status result = claim_confirm(&output->claim);
    return result ? result : ledger_create(&output->ledger, &head);
}

status volume_output_create(struct volume_output *output, const struct record *record,
                            int threads) {
    struct store *store = &output->store;
    store->threads = threads;
    const bool is_first = is_first_rank(output);
    status result = ranks_agree(store->ranks, is_first ? create_files(output, record) : STATUS_OK);
    if (result)
        return result;
    ranks_broadcast(store->ranks, store->state, output->form->state_bytes);
    if (output->form->create_together)
        result = output->form->create_together(store);
    if (result || store->is_resumed)
        return result;
    return ranks_agree(store->ranks, is_first ? create_ledger(output) : STATUS_OK);
}

status volume_output_read(const struct volume_output *output, int64_t slice, void *data) {
    assert(slice >= 0 && slice < volume_count(&output->volume));
    const struct array voxels =
        piece_slices(&output->volume, (struct range){slice, slice + 1}, data);
    if (!output->form->pyramid)
        return output->form->read(&output->store, voxels);
    const struct volume_level full = level_of(&output->volume, 0);
    return output->form->pyramid->read(&output->store, &full, voxels, 1);
}

/* Collective. */
static void reduce_places(struct volume_output *output, enum reduction how) {
    const size_t numbers = sizeof(struct chunk_place) / sizeof(int64_t);
    ranks_reduce(output->store.ranks, output->store.places,
                 (int)((size_t)output->ledger.chunks * numbers), SAMPLE_INT64, how);
}

/* Collective. Keeps the places of only the slices that no rank is to make: those were read back. */
static void forget_stale_places(struct volume_output *output, const unsigned char *own) {
    struct chunk_place *places = output->store.places;
    const int64_t each = chunks_in_slice(&output->volume);
    for (int64_t chunk = 0; chunk < output->ledger.chunks; chunk++)
        if (own[chunk / each] || places[chunk].offset < 0 || places[chunk].bytes < 0)
            places[chunk] = (struct chunk_place){0};
    reduce_places(output, REDUCE_MIN);
}

status volume_output_start(struct volume_output *output, const unsigned char *own) {
    const struct ranks *ranks = output->store.ranks;
    forget_stale_places(output, own);
    const status result = claim_agree_opened(ranks, &output->claim, ledger_join(&output->ledger));
    if (result)
        return result;
    return claim_agree_opened(ranks, &output->claim, output->form->open(&output->store, own));
}

struct grain volume_output_grain(const struct volume_output *output, int64_t slice) {
    assert(slice >= 0 && slice < volume_count(&output->volume));
    return output->form->grain(&output->store, slice);
}

status volume_output_note(struct volume_output *output, struct range slices) {
    output->has_work = true;
    return ledger_note(&output->ledger, slices, output->checksums + slices.start);
}

status volume_output_write(const struct volume_output *output, const struct piece *piece) {
    assert(piece->count > 0 || output->form->is_collective);
    return output->form->write(&output->store, piece);
}

void volume_output_place(struct volume_output *output, struct range chunks, const int64_t *starts) {
    output->form->place(&output->store, chunks, starts);
}

status volume_output_write_chunks(const struct volume_output *output, struct range chunks,
                                  const void *data) {
    assert(range_length(chunks) > 0);
    const status result =
        ledger_note_places(&output->ledger, chunks, output->store.places + chunks.start);
    return result ? result : output->form->write_chunks(&output->store, chunks, data);
}

status volume_output_close(struct volume_output *output, status so_far, int threads) {
    struct failure first = {0};
    failure_record(&first, so_far);
    const status closed = output->form->close(&output->store, !so_far, threads);
    failure_record(&first, ranks_agree(output->store.ranks, closed));
    return failure_adopt(&first);
}

/* On rank 0. A change to the files is also the best explanation of a failure. */
static status find_interference(const struct volume_output *output, status so_far,
                                const struct name_list *inputs, bool *is_spoilt) {
    status result = watch_check(output->store.observer, inputs);
    *is_spoilt = result && watch_sees_change(inputs);
    if (!result)
        result = claim_confirm(&output->claim);
    if (result || so_far || !output->form->confirm)
        return result;
    return output->form->confirm(&output->store);
}

status volume_output_confirm(struct volume_output *output, status so_far,
                             const struct name_list *inputs) {
    const struct ranks *ranks = output->store.ranks;
    struct failure earlier = {0};
    failure_record(&earlier, so_far);
    bool is_spoilt = false;
    status result =
        is_first_rank(output) ? find_interference(output, so_far, inputs, &is_spoilt) : STATUS_OK;
    result = ranks_agree(ranks, result);
    ranks_broadcast(ranks, &is_spoilt, sizeof is_spoilt);
    if (is_spoilt)
        output->has_work = false;
    return result ? result : failure_adopt(&earlier);
}

/* Collective. */
static status publish(struct volume_output *output, const struct record *record) {
    const struct ranks *ranks = output->store.ranks;
    ranks_reduce(ranks, output->checksums, (int)volume_count(&output->volume), SAMPLE_UINT64,
                 REDUCE_BITS);
    reduce_places(output, REDUCE_MAX);
    for (int64_t chunk = 0; chunk < output->ledger.chunks; chunk++)
        output->stored_bytes += output->store.places[chunk].bytes;
    if (!is_first_rank(output))
        return ranks_agree(ranks, STATUS_OK);
    if (output->form->pyramid && output->request.compression)
        output->stored_bytes = output->form->pyramid->stored_bytes(&output->store);
    status result = claim_check_ready(&output->claim);
    if (!result)
        result = output->form->publish(&output->store, record, output->checksums);
    return ranks_agree(ranks, result);
}

/* On the rank that took the output. */
static void clear_up(struct volume_output *output, status result) {
    struct claim *claim = &output->claim;
    const bool is_own = !result || claim_is_own(claim);
    if (!is_own)
        claim->keeps_work = false;
    if (claim->keeps_work && result == STATUS_FAILED)
        log_info(output->store.observer,
                 "the slices that are done stay in %s; the same command continues from them",
                 claim->partial);
    if (claim->keeps_work)
        return;
    ledger_remove(&output->ledger);
    if (is_own)
        checkpoint_remove(output->request.path);
    if (result && output->form->abandon)
        output->form->abandon(&output->store);
}

status volume_output_finish(struct volume_output *output, status so_far,
                            const struct record *record) {
    const struct ranks *ranks = output->store.ranks;
    if (!ranks)
        return so_far;
    const bool holds_lock = output->claim.descriptor >= 0;
    const status result = so_far ? so_far : publish(output, record);
    struct failure outcome = {0};
    failure_record(&outcome, result);
    const bool has_work = ranks_any(ranks, output->has_work);
    const bool can_continue = result != STATUS_BAD_INPUT || output->store.is_resumed;
    output->claim.keeps_work = result && has_work && can_continue;
    if (holds_lock)
        clear_up(output, result);
    claim_release(&output->claim);
    ledger_close(&output->ledger);
    free(output->checksums);
    free(output->record_path);
    free(output->store.places);
    free(output->store.state);
    output->checksums = NULL;
    output->record_path = NULL;
    output->store = (struct store){0};
    return failure_adopt(&outcome);
}
