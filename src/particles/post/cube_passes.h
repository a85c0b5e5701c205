/* The formulas that mask, compare and filter maps. A pass on a transform runs over its
 * spectrum_grid, and one on a map over its map_grid. */
#ifndef PARTICLES_POST_CUBE_PASSES_H
#define PARTICLES_POST_CUBE_PASSES_H

#include "core/random.h"
#include "particles/cube.h"
#include "tomo/grid.h"

FORMULA struct grid map_grid(int box) {
    const struct grid grid = {.columns = box, .rows = box, .frames = box};
    return grid;
}

FORMULA struct grid spectrum_grid(int box) {
    const struct grid grid = {.columns = box / 2 + 1, .rows = box, .frames = box};
    return grid;
}

FORMULA struct complex32 *cube_coefficient(struct cube cube, int x, int y, int z) {
    return cube.data + grid_place(spectrum_grid(cube.side), x, y, z);
}

FORMULA float *cube_voxel(struct cube cube, int x, int y, int z) {
    return (float *)cube_coefficient(cube, 0, y, z) + x;
}

FORMULA int frequency_squared(int box, int x, int place_y, int place_z) {
    const int y = signed_frequency(place_y, box);
    const int z = signed_frequency(place_z, box);
    return x * x + y * y + z * z;
}

/* Fills a cube with the mean of two maps, which may be the same one. */
struct cube_load_pass {
    const float *first, *second;
    struct cube cube;
};

FORMULA int cube_load_at(const struct cube_load_pass *pass, int x, int y, int z) {
    const int64_t place = grid_place(map_grid(pass->cube.side), x, y, z);
    const int box = pass->cube.side;
    *cube_voxel(pass->cube, x, y, z) = 0.5F * pass->first[place] + 0.5F * pass->second[place];
    /* cuFFT reads a row's padding, though it makes no use of it. */
    if (box + x < 2 * (box / 2 + 1))
        *cube_voxel(pass->cube, box + x, y, z) = 0;
    return COUNT_NOTHING;
}

struct cube_store_pass {
    struct cube cube;
    float *map;
};

FORMULA int cube_store_at(const struct cube_store_pass *pass, int x, int y, int z) {
    pass->map[grid_place(map_grid(pass->cube.side), x, y, z)] = *cube_voxel(pass->cube, x, y, z);
    return COUNT_NOTHING;
}

/* The solvent's level is arbitrary. If it stayed, both halves would share the mask's own shape. */
struct cube_mask_pass {
    const float *mask;
    const float *solvent; /* one value */
    struct cube cube;
};

FORMULA int cube_mask_at(const struct cube_mask_pass *pass, int x, int y, int z) {
    float *value = cube_voxel(pass->cube, x, y, z);
    *value = (*value - *pass->solvent) * pass->mask[grid_place(map_grid(pass->cube.side), x, y, z)];
    return COUNT_NOTHING;
}

/* Sums over the coefficients a and b of two transforms, in a shell of rounded radius. */
struct shell_sums {
    double count;
    double cross, first, second; /* of Re(a·b*), |a|² and |b|² */
    double products;             /* of |a|²·|b|² */
    double amplitude;            /* of |a + b|/2 */
};

FORMULA void shell_sums_add(struct shell_sums *sums, struct complex32 a, struct complex32 b,
                            double count) {
    const double cross = (double)a.re * b.re + (double)a.im * b.im;
    const double first = (double)a.re * a.re + (double)a.im * a.im;
    const double second = (double)b.re * b.re + (double)b.im * b.im;
    sums->count += count;
    sums->cross += count * cross;
    sums->first += count * first;
    sums->second += count * second;
    sums->products += count * first * second;
    sums->amplitude += count * sqrt(fabs(first + second + 2 * cross)) / 2;
}

/* An element is the ring in which a shell meets a plane. It has sums of its own, [plane][shell], so
 * every run adds in the same order. */
struct cube_rings_pass {
    struct cube first, second;
    struct shell_sums *sums;
};

FORMULA int cube_rings_at(const struct cube_rings_pass *pass, int shell, int plane, int unused) {
    (void)unused;
    const int box = pass->first.side;
    /* The squared radii that round to the shell. */
    const int least = shell == 0 ? 0 : shell * shell - shell + 1;
    const int most = shell * shell + shell;
    struct shell_sums sums = {0, 0, 0, 0, 0, 0};
    for (int y = 0; y < box; y++) {
        const int across = frequency_squared(box, 0, y, plane);
        for (int x = (int)sqrtf((float)larger(0, least - across)); x * x + across <= most; x++) {
            const bool stands_for_two = x > 0 && 2 * x < box;
            if (x * x + across >= least)
                shell_sums_add(&sums, *cube_coefficient(pass->first, x, y, plane),
                               *cube_coefficient(pass->second, x, y, plane),
                               stands_for_two ? 2 : 1);
        }
    }
    pass->sums[plane * (box / 2 + 1) + shell] = sums;
    return COUNT_NOTHING;
}

