/* The projector for a parallel beam on an upright axis, by the Fourier slice theorem. It takes the
 * slice to hold no detail finer than two pixels, or two voxels if they are wider. So a sharp edge
 * rings, and its projection may be a little below 0. */
#ifndef TOMO_PROJECT_FOURIER_PROJECTOR_H
#define TOMO_PROJECT_FOURIER_PROJECTOR_H

#include "tomo/project/projector.h"

C_DECLARATIONS_BEGIN

extern const struct projector_kind fourier_projector;

/* True if each slice lies level with one row in all views, and the longest boxes hold whole slices
 * and all views. A call may then have any boxes, but a part of a slice takes as long as the whole.
 */
bool fourier_projector_suits(const struct projector_setup *setup);

C_DECLARATIONS_END
#endif
