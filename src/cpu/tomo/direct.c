/* A thread adds all views to a small block of voxels, so that the sums and the part of each view
 * that they see stay in the cache. */
#include "cpu/tomo/direct.h"

#include "cpu/runtime/device.h"

static const struct grid block = {.columns = 64, .rows = 8, .frames = 8};

FORMULA void add_row(const struct direct_frames *frames, const float *frame,
                     struct homogeneous start, struct homogeneous step, int count,
                     float *restrict sums) {
#pragma omp simd
    for (int x = 0; x < count; x++)
        sums[x] += direct_sample(frames, frame, homogeneous_moved(start, step, (float)x));
}

VECTOR_CLONES static void project_block(const struct direct_projection *given, int left, int top,
                                        int first) {
    const struct direct_projection job = *given;
    const int count = (int)smaller(block.columns, job.grid.columns - left);
    const int bottom = (int)smaller(top + block.rows, job.grid.rows);
    const int stop = (int)smaller(first + block.frames, job.grid.frames);
    for (int view = 0; view < job.frames.grid.frames; view++) {
        const struct direct_matrix matrix = job.matrices[view];
        const float *frame = job.frames.values + grid_place(job.frames.grid, 0, 0, view);
        for (int z = first; z < stop; z++) {
            for (int y = top; y < bottom; y++) {
                float *sums = job.sums + grid_place(job.grid, left, y, z);
                if (job.is_first && view == 0)
                    memset(sums, 0, (size_t)count * sizeof *sums);
                const struct homogeneous start =
                    direct_project(&matrix, (float)left, (float)y, (float)(job.first_slice + z));
                add_row(&job.frames, frame, start, matrix.per_column, count, sums);
            }
        }
    }
}

void cpu_project_direct(struct device *device, const struct direct_projection *job) {
#pragma omp parallel for num_threads(device->threads) schedule(dynamic) collapse(3)
    for (int first = 0; first < job->grid.frames; first += block.frames)
        for (int top = 0; top < job->grid.rows; top += block.rows)
            for (int left = 0; left < job->grid.columns; left += block.columns)
                if (direct_field_meets(&job->field, block, left, top, job->first_slice + first) &&
                    !cpu_is_interrupted(device))
                    project_block(job, left, top, first);
}
