/* Leaves out the images that would spoil a map. Each is judged as it is read, beside the usual
 * levels of its optics group. Those come from a small sample that depends only on the table, so the
 * verdicts do not depend on the ranks. */
#ifndef RUN_PARTICLES_INPUT_SCREENING_H
#define RUN_PARTICLES_INPUT_SCREENING_H

#include "io/particles/particle_file.h"
#include "io/text/json.h"
#include "run/engine/job.h"

/* Collective, once the job has its threads. Sets each group's usual levels. */
status screening_prepare(const struct job *job, const struct particle_file *file);
/* Reads the images of these rows, sets their faults and fingerprints, and blanks those with a
 * fault. Any thread may call. */
status screening_read(const struct particle_file *file, struct range rows, struct reader *reader,
                      void *images);
/* Collective, after all rows were read. Tells every rank all of those, and fails if no image is
 * left.
 */
status screening_share(const struct ranks *ranks, const struct particle_file *file);

/* Names the rows that were left out, with a warning for each kind of fault. */
void screening_warn(struct observer *observer, const struct particle_file *file);
/* For the report: a list of each such row and its reason. */
json_t *screening_describe(const struct particle_file *file);

#endif
