/* Where the source and the detector stand for one projection, as the sample sees them. x runs to
 * the right of a slice, y up, and z with the slice's number. */
#ifndef CORE_DATA_VIEW_H
#define CORE_DATA_VIEW_H

#include "core/vector.h"

enum beam { BEAM_PARALLEL, BEAM_CONE };

struct view {
    struct vector source; /* in a parallel beam, the direction of the rays */
    struct vector middle; /* of the detector: column (columns − 1)/2 and row (rows − 1)/2 */
    struct vector column_step, row_step;
};

/* The width of a pixel, across the rays and scaled to the origin. */
static inline double view_pixel_at_origin(const struct view *view, enum beam beam) {
    if (beam == BEAM_PARALLEL)
        return vector_length(vector_cross(view->column_step, vector_unit(view->source)));
    const struct vector normal = vector_cross(view->column_step, view->row_step);
    const double to_detector = vector_dot(vector_difference(view->middle, view->source), normal);
    return vector_length(view->column_step) * fabs(vector_dot(view->source, normal) / to_detector);
}

/* How far a projection's image has moved on the detector, in pixels. */
struct shift {
    double columns, rows;
};

#endif
