/* The DXchange file of a simulated scan. */
#ifndef IO_SCAN_PHANTOM_FILE_H
#define IO_SCAN_PHANTOM_FILE_H

#include "core/data/scan.h"
#include "io/scan/geometry/described_geometry.h"

/* What the scan shows, kept under /phantom. */
struct phantom_truth {
    double center, central_row;
    const double *bodies; /* [body][field] */
    int body_count, field_count;
    const char *fields; /* their names, and how to read them */
};

/* Makes the file with its frames unwritten; those of each role start at offsets[role]. */
status phantom_file_create(const char *path, const struct scan *scan,
                           const struct described_geometry *geometry,
                           const struct phantom_truth *truth, int64_t offsets[ROLE_COUNT]);

#endif
