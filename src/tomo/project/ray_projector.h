/* Joseph's projector and its exact adjoint, for any views. A ray is a whole line, so voxels behind
 * a cone's source count too. */
#ifndef TOMO_PROJECT_RAY_PROJECTOR_H
#define TOMO_PROJECT_RAY_PROJECTOR_H

#include "tomo/project/projector.h"

C_DECLARATIONS_BEGIN

extern const struct projector_kind ray_projector;

C_DECLARATIONS_END
#endif
