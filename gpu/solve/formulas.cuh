// The solvers' formulas on the GPU.
#pragma once

#include "solve/formulas.h"

extern const formulas gpu_formulas;
