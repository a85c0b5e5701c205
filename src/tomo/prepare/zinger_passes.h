/* The formulas that remove zingers: bright spots that a stray photon leaves in one frame.
 *
 * A spot's peak is found against the ring of pixels around it, which its own skirt hardly reaches.
 * Unless it stands quite alone, it is the sample's if the next projection has it too. Then the peak
 * and the skirt get the background. All heights are amplitudes (see struct frames).
 * Medians are taken only for the few pixels that pass a cheap test. */
#ifndef TOMO_PREPARE_ZINGER_PASSES_H
#define TOMO_PREPARE_ZINGER_PASSES_H

#include "tomo/prepare/surroundings.h"

#include <stdlib.h>

/* A row is cut into tiles, each with its own noise. */
enum { ZINGER_TILE = 32 };
/* How far a spot's skirt is followed beyond the pixels that are peaks. */
enum { ZINGER_SKIRT = 2 };
/* A scintillator's blur hardly couples the noise of pixels so far apart. */
enum { ZINGER_NOISE_STEP = 2 };
/* The second round finds the zingers that others beside them had hidden. */
enum { ZINGER_ROUNDS = 2 };

enum zinger_peak { PEAK_NONE, PEAK_SHARP, PEAK_BLURRED };

/* The frame that shows whether a bright detail is the sample's. */
enum zinger_witness {
    WITNESS_NONE,
    WITNESS_PAIR,  /* the other of frames 2n and 2n + 1 */
    WITNESS_ITSELF /* there is no other, so all doubtful details stay */
};

struct zingers {
    struct frames frames;
    struct grid tiles;
    int radius; /* of the ring */
    float threshold;
    enum zinger_witness witness;
    float *noise;      /* of each tile, as a standard deviation */
    uint8_t *peaks;    /* a zinger_peak for each pixel */
    uint8_t *has_peak; /* for each tile: there is one in it, or within a skirt along its row */
    float *mended;     /* the amplitudes afterwards */
};

FORMULA int zinger_tiles(int columns) {
    return (columns + ZINGER_TILE - 1) / ZINGER_TILE;
}

/* The noise of a tile, from differences along the row of differences between two rows, in which
 * little is left of a sample. A lone row has second differences instead. Those of spots and edges
 * are left out by and by. It runs over the tiles. */
struct zinger_noise_pass {
    struct zingers zingers;
};

FORMULA int zinger_noise_at(const struct zinger_noise_pass *pass, int x, int y, int z) {
    enum { TRIMS = 4 };
    const struct frames *frames = &pass->zingers.frames;
    const int columns = frames->grid.columns;
    const struct surroundings start = surroundings_of(frames, 0, y, z);
    const int down = step_inside(ZINGER_NOISE_STEP, start.up, start.down);
    const float *row = start.pixel;
    const float *other = row + down * columns;
    const int other_shift = down == 0 ? ZINGER_NOISE_STEP : 0;
    /* Of Gaussian noise, the mean that is left is 0.745·√6 or 0.745·√4 standard deviations. */
    const float mean_per_deviation = down == 0 ? 1.82F : 1.49F;
    const int first = (int)larger(0, smaller(x * ZINGER_TILE, columns - ZINGER_TILE));
    float sizes[ZINGER_TILE];
    for (int i = 0; i < ZINGER_TILE; i++) {
        const int right = within(first + i, columns);
        const int left = within(right - ZINGER_NOISE_STEP, columns);
        sizes[i] = fabsf(row[right] - row[left] - other[within(right + other_shift, columns)] +
                         other[within(left + other_shift, columns)]);
    }
    float mean = INFINITY;
    for (int trim = 0; trim <= TRIMS; trim++) {
        float sum = 0;
        float count = 0;
        for (int i = 0; i < ZINGER_TILE; i++) {
            const bool is_kept = sizes[i] <= 3 * mean && i < columns;
            sum += is_kept ? sizes[i] : 0.0F;
            count += is_kept ? 1.0F : 0.0F;
        }
        mean = sum / count;
    }
    pass->zingers.noise[grid_place(pass->zingers.tiles, x, y, z)] = mean / mean_per_deviation;
    return COUNT_NOTHING;
}

/* The median of three rows that are so far apart that one spot cannot raise two of them. */
FORMULA float noise_around(const struct zingers *zingers, const struct surroundings *around, int x,
                           int y, int z) {
    const float *own = zingers->noise + grid_place(zingers->tiles, x / ZINGER_TILE, y, z);
    const int up = step_inside(-(zingers->radius + 1), around->up, around->down);
    const int down = step_inside(zingers->radius + 1, around->up, around->down);
    const float above = own[up * zingers->tiles.columns];
    const float below = own[down * zingers->tiles.columns];
    return confined(*own, lower(above, below), higher(above, below));
}

