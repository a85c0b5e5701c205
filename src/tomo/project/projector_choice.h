/* Which projector serves a geometry and a grid. */
#ifndef TOMO_PROJECT_PROJECTOR_CHOICE_H
#define TOMO_PROJECT_PROJECTOR_CHOICE_H

#include "tomo/project/projector.h"

/* The quickest one that suits. */
const struct projector_kind *projector_for(const struct projector_setup *setup);

#endif
