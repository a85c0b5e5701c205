/* Affine maps between the pixels of two frames, and frames on the host that are resampled by them.
 */
#ifndef TOMO_CALIBRATE_FRAME_MAP_H
#define TOMO_CALIBRATE_FRAME_MAP_H

#include "core/data/view.h"
#include "tomo/grid.h"

/* Pixel (column, row) lies at origin + column·column_step + row·row_step. */
struct frame_map {
    struct shift origin, column_step, row_step;
};

/* One that does not turn. */
struct frame_map frame_map_scaling(struct shift origin, struct shift scale);
/* Where a point goes, and a step. */
struct shift frame_map_point(const struct frame_map *map, struct shift point);
struct shift frame_map_step(const struct frame_map *map, struct shift step);
/* `first`, and then `second`. */
struct frame_map frame_map_chain(struct frame_map first, struct frame_map second);
struct frame_map frame_map_inverse(struct frame_map map);

/* One frame, as [row][column]. */
struct host_frame {
    int columns, rows;
    float *values;
};

static inline struct host_frame host_frame_of(struct grid grid, const float *frames, int frame) {
    return (struct host_frame){.columns = grid.columns,
                               .rows = grid.rows,
                               .values = (float *)frames + grid_place(grid, 0, 0, frame)};
}

/* By cubic interpolation. `map` leads from the target to the source, whose edge repeats. */
void frame_warp(struct host_frame source, const struct frame_map *map, struct host_frame target);
/* Onto fewer pixels over the same area, through a Gaussian whose σ is one of them. All are moved by
 * `offset`, which is at most half of one. `room` has frame_shrink_floats. */
void frame_shrink(struct host_frame source, struct shift offset, float *room,
                  struct host_frame target);
int64_t frame_shrink_floats(struct grid source, struct grid target);
/* Takes from each pixel the mean of those within `reach` in its row. `line` has room for a row. */
void frame_high_pass(struct host_frame frame, int reach, float *line);

#endif
