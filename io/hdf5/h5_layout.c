#include "io/hdf5/h5_layout.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "io/hdf5/chunk_index.h"

#include <stdlib.h>

static const int64_t most_chunks = (int64_t)1 << 26;

static void forget_extents(struct h5_grid *grid) {
    free(grid->extents);
    grid->extents = NULL;
}

void h5_layout_leave_to_library(struct h5_layout *layout, enum sample_type type) {
    layout->codec = CODEC_LIBRARY;
    layout->type = type;
    layout->swapped = false;
    /* What is not cut into chunks is read a frame at a time. */
    if (!layout->is_chunked && layout->grid.chunk[0] > 1) {
        layout->grid.chunk[0] = 1;
        forget_extents(&layout->grid);
    }
}

static status check_rank(const struct h5_location *location, int rank, bool folds) {
    if (folds && rank != 3 && rank != 4)
        return fail_input("%s: %s has %d dimensions; a series needs 3 or 4", location->path,
                          location->name, rank);
    if (folds || rank == 2 || rank == 3)
        return STATUS_OK;
    const char *advice =
        ". --axes time:theta:y:x reads a time series, and --scanner a ring scanner's frames";
    return fail_input("%s: %s has %d dimensions; frames need 3, or 2 for a single one%s",
                      location->path, location->name, rank, rank == 4 ? advice : "");
}

static status read_shape(hid_t dataset, const struct h5_location *location, bool folds,
                         struct h5_grid *grid) {
    const hid_t space = H5Dget_space(dataset);
    hsize_t lengths[H5S_MAX_RANK] = {0};
    grid->rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    h5_close(space);
    const status result = check_rank(location, grid->rank, folds);
    if (result)
        return result;
    if (folds)
        grid->inner = lengths[1] < INT32_MAX ? larger(1, (int64_t)lengths[1]) : INT32_MAX;
    h5_grid_fold_lengths(grid, lengths, grid->shape);
    memcpy(grid->chunk, grid->shape, sizeof grid->chunk);
    return STATUS_OK;
}

static status read_type(hid_t dataset, const struct h5_location *location,
                        struct h5_layout *layout) {
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t class = H5Tget_class(type);
    if (!h5_sample_type(type, &layout->type, &layout->swapped))
        h5_layout_leave_to_library(layout, SAMPLE_FLOAT32);
    h5_close(type);
    if (class != H5T_INTEGER && class != H5T_FLOAT)
        return fail_input("%s: %s holds neither integers nor floating-point numbers",
                          location->path, location->name);
    return STATUS_OK;
}

static status choose_codec(hid_t properties, const struct h5_location *location,
                           struct h5_layout *layout) {
    layout->filters = h5_filters_of(properties, sample_bytes(layout->type));
    const enum codec compressor = layout->filters.compressor;
    if (layout->codec == CODEC_LIBRARY || compressor == CODEC_LIBRARY) {
        h5_layout_leave_to_library(layout, layout->type);
        return h5_filters_check(properties, location->path, location->name);
    }
    const bool is_shuffled_gzip = compressor == CODEC_DEFLATE && layout->filters.has_shuffle;
    layout->codec = is_shuffled_gzip ? CODEC_SHUFFLE_DEFLATE : compressor;
    return STATUS_OK;
}

/* Without filters, a chunk's stored size shows whether the header has its shape and type right. */
static status check_chunk_sizes(hid_t dataset, const struct h5_location *location,
                                const struct h5_grid *grid) {
    const hid_t type = H5Dget_type(dataset);
    const int64_t bytes = checked_product(grid->chunk[0] * grid->chunk[1] * grid->chunk[2],
                                          (int64_t)H5Tget_size(type));
    h5_close(type);
    const int64_t chunks = h5_grid_chunks(grid);
    for (int64_t i = 0; i < chunks; i++)
        if (grid->extents[i].bytes != 0 && grid->extents[i].bytes != bytes)
            return fail_input("%s: %s is damaged: a chunk has %lld bytes instead of %lld",
                              location->path, location->name, (long long)grid->extents[i].bytes,
                              (long long)bytes);
    return STATUS_OK;
}

