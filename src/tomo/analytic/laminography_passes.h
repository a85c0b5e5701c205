/* The formulas of parallel laminography in Fourier space.
 *
 * A voxel at (x, y, z) is the sum over the views of weight·cos φ·q(u, v), where q is the frame
 * after the ramp filter along its rows, u = (x, y)·across and v = z·cos φ − sin φ·(x, y)·along.
 * Write q as a sum over its frequencies ku and kv. Those of one kv share the factor
 * exp(2πi·kv·z·cos φ), so they form a *plane*, in which each view's samples lie on the line
 * ku·across − kv·sin φ·along.
 *
 * Each plane is gridded and transformed back as a slice is in gridding.h, and the slices are sums
 * of the planes with those factors. The volume is real, so kv ≥ 0 is enough. */
#ifndef TOMO_ANALYTIC_LAMINOGRAPHY_PASSES_H
#define TOMO_ANALYTIC_LAMINOGRAPHY_PASSES_H

#include "tomo/analytic/gridding.h"
#include "tomo/grid.h"

enum {
    LAMINO_FADE = 8,       /* rows at either end of a padded frame, over which it fades out */
    LAMINO_RUN = 4,        /* cells or voxels of a row that one call of a formula makes */
    LAMINO_HALF_STACK = 8, /* slices on either side of the middle of a stack */
    LAMINO_STACK = 2 * LAMINO_HALF_STACK /* slices that one call of a formula makes */
};

/* These are aligned, so that a GPU moves them in few instructions. */
struct __attribute__((aligned(8))) lamino_sample {
    struct complex32 value;
};

struct __attribute__((aligned(16))) lamino_cells {
    struct complex32 at[LAMINO_RUN];
};

struct __attribute__((aligned(16))) lamino_voxels {
    float at[LAMINO_RUN];
};

struct __attribute__((aligned(16))) lamino_stack_phases {
    struct complex32 at[LAMINO_HALF_STACK];
};

/* Pads frames with their edges, two as one complex array, with the axis in column 0. The rows fade
 * out at both ends, which the transform joins; no voxel falls there. */
struct lamino_pad_pass {
    struct grid from, grid;
    const float *frames;
    struct axis axis;
    int first_row; /* among those of `from`; may lie outside */
    bool blends;
    struct lamino_sample *pairs;
};

FORMULA float lamino_padded_value(const struct lamino_pad_pass *pass, int x, int row, int frame) {
    const struct grid from = pass->from;
    const int column = within(padded_column(pass->axis, x, pass->grid.columns), from.columns);
    const float value = pass->frames[grid_place(from, column, row, frame)];
    return pass->blends ? value * overlap_weight(pass->axis, column, from.columns) : value;
}

/* Where a row's two edges meet, the step is softened, or it would ring through the whole row. */
FORMULA float lamino_joined_value(const struct lamino_pad_pass *pass, int x, int row, int frame) {
    const int across = pass->grid.columns - 1 - x;
    const float value = lamino_padded_value(pass, x, row, frame);
    if (across != x + 1 && across != x - 1)
        return value;
    return 0.75F * value + 0.25F * lamino_padded_value(pass, across, row, frame);
}

FORMULA int lamino_pad_at(const struct lamino_pad_pass *pass, int x, int y, int z) {
    const int row = within(pass->first_row + y, pass->from.rows);
    const float from_end = lower((float)y, (float)(pass->grid.rows - 1 - y)) + 0.5F;
    const float t = lower(from_end / LAMINO_FADE, 1.0F);
    const struct complex32 pair = {
        .re = lamino_joined_value(pass, x, row, 2 * z),
        .im = lamino_joined_value(pass, x, row, within(2 * z + 1, pass->from.frames))};
    const float fade = t * t * t * (10 + t * (6 * t - 15));
    const struct lamino_sample sample = {.value = complex_scaled(pair, fade)};
    pass->pairs[grid_place(pass->grid, x, y, z)] = sample;
    return COUNT_NOTHING;
}

struct lamino_frame {
    float weight; /* the arc that it covers, times the scale of the output */
    /* Where the voxel that the planes' transform calls 0 falls, from the padded frame's column 0
     * and from the row where the axis falls at that height. */
    float column, row;
};

/* Parts the transforms of each pair of frames, and filters them. Runs over ku, the pairs and kv. */
struct lamino_filter_pass {
    struct grid from;
    const struct lamino_sample *pairs;
    const struct lamino_frame *frames;
    int count;
    const float *response;
    struct grid grid; /* [kv][frame][ku + columns/2] */
    struct lamino_sample *spectra;
};

