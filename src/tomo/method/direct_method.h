/* Filtered back-projection of a circular scan onto any grid: either beam, upright or laminography.
 * It is a summing method. */
#ifndef TOMO_METHOD_DIRECT_METHOD_H
#define TOMO_METHOD_DIRECT_METHOD_H

#include "tomo/method/method.h"

extern const struct method_kind direct_method;

#endif
