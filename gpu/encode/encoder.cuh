// Makes chunks on the GPU, and compresses them there.
#pragma once

#include "core/encoder.h"

extern const encoder_backend gpu_encoder;