FORMULA int lamino_filter_at(const struct lamino_filter_pass *pass, int x, int y, int kv) {
    const struct grid from = pass->from;
    const int ku = x - from.columns / 2;
    const struct lamino_sample own =
        pass->pairs[grid_place(from, wrapped(ku, from.columns), kv, y)];
    const struct lamino_sample mirror =
        pass->pairs[grid_place(from, wrapped(-ku, from.columns), wrapped(-kv, from.rows), y)];
    /* With Z = A + iB, 2A(k) = Z(k) + conj Z(−k) and 2iB(k) = Z(k) − conj Z(−k). The factor 2
     * stands for the plane −kv. */
    const struct complex32 doubled[2] = {
        {.re = own.value.re + mirror.value.re, .im = own.value.im - mirror.value.im},
        {.re = own.value.im + mirror.value.im, .im = mirror.value.re - own.value.re}};
    const float gain = pass->response[ku < 0 ? -ku : ku] * (kv > 0 ? 1.0F : 0.5F);
    for (int half = 0; half < 2 && 2 * y + half < pass->count; half++) {
        const struct lamino_frame frame = pass->frames[2 * y + half];
        const float turns = (float)ku * frame.column / (float)from.columns +
                            (float)kv * frame.row / (float)from.rows;
        const struct complex32 factor =
            complex_scaled(complex_phase(2 * (float)PI * turns), gain * frame.weight);
        const struct lamino_sample sample = {.value = complex_product(doubled[half], factor)};
        pass->spectra[grid_place(pass->grid, x, 2 * y + half, kv)] = sample;
    }
    return COUNT_NOTHING;
}

struct __attribute__((aligned(16))) lamino_view {
    float cosine, sine;
    int32_t frame;
};

/* The views in the order of their angles, and an index of them by sectors of the turn. */
struct lamino_circle {
    int count, sectors;
    const struct lamino_view *views;
    const int32_t *sector_starts;
};

/* Grids some frames' spectra onto planes. Each call gathers a square tile of LAMINO_RUN² cells. */
struct lamino_gather_pass {
    struct grid from;
    const struct lamino_sample *spectra; /* from the first of these planes on */
    int first_frame, frames;
    struct lamino_circle circle;
    int first_plane;
    float plane_step;       /* kv·sin φ of plane 1, in cycles per pixel */
    float scale_x, scale_y; /* cells per cycle per pixel; rows run against y */
    float beta;
    struct grid grid; /* in runs of cells */
    struct lamino_cells *planes;
};

struct lamino_tile {
    int plane;
    float offset;    /* of the plane's lines from its origin, in cycles per pixel */
    int column, row; /* its first cell, counted from frequency 0 */
    float sums[LAMINO_RUN][2 * LAMINO_RUN]; /* of each row, the real parts and the imaginary ones */
};

/* `x` and `y` are the sample's place, from the tile's first cell. */
FORMULA void lamino_add_sample(struct lamino_tile *tile, struct complex32 value, float x, float y,
                               float beta) {
    float weights[2 * LAMINO_RUN]; /* of the columns, and of the rows */
    for (int i = 0; i < 2 * LAMINO_RUN; i++)
        weights[i] = kernel_value((i < LAMINO_RUN ? x : y) - (float)(i % LAMINO_RUN), beta);
    for (int j = 0; j < LAMINO_RUN; j++) {
        VECTOR_LOOP
        for (int i = 0; i < LAMINO_RUN; i++) {
            tile->sums[j][i] += weights[i] * value.re * weights[LAMINO_RUN + j];
            tile->sums[j][LAMINO_RUN + i] += weights[i] * value.im * weights[LAMINO_RUN + j];
        }
    }
}

FORMULA void lamino_add_view(const struct lamino_gather_pass *pass, struct lamino_view view,
                             struct lamino_tile *tile) {
    const int frame = view.frame - pass->first_frame;
    if (frame < 0 || frame >= pass->frames)
        return;
    const int half = pass->from.columns / 2;
    const float step_x = view.cosine * (pass->scale_x / (float)pass->from.columns);
    const float step_y = view.sine * (pass->scale_y / (float)pass->from.columns);
    /* The tile's first cell, from the sample with ku = 0. */
    const float x = (float)tile->column - tile->offset * view.sine * pass->scale_x;
    const float y = (float)tile->row + tile->offset * view.cosine * pass->scale_y;
    float low = (float)(1 - half);
    float high = (float)(half - 1);
    narrow_to_cells(step_x, x, LAMINO_RUN, &low, &high);
    narrow_to_cells(step_y, y, LAMINO_RUN, &low, &high);
    if (!(low <= high))
        return;
    const struct lamino_sample *line =
        pass->spectra + grid_place(pass->from, half, frame, tile->plane);
    const int last = (int)floorf(high);
    for (int ku = (int)ceilf(low); ku <= last; ku++) {
        const struct lamino_sample sample = line[ku];
        lamino_add_sample(tile, sample.value, (float)ku * step_x - x, (float)ku * step_y - y,
                          pass->beta);
    }
}

