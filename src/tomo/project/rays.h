/* Joseph's projector, as formulas. A ray crosses the planes of voxels that lie across its steepest
 * axis. In each it takes a bilinear sample, which counts for the ray's length between two planes.
 *
 * Positions are in voxels from the grid's middle, and x, y and z follow its columns, rows and
 * slices. A pixel's u and v are its column and row from the detector's middle. */
#ifndef TOMO_PROJECT_RAYS_H
#define TOMO_PROJECT_RAYS_H

#include "core/elementary.h"
#include "tomo/grid.h"
#include "tomo/project/projector.h"

struct triple {
    float x, y, z;
};

enum ray_axis { RAY_X, RAY_Y, RAY_Z, RAY_AXES };

/* The function middle + u·column + v·row of a pixel. */
struct pixel_map {
    struct triple middle, column, row;
};

/* The function slope · position + offset. */
struct position_map {
    struct triple slope;
    float offset;
};

struct ray_view {
    /* A pixel's ray. The point is near the grid, where floats are exact enough, and no part of the
     * direction is longer than 1. */
    struct pixel_map point, direction;
    /* A position is on the ray of u = column/depth and v = row/depth. All points have depth 1. */
    struct position_map column, row, depth;
    int axes; /* a bit for each axis that may be the steepest of some ray */
};

/* One call of the projector. Its pointers are the device's. */
struct ray_job {
    const struct ray_view *views; /* all of the scan's */
    struct triple voxel_size;     /* times the factor from lengths to line integrals */
    struct triple grid_middle;    /* as a column, a row and a slice */
    float middle_column, middle_row;
    /* True if the rays of each column lie above one another, are steepest along x or y, and cross
     * the grid at least 1/RAY_MOST_REACH slices apart. */
    bool is_upright;
    struct array voxels, projections;
    enum deposit how;
    float *scratch;
};

enum { RAY_MOST_REACH = 4 };

struct ray_backend {
    /* The floats of scratch for boxes up to these. */
    int64_t (*scratch)(struct box voxels, struct box projections);
    /* These only queue their work. The box that they write is not empty. */
    void (*forward)(struct device *device, const struct ray_job *job);
    void (*adjoint)(struct device *device, const struct ray_job *job);
};

/* Exchanges x with that axis. So planes lie across x, and z stays unless it is the axis. */
FORMULA struct triple triple_facing(struct triple a, enum ray_axis axis) {
    const struct triple facing_y = {.x = a.y, .y = a.x, .z = a.z};
    const struct triple facing_z = {.x = a.z, .y = a.y, .z = a.x};
    if (axis == RAY_X)
        return a;
    return axis == RAY_Y ? facing_y : facing_z;
}

/* The same for whole numbers. */
FORMULA struct grid grid_facing(struct grid a, enum ray_axis axis) {
    const struct grid facing_y = {.columns = a.rows, .rows = a.columns, .frames = a.frames};
    const struct grid facing_z = {.columns = a.frames, .rows = a.rows, .frames = a.columns};
    if (axis == RAY_X)
        return a;
    return axis == RAY_Y ? facing_y : facing_z;
}

/* Fused, so that every kernel rounds alike, and gives a ray at 45° the same axis. */
FORMULA struct triple pixel_map_at(const struct pixel_map *map, float u, float v) {
    const struct triple value = {.x = fmaf(v, map->row.x, fmaf(u, map->column.x, map->middle.x)),
                                 .y = fmaf(v, map->row.y, fmaf(u, map->column.y, map->middle.y)),
                                 .z = fmaf(v, map->row.z, fmaf(u, map->column.z, map->middle.z))};
    return value;
}

FORMULA float position_map_at(const struct position_map *map, struct triple at) {
    return map->offset + map->slope.x * at.x + map->slope.y * at.y + map->slope.z * at.z;
}

FORMULA enum ray_axis ray_steepest(struct triple direction) {
    const float x = fabsf(direction.x);
    const float y = fabsf(direction.y);
    const float z = fabsf(direction.z);
    if (z > x && z > y)
        return RAY_Z;
    return y > x ? RAY_Y : RAY_X;
}

/* From here on, columns, rows, frames and slices count within the job's boxes. */

FORMULA float *ray_element(const struct array *array, int column, int row, int frame) {
    return (float *)array->data + frame * array->frame_pitch + row * array->row_pitch + column;
}

FORMULA void ray_deposit(float *target, float value, enum deposit how) {
    *target = how == DEPOSIT_ADD ? *target + value : value;
}

FORMULA const struct ray_view *ray_view_of(const struct ray_job *job, int frame) {
    return &job->views[job->projections.box.frames.start + frame];
}

