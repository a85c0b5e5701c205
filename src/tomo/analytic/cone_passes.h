/* The formulas of Feldkamp, Davis and Kress (1984) for a flat detector on a circular orbit.
 *
 * Lengths are in voxels, on a detector scaled to the axis. At source angle β a point lies
 * a = x·cos β + y·sin β along the detector and b = y·cos β − x·sin β towards it, the source is at
 * b = −D, and the point is seen magnified by D/(D + b). */
#ifndef TOMO_ANALYTIC_CONE_PASSES_H
#define TOMO_ANALYTIC_CONE_PASSES_H

#include "tomo/analytic/slice.h"
#include "tomo/geometry/angles.h"
#include "tomo/grid.h"

struct __attribute__((aligned(16))) cone_view {
    float cosine, sine;
    float weight; /* the arc that it covers, times the scale of the output */
    float turned; /* radians from the start of a short scan */
};

/* A band of rows, and where it lies. */
struct cone_band {
    float source;     /* D; infinite in a parallel beam */
    float middle_row; /* where the central plane meets the detector */
    float aspect;     /* the distance between rows */
    int first_row;
    struct axis axis;
    const struct cone_view *views;
};

/* Parker (1982): in a scan of π + 2·spare, a ray at γ from the central one is measured again, from
 * the other side, at turned + π − 2γ. The weights of the two add up to 1. */
FORMULA float parker_weight(float turned, float gamma, float spare) {
    const float rise = turned / higher(2 * (spare + gamma), 1e-6F);
    const float fall = ((float)PI + 2 * spare - turned) / higher(2 * (spare - gamma), 1e-6F);
    const float sine = complex_phase((float)PI / 2 * confined(lower(rise, fall), 0.0F, 1.0F)).im;
    return sine * sine;
}

/* The gaps of an orbit that has several, in the radians of a view's `turned`. */
struct cone_gaps {
    int count;
    float middles[ANGLES_MOST_WEDGES], half_lengths[ANGLES_MOST_WEDGES];
};

/* Rises smoothly from almost 0 in a gap to 1 at 15° from all of them. */
FORMULA float orbit_presence(const struct cone_gaps *gaps, float turned) {
    const float turn = 2 * (float)PI;
    float clearance = turn;
    for (int i = 0; i < ANGLES_MOST_WEDGES; i++) {
        const float away = turned - gaps->middles[i];
        if (i < gaps->count)
            clearance =
                lower(clearance, fabsf(away - turn * rintf(away / turn)) - gaps->half_lengths[i]);
    }
    const float t = confined(clearance / (turn / 24), 0.0F, 1.0F);
    return 1e-4F + t * t * (3 - 2 * t);
}

/* Noo, Defrise, Clackdoyle and Kudo (2002): a ray and the same one from the other side share their
 * weight of 1 by the orbit's presence at each. So one that falls in a gap leaves all to the other.
 */
FORMULA float gapped_weight(const struct cone_gaps *gaps, float turned, float gamma) {
    const float own = orbit_presence(gaps, turned);
    return own / (own + orbit_presence(gaps, turned + (float)PI - 2 * gamma));
}

/* Some frames on their way through the filter, two as one complex array, with the axis first. */
struct cone_frames {
    struct grid grid; /* of the pairs */
    int first, count;
    struct complex32 *pairs;
};

struct cone_weigh_pass {
    struct cone_frames frames;
    struct cone_band band;
    struct grid from;
    const float *sinograms; /* of those frames */
    float spare;            /* of a short scan; negative for a full turn */
    bool wide;
    struct cone_gaps gaps;
};

/* A ray's share among all that measure its line. `u` is the tangent of its γ. */
FORMULA float cone_ray_share(const struct cone_weigh_pass *pass, float turned, int column,
                             float u) {
    if (pass->gaps.count > 0)
        return gapped_weight(&pass->gaps, turned, atanf(u));
    if (pass->spare >= 0)
        return parker_weight(turned, atanf(u), pass->spare);
    return pass->wide ? overlap_weight(pass->band.axis, column, pass->from.columns) / 2 : 0.5F;
}

