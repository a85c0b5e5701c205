/* The sizes and tables of parallel laminography in Fourier space (laminography_passes.h). They
 * follow from the whole grid, so a voxel does not depend on the band that it is made in. */
#ifndef TOMO_ANALYTIC_LAMINOGRAPHY_H
#define TOMO_ANALYTIC_LAMINOGRAPHY_H

#include "core/memory.h"
#include "core/request/algorithm.h"
#include "tomo/analytic/laminography_passes.h"
#include "tomo/geometry/geometry.h"

/* The columns or the rows of a plane. */
struct lamino_side {
    int voxels, cells;
    int middle; /* the voxel that the transform calls 0 */
};

struct lamino_shape {
    int padded_columns, padded_rows; /* of a frame's transform */
    int first_row;                   /* of a padded frame, on the detector or beyond it */
    int planes;
    struct lamino_side columns, rows;
    float beta; /* of the gridding kernel */
    int most_views, sectors;
};

struct lamino_shape lamino_shape_of(const struct geometry *geometry, const struct voxel_grid *grid);

struct lamino_tables {
    struct lamino_frame *frames;
    struct lamino_view *views;
    int32_t *sector_starts;
    float *response;
    float *column_factors, *row_factors;
};

struct lamino_tables lamino_carve_tables(const struct lamino_shape *shape, struct carver *carver);
/* The tables are the host's. */
status lamino_fill_tables(const struct lamino_shape *shape, const struct geometry *geometry,
                          const struct voxel_grid *grid, enum filter filter,
                          const struct lamino_tables *tables);

#endif
