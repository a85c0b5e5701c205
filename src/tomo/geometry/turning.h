/* The circle or the upright helix that free views lie near, if there is one. */
#ifndef TOMO_GEOMETRY_TURNING_H
#define TOMO_GEOMETRY_TURNING_H

#include "core/status.h"
#include "tomo/geometry/geometry.h"

/* As in struct orbit, but in a frame of its own, whose z is the axis. */
struct turning {
    struct placement placement;
    double source, laminography;
    /* The views are those of a plain orbit about the space's own z, but for their detectors. Every
     * helix is, and so is a parallel beam that keeps its tilt. */
    bool is_plain;
    double *angles;
    double *heights; /* in mm, of a helix; else NULL */
};

/* Refuses views that are near neither. Free it even after failure. */
status turning_fit(const struct geometry *views, struct turning *turning);
void turning_free(struct turning *turning);

#endif
