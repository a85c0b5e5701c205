#pragma once

#include "particles/refine/backend.h"

extern const refine_backend gpu_refine;
