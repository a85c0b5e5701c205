/* What a map's job says and reports of the result. */
#ifndef RUN_PARTICLES_MAP_REPORT_H
#define RUN_PARTICLES_MAP_REPORT_H

#include "io/particles/map_output.h"

#include <jansson.h>

/* Warns of a resolution that is withheld, or that holds only for some directions. */
void map_report_doubts(struct observer *observer, const struct map_result *result);
/* The lines with the resolutions and the B-factor. */
void map_report_say(struct observer *observer, const struct map_result *result);
/* The report's fields for those, and the curves. */
json_t *map_report_fields(const struct map_result *result);

#endif
