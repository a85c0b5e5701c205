/* The coder for CARGO_PYRAMID. */
#ifndef RUN_ENGINE_PYRAMID_CODER_H
#define RUN_ENGINE_PYRAMID_CODER_H

#include "run/engine/slice_coder.h"

extern const struct slice_coder pyramid_coder;

#endif
