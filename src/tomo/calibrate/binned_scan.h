/* The line integrals of the whole detector in all views, binned, on the host. */
#ifndef TOMO_CALIBRATE_BINNED_SCAN_H
#define TOMO_CALIBRATE_BINNED_SCAN_H

#include "core/data/scan.h"
#include "core/status.h"
#include "tomo/grid.h"

struct binned_scan {
    struct scan scan; /* before binning; it borrows the lists */
    int bin, row_bin;
    struct grid grid;
    float *values;
    bool is_full_turn;
    bool is_enclosed; /* the sample stays within the field */
};

/* All but the values. It bins further until it takes under half of `memory`, as far as that goes.
 */
status binned_scan_outline(const struct scan *scan, int64_t memory, struct binned_scan *binned);
int64_t binned_scan_bytes(const struct binned_scan *binned);
/* Once the values are there: looks for air at the sides, and makes that 0 in each view. */
void binned_scan_find_air(struct binned_scan *binned, double axis, int threads);
void binned_scan_free(struct binned_scan *binned);

#endif
