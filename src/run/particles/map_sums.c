#include "run/particles/map_sums.h"

#include "core/memory.h"
#include "mpi/exchange.h"

#include <stdlib.h>

enum { CELL_FLOATS = 3 };
static const int64_t piece_bytes = 8 * MEBIBYTE;

/* Some lines of the sums, each of which runs along x. */
struct piece {
    struct range lines;
    struct range places; /* of its floats, among all that travel */
    int64_t *starts;     /* of each line's floats within the piece, and their end */
    struct cell *cells;  /* on the host, once they are fetched */
};

struct transit {
    const struct map_sums *sums;
    struct piece piece;
    float *values, *outgoing;
};

static int64_t line_cells(int box) {
    return box + 2;
}

static int64_t count_lines(int box) {
    return 2 * sums_cells(box) / line_cells(box);
}

static int64_t lines_in_piece(int box) {
    return smaller(count_lines(box), piece_bytes / line_cells(box) / (int64_t)sizeof(struct cell));
}

/* Samples lie within the radius `box`, and their cells less than 2 from them. */
static int64_t cells_in_sphere(int box, int64_t line) {
    const int64_t side = 2 * box + 3;
    const int64_t y = line % side - (box + 1);
    const int64_t z = line / side % side - (box + 1);
    const int64_t room = (int64_t)(box + 2) * (box + 2) - y * y - z * z;
    return room < 0 ? 0 : smaller(line_cells(box), (int64_t)sqrt((double)room) + 1);
}

int64_t map_sums_floats(int box) {
    int64_t cells = 0;
    for (int64_t line = 0; line < count_lines(box); line++)
        cells += cells_in_sphere(box, line);
    return CELL_FLOATS * cells;
}

/* False after the last, which leaves the piece empty. */
static bool next_piece(int box, struct piece *piece) {
    const int64_t first = piece->lines.stop;
    piece->lines = (struct range){first, smaller(count_lines(box), first + lines_in_piece(box))};
    const int64_t count = range_length(piece->lines);
    for (int64_t i = 0; i < count; i++)
        piece->starts[i + 1] = piece->starts[i] + CELL_FLOATS * cells_in_sphere(box, first + i);
    piece->places = (struct range){piece->places.stop, piece->places.stop + piece->starts[count]};
    return count > 0;
}

/* Close it even after failure. */
static status transit_open(const struct map_sums *sums, struct transit *transit) {
    const int64_t lines = lines_in_piece(sums->box);
    const int64_t cells = lines * line_cells(sums->box);
    *transit = (struct transit){.sums = sums,
                                .piece.starts = memory_zeroed(lines + 1, sizeof(int64_t)),
                                .values = memory_zeroed(CELL_FLOATS * cells, sizeof(float)),
                                .outgoing = memory_zeroed(CELL_FLOATS * cells, sizeof(float))};
    if (!transit->piece.starts || !transit->values || !transit->outgoing)
        return fail_memory("the sums");
    if (!sums->cells)
        return STATUS_OK;
    struct device *device = sums->job->context->device;
    return device->backend->channels.reserve(device, 1, cells * (int64_t)sizeof(struct cell));
}

static void transit_close(struct transit *transit) {
    free(transit->piece.starts);
    free(transit->values);
    free(transit->outgoing);
}

static struct cell *on_device(const struct transit *transit) {
    return transit->sums->cells + transit->piece.lines.start * line_cells(transit->sums->box);
}

static int64_t cell_bytes(const struct transit *transit) {
    return range_length(transit->piece.lines) * line_cells(transit->sums->box) *
           (int64_t)sizeof(struct cell);
}

static status fetch_cells(struct transit *transit) {
    struct job *job = transit->sums->job;
    struct device *device = job->context->device;
    double seconds = 0;
    void *on_host = NULL;
    const status result = device->backend->channels.download(
        device, 0, on_device(transit), cell_bytes(transit), &on_host, &seconds);
    transit->piece.cells = on_host;
    job->busy[STAGE_DOWNLOAD] += seconds;
    return result;
}

