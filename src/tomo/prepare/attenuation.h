/* From raw pixels to line integrals: flat and dark correction, −log, repair and padding. */
#ifndef TOMO_PREPARE_ATTENUATION_H
#define TOMO_PREPARE_ATTENUATION_H

#include "core/data/scan.h"

/* How far along its row a bad pixel looks for good ones. */
enum { REPAIR_REACH = 8 };
/* The line integral given to a region that stays at or below the dark: a transmission of 1e-5. */
#define OPAQUE 11.5129F

/* From here on, values are so large that a transform of them would overflow. */
#define USABLE_LIMIT 1e18F
/* Counts above the dark up to this are none, so that a quotient stays finite. */
#define LEAST_SIGNAL 1e-18F

/* One detector row of one projection, with its calibration. */
struct line {
    const void *raw;
    const float *dark; /* the mean dark */
    const float *open; /* the mean flat less the mean dark, at the projections' exposure */
    int columns;
    enum sample_type type;
    enum input_kind kind;
    const float *next_open; /* of the next series of flats; NULL if there is only one */
    float share;            /* of next_open */
    float limit;            /* raw values from here on are no measurements */
    int widest_gap;         /* as in struct scan */
};

enum pixel_fault { PIXEL_GOOD, PIXEL_AT_DARK, PIXEL_DEAD_FLAT, PIXEL_NOT_FINITE, PIXEL_FAULTS };

/* False for NaN too. */
FORMULA bool is_usable(float value) {
    return fabsf(value) < USABLE_LIMIT;
}

/* `marker` is one of a scan's markers. */
FORMULA float measurement_limit(float marker) {
    return marker > 0 && marker < USABLE_LIMIT ? marker : USABLE_LIMIT;
}

FORMULA bool is_measurement(float value, float marker) {
    return fabsf(value) < measurement_limit(marker);
}

/* The mean of one pixel's measurements in `frames` frames, `stride` apart; NaN if it has none. */
FORMULA float calibration_mean(const struct scan *scan, enum frame_role role, const void *data,
                               int64_t pixel, int64_t stride, int frames) {
    const float limit = measurement_limit(scan->markers[role]);
    double sum = 0;
    int used = 0;
    for (int frame = 0; frame < frames; frame++) {
        const float value = sample_load(scan->types[role], data, pixel + frame * stride);
        sum += fabsf(value) < limit ? value : 0.0F;
        used += fabsf(value) < limit;
    }
    return used > 0 ? (float)(sum / used) : NAN;
}

/* The earlier of the two series of flats that a scan's flat_mix blends. */
FORMULA int earlier_series(float flat_mix, int series) {
    return (int)flat_mix < series - 2 ? (int)flat_mix : series - 2;
}

/* The open beam between two series of flats. A pixel that is dead in one has only the other. */
FORMULA float mixed_open(float open, float next_open, float share) {
    const float from = open > LEAST_SIGNAL ? open : next_open;
    const float to = next_open > LEAST_SIGNAL ? next_open : open;
    return from + share * (to - from);
}

FORMULA float line_open(const struct line *line, int column) {
    return line->next_open ? mixed_open(line->open[column], line->next_open[column], line->share)
                           : line->open[column];
}

/* −ln((I − D)/(F − D)), or NaN where that has no meaning. Without branches, so that it vectorises.
 */
FORMULA float counts_to_attenuation(float raw, float dark, float open, float limit) {
    const float signal = raw - dark;
    const bool good = (signal > LEAST_SIGNAL) & (raw < limit) & (open > LEAST_SIGNAL);
    const float value = quick_log(open / signal);
    return good ? value : NAN;
}

/* A pixel's line integral as measured; NaN for a bad pixel. Only counts use `dark` and `open`. */
FORMULA float pixel_attenuation(enum input_kind kind, float raw, float dark, float open,
                                float limit) {
    if (kind == INPUT_COUNTS)
        return counts_to_attenuation(raw, dark, open, limit);
    if (kind == INPUT_TRANSMISSION)
        return counts_to_attenuation(raw, 0.0F, 1.0F, limit);
    return fabsf(raw) < limit ? raw : NAN;
}