/* The views before a sector, which may lie in any turn after the first. */
FORMULA int lamino_views_before(const struct lamino_circle *circle, int sector) {
    return sector / circle->sectors * circle->count +
           circle->sector_starts[sector % circle->sectors];
}

/* A view at θ passes the point r·(cos α, sin α) at the distance offset − r·sin(θ − α). So the views
 * that reach a tile lie in two windows of angles, which may meet at either end. */
FORMULA void lamino_add_views(const struct lamino_gather_pass *pass, struct lamino_tile *tile) {
    const float middle = (LAMINO_RUN - 1) / 2.0F;
    const float x = ((float)tile->column + middle) / pass->scale_x;
    const float y = ((float)tile->row + middle) / pass->scale_y;
    const float radius = quick_sqrt(x * x + y * y);
    const float reach = (middle + KERNEL_RADIUS) * quick_sqrt(1 / (pass->scale_x * pass->scale_x) +
                                                              1 / (pass->scale_y * pass->scale_y));
    if (radius + reach < fabsf(tile->offset) ||
        radius - reach > quick_sqrt(0.25F + tile->offset * tile->offset))
        return;

    const struct lamino_circle *circle = &pass->circle;
    const float per_radian = (float)circle->sectors / (2 * (float)PI);
    const float direction = atan2f(y, x) + 2 * (float)PI;
    const float low = asinf(confined((tile->offset - reach) / radius, -1.0F, 1.0F));
    const float high = asinf(confined((tile->offset + reach) / radius, -1.0F, 1.0F));
    const int start = lamino_views_before(circle, (int)((direction + low) * per_radian));
    const int pause = lamino_views_before(circle, (int)((direction + high) * per_radian) + 1);
    const int resume =
        lamino_views_before(circle, (int)((direction + (float)PI - high) * per_radian));
    const int stop =
        lamino_views_before(circle, (int)((direction + (float)PI - low) * per_radian) + 1);
    const int between = (int)larger(0, resume - pause);
    const int count = (int)smaller(stop - start, circle->count) - between;
    const int first = start % circle->count;
    for (int i = 0; i < count; i++) {
        const int index = first + i + (start + i < pause ? 0 : between);
        lamino_add_view(pass, circle->views[wrapped(index, circle->count)], tile);
    }
}

/* The lowest of cell + n·period at which a tile lies within `reach` of 0. */
FORMULA int lamino_first_image(int cell, int period, int reach) {
    return cell - (cell + LAMINO_RUN + reach) / period * period;
}

/* The plane is periodic, so frequencies beyond its edge fold back: voxels are samples at points. */
FORMULA int lamino_gather_at(const struct lamino_gather_pass *pass, int x, int y, int z) {
    const int columns = pass->grid.columns * LAMINO_RUN;
    const int rows = pass->grid.rows;
    struct lamino_tile tile;
    memset(&tile, 0, sizeof tile);
    tile.plane = z;
    tile.offset = (float)(pass->first_plane + z) * pass->plane_step;
    const float highest = quick_sqrt(0.25F + tile.offset * tile.offset);
    const int reach_x = (int)(highest * pass->scale_x + KERNEL_RADIUS);
    const int reach_y = (int)(highest * -pass->scale_y + KERNEL_RADIUS);
    const int first_column = lamino_first_image(x * LAMINO_RUN, columns, reach_x);
    const int first_row = lamino_first_image(y * LAMINO_RUN, rows, reach_y);
    for (tile.row = first_row; tile.row <= reach_y; tile.row += rows)
        for (tile.column = first_column; tile.column <= reach_x; tile.column += columns)
            lamino_add_views(pass, &tile);

    /* Alternating signs move the transform's 0 to the plane's middle. */
    for (int j = 0; j < LAMINO_RUN; j++) {
        struct lamino_cells cells;
        for (int i = 0; i < LAMINO_RUN; i++) {
            const struct complex32 sum = {.re = tile.sums[j][i],
                                          .im = tile.sums[j][LAMINO_RUN + i]};
            cells.at[i] = complex_scaled(sum, (i + j) % 2 ? -1.0F : 1.0F);
        }
        pass->planes[grid_place(pass->grid, x, y * LAMINO_RUN + j, z)] = cells;
    }
    return COUNT_NOTHING;
}

