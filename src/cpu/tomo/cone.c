/* A thread sums a small block of voxels over all views, so
 * that the sums and the part of each view that they see stay in the cache. */
#include "cpu/tomo/cone.h"

#include "cpu/runtime/device.h"

enum { WIDTH = 64, HEIGHT = 8, DEPTH = 16 };

struct block {
    int left, top, first;
    float sums[HEIGHT][DEPTH][WIDTH];
};

FORMULA void add_row(const struct cone_projection *job, int view, int row,
                     const struct block *block, float (*restrict sums)[WIDTH]) {
    const struct range inside = range_overlap(slice_columns_inside(row, job->size),
                                              (struct range){block->left, block->left + WIDTH});
    const int start = (int)inside.start - block->left;
    const int stop = (int)inside.stop - block->left;
    const float *frame = job->filtered + grid_place(job->grid, 0, 0, view);
    const struct cone_rows rows = cone_rows_of(job);
    const struct cone_view own = job->band.views[view];
    int columns[WIDTH];
    float magnifications[WIDTH];
    float lefts[WIDTH];
    float rights[WIDTH];
    for (int x = start; x < stop; x++) {
        const struct cone_ray ray = cone_ray_at(job, own, row, block->left + x);
        columns[x] = ray.column;
        magnifications[x] = ray.magnification;
        lefts[x] = ray.left;
        rights[x] = ray.right;
    }
    for (int z = 0; z < DEPTH && block->first + z < job->slices; z++) {
        const float height = (float)(job->first_slice + block->first + z) - job->band.middle_row;
#pragma omp simd
        for (int x = start; x < stop; x++)
            sums[z][x] += cone_sample(frame, rows,
                                      (struct cone_ray){.column = columns[x],
                                                        .magnification = magnifications[x],
                                                        .left = lefts[x],
                                                        .right = rights[x]},
                                      job->band.middle_row, height);
    }
}

VECTOR_CLONES static void project_block(const struct cone_projection *given, int left, int top,
                                        int first) {
    const struct cone_projection job = *given;
    const struct grid grid = {.columns = job.size, .rows = job.size, .frames = job.slices};
    const int height = (int)smaller(HEIGHT, job.size - top);
    struct block block = {.left = left, .top = top, .first = first};
    for (int view = 0; view < job.grid.frames; view++)
        for (int y = 0; y < height; y++)
            add_row(&job, view, top + y, &block, block.sums[y]);
    for (int z = 0; z < DEPTH && first + z < job.slices; z++)
        for (int y = 0; y < height; y++)
            for (int x = 0; x < WIDTH && left + x < job.size; x++)
                sample_store(job.type, job.output, grid_place(grid, left + x, top + y, first + z),
                             block.sums[y][z][x]);
}

void cpu_project_cone(struct device *device, const struct cone_projection *job) {
#pragma omp parallel for num_threads(device->threads) schedule(dynamic) collapse(3)
    for (int first = 0; first < job->slices; first += DEPTH)
        for (int top = 0; top < job->size; top += HEIGHT)
            for (int left = 0; left < job->size; left += WIDTH)
                if (!cpu_is_interrupted(device))
                    project_block(job, left, top, first);
}
