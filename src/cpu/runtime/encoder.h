/* Makes chunks on the host's cores, and compresses them with zlib. */
#ifndef CPU_RUNTIME_ENCODER_H
#define CPU_RUNTIME_ENCODER_H

#include "core/encoder.h"

extern const struct encoder_backend cpu_encoder;

#endif
