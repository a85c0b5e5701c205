#include "particles/map.h"

#include <assert.h>

static const float edge_width = 3;

/* 0 inside the sphere, rising to 1 outside. */
static float outside_share(int x, int y, int z, int box) {
    const int middle = box / 2;
    const int squared =
        (x - middle) * (x - middle) + (y - middle) * (y - middle) + (z - middle) * (z - middle);
    const float beyond = (sqrtf((float)squared) - (float)box / 2) / edge_width;
    if (beyond <= 0)
        return 0;
    return beyond >= 1 ? 1 : 0.5F - 0.5F * cosf((float)PI * beyond);
}

/* The images' mean level fills the padded grid evenly, and was not interpolated. So the level
 * outside the sphere comes off before the division by the gain, which would bend it into a bowl. */
void map_finish(float *map, int box, double total, int threads) {
    assert(box <= PARTICLE_MOST_BOX);
    float boosts[PARTICLE_MOST_BOX];
    for (int i = 0; i < box; i++)
        boosts[i] = (float)(1 / (2 * box * interpolation_gain(i, box)));
    /* The first four are sums outside the sphere, the others over the box. */
    enum { SHARE, RAW, BOOST, BOOSTED, ALL_BOOST, ALL_BOOSTED, SUMS };
    double sums[SUMS] = {0};
#pragma omp parallel for num_threads(threads) collapse(2) reduction(+ : sums[:SUMS])
    for (int z = 0; z < box; z++) {
        for (int y = 0; y < box; y++) {
            const float *row = map + ((int64_t)z * box + y) * box;
            for (int x = 0; x < box; x++) {
                const float boost = boosts[z] * boosts[y] * boosts[x];
                const float share = outside_share(x, y, z, box);
                sums[SHARE] += share;
                sums[RAW] += share * row[x];
                sums[BOOST] += share * boost;
                sums[BOOSTED] += share * boost * row[x];
                sums[ALL_BOOST] += boost;
                sums[ALL_BOOSTED] += boost * row[x];
            }
        }
    }
    const float level = (float)(sums[RAW] / sums[SHARE]);
    const float background = (float)((sums[BOOSTED] - level * sums[BOOST]) / sums[SHARE]);
    const float offset =
        (float)((total - sums[ALL_BOOSTED] + level * sums[ALL_BOOST]) / pow(box, 3));
#pragma omp parallel for num_threads(threads) collapse(2)
    for (int z = 0; z < box; z++) {
        for (int y = 0; y < box; y++) {
            float *row = map + ((int64_t)z * box + y) * box;
            for (int x = 0; x < box; x++) {
                const float value = (row[x] - level) * boosts[z] * boosts[y] * boosts[x];
                row[x] = value + offset + outside_share(x, y, z, box) * (background - value);
            }
        }
    }
}
