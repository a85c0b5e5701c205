/* Both ways follow each ray through the padded copy. In the adjoint, each thread owns some planes
 * of one axis at a time, so that every voxel gets its terms in one order, however many there are.
 */
#include "cpu/tomo/rays.h"

#include "cpu/runtime/device.h"
#include "cpu/tomo/rays_upright.h"

#include <string.h>

enum { PIECE_FLOATS = 1 << 22, LEAST_PLANES = 16, RUN = 64 };

static int64_t scratch(struct box voxels, struct box projections) {
    (void)projections;
    return ray_piece_floats(voxels, PIECE_FLOATS);
}

static void pad(struct device *device, const struct ray_job *job) {
    const struct grid size = grid_of_box(job->voxels.box);
#pragma omp parallel for num_threads(device->threads)
    for (int row = -1; row < size.rows + RAY_PADDING - 1; row++)
        for (int column = -1; column < size.columns + RAY_PADDING - 1; column++)
            for (int slice = -1; slice < size.frames + RAY_PADDING - 1; slice++)
                job->scratch[ray_padded_place(size, column, row, slice)] =
                    ray_padded_value(job, column, row, slice);
}

static void unpad(struct device *device, const struct ray_job *job) {
    const struct grid size = grid_of_box(job->voxels.box);
#pragma omp parallel for num_threads(device->threads)
    for (int row = 0; row < size.rows; row++)
        for (int slice = 0; slice < size.frames; slice++)
            for (int column = 0; column < size.columns; column++)
                ray_deposit(ray_element(&job->voxels, column, row, slice),
                            job->scratch[ray_padded_place(size, column, row, slice)], job->how);
}

FUSED_CLONES static void sum_column(const struct ray_job *given, int frame, int column) {
    const struct ray_job job = *given;
    for (int row = 0; row < range_length(job.projections.box.rows); row++) {
        const struct ray ray = ray_of_pixel(&job, ray_view_of(&job, frame), column, row);
        const struct ray_walk walk = ray_walk_of(&job, &ray);
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int plane = walk.first; plane < walk.stop; plane++)
            sum += ray_sample(job.scratch, &walk, plane);
        ray_deposit(ray_element(&job.projections, column, row, frame), sum * ray.length, job.how);
    }
}

static void forward(struct device *device, const struct ray_job *job) {
    const struct grid pixels = grid_of_box(job->projections.box);
    const int64_t rows = ray_piece_rows(job->voxels.box, PIECE_FLOATS);
    for (int64_t first = 0; first == 0 || first < range_length(job->voxels.box.rows);
         first += rows) {
        struct ray_job piece = ray_piece(job, first, rows);
        piece.how = first == 0 ? job->how : DEPOSIT_ADD;
        pad(device, &piece);
        const bool is_upright = upright_suits(&piece);
#pragma omp parallel for num_threads(device->threads) schedule(dynamic, 16) collapse(2)
        for (int frame = 0; frame < pixels.frames; frame++)
            for (int column = 0; column < pixels.columns; column++) {
                if (cpu_is_interrupted(device))
                    continue;
                if (is_upright)
                    upright_sum(&piece, frame, column);
                else
                    sum_column(&piece, frame, column);
            }
    }
}

/* The transpose of ray_sample, for up to RUN planes. Only the weights vectorise. */
FORMULA void spread_run(float *padded, const struct ray_walk *walk, int first, int count,
                        float value) {
    int places[RUN];
    float weights[4][RUN];
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const struct ray_crossing at = ray_crossing_at(walk, first + i);
        places[i] = at.line + at.z.index * walk->strides.frames;
        weights[0][i] = value * (1 - at.y.fraction) * (1 - at.z.fraction);
        weights[1][i] = value * (1 - at.y.fraction) * at.z.fraction;
        weights[2][i] = value * at.y.fraction * (1 - at.z.fraction);
        weights[3][i] = value * at.y.fraction * at.z.fraction;
    }
    for (int i = 0; i < count; i++) {
        float *voxel = padded + places[i];
        voxel[0] += weights[0][i];
        voxel[walk->strides.frames] += weights[1][i];
        voxel[walk->strides.rows] += weights[2][i];
        voxel[walk->strides.rows + walk->strides.frames] += weights[3][i];
    }
}

FUSED_CLONES static void spread_column(const struct ray_job *given, int frame, int column,
                                       enum ray_axis axis, struct range planes) {
    const struct ray_job job = *given;
    for (int row = 0; row < range_length(job.projections.box.rows); row++) {
        const struct ray ray = ray_of_pixel(&job, ray_view_of(&job, frame), column, row);
        if (ray.axis != axis)
            continue;
        const struct ray_walk walk = ray_walk_of(&job, &ray);
        const float value = *ray_element(&job.projections, column, row, frame) * ray.length;
        const int stop = (int)smaller(walk.stop, planes.stop);
        for (int first = (int)larger(walk.first, planes.start); first < stop; first += RUN)
            spread_run(job.scratch, &walk, first, (int)smaller(RUN, stop - first), value);
    }
}

static void spread_view(const struct ray_job *job, int frame, enum ray_axis axis,
                        struct range planes) {
    const bool is_upright = upright_suits(job);
    for (int column = 0; column < range_length(job->projections.box.columns); column++)
        if (is_upright)
            upright_spread(job, frame, column, axis, planes);
        else
            spread_column(job, frame, column, axis, planes);
}

static void spread_along(struct device *device, const struct ray_job *job, enum ray_axis axis) {
    const struct grid pixels = grid_of_box(job->projections.box);
    const int planes = grid_facing(grid_of_box(job->voxels.box), axis).columns;
    const int shares = (int)clamped(planes / LEAST_PLANES, 1, device->threads);
#pragma omp parallel for num_threads(device->threads)
    for (int share = 0; share < shares; share++) {
        const struct range own = {planes * share / shares, planes * (share + 1) / shares};
        for (int frame = 0; frame < pixels.frames; frame++)
            if (ray_view_of(job, frame)->axes & 1 << axis && !cpu_is_interrupted(device))
                spread_view(job, frame, axis, own);
    }
}

static void adjoint(struct device *device, const struct ray_job *job) {
    const int64_t rows = ray_piece_rows(job->voxels.box, PIECE_FLOATS);
    for (int64_t first = 0; first < range_length(job->voxels.box.rows); first += rows) {
        const struct ray_job piece = ray_piece(job, first, rows);
        memset(piece.scratch, 0,
               (size_t)ray_padded_size(grid_of_box(piece.voxels.box)) * sizeof(float));
        for (enum ray_axis axis = RAY_X; axis < RAY_AXES; axis++)
            spread_along(device, &piece, axis);
        unpad(device, &piece);
    }
}

const struct ray_backend cpu_rays = {.scratch = scratch, .forward = forward, .adjoint = adjoint};
