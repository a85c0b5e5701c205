/* A scan as a list of views, and the grid of voxels that they look at.
 *
 * Rows and columns are binned, and count among those in use. The unit of length is the width of
 * such a pixel at the origin, and an orbit's detector is scaled to stand there. A geometry is a
 * plain value that borrows its lists from a scan, so a copy may be changed to try another. */
#ifndef TOMO_GEOMETRY_GEOMETRY_H
#define TOMO_GEOMETRY_GEOMETRY_H

#include "core/box.h"
#include "core/data/scan.h"

C_DECLARATIONS_BEGIN

/* An origin and three unit vectors, right-handed and at right angles. */
struct placement {
    struct vector origin, x, y, z;
};

/* From its own coordinates to those of the space that it stands in. */
static inline struct vector placement_direction(const struct placement *place, struct vector own) {
    return vector_moved(vector_moved(vector_scaled(place->x, own.x), place->y, own.y), place->z,
                        own.z);
}

static inline struct vector placement_point(const struct placement *place, struct vector own) {
    return vector_moved(place->origin, placement_direction(place, own), 1);
}

/* And back. */
static inline struct vector placement_coordinates(const struct placement *place,
                                                  struct vector point) {
    const struct vector away = vector_difference(point, place->origin);
    return vector_of(vector_dot(away, place->x), vector_dot(away, place->y),
                     vector_dot(away, place->z));
}

/* A source and a detector that turn about z. At the angle θ, with the laminography angle φ:
 *
 *     across = (cos θ, sin θ, 0)           along = (−sin θ, cos θ, 0)
 *     rays   = cos φ·along + sin φ·z       up    = cos φ·z − sin φ·along
 *
 * With u = column − center − shift and v = aspect·(row − central_row − shift), a pixel lies at
 * (u·cos ρ − v·sin ρ)·across + (u·sin ρ + v·cos ρ)·up + height·z, where ρ is the roll. A cone's
 * source is at −source·rays + height·z. */
struct orbit {
    double source; /* 0 in a parallel beam */
    double aspect; /* the distance between rows */
    double center, central_row;
    double roll, laminography;
    /* As in struct scan. Read the last two through geometry_shift and geometry_height. */
    const double *angles;
    const struct shift *shifts;
    const double *heights;
    /* NULL, but for an orbit that was fitted to the geometry's free views: where it stands. */
    const struct placement *placement;
};

struct geometry {
    enum beam beam;
    int64_t count, rows, columns;
    struct orbit orbit;
    const struct view *free_views; /* as in struct scan; they take the place of the orbit */
    int bin, row_bin;
    int columns_left_over, rows_left_over; /* that fill no bin */
    double millimetres;                    /* in the unit of length; 0 where unknown */
};

/* Voxel (slice k, row j, column i) has its middle at x = (i − (columns − 1)/2)·width,
 * y = ((rows − 1)/2 − j)·width and z = first_height + k·thickness. */
struct voxel_grid {
    int64_t slices, rows, columns;
    double width, thickness;
    double first_height;
};

/* `center` is the axis among the scan's columns, before binning. */
struct geometry geometry_of_scan(const struct scan *scan, double center, int bin, int row_bin);
/* Only those views; they count from 0 again. */
struct geometry geometry_part(const struct geometry *geometry, struct range views);

/* An orbit with no laminography and no heights: a circle whose rays lie level. */
bool geometry_is_upright(const struct geometry *geometry);
/* An orbit with no roll and no shifts: its rows lie across the axis, and stay in place. */
bool geometry_is_straight(const struct geometry *geometry);

struct shift geometry_shift(const struct geometry *geometry, int64_t index);
double geometry_height(const struct geometry *geometry, int64_t index);
struct placement geometry_placement(const struct geometry *geometry);
/* In a parallel beam its `source` has the length 1. */
struct view geometry_view(const struct geometry *geometry, int64_t index);

/* A line integral is the sum of voxels' values times lengths, times this: the values are in 1/cm
 * where the pixel size is known. */
static inline double geometry_length_factor(const struct geometry *geometry) {
    return geometry->millimetres > 0 ? geometry->millimetres / 10 : 1;
}

/* Of the cylinder that the detector covers: half its width; or out to its far edge, where the
 * halves of a turn about an axis far off the middle are joined. */
double geometry_field_radius(const struct geometry *geometry, bool joins_halves);

/* Square slices of `size`, with slice k at the height of the orbit's row k. */
struct voxel_grid geometry_upright_grid(const struct geometry *geometry, int64_t size);

/* The row of an upright orbit that a slice is level with. It need not be whole. */
static inline double geometry_row_of_slice(const struct geometry *geometry,
                                           const struct voxel_grid *grid, int64_t slice) {
    const double height = grid->first_height + (double)slice * grid->thickness;
    return geometry->orbit.central_row + height / geometry->orbit.aspect;
}

static inline struct box voxel_grid_box(const struct voxel_grid *grid) {
    return box_of_size(grid->slices, grid->rows, grid->columns);
}

/* From the axis to a corner. */
static inline double voxel_grid_radius(const struct voxel_grid *grid) {
    return grid->width * hypot((double)grid->rows, (double)grid->columns) / 2;
}

/* Where a voxel's middle lies. Its numbers need not be whole. */
struct vector voxel_grid_point(const struct voxel_grid *grid, double slice, double row,
                               double column);

C_DECLARATIONS_END
#endif
