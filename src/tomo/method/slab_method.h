/* An iterative solver for an upright parallel beam, whose slices barely couple. Each band is solved
 * apart from the others, in slabs that give its slices as a whole volume would. */
#ifndef TOMO_METHOD_SLAB_METHOD_H
#define TOMO_METHOD_SLAB_METHOD_H

#include "tomo/method/method.h"

extern const struct method_kind slab_method;

/* A scan of no more rows is always solved as one slab, and needs no pilot. */
enum { SLAB_GROUP_ROWS = 32 };

bool slab_method_suits(const struct method_setup *setup);

#endif
