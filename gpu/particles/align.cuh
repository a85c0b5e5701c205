// Finding poses on the GPU: the plan, and what comes before and after the search.
#pragma once

#include "particles/align/backend.h"

extern const align_backend gpu_align;
