#pragma once

#include "particles/global_search.h"

extern const global_backend gpu_global;
