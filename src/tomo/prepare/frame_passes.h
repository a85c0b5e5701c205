/* The formulas that correct projections and bin them. */
#ifndef TOMO_PREPARE_FRAME_PASSES_H
#define TOMO_PREPARE_FRAME_PASSES_H

#include "tomo/prepare/light_passes.h"
#include "tomo/prepare/raw_batch.h"

struct correct_pass {
    struct frames frames;
    struct scan scan;
    const void *raw;
    const float *dark, *open, *flat_mix;
    const uint8_t *is_unlit;
    const struct stand_ins *stand_ins;
};

FORMULA float measured_or_repaired(const struct line *line, int column) {
    const float value = line_measured(line, column);
    return isnan(value) ? line_repaired(line, column) : value;
}

/* Linear across a gap. Behind a slit the beam's edge is repeated, as the detector's is beyond it.
 */
FORMULA float from_stand_ins(const struct line *line, struct stand_ins columns, int column) {
    const float left = measured_or_repaired(line, columns.left);
    if (columns.right <= columns.left)
        return left;
    const float share = (float)(column - columns.left) / (float)(columns.right - columns.left);
    return left + share * (measured_or_repaired(line, columns.right) - left);
}

/* The variance of a line integral is one over the counts that it was made from. */
FORMULA float weight_of_ray(const struct line *line, int column, float attenuation) {
    if (line->kind == INPUT_ATTENUATION)
        return 1;
    const float open = line->kind == INPUT_COUNTS ? line_open(line, column) : 1.0F;
    return open * transmission_of(attenuation);
}

FORMULA int correct_at(const struct correct_pass *pass, int x, int y, int z) {
    const struct frames *frames = &pass->frames;
    const int64_t pixel = grid_place(frames->grid, x, y, 0);
    const struct line line =
        batch_line(&pass->scan, pass->raw, dense_pitch(&pass->scan, frames->grid.rows), pass->dark,
                   pass->open, frames->grid.rows, z, pass->flat_mix[z], y);
    float value = line_measured(&line, x);
    int fault = isnan(value) ? (int)line_fault(&line, x) : (int)COUNT_NOTHING;
    const bool measured_nothing = fault && fault != PIXEL_AT_DARK;
    /* Without flats, the first projections are no proof that a pixel is of no use in this one. */
    if (pass->is_unlit[pixel] && (has_flats(&pass->scan) || measured_nothing)) {
        value = from_stand_ins(&line, pass->stand_ins[pixel], x);
        fault = measured_nothing ? fault : (int)PIXEL_DEAD_FLAT;
    } else if (fault) {
        value = line_repaired(&line, x);
    }
    frames->values[grid_place(frames->grid, x, y, z)] = value;
    if (frames->amplitudes)
        frames->amplitudes[grid_place(frames->grid, x, y, z)] = transmission_of(value / 2);
    if (frames->weights)
        frames->weights[grid_place(frames->grid, x, y, z)] =
            fault ? 0.0F : weight_of_ray(&line, x, value);
    return counted(frames, y, z, fault);
}

/* The mean of each bin of the frames' own rows: of its lit rows, if it has any. Line integrals add,
 * so the values keep. */
struct bin_pass {
    struct frames frames;
    int width, height;
    struct grid grid;
    float *binned;
};

FORMULA int bin_at(const struct bin_pass *pass, int x, int y, int z) {
    const struct frames *frames = &pass->frames;
    const int top = (int)frames->own.start + y * pass->height;
    int lit = 0;
    for (int row = top; row < top + pass->height; row++)
        lit += frames->rows[row].is_lit;
    float sum = 0;
    for (int row = top; row < top + pass->height; row++) {
        if (lit > 0 && !frames->rows[row].is_lit)
            continue;
        for (int column = x * pass->width; column < (x + 1) * pass->width; column++)
            sum += frames->values[grid_place(frames->grid, column, row, z)];
    }
    pass->binned[grid_place(pass->grid, x, y, z)] =
        sum / (float)(pass->width * (lit > 0 ? lit : pass->height));
    return COUNT_NOTHING;
}

/* The sum of the weights in each bin, and 0 in a dead column. */
struct bin_weights_pass {
    struct frames frames;
    int width, height;
    struct grid grid;
    const uint8_t *dead; /* for each binned pixel; may be NULL */
    float *binned;
};

FORMULA int bin_weights_at(const struct bin_weights_pass *pass, int x, int y, int z) {
    const struct frames *frames = &pass->frames;
    const int top = (int)frames->own.start + y * pass->height;
    float sum = 0;
    for (int row = top; row < top + pass->height; row++)
        for (int column = x * pass->width; column < (x + 1) * pass->width; column++)
            sum += frames->weights[grid_place(frames->grid, column, row, z)];
    const bool is_dead = pass->dead && pass->dead[grid_place(pass->grid, x, y, 0)];
    pass->binned[grid_place(pass->grid, x, y, z)] = is_dead ? 0.0F : sum;
    return COUNT_NOTHING;
}

#endif
