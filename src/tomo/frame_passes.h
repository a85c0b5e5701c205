/* The formulas that work on projections as images: correction, zingers, air, Paganin, binning. */
#ifndef TOMO_FRAME_PASSES_H
#define TOMO_FRAME_PASSES_H

#include "tomo/backend.h"
#include "tomo/integral.h"

/* For the integral image, a transmission of 1 is this integer. */
#define OPEN_LEVEL 65536.0F
/* The open beam beside a row is the mean over so many rows above and below it too. */
enum { AIR_REACH = 8 };

FORMULA uint32_t level_of(float transmission) {
    return (uint32_t)confined(transmission * OPEN_LEVEL + 0.5F, 1.0F, (float)INTEGRAL_TOP_LEVEL);
}

FORMULA float transmission_of(float attenuation) {
    return quick_exp(-confined(attenuation, -40.0F, 80.0F));
}

/* The mean dark, and the open beam of each series of flats. */
struct calibrate_pass {
    struct scan scan;
    struct grid grid; /* of one frame */
    const void *flats, *darks;
    float *dark, *open;
};

FORMULA int calibrate_at(const struct calibrate_pass *pass, int x, int y, int z) {
    calibrate_pixel(&pass->scan, pass->flats, pass->darks, grid_place(pass->grid, x, y, z),
                    grid_size(pass->grid), pass->dark, pass->open);
    return COUNT_NOTHING;
}

/* A flat is judged as a multiple of each pixel's lowest flat, which has the pixel's own gain but no
 * zingers. A lone flat has only its neighbours. */
struct flats {
    struct calibrate_pass all;
    float *lowest;
    uint32_t *levels; /* of `count` flats from `first` on */
    int first, count;
};

FORMULA float flat_signal(const struct calibrate_pass *all, int x, int y, int flat) {
    const float value =
        sample_load(all->scan.types[ROLE_FLAT], all->flats, grid_place(all->grid, x, y, flat));
    return value - all->dark[grid_place(all->grid, x, y, 0)];
}

FORMULA uint32_t flat_level(const struct flats *flats, int x, int y, int flat) {
    const float signal = flat_signal(&flats->all, x, y, flat);
    const float lowest = flats->lowest[grid_place(flats->all.grid, x, y, 0)];
    return level_of(is_usable(signal) && lowest > 1e-18F ? signal / lowest : 1.0F);
}

struct flat_lowest_pass {
    struct flats flats;
};

FORMULA int flat_lowest_at(const struct flat_lowest_pass *pass, int x, int y, int z) {
    const struct calibrate_pass *all = &pass->flats.all;
    const int count = (int)all->scan.frames[ROLE_FLAT];
    float lowest = flat_signal(all, x, y, 0);
    for (int flat = 1; flat < count; flat++)
        lowest = lower(lowest, flat_signal(all, x, y, flat));
    for (int side = -1; side <= 1 && count == 1; side += 2)
        lowest = lower(lowest, flat_signal(all, within(x + side, all->grid.columns), y, 0));
    pass->flats.lowest[grid_place(all->grid, x, y, z)] = lowest;
    return COUNT_NOTHING;
}

struct flat_levels_pass {
    struct flats flats;
};

FORMULA int flat_levels_at(const struct flat_levels_pass *pass, int x, int y, int z) {
    const struct flats *flats = &pass->flats;
    flats->levels[grid_place(flats->all.grid, x, y, z)] = flat_level(flats, x, y, flats->first + z);
    return COUNT_NOTHING;
}

/* Takes out of the open beam what the zingers, now gone from the levels, had added to it. */
struct flat_mend_pass {
    struct flats flats;
};

FORMULA int flat_mend_at(const struct flat_mend_pass *pass, int x, int y, int z) {
    const struct flats *flats = &pass->flats;
    const struct scan *scan = &flats->all.scan;
    const struct grid grid = flats->all.grid;
    for (int i = 0, series = 0; i < flats->count; i++) {
        const int flat = flats->first + i;
        const uint32_t level = flats->levels[grid_place(grid, x, y, i)];
        if (level == flat_level(flats, x, y, flat))
            continue;
        while (flat >= scan_flat_stop(scan, series))
            series++;
        const int frames = scan_flat_stop(scan, series) - scan_flat_stop(scan, series - 1);
        const float mended = (float)level / OPEN_LEVEL * flats->lowest[grid_place(grid, x, y, z)];
        flats->all.open[grid_place(grid, x, y, series)] +=
            (mended - flat_signal(&flats->all, x, y, flat)) / (float)frames;
    }
    return COUNT_NOTHING;
}

