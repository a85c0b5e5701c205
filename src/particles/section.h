/* Central sections of a map's transform, which are the transforms of its projections. */
#ifndef PARTICLES_SECTION_H
#define PARTICLES_SECTION_H

#include "particles/insertion.h"

/* A map's transform, padded by 2: [z][y][box + 1], with its origin at 0. */
struct padded_map {
    const struct complex32 *values;
    int box;
};

/* The coefficients in the transform of a real image. */
FORMULA int64_t plane_length(int box) {
    return (int64_t)box * (box / 2 + 1);
}

FORMULA struct complex32 complex_difference(struct complex32 a, struct complex32 b) {
    const struct complex32 difference = {.re = a.re - b.re, .im = a.im - b.im};
    return difference;
}

FORMULA struct complex32 complex_between(struct complex32 a, struct complex32 b, float fraction) {
    const struct complex32 between = {.re = a.re + fraction * (b.re - a.re),
                                      .im = a.im + fraction * (b.im - a.im)};
    return between;
}

/* Fills in the eight cells round a point within the radius `box`, numbered as in corner_weight. */
FORMULA void map_corners(const struct padded_map *map, const struct grid_point *point,
                         struct complex32 corners[8]) {
    const int side = 2 * map->box;
    for (int pair = 0; pair < 8; pair += 2) {
        const int y = point->y + (pair >> 1 & 1);
        const int z = point->z + (pair >> 2);
        const int64_t line = (int64_t)(z + (z < 0) * side) * side + y + (y < 0) * side;
        const struct complex32 *cells = map->values + line * (map->box + 1) + point->x;
        corners[pair] = cells[0];
        corners[pair + 1] = cells[1];
    }
}

/* Between four cells of a plane: the value, and the derivatives along x and y. */
struct map_piece {
    struct complex32 value, along_x, along_y;
};

FORMULA struct map_piece piece_between(const struct complex32 corners[4],
                                       const float fractions[2]) {
    const struct complex32 first = complex_between(corners[0], corners[1], fractions[0]);
    const struct complex32 second = complex_between(corners[2], corners[3], fractions[0]);
    const struct map_piece piece = {
        .value = complex_between(first, second, fractions[1]),
        .along_x = complex_between(complex_difference(corners[1], corners[0]),
                                   complex_difference(corners[3], corners[2]), fractions[1]),
        .along_y = complex_difference(second, first)};
    return piece;
}

/* Trilinear; `slopes` are the derivatives along x, y and z. It has no loops or branches, so that a
 * CPU can take many points as one vector. */
FORMULA struct complex32 corners_between(const struct complex32 corners[8],
                                         const struct grid_point *point,
                                         struct complex32 slopes[3]) {
    const struct map_piece low = piece_between(corners, point->fractions);
    const struct map_piece high = piece_between(corners + 4, point->fractions);
    struct complex32 value = complex_between(low.value, high.value, point->fractions[2]);
    slopes[0] = complex_between(low.along_x, high.along_x, point->fractions[2]);
    slopes[1] = complex_between(low.along_y, high.along_y, point->fractions[2]);
    slopes[2] = complex_difference(high.value, low.value);
    value.im *= point->sign;
    slopes[0].re *= point->sign;
    slopes[1].re *= point->sign;
    slopes[2].re *= point->sign;
    return value;
}

FORMULA struct complex32 map_between(const struct padded_map *map, const struct grid_point *point,
                                     struct complex32 slopes[3]) {
    struct complex32 corners[8];
    map_corners(map, point, corners);
    return corners_between(corners, point, slopes);
}

/* A component of the direction of view, for a particle's axes. */
FORMULA float axes_normal(const float axes[2][3], int i) {
    return axes[0][(i + 1) % 3] * axes[1][(i + 2) % 3] -
           axes[0][(i + 2) % 3] * axes[1][(i + 1) % 3];
}

FORMULA void view_direction(const struct particle *particle, float normal[3]) {
    for (int i = 0; i < 3; i++)
        normal[i] = axes_normal(particle->axes, i);
}

#endif