FORMULA float ray_u(const struct ray_job *job, int column) {
    return (float)((int)job->projections.box.columns.start + column) - job->middle_column;
}

FORMULA float ray_v(const struct ray_job *job, int row) {
    return (float)((int)job->projections.box.rows.start + row) - job->middle_row;
}

FORMULA struct triple ray_voxel(const struct ray_job *job, int column, int row, int slice) {
    const struct box *box = &job->voxels.box;
    const struct triple at = {.x = (float)((int)box->columns.start + column) - job->grid_middle.x,
                              .y = (float)((int)box->rows.start + row) - job->grid_middle.y,
                              .z = (float)((int)box->frames.start + slice) - job->grid_middle.z};
    return at;
}

/* The point and the direction face the axis. */
struct ray {
    enum ray_axis axis;
    struct triple point, direction;
    float per_plane; /* 1/direction.x */
    float length;    /* between two planes */
};

FORMULA struct ray ray_of_pixel(const struct ray_job *job, const struct ray_view *view, int column,
                                int row) {
    const float u = ray_u(job, column);
    const float v = ray_v(job, row);
    const struct triple direction = pixel_map_at(&view->direction, u, v);
    const float x = direction.x * job->voxel_size.x;
    const float y = direction.y * job->voxel_size.y;
    const float z = direction.z * job->voxel_size.z;
    struct ray ray;
    ray.axis = ray_steepest(direction);
    ray.point = triple_facing(pixel_map_at(&view->point, u, v), ray.axis);
    ray.direction = triple_facing(direction, ray.axis);
    ray.per_plane = 1 / ray.direction.x;
    ray.length = sqrtf(x * x + y * y + z * z) * fabsf(ray.per_plane);
    return ray;
}

/* Rays walk through a padded copy of the voxels, as [row][column][slice]. Each side has one zero
 * before it and two after, so a position that is confined to the first two needs no other test. */
enum { RAY_PADDING = 3 };

FORMULA struct grid ray_padded_strides(struct grid voxels) {
    const int line = voxels.frames + RAY_PADDING;
    const struct grid strides = {
        .columns = line, .rows = line * (voxels.columns + RAY_PADDING), .frames = 1};
    return strides;
}

FORMULA int64_t ray_padded_size(struct grid voxels) {
    return (int64_t)(voxels.frames + RAY_PADDING) * (voxels.columns + RAY_PADDING) *
           (voxels.rows + RAY_PADDING);
}

/* Of a voxel, which may be one of the zeros. */
FORMULA int ray_padded_place(struct grid voxels, int column, int row, int slice) {
    const struct grid strides = ray_padded_strides(voxels);
    return (column + 1) * strides.columns + (row + 1) * strides.rows + slice + 1;
}

FORMULA float ray_padded_value(const struct ray_job *job, int column, int row, int slice) {
    const struct grid size = grid_of_box(job->voxels.box);
    const bool is_inside = column >= 0 && column < size.columns && row >= 0 && row < size.rows &&
                           slice >= 0 && slice < size.frames;
    return is_inside ? *ray_element(&job->voxels, column, row, slice) : 0.0F;
}

/* A position in a padded line, as the share start + step·slope of its span. A GPU confines a share
 * to 0 and 1 at no cost. */
struct ray_track {
    float start, slope;
    int span;
};

struct ray_cell {
    int index;
    float fraction;
};

FORMULA struct ray_cell ray_cell_at(struct ray_track track, float step) {
    struct ray_cell cell;
#ifdef __CUDA_ARCH__
    /* The bits of a subnormal number count multiples of 2⁻¹⁴⁹, so the product's are its whole part.
     * That is quicker than a conversion. In C these would be flushed to 0. */
    float share;
    asm("fma.rn.sat.f32 %0, %1, %2, %3;"
        : "=f"(share)
        : "f"(step), "f"(track.slope), "f"(track.start));
    asm("mul.rm.f32 %0, %1, %2;" : "=r"(cell.index) : "f"(share), "r"(track.span));
    cell.fraction = fmaf(share, (float)track.span, -(float)cell.index);
#else
    const float position =
        confined(track.start + step * track.slope, 0.0F, 1.0F) * (float)track.span;
    cell.index = (int)position;
    cell.fraction = position - (float)cell.index;
#endif
    return cell;
}

/* A ray's way through the padded copy, whose steps are the planes. */
struct ray_walk {
    struct ray_track y, z;
    struct grid strides; /* facing the ray's axis */
    int first, stop;     /* the planes in which it may meet a voxel */
};

