#include "io/hdf5/h5_source.h"

#include "io/frames/block_index.h"
#include "io/frames/blocks.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_write.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* About the fewest rows in a band. A block that is longer would be decoded for several bands. */
enum { BAND_LINES = 32 };

struct h5_source {
    struct h5_layout layout;
    char *name;
    hid_t dataset; /* held open for the library to read; or invalid */
};

static status fail_unwritten(const struct frame_source *source) {
    const struct h5_source *self = source->self;
    return fail_input("%s: part of %s was never written", source->path, self->name);
}

/* `position` is that of any element of the chunk. */
static status fail_damaged(const struct frame_source *source, const int64_t position[3],
                           const char *detail) {
    const struct h5_source *self = source->self;
    long long corner[3];
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = position[axis] - position[axis] % self->layout.grid.chunk[axis];
    return fail_input("%s: the chunk of %s at (%lld, %lld, %lld) is damaged: %s", source->path,
                      self->name, corner[0], corner[1], corner[2], detail);
}

/* Gives these bytes of the chunk that holds the element at `position`. */
static status read_part(const struct frame_source *source, const int64_t position[3],
                        struct range part, struct reader *reader, char *target) {
    const struct h5_layout *layout = h5_source_layout(source);
    const struct extent *extent = h5_grid_extent(&layout->grid, position);
    if (extent->bytes == 0)
        return fail_unwritten(source);
    if (source->blocks && (extent->skipped & 1) == 0) {
        const struct stored_chunk chunk = {.number = extent - layout->grid.extents,
                                           .offset = extent->offset,
                                           .bytes = extent->bytes};
        const status result = block_index_read(source, chunk, part, reader, target);
        return result == STATUS_BAD_INPUT ? fail_damaged(source, position, status_message())
                                          : result;
    }
    if (extent->bytes != h5_layout_chunk_bytes(layout))
        return fail_damaged(source, position, "it is not compressed, and has the wrong size");
    return reader_fetch(reader, source, extent->offset + part.start, range_length(part), target);
}

/* The lines of a frame that lie in one chunk are read together. */
static status read_lines(const struct frame_source *source, struct box box, struct reader *reader,
                         char *target) {
    const struct h5_grid *grid = &h5_source_layout(source)->grid;
    const int64_t *chunk = grid->chunk;
    const int64_t line_bytes = chunk[2] * sample_bytes(source->type);
    for (int64_t frame = box.frames.start; frame < box.frames.stop; frame++) {
        for (int64_t row = box.rows.start; row < box.rows.stop;) {
            const int64_t position[3] = {frame, row, box.columns.start};
            const int64_t line = frame % chunk[0] * chunk[1] + row % chunk[1];
            const int64_t count = smaller(box.rows.stop - row, chunk[1] - row % chunk[1]);
            const struct range part = {line * line_bytes, (line + count) * line_bytes};
            const status result = read_part(source, position, part, reader, target);
            if (result)
                return result;
            target += count * line_bytes;
            row += count;
        }
    }
    return STATUS_OK;
}

static status decode_chunk(const struct frame_source *source, const int64_t corner[3],
                           struct reader *reader, void *target) {
    const struct h5_layout *layout = h5_source_layout(source);
    const struct extent *extent = h5_grid_extent(&layout->grid, corner);
    const int64_t bytes = h5_layout_chunk_bytes(layout);
    if (extent->bytes > 2 * bytes + MEBIBYTE)
        return fail_damaged(source, corner, "it is far larger than its contents");
    status result = scratch_reserve(&reader->stored, larger(extent->bytes, bytes));
    if (!result)
        result = scratch_reserve(&reader->spare, bytes);
    if (!result)
        result = reader_fetch(reader, source, extent->offset, extent->bytes, reader->stored.data);
    if (result)
        return result;
    const struct filtered_chunk chunk = {
        .data = reader->stored.data, .bytes = extent->bytes, .skipped = extent->skipped};
    if (h5_filters_undo(&layout->filters, chunk, reader->spare.data, target, bytes))
        return fail_damaged(source, corner, status_message());
    return STATUS_OK;
}

