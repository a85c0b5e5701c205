/* Central sections of a map's transform, which are the transforms of its projections. */
#ifndef PARTICLES_SECTION_H
#define PARTICLES_SECTION_H

#include "particles/insertion.h"

/* A map's transform, padded by 2: [z][y][box + 1], with its origin at 0. */
struct padded_map {
    const struct complex32 *values;
    int box;
};

/* Trilinear, at a point within the radius `box` − 1; `slopes` are the derivatives along x, y and z.
 */
FORMULA struct complex32 map_between(const struct padded_map *map, const struct grid_point *point,
                                     struct complex32 slopes[3]) {
    const int side = 2 * map->box;
    struct complex32 value = {0, 0};
    slopes[0] = slopes[1] = slopes[2] = value;
    for (int corner = 0; corner < 8; corner++) {
        const int y = point->y + (corner >> 1 & 1);
        const int z = point->z + (corner >> 2);
        const struct complex32 cell =
            map->values[((int64_t)(z < 0 ? z + side : z) * side + (y < 0 ? y + side : y)) *
                            (map->box + 1) +
                        point->x + (corner & 1)];
        float weights[3];
        for (int axis = 0; axis < 3; axis++)
            weights[axis] =
                corner >> axis & 1 ? point->fractions[axis] : 1 - point->fractions[axis];
        value.re += weights[0] * weights[1] * weights[2] * cell.re;
        value.im += weights[0] * weights[1] * weights[2] * cell.im * point->sign;
        for (int axis = 0; axis < 3; axis++) {
            const float weight = (corner >> axis & 1 ? 1.0F : -1.0F) * weights[(axis + 1) % 3] *
                                 weights[(axis + 2) % 3];
            slopes[axis].re += weight * cell.re * point->sign;
            slopes[axis].im += weight * cell.im;
        }
    }
    return value;
}

FORMULA void view_direction(const struct particle *particle, float normal[3]) {
    for (int i = 0; i < 3; i++)
        normal[i] = particle->axes[0][(i + 1) % 3] * particle->axes[1][(i + 2) % 3] -
                    particle->axes[0][(i + 2) % 3] * particle->axes[1][(i + 1) % 3];
}

#endif