/* By how much a pixel stands above the four that are `radius` away. */
FORMULA float prominence(const struct frames *frames, int radius, int x, int y, int z) {
    const struct surroundings around = surroundings_of(frames, x, y, z);
    return *around.pixel - (beside(&around, -radius, 0) + beside(&around, radius, 0) +
                            beside(&around, 0, -radius) + beside(&around, 0, radius)) /
                               4;
}

/* The frame that witnesses for frame z, or −1. The last of an odd number has only itself. */
FORMULA int witness_of(const struct zingers *zingers, int z) {
    if (zingers->witness == WITNESS_NONE)
        return -1;
    return zingers->witness == WITNESS_PAIR ? within(z ^ 1, zingers->frames.grid.frames) : z;
}

/* A pore is in the next projection too, a few columns on, and a zinger is not. */
FORMULA bool is_seen_again(const struct zingers *zingers, int x, int y, int z, int witness) {
    const struct frames *frames = &zingers->frames;
    const float own = prominence(frames, zingers->radius, x, y, z);
    const int motion = zingers->radius + 1;
    for (int shift = -motion; shift <= motion; shift++) {
        const int column = within(x + shift, frames->grid.columns);
        if (prominence(frames, zingers->radius, column, y, witness) > 0.6F * own)
            return true;
    }
    return false;
}

/* A fringe's height changes as it moves across the pixels, but somewhere nearby it is as high. */
FORMULA float highest_near(const struct zingers *zingers, int x, int y, int z) {
    const struct surroundings around = surroundings_of(&zingers->frames, x, y, z);
    const int rows = zingers->radius > 1 ? 2 : 1;
    float most = 0;
    for (int down = -rows; down <= rows; down++)
        for (int across = -rows - 1; across <= rows + 1; across++)
            most = higher(most, beside(&around, across, down));
    return most;
}

/* A faint skirt all around, or a strong one on any side. An edge under the peak gives neither. */
FORMULA bool has_skirt(const struct surroundings *around, float ground, float excess) {
    const float along = (beside(around, -1, 0) + beside(around, 1, 0)) / 2;
    const float down = (beside(around, 0, -1) + beside(around, 0, 1)) / 2;
    return lower(along, down) - ground > excess / 20 ||
           ring_range_of(around, 1).top - ground > excess / 6;
}

/* For a pixel that has passed the cheap test. */
FORMULA enum zinger_peak judge_peak(const struct zingers *zingers, float noise, float least, int x,
                                    int y, int z) {
    /* No lone detail of a sample makes the transmission half as high again. */
    const float sure_excess = 0.22F;
    const struct surroundings around = surroundings_of(&zingers->frames, x, y, z);
    const int radius = zingers->radius;
    const struct ring_levels ring = ring_levels_of(&around, radius);
    const float background = ring.median;
    const float excess = *around.pixel - background;
    /* On the bright side of an edge, half of the ring is as high as the pixel. */
    if (excess <= least || *around.pixel - ring.quartile < higher(least * 2 / 3, excess / 6))
        return PEAK_NONE;
    if (ridge_height(&around, radius, 1, 4 * radius) - background > excess / 3)
        return PEAK_NONE;
    const bool is_blurred = has_skirt(&around, background + noise, excess);
    const bool is_shallow = around.up + around.down < radius;
    /* Too few rows do not tell a soft spot from a crack that runs through them. */
    if (is_shallow && is_blurred && excess < sure_excess / 2 * background)
        return PEAK_NONE;
    const enum zinger_peak peak = is_blurred ? PEAK_BLURRED : PEAK_SHARP;
    const struct ring_range range = ring_range_of(&around, radius);
    const float roughness =
        range.top - lower(range.bottom, ring_range_of(&around, 1).bottom) - 2 * noise;
    const bool is_alone = higher(roughness, background - ring.lowest - 2 * noise) < excess / 4;
    const bool is_tall = excess > sure_excess * background && !is_shallow;
    const int witness = witness_of(zingers, z);
    if (witness < 0 || (is_alone && (!is_blurred || is_tall)))
        return peak;
    if (roughness > excess / 4 && highest_near(zingers, x, y, witness) > *around.pixel - excess / 2)
        return PEAK_NONE;
    return is_seen_again(zingers, x, y, z, witness) ? PEAK_NONE : peak;
}

struct zinger_find_pass {
    struct zingers zingers;
};

