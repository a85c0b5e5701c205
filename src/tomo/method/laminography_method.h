/* Parallel laminography on a straight orbit, by a three-dimensional Fourier method. */
#ifndef TOMO_METHOD_LAMINOGRAPHY_METHOD_H
#define TOMO_METHOD_LAMINOGRAPHY_METHOD_H

#include "tomo/method/method.h"

extern const struct method_kind laminography_method;

/* Whether it is asked for, or else is able and the quickest. */
bool laminography_method_suits(const struct method_setup *setup);

#endif
