/* The formulas of direct Fourier reconstruction.
 *
 * An image's transform is a central section of the map's. Each sample F is added, trilinearly, to a
 * grid of twice the box, as CTF·F with the weight CTF². The map is the inverse transform of their
 * quotient, corrected for the interpolation. Only the half x ≥ 0 of the grid is kept. */
#ifndef PARTICLES_INSERTION_H
#define PARTICLES_INSERTION_H

#include "core/complex32.h"
#include "particles/cube.h"
#include "particles/optics.h"

struct __attribute__((aligned(16))) cell {
    float re, im, weight, unused;
};

/* A cell's weight counts as this share of its shell's mean more, which keeps noise out of cells
 * that were hardly measured and changes the others by as little. */
#define REGULARISER 1e-3F
enum { SHELL_PROBES = 2048 };

/* The sums of one half set are [z][y][x], with x from 0 to box + 1 and y, z within ±(box + 1). */
FORMULA int64_t sums_cells(int box) {
    return (int64_t)(box + 2) * (2 * box + 3) * (2 * box + 3);
}

FORMULA int64_t sums_index(int box, int x, int y, int z) {
    return ((int64_t)(z + box + 1) * (2 * box + 3) + y + box + 1) * (box + 2) + x;
}

/* True for one of each pair of opposite frequencies that lie below the image's own Nyquist
 * frequency along each axis, and inside the sphere of a map of that box. */
FORMULA bool sample_is_inserted(const struct optics_group *group, int x, int y, int box) {
    const struct frequency at = optics_frequency(group, x, y);
    return 2 * x < group->box && 2 * y > -group->box && (x > 0 || y >= 0) &&
           4 * (at.x * at.x + at.y * at.y) < (float)(box * box);
}

/* The image's transform at (x, y), with its origin moved from the corner to the particle. */
FORMULA struct complex32 centered_sample(const struct particle *particle, int x, int y, int box,
                                         struct complex32 value) {
    const int whole = (x + y) * (box / 2) % box;
    return complex_product(value, turned_by(((float)whole - (float)x * particle->origin[0] -
                                             (float)y * particle->origin[1]) /
                                            (float)box));
}

/* What the image's transform at (x, y) adds to the sums. */
FORMULA struct cell sample_contribution(const struct particle *particle,
                                        const struct optics_group *group, int x, int y,
                                        struct complex32 value) {
    const struct transfer transfer = optics_transfer(group, &particle->ctf, x, y);
    const float ctf = transfer.ctf;
    value =
        complex_product(centered_sample(particle, x, y, group->box, value), transfer.correction);
    /* The origin is its own opposite, and would count twice. */
    const float share = (x == 0 && y == 0 ? 0.5F : 1.0F) * optics_sample_area(group);
    const float gain = share * (particle->ctf.state == CTF_PREMULTIPLIED ? 1.0F : ctf);
    const struct cell cell = {
        .re = gain * value.re, .im = gain * value.im, .weight = share * ctf * ctf, .unused = 0};
    return cell;
}

/* A point of the grid among its eight cells. One with x < 0 stands for its opposite, conjugated. */
struct grid_point {
    int x, y, z;
    float fractions[3];
    float sign; /* of the imaginary part */
};

FORMULA struct grid_point grid_point_at(float x, float y, float z) {
    const float sign = x < 0 ? -1.0F : 1.0F;
    const float low[3] = {floorf(sign * x), floorf(sign * y), floorf(sign * z)};
    const struct grid_point point = {
        .x = (int)low[0],
        .y = (int)low[1],
        .z = (int)low[2],
        .fractions = {sign * x - low[0], sign * y - low[1], sign * z - low[2]},
        .sign = sign};
    return point;
}

/* `axes` are a particle's. */
FORMULA struct grid_point section_point(const float axes[2][3], struct frequency at) {
    const float u = 2 * at.x;
    const float v = 2 * at.y;
    return grid_point_at(u * axes[0][0] + v * axes[1][0], u * axes[0][1] + v * axes[1][1],
                         u * axes[0][2] + v * axes[1][2]);
}

FORMULA struct grid_point sample_point(const struct particle *particle, struct frequency at) {
    return section_point(particle->axes, at);
}

/* Bits 0, 1 and 2 of `corner` step along x, y and z. */
FORMULA float corner_weight(const struct grid_point *point, int corner) {
    return (corner & 1 ? point->fractions[0] : 1 - point->fractions[0]) *
           (corner & 2 ? point->fractions[1] : 1 - point->fractions[1]) *
           (corner & 4 ? point->fractions[2] : 1 - point->fractions[2]);
}