static status open_dataset(const struct frame_source *source, hid_t *dataset) {
    const struct h5_source *self = source->self;
    hid_t file;
    status result = h5_open_file(source->path, &file);
    if (!result)
        result = h5_open_dataset(file, source->path, self->name, dataset);
    h5_close(file);
    return result;
}

static status read_hyperslab(hid_t dataset, const struct frame_source *source,
                             const int64_t corner[3], void *target) {
    const struct h5_grid *grid = &h5_source_layout(source)->grid;
    const hsize_t zero[3] = {0};
    int64_t lengths[3];
    hsize_t filled[3];
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = smaller(grid->chunk[axis], grid->shape[axis] - corner[axis]);
        filled[axis] = (hsize_t)lengths[axis];
    }
    hsize_t start[4];
    hsize_t count[4];
    h5_grid_unfold_position(grid, corner, start);
    h5_grid_unfold_lengths(grid, lengths, count);
    const hid_t in_file = H5Dget_space(dataset);
    const hid_t in_memory = h5_space_of(3, grid->chunk);
    const hid_t type = h5_type_of(source->type);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, zero, NULL, filled, NULL);
    const bool good = H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, target) >= 0;
    h5_close(type);
    h5_close(in_memory);
    h5_close(in_file);
    return good ? STATUS_OK : fail_damaged(source, corner, h5_error());
}

static status read_with_library(const struct frame_source *source, const int64_t corner[3],
                                void *target) {
    const struct h5_source *self = source->self;
    const bool is_held = self->dataset >= 0;
    hid_t dataset = self->dataset;
    h5_lock();
    status result = is_held ? STATUS_OK : open_dataset(source, &dataset);
    if (!result)
        result = read_hyperslab(dataset, source, corner, target);
    if (!is_held)
        h5_close(dataset);
    h5_unlock();
    return result;
}

static status read_box(const struct frame_source *source, struct box box, struct reader *reader,
                       void *target) {
    const struct h5_layout *layout = h5_source_layout(source);
    const int64_t corner[3] = {box.frames.start, box.rows.start, box.columns.start};
    if (!layout->grid.extents)
        return read_with_library(source, corner, target);
    const struct extent *extent = h5_grid_extent(&layout->grid, corner);
    if (extent->bytes == 0)
        return fail_unwritten(source);
    if (source->codec == CODEC_LIBRARY)
        return read_with_library(source, corner, target);
    const status result = frame_source_reads_lines(source)
                              ? read_lines(source, box, reader, target)
                              : decode_chunk(source, corner, reader, target);
    if (!result && layout->swapped)
        samples_swap_bytes(source->type, target, box_size(box));
    return result;
}

static int64_t next_chunk(int64_t position, int64_t length) {
    return (position / length + 1) * length;
}

static bool is_written(const struct frame_source *source, struct box box) {
    const struct h5_grid *grid = &h5_source_layout(source)->grid;
    if (!grid->extents || box_size(box) == 0)
        return true;
    const int64_t *chunk = grid->chunk;
    for (int64_t i = box.frames.start; i < box.frames.stop; i = next_chunk(i, chunk[0]))
        for (int64_t j = box.rows.start; j < box.rows.stop; j = next_chunk(j, chunk[1]))
            for (int64_t k = box.columns.start; k < box.columns.stop; k = next_chunk(k, chunk[2]))
                if (h5_grid_extent(grid, (int64_t[]){i, j, k})->bytes == 0)
                    return false;
    return true;
}

static int64_t content_bytes(const struct frame_source *source, struct box box) {
    const struct h5_layout *layout = h5_source_layout(source);
    if (!layout->filters.shrink_zeros || !layout->grid.extents)
        return 0;
    const int64_t corner[3] = {box.frames.start, box.rows.start, box.columns.start};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t length = layout->grid.chunk[axis];
        if (corner[axis] % length != 0 || length > range_length(box_along(box, axis)))
            return 0;
    }
    const struct extent *extent = h5_grid_extent(&layout->grid, corner);
    const int64_t most_for_zeros = h5_layout_chunk_bytes(layout) / 4 + 128;
    return extent->skipped == 0 && extent->bytes > most_for_zeros ? extent->bytes : 0;
}

