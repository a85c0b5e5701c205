#include "core/data/scan.h"

#include <stdlib.h>

void scan_move_projection(struct scan *scan, int64_t from, int64_t to) {
    scan->angles[to] = scan->angles[from];
    if (scan->flat_mix)
        scan->flat_mix[to] = scan->flat_mix[from];
    if (scan->shifts)
        scan->shifts[to] = scan->shifts[from];
    if (scan->heights)
        scan->heights[to] = scan->heights[from];
    if (scan->views)
        scan->views[to] = scan->views[from];
}

struct scan scan_part(const struct scan *scan, struct range projections) {
    struct scan part = *scan;
    part.frames[ROLE_PROJECTION] = range_length(projections);
    part.angles += projections.start;
    if (part.flat_mix)
        part.flat_mix += projections.start;
    if (part.shifts)
        part.shifts += projections.start;
    if (part.heights)
        part.heights += projections.start;
    if (part.views)
        part.views += projections.start;
    return part;
}

void scan_free_lists(struct scan *scan) {
    free(scan->angles);
    free(scan->flat_mix);
    free(scan->shifts);
    free(scan->heights);
    free(scan->views);
}

struct shift scan_shift_spans(const struct shift *shifts, int64_t count) {
    struct shift least = shifts[0];
    struct shift greatest = shifts[0];
    for (int64_t i = 1; i < count; i++) {
        least.columns = fmin(least.columns, shifts[i].columns);
        least.rows = fmin(least.rows, shifts[i].rows);
        greatest.columns = fmax(greatest.columns, shifts[i].columns);
        greatest.rows = fmax(greatest.rows, shifts[i].rows);
    }
    return (struct shift){.columns = greatest.columns - least.columns,
                          .rows = greatest.rows - least.rows};
}