/* Frames being worked on. Rows outside `own` are a margin, and are not counted. */
struct frames {
    struct grid grid;
    struct range own;
    float *values;    /* line integrals; NULL for flats */
    uint32_t *levels; /* their transmissions; NULL where no integral image is needed */
    struct moments *table;
};

FORMULA int counted(const struct frames *frames, int y, int counter) {
    return y >= frames->own.start && y < frames->own.stop ? counter : COUNT_NOTHING;
}

struct correct_pass {
    struct frames frames;
    struct scan scan;
    const void *raw;
    const float *dark, *open, *flat_mix;
};

FORMULA int correct_at(const struct correct_pass *pass, int x, int y, int z) {
    const struct frames *frames = &pass->frames;
    const struct line line =
        batch_line(&pass->scan, pass->raw, dense_pitch(&pass->scan, frames->grid.rows), pass->dark,
                   pass->open, frames->grid.rows, z, pass->flat_mix[z], y);
    float value = line_measured(&line, x);
    const int fault = isnan(value) ? (int)line_fault(&line, x) : (int)COUNT_NOTHING;
    if (fault)
        value = line_repaired(&line, x);
    frames->values[grid_place(frames->grid, x, y, z)] = value;
    if (frames->levels)
        frames->levels[grid_place(frames->grid, x, y, z)] = level_of(transmission_of(value));
    return counted(frames, y, fault);
}

/* A zinger is `threshold` standard deviations above the mean of the window's other pixels. It gets
 * the median of its neighbours, as the table still has them, or that mean if they are zingers too.
 */
struct zinger_pass {
    struct frames frames;
    int half_width, half_height;
    float threshold;
};

FORMULA float neighbours_median(const struct frames *frames, int x, int y, int z) {
    const struct window near = window_around(frames->grid, x, y, 1, 1);
    float levels[8] = {0};
    int count = 0;
    for (int row = near.top; row <= near.bottom; row++) {
        for (int column = near.left; column <= near.right; column++) {
            const struct window pixel = {column, column, row, row};
            /* Negated, so that of two middle values the darker is taken. */
            if (row != y || column != x)
                levels[count++] = -(float)integral_over(frames->table, frames->grid, pixel, z).sum;
        }
    }
    return count > 0 ? -median_of(levels, count) : OPEN_LEVEL;
}

FORMULA int zinger_at(const struct zinger_pass *pass, int x, int y, int z) {
    /* Where there is no noise, a zinger must still stand out by this share. */
    const float least_excess = 0.01F;
    const struct frames *frames = &pass->frames;
    const int64_t place = grid_place(frames->grid, x, y, z);
    const struct window window =
        window_around(frames->grid, x, y, pass->half_width, pass->half_height);
    const struct moments all = integral_over(frames->table, frames->grid, window, z);
    const uint64_t level = frames->levels[place];
    const uint64_t count = (uint64_t)window_area(window) - 1;
    const uint64_t sum = all.sum - level;
    /* Each of these is `count` times what its name says. */
    const float excess = (float)((int32_t)(count * level) - (int32_t)sum);
    const float deviation = quick_sqrt((float)(count * (all.squares - level * level) - sum * sum));
    const float most_excess =
        pass->threshold * deviation + least_excess * (float)(uint32_t)sum + (float)(uint32_t)count;
    if (excess <= most_excess)
        return COUNT_NOTHING;
    const float median = neighbours_median(frames, x, y, z);
    const bool is_inside = median * (float)(uint32_t)count - (float)(uint32_t)sum > most_excess / 2;
    const float mended = is_inside ? floorf((float)(uint32_t)sum / (float)(uint32_t)count) : median;
    frames->levels[place] = (uint32_t)mended;
    if (frames->values)
        frames->values[place] = quick_log(OPEN_LEVEL / mended);
    return counted(frames, y, COUNT_ZINGER);
}