/* `start` counts from the first of `voxels`. */
FORMULA struct ray_track ray_track_through(float start, float slope, int voxels) {
    const float share = 1 / (float)(voxels + 1);
    const struct ray_track track = {
        .start = (start + 1) * share, .slope = slope * share, .span = voxels + 1};
    return track;
}

/* Keeps the planes in which the track's share is between 0 and 1. */
FORMULA void ray_walk_narrow(struct ray_walk *walk, struct ray_track track) {
    const float steps = 1 / (fabsf(track.slope) < 1e-20F ? 1e-20F : track.slope);
    const float enters = (steps > 0 ? -track.start : 1 - track.start) * steps;
    const float first = (float)walk->first;
    const float stop = (float)walk->stop;
    const float leaves = (steps > 0 ? 1 - track.start : -track.start) * steps;
    walk->first = (int)confined(enters + 1, first, stop);
    walk->stop = (int)confined(leaves + 1, first, stop);
}

FORMULA struct ray_walk ray_walk_of(const struct ray_job *job, const struct ray *ray) {
    const struct grid voxels = grid_of_box(job->voxels.box);
    const struct grid size = grid_facing(voxels, ray->axis);
    const struct triple corner = triple_facing(ray_voxel(job, 0, 0, 0), ray->axis);
    const float slope_y = ray->direction.y * ray->per_plane;
    const float slope_z = ray->direction.z * ray->per_plane;
    const float ahead = corner.x - ray->point.x;
    struct ray_walk walk = {
        .y = ray_track_through(ray->point.y - corner.y + ahead * slope_y, slope_y, size.rows),
        .z = ray_track_through(ray->point.z - corner.z + ahead * slope_z, slope_z, size.frames),
        .strides = grid_facing(ray_padded_strides(voxels), ray->axis),
        .first = 0,
        .stop = size.columns};
    ray_walk_narrow(&walk, walk.y);
    ray_walk_narrow(&walk, walk.z);
    return walk;
}

/* Where a ray crosses a plane: between a line of voxels along z, and the next. */
struct ray_crossing {
    int line; /* its place in the padded copy */
    struct ray_cell y, z;
};

FORMULA struct ray_crossing ray_crossing_at(const struct ray_walk *walk, int plane) {
    struct ray_crossing at;
    at.y = ray_cell_at(walk->y, (float)plane);
    at.z = ray_cell_at(walk->z, (float)plane);
    at.line = (plane + 1) * walk->strides.columns + at.y.index * walk->strides.rows;
    return at;
}

FORMULA float ray_blend(float first, float second, float share) {
    return first + share * (second - first);
}

FORMULA float ray_sample(const float *padded, const struct ray_walk *walk, int plane) {
    const struct ray_crossing at = ray_crossing_at(walk, plane);
    const int up = walk->strides.frames;
#ifdef __CUDA_ARCH__
    /* Kept whole, the lines' addresses serve all rays that share them. */
    const float *near = padded + at.line;
    const float *far = near + walk->strides.rows;
    asm("" : "+l"(near), "+l"(far));
    near += at.z.index * up;
    far += at.z.index * up;
    const float low = ray_blend(__ldg(near), __ldg(far), at.y.fraction);
    const float high = ray_blend(__ldg(near + up), __ldg(far + up), at.y.fraction);
#else
    const int near = at.line + at.z.index * up;
    const int far = near + walk->strides.rows;
    const float low = ray_blend(padded[near], padded[far], at.y.fraction);
    const float high = ray_blend(padded[near + up], padded[far + up], at.y.fraction);
#endif
    return ray_blend(low, high, at.z.fraction);
}

/* The rows of voxels whose padded copy has at most that many floats; at least one. */
static inline int64_t ray_piece_rows(struct box voxels, int64_t floats) {
    const int64_t row =
        (range_length(voxels.frames) + RAY_PADDING) * (range_length(voxels.columns) + RAY_PADDING);
    return larger(1, smaller(floats / row - RAY_PADDING, range_length(voxels.rows)));
}

/* The most that ray_piece_rows lets the copy of any box up to this one take. */
static inline int64_t ray_piece_floats(struct box voxels, int64_t floats) {
    struct grid size = grid_of_box(voxels);
    const int64_t whole = ray_padded_size(size);
    size.rows = 1;
    return smaller(whole, larger(floats, ray_padded_size(size)));
}

/* The job for up to `rows` rows of its voxels, from `first` on. */
static inline struct ray_job ray_piece(const struct ray_job *job, int64_t first, int64_t rows) {
    const struct range all = job->voxels.box.rows;
    const struct range own = {all.start + first, smaller(all.start + first + rows, all.stop)};
    struct ray_job piece = *job;
    piece.voxels = array_rows(job->voxels, own);
    return piece;
}

#endif
