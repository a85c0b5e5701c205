/* Keeps both halves of a refinement in the start's hand, and its way up. */
#ifndef RUN_REFINE_REFINE_HANDS_H
#define RUN_REFINE_REFINE_HANDS_H

#include "run/refine/refinement.h"

/* Collective, once all ranks have a round's references and beliefs. It may flip those. */
status refine_match_hands(struct refinement *run);

#endif