/* False if the chunks of a series, when folded, are not runs of frames. The grid's chunks are then
 * whole steps of the first axis. */
static bool read_chunk_shape(hid_t properties, struct h5_grid *grid) {
    hsize_t lengths[4] = {1, 1, 1, 1};
    H5Pget_chunk(properties, grid->rank, lengths);
    h5_grid_fold_lengths(grid, lengths, grid->chunk);
    const bool spans_steps = (int64_t)lengths[1] == grid->inner;
    const bool divides_step = lengths[0] == 1 && grid->inner % larger(1, (int64_t)lengths[1]) == 0;
    const bool are_runs = grid->inner == 0 || spans_steps || divides_step;
    if (!are_runs)
        grid->chunk[0] = grid->inner;
    for (int axis = 0; axis < 3; axis++)
        grid->chunk[axis] = larger(1, grid->chunk[axis]);
    return are_runs;
}

static status read_chunked(hid_t dataset, hid_t properties, const struct h5_location *location,
                           struct h5_layout *layout) {
    struct h5_grid *grid = &layout->grid;
    layout->is_chunked = true;
    const bool are_runs = read_chunk_shape(properties, grid);
    const int64_t chunks = h5_grid_chunks(grid);
    if (chunks > most_chunks)
        return fail_input("%s: %s is cut into %lld chunks; the limit is %lld", location->path,
                          location->name, (long long)chunks, (long long)most_chunks);
    const status result = choose_codec(properties, location, layout);
    if (result)
        return result;
    if (!are_runs) {
        h5_layout_leave_to_library(layout, layout->type);
        return STATUS_OK;
    }
    grid->extents = memory_zeroed(chunks, sizeof *grid->extents);
    if (!grid->extents)
        return fail_memory("the table of chunks");
    if (!chunk_index_read(dataset, location->path, location->name, grid)) {
        chunk_index_read_sizes(dataset, grid);
        h5_layout_leave_to_library(layout, layout->type);
        return STATUS_OK;
    }
    unsigned options = 0;
    H5Pget_chunk_opts(properties, &options);
    if (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS)
        h5_layout_leave_to_library(layout, layout->type);
    return H5Pget_nfilters(properties) == 0 ? check_chunk_sizes(dataset, location, grid)
                                            : STATUS_OK;
}

static status read_contiguous(hid_t dataset, struct h5_layout *layout) {
    const haddr_t offset = H5Dget_offset(dataset);
    struct extent *extent = memory_zeroed(1, sizeof *extent);
    if (!extent)
        return fail_memory("the table of chunks");
    if (offset != HADDR_UNDEF && H5Dget_storage_size(dataset) > 0)
        *extent =
            (struct extent){.offset = (int64_t)offset, .bytes = h5_layout_chunk_bytes(layout)};
    layout->grid.extents = extent;
    return STATUS_OK;
}

status h5_layout_read(hid_t dataset, const struct h5_location *location, bool folds,
                      struct h5_layout *layout) {
    *layout = (struct h5_layout){0};
    status result = read_shape(dataset, location, folds, &layout->grid);
    if (!result)
        result = read_type(dataset, location, layout);
    if (result)
        return result;
    const int64_t *shape = layout->grid.shape;
    const int64_t elements = checked_product(shape[0], checked_product(shape[1], shape[2]));
    if (elements > INT64_MAX / 16)
        return fail_input("%s: %s claims more elements than a file can hold", location->path,
                          location->name);
    const hid_t properties = H5Dget_create_plist(dataset);
    const H5D_layout_t kind = H5Pget_layout(properties);
    layout->is_virtual = kind == H5D_VIRTUAL;
    layout->is_external = H5Pget_external_count(properties) > 0;
    if (kind == H5D_CHUNKED && elements > 0)
        result = read_chunked(dataset, properties, location, layout);
    else if (kind == H5D_CONTIGUOUS && !layout->is_external && layout->codec == CODEC_NONE)
        result = read_contiguous(dataset, layout);
    else
        h5_layout_leave_to_library(layout, layout->type);
    h5_close(properties);
    return result;
}