/* Divides by the straight line between the open beam at the two edges. */
struct air_pass {
    struct frames frames;
    int columns;
    int starts[2]; /* of each edge's columns; the same, if only one edge is open */
};

FORMULA int air_at(const struct air_pass *pass, int x, int y, int z) {
    const struct frames *frames = &pass->frames;
    struct window edge = window_around(frames->grid, x, y, 0, AIR_REACH);
    float open[2];
    for (int side = 0; side < 2; side++) {
        edge.left = pass->starts[side];
        edge.right = edge.left + pass->columns - 1;
        open[side] = (float)integral_over(frames->table, frames->grid, edge, z).sum /
                     ((float)window_area(edge) * OPEN_LEVEL);
    }
    const float along = ((float)(x - pass->starts[0]) - (float)(pass->columns - 1) / 2) /
                        higher(1.0F, (float)(pass->starts[1] - pass->starts[0]));
    frames->values[grid_place(frames->grid, x, y, z)] +=
        quick_log(higher(open[0] + along * (open[1] - open[0]), 1 / OPEN_LEVEL));
    return COUNT_NOTHING;
}

/* Frames as Paganin's filter takes them: two as one complex image, with their edges repeated. */
struct padded_frames {
    struct frames frames;
    struct grid grid;
    int left, top; /* where the frames' pixel 0 lies in the image */
    struct complex32 *pairs;
};

struct pad_pass {
    struct padded_frames padded;
};

FORMULA int pad_at(const struct pad_pass *pass, int x, int y, int z) {
    const struct padded_frames *padded = &pass->padded;
    const struct grid from = padded->frames.grid;
    const int column = within(x - padded->left, from.columns);
    const int row = within(y - padded->top, from.rows);
    const float *values = padded->frames.values;
    const struct complex32 pair = {
        transmission_of(values[grid_place(from, column, row, 2 * z)]),
        transmission_of(values[grid_place(from, column, row, within(2 * z + 1, from.frames))])};
    padded->pairs[grid_place(padded->grid, x, y, z)] = pair;
    return COUNT_NOTHING;
}

/* 1/(1 + spread·|f|²), with f in cycles per pixel, and the factor of the two transforms. */
struct paganin_pass {
    struct grid grid;
    struct complex32 *pairs;
    float spread;
};

FORMULA float frequency_at(int place, int length) {
    return (float)(place <= length / 2 ? place : length - place) / (float)length;
}

FORMULA int paganin_at(const struct paganin_pass *pass, int x, int y, int z) {
    const float u = frequency_at(x, pass->grid.columns);
    const float v = frequency_at(y, pass->grid.rows);
    const float gain = 1.0F / ((1.0F + pass->spread * (u * u + v * v)) * (float)pass->grid.columns *
                               (float)pass->grid.rows);
    struct complex32 *pair = &pass->pairs[grid_place(pass->grid, x, y, z)];
    *pair = complex_scaled(*pair, gain);
    return COUNT_NOTHING;
}

/* Runs over the frames' own rows. */
struct unpad_pass {
    struct padded_frames padded;
};

FORMULA int unpad_at(const struct unpad_pass *pass, int x, int y, int z) {
    const struct padded_frames *padded = &pass->padded;
    const int row = y + (int)padded->frames.own.start;
    const struct complex32 pair =
        padded->pairs[grid_place(padded->grid, x + padded->left, row + padded->top, z / 2)];
    padded->frames.values[grid_place(padded->frames.grid, x, row, z)] =
        -quick_log(higher(z % 2 ? pair.im : pair.re, 1e-7F));
    return COUNT_NOTHING;
}

/* The mean of each bin of the frames' own rows. Line integrals add, so the values keep. */
struct bin_pass {
    struct frames frames;
    int width, height;
    struct grid grid;
    float *binned;
};

FORMULA int bin_at(const struct bin_pass *pass, int x, int y, int z) {
    const struct frames *frames = &pass->frames;
    float sum = 0;
    for (int row = y * pass->height; row < (y + 1) * pass->height; row++)
        for (int column = x * pass->width; column < (x + 1) * pass->width; column++)
            sum +=
                frames->values[grid_place(frames->grid, column, row + (int)frames->own.start, z)];
    pass->binned[grid_place(pass->grid, x, y, z)] = sum / (float)(pass->width * pass->height);
    return COUNT_NOTHING;
}

#endif
