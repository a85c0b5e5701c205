/* NXtomo's sample/x_translation, y_translation and z_translation, as shifts or as a helix. */
#ifndef IO_SCAN_GEOMETRY_NEXUS_TRANSLATIONS_H
#define IO_SCAN_GEOMETRY_NEXUS_TRANSLATIONS_H

#include "io/scan/scan_opening.h"

/* Gives the scan what is not known yet, and warns of any motion that it cannot apply. It comes
 * after all the rest of the geometry. */
status nexus_apply_translations(struct scan_opening *opening);

#endif
