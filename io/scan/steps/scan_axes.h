/* Which axis of a dataset is which, by --axes or by its attribute `axes`. */
#ifndef IO_SCAN_STEPS_SCAN_AXES_H
#define IO_SCAN_STEPS_SCAN_AXES_H

#include "io/scan/scan_opening.h"

/* True if the dataset is a time series. The projections are opened first. */
bool scan_axes_have_time(const struct scan_opening *opening, const struct place *place,
                         enum frame_role role);
/* Sets the order of the stack that was opened from `place`. */
status scan_axes_set_order(const struct scan_opening *opening, const struct place *place,
                           enum frame_role role, struct stack *stack);

/* For frames in files, whose first stored axis runs through the files. */
status scan_axes_order_images(const struct scan_opening *opening, enum frame_role role,
                              struct stack *stack);

#endif
