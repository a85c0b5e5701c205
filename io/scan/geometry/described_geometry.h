/* How a scanner differs from an ideal one, in the terms of the options and for the whole scan. The
 * user gives it, a file may record it, and `phantom` and `convert` write it. */
#ifndef IO_SCAN_GEOMETRY_DESCRIBED_GEOMETRY_H
#define IO_SCAN_GEOMETRY_DESCRIBED_GEOMETRY_H

#include "core/request/scan_request.h"
#include "core/status.h"
#include "io/frames/picks.h"

struct described_geometry {
    struct geometry_request terms; /* its file names say where the lists came from */
    int64_t count, rows, columns;  /* of all projections, and of the full detector */
    struct shift *shifts;          /* each list is NULL, or has `count` entries */
    struct view *views;
};

/* The projections and columns in use. */
struct geometry_choice {
    struct picks projections;
    struct range columns;
};

/* Reads the lists that the user names. `whole` gives the counts. Free it even after failure. */
status described_geometry_read(const struct geometry_request *request, const struct scan *whole,
                               struct described_geometry *geometry);
void described_geometry_free(struct described_geometry *geometry);

static inline enum beam described_geometry_beam(const struct described_geometry *geometry) {
    return geometry->terms.cone_views ? BEAM_CONE : BEAM_PARALLEL;
}

static inline struct geometry_choice
described_geometry_whole(const struct described_geometry *geometry) {
    return (struct geometry_choice){.projections = {.count = geometry->count},
                                    .columns = {.stop = geometry->columns}};
}

/* Puts it in the scan. An orbit needs the scan's angles as they were given, and its pixel size;
 * free views replace both. */
status described_geometry_apply(const struct described_geometry *geometry,
                                const struct geometry_choice *choice, struct scan *scan);

/* Angles that advance steadily but were stored modulo a turn count on instead. */
void helix_unwrap_angles(double *angles, int64_t count);
/* Moves the middle of the travel to 0. */
void helix_center_heights(double *heights, int64_t count);

#endif