/* The table [plane][i] of exp(2πi·plane·(first + i·step)). */
struct lamino_phases_pass {
    struct grid grid;
    double first, step;
    struct complex32 *phases;
};

FORMULA int lamino_phases_at(const struct lamino_phases_pass *pass, int x, int y, int z) {
    const double turns = y * (pass->first + x * pass->step);
    pass->phases[grid_place(pass->grid, x, y, z)] =
        complex_phase((float)(2 * PI * (turns - rint(turns))));
    return COUNT_NOTHING;
}

/* Adds transformed planes to the slices. Runs over runs of voxels, stacks of slices, and rows.
 *
 * With a + ib for a plane times its phase at the middle of a stack, the two slices whose phases
 * differ from that by ±δ get a·cos δ ∓ b·sin δ, and so share their products. */
struct lamino_sum_pass {
    struct grid from;                  /* in runs */
    const struct lamino_cells *planes; /* from the cell of the first voxel on */
    int stacks;
    const struct lamino_sample *middles;       /* [plane][stack] */
    const struct lamino_stack_phases *offsets; /* [plane] */
    bool starts;                               /* the sums hold nothing yet */
    struct grid grid;                          /* in runs */
    struct lamino_voxels *sums;
};

FORMULA void lamino_add_to_slice(const struct lamino_sum_pass *pass, int x, int row, int slice,
                                 struct lamino_voxels even, struct lamino_voxels odd, float sign) {
    if (slice >= pass->grid.frames)
        return;
    struct lamino_voxels *place = &pass->sums[grid_place(pass->grid, x, row, slice)];
    struct lamino_voxels sum = {.at = {0}};
    if (!pass->starts)
        sum = *place;
    for (int i = 0; i < LAMINO_RUN; i++)
        sum.at[i] += even.at[i] + sign * odd.at[i];
    *place = sum;
}

FORMULA int lamino_sum_at(const struct lamino_sum_pass *pass, int x, int stack, int row) {
    struct lamino_voxels even[LAMINO_HALF_STACK] = {{.at = {0}}};
    struct lamino_voxels odd[LAMINO_HALF_STACK] = {{.at = {0}}};
    for (int plane = 0; plane < pass->from.frames; plane++) {
        const struct lamino_cells cells = pass->planes[grid_place(pass->from, x, row, plane)];
        const struct lamino_sample middle = pass->middles[plane * pass->stacks + stack];
        const struct lamino_stack_phases offsets = pass->offsets[plane];
        struct lamino_voxels real;
        struct lamino_voxels imaginary;
        for (int i = 0; i < LAMINO_RUN; i++) {
            const struct complex32 turned = complex_product(cells.at[i], middle.value);
            real.at[i] = turned.re;
            imaginary.at[i] = turned.im;
        }
        for (int j = 0; j < LAMINO_HALF_STACK; j++) {
            for (int i = 0; i < LAMINO_RUN; i++) {
                even[j].at[i] += real.at[i] * offsets.at[j].re;
                odd[j].at[i] += imaginary.at[i] * offsets.at[j].im;
            }
        }
    }
    const int above = stack * LAMINO_STACK + LAMINO_HALF_STACK;
    for (int j = 0; j < LAMINO_HALF_STACK; j++) {
        lamino_add_to_slice(pass, x, row, above + j, even[j], odd[j], -1);
        lamino_add_to_slice(pass, x, row, above - 1 - j, even[j], odd[j], 1);
    }
    return COUNT_NOTHING;
}

/* Divides out the kernel's transform, and stores slices. */
struct lamino_store_pass {
    struct grid from, grid;
    const float *sums;
    const float *column_factors, *row_factors;
    enum sample_type type;
    void *output;
};

FORMULA int lamino_store_at(const struct lamino_store_pass *pass, int x, int y, int z) {
    const float sum = pass->sums[grid_place(pass->from, x, y, z)];
    sample_store(pass->type, pass->output, grid_place(pass->grid, x, y, z),
                 sum * pass->column_factors[x] * pass->row_factors[y]);
    return COUNT_NOTHING;
}

#endif
