/* What the user says about a scan, and which part of it is wanted. */
#ifndef CORE_REQUEST_SCAN_REQUEST_H
#define CORE_REQUEST_SCAN_REQUEST_H

#include "core/data/scan.h"
#include "core/numbers.h"

#include <string.h>

/* Which axes of the stored frames are mirrored; a bit for each. */
enum flip { FLIP_NONE, FLIP_ROWS, FLIP_COLUMNS, FLIP_BOTH };

static inline const char *flip_name(int flip) {
    static const char *const names[] = {"none", "rows", "columns", "both"};
    return names[flip];
}

/* How the scanner differs from an ideal one. A number counts only if it is given. */
struct geometry_request {
    double roll, laminography; /* degrees */
    double central_row;
    double pitch; /* mm for each turn */
    bool reverse;
    struct {
        bool roll, laminography, central_row, pitch, reverse;
    } given;
    const char *shifts, *cone_views, *parallel_views; /* files */
};

/* The file of shifts; NULL if there is none. "none" only sets aside those that a scan records. */
static inline const char *geometry_request_shifts(const struct geometry_request *request) {
    return request->shifts && strcmp(request->shifts, "none") != 0 ? request->shifts : NULL;
}

/* The file of free views; NULL if there is none. */
static inline const char *geometry_request_views(const struct geometry_request *request) {
    return request->cone_views ? request->cone_views : request->parallel_views;
}

/* What the user says about the scan. All zero means: go by the file, and take all of it. */
struct scan_request {
    const char *scanner; /* a ring scanner's name, or the file that describes it */
    const char *entry;
    /* Each is [FILE::]PATH; flats and darks may also be TIFF files. */
    const char *frames[ROLE_COUNT], *theta, *image_key;
    const char *axes;           /* as in "y:theta:x" */
    const char *angles;         /* FIRST:LAST in degrees, or a file */
    int kind;                   /* an input_kind */
    bool has_level[ROLE_COUNT]; /* one number takes the place of the flats, or the darks */
    double levels[ROLE_COUNT];
    double flat_exposure; /* as a share of the projections' */
    bool has_flip;
    int flip;                            /* an enum flip */
    double pixel_size, energy, distance; /* µm, keV, mm */
    double pixel_aspect;                 /* a pixel's height over its width */
    double source_axis, source_detector; /* mm */
    bool cone;                           /* the file may give those */
    struct geometry_request geometry;
    /* A stop of 0 means the end. */
    struct range rows, columns, projections, times;
    int64_t time_series; /* the projections of each time */
    bool is_for_shape;   /* no pixel will be read, so the frames need not have been written */
};

/* True if the user's frames or level take the place of the file's own. */
static inline bool scan_request_gives(const struct scan_request *request, enum frame_role role) {
    return request->frames[role] || request->has_level[role];
}

/* A scan with the request's quantities, and nothing else yet. */
static inline struct scan scan_as_requested(const struct scan_request *request) {
    return (struct scan){.pixel_size = request->pixel_size,
                         .row_size = request->pixel_size * request->pixel_aspect,
                         .energy = request->energy,
                         .distance = request->distance,
                         .source_axis = request->source_axis,
                         .source_detector = request->source_detector};
}

#endif