FORMULA int64_t corner_index(const struct grid_point *point, int corner, int box) {
    return sums_index(box, point->x + (corner & 1), point->y + (corner >> 1 & 1),
                      point->z + (corner >> 2));
}

FORMULA void cell_add(struct cell *sum, struct cell cell, float weight, float sign) {
    sum->re += weight * cell.re;
    sum->im += weight * sign * cell.im;
    sum->weight += weight * cell.weight;
}

/* The sums that a map is made from: one half set's, or both, one after the other. */
struct sums_view {
    const struct cell *cells;
    int halves, box;
};

/* Adds a cell with x ≥ 0. The plane x = 0 also gets what was put at the opposite cell. */
FORMULA void add_sums_cell(const struct sums_view *view, int x, int y, int z, float weight,
                           float sign, struct cell *sum) {
    for (int half = 0; half < view->halves; half++) {
        const struct cell *cells = view->cells + half * sums_cells(view->box);
        cell_add(sum, cells[sums_index(view->box, x, y, z)], weight, sign);
        if (x == 0)
            cell_add(sum, cells[sums_index(view->box, 0, -y, -z)], weight, -sign);
    }
}

/* Adds the sums at any point within the radius `box`. The origin holds the images' mean level,
 * which is arbitrary, so it counts for no other point. */
FORMULA void add_sums_between(const struct sums_view *view, float x, float y, float z,
                              struct cell *sum) {
    const struct grid_point point = grid_point_at(x, y, z);
    const bool is_origin = x == 0 && y == 0 && z == 0;
    for (int corner = 0; corner < 8; corner++) {
        const float weight = corner_weight(&point, corner);
        const int cell_x = point.x + (corner & 1);
        const int cell_y = point.y + (corner >> 1 & 1);
        const int cell_z = point.z + (corner >> 2);
        if (weight > 1e-5F && (is_origin || (cell_x | cell_y | cell_z) != 0))
            add_sums_cell(view, cell_x, cell_y, cell_z, weight, point.sign, sum);
    }
}

/* The weight in one of SHELL_PROBES directions that cover a half sphere evenly. */
FORMULA float probe_weight(const struct sums_view *view, int shell, int probe) {
    const float x = ((float)probe + 0.5F) / SHELL_PROBES;
    const struct complex32 around = turned_by(0.38196601F * (float)probe);
    const float radius = (float)shell * sqrtf(1 - x * x);
    struct cell sum = {0, 0, 0, 0};
    add_sums_between(view, (float)shell * x, radius * around.re, radius * around.im, &sum);
    return sum.weight;
}

/* The map's transform at a place of the padded grid, [2·box][2·box][box + 1], summed over the
 * symmetry's `rotations` (nine floats each). `shell_weights` are the means at radii 0 to box. */
FORMULA struct complex32 map_coefficient(const struct sums_view *view, const float *rotations,
                                         int order, const float *shell_weights, int x, int place_y,
                                         int place_z) {
    const int box = view->box;
    const int y = signed_frequency(place_y, 2 * box);
    const int z = signed_frequency(place_z, 2 * box);
    const int radius_squared = x * x + y * y + z * z;
    struct complex32 value = {0, 0};
    if (radius_squared >= box * box)
        return value;
    struct cell sum = {0, 0, 0, 0};
    add_sums_cell(view, x, y, z, 1, 1, &sum);
    for (const float *m = rotations + 9; m < rotations + 9 * order; m += 9)
        add_sums_between(view, m[0] * (float)x + m[1] * (float)y + m[2] * (float)z,
                         m[3] * (float)x + m[4] * (float)y + m[5] * (float)z,
                         m[6] * (float)x + m[7] * (float)y + m[8] * (float)z, &sum);
    const float weight = sum.weight + REGULARISER * (float)order *
                                          shell_weights[(int)(sqrtf((float)radius_squared) + 0.5F)];
    value.re = weight > 1e-20F ? sum.re / weight : 0.0F;
    value.im = weight > 1e-20F ? sum.im / weight : 0.0F;
    return value;
}

/* Where the map's voxel `index` of an axis lies in the padded transform's output. */
FORMULA int padded_place(int index, int box) {
    return index < box / 2 ? index - box / 2 + 2 * box : index - box / 2;
}

#endif
