/* The solvers' formulas on the host's cores. */
#ifndef CPU_SOLVE_FORMULAS_H
#define CPU_SOLVE_FORMULAS_H

#include "solve/formulas.h"

extern const struct formulas cpu_formulas;

#endif