static void let_go(struct frame_source *source) {
    struct h5_source *self = source->self;
    h5_close(self->dataset);
    self->dataset = H5I_INVALID_HID;
}

static void close_source(struct frame_source *source) {
    struct h5_source *self = source->self;
    free(self->layout.grid.extents);
    free(self->name);
    free(self);
}

static const struct frame_format h5_format = {.read = read_box,
                                              .signature = frame_source_sign_file,
                                              .close = close_source,
                                              .is_written = is_written,
                                              .content_bytes = content_bytes,
                                              .let_go = let_go};

const struct h5_layout *h5_source_layout(const struct frame_source *source) {
    assert(source->format == &h5_format);
    const struct h5_source *self = source->self;
    return &self->layout;
}

static void follow_layout(struct frame_source *source) {
    const struct h5_layout *layout = h5_source_layout(source);
    source->type = layout->type;
    source->codec = layout->codec;
    memcpy(source->shape, layout->grid.shape, sizeof source->shape);
    memcpy(source->grain, layout->grid.chunk, sizeof source->grain);
    if (source->codec == CODEC_NONE)
        source->grain[0] = source->grain[1] = 1;
}

static bool is_worth_reading_by_blocks(const struct h5_layout *layout) {
    if (!codec_shuffles_bits(layout->codec) || layout->filters.block_bytes == 0)
        return false;
    const int64_t *chunk = layout->grid.chunk;
    const int64_t chunk_bytes = h5_layout_chunk_bytes(layout);
    const int64_t size = sample_bytes(layout->type);
    int64_t longest_block = smaller(chunk[1], BAND_LINES) * chunk[2] * size;
    /* Frames that are so narrow that the usual block is too long cost little in any case. */
    if (chunk[0] == 1 && chunk[2] >= layout->grid.shape[2])
        longest_block = larger(longest_block, blocks_default_bytes(size));
    return smaller(layout->filters.block_bytes, chunk_bytes) <= longest_block &&
           block_index_can_hold(h5_grid_chunks(&layout->grid), chunk_bytes);
}

status h5_source_open(hid_t dataset, const struct h5_location *location, bool folds,
                      struct frame_source *source) {
    struct h5_source *self = malloc(sizeof *self);
    *source = (struct frame_source){
        .format = &h5_format, .self = self, .path = strdup(location->path), .descriptor = -1};
    if (!self)
        return fail_memory("a dataset's name");
    *self = (struct h5_source){.name = strdup(location->name), .dataset = H5I_INVALID_HID};
    if (!source->path || !self->name)
        return fail_memory("a dataset's name");
    const status result = h5_layout_read(dataset, location, folds, &self->layout);
    follow_layout(source);
    if (result || !is_worth_reading_by_blocks(&self->layout))
        return result;
    source->blocks = block_index_create(h5_grid_chunks(&self->layout.grid),
                                        h5_layout_chunk_bytes(&self->layout));
    return source->blocks ? STATUS_OK : fail_memory("the table of blocks");
}

void h5_source_read_as(struct frame_source *source, enum sample_type type) {
    assert(source->format == &h5_format);
    struct h5_source *self = source->self;
    h5_layout_leave_to_library(&self->layout, type);
    follow_layout(source);
    free(source->blocks);
    source->blocks = NULL;
}

status h5_source_hold(struct frame_source *source) {
    assert(source->format == &h5_format);
    struct h5_source *self = source->self;
    if (source->codec == CODEC_LIBRARY)
        return open_dataset(source, &self->dataset);
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0)
        return fail_input("cannot open %s: %s", source->path, strerror(errno));
    return STATUS_OK;
}