FORMULA int zinger_find_at(const struct zinger_find_pass *pass, int x, int y, int z) {
    /* Where there is no noise, a zinger must still raise the transmission by 1%. */
    const float least_share = 0.005F;
    const struct zingers *zingers = &pass->zingers;
    const struct surroundings around = surroundings_of(&zingers->frames, x, y, z);
    const float noise = noise_around(zingers, &around, x, y, z);
    const float least = zingers->threshold * noise + least_share * *around.pixel;
    const float highest_ridge = *around.pixel - least * 2 / 3;
    const int radius = zingers->radius;
    const bool stands_out =
        zingers->frames.rows[y].is_lit &&
        lower(beside(&around, -radius, 0), beside(&around, radius, 0)) < highest_ridge &&
        ridge_height(&around, radius, radius, 4) < highest_ridge;
    zingers->peaks[grid_place(zingers->frames.grid, x, y, z)] =
        (uint8_t)(stands_out ? judge_peak(zingers, noise, least, x, y, z) : PEAK_NONE);
    return COUNT_NOTHING;
}

/* Lets most pixels skip the search for a peak nearby. It runs over the tiles. */
struct zinger_tiles_pass {
    struct zingers zingers;
};

FORMULA int zinger_tiles_at(const struct zinger_tiles_pass *pass, int x, int y, int z) {
    const struct zingers *zingers = &pass->zingers;
    const struct grid grid = zingers->frames.grid;
    const uint8_t *peaks = zingers->peaks + grid_place(grid, 0, y, z);
    const int last = within((x + 1) * ZINGER_TILE - 1 + ZINGER_SKIRT, grid.columns);
    bool has_peak = false;
    for (int column = within(x * ZINGER_TILE - ZINGER_SKIRT, grid.columns); column <= last;
         column++)
        has_peak |= peaks[column] == PEAK_BLURRED;
    zingers->has_peak[grid_place(zingers->tiles, x, y, z)] = has_peak;
    return COUNT_NOTHING;
}

/* The pixels to the nearest blurred peak; more than ZINGER_SKIRT, if this is in no spot. */
FORMULA int distance_to_spot(const struct zingers *zingers, int x, int y, int z) {
    const struct grid grid = zingers->frames.grid;
    const struct row_light *light = &zingers->frames.rows[y];
    const int top = y - ZINGER_SKIRT > light->top ? y - ZINGER_SKIRT : light->top;
    const int bottom = y + ZINGER_SKIRT < light->bottom ? y + ZINGER_SKIRT : light->bottom;
    int nearest = ZINGER_SKIRT + 1;
    for (int row = top; row <= bottom && light->is_lit; row++) {
        if (!zingers->has_peak[grid_place(zingers->tiles, x / ZINGER_TILE, row, z)])
            continue;
        const uint8_t *peaks = zingers->peaks + grid_place(grid, 0, row, z);
        for (int shift = -ZINGER_SKIRT; shift <= ZINGER_SKIRT; shift++)
            if (peaks[within(x + shift, grid.columns)] == PEAK_BLURRED)
                nearest = (int)smaller(nearest, larger(abs(shift), abs(row - y)));
    }
    return nearest;
}

/* A sharp peak gets the median of its neighbours. A blurred one, and each pixel of its skirt that
 * stands above the noise, is interpolated from outside the spot. */
struct zinger_mend_pass {
    struct zingers zingers;
};

FORMULA int zinger_mend_at(const struct zinger_mend_pass *pass, int x, int y, int z) {
    const struct zingers *zingers = &pass->zingers;
    const struct frames *frames = &zingers->frames;
    const int64_t place = grid_place(frames->grid, x, y, z);
    const float own = frames->amplitudes[place];
    const int distance = distance_to_spot(zingers, x, y, z);
    const bool is_blurred = distance <= ZINGER_SKIRT;
    zingers->mended[place] = own;
    if (!is_blurred && zingers->peaks[place] == PEAK_NONE)
        return COUNT_NOTHING;
    const struct surroundings around = surroundings_of(frames, x, y, z);
    const float noise = noise_around(zingers, &around, x, y, z);
    struct background under = {.value = 0, .doubt = 0};
    if (is_blurred)
        under = background_along_edges(&around, zingers->radius + 1, noise);
    else
        under.value = ring_levels_of(&around, 1).median;
    const float background = under.value;
    if (own - background <= higher(noise, distance > 1 ? under.doubt : 0.0F))
        return COUNT_NOTHING;
    zingers->mended[place] = background;
    if (frames->values)
        frames->values[place] = -2 * quick_log(background);
    if (frames->weights)
        frames->weights[place] = 0;
    return zingers->peaks[place] == PEAK_NONE ? COUNT_NOTHING : counted(frames, y, z, COUNT_ZINGER);
}

#endif
