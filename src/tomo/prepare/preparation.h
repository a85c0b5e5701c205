/* The steps that clean projections before a method gets them, and the rows that they need. */
#ifndef TOMO_PREPARE_PREPARATION_H
#define TOMO_PREPARE_PREPARATION_H

#include "core/data/scan.h"
#include "core/numbers.h"
#include "core/status.h"
#include "tomo/prepare/hardening_passes.h"

/* What is to be done. A 0 leaves a step out. */
struct preparation {
    int zinger_window;
    float zinger_threshold;
    int air_columns, air_starts[2];
    struct hardening hardening;
    double paganin_spread; /* π·λ·z·δ/β, in pixel widths squared */
    double pixel_aspect;   /* a pixel's height over its width; 0 stands for 1 */
    int bin, row_bin;      /* at least 1 */
    float ring_strength;
    bool weighs;            /* each ray also gets a weight, for a solver */
    double axis, axis_step; /* its column in row 0, and its step to the next row; not binned */
};

/* Where a position lies once pixels are binned. */
static inline double binned_position(double position, int bin) {
    return bin == 1 ? position : (position + 0.5) / bin - 0.5;
}

/* 0 for a ratio of 0. If the scan lacks something, the message only lists that. */
status paganin_spread(const struct scan *scan, double delta_beta, double *spread);
/* Paganin's spread in row heights squared. */
double paganin_spread_down(const struct preparation *steps);
/* The pixels that Paganin's filter reaches on each side. */
int64_t paganin_reach(double spread);

bool preparation_does_anything(const struct preparation *steps);
/* The detector rows beyond a band that it depends on, on each side. */
int64_t preparation_margin(const struct preparation *steps);
/* The detector rows that those binned rows are made from. */
struct range preparation_raw_rows(const struct preparation *steps, const struct scan *scan,
                                  struct range rows);

#endif
