/* The coder for CARGO_CHUNKS. */
#ifndef RUN_ENGINE_CHUNK_CODER_H
#define RUN_ENGINE_CHUNK_CODER_H

#include "run/engine/slice_coder.h"

extern const struct slice_coder chunk_coder;

#endif