FORMULA float line_measured(const struct line *line, int column) {
    const bool counts = line->kind == INPUT_COUNTS;
    return pixel_attenuation(line->kind, sample_load(line->type, line->raw, column),
                             counts ? line->dark[column] : 0.0F,
                             counts ? line_open(line, column) : 0.0F, line->limit);
}

/* Why line_measured gave NaN. */
FORMULA enum pixel_fault line_fault(const struct line *line, int column) {
    if (!(fabsf(sample_load(line->type, line->raw, column)) < line->limit))
        return PIXEL_NOT_FINITE;
    const bool has_no_beam =
        line->kind == INPUT_COUNTS && !(line_open(line, column) > LEAST_SIGNAL);
    return has_no_beam ? PIXEL_DEAD_FLAT : PIXEL_AT_DARK;
}

/* The value for a bad pixel: linear between its nearest good neighbours. With none in reach, a
 * pixel at the dark is clamped to OPAQUE, and one that measured nothing counts as air. */
FORMULA float line_interpolated(const struct line *line, int column, int reach, bool is_ring) {
    const float unaided = line_fault(line, column) == PIXEL_AT_DARK ? OPAQUE : 0.0F;
    float sum = 0;
    float weight = 0;
    for (int side = -1; side <= 1; side += 2) {
        for (int distance = 1; distance <= reach; distance++) {
            const int beside = column + side * distance;
            const int neighbour = is_ring ? (beside + line->columns) % line->columns : beside;
            if (neighbour < 0 || neighbour >= line->columns)
                break;
            const float value = line_measured(line, neighbour);
            if (!isnan(value)) {
                sum += value / (float)distance;
                weight += 1.0F / (float)distance;
                break;
            }
        }
    }
    return weight > 0 ? sum / weight : unaided;
}

/* A pixel that measured nothing, or a negative count, looks across the detector's widest gap. */
FORMULA float line_repaired(const struct line *line, int column) {
    const bool is_starved = line_fault(line, column) == PIXEL_AT_DARK &&
                            sample_load(line->type, line->raw, column) >= 0;
    const int gap = is_starved ? 0 : line->widest_gap;
    return line_interpolated(line, column, REPAIR_REACH + gap, false);
}

/* A slice's axis, as the nearest column and the rest. A padded row is rotated so that this column
 * comes first, which leaves only the small rest to a phase ramp. */
struct axis {
    int column;
    float fraction;
};

FORMULA struct axis axis_at(double center) {
    const double column = floor(center + 0.5);
    const struct axis axis = {.column = (int)column, .fraction = (float)(center - column)};
    return axis;
}

/* The detector column at a position of a padded row; beyond the detector, the edge is repeated. */
FORMULA int padded_column(struct axis axis, int position, int padded) {
    return axis.column + (position < padded / 2 ? position : position - padded);
}

/* In an offset-axis scan, lines near the axis are measured twice and the others once. The weight
 * rises smoothly from 0 at the near edge to 2 at its mirror image; opposite rays sum to 2. The near
 * edge is taken to be at most `reach` from the axis. */
FORMULA float overlap_weight_within(struct axis axis, float column, int columns, float reach) {
    const float center = (float)axis.column + axis.fraction;
    const float to_right = (float)(columns - 1) - center;
    const float outward = center < to_right ? column - center : center - column;
    const float overlap = fmaxf(fminf(fminf(center, to_right), reach), 1e-3F);
    const float t = fminf(fmaxf(outward / overlap, -1.0F), 1.0F);
    return 1.0F + t * (1.875F + t * t * (-1.25F + 0.375F * t * t));
}

FORMULA float overlap_weight(struct axis axis, int column, int columns) {
    return overlap_weight_within(axis, (float)column, columns, (float)columns);
}

#endif