/* Gives random phases to the coefficients from a radius on, and scales all for the way back. */
struct cube_randomise_pass {
    struct cube cube;
    int radius;
    uint32_t key;
    float scale;
};

FORMULA int cube_randomise_at(const struct cube_randomise_pass *pass, int x, int y, int z) {
    const int box = pass->cube.side;
    const int line = z * box + y;
    const int opposite = wrapped(-z, box) * box + wrapped(-y, box);
    /* These planes hold both of two opposite frequencies, which must stay conjugate. */
    const bool has_opposite = x == 0 || 2 * x == box;
    const bool follows = has_opposite && opposite < line;
    const bool is_real = has_opposite && opposite == line;
    struct complex32 *value = cube_coefficient(pass->cube, x, y, z);
    *value = complex_scaled(*value, pass->scale);
    if (is_real || frequency_squared(box, x, y, z) < pass->radius * pass->radius)
        return COUNT_NOTHING;
    const uint32_t key = scramble(pass->key + (uint32_t)(follows ? opposite : line)) + (uint32_t)x;
    const float angle = (float)(2 * PI * (uniform(key) - 0.5));
    *value = complex_product(*value, complex_phase(follows ? -angle : angle));
    return COUNT_NOTHING;
}

/* Multiplies by the shell's weight and by exp(growth·radius²), and by 0 beyond Nyquist. */
struct cube_filter_pass {
    struct cube cube;
    const float *weights;
    float growth, scale;
};

FORMULA int cube_filter_at(const struct cube_filter_pass *pass, int x, int y, int z) {
    const int box = pass->cube.side;
    const int squared = frequency_squared(box, x, y, z);
    const int shell = (int)smaller((int)rintf(sqrtf((float)squared)), box / 2);
    float gain = 4 * squared <= box * box ? pass->scale * pass->weights[shell] : 0.0F;
    if (gain > 0)
        gain *= expf(pass->growth * (float)squared);
    struct complex32 *value = cube_coefficient(pass->cube, x, y, z);
    *value = complex_scaled(*value, gain);
    return COUNT_NOTHING;
}

/* The squared distance from the particle starts as 0 where sign·(value − threshold) > 0. */
struct mask_seed_pass {
    struct cube cube;
    float threshold, sign;
};

FORMULA int mask_seed_at(const struct mask_seed_pass *pass, int x, int y, int z) {
    float *value = cube_voxel(pass->cube, x, y, z);
    *value = pass->sign * (*value - pass->threshold) > 0 ? 0.0F : 1e9F;
    return COUNT_NOTHING;
}

/* Spreads squared distances along y, and turns the axes so that x, y, z become y, z, x. After three
 * such passes the axes are as they were, and the distances are exact as far as `reach`. */
struct mask_spread_pass {
    struct cube from, to;
    int reach;
};

FORMULA int mask_spread_at(const struct mask_spread_pass *pass, int x, int y, int z) {
    const int last = (int)smaller(y + pass->reach, pass->from.side - 1);
    float nearest = 1e9F;
    for (int other = (int)larger(y - pass->reach, 0); other <= last; other++) {
        const float squared =
            *cube_voxel(pass->from, x, other, z) + (float)((other - y) * (other - y));
        nearest = squared < nearest ? squared : nearest;
    }
    *cube_voxel(pass->to, z, x, y) = nearest;
    return COUNT_NOTHING;
}

/* 1 as far as `margin` from the particle, and then a raised cosine of the width `edge`. */
struct mask_soften_pass {
    struct cube squared_distances;
    float margin, edge;
    float *mask;
};

FORMULA int mask_soften_at(const struct mask_soften_pass *pass, int x, int y, int z) {
    const float distance = sqrtf(*cube_voxel(pass->squared_distances, x, y, z));
    const float beyond = fmaxf(0.0F, (distance - pass->margin) / pass->edge);
    pass->mask[grid_place(map_grid(pass->squared_distances.side), x, y, z)] =
        beyond < 1 ? 0.5F + 0.5F * cosf((float)PI * beyond) : 0.0F;
    return COUNT_NOTHING;
}

#endif
