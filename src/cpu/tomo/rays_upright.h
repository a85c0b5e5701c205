/* The rays of one column of an upright view, taken together. */
#ifndef CPU_TOMO_RAYS_UPRIGHT_H
#define CPU_TOMO_RAYS_UPRIGHT_H

#include "tomo/project/rays.h"

bool upright_suits(const struct ray_job *job);
/* From the padded copy to the projections. */
void upright_sum(const struct ray_job *job, int frame, int column);
/* Its transpose, but only into those planes across the axis. */
void upright_spread(const struct ray_job *job, int frame, int column, enum ray_axis axis,
                    struct range planes);

#endif