/* With `is_first`, the values hold nothing yet. */
static status add_cells_to_values(struct transit *transit, bool is_first) {
    const status result = fetch_cells(transit);
    if (result)
        return result;
    const struct piece *piece = &transit->piece;
#pragma omp parallel for num_threads(transit->sums->job->threads) schedule(static, 16)
    for (int64_t line = 0; line < range_length(piece->lines); line++) {
        const struct cell *cell = piece->cells + line * line_cells(transit->sums->box);
        float *value = transit->values + piece->starts[line];
        const float *end = transit->values + piece->starts[line + 1];
        if (is_first)
            memset(value, 0, (size_t)(end - value) * sizeof *value);
        for (; value < end; value += CELL_FLOATS, cell++) {
            value[0] += cell->re;
            value[1] += cell->im;
            value[2] += cell->weight;
        }
    }
    return STATUS_OK;
}

static status add_values_to_cells(struct transit *transit) {
    status result = fetch_cells(transit);
    if (result)
        return result;
    struct job *job = transit->sums->job;
    const struct piece *piece = &transit->piece;
#pragma omp parallel for num_threads(job->threads) schedule(static, 16)
    for (int64_t line = 0; line < range_length(piece->lines); line++) {
        struct cell *cell = piece->cells + line * line_cells(transit->sums->box);
        const float *end = transit->values + piece->starts[line + 1];
        for (const float *value = transit->values + piece->starts[line]; value < end;
             value += CELL_FLOATS, cell++) {
            cell->re += value[0];
            cell->im += value[1];
            cell->weight += value[2];
        }
    }
    struct device *device = job->context->device;
    double seconds = 0;
    result = device->backend->channels.upload(device, 0, on_device(transit), cell_bytes(transit),
                                              &seconds);
    job->busy[STAGE_UPLOAD] += seconds;
    return result;
}

/* Without `take`, rank 0 keeps the total in its cells. */
static status add_own_piece(struct transit *transit, bool is_last_rank, sums_mover *take,
                            void *self) {
    const bool is_end = transit->sums->job->ranks->rank == 0;
    if (is_end && !take)
        return add_values_to_cells(transit);
    const status result = add_cells_to_values(transit, is_last_rank);
    if (result || !is_end)
        return result;
    return take(self, transit->piece.places, transit->values);
}

/* Collective over the first `workers` ranks. One that fails keeps its place in the chain, and says
 * so at the end. */
static status run_chain(struct transit *transit, int workers, sums_mover *take, void *self) {
    const struct ranks *ranks = transit->sums->job->ranks;
    const bool is_last_rank = ranks->rank == workers - 1;
    status result = STATUS_OK;
    for (bool has_piece = true; has_piece;) {
        const int64_t sent = ranks->rank > 0 ? range_length(transit->piece.places) : 0;
        float *finished = transit->values;
        transit->values = transit->outgoing;
        transit->outgoing = finished;
        has_piece = next_piece(transit->sums->box, &transit->piece);
        exchange_down(ranks, finished, sent, transit->values,
                      is_last_rank ? 0 : range_length(transit->piece.places));
        if (!result && range_length(transit->piece.places) > 0)
            result = add_own_piece(transit, is_last_rank, take, self);
    }
    return result;
}

status map_sums_export(const struct map_sums *sums, sums_mover *take, void *self) {
    const struct ranks *ranks = sums->job->ranks;
    int32_t workers = sums->cells != NULL;
    ranks_reduce(ranks, &workers, 1, SAMPLE_INT32, REDUCE_SUM);
    assert((sums->cells != NULL) == (ranks->rank < workers));
    if (workers == 1 && !take)
        return STATUS_OK;
    struct transit transit;
    status result = ranks_agree(ranks, transit_open(sums, &transit));
    if (!result && sums->cells)
        result = run_chain(&transit, workers, take, self);
    transit_close(&transit);
    return ranks_agree(ranks, result);
}

status map_sums_gather(const struct map_sums *sums) {
    return map_sums_export(sums, NULL, NULL);
}

status map_sums_import(const struct map_sums *sums, sums_mover *give, void *self) {
    struct transit transit;
    status result = transit_open(sums, &transit);
    while (!result && next_piece(sums->box, &transit.piece)) {
        if (range_length(transit.piece.places) == 0)
            continue;
        result = give(self, transit.piece.places, transit.values);
        if (!result && sums->cells)
            result = add_values_to_cells(&transit);
    }
    transit_close(&transit);
    return result;
}
