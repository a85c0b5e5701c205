/* A tomographic scan as the mathematics sees it, whatever file it came from. */
#ifndef CORE_SCAN_H
#define CORE_SCAN_H

#include "core/sample.h"

/* Limits, well above real scans. Past them a file is refused before anything is allocated. */
enum { SCAN_MOST_COLUMNS = 32768, SCAN_MOST_ROWS = 1 << 20, SCAN_MOST_FRAMES = 1 << 20 };

enum frame_role { ROLE_PROJECTION, ROLE_FLAT, ROLE_DARK, ROLE_COUNT };
enum input_kind { INPUT_COUNTS, INPUT_TRANSMISSION, INPUT_ATTENUATION };

struct scan {
    int64_t rows, columns;
    int64_t frames[ROLE_COUNT];
    enum sample_type types[ROLE_COUNT];
    enum input_kind kind;
    double *angles;    /* radians, one for each projection */
    double pixel_size; /* µm at the sample; 0 where unknown */
};

static inline const char *role_name(enum frame_role role) {
    return role == ROLE_PROJECTION ? "projection" : role == ROLE_FLAT ? "flat" : "dark";
}

#endif
