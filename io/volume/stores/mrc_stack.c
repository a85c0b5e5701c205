/* A volume in one MRC2014 file, with its record beside it. The header holds statistics of all
 * voxels, so they are tallied as they pass, and it is written again at the end. */
#include "core/memory.h"
#include "io/frames/mrc.h"
#include "io/frames/workers.h"
#include "io/volume/stores/one_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct state {
    struct one_file file;             /* first, as one_file.h takes it for the whole state */
    struct mrc_statistics statistics; /* of this rank's voxels; once closed, of all */
};

static status check_volume(const struct volume *volume) {
    if (mrc_has_type(volume->type))
        return STATUS_OK;
    return fail_input("MRC has no mode for %s, as its bytes are signed; use --dtype uint16, or "
                      "write .tif or .h5",
                      sample_name(volume->type));
}

static status write_header(const struct store *store, const struct mrc_statistics *statistics) {
    const double angstroms = 1e4; /* in a µm */
    const struct volume *volume = store->volume;
    char label[MRC_LABEL_BYTES + 1] = "";
    text_append(label, sizeof label, MRC_VOLUME_LABEL "%s", volume_units(volume));
    if (volume_top_level(volume->type) > 0)
        text_append(label, sizeof label, " = stored * %.9g %+.9g", volume_scale(volume),
                    volume_offset(volume));
    const struct mrc_contents contents = {
        .sizes = {volume->columns, volume->rows, volume_count(volume)},
        .volume_sections = volume->trials ? 0 : volume->slices,
        .type = volume->type,
        .voxel = {angstroms * volume->voxel_size, angstroms * volume->voxel_size,
                  angstroms * volume->slice_thickness},
        .label = label};
    unsigned char header[MRC_HEADER_BYTES];
    mrc_fill_header(&contents, statistics, header);
    const struct claim *claim = store->claim;
    file_forget_pages(claim->descriptor, claim->partial);
    return file_write_at(claim->descriptor, claim->partial, header, sizeof header, 0);
}

static status create(struct store *store, const struct record *record) {
    (void)record;
    struct state *state = store->state;
    const struct claim *claim = store->claim;
    state->statistics = MRC_NO_STATISTICS;
    if (ftruncate(claim->descriptor, MRC_HEADER_BYTES + volume_bytes(store->volume)) != 0)
        return fail_run("cannot write %s: %s", claim->partial, strerror(errno));
    const status result = write_header(store, &state->statistics);
    return result ? result : one_file_reserve(store, MRC_HEADER_BYTES);
}

static void tally(const struct store *store, struct array voxels) {
    struct state *state = store->state;
    mrc_tally_samples(voxels.type, voxels.data, box_size(voxels.box), &state->statistics);
}

struct earlier_work {
    const struct store *store;
    const unsigned char *to_come; /* marks the slices that some rank will write */
};

/* The ranks take turns. */
static status tally_if_done(const void *self, int64_t turn, struct buffers *own) {
    const struct earlier_work *work = self;
    const struct store *store = work->store;
    const int64_t slice = store->ranks->rank + turn * store->ranks->size;
    if (slice >= volume_count(store->volume) || work->to_come[slice])
        return STATUS_OK;
    if (stop_is_requested(store->observer))
        return stop_now();
    status result = scratch_reserve(&own->data, volume_slice_bytes(store->volume));
    if (result)
        return result;
    const struct array voxels =
        piece_slices(store->volume, (struct range){slice, slice + 1}, own->data.data);
    result = one_file_read(store, voxels);
    if (!result)
        tally(store, voxels);
    return result;
}

/* Collective. */
static status tally_earlier_work(const struct store *store, const unsigned char *own) {
    const struct ranks *ranks = store->ranks;
    const int64_t count = volume_count(store->volume);
    unsigned char *to_come = memory_zeroed(count, 1);
    status result = ranks_agree(ranks, to_come ? STATUS_OK : fail_memory("the list of slices"));
    if (!result && to_come) {
        memcpy(to_come, own, (size_t)count);
        ranks_reduce(ranks, to_come, (int)count, SAMPLE_UINT8, REDUCE_MAX);
        const struct earlier_work work = {.store = store, .to_come = to_come};
        const struct range turns = {0, divide_up(count, ranks->size)};
        result = ranks_agree(ranks, workers_run(turns, store->threads, tally_if_done, &work));
    }
    free(to_come);
    return result;
}

static status open_file(struct store *store, const unsigned char *own) {
    const status result = store->is_resumed ? tally_earlier_work(store, own) : STATUS_OK;
    return result ? result : one_file_open(store, own);
}

static status write_piece(const struct store *store, const struct piece *piece) {
    for (int i = 0; i < piece->count; i++)
        tally(store, piece->boxes[i]);
    return one_file_write(store, piece);
}

static status close_file(struct store *store, bool is_whole, int threads) {
    struct state *state = store->state;
    struct mrc_statistics *statistics = &state->statistics;
    ranks_reduce(store->ranks, &statistics->least, 1, SAMPLE_FLOAT64, REDUCE_MIN);
    ranks_reduce(store->ranks, &statistics->most, 1, SAMPLE_FLOAT64, REDUCE_MAX);
    ranks_reduce(store->ranks, &statistics->sum, 1, SAMPLE_FLOAT64, REDUCE_SUM);
    ranks_reduce(store->ranks, &statistics->squares, 1, SAMPLE_FLOAT64, REDUCE_SUM);
    return one_file_close(store, is_whole, threads);
}

static status publish(const struct store *store, const struct record *record,
                      const uint64_t *checksums) {
    const struct state *state = store->state;
    const status result = write_header(store, &state->statistics);
    return result ? result : one_file_publish(store, record, checksums);
}

const struct volume_store mrc_stack_store = {
    .format = "MRC",
    .fits_name = path_is_mrc_name,
    .layout = LAYOUT_SINGLE,
    .state_bytes = sizeof(struct state),
    .check = one_file_check,
    .check_volume = check_volume,
    .create = create,
    .read = one_file_read,
    .open = open_file,
    .grain = one_file_grain,
    .write = write_piece,
    .close = close_file,
    .publish = publish,
};
