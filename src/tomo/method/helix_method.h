/* Helical scans, in cone and parallel beams: a summing method. */
#ifndef TOMO_METHOD_HELIX_METHOD_H
#define TOMO_METHOD_HELIX_METHOD_H

#include "tomo/method/method.h"

extern const struct method_kind helix_method;

#endif
