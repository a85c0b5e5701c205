/* Whether a finished output of any form is still whole: a volume as HDF5, parts, a TIFF stack or a
 * folder, or a map with its half maps and FSC. It looks at the structure, and reads one slice at
 * most. No call is collective. */
#ifndef IO_VOLUME_CHECK_OUTPUT_SURVEY_H
#define IO_VOLUME_CHECK_OUTPUT_SURVEY_H

#include "io/volume/check/damage.h"

/* The output must be there, but for a map in MRC files, of which any may be missing. */
void output_survey(const char *path, struct damage *damage);
/* The same for one more MRC map beside such a set. */
void output_survey_extra(const char *path, struct damage *damage);
/* A hash that tells a map's MRC files from those of another run; 0 for any other output. */
uint64_t output_survey_mark(const char *path);

#endif
