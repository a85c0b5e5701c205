/* Stuck and flickering detector pixels, which the flats do not show. They do not turn with the
 * sample, and are so strong that they would decide the misfit. */
#ifndef TOMO_CHECK_FAULTY_COLUMNS_H
#define TOMO_CHECK_FAULTY_COLUMNS_H

#include "tomo/check/miniature.h"

/* Bridges those columns that have a spike in nearly all views, or whose spikes come and go. A spike
 * is a few columns wide, and has sheer sides. */
status faulty_columns_mend(const struct miniature *miniature);

#endif
