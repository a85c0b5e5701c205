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

enum { VIEW_NUMBERS = 12 };

static inline struct view view_of_numbers(const double numbers[VIEW_NUMBERS]) {
    const struct view view = {.source = vector_of(numbers[0], numbers[1], numbers[2]),
                              .middle = vector_of(numbers[3], numbers[4], numbers[5]),
                              .column_step = vector_of(numbers[6], numbers[7], numbers[8]),
                              .row_step = vector_of(numbers[9], numbers[10], numbers[11])};
    return view;
}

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