FORMULA int cone_weigh_at(const struct cone_weigh_pass *pass, int x, int y, int z) {
    const struct cone_band *band = &pass->band;
    const int column =
        within(padded_column(band->axis, x, pass->frames.grid.columns), pass->from.columns);
    const float u = ((float)(column - band->axis.column) - band->axis.fraction) / band->source;
    const float v = ((float)(band->first_row + y) - band->middle_row) * band->aspect / band->source;
    const float cosine = 1.0F / quick_sqrt(1.0F + u * u + v * v);
    float values[2];
    for (int half = 0; half < 2; half++) {
        const int frame = within(2 * z + half, pass->frames.count);
        const struct cone_view view = band->views[pass->frames.first + frame];
        values[half] = pass->sinograms[grid_place(pass->from, column, y, frame)] * view.weight *
                       cosine * cone_ray_share(pass, view.turned, column, u);
    }
    const struct complex32 pair = {values[0], values[1]};
    pass->frames.pairs[grid_place(pass->frames.grid, x, y, z)] = pair;
    return COUNT_NOTHING;
}

struct cone_filter_pass {
    struct cone_frames frames;
    const float *response;
};

FORMULA int cone_filter_at(const struct cone_filter_pass *pass, int x, int y, int z) {
    const float gain = centered_response(pass->response, x, pass->frames.grid.columns);
    struct complex32 *pair = &pass->frames.pairs[grid_place(pass->frames.grid, x, y, z)];
    *pair = complex_scaled(*pair, gain);
    return COUNT_NOTHING;
}

/* Keeps the columns that a slice's circle can reach, with the axis in their middle. */
struct cone_keep_pass {
    struct cone_frames frames;
    struct grid grid;
    float *filtered;
};

FORMULA int cone_keep_at(const struct cone_keep_pass *pass, int x, int y, int z) {
    const struct cone_frames *frames = &pass->frames;
    const struct complex32 pair = frames->pairs[grid_place(
        frames->grid, x + (frames->grid.columns - pass->grid.columns) / 2, y, z / 2)];
    pass->filtered[grid_place(pass->grid, x, y, frames->first + z)] = z % 2 ? pair.im : pair.re;
    return COUNT_NOTHING;
}

/* Back-projection of a band of filtered rows into slices. */
struct cone_projection {
    struct cone_band band;
    struct grid grid;
    const float *filtered;
    int size, first_slice, slices;
    enum sample_type type;
    void *output;
};

/* What a line of voxels along the axis sees of one view: it all falls between two columns. */
struct cone_ray {
    int column; /* the left one */
    float magnification;
    float left, right; /* their weights */
};

FORMULA struct cone_ray cone_ray_at(const struct cone_projection *job, struct cone_view view,
                                    int row, int column) {
    const int width = job->grid.columns;
    const float middle = (float)(job->size - 1) / 2;
    const float x = (float)column - middle;
    const float y = middle - (float)row;
    const float magnification =
        job->band.source / (job->band.source + y * view.cosine - x * view.sine);
    const float position = (x * view.cosine + y * view.sine) * magnification +
                           job->band.axis.fraction + (float)width / 2;
    const float kept = confined(position, 0.0F, (float)(width - 2));
    const int left = (int)kept;
    const float weight = magnification * magnification;
    const float right = weight * (kept - (float)left);
    const struct cone_ray ray = {
        .column = left, .magnification = magnification, .left = weight - right, .right = right};
    return ray;
}

/* The rows that a band can interpolate between. Beyond the detector, its edge repeats. */
struct cone_rows {
    float top, bottom;
    int origin, step; /* row r begins at origin + r·step */
};

FORMULA struct cone_rows cone_rows_of(const struct cone_projection *job) {
    const float last = (float)(job->band.first_row + job->grid.rows - 1);
    const int step = job->grid.rows > 1 ? job->grid.columns : 0;
    const struct cone_rows rows = {.top = (float)job->band.first_row,
                                   .bottom =
                                       step > 0 ? float_from_bits(float_bits(last) - 1) : last,
                                   .origin = -job->band.first_row * step,
                                   .step = step};
    return rows;
}

/* `height` is the voxel's, above the central plane. */
FORMULA float cone_row_at(struct cone_rows rows, struct cone_ray ray, float middle_row,
                          float height) {
    return confined(middle_row + height * ray.magnification, rows.top, rows.bottom);
}

FORMULA float cone_sample(const float *frame, struct cone_rows rows, struct cone_ray ray,
                          float middle_row, float height) {
    const float position = cone_row_at(rows, ray, middle_row, height);
    const int row = (int)position;
    const int place = rows.origin + ray.column + row * rows.step;
    const float above = ray.left * frame[place] + ray.right * frame[place + 1];
    const float below =
        ray.left * frame[place + rows.step] + ray.right * frame[place + rows.step + 1];
    return above + (position - (float)row) * (below - above);
}

#endif
