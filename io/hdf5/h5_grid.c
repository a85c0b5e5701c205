#include "io/hdf5/h5_grid.h"

#include "core/numbers.h"

#include <assert.h>

static int64_t signed_of(hsize_t number) {
    return number < INT64_MAX ? (int64_t)number : INT64_MAX;
}

/* Copies the last axes, which are not folded. Axes that the dataset lacks get `absent`. */
static void take_last_axes(const struct h5_grid *grid, const hsize_t *own, int64_t absent,
                           int64_t folded[3]) {
    const int count = grid->inner > 0 ? grid->rank - 2 : grid->rank;
    for (int back = 1; back <= 3; back++)
        folded[3 - back] = back <= count ? signed_of(own[grid->rank - back]) : absent;
}

void h5_grid_fold_position(const struct h5_grid *grid, const hsize_t *own, int64_t folded[3]) {
    take_last_axes(grid, own, 0, folded);
    if (grid->inner > 0)
        folded[0] = signed_of(own[0]) * grid->inner + signed_of(own[1]);
}

void h5_grid_fold_lengths(const struct h5_grid *grid, const hsize_t *own, int64_t folded[3]) {
    take_last_axes(grid, own, 1, folded);
    if (grid->inner > 0)
        folded[0] = checked_product(signed_of(own[0]), signed_of(own[1]));
}

static void give_last_axes(const struct h5_grid *grid, const int64_t folded[3], hsize_t own[4]) {
    for (int back = 1; back <= grid->rank && back <= 3; back++)
        own[grid->rank - back] = (hsize_t)folded[3 - back];
}

void h5_grid_unfold_position(const struct h5_grid *grid, const int64_t folded[3], hsize_t own[4]) {
    give_last_axes(grid, folded, own);
    if (grid->inner > 0) {
        own[0] = (hsize_t)(folded[0] / grid->inner);
        own[1] = (hsize_t)(folded[0] % grid->inner);
    }
}

void h5_grid_unfold_lengths(const struct h5_grid *grid, const int64_t folded[3], hsize_t own[4]) {
    give_last_axes(grid, folded, own);
    if (grid->inner > 0) {
        own[0] = (hsize_t)divide_up(folded[0], grid->inner);
        own[1] = (hsize_t)smaller(folded[0], grid->inner);
    }
}

int64_t h5_grid_chunks(const struct h5_grid *grid) {
    int64_t chunks = 1;
    for (int axis = 0; axis < 3; axis++)
        chunks = checked_product(chunks, (grid->shape[axis] - 1) / grid->chunk[axis] + 1);
    return chunks;
}

struct extent *h5_grid_extent(const struct h5_grid *grid, const int64_t position[3]) {
    assert(grid->extents);
    int64_t number = 0;
    for (int axis = 0; axis < 3; axis++)
        number = number * divide_up(grid->shape[axis], grid->chunk[axis]) +
                 position[axis] / grid->chunk[axis];
    return &grid->extents[number];
}
